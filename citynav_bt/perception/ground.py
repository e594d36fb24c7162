"""The ground from above, pieced together from views: its colours, and what stands on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Depth, Points, View

Floats = NDArray[np.float64]
Cells = tuple[NDArray[np.intp], NDArray[np.intp]]  # rows and columns
Offsets = NDArray[np.float32]  # (3, n): metres north, east and down from a camera
Raster = NDArray[np.bool_]
Value = TypeVar("Value", bound=np.generic)

CELL_M = 1.5
RANGE_M = 130.0
COARSEST_PIXEL_M = 4.0  # ground is left unseen where one pixel covers more of it
SAMPLED_COLUMNS = 128
PATCH_M = 18.0  # the lowest point of each such square is taken for the ground, if it fits the rest
STEEPEST = 0.15
TALL_M = 3.0  # lower things, such as cars, only hide the ground
_GROWTH, _RIM = 64, 8  # cells
_DEEPEST_M = 1e6


@dataclass(frozen=True)
class Plane:
    """The lie of the ground round a camera."""

    z: float
    slope: Floats  # metres down for each metre north and east

    def drop_at(self, offsets: Offsets, camera_z: float) -> NDArray[np.float32]:
        """Return how far it lies below that camera, at some offsets from it."""
        return np.asarray(self.slope.astype(np.float32) @ offsets[:2] + (self.z - camera_z))


@dataclass(frozen=True, eq=False)
class Mosaic:
    """All the ground that was seen. Rows run north and columns east."""

    corner: Floats
    colours: NDArray[np.float32]  # (3, rows, columns): red, green and blue
    seen: Raster
    tall: Raster  # something stands there or hangs over it
    heights_z: NDArray[np.float32]  # of the ground, where it was seen

    @cached_property
    def solid(self) -> Raster:
        """The cells where something tall stands, with no ground seen under it."""
        return self.tall & ~self.seen

    def cells(self, spots: Floats) -> Cells:
        """Return the cell of each spot. The rim, where nothing is seen, stands for all beyond."""
        return self._lines(spots, 0), self._lines(spots, 1)

    def spots(self, cells: NDArray[np.intp]) -> Floats:
        """Return the middles of cells that are given as rows and columns, along a last axis."""
        return np.asarray(self.corner + (cells + 0.5) * CELL_M)

    def at(self, raster: NDArray[Value], spots: Floats) -> NDArray[Value]:
        rows, columns = self.cells(spots)
        return np.asarray(raster.take(rows * raster.shape[1] + columns))

    def _lines(self, spots: Floats, axis: int) -> NDArray[np.intp]:
        lines = (spots[..., axis] - self.corner[axis]) * (1 / CELL_M)
        last = self.seen.shape[axis] - 1
        return np.asarray(np.minimum(np.maximum(lines, 0), last), np.intp)  # `clip` is slow


class Ground:
    """Takes in views from any height. Near and steep looks count for more than far ones."""

    def __init__(self, origin: tuple[float, float]) -> None:
        self._origin = np.array(origin)
        self._first = np.zeros(2, dtype=np.intp)  # the cell at the arrays' corner
        self._means = np.zeros((4, 1, 1), dtype=np.float32)  # red, green, blue, z
        self._weights = np.zeros((1, 1), dtype=np.float32)
        self._tall = np.zeros((1, 1), dtype=bool)
        self._lowest: dict[tuple[int, int], list[float]] = {}  # a point for each patch
        self.plane: Plane | None = None  # round the latest view

    def add(self, view: View) -> None:
        position = np.array(view.camera.position)
        offsets, is_level = _surface_points(view)
        self._note_lowest(offsets.compress(is_level, axis=1) + position[:, None])
        self.plane = _fit_plane(np.array([*self._lowest.values()]).reshape(-1, 3), position[:2])
        if self.plane is None:
            return
        self._make_room(position[:2])
        here = ((position[:2] - self._origin) / CELL_M - self._first)[:, None]  # in the arrays
        heights_m = self.plane.drop_at(offsets, view.camera.z) - offsets[2]
        tall = offsets[:2].compress(heights_m > TALL_M + 0.01 * _ranges_m(offsets), axis=1)
        self._tall[*np.rint(here + tall / CELL_M).astype(np.intp)] = True
        if self.plane.z > view.camera.z:
            self._paint(view, self.plane, here)

    def mosaic(self) -> Mosaic:
        seen = self._weights > 0
        left, top, width, height = cv2.boundingRect((seen | self._tall).view(np.uint8))
        if not width:
            nothing = np.zeros((1, 1), dtype=bool)
            colours, heights_z = np.zeros((3, 1, 1), np.float32), np.zeros((1, 1), np.float32)
            return Mosaic(self._origin, colours, nothing, nothing, heights_z)
        window = np.s_[..., top - _RIM : top + height + _RIM, left - _RIM : left + width + _RIM]
        corner = self._origin + (self._first + np.array([top, left]) - _RIM - 0.5) * CELL_M
        means = self._means[window].copy()
        return Mosaic(corner, means[:3], seen[window].copy(), self._tall[window].copy(), means[3])

    def _make_room(self, here: Floats) -> None:
        reach = math.ceil(RANGE_M / CELL_M) + 2 + _RIM
        centre = np.rint((here - self._origin) / CELL_M).astype(np.intp) - self._first
        lacking = np.column_stack([reach - centre, centre + reach + 1 - self._tall.shape])
        if (lacking > 0).any():
            added = np.where(lacking > 0, lacking + _GROWTH, 0)
            self._means = np.pad(self._means, ((0, 0), *added))
            self._weights, self._tall = np.pad(self._weights, added), np.pad(self._tall, added)
            self._first = self._first - added[:, 0]

    def _note_lowest(self, points: Floats) -> None:
        """Take in level points, as (3, n)."""
        if not points.size:
            return
        patches = np.rint((points[:2] - self._origin[:, None]) / PATCH_M).astype(np.intp)
        north, east = patches - patches.min(axis=1, keepdims=True)
        numbers = north * (east.max() + 1) + east
        lowest_z = np.full(numbers.max() + 1, -np.inf)
        np.maximum.at(lowest_z, numbers, points[2])
        lowest = np.flatnonzero(points[2] == lowest_z.take(numbers))
        lowest = lowest[np.unique(numbers[lowest], return_index=True)[1]]
        found = zip(patches.T[lowest].tolist(), points.T[lowest].tolist(), strict=True)
        for (row, column), point in found:
            earlier = self._lowest.get((row, column))
            if earlier is None or point[2] > earlier[2] - 0.5:
                self._lowest[row, column] = point

    def _paint(self, view: View, plane: Plane, here: Floats) -> None:
        """Look each cell up in the picture, so that far ground has no gaps between its pixels."""
        height_m = plane.z - view.camera.z
        reach_m = min(RANGE_M, math.sqrt(COARSEST_PIXEL_M * view.focal_px * height_m))
        centre = np.rint(here)
        cells = _cells_before(view, plane, int(reach_m / CELL_M))
        offsets = np.empty((3, cells.shape[1]), dtype=np.float32)
        offsets[:2] = (cells + (centre - here).astype(np.float32)) * CELL_M
        offsets[2] = drops_m = plane.drop_at(offsets, view.camera.z)
        ranges_m = _ranges_m(offsets)
        is_ground = np.ones(len(ranges_m), dtype=bool)
        for _ in range(2):  # the second time at the height that the first showed
            pixels, shown = _look_up(view, offsets)
            is_ground &= np.abs(shown[2] - drops_m) < 0.5 + 0.02 * ranges_m
            offsets[2] = np.where(is_ground, shown[2], drops_m)
        pixel_m = (ranges_m**2 + height_m**2) / (view.focal_px * height_m)
        there = np.flatnonzero(is_ground & (_ranges_m(shown - offsets) < 0.6 + 0.7 * pixel_m))

        rows, columns = (cells.take(there, axis=1) + centre).astype(np.intp)
        colours = view.rgb.reshape(-1, 3).take(pixels.take(there), axis=0)
        values = [*colours.T, offsets[2].take(there) + view.camera.z]
        weights = 1 / (pixel_m.take(there) + 0.3) ** 2
        self._blend(rows * self._tall.shape[1] + columns, values, weights)

    def _blend(
        self,
        cells: NDArray[np.intp],
        values: Sequence[NDArray[np.number]],
        weights: NDArray[np.floating],
    ) -> None:
        """Move the means of some cells, which are numbered row by row."""
        totals = self._weights.take(cells) + weights
        self._weights.ravel()[cells] = totals
        shares = weights / totals
        for means, new in zip(self._means.reshape(4, -1), values, strict=True):
            old = means.take(cells)
            means[cells] = old + shares * (new - old)


def _ranges_m(offsets: Offsets) -> NDArray[np.float32]:
    return np.asarray(np.sqrt(offsets[0] ** 2 + offsets[1] ** 2))  # `hypot` is slow


def _cells_before(view: View, plane: Plane, reach: int) -> NDArray[np.float32]:
    """Return the cells within reach whose ground may be in the frame, counted from the camera's."""
    cells = _cells_by_range()[:, : int(math.pi * reach**2)]
    axes = view.camera.rotation.T[:2]
    by_cell = CELL_M * (axes[:, :2] + np.outer(axes[:, 2], plane.slope))
    under = axes[:, 2:] * (plane.z - view.camera.z)
    ahead, right = by_cell.astype(np.float32) @ cells + under.astype(np.float32)
    spread = math.tan(view.fov / 2)
    return cells.compress(np.abs(right) <= ahead * spread + (1 + spread) * CELL_M, axis=1)


@cache
def _cells_by_range() -> NDArray[np.float32]:
    """Return the rows and columns of the cells round one, nearest first."""
    reach = math.ceil(RANGE_M / CELL_M)
    cells = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).astype(np.float32)
    return cells.take(_ranges_m(cells).argsort(kind="stable"), axis=1)


def _look_up(view: View, offsets: Offsets) -> tuple[NDArray[np.intp], Offsets]:
    """Return the pixel at each offset, and what it shows. That is NaN where it shows nothing."""
    height, width = view.depth.shape
    rotation = view.camera.rotation.astype(np.float32)
    ahead, right, down = rotation.T @ offsets
    scale = view.focal_px / np.maximum(ahead, 1e-3)
    rows, columns = np.floor(down * scale + height / 2), np.floor(right * scale + width / 2)
    is_framed = (ahead > 0) & (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    pixels = (rows.astype(np.intp) * width + columns.astype(np.intp)) * is_framed
    depths = view.depth.take(pixels)
    return pixels, _lifted(view, rows, columns, np.where(is_framed, depths, np.nan))


def _lifted(
    view: View, rows: NDArray[np.float32], columns: NDArray[np.float32], depths: Depth
) -> Offsets:
    """Do what `View.lift` does, in single precision and with NaN for what is out of range."""
    height, width = view.depth.shape
    in_camera = np.empty((3, *depths.shape), dtype=np.float32)
    in_camera[0] = np.where(depths < _DEEPEST_M, depths, np.nan)
    pixel_m = in_camera[0] / view.focal_px
    in_camera[1] = (columns + (0.5 - width / 2)) * pixel_m
    in_camera[2] = (rows + (0.5 - height / 2)) * pixel_m
    return np.asarray(view.camera.rotation.astype(np.float32) @ in_camera.reshape(3, -1))


def _surface_points(view: View) -> tuple[Offsets, Raster]:
    """Return a sample of the points within range, and which lie on something level."""
    height, width = view.depth.shape
    step = max(1, width // SAMPLED_COLUMNS)
    rows = np.arange(0, height, 2 * step, dtype=np.float32)[:, None]
    columns = np.arange(0, width, step, dtype=np.float32)
    depths = view.depth[:: 2 * step, ::step]
    offsets = _lifted(view, rows, columns, np.where(depths < 2 * RANGE_M, depths, np.nan))
    row = len(columns)
    rises = offsets[:, row:] - offsets[:, :-row]
    is_level = np.zeros(depths.size, dtype=bool)
    is_level[row:] = np.abs(rises[2]) < 2 * STEEPEST * _ranges_m(rises)
    # The edge of a roof, with a far wall behind it, is not level twice.
    is_level[:-row] &= is_level[row:]
    is_near = _ranges_m(offsets) < RANGE_M
    return offsets.compress(is_near, axis=1), (is_level & (offsets[2] > 0))[is_near]


def _fit_plane(lowest: Points, here: Floats) -> Plane | None:
    """Return the gentle plane that most of the patches' lowest points lie on, and few under."""
    offsets = lowest[:, :2] - here
    ranges_m = np.linalg.norm(offsets, axis=1)
    near = ranges_m < RANGE_M
    if not near.any():
        return None
    terms = np.column_stack([np.ones(near.sum()), offsets[near]])
    z, nearness = lowest[near, 2], 1 / (1 + (ranges_m[near] / 40) ** 2)
    fitted = np.array([np.sort(z)[3 * len(z) // 4], 0, 0])
    stiffness = np.diag([1e-9, 5, 5])  # a single line of points says nothing of a slope across
    for scale_m in (8, 4, 2, 2, 1, 0.5, 0.5):
        below_m = z - terms @ fitted
        misfits = below_m / np.where(below_m > 0, 2 * scale_m, scale_m)  # roofs are commoner
        weighted = terms.T * nearness / (1 + misfits**2) ** 2
        fitted = np.linalg.solve(weighted @ terms + stiffness, weighted @ z)
    return Plane(float(fitted[0]), fitted[1:].clip(-STEEPEST, STEEPEST))
