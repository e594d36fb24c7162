"""The odds that a plan keeps to the streets: what its words say, and then what has been seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit

from citynav_bt.belief.guesses import Belief
from citynav_bt.belief.legs import IsRoad
from citynav_bt.belief.stages import stages_of
from citynav_bt.geometry import Pose
from citynav_bt.instruction.plan import JUNCTION, START, Plan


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


def clue_counts(plan: Plan, is_road: IsRoad) -> Counter[str]:
    """Count what a plan goes by: `lights`, `names`, `junctions`, `things` and `heights`.

    A thing has no name, and is gone to. A height is a climb, a landing, or a place over a thing.
    `no_street` is 1 for a plan with no light, name, junction or road, and `address` for one with
    both a name and a light or junction.
    """
    counts: Counter[str] = Counter()
    for stage in stages_of(plan):
        step, place = stage.step, stage.step.to
        counts["names"] += sum(thing.named for _, thing in stage.things)
        if place and place.what == JUNCTION:
            counts["lights" if place.signal else "junctions"] += 1
        elif place and place.what != START:
            counts["things"] += not place.named
            counts["heights"] += place.relation in ("over", "on", "around")
        counts["junctions"] += bool(step.blocks or step.to_end)
    counts["heights"] += sum(step.do in ("climb", "land") for step in plan.steps)
    counts["address"] = bool(counts["names"] and counts["lights"] + counts["junctions"])
    if not any(counts[clue] for clue in ("lights", "names", "junctions")):
        counts["no_street"] = not any(step.along and is_road(step.along) for step in plan.steps)
    return counts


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
