"""The best walk through a graph that passes landmarks in order."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from citynav_bt.memory.graph import SceneMemory

Scores = NDArray[np.float64]  # one for each node


@dataclass(frozen=True)
class Walk:
    """Nodes to fly through, starting at the search's start."""

    nodes: tuple[int, ...]
    stops: tuple[int | None, ...]  # the node chosen for each landmark; None where it is skipped
    score: float


def best_walk(
    memory: SceneMemory,
    start: int,
    matches: NDArray[np.float64],
    cost_per_m: float,
    skip: float = -math.inf,
) -> Walk | None:
    """Choose a node for each landmark in order, to maximise the matches less the cost of flying.

    `matches` has a row for each landmark and a column for each node, with minus infinity where
    the node is no candidate. Leaving a landmark out scores `skip`. Returns None where some
    landmark can be neither reached nor skipped.
    """
    spreader = _Spreader(memory, cost_per_m)
    scores = np.full(len(memory), -np.inf)
    scores[start] = 0.0
    stages = []
    for match in matches:
        visiting = spreader.spread(scores) + match
        skipping = scores + skip
        stages.append((scores, visiting > skipping))
        scores = np.maximum(visiting, skipping)
        if scores.max() == -np.inf:
            return None

    end = int(scores.argmax())
    nodes = [end]
    stops: list[int | None] = []
    for scores_before, visited in reversed(stages):
        node = nodes[0]
        if visited[node]:
            nodes[:1] = spreader.path_to(node, scores_before)
        stops.insert(0, node if visited[node] else None)
    return Walk(tuple(nodes), tuple(stops), float(scores[end]))


class _Spreader:
    """Carries scores along the edges, charging for each metre."""

    def __init__(self, memory: SceneMemory, cost_per_m: float) -> None:
        self._graph = memory.hub_graph
        self._hub = len(memory)
        self._edge_costs = (memory.lengths_m * cost_per_m).tolist()

    def spread(self, scores: Scores) -> Scores:
        """Return the best score with which each node can be reached."""
        (costs,) = self._graph.distances(self._hub, weights=self._weights(scores))
        return np.asarray(scores.max() - np.array(costs[: self._hub]))

    def path_to(self, node: int, scores: Scores) -> list[int]:
        """Return the path by which `spread` reaches a node."""
        path = self._graph.get_shortest_path(self._hub, node, weights=self._weights(scores))
        return list(path[1:])

    def _weights(self, scores: Scores) -> list[float]:
        # A spoke costs what its node lags behind the best one, so no weight is negative.
        return [*self._edge_costs, *(scores.max() - scores).tolist()]
