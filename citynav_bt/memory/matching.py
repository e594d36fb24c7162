"""How well what is remembered fits a landmark's phrase."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Points, Position, as_position
from citynav_bt.memory.graph import SceneMemory, Seen
from citynav_bt.models.roles import Embedder
from citynav_bt.perception.appearance import log_odds_of

MOST_CANDIDATES = 16  # for each landmark


@dataclass(frozen=True)
class Recognition:
    """A remembered object, and the chance that a phrase fits it. A phrase may fit several."""

    place: Position
    probability: float


def recognise(
    memory: SceneMemory,
    phrases: Sequence[str],
    embedder: Embedder,
    near: Position,
    radius_m: float = 600.0,
    nms_m: float = 15.0,
) -> list[tuple[Recognition, ...]]:
    """Return the remembered objects that fit each phrase best, likeliest first."""
    objects = memory.objects.within(near, radius_m)
    if not phrases or not len(objects.places):
        return [() for _ in phrases]
    return [
        tuple(
            Recognition(as_position(objects.places[row]), float(np.exp(scores[row])))
            for row in suppress(objects.places, scores, nms_m, MOST_CANDIDATES)
        )
        for scores in log_probabilities(objects, phrases, embedder)
    ]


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
