"""Ways to fly one step, as the score is told of them. They do not say how they were proposed."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from citynav_bt.memory.graph import Nodes
from citynav_bt.memory.streets import Floats


@dataclass(frozen=True, eq=False)
class Survey:
    """The junctions and lights along some stretches of street, a row for each.

    What is true or false of a traced street is a chance where the street is only guessed at.
    """

    flown_m: Floats
    counts: Floats  # junctions; doubles as one; lights; doubles as one; lefts; rights; crossroads
    off_street: Floats  # the share of it that was seen to be no street
    sharpest: Floats  # of its bends
    forked: Floats  # it is not the straightest way on
    unsaid_turns: Floats

    # At its end:
    junction: Floats
    light: Floats
    left: Floats  # a street leaves to that side
    right: Floats
    blocked: Floats  # none leads straight on
    three_way: Floats
    may_end: Floats  # it has not been seen, and may be a T for all that is known
    bend: Floats  # of the street that leads on
    since_m: Floats  # from the last junction, or from the start
    until_m: Floats  # to the next
    light_behind: Floats  # that last junction has one
    light_ahead: Floats

    def only(self, rows: Nodes) -> "Survey":
        return Survey(*(getattr(self, field.name)[rows] for field in fields(self)))


def joined(surveys: Sequence[Survey]) -> Survey:
    names = [field.name for field in fields(Survey)]
    return Survey(*(np.concatenate([getattr(it, name) for it in surveys]) for name in names))


@dataclass(frozen=True, eq=False)
class Moves:
    """Each move follows one of several ways, and ends at one of that way's points."""

    ways: Nodes  # a row of points for each. A short way repeats its last
    spots: Floats  # by point
    headings: Floats
    flown_m: Floats
    unread: Floats  # 1 where no board beside it could have been read yet
    ends: Nodes  # by move: a flat index into `ways`
    survey: Survey | None = None  # by move, if they keep to a street
    lights_known: bool = False

    def __len__(self) -> int:
        return len(self.ends)

    @property
    def last_points(self) -> Nodes:
        return self.ways.ravel()[self.ends]

    @property
    def first_points(self) -> Nodes:
        return np.asarray(self.ways[self.ends // self.ways.shape[1], 0])

    def only(self, moves: Nodes) -> "Moves":
        return replace(self, ends=self.ends[moves], survey=self.survey and self.survey.only(moves))
