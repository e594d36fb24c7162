"""Draws the city in each of AirSim's image types, and encodes it as AirSim does."""

import io
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from citynav_bt.geometry import Depth, Image, Pose, View
from citynav_bt.sim.airsim.depth import Grid, ray_lengths
from citynav_bt.sim.airsim.wire import SKY_M, VIS_RANGE_M, ImageRequest, ImageType
from citynav_bt.sim.city import Frame, render
from citynav_bt.sim.city.lighting import Lighting
from citynav_bt.sim.city.world import World
from citynav_bt.sim.osm import StreetWorld

STEREO_BASELINE_M = 0.25


class Exposure:
    """One camera's view from one pose, drawn once for all the image types that share its size."""

    def __init__(self, city: World, camera: Pose, grid: Grid, lighting: Lighting | None) -> None:
        self._city = city
        self._camera = camera
        self._grid = grid
        self._lighting = lighting

    def pixels(self, request: ImageRequest) -> dict[str, Any]:
        """Return the two data fields of an image response."""
        picture = self._picture(request.image_type)
        if request.pixels_as_float:
            floats = picture if picture.ndim == 2 else picture[..., 0] / 255
            return {"image_data_uint8": b"", "image_data_float": floats}
        rgb = picture if picture.ndim == 3 else _as_grey(picture)
        content = _as_png(rgb) if request.compress else Pillow.fromarray(rgb).tobytes("raw", "BGR")
        return {"image_data_uint8": content, "image_data_float": []}

    @cached_property
    def _frame(self) -> Frame:
        grid = self._grid
        return render(self._city, self._camera, grid.width, grid.height, grid.fov, self._lighting)

    @cached_property
    def _scene(self) -> Image:
        view = View(self._frame.rgb, self._frame.depth, self._camera, self._grid.fov)
        if isinstance(self._city, StreetWorld):
            self._city.lettering.write_on(view)
        return view.rgb

    @cached_property
    def _depth(self) -> Depth:
        return np.minimum(self._frame.depth, SKY_M)

    def _picture(self, kind: ImageType) -> NDArray[Any]:
        """Return RGB, or one float for each pixel."""
        match kind:
            case ImageType.SCENE:
                return self._scene
            case ImageType.DEPTH_PLANAR:
                return self._depth
            case ImageType.DEPTH_PERSPECTIVE:
                return np.asarray(np.minimum(self._depth * ray_lengths(self._grid), SKY_M))
            case ImageType.DEPTH_VIS:
                return np.asarray(np.minimum(self._depth / VIS_RANGE_M, 1))
            case ImageType.DISPARITY:
                disparity_px = self._grid.focal_px * STEREO_BASELINE_M / self._depth.clip(0.01)
                return np.asarray(disparity_px / self._grid.width)
            case ImageType.SEGMENTATION:
                return _colour_of(self._frame.object_ids)
            case ImageType.SURFACE_NORMALS:
                return (self._normals() * 127.5 + 127.5).astype(np.uint8)
            case ImageType.INFRARED:
                return self._frame.object_ids % 256 / 255
            case ImageType.OPTICAL_FLOW | ImageType.OPTICAL_FLOW_VIS:
                return np.zeros_like(self._depth)  # nothing is ever in motion during a frame

    def _normals(self) -> NDArray[np.float64]:
        """Return each surface's normal in the world frame, from the slope of the depth."""
        down, right = self._grid.slopes()
        rays = np.stack(np.broadcast_arrays(1.0, right, down[:, None]), axis=-1)
        points = rays * self._depth[..., None] @ self._camera.rotation.T
        normals = np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1))
        return np.asarray(normals / np.linalg.norm(normals, axis=-1, keepdims=True).clip(1e-12))


def _colour_of(object_ids: NDArray[np.int32]) -> Image:
    """Give each object a colour of its own: an odd multiplier permutes the 24-bit numbers."""
    mixed = object_ids.astype(np.int64) * 0x9E3779
    return np.stack([mixed >> 16, mixed >> 8, mixed], axis=-1).astype(np.uint8)


def _as_grey(brightness: NDArray[np.floating]) -> Image:
    grey = np.rint(brightness.clip(0, 1) * 255).astype(np.uint8)
    return np.stack([grey] * 3, axis=-1)


def _as_png(rgb: Image) -> bytes:
    stream = io.BytesIO()
    Pillow.fromarray(rgb).convert("RGBA").save(stream, "PNG", compress_level=1)
    return stream.getvalue()
