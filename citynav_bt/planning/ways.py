"""The level way from the drone to a leg's end: by its corners, along or round what it names."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from citynav_bt.belief.hypothesis import Spot
from citynav_bt.geometry import Position
from citynav_bt.memory.polyline import corners
from citynav_bt.perception.coverage import Places

OFF_THE_WAY_M = 40.0  # from further off, the drone makes straight for the end
SMOOTH_M = 6.0
LINK_M = 30.0  # points of a long thing that are this near are taken to be joined
OFF_IT = 3.0  # what a metre away from a thing that is followed costs, against one over it

Way = list[Spot]  # from the drone's own spot


def way_on(here: Spot, path: Sequence[Spot]) -> Way:
    """Return what is left of a path, for a drone that may have flown a part of it."""
    stretches = shapely.linestrings(np.stack([path[:-1], path[1:]], axis=1))
    gaps_m = shapely.distance(stretches, shapely.Point(here))
    if gaps_m.min() > OFF_THE_WAY_M:
        return [here, path[-1]]
    latest = np.flatnonzero(gaps_m <= gaps_m.min() + SMOOTH_M)[-1]
    return _smoothed(np.array([here, *path[latest + 1 :]]))


def at_height(way: Way, z: float) -> tuple[Position, ...]:
    """Return a way's waypoints."""
    return tuple((x, y, z) for x, y in way[1:])


def length_of(way: Way) -> float:
    return float(shapely.LineString(way).length)


def cut(way: Way, length_m: float) -> Way:
    """Return a way's first metres."""
    line = shapely.LineString(way)
    done = [spot for at, spot in enumerate(way) if at == 0 or length_of(way[: at + 1]) < length_m]
    end = line.interpolate(max(length_m, 0))
    return [*done, (end.x, end.y)]


def following(way: Way, footprint: Places) -> Way:
    """Return the way between the same ends that keeps over a long thing where it can."""
    around = cdist(footprint, footprint) <= LINK_M
    middles = around @ footprint / around.sum(axis=1, keepdims=True)
    spots = np.vstack([way[0], middles, way[-1]])
    lengths_m = cdist(spots, spots) + 1e-6
    _, before = dijkstra(
        np.where(lengths_m <= LINK_M, 1, OFF_IT) * lengths_m, indices=0, return_predecessors=True
    )
    rows = [len(spots) - 1]
    while rows[0]:
        rows.insert(0, int(before[rows[0]]))
    return _smoothed(spots[rows])


def clear_of(way: Way, footprint: Places, margin_m: float) -> Way:
    """Return a way that keeps a margin round a thing, or as much as its own ends do."""
    thing = shapely.MultiPoint(footprint).convex_hull
    room_m = min(thing.distance(shapely.Point(end)) for end in (way[0], way[-1])) - 1
    zone = thing.buffer(min(margin_m, room_m), quad_segs=3)
    if room_m <= 0 or not zone.intersects(shapely.LineString(way)):
        return way
    outside = [spot for spot in way if not zone.contains(shapely.Point(spot))]
    clear = outside[:1]
    for end in outside[1:]:
        crosses = zone.intersects(shapely.LineString([clear[-1], end]))
        clear += _round(clear[-1], end, zone) if crosses else [end]
    return clear


def ending_clear_of(way: Way, footprint: Places, margin_m: float) -> Way:
    """Return a way whose end, if it is near a thing, is moved out to a margin."""
    zone = shapely.MultiPoint(footprint).convex_hull.buffer(margin_m + 1, quad_segs=3)
    end = shapely.Point(way[-1])
    if not zone.contains(end):
        return way
    outside = zone.exterior.interpolate(zone.exterior.project(end))
    return [*way[:-1], (outside.x, outside.y)]


def circling(way: Way, middle: Spot) -> Way:
    """Return a way that goes on once round a spot, clockwise."""
    north, east = np.subtract(way[-1], middle)
    angles = math.atan2(east, north) + np.linspace(0, math.tau, 9)[1:]
    ring = middle + math.hypot(north, east) * np.column_stack([np.cos(angles), np.sin(angles)])
    return [*way, *((float(x), float(y)) for x, y in ring)]


def _round(start: Spot, end: Spot, zone: shapely.Geometry) -> Way:
    """Return the shorter side of the hull of two spots and a zone between them."""
    hull = shapely.GeometryCollection([zone, shapely.MultiPoint([start, end])]).convex_hull
    ring = shapely.get_coordinates(hull)[:-1]
    ring = np.roll(ring, -cdist([start], ring).argmin(), axis=0)
    at = int(cdist([end], ring).argmin())
    sides = (ring[1:at], ring[:at:-1])
    ways = ([start, *((float(x), float(y)) for x, y in side), end] for side in sides)
    return min(ways, key=length_of)[1:]


def _smoothed(spots: Places) -> Way:
    kept = corners(np.column_stack([spots, np.zeros(len(spots))]), SMOOTH_M)
    return [(float(x), float(y)) for x, y in spots[kept]]
