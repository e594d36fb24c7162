"""Our own worlds as simulators."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import astuple, replace
from typing import Protocol

from citynav_bt.errors import CityNavError, InputError, did_you_mean
from citynav_bt.geometry import Action, Pose, View
from citynav_bt.sim.city.city import build_city
from citynav_bt.sim.city.lighting import LIGHTINGS
from citynav_bt.sim.city.render import FOV, cast_depth, render
from citynav_bt.sim.city.scenes import WORLD, world_named
from citynav_bt.sim.city.world import World
from citynav_bt.sim.collision import NEAR_M, collided
from citynav_bt.sim.simulator import Step

CAMERA_AHEAD_M = 0.5
LARGEST_SIDE_PX = 4096


class Keeper(Protocol):
    """Answers for a simulator from a store. Its world is built only for what the store lacks."""

    def view(self, camera: Pose) -> View: ...

    def step(self, start: Pose, end: Pose) -> Step: ...


class RenderedSimulator(ABC):
    """A drone with AerialVLN's camera, in a world that is ray-cast in this process.

    Images are `size` pixels wide, and as high unless `height` is given. `lighting` replaces each
    scene's own.
    """

    def __init__(
        self, size: int = 512, height: int | None = None, lighting: str | None = None
    ) -> None:
        self.size = (size, size if height is None else height)
        if not all(1 <= side <= LARGEST_SIDE_PX for side in self.size):
            raise InputError(
                f"The city cannot draw {self.size[0]} x {self.size[1]} images. "
                f"Give each side 1 to {LARGEST_SIDE_PX} pixels."
            )
        if lighting is not None and lighting not in LIGHTINGS:
            raise InputError(
                f"The city has no lighting '{lighting}'. {did_you_mean(lighting, LIGHTINGS)}"
            )
        self._lighting = None if lighting is None else LIGHTINGS[lighting]
        self._scene_id: str | None = None
        self._opened: World | None = None
        self._pose = Pose(0, 0, 0)
        self.keeper: Keeper | None = None

    @abstractmethod
    def world_of(self, scene_id: str) -> World:
        """Return the world that a scene id stands for."""

    def reset(self, scene_id: str, start: Pose) -> None:
        self._scene_id, self._pose = scene_id, start
        self._opened = None if self.keeper else self.world_of(scene_id)

    def step(self, action: Action) -> Step:
        before, self._pose = self._pose, self._pose.after(action)
        if self.keeper:
            return self.keeper.step(before, self._pose)
        return self.flown(before, self._pose)

    def look(self, turns: Sequence[float]) -> list[View]:
        return self.look_tilted(turns, self._pose.pitch)

    def look_tilted(self, turns: Sequence[float], pitch: float) -> list[View]:
        cameras = (self._pose.turned(turn).moved(CAMERA_AHEAD_M) for turn in turns)
        view_from = self.keeper.view if self.keeper else self.drawn_from
        return [view_from(replace(camera, pitch=pitch)) for camera in cameras]

    def flown(self, start: Pose, end: Pose) -> Step:
        contact = self._world.solids.crossed_by([start.position, end.position])
        return Step(end, self._collided(end), contact)

    def drawn_from(self, camera: Pose) -> View:
        frame = render(self._world, camera, *self.size, lighting=self._lighting)
        return View(frame.rgb, frame.depth, camera, FOV)

    def close(self) -> None:
        self._scene_id = self._opened = None

    @property
    def _scene(self) -> str:
        if self._scene_id is None:
            raise CityNavError("No city is open. Call reset(scene_id, start) first.")
        return self._scene_id

    @property
    def _world(self) -> World:
        if self._opened is None:
            self._opened = self.world_of(self._scene)
        return self._opened

    def _collided(self, pose: Pose) -> bool:
        camera = pose.moved(CAMERA_AHEAD_M)
        width, height = self.size
        longest_ray = math.hypot(1, 1, height / width)  # for a metre of depth, at the corners
        if self._world.solids.clearance_m(camera.position) > NEAR_M * longest_ray + 0.1:
            return False
        return collided(cast_depth(self._world, camera, *self.size))


class CitySimulator(RenderedSimulator):
    """Flies the city that a scene id seeds, in one of the city's worlds."""

    def __init__(
        self,
        size: int = 512,
        height: int | None = None,
        lighting: str | None = None,
        world: str = WORLD,
    ) -> None:
        super().__init__(size, height, lighting)
        self.world_name = world_named(world)

    @property
    def showing(self) -> tuple[object, ...]:
        """All that decides a view or a step, besides its poses."""
        lighting = None if self._lighting is None else astuple(self._lighting)
        return (self.world_name, self._scene, lighting, self.size)

    def world_of(self, scene_id: str) -> World:
        return build_city(scene_id, self.world_name)
