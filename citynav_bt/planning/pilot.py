"""Turns waypoints into actions."""

import math
from collections.abc import Sequence

from citynav_bt.geometry import (
    CLIMB_M,
    STEP_M,
    TURN,
    Action,
    Pose,
    Position,
    ground_distance,
)

ARRIVED_M = 0.6 * STEP_M  # over half a step, or the drone could hop across a waypoint for ever
OFF_TRACK_M = 1.5
LOOK_AHEAD_M = 3 * STEP_M


class Pilot:
    """Follows straight legs from waypoint to waypoint, with as few turns as keep it on them."""

    def __init__(self, start: Position, waypoints: Sequence[Position]) -> None:
        self._leg_start = start
        self._ahead = list(waypoints)

    @property
    def ahead(self) -> tuple[Position, ...]:
        """The waypoints not yet reached."""
        return tuple(self._ahead)

    def next_action(self, pose: Pose) -> Action | None:
        """Return what to do at a pose, or None at the last waypoint. Asking twice is harmless."""
        while self._ahead:
            action = _follow_leg(pose, self._leg_start, self._ahead[0])
            if action is not None:
                return action
            self._leg_start = self._ahead.pop(0)
        return None


def _follow_leg(pose: Pose, start: Position, end: Position) -> Action | None:
    remaining_m = ground_distance(pose.position, end)
    if remaining_m <= ARRIVED_M:
        return level_with(pose, end[2])

    # Climbs come before the step that needs them and descents after it: the drone stays above
    # the leg, where the ground and roofs are not.
    here, ahead = _on_leg(pose, start, end), _on_leg(pose, start, end, STEP_M)
    vertical = level_with(pose, min(here[2], ahead[2]))
    if vertical is not None:
        return vertical

    bearing = pose.bearing_to(_on_leg(pose, start, end, LOOK_AHEAD_M))
    stepped = pose.after(Action.FORWARD)
    stays_on_track = (
        ground_distance(stepped.position, _on_leg(stepped, start, end)) <= OFF_TRACK_M
        and ground_distance(stepped.position, end) < remaining_m - STEP_M / 2
    )
    return Action.FORWARD if stays_on_track else (turn_toward(bearing) or Action.FORWARD)


def _on_leg(pose: Pose, start: Position, end: Position, further_m: float = 0.0) -> Position:
    """Return the point of a leg that is abreast of the drone, or some way further on."""
    length_m = ground_distance(start, end)
    if length_m <= ARRIVED_M:
        return end
    north_m, east_m, down_m = end[0] - start[0], end[1] - start[1], end[2] - start[2]
    along_m = ((pose.x - start[0]) * north_m + (pose.y - start[1]) * east_m) / length_m
    share = min(max((along_m + further_m) / length_m, 0.0), 1.0)
    return (start[0] + north_m * share, start[1] + east_m * share, start[2] + down_m * share)


def level_with(pose: Pose, z: float) -> Action | None:
    """Return the climb or descent toward a z, or None where neither would bring it nearer."""
    if abs(z - pose.z) <= CLIMB_M / 2 + 1e-6:
        return None
    return Action.UP if z < pose.z else Action.DOWN


def turn_toward(bearing: float) -> Action | None:
    """Return the turn toward a bearing, or None where neither would bring it nearer."""
    if math.fabs(bearing) <= TURN / 2 + 1e-6:
        return None
    return Action.TURN_RIGHT if bearing > 0 else Action.TURN_LEFT
