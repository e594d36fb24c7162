"""Reads the motion that an instruction gives between its landmarks."""

import re
from dataclasses import dataclass

from citynav_bt.planning.landmark import Landmarks
from citynav_bt.planning.moves import CLAUSE_BREAK, Move, Travel, moves_in

_TURN_AT = re.compile(r"\b(?:at|after|when|once|over|above)\b(?:\s+\w+){0,3}\s*$")
_LOCATES = re.compile(r"\b(?:you|your|o.?clock|(?:on|to|at)\s+the)\b")
_LANDS = re.compile(r"\b(?:land|landing|(?:touch|set|put|settle)\s*(?:it\s+)?down)\b")
_WILL_SEE = re.compile(r"\b(?:you|you'll|there)\b.*\b(?:see|find|spot|notice|is|be)\b")


@dataclass(frozen=True)
class Leg:
    """The moves from one landmark to the next. Without any, the instruction gives no hint."""

    moves: tuple[Move, ...] = ()

    def __str__(self) -> str:
        return ", ".join(map(str, self.moves)) or "any way"


@dataclass(frozen=True)
class Directions:
    """A leg for each landmark, and whether the flight ends on the ground or a roof."""

    legs: tuple[Leg, ...] = ()
    lands: bool = False

    def __repr__(self) -> str:
        return "; ".join([*map(str, self.legs), *(["land"] if self.lands else [])])

    def leg(self, landmark: int) -> Leg:
        return self.legs[landmark] if landmark < len(self.legs) else Leg()


def read_directions(instruction: str, landmarks: Landmarks) -> Directions:
    """Give each landmark the moves that the text names between it and the one before."""
    text = instruction.lower()
    named = sorted((each.span, index) for index, each in enumerate(landmarks) if each.span)
    legs = [Leg() for _ in landmarks]
    read_to = 0
    deferred: list[Move] = []
    for place, ((start, end), index) in enumerate(named):
        is_last = place + 1 == len(named)
        before = text[read_to:start]
        clause = CLAUSE_BREAK.split(before)[-1]
        after = CLAUSE_BREAK.split(text[end : None if is_last else named[place + 1][0][0]])[0]
        after = after if _LOCATES.search(after) else ""
        read_to = end + len(after)

        # In "turn left at the tower" the turn is said first and made afterwards.
        late = _turns(moves_in(clause)) if _TURN_AT.search(clause) and not is_last else []
        moves = [*deferred, *moves_in(before.removesuffix(clause) if late else before)]
        moves += _locating(moves_in(after), clause, moves)
        legs[index], deferred = Leg(_merged(moves)), late
    last_sentences = text[named[-2][0][1] :] if len(named) > 1 else text
    return Directions(tuple(legs), lands=bool(_LANDS.search(last_sentences)))


def _turns(moves: list[Move]) -> list[Move]:
    return [move for move in moves if not isinstance(move, Travel)]


def _locating(said: list[Move], clause: str, earlier: list[Move]) -> list[Move]:
    """Return what the words after a landmark add to the way there.

    "Go to the mill on your left" is a turn. After "go straight to" or "you will see", the same
    words only say on which side it is passed.
    """
    travel: list[Move] = [move for move in said if isinstance(move, Travel)]
    in_passing = moves_in(clause) or _WILL_SEE.search(clause) or any(map(_is_measured, travel))
    just_turned = earlier and not isinstance(earlier[-1], Travel)
    return travel if in_passing or just_turned else said


def _is_measured(move: Move) -> bool:
    return isinstance(move, Travel) and move != Travel()


def _merged(moves: list[Move]) -> tuple[Move, ...]:
    """Join travels that follow each other: "follow the road straight for 80 m" is one."""
    merged: list[Move] = []
    for move in moves:
        if merged and isinstance(move, Travel) and isinstance(last := merged[-1], Travel):
            merged[-1] = Travel(last.distance_m + move.distance_m, last.blocks + move.blocks)
        else:
            merged.append(move)
    return tuple(merged)
