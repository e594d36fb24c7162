"""How well what is remembered fits a landmark's phrase."""

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Points
from citynav_bt.memory.graph import Seen
from citynav_bt.models.roles import Embeddings


def log_probabilities(objects: Seen, phrases: Embeddings) -> NDArray[np.float64]:
    """Return the log of the probability that each object (column) is each phrase (row)."""
    cosines = (phrases @ objects.embeddings.T).astype(np.float64)
    spread = np.maximum(cosines.std(axis=1, keepdims=True), 1e-6)
    standing = (cosines - cosines.mean(axis=1, keepdims=True)) / spread
    return np.asarray(-np.logaddexp(0.0, -2.0 * (standing - 2.5)))


def suppress(places: Points, scores: NDArray[np.float64], radius_m: float, most: int) -> list[int]:
    """Return the best few places that have no better one kept within a radius, best first."""
    remaining = scores.copy()
    kept: list[int] = []
    while len(kept) < most and remaining.max(initial=-np.inf) > -np.inf:
        best = int(remaining.argmax())
        kept.append(best)
        remaining[np.linalg.norm(places - places[best], axis=1) <= radius_m] = -np.inf
    return kept
