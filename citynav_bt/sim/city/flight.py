"""Builds a reference flight out of AerialVLN's actions."""

import math

import numpy as np

from citynav_bt.benchmark.episode import Trajectory
from citynav_bt.geometry import CLIMB_M, STEP_M, TURN, Action, Pose, ground_distance
from citynav_bt.sim.city.streets import Point

OFF_COURSE = math.radians(10)  # over half a turn, so that the heading does not flutter


class Flight:
    """Actions, and the poses that they lead through."""

    def __init__(self, start: Pose, ground_z: float) -> None:
        self.poses = [start]
        self.actions: list[Action] = []
        self._ground_z = ground_z

    @property
    def pose(self) -> Pose:
        return self.poses[-1]

    @property
    def point(self) -> Point:
        return np.array([self.pose.x, self.pose.y])

    @property
    def height_m(self) -> float:
        return self._ground_z - self.pose.z

    @property
    def trajectory(self) -> Trajectory:
        return np.array([(*pose.position, pose.yaw) for pose in self.poses])

    def act(self, action: Action, times: int = 1) -> None:
        for _ in range(times):
            self.actions.append(action)
            self.poses.append(self.pose.after(action))

    def bearing_to(self, target: Point) -> float:
        return self.pose.bearing_to((target[0], target[1], 0))

    def face(self, target: Point) -> int:
        """Turn to a point, and return the degrees turned to the right."""
        turns = round(self.bearing_to(target) / TURN)
        self.act(Action.TURN_RIGHT if turns > 0 else Action.TURN_LEFT, abs(turns))
        return round(math.degrees(turns * TURN))

    def reach_height(self, height_m: float) -> float:
        """Climb or descend to within a metre of a height, and return the metres climbed."""
        climbs = round((height_m - self.height_m) / CLIMB_M)
        self.act(Action.UP if climbs > 0 else Action.DOWN, abs(climbs))
        return climbs * CLIMB_M

    def fly_to(self, target: Point, within_m: float = 0.7 * STEP_M) -> None:
        x, y = map(float, target)  # plain floats are several times as quick
        while ground_distance(self.pose.position, (x, y, 0)) > within_m:
            if abs(self.pose.bearing_to((x, y, 0))) > OFF_COURSE:
                self.face(target)
            self.act(Action.FORWARD)
