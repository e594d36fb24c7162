"""What a policy is shown: the same in the Gymnasium environment as under `RunPolicy`."""

from collections.abc import Callable
from typing import Protocol, SupportsIndex, TypedDict

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Depth, Image, Pose, View, wrap_angle

FARTHEST_M = 1000.0


class Observation(TypedDict):
    """One step's senses. It holds nothing of the goal or the reference path."""

    rgb: Image
    depth: Depth  # planar metres: FARTHEST_M for the sky, and 0 where the sensor has no reading
    pose: NDArray[np.float64]  # x, y, z, yaw
    instruction: str


class Policy(Protocol):
    """One flight's policy."""

    def act(self, observation: Observation) -> SupportsIndex:
        """Return the number of the next action."""


PolicyFactory = Callable[..., Policy]  # of the flight's generator, and the node's options


def observation_of(view: View, pose: Pose, instruction: str) -> Observation:
    """Return fresh arrays, whose values are all finite."""
    return Observation(
        rgb=view.rgb.copy(),
        depth=np.nan_to_num(view.depth.astype(np.float32).clip(0, FARTHEST_M), nan=0),
        pose=np.array([*pose.position, wrap_angle(pose.yaw)], dtype=np.float64),
        instruction=instruction,
    )
