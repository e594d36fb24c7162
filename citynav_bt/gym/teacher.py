"""The right action from any pose. It reads the reference path, so it is for training only."""

import math
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from scipy.spatial import KDTree

from citynav_bt.benchmark import Episode, Protocol
from citynav_bt.errors import InputError
from citynav_bt.geometry import CLIMB_M, STEP_M, TURN, Action, Points, Pose, View, as_position

SPACING_M = 2.0  # of the points along the path
WINDOW_M = 40.0  # how far on it seeks the nearest, so that a route which loops back is not cut
OFF_COURSE = 0.75 * TURN  # over half a turn, so that the heading does not flutter
CLEARANCE_M = 1.2

_SAME_M, _SAME_ANGLE = 0.1, 0.02
_RAYS_A_SIDE = 64


@dataclass(frozen=True)
class _Slack:
    aim_m: float  # how far on it aims
    arrived_m: float
    height_m: float


# Instructions seldom give heights, so a small error is no lesson, unless the protocol judges it.
_USUAL = _Slack(aim_m=12, arrived_m=STEP_M, height_m=8)
_STRICT = _Slack(aim_m=7, arrived_m=0.6 * STEP_M, height_m=0.55 * CLIMB_M)


class Teacher:
    """Follows one flight. On the recorded flight it gives the recorded action.

    Anywhere else it steers back to the reference path and along it, climbing over what the
    view shows in the way. It follows the route that the words describe, not the shortest.
    """

    def __init__(self, episode: Episode, protocol: Protocol) -> None:
        self._path = _path_of(episode, protocol)
        steps_m = np.linalg.norm(np.diff(self._path, axis=0), axis=1)
        self._along_m = np.r_[0, steps_m.cumsum()]
        self._actions, self._recorded = _recorded_flight(episode, self._path)
        self._slack = _STRICT if protocol.name == "strict" else _USUAL
        self._pose = episode.start
        self._nearest = 0  # of the path's points; it never goes back
        self._row = 0  # of the recorded flight: the last that the drone was on
        self._is_on_row = bool(self._actions)

    @property
    def progress(self) -> float:
        """The share of the path that lies behind the drone."""
        return float(self._along_m[self._nearest] / max(self._along_m[-1], SPACING_M))

    @property
    def astray_m(self) -> float:
        """How far the drone is from where it should be, as seen from above."""
        return math.dist(self._pose.position[:2], self._path[self._nearest, :2])

    def moved_to(self, pose: Pose) -> None:
        """Take note of each pose of the flight, in turn."""
        self._pose = pose
        end = np.searchsorted(self._along_m, self._along_m[self._nearest] + WINDOW_M, "right")
        gaps_m = np.linalg.norm(self._path[self._nearest : end] - pose.position, axis=1)
        self._nearest += int(gaps_m.argmin())

        onward = self._recorded[self._row :]
        same_place = np.linalg.norm(onward[:, :3] - pose.position, axis=1) < _SAME_M
        same_heading = np.cos(onward[:, 3] - pose.yaw) > math.cos(_SAME_ANGLE)
        rows = np.flatnonzero(same_place & same_heading)
        self._is_on_row = bool(rows.size)
        self._row += int(next((row for row in rows if row), 0))  # a pilot may turn and turn back

    def action(self, view: View) -> Action:
        """Return the action to take at the last pose, where the camera has this view."""
        if self._is_on_row:
            return self._actions[self._row]
        pose, onward, slack = self._pose, self._path[self._nearest :], self._slack
        ranges_m = np.linalg.norm(onward[:, :2] - pose.position[:2], axis=1)
        has_arrived = ranges_m.max() <= slack.aim_m and ranges_m[-1] <= slack.arrived_m
        too_low_m = pose.z - _leaving_z(onward)
        seen = _points_round(pose, view)
        may_sink = too_low_m < -slack.height_m and not _is_blocked(seen, down_m=CLIMB_M)

        if too_low_m > slack.height_m:
            return Action.UP
        if has_arrived:
            return Action.DOWN if may_sink else Action.STOP
        far_enough = ranges_m >= max(slack.aim_m, ranges_m[0] + STEP_M)
        bearing = pose.bearing_to(as_position(next(iter(onward[far_enough]), onward[-1])))
        if abs(bearing) > OFF_COURSE:
            return Action.TURN_RIGHT if bearing > 0 else Action.TURN_LEFT
        if _is_blocked(seen, down_m=0):
            return Action.UP
        return Action.DOWN if may_sink and self.astray_m <= STEP_M else Action.FORWARD


def _path_of(episode: Episode, protocol: Protocol) -> Points:
    """Return close points from the start, along the reference, to what counts as the goal."""
    if episode.reference is None or episode.goal is None:
        raise InputError(
            f"Episode '{episode.episode_id:.100}' has no reference path, so nothing can teach it. "
            "Use a training split."
        )
    corners = [np.array(episode.start.position), *episode.reference[:, :3]]
    if protocol.goal_distances(episode.reference[-1:], episode.goal, episode.reference)[0] > STEP_M:
        corners.append(np.array(episode.goal))
    legs = [
        np.linspace(a, b, math.ceil(math.dist(a, b) / SPACING_M), endpoint=False)
        for a, b in pairwise(corners)
    ]
    return np.vstack([*legs, corners[-1]])


def _recorded_flight(episode: Episode, path: Points) -> tuple[list[Action], Points]:
    """Return the file's actions and the pose before each, unless they do not fly the path."""
    actions = [*(each for each in episode.actions or () if each is not Action.STOP), Action.STOP]
    poses = list(accumulate(actions[:-1], Pose.after, initial=episode.start))
    rows = np.array([(*pose.position, pose.yaw) for pose in poses])
    off_m = max(KDTree(rows[:, :3]).query(path)[0].max(), math.dist(rows[-1, :3], path[-1]))
    return (actions, rows) if off_m <= 2 * STEP_M else ([], rows[:0])


def _leaving_z(onward: Points) -> float:
    """Return the level at which a path leaves the spot where it begins, or ends there."""
    has_left = np.linalg.norm(onward[:, :2] - onward[0, :2], axis=1) > SPACING_M / 2
    return float(next(iter(onward[has_left]), onward[-1])[2])


def _points_round(pose: Pose, view: View) -> Points:
    """Return what a view shows, in metres ahead of the drone, to its right and below it."""
    stride = math.ceil(max(view.depth.shape) / _RAYS_A_SIDE)
    rows, columns = np.indices(view.depth.shape)[:, ::stride, ::stride].reshape(2, -1)
    return (view.lift(rows, columns) - pose.position) @ pose.rotation


def _is_blocked(seen: Points, down_m: float) -> bool:
    """Tell whether a step forward, from so much lower, would come near anything."""
    ahead_m, right_m, below_m = seen.T
    in_line = (np.abs(right_m) < CLEARANCE_M) & (np.abs(below_m - down_m) < CLEARANCE_M)
    return bool((in_line & (ahead_m < STEP_M + CLEARANCE_M)).any())
