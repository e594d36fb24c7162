"""The best walk through a graph that passes landmarks in order."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from citynav_bt.memory.graph import SceneMemory

Scores = NDArray[np.float64]  # one for each node

_ROUNDING = 1e-10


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
    edge_costs = (memory.lengths_m * cost_per_m).tolist()
    scores = np.full(len(memory), -np.inf)
    scores[start] = 0.0
    stages = []
    for match in matches:
        arriving = _spread(memory, scores, edge_costs)
        visiting, skipping = arriving + match, scores + skip
        stages.append((scores, arriving, visiting > skipping))
        scores = np.maximum(visiting, skipping)
        if scores.max() == -np.inf:
            return None

    end = int(scores.argmax())
    nodes = [end]
    stops: list[int | None] = []
    for leaving, arriving, visited in reversed(stages):
        node = nodes[0]
        if visited[node]:
            nodes[:1] = _trace_back(memory, node, leaving, arriving, cost_per_m)
        stops.insert(0, node if visited[node] else None)
    return Walk(tuple(nodes), tuple(stops), float(scores[end]))


def _spread(memory: SceneMemory, scores: Scores, edge_costs: list[float]) -> Scores:
    """Return the best score with which each node can be reached from any other."""
    hub, best = len(memory), scores.max()
    # A spoke costs what its node lags behind the best one, so no weight is negative.
    (costs,) = memory.hub_graph.distances(hub, weights=edge_costs + (best - scores).tolist())
    return np.asarray(best - np.array(costs[:hub]))


def _trace_back(
    memory: SceneMemory, end: int, leaving: Scores, arriving: Scores, cost_per_m: float
) -> list[int]:
    """Return a path by which a score was spread to a node.

    Following the edges that lost nothing but their cost is far quicker than a second Dijkstra.
    """
    onward = {end: end}
    queue = deque([end])
    while leaving[node := queue.popleft()] < arriving[node] - _ROUNDING:
        for before in memory.hub_graph.neighbors(node):
            if before == len(memory) or before in onward:
                continue
            cost = cost_per_m * math.dist(memory.positions[before], memory.positions[node])
            if arriving[before] - cost >= arriving[node] - _ROUNDING:
                onward[before] = node
                queue.append(before)
    path = [node]
    while path[-1] != end:
        path.append(onward[path[-1]])
    return path
