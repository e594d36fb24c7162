"""From landmark phrases to a way through the memory graph."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Points, Position, as_position
from citynav_bt.memory.graph import SceneMemory, Seen
from citynav_bt.memory.matching import MOST_CANDIDATES, log_probabilities, suppress
from citynav_bt.memory.polyline import corners
from citynav_bt.memory.search import best_walk
from citynav_bt.models.roles import Embedder

Objective = Literal["probability", "cosine"]

# A metre left between a node and its landmark counts as this many flown, so that a walk goes to
# the node beside the landmark, though not by a long detour.
OFF_GRAPH_WEIGHT = 2.0
STRAIGHT_WITHIN_M = 1.5


@dataclass(frozen=True)
class PlacePriors:
    """For each landmark, the chance that an object at a place is the one meant."""

    chances: tuple[Callable[[Position], float], ...] = ()

    def __repr__(self) -> str:
        return f"for {len(self.chances)} landmarks"

    def log_chances(self, landmark: int, places: Points) -> NDArray[np.float64]:
        """Return what each place loses as a candidate: nothing, where there is no prior."""
        if landmark >= len(self.chances):
            return np.zeros(len(places))
        with np.errstate(divide="ignore"):
            return np.log([self.chances[landmark](as_position(place)) for place in places])


@dataclass(frozen=True)
class Query:
    """What a search of memory maximises, and how far it looks."""

    objective: Objective
    cost_per_m: float
    floor: float  # the least match that counts, and what a skipped landmark scores
    skip: bool
    radius_m: float
    nms_m: float


@dataclass(frozen=True)
class Match:
    """Where memory holds a landmark."""

    landmark: int  # an index into the phrases asked for
    place: Position
    node: Position  # where the way passes it
    confidence: float  # a probability or a cosine, as the objective has it


@dataclass(frozen=True)
class Recollection:
    """A way along the graph, from the entry node past at least one landmark."""

    waypoints: tuple[Position, ...]
    matches: tuple[Match, ...]


@dataclass(frozen=True, eq=False)
class _Candidates:
    """The places that may be one landmark, and what visiting each from each node scores."""

    places: Points
    confidences: NDArray[np.float64]
    gains: NDArray[np.float64]  # (places, nodes)


def recall(
    memory: SceneMemory,
    entry: int,
    phrases: Sequence[str],
    embedder: Embedder,
    query: Query,
    priors: PlacePriors | None = None,
) -> Recollection | None:
    """Return the best way past the landmarks in order, or None where memory is not confident."""
    nearby, start = memory.around(entry, query.radius_m)
    seen = nearby.objects if query.objective == "probability" else nearby.views
    if not phrases or not len(seen.places):
        return None
    if query.objective == "probability":
        scores, floor = log_probabilities(seen, phrases, embedder), math.log(query.floor)
    else:
        texts = embedder.embed_texts(phrases)
        scores, floor = (texts @ seen.embeddings.T).astype(np.float64), query.floor

    candidates = [_candidates(nearby, seen, row, floor, query) for row in scores]
    if priors:
        for landmark, each in enumerate(candidates):
            each.gains[:] += priors.log_chances(landmark, each.places)[:, None]
    gains = np.array([each.gains.max(axis=0, initial=-np.inf) for each in candidates])
    walk = best_walk(nearby, start, gains, query.cost_per_m, floor if query.skip else -math.inf)
    if walk is None:
        return None
    matches = tuple(
        _match(landmark, candidates[landmark], nearby, node)
        for landmark, node in enumerate(walk.stops)
        if node is not None
    )
    if not matches:
        return None
    path = nearby.positions[list(walk.nodes)]
    stops = [index for index, node in enumerate(walk.nodes) if node in walk.stops]
    kept = sorted({*corners(path, STRAIGHT_WITHIN_M), *stops})
    return Recollection(tuple(as_position(path[index]) for index in kept), matches)


def _candidates(
    memory: SceneMemory, seen: Seen, scores: NDArray[np.float64], floor: float, query: Query
) -> _Candidates:
    confident = np.where(scores >= floor, scores, -np.inf)
    kept = suppress(seen.places, confident, query.nms_m, MOST_CANDIDATES)
    places, scores = seen.places[kept], scores[kept]
    left_m = np.linalg.norm(places[:, None, :2] - memory.positions[None, :, :2], axis=-1)
    gains = scores[:, None] - OFF_GRAPH_WEIGHT * query.cost_per_m * left_m
    return _Candidates(
        places, np.exp(scores) if query.objective == "probability" else scores, gains
    )


def _match(landmark: int, candidates: _Candidates, memory: SceneMemory, node: int) -> Match:
    best = int(candidates.gains[:, node].argmax())
    place = as_position(candidates.places[best])
    return Match(landmark, place, memory.position(node), float(candidates.confidences[best]))
