"""The surfaces that the depth camera has seen, and the air that it has seen through."""

from collections import deque

import numpy as np
import scipy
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
        self._points = np.empty((3, 0))  # x, y and z, as NumPy is slow over rows of three
        self._views: deque[View] = deque(maxlen=RECENT_VIEWS)

    def __repr__(self) -> str:
        return f"{self._points.shape[1]} surface points"

    def add(self, view: View) -> None:
        """Take in a view's surfaces, unless it has been added already."""
        if view in self._views:
            return
        self._views.append(view)
        points = np.hstack([_nearest_surfaces(view).T.copy(), self._points])
        x, y, z = points - np.array(view.camera.position)[:, None]
        points = points.compress(x * x + y * y + z * z < RANGE_M**2, axis=1)
        rows, columns, levels = np.floor(points / VOXEL_M).astype(np.int64)
        _, first = np.unique((rows << 40) + (columns << 20) + levels, return_index=True)
        self._points = points.take(first, axis=1)

    def clearance(self, points: Points, up_to_m: float) -> NDArray[np.float64]:
        """Return each point's distance to the nearest surface, capped at `up_to_m`."""
        low, high = points.min(axis=0)[:, None] - up_to_m, points.max(axis=0)[:, None] + up_to_m
        in_box = ((self._points >= low) & (self._points <= high)).all(axis=0)
        gaps_m = scipy.spatial.distance.cdist(points, self._points.compress(in_box, axis=1).T)
        return np.asarray(gaps_m.min(axis=1, initial=up_to_m))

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
        north, east, down = self._points - np.array(position)[:, None]
        under = (np.hypot(north, east) <= radius_m) & (down > 0)
        return float(self._points[2, under].min()) if under.any() else None


def _nearest_surfaces(view: View) -> Points:
    """Lift the nearest pixel of each small block, so that thin things survive the thinning."""
    height, width = view.depth.shape
    side = max(1, width // COARSE_COLUMNS)
    rows, columns = height // side, width // side
    blocks = view.depth[: rows * side, : columns * side].reshape(rows, side, columns, side)
    # NumPy is slow to reduce a short axis, and quick to combine whole planes.
    planes = blocks.transpose(1, 3, 0, 2).reshape(side * side, rows, columns)
    least_m = np.fmin.reduce(planes)
    in_range = least_m < RANGE_M
    # This is `argmin` over the planes, which NumPy would take pixel by pixel.
    countdown = np.arange(len(planes), 0, -1, dtype=np.int16)[:, None, None]
    firsts = len(planes) - ((planes == least_m) * countdown).max(axis=0)[in_range]
    block_rows, block_columns = np.nonzero(in_range)
    return view.lift(block_rows * side + firsts // side, block_columns * side + firsts % side)
