"""The ways on through a street map: straight on, round a corner, or by the shortest path.

An arc is a link in one direction: twice the link's number, and one more for its reverse.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import wrap_angle
from citynav_bt.memory.graph import Nodes, spatial_index
from citynav_bt.memory.streets import Floats, StreetMap

STRAIGHT_ON = math.radians(50)  # at a junction, an arm further round than this needs a turn
FORK = math.radians(25)  # arms that are this nearly as straight as the best are also straight on
SIDEWAYS = math.radians(30)
BEARING_BASE_M = 18.0  # an arm's direction is taken over this length, as kerbs round it off
MOST_BRANCHES = 3


@dataclass(frozen=True)
class Stand:
    """Where the drone is: at the head of an arc that it has flown, or at the tail of its next."""

    arc: int
    facing: bool = False


@dataclass(frozen=True, eq=False)
class Way:
    """Arcs in a row. A stretch may end after any number of them, between two limits."""

    start: Stand
    arcs: Nodes
    first_end: int = 0
    last_end: float = math.inf
    unsaid_turns: bool = False
    dead_end: bool = False  # nothing leads straight on from its last arc


class Ways:
    """A map's arcs. What is worked out for an arc is kept, so cost follows use and not size."""

    def __init__(self, streets: StreetMap) -> None:
        self.streets = streets
        self.tails: Nodes = streets.edges.ravel()
        self.heads: Nodes = streets.edges[:, ::-1].ravel()
        self.spots: Floats = streets.positions[:, :2]
        offsets = self.spots[self.heads] - self.spots[self.tails]
        self.lengths_m: Floats = np.repeat(streets.lengths_m, 2)
        self.headings: Floats = np.arctan2(offsets[:, 1], offsets[:, 0])
        self.degrees: Nodes = np.bincount(self.tails, minlength=len(streets))
        self._by_tail = np.argsort(self.tails, kind="stable")
        self._first = np.concatenate([[0], self.degrees.cumsum()])
        self.arms = lru_cache(maxsize=200_000)(self._arms)
        self.bearing = lru_cache(maxsize=200_000)(self._bearing)
        self.straight_on = lru_cache(maxsize=20_000)(self._straight_on)

    def node(self, stand: Stand) -> int:
        return int(self.tails[stand.arc] if stand.facing else self.heads[stand.arc])

    def leaving(self, node: int) -> list[int]:
        arcs: list[int] = self._by_tail[self._first[node] : self._first[node + 1]].tolist()
        return arcs

    def leaving_all(self, nodes: Nodes) -> Nodes:
        counts = self.degrees[nodes]
        firsts = np.repeat(self._first[nodes] - counts.cumsum() + counts, counts)
        return np.asarray(self._by_tail[firsts + np.arange(counts.sum())])

    def heading(self, stand: Stand) -> float:
        if stand.facing:
            return self.bearing(stand.arc)
        return wrap_angle(self.bearing(stand.arc ^ 1) + math.pi)

    def _bearing(self, arc: int) -> float:
        """Return the direction in which an arc's street leaves its tail."""
        last, length_m = arc, self.lengths_m[arc]
        while length_m < BEARING_BASE_M and self.degrees[self.heads[last]] == 2:
            last = next(each for each in self.leaving(self.heads[last]) if each != last ^ 1)
            length_m += max(self.lengths_m[last], 0.5)
        north, east = self.spots[self.heads[last]] - self.spots[self.tails[arc]]
        return math.atan2(east, north)

    def _arms(self, arc: int) -> tuple[tuple[int, float], ...]:
        """Return the arcs that lead on from an arc, straightest first, with the turn onto each."""
        heading = self.heading(Stand(arc))
        onward = [each for each in self.leaving(self.heads[arc]) if each != arc ^ 1]
        arms = [(each, wrap_angle(self.bearing(each) - heading)) for each in onward]
        return tuple(sorted(arms, key=lambda arm: abs(arm[1])))

    def ahead(self, arc: int) -> list[int]:
        """Return the arcs that one would take, told to go straight on."""
        arms = self.arms(arc)
        if len(arms) < 2:
            return [each for each, _ in arms]
        limit = min(STRAIGHT_ON, abs(arms[0][1]) + FORK)
        return [each for each, turn in arms if abs(turn) <= limit]

    def _straight_on(self, start: Stand, reach_m: float) -> tuple[Way, ...]:
        """Return the way straight on, and one more for each of its first few forks."""
        ways: list[Way] = []
        branches = [([start.arc] if start.facing else [], 0)]
        while branches and len(ways) < MOST_BRANCHES:
            arcs, first_end = branches.pop(0)
            length_m = float(self.lengths_m[arcs].sum())
            onward = self.ahead(arcs[-1] if arcs else start.arc)
            while onward and length_m < reach_m and onward[0] != start.arc:
                branches += [([*arcs, other], len(arcs) + 1) for other in onward[1:]]
                arcs.append(onward[0])
                length_m += max(self.lengths_m[onward[0]], 0.5)
                onward = self.ahead(onward[0])
            ways.append(Way(start, np.array(arcs, dtype=np.int64), first_end, dead_end=not onward))
        return tuple(ways)

    def openings(self, arcs: Sequence[int]) -> NDArray[np.bool_]:
        """Return, for each arc's head, whether a street leaves left, right and straight on."""
        found = np.zeros((len(arcs), 3), dtype=bool)
        found[:, 2] = True
        for row in np.flatnonzero(self.degrees[self.heads[arcs]] != 2).tolist():
            turns = [turn for _, turn in self.arms(arcs[row])] or [0.0]
            found[row] = min(turns) < -SIDEWAYS, max(turns) > SIDEWAYS, bool(self.ahead(arcs[row]))
        return found


@lru_cache(maxsize=2)
def ways_of(streets: StreetMap) -> Ways:
    return Ways(streets)


class ShortestPaths:
    """Dijkstra's search in the part of a map that is within reach."""

    def __init__(self, ways: Ways, nodes: Nodes) -> None:
        self._ways = ways
        self._nodes = nodes

    def nearest_node(self, spots: Floats) -> int:
        """Return the waypoint within reach that is nearest to any of some spots."""
        gaps_m, nodes = self._index.query(spots)
        return int(self._nodes[nodes[gaps_m.argmin()]])

    def between(self, source: int, targets: Sequence[int]) -> list[list[int]]:
        """Return the arcs from a node to each of some others that it leads to."""
        if source not in self._nodes:
            return []
        graph, arcs = self._graph
        start, *ends = np.searchsorted(self._nodes, [source, *targets]).tolist()
        parts = self._parts
        ends = [end for end in ends if end != start and parts[end] == parts[start]]
        paths = graph.get_shortest_paths(start, ends, "length", output="epath") if ends else []
        return [arcs[path].tolist() for path in paths]

    @cached_property
    def _graph(self) -> tuple[Any, Nodes]:
        import igraph

        ways = self._ways
        arcs = ways.leaving_all(self._nodes)
        arcs = arcs[np.isin(ways.heads[arcs], self._nodes)]
        ends = np.searchsorted(self._nodes, np.column_stack([ways.tails[arcs], ways.heads[arcs]]))
        graph = igraph.Graph(len(self._nodes), ends.tolist(), directed=True)
        graph.es["length"] = ways.lengths_m[arcs].tolist()
        return graph, arcs

    @cached_property
    def _parts(self) -> list[int]:
        membership: list[int] = self._graph[0].connected_components().membership
        return membership

    @cached_property
    def _index(self) -> Any:
        return spatial_index(self._ways.spots[self._nodes])
