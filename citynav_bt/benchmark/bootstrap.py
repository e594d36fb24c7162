"""Confidence intervals that allow for episodes sharing a trajectory."""

from collections.abc import Hashable, Sequence

import numpy as np

Interval = tuple[float, float]

RESAMPLES = 2000
_BATCH = 200  # of resamples, which bounds the memory


def bootstrap_interval(
    values: Sequence[float], trajectories: Sequence[Hashable]
) -> Interval | None:
    """Return the 95% interval of a mean, or None where there are under two trajectories.

    AerialVLN gives each trajectory three instructions, whose results go together, so whole
    trajectories are resampled. The same values give the same interval, in any order.
    """
    keys, group = np.unique([repr(key) for key in trajectories], return_inverse=True)
    if len(keys) < 2:
        return None
    sums = np.bincount(group, weights=values)
    counts = np.bincount(group)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(keys), size=(_BATCH, len(keys))) for _ in range(RESAMPLES // _BATCH))
    means = [sums[draw].sum(axis=1) / counts[draw].sum(axis=1) for draw in draws]
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)
