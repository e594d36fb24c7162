"""Where an instruction's motion leads, as a cloud of guesses."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Pose
from citynav_bt.perception.coverage import Places
from citynav_bt.planning.directions import Face, Leg, Travel, Turn

GUESSES = 4000
BLUR_M = 14.0  # how far around itself a guess speaks for
LEG_SPREAD = 0.5  # of the logarithm of a leg's length
STATED_SPREAD = 0.2  # the same, where the instruction gives the metres
HEADING_SPREAD = math.radians(22)  # on setting out, and again at each turn
ASTRAY = 0.1  # the chance that the directions were misread
ASTRAY_UNTOLD = 0.5  # where there are none: people mention turns, so straight on is likelier


@dataclass(frozen=True, eq=False)
class Whereabouts:
    """Equally likely places, each with the heading on arriving there."""

    places: Places
    headings: NDArray[np.float64]

    @classmethod
    def at(cls, pose: Pose) -> "Whereabouts":
        return cls(np.tile([pose.x, pose.y], (GUESSES, 1)), np.full(GUESSES, pose.yaw))

    def then(self, leg: Leg, typical_m: float, rng: np.random.Generator) -> "Whereabouts":
        """Return where a leg leads from each place. `typical_m` is its length, unless stated."""
        ends_moving = leg.moves and isinstance(leg.moves[-1], Travel)
        moves = leg.moves if ends_moving else (*leg.moves, Travel())
        unstated = max(sum(move == Travel() for move in moves), 1)
        shares = iter(rng.dirichlet(np.full(unstated, 1.5), GUESSES).T)
        length_m = typical_m * rng.lognormal(0, LEG_SPREAD, GUESSES) * unstated**0.3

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
                    metres = stated_m * rng.lognormal(0, STATED_SPREAD, GUESSES)
                    places += _offsets(headings, metres)

        astray = rng.random(GUESSES) < (ASTRAY if leg.moves else ASTRAY_UNTOLD)
        headings = np.where(astray, rng.uniform(-math.pi, math.pi, GUESSES), headings)
        places[astray] = (self.places + _offsets(headings, length_m))[astray]
        return Whereabouts(places, headings)

    def densities(self, places: Places) -> NDArray[np.float64]:
        """Return each guess's (row) chance for a square metre at each place (column)."""
        offsets = self.places[:, None] - places[None]
        squares = np.einsum("ijk,ijk->ij", offsets, offsets) / BLUR_M**2
        # Student's t, which is heavier in the tail than a Gaussian: no place is ruled out.
        return np.asarray((1 + squares / 3) ** -2.5 / (math.tau * BLUR_M**2), dtype=np.float64)


def _offsets(headings: NDArray[np.float64], metres: NDArray[np.float64]) -> Places:
    return np.stack([np.cos(headings), np.sin(headings)], axis=1) * metres[:, None]
