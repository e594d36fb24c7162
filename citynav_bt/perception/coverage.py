"""Where the drone has looked, and how well."""

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Points, View

COARSE_COLUMNS = 64
SURE_SPOTTING = 0.8  # the chance that a detector spots a landmark near by and in plain view
HALF_SPOTTING_M = 105.0  # the range at which that chance has halved
HEIGHTS_M = (4.0, 14.0)  # of a low and a tall landmark's middle
OWN_DEPTH_M = 12.0  # a surface this little in front of a place may be the landmark itself
HIDDEN_NEAR_M = 60.0  # a place that stays hidden from this near is probably inside a building


def spotting_chance(range_m: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the chance of spotting a landmark in plain view at each range."""
    return np.asarray(SURE_SPOTTING / (1 + (range_m / HALF_SPOTTING_M) ** 4), dtype=np.float64)


def in_plain_view(view: View, points: Points) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Tell which points lie inside a view's frame, and which of those nothing hides."""
    rows, columns, depth = view.project(points).T
    height, width = view.depth.shape
    framed = (depth > 0) & (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    surface = view.depth[(rows * framed).astype(np.intp), (columns * framed).astype(np.intp)]
    return framed, framed & (surface > depth - OWN_DEPTH_M)


class Coverage:
    """A small copy of every view that has been searched for landmarks."""

    def __init__(self) -> None:
        self._views: list[View] = []
        self.ground_z: float | None = None  # as seen in the latest view that showed the ground

    def add(self, view: View) -> None:
        side = max(1, view.depth.shape[1] // COARSE_COLUMNS)
        thinned = np.s_[side // 2 :: side, side // 2 :: side]
        coarse = View(view.rgb[thinned].copy(), view.depth[thinned].copy(), view.camera, view.fov)
        self._views.append(coarse)
        points = coarse.lift(*np.nonzero(coarse.depth < 2 * HALF_SPOTTING_M))
        if len(points):
            lowest = float(np.percentile(points[:, 2], 95))
            self.ground_z = lowest if self.ground_z is None else max(lowest, self.ground_z - 1)

    def chance_missed(self, places: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the chance that a landmark at each (x, y) would have gone unseen so far."""
        missed = np.ones((len(HEIGHTS_M), len(places)))
        if self.ground_z is None:
            return np.ones(len(places))
        for row, height_m in zip(missed, HEIGHTS_M, strict=True):
            points = np.column_stack([places, np.full(len(places), self.ground_z - height_m)])
            for view in self._views:
                framed, plain = in_plain_view(view, points)
                range_m = np.linalg.norm(points - view.camera.position, axis=1)
                hidden_near = framed & (range_m < HIDDEN_NEAR_M)
                row *= 1 - spotting_chance(range_m) * np.where(plain, 1, 0.3 * hidden_near)
        return np.asarray(missed.mean(axis=0), dtype=np.float64)
