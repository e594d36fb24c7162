"""Draws a city: one ray a pixel, lit by the sun and the sky, with shadows and haze."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from citynav_bt.geometry import Depth, Image, Pose
from citynav_bt.sim.city.city import CEILING_M, City
from citynav_bt.sim.city.lighting import Lighting, lighting_of
from citynav_bt.sim.city.scenes import UNSEEN_SCENES, seeded
from citynav_bt.sim.city.solids import Floats, Hits

FOV = math.radians(90)
SHADOW_CELL_M = 0.8
SHADOW_CELLS = 1100
NOISE_CELLS = 1024  # a power of two
BAND_PIXELS = 16384  # shading a band at a time keeps its arrays in the processor's cache


@dataclass(frozen=True, eq=False)
class Frame:
    """What a camera saw."""

    rgb: Image
    depth: Depth  # planar; infinite for the sky
    object_ids: NDArray[np.int32]  # 0 for the sky


@dataclass(frozen=True, eq=False)
class TopDown:
    """A city from above, with north up and east to the right."""

    rgb: Image
    extent: tuple[float, float, float, float]  # west, east (y) and south, north (x), for imshow


def render(
    city: City,
    camera: Pose,
    width: int,
    height: int,
    fov: float = FOV,
    lighting: Lighting | None = None,
) -> Frame:
    """Return the view from a camera, in the scene's own lighting unless another is given."""
    sun = _sun(city, lighting or lighting_of(city.scene_id))
    origin = np.array(camera.position, dtype=np.float32)
    bands = []
    rays = _pixel_rays(camera, width, height, fov)
    for directions in np.array_split(rays, math.ceil(len(rays) / BAND_PIXELS)):
        hits = city.solids.cast(origin, directions)
        bands.append((_shade(sun, origin, directions, hits), hits.distance, hits.triangle))
    rgb, depth, triangles = (np.concatenate(parts) for parts in zip(*bands, strict=True))
    return Frame(
        rgb.reshape(height, width, 3),
        depth.reshape(height, width),
        city.solids.object_ids[triangles].reshape(height, width),
    )


def render_depth(city: City, camera: Pose, width: int, height: int) -> Depth:
    hits = city.solids.cast(camera.position, _pixel_rays(camera, width, height, FOV))
    return hits.distance.reshape(height, width)


def top_down(city: City, size_px: int = 1200) -> TopDown:
    """Return a picture of all of a city's streets."""
    low, high = city.plan.nodes.min(axis=(0, 1)), city.plan.nodes.max(axis=(0, 1))
    x, y = (low + high) / 2
    half_m = (high - low).max() / 2 + 30
    offsets = ((np.arange(size_px) + 0.5) / size_px * 2 - 1) * half_m
    grid = np.broadcast_arrays(x - offsets[:, None], y + offsets, city.ground_z - CEILING_M)
    origins = np.stack(grid, axis=-1).reshape(-1, 3).astype(np.float32)
    down = np.broadcast_to(np.array([0, 0, 1], dtype=np.float32), origins.shape)
    sun = _sun(city, lighting_of(city.scene_id))
    rgb = _shade(sun, origins, down, city.solids.cast(origins, down))
    west, east, south, north = map(float, (y - half_m, y + half_m, x - half_m, x + half_m))
    return TopDown(rgb.reshape(size_px, size_px, 3), (west, east, south, north))


def _pixel_rays(camera: Pose, width: int, height: int, fov: float) -> Floats:
    """Return each pixel's direction, one metre of depth long."""
    focal_px = width / 2 / math.tan(fov / 2)
    ahead, right, down = camera.rotation.T
    columns = ahead + np.outer(np.arange(width) + 0.5 - width / 2, right / focal_px)
    rows = np.outer(np.arange(height) + 0.5 - height / 2, down / focal_px)
    rays = np.tile(rows.astype(np.float32), width) + columns.astype(np.float32).ravel()
    return np.asarray(rays.reshape(-1, 3))


class _Sun:
    """A city's sun, with the height of the first thing that each of a grid of its rays meets."""

    def __init__(self, city: City, lighting: Lighting) -> None:
        self.city = city
        self.lighting = lighting
        azimuth = seeded(city.scene_id, "sun").uniform(0, math.tau)
        towards = Pose(0, 0, 0, azimuth, math.radians(lighting.elevation_deg)).rotation[:, 0]
        self.towards = towards.astype(np.float32)
        self._lean = self.towards / -self.towards[2]  # the ray, per metre of height
        self._corner = (city.plan.centre - SHADOW_CELLS * SHADOW_CELL_M / 2).astype(np.float32)
        cells = (np.arange(SHADOW_CELLS) + 0.5) * SHADOW_CELL_M
        self._heights = np.zeros((SHADOW_CELLS, SHADOW_CELLS), dtype=np.float32)
        feet = np.column_stack(np.broadcast_arrays(0, self._corner[1] + cells, city.ground_z))
        for row in range(1, SHADOW_CELLS - 1):  # the rim stays 0, for all that lies beyond it
            feet[:, 0] = self._corner[0] + cells[row]
            hits = city.solids.cast(feet[1:-1] + self._lean * CEILING_M, -self._lean)
            self._heights[row, 1:-1] = CEILING_M - hits.distance

    def reaches(self, x: Floats, y: Floats, z: Floats) -> NDArray[np.bool_]:
        height = np.float32(self.city.ground_z) - z
        row, column = (
            np.clip((along - lean * height - corner) / SHADOW_CELL_M, 0, SHADOW_CELLS - 1)
            for along, lean, corner in zip((x, y), self._lean, self._corner, strict=False)
        )
        cell = row.astype(np.int32) * SHADOW_CELLS + column.astype(np.int32)
        return np.asarray(self._heights.take(cell) < height + 0.5)


_sun = lru_cache(maxsize=len(UNSEEN_SCENES))(_Sun)


def _shade(sun: _Sun, origins: Floats, directions: Floats, hits: Hits) -> Image:
    """Return each ray's colour, as (n, 3)."""
    lighting = sun.lighting
    rays = np.ascontiguousarray(directions.T)
    normal = np.ascontiguousarray(hits.normal.T)
    normal *= -np.sign((normal * rays).sum(axis=0))
    distance = np.minimum(hits.distance, 1e5)
    points = origins.reshape(-1, 3).T + rays * distance

    # Stepping off the surface keeps it out of its own shadow.
    direct = np.maximum(sun.towards @ normal, 0) * sun.reaches(*(points + normal * 0.6))
    ambient = 0.95 - 0.12 * normal[2] + 0.08 * normal[0]
    light = _column(lighting.sun) * direct + _column(lighting.ambient) * ambient

    paints = sun.city.solids.paints.take(hits.triangle, axis=1)
    x, y, z = points
    mottle = _noise((x + 0.6 * z) * 24, (y - 0.8 * z) * 24)
    clear = lighting.haze_m / (lighting.haze_m + distance)
    colour = paints[:3] * light * ((1 + 2 * paints[3] * mottle) * clear)
    colour += _column(lighting.horizon) * (1 - clear)

    sky = np.flatnonzero(np.isinf(hits.distance))
    for channel, of_sky in zip(colour, _sky(lighting, rays.take(sky, axis=1)), strict=True):
        channel[sky] = of_sky
    return np.stack(list(np.clip(colour, 0, 255).astype(np.uint8)), axis=-1)


def _sky(lighting: Lighting, rays: Floats) -> Floats:
    x, y, z = rays / np.sqrt((rays * rays).sum(axis=0))
    up = np.maximum(-z, 0)
    blue = up / (up + 0.22) * 1.2
    colour = _column(lighting.horizon) * (1 - blue) + _column(lighting.zenith) * blue
    overhead = 150 / (up + 0.25)
    cloud = np.clip(_noise(x * overhead, y * overhead) * 2.2 - 0.2, 0, 0.85) * blue
    return np.asarray(colour + (_column(lighting.horizon) * 0.45 + 145 - colour) * cloud)


def _column(colour: tuple[float, float, float]) -> Floats:
    return np.array(colour, dtype=np.float32)[:, None]


def _noise(u: Floats, v: Floats) -> Floats:
    """Return smooth noise round 0, which repeats every NOISE_CELLS."""
    wrap = NOISE_CELLS - 1
    cell = (u.astype(np.int32) & wrap) * NOISE_CELLS + (v.astype(np.int32) & wrap)
    return np.asarray(_noise_tile().take(cell))


@cache
def _noise_tile() -> Floats:
    rng = seeded("noise")
    tile = np.zeros((NOISE_CELLS, NOISE_CELLS), dtype=np.float32)
    for cells, weight in ((8, 0.45), (16, 0.35), (32, 0.25), (64, 0.2), (128, 0.15)):
        coarse = np.array([rng.uniform(-1, 1) for _ in range(cells * cells)], dtype=np.float32)
        wrapped = Pillow.fromarray(np.tile(coarse.reshape(cells, cells), (3, 3)))
        middle = (cells, cells, 2 * cells, 2 * cells)
        smooth = wrapped.resize(tile.shape, Pillow.Resampling.BICUBIC, box=middle)
        tile += weight * np.asarray(smooth)
    return tile
