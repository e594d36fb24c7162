"""Reads the turns and stretches of travel in a piece of English."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from citynav_bt.planning.landmarks.waysides import JUNCTION


@dataclass(frozen=True)
class Turn:
    angle: float  # to the right

    def __str__(self) -> str:
        return f"{'right' if self.angle > 0 else 'left'} {abs(math.degrees(self.angle)):.0f}"


@dataclass(frozen=True)
class Face:
    heading: float  # by the compass

    def __str__(self) -> str:
        return f"heading {math.degrees(self.heading) % 360:.0f}"


@dataclass(frozen=True)
class Travel:
    """A straight stretch, whose length may be given in metres or in city blocks."""

    distance_m: float = 0.0
    blocks: int = 0

    def __str__(self) -> str:
        if self.blocks:
            return f"on {self.blocks} block{'s' * (self.blocks > 1)}"
        return f"on {self.distance_m:g} m" if self.distance_m else "on"


Move = Turn | Face | Travel

CLAUSE_BREAK = re.compile(r"[.,;!?\n]|\b(?:then|and|before)\b")

_COMPASS = {"north": (1, 0), "east": (0, 1), "south": (-1, 0), "west": (0, -1)}
_COUNTS = (
    "a 1 1st one first next",
    "2 2nd two second couple",
    "3 3rd three third few",
    "4 4th four fourth",
    "5 5th five fifth",
)
_COUNT = {word: number for number, names in enumerate(_COUNTS, 1) for word in names.split()}
_HOURS = "one two three four five six seven eight nine ten eleven twelve"
_SLIGHT = re.compile(r"\b(slight|little|bit|gentl|half|veer|bear|drift|diagonal|edge|ahead and)")
_SHARP = re.compile(r"\b(sharp|hard|hairpin|behind)")
_DEGREES = re.compile(r"(\d{1,3})\s*(?:deg|°)")
_MOVE = re.compile(
    rf"""
      (?P<back> \b(?: (?:turn|spin|swing|rotate|wheel|come)\w*\s+(?:\w+\s+)?(?:a?round|back|about)
                      (?!\s+(?:the|\d+)\b)
                    | u.?turn | about.(?:face|turn) | behind\s+you | double\s+back | reverse
                    | (?:opposite|other)\s+(?:direction|way) | way\s+you\s+came | 180
                    | at\s+your\s+back )\b )
    | (?P<hour> \b(?:\d\d?|[a-z]+) )\s+o.?clock
    | (?P<side> \b(?:left|right)\b ) (?!\s+(?:next|after|before|above|over|by\s+the|beside|up\s+to
                                            |here|away|in\s+front|on\s+top|under|behind\s+the)\b)
    | (?P<compass> \b(?:(?:north|south)[- ]?)?(?:east|west) | \b(?:north|south) )(?:wards?)?\b
    | (?P<metres> \b\d{{1,4}} )\s*(?:m|met(?:er|re)s?)\b (?!\s+(?:up|high|above|down|off))
    | (?P<count> \b(?:{"|".join(_COUNT)}) )\s+(?:of\s+)?
      (?: blocks? | {JUNCTION} | (?<!\ba\s)(?:(?:road|street|turn)\b|(?=(?:left|right)\b)) )
    | (?P<travel> \b(?: straight(?!\s+up) | forwards? | ahead | onwards? | along\w* | fol+ow\w*
                      | carry\s+on | keep\s+(?:going|flying|on) | cross\w* | across | unti?ll?
                      | till | in\s*front\s+of\s+you | (?:down|up|over)\s+the\s+(?:road|street)
                      | same\s+(?:direction|way|road|street|heading) )\b )
    """,
    re.VERBOSE,
)
# "Pass it on the right" and "keep the river to your left" say nothing of the way to go.
_ABREAST = re.compile(r"\b(?:pass|keep|leav|with|past)\w*\b.*\b(?:on|to)\s+(?:the|your|its)\s+$")
_CLIMBS = re.compile(
    r"\b(?:climb|rise|ascend|descend|drop|up|down|height|altitude)\w*(\s+\w+){0,2}\s*$"
)


def moves_in(text: str) -> list[Move]:
    """Return the moves that lower-case text names, in the order in which they are flown."""
    moves: list[Move] = []
    for clause in CLAUSE_BREAK.split(text):
        found = list(_moves_of_clause(clause))
        # In "turn left at the second junction" the turn is said first and made last.
        if re.search(rf"\b(?:left|right)\s+(?:at|after|in)\b.*(?:{JUNCTION}|block)", clause):
            found.sort(key=lambda move: not isinstance(move, Travel))
        moves += found
    return moves


def _moves_of_clause(clause: str) -> Iterator[Move]:
    for match in _MOVE.finditer(clause):
        before = clause[max(0, match.start() - 60) : match.start()]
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
        elif match["count"]:
            yield Travel(blocks=_COUNT[match["count"]])
        elif match["travel"]:
            yield Travel()


def _hour(word: str) -> int | None:
    if word.isdecimal():
        return int(word)
    names = _HOURS.split()
    return names.index(word) + 1 if word in names else None


def _turn_size(clause: str) -> float:
    if degrees := _DEGREES.search(clause):
        return math.radians(int(degrees[1]))
    if _SLIGHT.search(clause):
        return math.radians(40)
    return math.radians(125 if _SHARP.search(clause) else 90)
