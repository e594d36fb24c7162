"""95% intervals that hold at small counts and at 0 or 100%, and allow for shared trajectories.

Resampling can only repeat what was seen, so three successes of three would give 100 to 100. Each
end here is that of a Bayesian bootstrap over the trajectories and one more, whose results are as
low, or as high, as any can be. For rates over trajectories of their own this is exactly the
Clopper-Pearson interval. No draws are made: a beta distribution with the bootstrap's range, mean
and variance stands for it.
"""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

Interval = tuple[float, float]

_TAIL = 0.025


def bootstrap_interval(
    values: Sequence[float], trajectories: Sequence[Hashable], bounds: Interval = (0.0, 1.0)
) -> Interval | None:
    """Return the 95% interval of a mean, or None where there are under two trajectories.

    `bounds` are the least and the most that a value can be. AerialVLN gives each trajectory three
    instructions, whose results go together, so a trajectory counts once, weighted by its episodes.
    """
    numbers = {key: number for number, key in enumerate(dict.fromkeys(trajectories))}
    if len(numbers) < 2:
        return None
    group = np.array([numbers[key] for key in trajectories])
    counts = np.bincount(group)
    means = np.bincount(group, weights=values) / counts
    weights = np.append(counts, counts.max()) / (counts.sum() + counts.max())
    least, most = bounds
    return (
        _quantile(np.append(means, least), weights, _TAIL),
        _quantile(np.append(means, most), weights, 1 - _TAIL),
    )


def _quantile(values: NDArray[np.float64], weights: NDArray[np.float64], share: float) -> float:
    """Return a quantile of the Bayesian bootstrap of a weighted mean."""
    span = np.ptp(values)
    if span == 0:
        return float(values[0])
    scaled = (values - values.min()) / span
    mean = weights @ scaled
    variance = weights**2 @ (scaled - mean) ** 2 * len(values) / (len(values) + 1)
    size = mean * (1 - mean) / variance - 1
    return float(values.min() + span * betaincinv(mean * size, (1 - mean) * size, share))
