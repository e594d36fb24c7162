"""Records frames by scene and pose, for simulators that never draw a pose the same way twice."""

import io
import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import astuple

import numpy as np

from citynav_bt.geometry import Action, Pose, View
from citynav_bt.models.cache import CallCache, call_key
from citynav_bt.sim.simulator import Simulator, Step

_FORMAT = 1


class ReusedFrames:
    """A simulator whose views come from the call cache, once they have been seen.

    Closing it leaves the simulator that it wraps open.
    """

    def __init__(self, simulator: Simulator, world: str | None) -> None:
        self._simulator = simulator
        self._world = world
        self._cache = CallCache()
        self._scene_id: str | None = None
        self._lens: object = None
        self._pose = Pose(0, 0, 0)

    def reset(self, scene_id: str, start: Pose) -> None:
        self._simulator.reset(scene_id, start)
        self._pose = start
        if scene_id != self._scene_id:
            # One real view, so that frames from before a change of camera are not reused.
            (view,) = self._simulator.look([0.0])
            self._lens = (view.rgb.shape, round(view.fov, 3), round(view.camera.pitch * 100))
            self._scene_id = scene_id

    def step(self, action: Action) -> Step:
        step = self._simulator.step(action)
        self._pose = step.pose
        return step

    def look(self, turns: Sequence[float]) -> list[View]:
        keys = [self._key(turn) for turn in turns]
        stored = self._cache.get(keys)
        missing = {key: turn for key, turn in zip(keys, turns, strict=True) if key not in stored}
        if missing:
            views = self._simulator.look(list(missing.values()))
            fresh = dict(zip(missing, map(_pack, views), strict=True))
            self._cache.put(fresh, "frames")
            # Another worker may have recorded the pose first, and a rerun will get its frame.
            stored |= fresh | self._cache.get(list(fresh))
        return [_unpack(stored[key]) for key in keys]

    def close(self) -> None:
        self._cache.close()

    def _key(self, turn: float) -> str:
        centimetres = [round(metres * 100) for metres in self._pose.position]
        decidegrees = round(math.degrees(self._pose.yaw + turn) * 10) % 3600
        where = (self._world, self._scene_id, centimetres, decidegrees)
        return call_key("frame", _FORMAT, self._lens, where)


def reusing_frames(simulator: Simulator, world: str | None) -> closing[ReusedFrames]:
    """Give a simulator that records its frames, and reuses those of earlier runs in a world."""
    return closing(ReusedFrames(simulator, world))


def _pack(view: View) -> bytes:
    packed = io.BytesIO()
    np.savez_compressed(
        packed, rgb=view.rgb, depth=view.depth, camera=astuple(view.camera), fov=view.fov
    )
    return packed.getvalue()


def _unpack(packed: bytes) -> View:
    with np.load(io.BytesIO(packed)) as saved:
        camera = Pose(*saved["camera"].tolist())
        return View(saved["rgb"], saved["depth"], camera, float(saved["fov"]))
