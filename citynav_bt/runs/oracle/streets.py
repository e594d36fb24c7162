"""The oracle as `streets`: the true centre lines that can be seen from where the drone looked."""

import math
from collections import defaultdict

import numpy as np
import shapely

from citynav_bt.geometry import Position
from citynav_bt.memory.streets import street_map
from citynav_bt.osm import Extract
from citynav_bt.perception.street_graph import Kind, Link, Node, StreetGraph

REACH_M = 80.0


class TrueStreets:
    """One flight's streets. A link is known once either of its ends has been in plain view."""

    def __init__(self, extract: Extract) -> None:
        self._extract = extract
        self._map = street_map(extract)
        self._seen = np.zeros(len(self._map), dtype=bool)

    def __call__(self, eye: Position) -> StreetGraph:
        """Return all the streets known after one more look round."""
        near = self._map.nodes_within(eye, REACH_M)
        sights = [shapely.LineString([eye[:2], spot]) for spot in self._map.positions[near, :2]]
        hidden = self._extract.footprints.query(np.array(sights, dtype=object), "intersects")[0]
        self._seen[np.delete(near, hidden)] = True
        edges = self._map.edges[self._seen[self._map.edges].any(axis=1)]
        known, ends = np.unique(edges, return_inverse=True)
        spots, pairs = self._map.positions[known, :2], ends.reshape(-1, 2).tolist()
        arms = defaultdict(list)
        for first, last in (*pairs, *(pair[::-1] for pair in pairs)):
            north, east = spots[last] - spots[first]
            arms[first].append(math.atan2(east, north))
        nodes = (
            Node(_kind(len(arms[at]), self._seen[node]), (x, y), tuple(arms[at]), 1.0)
            for at, (node, (x, y)) in enumerate(zip(known, spots.tolist(), strict=True))
        )
        links = (Link((first, last), spots[[first, last]]) for first, last in pairs)
        width_m = float(np.median(self._extract.streets.widths_m))
        return StreetGraph(tuple(nodes), tuple(links), width_m)


def _kind(arms: int, is_seen: bool) -> Kind:
    if arms == 1:
        return "dead end" if is_seen else "frontier"
    return "bend" if arms == 2 else "junction"
