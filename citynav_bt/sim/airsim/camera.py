"""One camera of an AirSim vehicle: where it sits, and what it sees."""

import math
from typing import Any

import numpy as np

from citynav_bt.errors import OutageError
from citynav_bt.geometry import Depth, Pose, View, wrap_angle
from citynav_bt.sim.airsim.depth import Grid, ray_lengths, resample
from citynav_bt.sim.airsim.images import (
    BadFrameError,
    decode_colour,
    decode_floats,
    decode_vis,
    has_four_raw_channels,
)
from citynav_bt.sim.airsim.poses import mount_of, mounted, same_pose
from citynav_bt.sim.airsim.rig import DEPTH_TYPES, Rig
from citynav_bt.sim.airsim.rpc import RefusedError, Rpc
from citynav_bt.sim.airsim.wire import (
    CameraInfo,
    ImageRequest,
    ImageResponse,
    ImageType,
    parsed,
)

RANGE_M = 10_000.0  # Unreal's sky is a dome beyond this


class Camera:
    """Takes frames, and raises `BadFrameError` for one that is empty or from another pose."""

    def __init__(self, rpc: Rpc, rig: Rig, vehicle_pose: Pose) -> None:
        self._rpc = rpc
        self._rig = rig
        self._as_png = False
        self._addressee: tuple[Any, ...] = (rig.vehicle, False)
        info = parsed(CameraInfo, self._info())
        if not 0 < info.fov < 180:
            raise OutageError(f"{rpc.name} gives camera '{rig.camera}' a view of {info.fov:g}°.")
        self._fov = math.radians(info.fov)
        self._mount = mount_of(info.pose.to_pose(), vehicle_pose)

    def view(self, vehicle: Pose) -> View:
        """Return colour and depth from a vehicle that has been moved to a pose."""
        colour, depth = self._responses(vehicle, self._colour_request(), self._depth_request())
        if has_four_raw_channels(colour) and not self._as_png:
            self._as_png = True  # a PNG says which channel is which
            return self.view(vehicle)
        rgb, metres = decode_colour(colour), self._decode_depth(depth)
        grid = Grid(metres.shape[0], metres.shape[1], self._rig.depth_fov or self._fov)
        if self._rig.depth == "perspective":
            metres = metres / ray_lengths(grid)
        metres = resample(metres, grid, Grid(rgb.shape[0], rgb.shape[1], self._fov))
        return View(rgb, metres, self._pose_of(colour, vehicle), self._fov)

    def depth_as_sent(self, vehicle: Pose) -> Depth:
        """Return the depth image at its own size and encoding, as the collision rule reads it."""
        (response,) = self._responses(vehicle, self._depth_request())
        return self._decode_depth(response)

    def _info(self) -> Any:
        try:
            return self._rpc.call("simGetCameraInfo", self._rig.camera, *self._addressee)
        except RefusedError as refusal:
            if "argument" not in str(refusal):
                raise
        self._addressee = (self._rig.vehicle,)  # AirSim 1.5 has no external cameras
        return self._rpc.call("simGetCameraInfo", self._rig.camera, *self._addressee)

    def _colour_request(self) -> ImageRequest:
        return self._request(ImageType.SCENE, floats=False, png=self._as_png)

    def _depth_request(self) -> ImageRequest:
        grey = self._rig.depth == "vis"
        return self._request(DEPTH_TYPES[self._rig.depth], floats=not grey, png=grey)

    def _request(self, kind: ImageType, floats: bool, png: bool) -> ImageRequest:
        return ImageRequest(
            camera_name=self._rig.camera, image_type=kind, pixels_as_float=floats, compress=png
        )

    def _responses(self, vehicle: Pose, *requests: ImageRequest) -> list[ImageResponse]:
        asked = [request.model_dump(mode="json") for request in requests]
        reply = self._rpc.call("simGetImages", asked, *self._addressee)
        if not isinstance(reply, list) or len(reply) != len(requests):
            raise BadFrameError("no image")
        responses = [parsed(ImageResponse, response) for response in reply]
        for response in responses:
            if response.width and not self._is_fresh(response.camera, vehicle):
                raise BadFrameError("a frame from another pose")
        return responses

    def _is_fresh(self, camera: Pose, vehicle: Pose) -> bool:
        expected = mounted(self._mount, vehicle)
        if not self._rig.multirotor:
            return same_pose(camera, expected, within_m=0.1, within_degrees=1.0)
        # A hovering drone sways, so only a whole step or turn marks a frame as old.
        turned = abs(wrap_angle(camera.yaw - expected.yaw))
        return math.dist(camera.position, expected.position) < 1.5 and turned < math.radians(10)

    def _pose_of(self, response: ImageResponse, vehicle: Pose) -> Pose:
        """Return the reported pose or, where that is ours rounded to float32, ours."""
        reported, expected = response.camera, mounted(self._mount, vehicle)
        is_ours = same_pose(reported, expected, within_m=0.01, within_degrees=0.01)
        return expected if is_ours else reported

    def _decode_depth(self, response: ImageResponse) -> Depth:
        if self._rig.depth == "vis":
            return decode_vis(response)
        metres = decode_floats(response)
        return np.where(metres > RANGE_M, np.float32(np.inf), metres)
