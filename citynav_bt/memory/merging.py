"""Joins a flight to a scene's graph, only where the link is known to be flyable."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from citynav_bt.geometry import Points, Position, as_position
from citynav_bt.memory.clearance import Clearance
from citynav_bt.memory.polyline import corners, subdivided

SAME_PLACE_M = 2.0  # a flight that comes this near to a node has flown through it
LONGEST_EDGE_M = 10.0  # so that a drone on a remembered path always has a node in reach
LINK_M = 40.0  # how far a panorama's free space is trusted
_FINE_M = 1.0


@dataclass(frozen=True, eq=False)
class Threading:
    """A path as nodes."""

    positions: Points  # of the nodes that there were, and then of the new ones
    walk: list[int]


def thread(positions: Points, path: Points, stops: Sequence[Position]) -> Threading:
    """Lay a path through the nodes that it meets, adding nodes at its corners, stops and between.

    No node is added within `SAME_PLACE_M` of another, so revisits cannot grow a graph for ever.
    """
    fine = subdivided(path, _FINE_M)
    needed = {*corners(fine, _FINE_M), *(nearest_row(fine, stop) for stop in stops)}
    low, high = fine.min(axis=0) - SAME_PLACE_M, fine.max(axis=0) + SAME_PLACE_M
    numbers = np.flatnonzero(np.all((positions >= low) & (positions <= high), axis=1)).tolist()
    nearby = positions[numbers]
    added: list[Points] = []
    walk: list[int] = []
    last = fine[0]  # where the walk's last node is
    for index, point in enumerate(fine):
        distances_m = np.linalg.norm(nearby - point, axis=1)
        if distances_m.min(initial=math.inf) <= SAME_PLACE_M:
            row = int(distances_m.argmin())
        elif index in needed or math.dist(point, last) >= LONGEST_EDGE_M:
            row = len(numbers)
            numbers.append(len(positions) + len(added))
            added.append(point)
            nearby = np.vstack([nearby, point])
        else:
            continue
        last = nearby[row]
        if walk[-1:] != [numbers[row]]:
            walk.append(numbers[row])
    return Threading(np.vstack([positions, *added]), walk)


def nearest_row(points: Points, position: Position) -> int:
    """Return the row of the point nearest to a position."""
    return int(np.linalg.norm(points - position, axis=1).argmin())


def seen_flyable(clearance: Clearance, positions: Points, first: int = 0) -> list[int]:
    """Return the nodes, from `first` on, to which a panorama shows a short and free line."""
    distances_m = np.linalg.norm(positions[first:] - clearance.position, axis=1)
    near = first + np.flatnonzero((distances_m > SAME_PLACE_M) & (distances_m <= LINK_M))
    return [int(node) for node in near if clearance.allows(as_position(positions[node]))]
