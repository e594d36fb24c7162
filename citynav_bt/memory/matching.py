"""How well what is remembered fits a landmark's phrase."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from citynav_bt.calibration import Weights
from citynav_bt.geometry import Points, Position, as_position
from citynav_bt.memory.graph import Seen
from citynav_bt.models.roles import Embedder
from citynav_bt.perception.appearance import log_odds_of

MOST_CANDIDATES = 16  # for each landmark
LEAST_LOG_ODDS = -3.0
SAME_OBJECT_M = 15.0


def recognise(
    objects: Seen, phrase: str, embedder: Embedder, weights: Weights | None = None
) -> list[tuple[Position, float]]:
    """Return the places of the objects that may fit a phrase, best first, with their log odds."""
    if not len(objects.places):
        return []
    log_odds = log_odds_of(phrase, objects.embeddings, embedder, weights)
    likely = np.where(log_odds >= LEAST_LOG_ODDS, log_odds, -np.inf)
    kept = suppress(objects.places, likely, SAME_OBJECT_M, MOST_CANDIDATES)
    return [(as_position(objects.places[row]), float(log_odds[row])) for row in kept]


def log_probabilities(
    objects: Seen, phrases: Sequence[str], embedder: Embedder
) -> NDArray[np.float64]:
    """Return the log of the probability that each object (column) is each phrase (row)."""
    log_odds = np.array([log_odds_of(each, objects.embeddings, embedder) for each in phrases])
    return np.asarray(-np.logaddexp(0.0, -log_odds))


def suppress(places: Points, scores: NDArray[np.float64], radius_m: float, most: int) -> list[int]:
    """Return the best few places that have no better one kept within a radius, best first."""
    remaining = scores.copy()
    kept: list[int] = []
    while len(kept) < most and remaining.max(initial=-np.inf) > -np.inf:
        best = int(remaining.argmax())
        kept.append(best)
        remaining[np.linalg.norm(places - places[best], axis=1) <= radius_m] = -np.inf
    return kept
