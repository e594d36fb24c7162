"""Draws a world from a camera, or a city from above."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Depth, Image, Pose
from citynav_bt.sim.city.city import CEILING_M, City
from citynav_bt.sim.city.lighting import Lighting
from citynav_bt.sim.city.sampling import Indices, Samples, fill_image, padded
from citynav_bt.sim.city.shading import Sun, shade, sun_of
from citynav_bt.sim.city.solids import Floats
from citynav_bt.sim.city.streets import StreetPlan
from citynav_bt.sim.city.world import World

FOV = math.radians(90)
BATCH = 16384  # rays shaded at a time, which keeps their arrays in the processor's cache
WINDOW_M = 1.2  # the narrowest thing on a wall
STRUT_M = 0.3  # the width of a landmark's thin parts


@dataclass(frozen=True, eq=False)
class Frame:
    """What a camera saw."""

    rgb: Image
    depth: Depth  # planar; infinite for the sky
    _patches: NDArray[np.int32]
    _world: World

    @cached_property
    def object_ids(self) -> NDArray[np.int32]:
        """The object at each pixel: 0 for the sky."""
        return np.asarray(self._world.solids.object_ids[self._patches >> 2])


@dataclass(frozen=True, eq=False)
class TopDown:
    """A city from above, with north up and east to the right."""

    rgb: Image
    extent: tuple[float, float, float, float]  # west, east (y) and south, north (x), for imshow


def render(
    world: World,
    camera: Pose,
    width: int,
    height: int,
    fov: float = FOV,
    lighting: Lighting | None = None,
) -> Frame:
    """Return the view from a camera, in the scene's own lighting unless another is given."""
    sun = sun_of(world, lighting or world.lighting, world.shadows_round(camera.position))
    lens = _Lens(camera, width, height, fov)
    landmarks = _landmark_nearness(world, lens)

    def in_doubt(pixels: tuple[slice, slice], gap_px: int, nearness: Floats) -> NDArray[np.bool_]:
        gap_m = gap_px / lens.focal_px  # at a depth of one metre
        landmark = landmarks[pixels]
        doubtful = (landmark > nearness) & (landmark < gap_m / STRUT_M)
        if gap_px > 2:
            doubtful |= (nearness > 0) & (nearness < gap_m / WINDOW_M)
        return doubtful

    def sample(rows: Indices, columns: Indices) -> Samples:
        return _sample(sun, lens.origin, lens.rays(rows, columns))

    image = fill_image(width, height, sample, in_doubt)
    with np.errstate(divide="ignore"):
        depth = np.reciprocal(image.nearness)
    return Frame(np.stack(list(image.colour), axis=-1), depth, image.patch, world)


def cast_depth(world: World, camera: Pose, width: int, height: int) -> Depth:
    """Return a camera's depth, from a ray for every pixel."""
    rays = _Lens(camera, width, height, FOV).rays(*np.indices((height, width)).reshape(2, -1))
    return world.solids.cast(camera.position, rays.T).distance.reshape(height, width)


def top_down(city: City, size_px: int = 1200) -> TopDown:
    """Return a picture of all of a city's streets."""
    x, y, half_m = _square_over(city.plan)
    offsets = ((np.arange(size_px) + 0.5) / size_px * 2 - 1) * half_m
    grid = np.broadcast_arrays(x - offsets[:, None], y + offsets, city.ground_z - CEILING_M)
    origins = np.array(grid, dtype=np.float32).reshape(3, -1)
    down = np.broadcast_to(np.array([[0], [0], [1]], dtype=np.float32), origins.shape)
    sun = sun_of(city, city.lighting, city.shadows_round((x, y, 0)))
    colour = _sample(sun, origins, down).colour
    return TopDown(colour.T.reshape(size_px, size_px, 3).copy(), top_down_extent(city.plan))


def top_down_extent(plan: StreetPlan) -> tuple[float, float, float, float]:
    """Return the west, east, south and north edges of that picture."""
    x, y, half_m = map(float, _square_over(plan))
    return (y - half_m, y + half_m, x - half_m, x + half_m)


def _square_over(plan: StreetPlan) -> tuple[np.float64, np.float64, np.float64]:
    """Return x and y of its middle, and half of its side."""
    low, high = plan.nodes.min(axis=(0, 1)), plan.nodes.max(axis=(0, 1))
    x, y = (low + high) / 2
    return x, y, (high - low).max() / 2 + 30


class _Lens:
    """A pinhole camera with square pixels."""

    def __init__(self, camera: Pose, width: int, height: int, fov: float) -> None:
        self.camera, self.width, self.height = camera, width, height
        self.focal_px = width / 2 / math.tan(fov / 2)
        self.origin = np.array(camera.position, dtype=np.float32)[:, None]
        self._ahead, self._right, self._down = camera.rotation.T.astype(np.float32)[..., None]

    def rays(self, rows: Indices, columns: Indices) -> Floats:
        """Return each pixel's direction, one metre of depth long, as (3, n)."""
        right = (columns.astype(np.float32) + (0.5 - self.width / 2)) / self.focal_px
        down = (rows.astype(np.float32) + (0.5 - self.height / 2)) / self.focal_px
        return np.asarray(self._ahead + self._right * right + self._down * down, dtype=np.float32)


def _sample(sun: Sun, origins: Floats, rays: Floats) -> Samples:
    solids = sun.world.solids
    origins = np.broadcast_to(origins, rays.shape)
    batches = []
    for first in range(0, rays.shape[1], BATCH):
        starts, directions = origins[:, first : first + BATCH], rays[:, first : first + BATCH]
        hits = solids.cast(starts.T, directions.T)
        colour, look = shade(sun, starts, directions, hits)
        nearness = 1 / np.maximum(hits.distance, 1e-6)
        batches.append((colour, nearness, solids.faces.take(hits.triangle) * 4 + look))
    return Samples(*(np.concatenate(parts, axis=-1) for parts in zip(*batches, strict=True)))


def _landmark_nearness(world: World, lens: _Lens) -> Floats:
    """Return an image of each landmark's bounding box, as the nearness of its front."""
    image = np.zeros((padded(lens.height), padded(lens.width)), dtype=np.float32)
    in_camera = (world.landmark_boxes - lens.camera.position) @ lens.camera.rotation
    in_camera = in_camera[in_camera[..., 0].min(axis=1) > 1]
    depths = in_camera[..., :1]
    pixels = in_camera[..., 1:] / depths * lens.focal_px + (lens.width / 2, lens.height / 2)
    boxes = np.hstack([pixels.min(axis=1), pixels.max(axis=1) + 1]).clip(0).astype(int)
    fronts_m = depths.min(axis=(1, 2))
    for index in np.argsort(-fronts_m):
        left, top, right, bottom = boxes[index]
        image[top:bottom, left:right] = 1 / fronts_m[index]
    return image
