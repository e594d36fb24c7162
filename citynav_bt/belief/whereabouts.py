"""Where a leg's moves lead, as a cloud of stories."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from citynav_bt.belief.legs import Face, Home, Leg, Move, Travel, Turn, keep_to_streets
from citynav_bt.geometry import Pose
from citynav_bt.perception.coverage import Places

STORIES = 800
ASIDE_M = 12.0  # a landmark stands beside the way, not on it
ASTRAY_REACH = 1.5  # a misread leg may have held several stretches
AT_THE_CORNER = 0.4  # the chance that a thing named straight after a junction stands there
BLOCKS_BEFORE = (0, 0, 0, 1, 1, 2)  # a thing that is passed, from which junctions may be counted
LIKE_THINGS_APART = 0.4  # in stretches, as those that are counted in the open stand in a group
SIDE_ANGLE = math.radians(100)  # at most, of a thing "on your left", with nothing else to go on

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Habits:
    """How loosely people give directions. A length's spread is that of its logarithm."""

    block_m: float  # while no block has been seen
    stretch_blocks: float  # the length of a stretch that has none stated
    open_blocks: float  # the same, in a plan that follows no street
    guided_reach: float  # how much further a thing may be, if a heading or a river must lead to it
    stretch_spread: float
    open_spread: float  # of a stretch in the open, where no block sets its scale
    blocks_spread: float
    metres_spread: float
    heading_spread: float  # on setting out, and again at each turn
    astray: float  # the chance that the directions were misread
    astray_untold: float  # where there are none, from one who mentions turns: straight on is likely
    astray_unguided: float  # the same, in a plan that has no turn
    again: float  # the chance that a thing which is named again is the same one


@dataclass(frozen=True, eq=False)
class Whereabouts:
    """Equally likely places, each with the heading on arriving there."""

    places: Places
    headings: Floats
    at_a_junction: NDArray[np.bool_] | bool = False

    @classmethod
    def at(cls, pose: Pose, count: int) -> "Whereabouts":
        return cls(np.full((count, 2), [pose.x, pose.y], float), np.full(count, pose.yaw))


@dataclass(frozen=True, eq=False)
class Courses:
    """A way to fly one leg for each story."""

    corners: Floats  # (story, corner, 2): where each straight stretch begins
    ends: Places
    headings: Floats  # of the last stretch
    astray: NDArray[np.bool_] | bool = False  # the story takes the directions as misread

    @property
    def origins(self) -> Places:
        """Where the last stretch begins."""
        return self.corners[:, -1]


@dataclass(frozen=True)
class Dreamer:
    """Draws the ways in which legs might be flown."""

    habits: Habits
    start: Pose
    block_m: float
    stretch_m: float
    by_streets: bool
    turns_told: bool
    stories: int
    rng: np.random.Generator

    def courses(self, here: Whereabouts, leg: Leg, before: Leg | None) -> Courses:
        """Return where a leg leads from each place. Some stories take its directions as misread."""
        rng, habits = self.rng, self.habits
        is_second = before is not None and before.aim == "paired"  # it may lie in any direction
        is_told = bool(leg.moves or leg.along) or leg.aim == "junction"
        untold = habits.astray_untold if self.turns_told else habits.astray_unguided
        astray = habits.astray if is_told else untold
        if is_second or (leg.aim == "stretch" and not (leg.along or leg.near)):
            astray = float(is_second)
        elif leg.aim == "junction" and before is not None and before.index == leg.index:
            astray = 0.0  # one of several that were counted in a row
        elif leg.aim == "junction":  # after a thing, a turn is most often missed
            astray /= 1 if before is not None and before.is_a_thing else 5
        elif any(isinstance(move, Face) for move in leg.moves):  # it holds whatever came before
            astray /= 3
        luck = rng.random(self.stories)
        # Half of the misreadings among streets are a turn too many or too few.
        is_lost = luck < (0 if leg.aim == "junction" else astray / 2 if is_told else astray)
        slips = np.where(luck < astray, rng.choice([-1, 1], self.stories) * math.pi / 2, 0)
        if leg.aim == "junction" and isinstance(first := next(iter(leg.moves), None), Turn):
            slips = -np.copysign(slips, first.angle)  # it never leads back to one just left
        told = self._as_told(replace(here, headings=here.headings + slips), leg, before)

        anyhow = rng.uniform(-math.pi, math.pi, self.stories)
        lengths_m = self._lengths_m(Travel(), leg) * (ASTRAY_REACH if is_told else 1)
        if leg.aim == "stretch":
            lengths_m = np.linalg.norm(told.ends - here.places, axis=1)
        return Courses(
            np.where(is_lost[:, None, None], here.places[:, None], told.corners),
            np.where(is_lost[:, None], here.places + offsets(anyhow, lengths_m), told.ends),
            np.where(is_lost, anyhow, told.headings),
            luck < astray * (not is_second),
        )

    def _as_told(self, here: Whereabouts, leg: Leg, before: Leg | None) -> Courses:
        rng, places, corners = self.rng, here.places, []
        spread = self.habits.heading_spread * (1 if leg.is_a_thing or leg.along else 0.5)
        headings = here.headings + rng.normal(0, spread, self.stories)
        is_mid_block = (leg.aim == "junction") & np.logical_not(here.at_a_junction)
        # In "one block, to the tower" and "the tower on your left", it may stand right there.
        is_at_the_corner = before is not None and before.aim == "junction" and not leg.moves
        side = {"left": -1, "right": 1}.get(leg.place.side or "", 0) * (not leg.moves)
        aside = side * SIDE_ANGLE * rng.random(self.stories)
        home = Whereabouts.at(self.start, self.stories).places
        for move in _moves_of(leg):
            match move:
                case Turn(angle):
                    headings = headings + rng.normal(angle, spread, self.stories)
                case Face(None):
                    headings = rng.normal(bearings(places, home), spread)
                case Face(float() as heading):
                    headings = rng.normal(heading, spread, self.stories)
                case Travel():
                    lengths_m = self._lengths_m(move, leg)
                    if move.blocks >= 1:
                        behind_m = is_mid_block * self.block_m * rng.random(self.stories) ** 1.5
                        lengths_m = np.abs(lengths_m - behind_m)
                    if is_at_the_corner:
                        lengths_m = lengths_m * (rng.random(self.stories) >= AT_THE_CORNER)
                    corners.append(places)
                    places = places + offsets(headings + aside, lengths_m)
                case Home():
                    corners.append(places)
                    places, headings = home, bearings(places, home)
        if leg.is_a_thing:
            places = places + rng.normal(0, ASIDE_M, places.shape)
        return Courses(np.stack(corners, axis=1), places, headings)

    def _lengths_m(self, travel: Travel, leg: Leg) -> Floats:
        habits = self.habits
        if travel == Travel():
            apart = 1 if self.by_streets or leg.along else LIKE_THINGS_APART
            more = apart * ((leg.place.count or 1) - 1)
            stretches = math.pow(1 + more + leg.to_end + len(leg.aside) / 2, 0.75)
            spread = habits.stretch_spread if self.by_streets else habits.open_spread
            factors = self._factors(spread * (1.5 if leg.place.count else 1))  # it is counted to
            if not self.by_streets and (leg.along or any(isinstance(it, Face) for it in leg.moves)):
                factors *= self.rng.choice([1, habits.guided_reach], self.stories)
            return stretches * self.stretch_m * factors
        spread = habits.blocks_spread if travel.blocks else habits.metres_spread
        if leg.aim == "stretch" and not travel.blocks:
            spread = 0.0  # nothing is to be found there, so the length is all that places it
        blocks = travel.blocks
        if leg.counts_from_a_thing:
            blocks = blocks + self.rng.choice(BLOCKS_BEFORE, self.stories)
        stated_m = travel.distance_m + blocks * self.block_m
        return stated_m * self._factors(spread)

    def _factors(self, spread: float) -> Floats:
        """Their logarithms follow Student's t, so that a far longer way is not ruled out."""
        return np.asarray(np.exp((spread * self.rng.standard_t(4, self.stories)).clip(-2, 1.5)))


def dreamer_for(
    legs: Sequence[Leg],
    start: Pose,
    habits: Habits,
    seed: int,
    block_m: float | None = None,
    stretch_m: float | None = None,
    stories: int = STORIES,
) -> Dreamer:
    """Return one for a plan's legs. A length that is left out comes from the habits."""
    by_streets = keep_to_streets(legs)
    block_m = block_m or habits.block_m
    stretch_m = stretch_m or block_m * (habits.stretch_blocks if by_streets else habits.open_blocks)
    turns_told = by_streets or any(isinstance(move, Turn) for leg in legs for move in leg.moves)
    rng = np.random.default_rng(seed)
    return Dreamer(habits, start, block_m, stretch_m, by_streets, turns_told, stories, rng)


def _moves_of(leg: Leg) -> tuple[Move, ...]:
    """Return a leg's moves, which end with a stretch."""
    last = leg.moves[-1] if leg.moves else None
    arrives = isinstance(last, Travel) or (isinstance(last, Home) and leg.aim == "stretch")
    return leg.moves if arrives else (*leg.moves, Travel())


def alike(*cells: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return one story of each group that share some whole numbers, and each story's group.

    Most stories are near copies, so what is costly is worked out for one of each.
    """
    numbers = np.column_stack(cells)
    keys = numbers @ 4096.0 ** np.arange(numbers.shape[1])[::-1]
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    return firsts, groups


def offsets(headings: Floats, metres: Floats | float) -> Places:
    return np.stack([metres * np.cos(headings), metres * np.sin(headings)], axis=-1)


def bearings(sources: Places, targets: Places) -> Floats:
    north, east = np.moveaxis(targets - sources, -1, 0)
    return np.asarray(np.arctan2(east, north))
