"""Plain moves as streams of actions, each of which is checked for room before it is made."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from citynav_bt.geometry import (
    CLIMB_M,
    TURN,
    Action,
    Pose,
    Position,
    View,
    ground_distance,
    wrap_angle,
)
from citynav_bt.perception.obstacles import Obstacles
from citynav_bt.planning.detour import Waypoints, is_clear
from citynav_bt.planning.guard import Guard
from citynav_bt.planning.pilot import ARRIVED_M, level_with
from citynav_bt.sim.simulator import CannotTiltError

Actions = Iterator[Action]  # each is to be made before the next is drawn

MOST_SIDESTEPS = 7  # from any farther, a view is not trusted to show the air to be free
UNEVEN_M = 0.5  # how far the points seen on a surface may lie off it


class BlockedError(Exception):
    """A move cannot be finished safely."""


class Senses(Protocol):
    @property
    def path(self) -> Sequence[Pose]: ...

    @property
    def actions_left(self) -> int: ...

    def look(self, turns: Sequence[float]) -> list[View]: ...

    def look_tilted(self, turns: Sequence[float], pitch: float) -> list[View]: ...


@dataclass(frozen=True)
class Manoeuvres:
    """What a drone can do, given what it has seen."""

    drone: Senses
    obstacles: Obstacles
    clearance_m: float

    @property
    def pose(self) -> Pose:
        return self.drone.path[-1]

    def turn(self, angle: float) -> Actions:
        """Turn right by an angle, the long way round if it says so."""
        action = Action.TURN_RIGHT if angle > 0 else Action.TURN_LEFT
        yield from [action] * round(abs(angle) / TURN)

    def face(self, heading: float) -> Actions:
        yield from self.turn(wrap_angle(heading - self.pose.yaw))

    def climb_to(self, z: float) -> Actions:
        while action := level_with(self.pose, z):
            self._check_room(action)
            yield action

    def settle_at(self, z: float) -> Actions:
        """Climb or descend toward a z, as far as there is room."""
        with suppress(BlockedError):
            yield from self.climb_to(z)

    def touch_down(self) -> Actions:
        """Descend to just above the surface below, or raise `BlockedError` short of it."""
        try:
            self.drone.look_tilted([], -math.pi / 2)
        except CannotTiltError:
            yield from self._descend_by_level_looks()
        else:
            yield from self.settle_at(math.inf)
        if not self._is_down(self.pose):
            raise BlockedError("no clear way down was seen")

    def fly(self, waypoints: Waypoints) -> Actions:
        guard = Guard(self.pose, waypoints, self.obstacles, self.clearance_m)
        while guard.clears_next_step(self.pose, lambda: self.drone.look([0.0])[0]):
            action = guard.pilot.next_action(self.pose)
            if action is None:
                return
            if action in (Action.UP, Action.DOWN):
                self._check_room(action)
            yield action
        raise BlockedError("no clear way over or round")

    def fly_level(self, places: Sequence[Position], then_z: float | None = None) -> Actions:
        """Fly over some places at the present height, and end at that height or another."""
        z = self.pose.z
        yield from self.fly(tuple((x, y, z) for x, y, _ in places))
        yield from self.settle_at(z if then_z is None else then_z)

    def _descend_by_level_looks(self) -> Actions:
        """Descend as far as a look from aside shows, again and again, trying each side in turn."""
        sides_tried = 0
        while sides_tried < 4 and not self._is_down(self.pose):
            yield from self.turn(math.pi / 2 if sides_tried else 0)
            yield from self._look_down_from_aside()
            z = self.pose.z
            yield from self.settle_at(self._lowest_seen(self.pose).z)
            sides_tried = sides_tried + 1 if self.pose.z == z else 0

    def _look_down_from_aside(self) -> Actions:
        """Step to the right until a level camera shows what is under this place, and come back."""
        place, steps = self.pose, 0
        while steps < MOST_SIDESTEPS and self.drone.actions_left > steps + 2:  # back, and a stop
            self.obstacles.add(self.drone.look([math.pi / 2])[0])
            way = (self.pose.position, self.pose.after(Action.RIGHT).position)
            if not is_clear(self.obstacles, way, self.clearance_m):
                break
            yield Action.RIGHT
            steps += 1
            self.obstacles.add(self.drone.look([-math.pi / 2])[0])
            if self._is_down(self._lowest_seen(place)):
                break
        yield from [Action.LEFT] * steps

    def _lowest_seen(self, pose: Pose) -> Pose:
        """Return where a descent ends that keeps its clearance inside the air lately seen."""
        while self.obstacles.has_seen((pose.x, pose.y, pose.z + CLIMB_M + self.clearance_m)):
            pose = pose.after(Action.DOWN)
        return pose

    def _is_down(self, pose: Pose) -> bool:
        """Tell whether a surface was seen so near below a pose that no descent fits."""
        surface_z = self.obstacles.surface_below(pose.position, self.clearance_m)
        return surface_z is not None and surface_z - pose.z <= self.clearance_m + CLIMB_M + UNEVEN_M

    def _check_room(self, action: Action) -> None:
        here, there = self.pose.position, self.pose.after(action).position
        down = 1 if action is Action.DOWN else -1
        beyond = (there[0], there[1], there[2] + down * self.clearance_m)
        if not self.obstacles.has_seen(beyond):
            with suppress(CannotTiltError):
                self.obstacles.add(self.drone.look_tilted([0.0], -down * math.pi / 2)[0])
        if not is_clear(self.obstacles, (here, there), self.clearance_m):
            raise BlockedError(f"there is no room {'below' if down > 0 else 'above'}")
        if action is Action.UP or self._has_flown_under(there):
            return
        surface_z = self.obstacles.surface_below(here, self.clearance_m)
        if surface_z is None and not self.obstacles.has_seen(beyond):
            raise BlockedError("nothing below has been seen")
        if surface_z is not None and beyond[2] > surface_z:
            raise BlockedError("there is no room below")

    def _has_flown_under(self, place: Position) -> bool:
        """Tell whether the drone's own path shows the air at a place to be free."""
        return any(
            abs(pose.z - place[2]) <= 1 and ground_distance(pose.position, place) <= ARRIVED_M
            for pose in self.drone.path
        )
