"""What a policy knows of its own flight so far, worked out from its poses alone."""

import math

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Action, Pose, ground_distance, wrap_angle

ODOMETRY_SIZE = len(Action) + 9
HEADING_AND_DISTANCE = slice(len(Action) + 3, len(Action) + 7)  # within a reading


class Odometer:
    """Reads poses in turn. All is relative to the first, so that no place can be memorised.

    The last action is told from the move, since a teacher or another leaf may have made it.
    """

    def __init__(self, start: Pose) -> None:
        self._start = self._last = start
        self._action = Action.STOP  # which is no move
        self._repeats = 0
        self._turned = 0.0
        self._flown_m = 0.0

    def read(self, pose: Pose) -> NDArray[np.float32]:
        """Return the last action, one-hot, and then measures that are each of the order of 1."""
        action = min(Action, key=lambda each: _gap(self._last.after(each), pose))
        self._repeats = self._repeats + 1 if action is self._action else 0
        self._turned += wrap_angle(pose.yaw - self._last.yaw)
        self._flown_m += ground_distance(self._last.position, pose.position)
        self._action, self._last = action, pose

        ahead_m, right_m, down_m = np.subtract(pose.position, self._start.position) @ pose.rotation
        measures = [
            ahead_m / 100,
            right_m / 100,
            down_m / 10,
            math.sin(self._turned),
            math.cos(self._turned),
            self._turned / math.pi,
            self._flown_m / 100,
            math.log1p(self._flown_m / 10),
            math.log1p(self._repeats),
        ]
        return np.array([*np.eye(len(Action))[action], *measures], dtype=np.float32)


def _gap(a: Pose, b: Pose) -> float:
    return math.dist(a.position, b.position) + abs(wrap_angle(a.yaw - b.yaw))
