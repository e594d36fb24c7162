"""Finds the upright planes in a view's depth, and shows parts of them from straight on."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Image, Points, View
from citynav_bt.models.roles import Box, Mask

Floats = NDArray[np.float64]

SAMPLES = 64  # across a view
REACH_M = 50.0
CELL_M = 0.4  # seen from above, a wall is a row of such cells
ROUGH_M = 0.55  # how far from its plane a wall may be, for boards and for 8-bit depth
GAP_M = 3.0  # ends a wall
SHORTEST_M = 1.2
MOST_PLANES = 10
ON_PLANE = (0.8, 1.1)  # the depths that count as on a plane, over its own
_GREY = (128, 128, 128)
_TURNS = np.radians(np.arange(0, 180, 2))
_NORMALS = np.array([np.cos(_TURNS), np.sin(_TURNS)])


@dataclass(frozen=True)
class Panel:
    """A rectangle on a facade, in metres to the right of its origin and in the world's z."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width_m(self) -> float:
        return self.right - self.left

    @property
    def height_m(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> tuple[float, float]:
        return ((self.left + self.right) / 2, (self.top + self.bottom) / 2)

    def holds(self, across: float, z: float) -> bool:
        return self.left <= across <= self.right and self.top <= z <= self.bottom

    def part(self, box: Box, width_px: float, height_px: float) -> "Panel":
        """Return what a box covers, in a picture of this panel."""
        sizes_m = (self.width_m / width_px, self.height_m / height_px)
        corners = np.reshape(box, (2, 2)) * sizes_m + (self.left, self.top)
        return Panel(*corners.ravel().tolist())


@dataclass(frozen=True, eq=False)
class Facade:
    """An upright plane in a view. A spot on it is (metres to the right, z)."""

    view: View
    origin: Floats  # at z = 0
    right: Floats  # a level unit vector, to the right of someone who faces it
    spots: Floats  # a sample of what the view shows of it

    def points_at(self, spots: Floats) -> Points:
        return np.asarray(self.origin + spots @ np.array([self.right, (0, 0, 1)]))

    def sharpness_at(self, spots: Floats) -> Floats:
        """Return the view's pixels to a metre at some spots, in the direction that has fewest."""
        here, across, down = (
            self.view.project(self.points_at(spots + step))[:, :2]
            for step in np.array([(0, 0), (0.01, 0), (0, 0.01)])
        )
        (a, b), (c, d) = (across - here).T * 100, (down - here).T * 100
        return np.asarray(abs(np.hypot(a + d, b - c) - np.hypot(a - d, b + c)) / 2)

    def picture(self, panel: Panel, width_px: int, height_px: int) -> Image:
        """Return a part of the plane from straight on. What the view lacks of it is grey."""
        warp = self._warp(panel, width_px, height_px)
        flags, size = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, (width_px, height_px)
        picture = cv2.warpPerspective(self.view.rgb, warp, size, flags=flags, borderValue=_GREY)
        return np.asarray(picture, dtype=np.uint8)

    def shows_itself(self, panel: Panel, width_px: int, height_px: int) -> Mask:
        """Return which pixels of such a picture show the plane, or something just before it."""
        warp = self._warp(panel, width_px, height_px)
        flags, size = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP, (width_px, height_px)
        seen = cv2.warpPerspective(self.view.depth, warp, size, flags=flags)
        rows, columns = np.ogrid[:height_px, :width_px]
        plane = warp[2, 0] * columns + warp[2, 1] * rows + warp[2, 2]
        return np.asarray((seen > ON_PLANE[0] * plane) & (seen < ON_PLANE[1] * plane))

    def depth_ratios(self, spots: Floats) -> Floats:
        """Return the depth that the view has toward each spot, over the plane's. NaN is outside."""
        rows, columns, depths = self.view.project(self.points_at(spots)).T
        height, width = self.view.depth.shape
        inside = (abs(rows + 0.5 - height / 2) < height / 2) & (depths > 0)
        inside &= abs(columns + 0.5 - width / 2) < width / 2
        rows, columns = (np.rint(each * inside).astype(int) for each in (rows, columns))
        return np.where(inside, self.view.depth[rows, columns] / depths, np.nan)

    def _warp(self, panel: Panel, width_px: int, height_px: int) -> Floats:
        """Return the matrix from a picture's pixel to the view's column and row, times depth."""
        view, (height, width) = self.view, self.view.depth.shape
        across_m, down_m = panel.width_m / width_px, panel.height_m / height_px
        first = self.points_at(np.array([panel.left + across_m / 2, panel.top + down_m / 2]))
        steps = np.array([self.right * across_m, (0, 0, down_m), first - view.camera.position])
        lens = [
            ((width - 1) / 2, view.focal_px, 0),
            ((height - 1) / 2, 0, view.focal_px),
            (1, 0, 0),
        ]
        return np.asarray(np.array(lens) @ view.camera.rotation.T @ steps.T)


def sampled_points(view: View) -> Points:
    """Return the world points of a grid of pixels, (rows, columns, 3). NaN is out of reach."""
    height, width = view.depth.shape
    step = max(width // SAMPLES, 1)
    rows, columns = np.mgrid[step // 2 : height : step, step // 2 : width : step]
    depth = view.depth[rows, columns]
    depth = np.where(depth < REACH_M, depth, np.nan)
    return np.asarray(view.rays(rows, columns) * depth[..., None] + view.camera.position)


def facades_in(view: View, grid: Points) -> Iterator[Facade]:
    """Yield the upright planes among a view's `sampled_points`, longest first."""
    steps = np.diff(grid, axis=0)
    is_steep = np.hypot(steps[..., 0], steps[..., 1]) < 0.7 * abs(steps[..., 2])
    points = grid[np.pad(is_steep, ((0, 1), (0, 0))) | np.pad(is_steep, ((1, 0), (0, 0)))]
    eye = np.array(view.camera.position)
    flat = points[:, :2] - eye[:2]
    keys = np.floor(flat / CELL_M) @ np.array([1, 1j])
    _, firsts, cell_of = np.unique(keys, return_index=True, return_inverse=True)
    for cells in _rows_of(flat[firsts]):
        own = np.isin(cell_of, cells)
        middle, along = _line_through(flat[firsts[cells]])
        right = np.array([*along, 0]) * (1 if middle[0] * along[1] > middle[1] * along[0] else -1)
        spots = np.column_stack([(flat[own] - middle) @ right[:2], points[own, 2]])
        yield Facade(view, np.array([*(middle + eye[:2]), 0]), right, spots)


def _rows_of(cells: Floats) -> Iterator[NDArray[np.intp]]:
    """Yield the numbers of the cells that stand in each straight, unbroken row."""
    left = np.arange(len(cells))
    for _ in range(MOST_PLANES):
        if len(left) < 3:
            return
        middle, along = _fullest_line(cells[left])
        offsets = cells[left] - middle
        on_it = np.flatnonzero(abs(offsets @ (along[::-1] * (-1, 1))) < ROUGH_M)
        on_it = on_it[np.argsort(offsets[on_it] @ along)]
        rows = np.split(on_it, np.flatnonzero(np.diff(offsets[on_it] @ along) > GAP_M) + 1)
        long = [row for row in rows if np.ptp(offsets[row] @ along) >= SHORTEST_M and len(row) > 2]
        yield from (left[row] for row in long)
        left = np.delete(left, np.concatenate(long) if long else on_it)


def _fullest_line(cells: Floats) -> tuple[Floats, Floats]:
    """Return a point and the direction of the line that passes most cells (Hough's method)."""
    bins = np.floor(cells @ _NORMALS / CELL_M).astype(int)
    bins -= bins.min() - 1  # an empty bin at each end keeps the turns apart
    count = bins.max() + 2
    votes = np.bincount((bins + np.arange(len(_TURNS)) * count).ravel())
    turn, first = divmod(int(np.convolve(votes, [1, 1])[1:].argmax()), count)
    return _line_through(cells[np.isin(bins[:, turn], (first, first + 1))])


def _line_through(flat: Floats) -> tuple[Floats, Floats]:
    middle = flat.mean(axis=0)
    return middle, np.linalg.eigh((flat - middle).T @ (flat - middle)).eigenvectors[:, 1]
