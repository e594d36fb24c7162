"""Turns a place to head for into a waypoint."""

import numpy as np

from citynav_bt.geometry import Position, as_position, ground_distance


def part_way(here: Position, target: Position, fraction: float, max_m: float) -> Position:
    """Return the point a fraction of the way to a target, at most `max_m` over the ground."""
    fraction = min(fraction, max_m / max(ground_distance(here, target), 1e-9))
    return as_position(np.array(here) + fraction * np.subtract(target, here))


def no_lower_than(point: Position, z: float) -> Position:
    """Return a point raised to a level if it lies below it. Up is negative."""
    return (point[0], point[1], min(point[2], z))
