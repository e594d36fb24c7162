"""The ground from above, pieced together from views: its colours, and what stands on it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Points, View

Floats = NDArray[np.float64]
Cells = NDArray[np.intp]  # (n, 2)
Raster = NDArray[np.bool_]
Value = TypeVar("Value", bound=np.generic)

CELL_M = 1.5
RANGE_M = 130.0
COARSEST_PIXEL_M = 4.0  # ground is left unseen where one pixel covers more of it
SAMPLED_COLUMNS = 128
PATCH_M = 18.0  # the lowest point of each such square is taken for the ground, if it fits the rest
STEEPEST = 0.15
TALL_M = 3.0  # lower things, such as cars, only hide the ground
_GROWTH = 64  # cells


@dataclass(frozen=True)
class Plane:
    """The lie of the ground round a spot."""

    centre: Floats
    z: float
    slope: Floats  # metres down for each metre north and east

    def z_at(self, spots: Floats) -> Floats:
        return np.asarray(self.z + (spots - self.centre) @ self.slope)


@dataclass(frozen=True, eq=False)
class Mosaic:
    """All the ground that was seen. Rows run north and columns east."""

    corner: Floats
    colours: NDArray[np.float32]  # RGB
    seen: Raster
    tall: Raster  # something stands there or hangs over it
    heights_z: NDArray[np.float32]  # of the ground, where it was seen

    @cached_property
    def solid(self) -> Raster:
        """The cells where something tall stands, with no ground seen under it."""
        return self.tall & ~self.seen

    def cells(self, spots: Floats) -> Cells:
        """Return the cell of each spot. The rim, where nothing is seen, stands for all beyond."""
        return np.stack([self._lines(spots, 0), self._lines(spots, 1)], axis=-1)

    def spots(self, cells: Cells | Floats) -> Floats:
        return np.asarray(self.corner + (cells + 0.5) * CELL_M)

    def at(self, raster: NDArray[Value], spots: Floats) -> NDArray[Value]:
        return raster[self._lines(spots, 0), self._lines(spots, 1)]

    def _lines(self, spots: Floats, axis: int) -> Cells:
        lines = np.floor((spots[..., axis] - self.corner[axis]) / CELL_M).astype(np.intp)
        last = self.seen.shape[axis] - 1
        return np.asarray(np.minimum(np.maximum(lines, 0), last))  # `clip` is slow


class Ground:
    """Takes in views from any height. Near and steep looks count for more than far ones."""

    def __init__(self, origin: tuple[float, float]) -> None:
        self._origin = np.array(origin)
        self._first = np.zeros(2, dtype=np.intp)  # the cell at the array's corner
        self._sums = np.zeros((1, 1, 6), dtype=np.float32)  # red, green, blue, z, weight, tall
        self._lowest: dict[tuple[int, int], Floats] = {}  # a point for each patch
        self.plane: Plane | None = None  # round the latest view

    def add(self, view: View) -> None:
        here = np.array(view.camera.position[:2])
        points, level = _surface_points(view)
        self._note_lowest(points[level])
        self.plane = _fit_plane(np.array([*self._lowest.values()]).reshape(-1, 3), here)
        if self.plane is None:
            return
        self._make_room(here)
        ranges_m = np.hypot(*(points[:, :2] - here).T)
        tall = self.plane.z_at(points[:, :2]) - points[:, 2] > TALL_M + 0.01 * ranges_m
        self._sums[(*(self._cells(points[tall, :2]) - self._first).T, 5)] = 1
        self._paint(view, self.plane)

    def mosaic(self) -> Mosaic:
        used = (self._sums[..., 4] > 0) | (self._sums[..., 5] > 0)
        rows, columns = (np.flatnonzero(used.any(axis=axis)) for axis in (1, 0))
        sums, first = self._sums[:0, :0], self._first
        if len(rows):
            sums = self._sums[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
            first = first + np.array([rows[0], columns[0]])
        rim = 8
        sums = np.pad(sums, ((rim, rim), (rim, rim), (0, 0)))
        seen = sums[..., 4] > 0
        means = np.asarray(sums[..., :4] / sums[..., 4:5].clip(min=1e-9), dtype=np.float32)
        corner = self._origin + (first - rim - 0.5) * CELL_M
        return Mosaic(corner, means[..., :3], seen, sums[..., 5] > 0, means[..., 3])

    def _cells(self, spots: Floats) -> Cells:
        return np.asarray(np.rint((spots - self._origin) / CELL_M), dtype=np.intp)

    def _make_room(self, here: Floats) -> None:
        reach = math.ceil(RANGE_M / CELL_M) + 2
        centre = self._cells(here) - self._first
        lacking = np.column_stack([reach - centre, centre + reach + 1 - self._sums.shape[:2]])
        if (lacking > 0).any():
            added = np.where(lacking > 0, lacking + _GROWTH, 0)
            self._sums = np.pad(self._sums, (*added, (0, 0)))
            self._first = self._first - added[:, 0]

    def _note_lowest(self, points: Points) -> None:
        points = points[np.argsort(-points[:, 2])]
        patches = np.rint((points[:, :2] - self._origin) / PATCH_M).astype(np.int64)
        for first in np.unique(patches @ np.array([1 << 24, 1]), return_index=True)[1]:
            patch = (patches[first, 0], patches[first, 1])
            if patch not in self._lowest or points[first, 2] > self._lowest[patch][2] - 0.5:
                self._lowest[patch] = points[first].copy()

    def _paint(self, view: View, plane: Plane) -> None:
        """Look each cell up in the picture, so that far ground has no gaps between its pixels."""
        height_m = plane.z - view.camera.z
        if height_m <= 0:
            return
        reach_m = min(RANGE_M, math.sqrt(COARSEST_PIXEL_M * view.focal_px * height_m))
        cells = self._cells_before(view, plane, int(reach_m / CELL_M))
        spots = self._origin + cells * CELL_M
        z = plane.z_at(spots)
        for _ in range(2):  # the second time at the height that the first showed
            framed, pixels, points = _look_up(view, np.column_stack([spots, z]))
            cells, spots = cells[framed], spots[framed]
            ranges_m = np.linalg.norm(spots - plane.centre, axis=1)
            low = np.abs(points[:, 2] - plane.z_at(spots)) < 0.5 + 0.02 * ranges_m
            cells, spots, pixels, points = cells[low], spots[low], pixels[low], points[low]
            z = points[:, 2]
        pixel_m = (ranges_m[low] ** 2 + height_m**2) / (view.focal_px * height_m)
        there = np.linalg.norm(points[:, :2] - spots, axis=1) < 0.6 + 0.7 * pixel_m
        values = np.column_stack([view.rgb[tuple(pixels.T)], z, np.ones(len(z))])
        weighted = values / (pixel_m[:, None] + 0.3) ** 2
        self._sums[(*(cells[there] - self._first).T, slice(5))] += weighted[there]

    def _cells_before(self, view: View, plane: Plane, reach: int) -> Cells:
        """Return those within some cells of the camera whose ground may be in its frame."""
        north, east = np.ogrid[-reach : reach + 1, -reach : reach + 1]
        centre = self._cells(plane.centre)
        middle = self._origin + centre * CELL_M
        offset = np.append(middle, plane.z_at(middle)) - view.camera.position
        steps = CELL_M * np.column_stack([np.eye(2), plane.slope])
        ahead, right = (
            offset @ axis + north * (steps[0] @ axis) + east * (steps[1] @ axis)
            for axis in view.camera.rotation.T[:2]
        )
        in_wedge = np.abs(right) <= ahead * math.tan(view.fov / 2) + CELL_M
        return np.asarray(np.argwhere(in_wedge & (north**2 + east**2 <= reach**2)) - reach + centre)


def _look_up(view: View, points: Points) -> tuple[Raster, Cells, Points]:
    """Return which points have a pixel with a depth, those pixels, and what they show."""
    projected = view.project(points)
    pixels = np.rint(projected[:, :2].clip(-1, 1e5)).astype(np.intp)
    (rows, columns), (height, width) = pixels.T, view.depth.shape
    framed = (
        (projected[:, 2] > 0) & (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    )
    framed[framed] = np.isfinite(view.depth[tuple(pixels[framed].T)])
    return framed, pixels[framed], view.lift(*pixels[framed].T)


def _surface_points(view: View) -> tuple[Points, Raster]:
    """Return a sample of the points within range, and which lie on something level."""
    height, width = view.depth.shape
    step = max(1, width // SAMPLED_COLUMNS)
    rows, columns = np.mgrid[0 : height : 2 * step, 0:width:step]
    depth = view.depth[rows, columns]
    depth = np.where(depth < 2 * RANGE_M, depth, np.nan)
    offsets = view.rays(rows, columns) * depth[..., None]
    rise = np.diff(offsets, axis=0, prepend=np.nan)
    level = np.abs(rise[..., 2]) < 2 * STEEPEST * np.hypot(rise[..., 0], rise[..., 1])
    level[:-1] &= level[1:]  # the edge of a roof, with a far wall behind it, is not level twice
    near = np.hypot(offsets[..., 0], offsets[..., 1]) < RANGE_M
    return offsets[near] + view.camera.position, (level & (offsets[..., 2] > 0))[near]


def _fit_plane(lowest: Points, here: Floats) -> Plane | None:
    """Return the gentle plane that most of the patches' lowest points lie on, and few under."""
    offsets = lowest[:, :2] - here
    ranges_m = np.linalg.norm(offsets, axis=1)
    near = ranges_m < RANGE_M
    if not near.any():
        return None
    terms = np.column_stack([np.ones(near.sum()), offsets[near]])
    z, nearness = lowest[near, 2], 1 / (1 + (ranges_m[near] / 40) ** 2)
    fitted = np.array([np.quantile(z, 0.75), 0, 0])
    for scale_m in (8, 4, 2, 2, 1, 0.5, 0.5):
        below_m = z - terms @ fitted
        misfits = below_m / np.where(below_m > 0, 2 * scale_m, scale_m)  # roofs are commoner
        weighted = terms.T * nearness / (1 + misfits**2) ** 2
        stiffness = np.diag([1e-9, 5, 5])  # a single line of points says nothing of a slope across
        fitted = np.linalg.solve(weighted @ terms + stiffness, weighted @ z)
    return Plane(here, float(fitted[0]), fitted[1:].clip(-STEEPEST, STEEPEST))
