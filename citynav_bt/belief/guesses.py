"""The belief: the likeliest hypotheses, and what all of them together say of each landmark."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from citynav_bt.belief.hypothesis import Hypotheses, Placement
from citynav_bt.belief.legs import Leg
from citynav_bt.belief.partial_map import StreetBelief
from citynav_bt.geometry import Position, ground_distance
from citynav_bt.perception.coverage import Places
from citynav_bt.perception.objects import SAME_WITHIN_M, Track


@dataclass(frozen=True, eq=False)
class Suspect:
    """An object, and the probability that it is the one that the instruction means."""

    track: Track
    chance: float
    place: Callable[[], Placement]  # few suspects are ever asked for it

    @cached_property
    def placement(self) -> Placement:
        """The leg as flown to it."""
        return self.place()

    def __repr__(self) -> str:
        x, y, _ = self.track.position
        return f"{self.track.phrase} at ({x:.0f}, {y:.0f}): {self.chance:.0%}"


@dataclass(frozen=True, eq=False)
class Guess:
    """Where one landmark may be."""

    leg: Leg
    suspects: tuple[Suspect, ...]  # likeliest first
    places: Places  # where it may stand unseen
    chances: NDArray[np.float64]  # that it is at each place, and that a look would find it
    likeliest: Placement  # seen or not
    sureness: float  # that the leg ends near where that does
    heading: float  # that the plan has there, from which a turn counts
    clues: tuple[Track, ...] = ()  # other things that bear on it, likeliest first
    is_at_a_board: bool = False  # that names it, so the detector need not find it

    def chance_at(self, place: Position) -> float:
        """Return the probability that the landmark is an object seen at a place."""
        return sum(
            each.chance
            for each in self.suspects
            if ground_distance(each.track.position, place) <= 2 * SAME_WITHIN_M
        )

    @property
    def best_chance(self) -> float:
        return self.suspects[0].chance if self.suspects else 0.0


@dataclass(frozen=True, eq=False)
class Belief:
    """A guess for each landmark, and the likeliest ways in which they all lie."""

    guesses: tuple[Guess, ...]
    find_hypotheses: Callable[[], Hypotheses] = tuple
    street_steps: int = 0  # how many of the plan's first steps likeliest keep to streets
    street_legs: int = 0  # how many legs those hold
    ends_on_streets: bool = False
    street_chances: tuple[float, ...] = ()  # by leg: that it does, if streets are as expected
    streets: StreetBelief | None = None  # where those legs lie, once streets are charted

    @cached_property
    def hypotheses(self) -> Hypotheses:
        """Most beliefs are replaced before any leaf asks for these."""
        return self.find_hypotheses()

    def __repr__(self) -> str:
        later = self.guesses[self.street_legs if self.streets else 0 :]
        found = [repr(each.suspects[0]) if each.suspects else "unseen" for each in later]
        return "; ".join([f"along streets {self.streets!r}", *found] if self.streets else found)

    def keeps_to_streets(self, progress: int) -> bool:
        """Say whether the way on does, once some landmarks are reached."""
        return self.ends_on_streets or progress < self.street_legs

    def unseen(self, progress: int, later: float) -> tuple[Places, NDArray[np.float64]]:
        """Return the places left to search, each landmark counting `later` times the one before."""
        ahead = self.guesses[progress:]
        if not ahead:
            return np.zeros((0, 2)), np.zeros(0)
        chances = [guess.chances * later**order for order, guess in enumerate(ahead)]
        return np.concatenate([guess.places for guess in ahead]), np.concatenate(chances)
