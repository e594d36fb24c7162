"""A running AirSim as a `Simulator`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from citynav_bt.errors import OutageError
from citynav_bt.geometry import Action, Pose, View
from citynav_bt.sim.airsim.camera import Camera
from citynav_bt.sim.airsim.rpc import Rpc
from citynav_bt.sim.airsim.session import Session, reported_settings, start_session
from citynav_bt.sim.airsim.settings import load_settings
from citynav_bt.sim.airsim.shutter import Shot
from citynav_bt.sim.collision import collided
from citynav_bt.sim.options import SimOptions
from citynav_bt.sim.simulator import Step


class Scenes(Protocol):
    """Where scenes come from."""

    def show(self, scene_id: str) -> Rpc:
        """Return the way to call the AirSim that shows a scene."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class OneScene:
    """A server that was started with its scene."""

    rpc: Rpc

    def show(self, scene_id: str) -> Rpc:
        return self.rpc

    def close(self) -> None:
        self.rpc.close()


class AirSimSimulator:
    """Keeps the pose on this side, since the wire rounds it to float32."""

    def __init__(self, scenes: Scenes, options: SimOptions) -> None:
        self._scenes = scenes
        self._options = options
        self._users_settings = load_settings(options.settings) if options.settings else None
        self._rpc: Rpc | None = None
        self._session: Session | None = None
        self._pose = Pose(0.0, 0.0, 0.0)

    @property
    def camera(self) -> Camera:
        return self._connected.camera

    def connect(self, scene_id: str) -> Session:
        """Open a scene unless it is open, and return its vehicle and camera."""
        if self._session is None or self._session.scene_id != scene_id:
            self._leave_scene()
            self._rpc = self._scenes.show(scene_id)
            self._session = start_session(self._rpc, scene_id, self._options, self._users_settings)
        return self._session

    def reset(self, scene_id: str, start: Pose) -> None:
        session = self.connect(scene_id)
        session.vehicle.make_ready()
        session.vehicle.place(start)
        self._pose = start
        shots = [] if session.camera.first_shot else session.camera.measure(start)
        if shots:
            session.vehicle.place(start)
        self._forget_contacts()  # the way to the start is no part of the flight
        self._vouch_for(shots)

    def step(self, action: Action) -> Step:
        session = self._connected
        shot = session.camera.shoot(self._pose.after(action), with_colour=False)
        self._pose = shot.vehicle
        contact = session.vehicle.touched() if session.tells_contacts else None
        self._vouch_for([shot])
        return Step(self._pose, collided(shot.depth), contact)

    def look(self, turns: Sequence[float]) -> list[View]:
        session = self._connected
        camera = session.camera
        shots = [camera.shoot(self._pose.turned(turn), with_colour=True) for turn in turns]
        measures = camera.wants_measuring(self._pose, shots)
        if measures:
            camera.measure(self._pose)
        session.vehicle.move(self._pose)
        if measures:
            self._forget_contacts()
        self._vouch_for(shots)
        return [camera.view(shot) for shot in shots]

    def look_tilted(self, turns: Sequence[float], pitch: float) -> list[View]:
        session = self._connected
        camera = session.camera
        with camera.shutter.tilted(pitch):
            shots = [camera.shoot(self._pose.turned(turn), with_colour=True) for turn in turns]
        session.vehicle.move(self._pose)
        self._vouch_for([])  # a scene is known again by level shots alone
        return [camera.view(shot) for shot in shots]

    def close(self) -> None:
        self._leave_scene()
        self._scenes.close()

    @property
    def _connected(self) -> Session:
        if self._session is None:
            raise RuntimeError("Call reset() before flying.")
        return self._session

    def _leave_scene(self) -> None:
        if self._rpc is not None:
            self._rpc.close()
        self._rpc = self._session = None

    def _forget_contacts(self) -> None:
        if self._connected.tells_contacts:
            self._connected.vehicle.touched()

    def _vouch_for(self, shots: Sequence[Shot]) -> None:
        """Stop unless new shots are of the session's scene. A new connection may reach another."""
        session = self._connected
        for shot in shots:
            if shot.connection == session.trusted_connection:
                session.keepsakes.keep(shot)
        connection = session.rpc.connections
        if connection != session.trusted_connection:
            self._check_scene()
            session.trusted_connection = connection
            session.vehicle.place(self._pose)
            self._forget_contacts()
            for shot in shots:
                session.keepsakes.keep(shot)

    def _check_scene(self) -> None:
        session = self._connected

        def retake(kept: Shot) -> Shot:
            session.vehicle.place(kept.vehicle)
            return session.camera.shutter.take(kept.vehicle, kept.encoding, with_colour=False)

        # As text, since a setting may be NaN.
        same_settings = repr(reported_settings(session.rpc)) == repr(session.reported)
        if not (same_settings and session.keepsakes.match(retake)):
            raise OutageError(
                f"{session.rpc.name} dropped the connection, and now shows another scene or has "
                f"other settings. Start scene {session.scene_id} there again as it was, and go on "
                "with --resume."
            )
