"""The surfaces that the depth camera has seen, and the air that it has seen through."""

from collections import deque
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Points, Position, View

VOXEL_M = 1.5
RANGE_M = 110.0  # of the surfaces that are kept, around the latest view
TRUSTED_M = 40.0  # beyond this, a pole or a cable can fall between the pixels of a small image
COARSE_COLUMNS = 112
RECENT_VIEWS = 6


class Obstacles:
    """A point for each voxel near the drone in which a surface was seen."""

    def __init__(self) -> None:
        self._points: Points = np.empty((0, 3))
        self._index: Any = None
        self._views: deque[View] = deque(maxlen=RECENT_VIEWS)

    def __repr__(self) -> str:
        return f"{len(self._points)} surface points"

    def add(self, view: View) -> None:
        """Take in a view's surfaces, unless it has been added already."""
        if view in self._views:
            return
        self._views.append(view)
        points = np.concatenate([_nearest_surfaces(view), self._points])
        x, y, z = (along - eye for along, eye in zip(points.T, view.camera.position, strict=True))
        points = points.compress(x * x + y * y + z * z < RANGE_M**2, axis=0)
        rows, columns, levels = np.floor(points / VOXEL_M).astype(np.int64).T
        _, first = np.unique((rows << 40) + (columns << 20) + levels, return_index=True)
        self._points, self._index = points.take(first, axis=0), None

    def clearance(self, points: Points, up_to_m: float) -> NDArray[np.float64]:
        """Return each point's distance to the nearest surface, capped at `up_to_m`."""
        from scipy.spatial import KDTree

        if self._index is None:
            self._index = KDTree(
                self._points, leafsize=64, balanced_tree=False, compact_nodes=False
            )
        distances, _ = self._index.query(points, distance_upper_bound=up_to_m)
        return np.minimum(np.asarray(distances, dtype=np.float64), up_to_m)

    def has_seen(self, position: Position) -> bool:
        """Tell whether a recent view, from near enough to be trusted, looked through a place."""
        for view in reversed(self._views):
            row, column, depth = view.project(np.array([position]))[0]
            height, width = view.depth.shape
            inside = 0.1 < row / height < 0.9 and 0.1 < column / width < 0.9
            if inside and 0 < depth < min(TRUSTED_M, view.depth[round(row), round(column)]):
                return not np.isnan(view.depth[round(row), round(column)])
        return False

    def surface_below(self, position: Position, radius_m: float) -> float | None:
        """Return the z of the highest surface seen under a place."""
        offsets = self._points - position
        under = (np.hypot(offsets[:, 0], offsets[:, 1]) <= radius_m) & (offsets[:, 2] > 0)
        return float(self._points[under, 2].min()) if under.any() else None


def _nearest_surfaces(view: View) -> Points:
    """Lift the nearest pixel of each small block, so that thin things survive the thinning."""
    height, width = view.depth.shape
    side = max(1, width // COARSE_COLUMNS)
    rows, columns = height // side, width // side
    blocks = view.depth[: rows * side, : columns * side].reshape(rows, side, columns, side)
    # NumPy is slow to reduce a short axis, and quick to combine its slices.
    least_m = reduce(np.fmin, reduce(np.fmin, blocks.swapaxes(0, 1)).transpose(2, 0, 1))
    block_rows, block_columns = np.nonzero(least_m < RANGE_M)
    corners = (block_rows * width + block_columns) * side
    offsets = (np.arange(side)[:, None] * width + np.arange(side)).ravel()
    in_range = np.fmin(view.depth.take(corners[:, None] + offsets), np.inf)  # in place of NaN
    return view.lift(*np.divmod(corners + offsets[in_range.argmin(axis=1)], width))
