"""Poses, actions and camera views, in AirSim's frame.

x is north, y is east and z is down, in metres. Angles are radians, and a right turn raises yaw.
"""

import math
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

Position = tuple[float, float, float]
Points = NDArray[np.float64]  # (n, 3)
Image = NDArray[np.uint8]  # (height, width, 3), RGB, top row first
Depth = NDArray[np.float32]  # (height, width), metres along the camera's axis

STEP_M = 5.0
CLIMB_M = 2.0
TURN = math.radians(15)


class Action(IntEnum):
    """AerialVLN's actions, with its codes."""

    STOP = 0
    FORWARD = 1
    TURN_LEFT = 2
    TURN_RIGHT = 3
    UP = 4
    DOWN = 5
    LEFT = 6
    RIGHT = 7


_HEADINGS = {Action.FORWARD: 0.0, Action.LEFT: -math.pi / 2, Action.RIGHT: math.pi / 2}


def wrap_angle(angle: float) -> float:
    """Return the same angle between -pi and pi."""
    return math.remainder(angle, math.tau)


def yaw_of(w: float, x: float, y: float, z: float) -> float:
    """Return the heading of a quaternion, of any length."""
    return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def as_position(point: Points | Position) -> Position:
    """Return three coordinates as plain floats."""
    return (float(point[0]), float(point[1]), float(point[2]))


def ground_distance(a: Position, b: Position) -> float:
    """Return the distance between two positions as seen from above."""
    return math.hypot(a[0] - b[0], a[1] - b[1])


@dataclass(frozen=True)
class Pose:
    """A position and attitude. The drone flies level; only cameras pitch or roll."""

    x: float
    y: float
    z: float
    yaw: float = 0.0
    pitch: float = 0.0
    roll: float = 0.0

    @property
    def position(self) -> Position:
        return (self.x, self.y, self.z)

    @property
    def rotation(self) -> NDArray[np.float64]:
        """The matrix that takes (ahead, right, down) to the world frame."""
        cy, sy = math.cos(self.yaw), math.sin(self.yaw)
        cp, sp = math.cos(self.pitch), math.sin(self.pitch)
        cr, sr = math.cos(self.roll), math.sin(self.roll)
        return np.array(
            [
                [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
                [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
                [-sp, cp * sr, cp * cr],
            ]
        )

    def turned(self, angle: float) -> "Pose":
        """Return this pose turned to the right by an angle."""
        return Pose(self.x, self.y, self.z, wrap_angle(self.yaw + angle), self.pitch, self.roll)

    def moved(self, distance_m: float, bearing: float = 0.0) -> "Pose":
        """Return this pose moved level, at a bearing to the right of its heading."""
        heading = self.yaw + bearing
        x = self.x + distance_m * math.cos(heading)
        y = self.y + distance_m * math.sin(heading)
        return Pose(x, y, self.z, self.yaw, self.pitch, self.roll)

    def after(self, action: Action) -> "Pose":
        """Return the pose that an action leads to."""
        match action:
            case Action.STOP:
                return self
            case Action.TURN_LEFT:
                return self.turned(-TURN)
            case Action.TURN_RIGHT:
                return self.turned(TURN)
            case Action.UP:
                return replace(self, z=self.z - CLIMB_M)
            case Action.DOWN:
                return replace(self, z=self.z + CLIMB_M)
            case _:
                return self.moved(STEP_M, _HEADINGS[action])

    def bearing_to(self, target: Position) -> float:
        """Return how far to the right of the heading a position lies, from -pi to pi."""
        return wrap_angle(math.atan2(target[1] - self.y, target[0] - self.x) - self.yaw)


@dataclass(frozen=True, eq=False)
class View:
    """What one camera saw from one pose. Pixels are square.

    `depth` lies on the same pixel grid as `rgb`. It is infinite where nothing is within the
    sensor's range, and NaN where the sensor does not cover the pixel.
    """

    rgb: Image
    depth: Depth
    camera: Pose
    fov: float  # horizontal

    @property
    def focal_px(self) -> float:
        return float(self.rgb.shape[1]) / 2 / math.tan(self.fov / 2)

    def rays(self, rows: NDArray[np.number], columns: NDArray[np.number]) -> Points:
        """Return the world direction through each pixel's centre, one metre of depth long."""
        height, width = self.depth.shape
        right = (columns + 0.5 - width / 2) / self.focal_px
        down = (rows + 0.5 - height / 2) / self.focal_px
        # Each coordinate lies in one piece, as NumPy is slow over rows of three.
        in_camera = np.array([np.ones_like(right), right, down]).reshape(3, -1)
        return np.asarray((self.camera.rotation @ in_camera).T.reshape(*right.shape, 3))

    def lift(self, rows: NDArray[np.integer], columns: NDArray[np.integer]) -> Points:
        """Return the world points of those pixels that have a depth."""
        depth = self.depth[rows, columns]
        known = np.isfinite(depth)
        offsets = self.rays(rows[known], columns[known]) * depth[known, None]
        return np.ascontiguousarray(offsets + np.array(self.camera.position))

    def project(self, points: Points) -> NDArray[np.float64]:
        """Return each world point's (row, column, depth). Depth is negative behind the camera."""
        height, width = self.depth.shape
        ahead, right, down = (
            self.camera.rotation.T @ (np.asfortranarray(points) - self.camera.position).T
        )
        scale = self.focal_px / np.maximum(np.abs(ahead), 1e-9)
        rows = down * scale + height / 2 - 0.5
        columns = right * scale + width / 2 - 0.5
        return np.array([rows, columns, ahead]).T
