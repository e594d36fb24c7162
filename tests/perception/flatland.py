"""Streets painted on a plain, and a camera for them that shares nothing with our renderer."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from citynav_bt.geometry import Action, Pose, View
from citynav_bt.sim import Step


@dataclass
class Flatland:
    """A simulator. `lines` are centre lines, and the ground is at `z + slope . (x, y)`."""

    lines: list
    width_m: float = 10.0
    street: tuple = (196, 150, 110)
    land: tuple = (70, 96, 60)
    z: float = 0.0
    slope: tuple = (0.0, 0.0)
    size: int = 96
    depth_step_m: float = 0.0
    shade: object = None  # a polygon
    patches: object = None  # and one of other ground with the street's colour

    def __post_init__(self):
        self._paved = shapely.MultiLineString(self.lines).buffer(self.width_m / 2)
        if self.patches:
            self._paved |= self.patches
        shapely.prepare(self._paved)

    def above(self, x, y, height_m, yaw=0.0):
        return Pose(x, y, self.z + np.dot(self.slope, (x, y)) - height_m, yaw)

    def view(self, camera):
        shape = (self.size, self.size)
        blank = View(np.zeros((*shape, 3), np.uint8), np.zeros(shape), camera, math.pi / 2)
        rays = blank.rays(*np.indices(shape))
        sinking = rays[..., 2] - rays[..., :2] @ self.slope
        height_m = self.above(camera.x, camera.y, 0).z - camera.z
        depth = height_m / np.maximum(sinking, 1e-9)
        x, y, _ = np.moveaxis(camera.position + rays * depth[..., None], -1, 0)
        rgb = np.where(shapely.contains_xy(self._paved, x, y)[..., None], self.street, self.land)
        if self.shade:
            rgb = np.where(shapely.contains_xy(self.shade, x, y)[..., None], rgb * 0.65, rgb)
        if self.depth_step_m:
            depth = np.round(depth / self.depth_step_m) * self.depth_step_m
        depth = np.where(depth < 1000, depth, np.inf).astype(np.float32)
        return View(rgb.astype(np.uint8), depth, camera, math.pi / 2)

    def reset(self, scene_id, start):
        self._pose = start

    def step(self, action: Action):
        self._pose = self._pose.after(action)
        return Step(self._pose, contact=False)

    def look(self, turns):
        return [self.view(self._pose.turned(turn)) for turn in turns]

    def close(self):
        pass
