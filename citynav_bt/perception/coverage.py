"""Where the drone has looked, and how well."""

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Points, Position, View

Places = NDArray[np.float64]  # (n, 2), as seen from above

CELL_M = 10.0
CELLS = 540  # a side of the grid: more than 500 actions can fly from its middle
SURE_SPOTTING = 0.8  # the chance that a detector spots a landmark near by and in plain view
HALF_SPOTTING_M = 120.0  # the range at which that chance has halved
LOW_M, TALL_M = 4.0, 14.0  # the heights of a low and a tall landmark's middle
# What a landmark may be like: the height of its middle, how much further off it seems, and the
# chance of that. The last is small, or hard for the detector, and shows only from near by.
SORTS = ((LOW_M, 1.0, 0.47), (TALL_M, 1.0, 0.47), (LOW_M, 2.2, 0.06))
OWN_DEPTH_M = 12.0  # a surface this little in front of a place may be the landmark itself
HIDDEN_NEAR_M = 70.0  # a place that stays hidden from this near is probably inside a building
HIDDEN_WORTH = 0.3  # what such a look counts for, against one in plain view


def spotting_chance(range_m: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the chance of spotting a landmark in plain view at each range."""
    return np.asarray(SURE_SPOTTING / (1 + np.square(np.square(range_m / HALF_SPOTTING_M))))


def in_plain_view(view: View, points: Points) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Tell which points lie inside a view's frame, and which of those nothing hides."""
    rows, columns, depth = view.project(points).T
    height, width = view.depth.shape
    framed = (depth > 0) & (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    surface = view.depth[(rows * framed).astype(np.intp), (columns * framed).astype(np.intp)]
    return framed, framed & (surface > depth - OWN_DEPTH_M)


def ground_under(view: View) -> float:
    """Return the z of the ground nearest a level camera, or the camera's own if none shows."""
    height, width = view.depth.shape
    rows, columns = np.mgrid[height * 3 // 4 : height : 2, 0 : width : 1 + width // 32]
    points = view.lift(rows.ravel(), columns.ravel())
    return float(np.percentile(points[:, 2], 90)) if len(points) else view.camera.z


def _surfaces(view: View) -> Points:
    side = max(1, view.depth.shape[1] // 64)
    rows, columns = np.nonzero(view.depth[::side, ::side] < 2 * HALF_SPOTTING_M)
    return view.lift(rows * side, columns * side)


class Coverage:
    """For each cell of the ground, the chance that a landmark there has gone unseen."""

    def __init__(self, centre: Position) -> None:
        self._corner = np.array(centre[:2]) - CELLS * CELL_M / 2
        self._missed = np.ones((len(SORTS), CELLS, CELLS))
        self._usually_missed = np.ones((CELLS, CELLS))  # whatever its sort
        self.ground_z: float | None = None  # as the latest views show it
        self.roofs_m = 0.0  # the height that few things round the latest views rise above

    def add(self, view: View) -> None:
        """Take in a view that was searched for landmarks."""
        surfaces = _surfaces(view)
        self._find_ground(surfaces)
        if self.ground_z is None:
            return
        self._find_roofs(surfaces, view, self.ground_z)
        reach = round(2 * HALF_SPOTTING_M / CELL_M)
        here = divmod(self._numbers(np.array([view.camera.position[:2]])).item(), CELLS)
        near = tuple(slice(max(line - reach, 0), min(line + reach + 1, CELLS)) for line in here)
        north, east = self._corner[:, None, None] + (np.mgrid[near] + 0.5) * CELL_M
        shown = np.zeros((CELLS, CELLS), dtype=bool)  # what stands there has been seen
        shown.put(self._numbers(surfaces[:, :2])[surfaces[:, 2] < self.ground_z - LOW_M], True)
        for height_m in (LOW_M, TALL_M):
            down = np.full_like(north, self.ground_z - height_m)
            points = np.reshape([north, east, down], (3, -1)).T
            framed, plain = in_plain_view(view, points)
            plain |= shown[near].ravel()
            range_m = np.linalg.norm(points - view.camera.position, axis=1)
            worth = np.where(plain, 1, HIDDEN_WORTH * (framed & (range_m < HIDDEN_NEAR_M)))
            for missed, (own_m, further, _) in zip(self._missed[:, *near], SORTS, strict=True):
                if own_m == height_m:
                    missed *= 1 - (worth * spotting_chance(further * range_m)).reshape(missed.shape)
        self._usually_missed[near] = np.average(self._missed[:, *near], 0, np.array(SORTS)[:, 2])

    def chance_missed(self, places: Places) -> NDArray[np.float64]:
        """Return the chance that a landmark at each place would have gone unseen so far."""
        return np.asarray(self._usually_missed.take(self._numbers(places)))

    def _numbers(self, places: Places) -> NDArray[np.intp]:
        """Return the number of each place's cell, row by row. NumPy is slow over rows of two."""
        rows, columns = (
            ((along - corner) / CELL_M).clip(0, CELLS - 1).astype(np.intp)
            for along, corner in zip(places.T, self._corner, strict=True)
        )
        return np.asarray(rows * CELLS + columns)

    def _find_roofs(self, surfaces: Points, view: View, ground_z: float) -> None:
        north, east, _ = (surfaces - view.camera.position).T
        near = np.sqrt(north * north + east * east) < HALF_SPOTTING_M
        _, cells = np.unique(self._numbers(surfaces[:, :2])[near], return_inverse=True)
        tops_m = np.zeros(cells.max(initial=0) + 1)
        np.maximum.at(tops_m, cells, ground_z - surfaces[:, 2][near])
        self.roofs_m += (float(np.percentile(tops_m, 85)) - self.roofs_m) / 2

    def _find_ground(self, surfaces: Points) -> None:
        if len(surfaces):
            lowest = float(np.percentile(surfaces[:, 2], 95))
            # A view of nothing but roofs raises the ground by a metre at most.
            self.ground_z = lowest if self.ground_z is None else max(lowest, self.ground_z - 1)
