"""Reads the motion that an instruction gives between its landmarks."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from citynav_bt.planning.landmark import Landmarks


@dataclass(frozen=True)
class Turn:
    angle: float  # to the right


@dataclass(frozen=True)
class Face:
    heading: float  # by the compass


@dataclass(frozen=True)
class Travel:
    distance_m: float | None = None


Move = Turn | Face | Travel


@dataclass(frozen=True)
class Leg:
    """The moves from one landmark to the next. Without any, the instruction gives no hint."""

    moves: tuple[Move, ...] = ()

    def __str__(self) -> str:
        return ", ".join(map(_in_words, self.moves)) or "any way"


@dataclass(frozen=True)
class Directions:
    """A leg for each landmark, and whether the flight ends on the ground or a roof."""

    legs: tuple[Leg, ...] = ()
    lands: bool = False

    def __str__(self) -> str:
        return "; ".join([*map(str, self.legs), *(["land"] if self.lands else [])])

    def leg(self, landmark: int) -> Leg:
        return self.legs[landmark] if landmark < len(self.legs) else Leg()


_COMPASS = {"north": (1, 0), "east": (0, 1), "south": (-1, 0), "west": (0, -1)}
_HOURS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_SLIGHT = re.compile(r"\b(slight|little|bit|gentl|half|veer|bear|drift|diagonal|edge|ahead and)")
_SHARP = re.compile(r"\b(sharp|hard|hairpin|behind)")
_DEGREES = re.compile(r"(\d{1,3})\s*(?:deg|°)")
_MOVE = re.compile(
    r"""
      (?P<back> \b(?: (?:turn|spin|swing|rotate|wheel|come)\w*\s+(?:\w+\s+)?(?:a?round|back|about)
                      (?!\s+the\b)
                    | u.?turn | about.(?:face|turn) | behind\s+you | double\s+back | reverse
                    | (?:opposite|other)\s+(?:direction|way) | way\s+you\s+came | 180
                    | at\s+your\s+back )\b )
    | (?P<hour> \b(?:\d\d?|[a-z]+) )\s+o.?clock
    | (?P<side> \b(?:left|right)\b ) (?!\s+(?:next|after|before|above|over|by\s+the|beside|up\s+to
                                            |there|here|away|in\s+front|on\s+top|under|behind\s+the)\b)
    | (?P<compass> \b(?:(?:north|south)[- ]?)?(?:east|west) | \b(?:north|south) )(?:wards?)?\b
    | (?P<metres> \b\d{1,4} )\s*(?:m|met(?:er|re)s?)\b (?!\s+(?:up|high|above|down|off))
    | (?P<travel> \b(?: straight | forwards? | ahead | onwards? | along | follow\w* | continu\w+
                      | carry\s+on | keep\s+(?:going|flying|on) | proceed\w* | cross\w* | across
                      | in\s*front\s+of\s+you | until | junction | intersection | corner
                      | blocks? | (?:down|up)\s+the )\b )
    """,
    re.VERBOSE,
)
_CLAUSE_BREAK = re.compile(r"[.,;!?\n]|\b(?:then|and|before|until)\b")
# "Pass it on the right" and "keep the river to your left" say nothing of the way to go.
_ABREAST = re.compile(r"\b(?:pass|keep|leav|with|past)\w*\b.*\b(?:on|to)\s+(?:the|your|its)\s+$")
_TURN_AT = re.compile(r"\b(?:at|after|when|once|over|above)\b(?:\s+\w+){0,3}\s*$")
_LOCATES = re.compile(r"\b(?:you|your|o.?clock|(?:on|to)\s+the\s+(?:left|right))\b")
_CLIMBS = re.compile(
    r"\b(?:climb|rise|ascend|descend|drop|up|down|height|altitude)\w*(\s+\w+){0,2}\s*$"
)
_LANDS = re.compile(r"\b(?:land|landing|(?:touch|set|put|come|settle)\s*(?:it\s+)?down|descend)\b")


def read_directions(instruction: str, landmarks: Landmarks) -> Directions:
    """Give each landmark the moves that the text names between it and the one before."""
    text = instruction.lower()
    named = sorted((each.span, index) for index, each in enumerate(landmarks) if each.span)
    legs = [Leg() for _ in landmarks]
    read_to = 0
    deferred: list[Move] = []
    for place, ((start, end), index) in enumerate(named):
        before = text[read_to:start]
        limit = named[place + 1][0][0] if place + 1 < len(named) else len(text)
        after = _CLAUSE_BREAK.split(text[end:limit], maxsplit=1)[0]
        if not _LOCATES.search(after):
            after = ""
        read_to = end + len(after)

        # In "turn left at the tower" the turn is said first and made afterwards.
        clause = _CLAUSE_BREAK.split(before)[-1]
        late = [move for move in _moves(clause) if not isinstance(move, Travel)]
        if late and _TURN_AT.search(clause) and place + 1 < len(named):
            before = before[: len(before) - len(clause)]
        else:
            late = []
        moves = [*deferred, *_moves(before)]
        if all(isinstance(move, Travel) for move in moves):
            moves = [*_moves(f"{clause if not late else ''} {after}", len(clause)), *moves]
        legs[index], deferred = Leg(_merged(moves)), late

    last_sentences = text[named[-2][0][1] :] if len(named) > 1 else text
    return Directions(tuple(legs), lands=bool(_LANDS.search(last_sentences)))


def _moves(text: str, skip: int = 0) -> Iterator[Move]:
    for match in _MOVE.finditer(text, skip):
        before = _CLAUSE_BREAK.split(text[max(0, match.start() - 60) : match.start()])[-1]
        clause = before + _CLAUSE_BREAK.split(text[match.start() : match.end() + 30])[0]
        if match["back"]:
            yield Turn(math.pi)
        elif match["hour"] and (hour := _hour(match["hour"])):
            yield Turn(math.remainder(hour * math.tau / 12, math.tau))
        elif match["side"] and not _ABREAST.search(before) and "180" not in clause:
            yield Turn(_turn_size(clause) * (1 if match["side"] == "right" else -1))
        elif match["compass"]:
            ways = [way for name, way in _COMPASS.items() if name in match["compass"]]
            yield Face(math.atan2(sum(y for _, y in ways), sum(x for x, _ in ways)))
        elif match["metres"] and not _CLIMBS.search(before):
            yield Travel(float(match["metres"]))
        elif match["travel"]:
            yield Travel()


def _hour(word: str) -> int | None:
    if word.isdecimal():
        return int(word)
    return _HOURS.index(word) + 1 if word in _HOURS else None


def _turn_size(clause: str) -> float:
    if degrees := _DEGREES.search(clause):
        return math.radians(int(degrees[1]))
    if _SLIGHT.search(clause):
        return math.radians(40)
    return math.radians(125 if _SHARP.search(clause) else 90)


def _merged(moves: list[Move]) -> tuple[Move, ...]:
    """Join travels that follow each other: "follow the road straight for 80 m" is one."""
    merged: list[Move] = []
    for move in moves:
        if merged and isinstance(move, Travel) and isinstance(last := merged[-1], Travel):
            merged[-1] = Travel((last.distance_m or 0) + (move.distance_m or 0) or None)
        else:
            merged.append(move)
    return tuple(merged)


def _in_words(move: Move) -> str:
    match move:
        case Turn(angle):
            return f"{'right' if angle > 0 else 'left'} {abs(math.degrees(angle)):.0f}"
        case Face(heading):
            return f"heading {math.degrees(heading) % 360:.0f}"
        case Travel(distance_m):
            return f"on {distance_m:g} m" if distance_m else "on"
