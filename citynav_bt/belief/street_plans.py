"""The odds that a plan keeps to the streets: what its words say, and then what has been seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit

from citynav_bt.belief.guesses import Belief
from citynav_bt.geometry import Pose


@dataclass(frozen=True)
class StreetOdds:
    """Log odds of the hypotheses along streets, against those through the air.

    Each kind's summed weight counts from what it was with nothing seen. So the two are likelihood
    ratios of the same sights, however many hypotheses each way of proposing makes.
    """

    words: float
    air_unseen: float  # the air's support before the first look
    streets: float = 0.0  # what sights have added to the support of each
    air: float = 0.0

    @property
    def total(self) -> float:
        return self.words + self.streets - self.air

    def __repr__(self) -> str:
        return (
            f"{expit(self.total):.0%} for streets: words {self.words:+.1f}, "
            f"seen along streets {self.streets:+.1f}, seen through the air {self.air:+.1f}"
        )


def landmarks_passed(belief: Belief, path: Sequence[Pose], within_m: float) -> int:
    """Return how many landmarks a path has come by in order, where each is likeliest to be.

    The last is never counted, since the drone has yet to stop there.
    """
    flown = np.array([pose.position[:2] for pose in path])
    for passed, guess in enumerate(belief.guesses[:-1]):
        is_near = cdist(flown, [guess.likeliest.path[-1]])[:, 0] <= within_m
        if not is_near.any():
            return passed
        flown = flown[is_near.argmax() :]
    return max(len(belief.guesses) - 1, 0)
