"""Takes a camera's images at a pose, asking again for those that are empty or from elsewhere."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    retry_if_result,
    stop_after_attempt,
    wait_incrementing,
)

from citynav_bt.errors import InputError, OutageError
from citynav_bt.geometry import Depth, Image, Pose, wrap_angle
from citynav_bt.sim.airsim.colour import ColourReader
from citynav_bt.sim.airsim.false_depth import is_all_ones
from citynav_bt.sim.airsim.images import BadFrameError, decode_floats, decode_vis
from citynav_bt.sim.airsim.poses import mount_of, mounted, same_pose
from citynav_bt.sim.airsim.rig import DEPTH_TYPES, Rig
from citynav_bt.sim.airsim.rpc import RefusedError, Rpc
from citynav_bt.sim.airsim.vehicle import Vehicle
from citynav_bt.sim.airsim.wire import (
    CameraInfo,
    ImageRequest,
    ImageResponse,
    ImageType,
    WirePose,
    parsed,
)
from citynav_bt.sim.options import DepthEncoding
from citynav_bt.sim.simulator import CannotTiltError

FRAME_ATTEMPTS = 8
FRAME_PAUSE_S = 0.05
RANGE_M = 10_000.0  # Unreal's sky is a dome beyond this


class NoFrameError(OutageError):
    """The server answers, but with no usable frame of a pose."""


class _StaleFrameError(BadFrameError):
    pass


@dataclass(frozen=True, eq=False)
class Shot:
    """The images of one call."""

    vehicle: Pose  # as reached
    camera: Pose
    encoding: DepthEncoding
    depth: Depth  # in metres, at its own size and in its own encoding
    rgb: Image  # of no pixels, where only depth was asked for
    connection: int  # the one that it came over


class Shutter:
    """Moves the vehicle, and gets images that were drawn from where it then is."""

    def __init__(self, rpc: Rpc, rig: Rig, vehicle: Vehicle) -> None:
        self.colours = ColourReader()
        self._rpc = rpc
        self._rig = rig
        self._vehicle = vehicle
        self._addressee: tuple[Any, ...] = (rig.vehicle, False)
        vehicle_pose = vehicle.pose()
        try:
            self.info = self._ask_info()
        except RefusedError as refusal:
            if "argument" not in str(refusal):
                raise
            self._addressee = (rig.vehicle,)  # AirSim 1.5 and Cosys-AirSim have no `external`
            self.info = self._ask_info()
        self._mount = mount_of(self.info.pose.to_pose(), vehicle_pose)
        self._tilts: bool | None = None  # until the first try shows it

    def take(self, target: Pose, encoding: DepthEncoding, with_colour: bool) -> Shot:
        """Return a shot at a pose. Its depth is all ones only if it was so at every attempt."""
        retrying = Retrying(
            retry=retry_if_exception_type(BadFrameError)
            | retry_if_result(lambda shot: is_all_ones(shot.depth)),
            stop=stop_after_attempt(FRAME_ATTEMPTS),
            wait=wait_incrementing(FRAME_PAUSE_S, FRAME_PAUSE_S),
            retry_error_callback=_last_outcome,
        )
        try:
            return retrying(self._attempt, target, encoding, with_colour)
        except BadFrameError as fault:
            if isinstance(fault, _StaleFrameError) and self._keeps_its_heading(target):
                raise InputError(
                    f"{self._rpc.name} keeps camera '{self._rig.camera}' on one heading while the "
                    'drone turns, as "Gimbal" with a "Yaw" does in settings.json. Remove "Gimbal" '
                    'or set its "Stabilization" to 0, and restart the scene.'
                ) from None
            raise NoFrameError(
                f"{self._rpc.name} sent {fault}, {FRAME_ATTEMPTS} times running. Check that its "
                "scene is rendering, and restart it."
            ) from None

    @contextmanager
    def tilted(self, pitch: float) -> Iterator[None]:
        """Turn the camera on its mount to an angle above the horizon, and then back."""
        holds_pitch = CannotTiltError(
            f"{self._rpc.name} does not tilt camera '{self._rig.camera}' when asked to, "
            'as with a "Gimbal" that holds a "Pitch" in settings.json.'
        )
        if self._tilts is False:
            raise holds_pitch
        usual = self._mount
        try:
            self._remount(replace(usual, pitch=pitch))
        except RefusedError as refusal:
            raise CannotTiltError(f"{refusal}. So it cannot tilt its camera.") from None
        try:
            has_pitch = self._has_pitch(pitch)
            self._tilts = self._tilts or has_pitch
            if not has_pitch:
                raise holds_pitch
            yield
        finally:
            self._remount(usual)

    def _remount(self, mount: Pose) -> None:
        on_wire = WirePose.of(mount).model_dump()
        self._rpc.call("simSetCameraPose", self._rig.camera, on_wire, *self._addressee)
        self._mount = mount

    def _has_pitch(self, pitch: float) -> bool:
        """Unreal moves a camera at its next frame, so the first answer may be too early."""

        def is_there() -> bool:
            mount = mount_of(self._ask_info().pose.to_pose(), self._vehicle.pose())
            return abs(mount.pitch - pitch) < math.radians(3 if self._rig.multirotor else 1)

        retrying = Retrying(
            retry=retry_if_result(lambda there: not there),
            stop=stop_after_attempt(FRAME_ATTEMPTS),
            wait=wait_incrementing(FRAME_PAUSE_S, FRAME_PAUSE_S),
            retry_error_callback=_last_outcome,
        )
        return retrying(is_there)

    def _attempt(self, target: Pose, encoding: DepthEncoding, with_colour: bool) -> Shot:
        reached = self._vehicle.move(target)  # each time, as a restarted server has lost the pose
        requests = []
        if with_colour:
            requests.append(self._request(ImageType.SCENE))
            if self.colours.order is None:
                requests.append(self._request(ImageType.SCENE, png=True))
        grey = encoding == "vis"
        requests.append(self._request(DEPTH_TYPES[encoding], floats=not grey, png=grey))
        responses = self._responses(reached, requests)
        *colours, depth = responses
        rgb = self.colours.read(*colours) if colours else np.empty((0, 0, 3), np.uint8)
        metres = decode_vis(depth) if grey else decode_floats(depth)
        metres = np.where(metres > RANGE_M, np.float32(np.inf), metres)
        camera = self._pose_of(responses[0], reached)
        return Shot(reached, camera, encoding, metres, rgb, self._rpc.connections)

    def _ask_info(self) -> CameraInfo:
        reply = self._rpc.call("simGetCameraInfo", self._rig.camera, *self._addressee)
        return parsed(CameraInfo, reply)

    def _request(self, kind: ImageType, floats: bool = False, png: bool = False) -> ImageRequest:
        return ImageRequest(
            camera_name=self._rig.camera, image_type=kind, pixels_as_float=floats, compress=png
        )

    def _responses(self, vehicle: Pose, requests: list[ImageRequest]) -> list[ImageResponse]:
        asked = [request.model_dump(mode="json") for request in requests]
        reply = self._rpc.call("simGetImages", asked, *self._addressee)
        if not isinstance(reply, list) or len(reply) != len(requests):
            raise BadFrameError("no image")
        responses = [parsed(ImageResponse, response) for response in reply]
        for response in responses:
            if response.width and not self._is_fresh(response.camera, vehicle):
                raise _StaleFrameError("a frame from another pose")
        return responses

    def _is_fresh(self, camera: Pose, vehicle: Pose) -> bool:
        expected = mounted(self._mount, vehicle)
        if not self._rig.multirotor:
            return same_pose(camera, expected, within_m=0.1, within_degrees=1.0)
        # A hovering drone sways, so only a whole step or turn marks a frame as old.
        if abs(expected.pitch) > math.radians(60):  # where the least sway changes the yaw
            return same_pose(camera, expected, within_m=1.5, within_degrees=10)
        turned = abs(wrap_angle(camera.yaw - expected.yaw))
        return math.dist(camera.position, expected.position) < 1.5 and turned < math.radians(10)

    def _keeps_its_heading(self, target: Pose) -> bool:
        """Return whether the camera itself, and not just its frames, fails to turn."""
        vehicle = self._vehicle.pose()
        if not same_pose(vehicle, target, within_m=1.5, within_degrees=10):
            return False
        astray = wrap_angle(self._ask_info().pose.to_pose().yaw - mounted(self._mount, vehicle).yaw)
        return self._rig.gimbal_holds_heading or abs(astray) > math.radians(1)

    def _pose_of(self, response: ImageResponse, vehicle: Pose) -> Pose:
        """Return the reported pose or, where that is ours rounded to float32, ours."""
        reported, expected = response.camera, mounted(self._mount, vehicle)
        is_ours = same_pose(reported, expected, within_m=0.01, within_degrees=0.01)
        return expected if is_ours else reported


def _last_outcome(state: RetryCallState) -> Any:
    return state.outcome and state.outcome.result()
