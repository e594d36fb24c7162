"""The arithmetic of a camera mounted on a vehicle."""

import math

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Pose, as_position, wrap_angle


def angles_of(rotation: NDArray[np.float64]) -> tuple[float, float, float]:
    """Return the yaw, pitch and roll of a rotation matrix."""
    level = math.hypot(rotation[0, 0], rotation[1, 0])
    pitch = math.atan2(-rotation[2, 0], level)
    if level < 1e-5:  # looking straight up or down, where yaw and roll are one turn
        return math.atan2(-rotation[0, 1], rotation[1, 1]), pitch, 0.0
    yaw = math.atan2(rotation[1, 0], rotation[0, 0])
    return yaw, pitch, math.atan2(rotation[2, 1], rotation[2, 2])


def same_pose(a: Pose, b: Pose, within_m: float, within_degrees: float) -> bool:
    """Return whether two poses differ by no more than a distance and an angle."""
    cosine = ((a.rotation.T @ b.rotation).trace() - 1) / 2
    near = math.dist(a.position, b.position) <= within_m
    return near and bool(cosine >= math.cos(math.radians(within_degrees)))


def mount_of(camera: Pose, vehicle: Pose) -> Pose:
    """Return a camera's pose on its vehicle, rounded so as to take off the wire's float32."""
    offset = vehicle.rotation.T @ np.subtract(camera.position, vehicle.position)
    angles = np.degrees(angles_of(vehicle.rotation.T @ camera.rotation))
    return Pose(*offset.round(2).tolist(), *np.radians(angles.round(2)).tolist())


def mounted(mount: Pose, vehicle: Pose) -> Pose:
    """Return a mounted camera's pose in the world."""
    position = as_position(vehicle.position + vehicle.rotation @ mount.position)
    if vehicle.pitch or vehicle.roll:
        return Pose(*position, *angles_of(vehicle.rotation @ mount.rotation))
    # Adding the angles is exact, so a level camera has the very pose that it has in process.
    return Pose(*position, wrap_angle(vehicle.yaw + mount.yaw), mount.pitch, mount.roll)
