"""A running AirSim as a `Simulator`."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from citynav_bt.errors import InputError, OutageError
from citynav_bt.geometry import Action, Pose, View
from citynav_bt.sim.airsim.camera import Camera
from citynav_bt.sim.airsim.images import BadFrameError
from citynav_bt.sim.airsim.rig import Rig, assumed_settings, choose_rig
from citynav_bt.sim.airsim.rpc import RefusedError, Rpc
from citynav_bt.sim.airsim.settings import Settings, load_settings, parse_settings
from citynav_bt.sim.airsim.vehicle import Multirotor, Vehicle
from citynav_bt.sim.collision import collided
from citynav_bt.sim.options import UNREAL, SimOptions
from citynav_bt.sim.simulator import Step

FRAME_ATTEMPTS = 8
FRAME_PAUSE_S = 0.05

_Frame = TypeVar("_Frame")


@dataclass(frozen=True)
class Session:
    """What was learnt of a server on first calling it."""

    scene_id: str
    rig: Rig
    vehicle: Vehicle
    camera: Camera
    tells_contacts: bool  # Unreal does not test a teleport against the geometry


class AirSimSimulator:
    """Keeps the pose on this side, since the wire rounds it to float32."""

    def __init__(self, rpc: Rpc, options: SimOptions) -> None:
        self._rpc = rpc
        self._options = options
        self._users_settings = load_settings(options.settings) if options.settings else None
        self._session: Session | None = None
        self._pose = Pose(0.0, 0.0, 0.0)

    def connect(self, scene_id: str) -> Session:
        """Return the vehicle and camera of the server, which must be showing a scene."""
        if self._session is None or self._session.scene_id != scene_id:
            self._session = self._start_session(scene_id)
        return self._session

    def reset(self, scene_id: str, start: Pose) -> None:
        session = self.connect(scene_id)
        session.vehicle.place(start)
        self._pose = start
        if session.tells_contacts:
            session.vehicle.touched()  # the way to the start is no part of the flight

    def step(self, action: Action) -> Step:
        session = self._connected
        self._pose, depth = self._frame_at(self._pose.after(action), session.camera.depth_as_sent)
        contact = session.vehicle.touched() if session.tells_contacts else None
        return Step(self._pose, collided(depth), contact)

    def look(self, turns: Sequence[float]) -> list[View]:
        session = self._connected
        views = [self._frame_at(self._pose.turned(turn), session.camera.view)[1] for turn in turns]
        session.vehicle.move(self._pose)
        return views

    def close(self) -> None:
        self._session = None
        self._rpc.close()

    @property
    def _connected(self) -> Session:
        if self._session is None:
            raise RuntimeError("Call reset() before flying.")
        return self._session

    def _frame_at(self, target: Pose, take: Callable[[Pose], _Frame]) -> tuple[Pose, _Frame]:
        for attempt in range(FRAME_ATTEMPTS):
            reached = self._connected.vehicle.move(target)  # a restarted server has lost the pose
            time.sleep(FRAME_PAUSE_S * attempt)
            try:
                return reached, take(reached)
            except BadFrameError as error:
                fault = error
        raise OutageError(
            f"{self._rpc.name} sent {fault}, {FRAME_ATTEMPTS} times running. Check that its scene "
            "is rendering, then look at what it sends: citynav doctor --sim ..."
        )

    def _start_session(self, scene_id: str) -> Session:
        options = self._options
        self._rpc.call("ping")
        reported = self._reported_settings()
        if options.world is not None:
            self._check_world(reported or Settings(), scene_id)
        settings = self._users_settings or reported or assumed_settings(options, self._flies())
        is_our_city = reported is not None and reported.city_nav_world is not None
        in_unreal = not is_our_city and options.world in (None, UNREAL)
        rig = choose_rig(settings, options, scene_id if in_unreal else None)
        if rig.multirotor:
            vehicle: Vehicle = Multirotor(self._rpc, rig.vehicle, options.timeout_s)
        else:
            vehicle = Vehicle(self._rpc, rig.vehicle)
        camera = Camera(self._rpc, rig, vehicle.pose())
        return Session(scene_id, rig, vehicle, camera, rig.multirotor or is_our_city)

    def _reported_settings(self) -> Settings | None:
        try:
            text = self._rpc.call("getSettingsString")
        except RefusedError:
            return None  # not every release has the call
        return parse_settings(text, f"{self._rpc.name}, in its settings")

    def _flies(self) -> bool:
        try:
            self._rpc.call("getMultirotorState", self._options.vehicle or "")
        except RefusedError:
            return False
        return True

    def _check_world(self, reported: Settings, scene_id: str) -> None:
        world = reported.city_nav_world or UNREAL
        if world != self._options.world:
            raise InputError(
                f"{self._rpc.name} shows {_in_words(world)}, and the episodes are set in "
                f"{_in_words(self._options.world)}. Point --sim at the world that they belong to."
            )
        if reported.city_nav_scene not in (None, scene_id):
            raise InputError(
                f"{self._rpc.name} shows scene {reported.city_nav_scene}, and the episodes are in "
                f"scene {scene_id}. Serve that one: citynav city serve --scene {scene_id}"
            )


def _in_words(world: str | None) -> str:
    return "an Unreal scene" if world == UNREAL else f"the world '{world}'"
