"""A plan as legs: the moves that lead to each place which has to be found, and the clues to it."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal

from citynav_bt.geometry import STEP_M
from citynav_bt.instruction.agreement import same_phrase
from citynav_bt.instruction.plan import JUNCTION, SLIGHT_DEG, START, Place, Plan, Step, Thing

MOST_ONE_BY_ONE = 60  # junctions. A plan with more has one leg for each count
OF_A_SLIGHT_TURN = 0.75  # "a little to the left" is usually less than the plan makes it
STRETCH = "end of the stretch"  # the landmark of a step that ends at no thing

# `faced` and `paired` things are found, and not flown to. A pair has the spot between.
Aim = Literal["reached", "passed", "faced", "paired", "junction", "stretch"]
IsRoad = Callable[[str], bool]


@dataclass(frozen=True)
class Turn:
    angle: float  # to the right


@dataclass(frozen=True)
class Face:
    heading: float | None  # by the compass, or else toward the start


@dataclass(frozen=True)
class Travel:
    """A straight stretch, whose length may be given in metres or in city blocks."""

    distance_m: float = 0.0
    blocks: float = 0


@dataclass(frozen=True)
class Home:
    """A return to the start."""


Move = Turn | Face | Travel | Home


@dataclass(frozen=True)
class Leg:
    """The way from one place that is found by sight to the next."""

    place: Place
    aim: Aim = "reached"
    index: int = -1  # of the plan's step that holds it, or -1 where the plan does not
    moves: tuple[Move, ...] = ()
    near: tuple[Thing, ...] = ()
    aside: tuple[Thing, ...] = ()  # crossed, or kept to one side
    too_far: tuple[Thing, ...] = ()
    avoiding: tuple[Thing, ...] = ()
    along: str | None = None  # what is followed, unless it is a road
    to_end: bool = False
    then_turn: float = 0.0  # at its end

    @property
    def is_a_thing(self) -> bool:
        return self.aim not in ("junction", "stretch")

    @property
    def is_by_street(self) -> bool:
        """Whether it ends with a stretch along a road, or one that is counted in blocks."""
        last = self.moves[-1] if self.moves else None
        return isinstance(last, Travel) and not last.distance_m

    @property
    def is_along_a_thing(self) -> bool:
        """Whether a river or the like is all that guides it."""
        return self.aim == "stretch" and self.along is not None

    @property
    def counts_things(self) -> bool:
        return self.is_a_thing and (self.place.count or 1) > 1

    @property
    def counts_from_a_thing(self) -> bool:
        """Whether it may be like "pass the bank, and take the first left"."""
        return self.aim == "junction" and bool(self.aside)

    @property
    def first_turn(self) -> float | None:
        """The turn with which it sets out, unless that is by the compass or toward the start."""
        turns = list(takewhile(lambda move: not isinstance(move, Travel), self.moves))
        angles = [move.angle for move in turns if isinstance(move, Turn)]
        return sum(angles) if len(angles) == len(turns) else None

    @property
    def clues(self) -> tuple[str, ...]:
        """The phrases of the other things that it mentions."""
        things = (*self.near, *self.aside, *self.too_far, *self.avoiding)
        phrases = [*(thing.what for thing in things), *filter(None, [self.along])]
        return tuple(each for each in dict.fromkeys(phrases) if each not in (JUNCTION, START))


def legs_of(plan: Plan, is_road: IsRoad) -> list[Leg]:
    """Return a leg for each place of a plan that has to be found."""
    legs: list[Leg] = []
    moves: list[Move] = []
    one_by_one = sum(_travel_of(step).blocks for step in plan.steps) <= MOST_ONE_BY_ONE
    for index, step in enumerate(plan.steps):
        for event in _events(step, is_road, one_by_one):
            if isinstance(event, Leg):
                place = _in_full(event.place, legs[:-1])
                legs.append(replace(event, place=place, index=index, moves=_merged(moves)))
                moves = []
            else:
                if legs and not moves and isinstance(event, Turn):
                    legs[-1] = replace(legs[-1], then_turn=event.angle)
                moves.append(event)
    return legs


def keep_to_streets(legs: Iterable[Leg]) -> bool:
    """Say whether some legs are of a plan that goes by roads or blocks."""
    return any(leg.is_by_street for leg in legs)


def legs_to(phrases: Sequence[str], legs: Sequence[Leg]) -> list[Leg]:
    """Return the leg to each of some landmarks. It takes in the moves of any that they skip."""
    found: list[Leg] = []
    for phrase in phrases:
        named = [at for at, leg in enumerate(legs) if leg.place.what == phrase] or [
            at for at, leg in enumerate(legs) if same_phrase(leg.place.what, phrase)
        ]
        if not named:
            aim: Aim = "junction" if phrase == JUNCTION else "reached"
            found.append(Leg(Place(what=phrase), aim))
            continue
        *skipped, leg = legs[: named[0] + 1]
        moves = [move for each in skipped for move in (*each.moves, Travel())]
        place = leg.place.model_copy(update={"what": phrase})
        found.append(replace(leg, place=place, moves=_merged([*moves, *leg.moves])))
        legs = legs[named[0] + 1 :]
    return found


def _in_full(place: Place, earlier: Sequence[Leg]) -> Place:
    """Make "the tree" the palm tree that the drone has since left."""
    short = f" {place.what.casefold()}"
    for leg in reversed(earlier) if not (place.count or place.pick) else ():
        if leg.is_a_thing and f" {leg.place.what.casefold()}".endswith(short):
            return place.model_copy(update={"what": leg.place.what})
    return place


def _events(step: Step, is_road: IsRoad, one_by_one: bool) -> Iterator[Move | Leg]:
    if step.heading_deg is not None:
        yield Face(math.radians(step.heading_deg))
    elif step.degrees is not None:
        is_slight = abs(step.degrees) == SLIGHT_DEG
        yield Turn(math.radians(step.degrees * (OF_A_SLIGHT_TURN if is_slight else 1)))
    elif step.toward == START:
        yield Face(None)
    elif step.toward:
        yield Leg(Place(what=step.toward), "faced")
    if step.do == "go" or step.to:  # a chat model may give the place with the landing
        yield from _going(step, is_road, one_by_one)


def _going(step: Step, is_road: IsRoad, one_by_one: bool) -> Iterator[Move | Leg]:
    along = None if step.along is None or is_road(step.along) else step.along
    aside = tuple(thing for thing in step.passing if thing.side or thing.crossed)
    passed = [it for it in step.passing if it not in aside and it.what not in (JUNCTION, START)]
    place, travel = _end_of(step, along), _travel_of(step)
    if place is None and not travel.distance_m and step.passing:
        place = Place(**step.passing[-1].model_dump(), relation="beyond")
        aside = tuple(thing for thing in aside if thing is not step.passing[-1])
        passed = [thing for thing in passed if thing is not step.passing[-1]]
    is_straight = bool(step.along and not along) or place is None or place.what == JUNCTION
    if is_straight or travel != Travel():  # the way is set, and they only stand beside it
        aside, passed = (*aside, *passed), []
    for thing in passed:
        yield Leg(Place(**thing.model_dump()), "passed", avoiding=step.avoiding, along=along)
    if (
        one_by_one
        and place
        and place.what == JUNCTION
        and place.count
        and travel.blocks == place.count
    ):
        # Streets bend, so each junction is found from the one before.
        another = Place(what=JUNCTION, count=1, signal=place.signal)
        next_one = Leg(another, "junction", avoiding=step.avoiding)
        for _ in range(place.count - 1):
            yield from (Travel(blocks=1), next_one)
        place, travel = place.model_copy(update={"count": 1}), Travel(blocks=1)
    if place and place.what == START:
        yield Home()
    elif is_straight or travel != Travel():
        yield travel

    leg = Leg(
        place or Place(what=STRETCH),
        near=step.near,
        aside=aside,
        too_far=step.too_far,
        avoiding=step.avoiding,
        along=along,
        to_end=step.to_end,
    )
    if place is None or place.what == START:
        is_guided = along or step.avoiding or step.blocks or step.to_end
        if is_guided or (leg.clues and not travel.distance_m and place is None):
            yield replace(leg, place=Place(what=STRETCH), aim="stretch")
    elif place.what == JUNCTION:
        yield replace(leg, aim="junction")
    elif place.relation == "between" and step.near:
        yield replace(leg, aim="paired", near=())
        yield Leg(Place(what=step.near[0].what, relation="between"), avoiding=step.avoiding)
    else:
        yield leg


def _end_of(step: Step, along: str | None) -> Place | None:
    """A whole number of blocks ends at a junction, and so does a road."""
    if step.to is None and step.blocks and step.blocks % 1 == 0:
        return Place(what=JUNCTION, count=min(int(step.blocks), 99))
    if step.to is None and step.to_end and not along:
        return Place(what=JUNCTION, tee=True)
    return step.to


def _travel_of(step: Step) -> Travel:
    if step.distance_m or step.paces:
        return Travel(step.distance_m or STEP_M * (step.paces or 0))
    if step.to and step.to.what == JUNCTION and not step.blocks:
        return Travel(blocks=step.to.count or 1)
    return Travel(blocks=step.blocks or 0)


def _merged(moves: list[Move]) -> tuple[Move, ...]:
    """Join travels that follow each other: "follow the road straight for 80 m" is one."""
    merged: list[Move] = []
    for move in moves:
        if merged and isinstance(move, Travel) and isinstance(last := merged[-1], Travel):
            merged[-1] = Travel(last.distance_m + move.distance_m, last.blocks + move.blocks)
        else:
            merged.append(move)
    return tuple(merged)
