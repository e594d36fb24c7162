"""Where an instruction's motion says that a landmark should be, as a cloud of guesses."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Pose, Position
from citynav_bt.planning.directions import Face, Leg, Travel, Turn

GUESSES = 2000
BLUR_M = 18.0  # how far around itself a guess speaks for
LEG_SPREAD = 0.5  # of the logarithm of a leg's length
STATED_SPREAD = 0.2  # the same, where the instruction gives the metres
HEADING_SPREAD = math.radians(22)  # on setting out, and again at each turn
ASTRAY = 0.12  # the chance that the directions were misread, or followed from the wrong place
ASTRAY_UNTOLD = 0.5  # where there are none: people mention turns, so straight on is likelier


@dataclass(frozen=True, eq=False)
class Whereabouts:
    """Equally likely places for a landmark, each with the heading on arriving there."""

    places: NDArray[np.float64]  # (n, 2)
    headings: NDArray[np.float64]

    @classmethod
    def at(cls, pose: Pose) -> "Whereabouts":
        return cls(np.tile([pose.x, pose.y], (GUESSES, 1)), np.full(GUESSES, pose.yaw))

    def then(self, leg: Leg, typical_m: float, rng: np.random.Generator) -> "Whereabouts":
        """Return where a leg leads from here. `typical_m` is its length where none is stated."""
        moves = (
            leg.moves if leg.moves and isinstance(leg.moves[-1], Travel) else (*leg.moves, Travel())
        )
        unstated = sum(move == Travel() for move in moves)
        shares = iter(rng.dirichlet(np.full(max(unstated, 1), 1.5), GUESSES).T)
        length_m = typical_m * rng.lognormal(0, LEG_SPREAD, GUESSES) * max(unstated, 1) ** 0.3

        places = self.places.copy()
        headings = self.headings + rng.normal(0, HEADING_SPREAD, GUESSES)
        for move in moves:
            match move:
                case Turn(angle):
                    headings = headings + rng.normal(angle, HEADING_SPREAD, GUESSES)
                case Face(heading):
                    headings = rng.normal(heading, HEADING_SPREAD, GUESSES)
                case Travel(None):
                    places += _offsets(headings, length_m * next(shares))
                case Travel(float(stated_m)):
                    places += _offsets(
                        headings, stated_m * rng.lognormal(0, STATED_SPREAD, GUESSES)
                    )

        astray = rng.random(GUESSES) < (ASTRAY if leg.moves else ASTRAY_UNTOLD)
        headings = np.where(astray, rng.uniform(-math.pi, math.pi, GUESSES), headings)
        places[astray] = (self.places + _offsets(headings, length_m))[astray]
        return Whereabouts(places, headings)

    def density(self, position: Position) -> float:
        """Return the chance for each square metre that the landmark is at a place."""
        return float(self._nearness(position).mean()) / (math.tau * BLUR_M**2)

    def heading_at(self, position: Position) -> float:
        """Return the likeliest heading on arriving at a place."""
        weights = self._nearness(position)
        return math.atan2(weights @ np.sin(self.headings), weights @ np.cos(self.headings))

    def _nearness(self, position: Position) -> NDArray[np.float64]:
        squares = ((self.places - position[:2]) ** 2).sum(axis=1) / BLUR_M**2
        # Heavier in the tail than a Gaussian, so that no place is ruled out.
        return np.asarray((1 + squares / 3) ** -2.5, dtype=np.float64)


def _offsets(headings: NDArray[np.float64], metres: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.stack([np.cos(headings), np.sin(headings)], axis=1) * metres[:, None]
