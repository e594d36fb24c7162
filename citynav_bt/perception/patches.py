"""Measures the part of an object that one view shows."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Position, View
from citynav_bt.models.roles import Mask
from citynav_bt.models.vision.relief import relief_of
from citynav_bt.perception.paint import Shares, shares_of, usual_shares

Spots = NDArray[np.float64]  # (n, 2), as seen from above
Pixels = NDArray[np.intp]

MOST_SPOTS = 200
MOST_PIXELS = 3000
FINEST_M = 0.5
FLAT_SHARE = 0.6  # of a flat thing's pixels lie on the ground
_RANGE_GAP = 0.12  # as a share of the range
_EDGE_M = 1.5  # a smaller step in depth is no edge
_SKY_STEP_M = 1e3


@dataclass(frozen=True, eq=False)
class Patch:
    """The seen surface of an object."""

    camera: Position
    spots: Spots
    top_z: float
    ground_z: float
    colour: NDArray[np.float64]  # the median, as RGB from 0 to 1
    paint: Shares
    usual_paint: Shares  # of the whole view
    flat: bool  # it is a part of the ground
    cut: bool  # it may go on, as it runs out of the frame or is a row with gaps
    topped: bool  # its top shows
    whole: bool  # neither the frame nor anything nearer cuts it short
    apart: bool  # it is in one piece, with open space on both sides

    @cached_property
    def centre(self) -> NDArray[np.float64]:
        return np.asarray(self.spots.mean(axis=0))

    @cached_property
    def range_m(self) -> float:
        return math.dist(self.camera[:2], self.centre)

    @property
    def steepness(self) -> float:
        """How steeply the camera looked down on its top."""
        return math.atan2(self.top_z - self.camera[2], self.range_m)


def patch_of(view: View, mask: Mask) -> Patch | None:
    """Measure what a mask covers. Return None where it has no depth."""
    relief = relief_of(view)
    height, width = mask.shape
    known = np.logical_and(mask, np.isfinite(relief.z))
    if not known.any():
        return None
    flat = bool(np.count_nonzero(known & relief.ground) / np.count_nonzero(known) >= FLAT_SHARE)
    pixels = np.flatnonzero(known & (relief.ground == flat))
    if not flat:
        pixels = pixels[_without_strays(view.depth.take(pixels), pixels // width)]
    z, rows = relief.z.take(pixels), pixels // width
    columns = pixels - rows * width
    some = np.arange(len(pixels))
    if len(pixels) > MOST_PIXELS:
        some = np.random.default_rng(0).integers(len(pixels), size=MOST_PIXELS)
    spots = view.lift(rows[some], columns[some])[:, :2]
    rgb = view.rgb.reshape(-1, 3).take(pixels[some], axis=0)
    colour = np.array([median_of(channel) for channel in rgb.T.astype(np.int32)]) / 255
    looks = colour, shares_of(rgb, view), usual_shares(view)
    at_side = bool(columns.min() == 0 or columns.max() == width - 1)
    at_top, at_bottom = bool(rows[0] == 0), bool(rows[-1] == height - 1)
    camera = view.camera.position
    if flat:
        level_z = median_of(z)
        spots = thinned(np.vstack([spots, _between_rows(view, mask, spots, level_z)]))
        out_of_range = np.isnan(relief.z.take(pixels - width)).mean() * np.ptp(rows) > 0.3
        cut = at_side or at_top or at_bottom or bool(out_of_range)
        return Patch(camera, spots, level_z, level_z, *looks, True, cut, True, not cut, False)

    firsts = np.flatnonzero(np.diff(rows, prepend=-1))  # in each row
    lasts = np.append(firsts[1:], len(rows)) - 1
    left, right = _step_m(view, pixels[firsts], 0, -1), _step_m(view, pixels[lasts], 0, 1)
    highest = z <= z.min() + 1.0
    tops = pixels[highest][np.unique(columns[highest], return_index=True)[1]]  # in each column
    topped = not at_top and abs(_step_m(view, tops, -1, 0)) > _EDGE_M
    in_one_piece = np.bincount(columns)[columns.min() :].all()
    return Patch(
        camera,
        thinned(spots),
        float(z.min()),
        max(float(z.max()), -math.inf if relief.ground_z is None else relief.ground_z),
        *looks,
        flat=False,
        cut=at_side or not in_one_piece,
        topped=topped,
        whole=topped and not (at_side or at_bottom) and min(left, right) > -_EDGE_M,
        apart=bool(in_one_piece) and not at_side and min(left, right) > _EDGE_M,
    )


def median_of(values: NDArray[Any]) -> float:
    """Return what `np.median` would, in a fraction of its time."""
    ordered = np.sort(values)
    return float((ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2)


def thinned(spots: Spots) -> Spots:
    """Return the middles of the spots in each cell of the finest grid that gives few enough."""
    cell_m = FINEST_M
    north_m, east_m = (axis - axis.min() for axis in spots.T)
    while True:
        cells = np.floor(north_m / cell_m) + np.floor(east_m / cell_m) * 2.0**20
        ordered = np.sort(cells)
        lasts = ordered[:-1][ordered[:-1] != ordered[1:]]  # of each cell but the highest
        count = len(lasts) + 1
        if count <= MOST_SPOTS:
            break
        cell_m *= max(math.sqrt(count / MOST_SPOTS), 1.15)
    cell = lasts.searchsorted(cells)
    counts = np.bincount(cell)
    return np.column_stack([np.bincount(cell, axis) / counts for axis in spots.T])


def _without_strays(depth: NDArray[np.float32], rows: Pixels) -> Mask:
    """Keep the unbroken run of ranges that stands tallest. The rest shows through or past it."""
    bins = np.floor(np.log(depth / depth.min()) / _RANGE_GAP).astype(np.intp)
    is_gap = np.bincount(bins) == 0
    if not is_gap.any():
        return np.ones(len(depth), dtype=np.bool_)
    runs = np.cumsum(is_gap)[bins]
    counts = np.bincount(runs)
    has_row = np.zeros((len(counts), rows[-1] + 1), dtype=np.bool_)
    has_row[runs, rows] = True
    return np.asarray(runs == (has_row.sum(axis=1) * counts**0.25).argmax())


def _between_rows(view: View, mask: Mask, spots: Spots, level_z: float) -> Spots:
    """Return an even grid of the ground under a mask, whose far rows lie metres apart."""
    axes = np.linspace(spots.min(axis=0), spots.max(axis=0), 50).T
    grid = np.stack(np.meshgrid(axes[0], axes[1], [level_z]), axis=-1).reshape(-1, 3)
    projected = view.project(grid)
    pixels = np.round(projected[:, :2])
    framed = (projected[:, 2] > 0) & ((pixels >= 0) & (pixels < mask.shape)).all(axis=1)
    rows, columns = pixels[framed].astype(np.intp).T
    return np.asarray(grid[framed][mask[rows, columns], :2])


def _step_m(view: View, edge: Pixels, down: int, right: int) -> float:
    """Return how much farther the scene usually is just beyond an edge, in one direction."""
    height, width = view.depth.shape
    rows, columns = np.divmod(edge, width)
    rows = np.minimum(np.maximum(rows + 2 * down, 0), height - 1)
    columns = np.minimum(np.maximum(columns + 2 * right, 0), width - 1)
    steps_m = view.depth[rows, columns] - view.depth.take(edge)
    return median_of(np.where(np.isnan(steps_m), 0, np.minimum(steps_m, _SKY_STEP_M)))
