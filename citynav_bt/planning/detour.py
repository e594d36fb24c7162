"""Finds the cheapest way over or round the obstacles that have been seen."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from citynav_bt.geometry import CLIMB_M, STEP_M, TURN, Pose, Position, ground_distance
from citynav_bt.perception.obstacles import Obstacles

CLIMBS_M = (0, 4, 8, 14, 20, 30, 44, 60)
SIDESTEPS_M = (8, 15, 25, 40, 60)
BENDS_AT = (0.0, 0.25, 0.5, 0.75)  # fractions of the way
SAMPLE_M = 1.5

Waypoints = tuple[Position, ...]


def is_clear(obstacles: Obstacles, path: Sequence[Position], clearance_m: float) -> bool:
    """Tell whether a path keeps its distance. One that starts too near may only get no nearer."""
    legs = [
        np.linspace(start, end, math.ceil(math.dist(start, end) / SAMPLE_M) + 1)
        for start, end in pairwise(path)
    ]
    distances = obstacles.clearance(np.concatenate([np.array([path[0]]), *legs]), clearance_m)
    too_near = np.flatnonzero(distances < clearance_m)
    leaving = np.array_equal(too_near, np.arange(len(too_near)))
    return leaving and bool(distances.min() >= 0.9 * distances[0])


def detour(obstacles: Obstacles, pose: Pose, end: Position, clearance_m: float) -> Waypoints | None:
    """Return the clear way to a place, or to the air above it, that takes the fewest actions."""
    for waypoints in sorted(_ways(pose, end), key=lambda way: _actions(pose, way)):
        if is_clear(obstacles, (pose.position, *waypoints), clearance_m):
            return waypoints
    return None


def _ways(pose: Pose, end: Position) -> Iterator[Waypoints]:
    """Yield ways that climb first, then fly level with at most one bend."""
    facing = pose.turned(pose.bearing_to(end))
    length_m = ground_distance(pose.position, end)
    bends = [
        facing.moved(fraction * length_m).moved(sidestep_m, side * math.pi / 2)
        for fraction in BENDS_AT
        for sidestep_m in SIDESTEPS_M
        for side in (-1, 1)
    ]
    for climb_m in CLIMBS_M:
        z = min(pose.z, end[2]) - climb_m
        above, arrival = (pose.x, pose.y, z), (end[0], end[1], z)
        yield (above, arrival)
        for bend in bends:
            yield (above, (bend.x, bend.y, z), arrival)


def _actions(pose: Pose, waypoints: Waypoints) -> float:
    actions = abs(waypoints[0][2] - pose.z) / CLIMB_M
    for waypoint in waypoints[1:]:
        bearing, length_m = pose.bearing_to(waypoint), ground_distance(pose.position, waypoint)
        actions += abs(bearing) / TURN + length_m / STEP_M
        pose = pose.turned(bearing).moved(length_m)
    return actions
