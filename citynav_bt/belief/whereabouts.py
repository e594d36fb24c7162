"""Where a leg's moves lead, as a cloud of stories."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from citynav_bt.belief.legs import Face, Home, Leg, Move, Travel, Turn
from citynav_bt.geometry import Pose
from citynav_bt.perception.coverage import Places

STORIES = 3000
ASIDE_M = 12.0  # a landmark stands beside the way, not on it
SIDE_ANGLE = math.radians(60)  # of a thing "on your left", with nothing else to go on

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Habits:
    """How loosely people give directions. A length's spread is that of its logarithm."""

    block_m: float  # while no block has been seen
    stretch_blocks: float  # the length of a stretch that has none stated
    stretch_spread: float
    blocks_spread: float
    metres_spread: float
    heading_spread: float  # on setting out, and again at each turn
    astray: float  # the chance that the directions were misread
    astray_untold: float  # where there are none: people mention turns, so straight on is likelier
    again: float  # the chance that a thing which is named again is the same one


@dataclass(frozen=True, eq=False)
class Whereabouts:
    """Equally likely places, each with the heading on arriving there."""

    places: Places
    headings: Floats

    @classmethod
    def at(cls, pose: Pose) -> "Whereabouts":
        return cls(np.full((STORIES, 2), [pose.x, pose.y], float), np.full(STORIES, pose.yaw))


@dataclass(frozen=True, eq=False)
class Courses:
    """A way to fly one leg for each story."""

    corners: Floats  # (story, corner, 2): where each straight stretch begins
    ends: Places
    headings: Floats  # of the last stretch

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
    rng: np.random.Generator

    def courses(self, here: Whereabouts, leg: Leg, *, any_way: bool = False) -> Courses:
        """Return where a leg leads from each place. With `any_way`, its direction is unknown."""
        rng, habits = self.rng, self.habits
        places, corners = here.places, []
        spread = habits.heading_spread * (1 if leg.is_a_thing or leg.along else 0.5)
        headings = here.headings + rng.normal(0, spread, STORIES)
        for move in _moves_of(leg):
            match move:
                case Turn(angle):
                    headings = headings + rng.normal(angle, spread, STORIES)
                case Face(heading):
                    headings = rng.normal(heading, spread, STORIES)
                case Travel():
                    corners.append(places)
                    places = places + offsets(headings, self._lengths_m(move, leg))
                case Home():
                    corners.append(places)
                    places = np.full((STORIES, 2), [self.start.x, self.start.y], float)
                    headings = bearings(corners[-1], places)
        if leg.is_a_thing:
            places = places + rng.normal(0, ASIDE_M, places.shape)

        is_told = (leg.moves and not leg.along) or leg.aim == "junction"
        chance = habits.astray if is_told else habits.astray_untold
        is_exact = leg.aim == "stretch" and not (leg.along or leg.near)
        astray = rng.random(STORIES) < (1 if any_way else 0 if is_exact else chance)
        anyhow = rng.uniform(-math.pi, math.pi, STORIES)
        # A misread leg may have held several stretches.
        reach = 1.5 if is_told and not any_way else 1
        lengths_m = self._lengths_m(Travel(), leg) * reach
        if leg.aim == "stretch":
            lengths_m = np.linalg.norm(places - here.places, axis=1)
        anywhere = here.places + offsets(anyhow, lengths_m)
        return Courses(
            np.where(astray[:, None, None], here.places[:, None], np.stack(corners, axis=1)),
            np.where(astray[:, None], anywhere, places),
            np.where(astray, anyhow, headings),
        )

    def _lengths_m(self, travel: Travel, leg: Leg) -> Floats:
        habits = self.habits
        if travel == Travel():
            stretches = 2 if leg.to_end else (leg.place.count or 1) ** 0.75
            return stretches * self.stretch_m * self._factors(habits.stretch_spread)
        spread = habits.blocks_spread if travel.blocks else habits.metres_spread
        if leg.aim == "stretch" and not travel.blocks:
            spread = 0.0  # nothing is to be found there, so the length is all that places it
        stated_m = travel.distance_m + travel.blocks * self.block_m
        return stated_m * self._factors(spread)

    def _factors(self, spread: float) -> Floats:
        """Their logarithms follow Student's t, so that a far longer way is not ruled out."""
        return np.asarray(np.exp(spread * self.rng.standard_t(5, STORIES).clip(-4, 4)))


def _moves_of(leg: Leg) -> tuple[Move, ...]:
    """Return a leg's moves, which end with a stretch."""
    if not leg.moves and leg.place.side in ("left", "right") and leg.aim != "passed":
        return (Turn(SIDE_ANGLE if leg.place.side == "right" else -SIDE_ANGLE), Travel())
    last = leg.moves[-1] if leg.moves else None
    arrives = isinstance(last, Travel) or (isinstance(last, Home) and leg.aim == "stretch")
    return leg.moves if arrives else (*leg.moves, Travel())


def offsets(headings: Floats, metres: Floats | float) -> Places:
    return np.stack([metres * np.cos(headings), metres * np.sin(headings)], axis=-1)


def bearings(sources: Places, targets: Places) -> Floats:
    north, east = np.moveaxis(targets - sources, -1, 0)
    return np.asarray(np.arctan2(east, north))
