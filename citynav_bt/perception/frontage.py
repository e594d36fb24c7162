"""How sharply each piece of wall has been looked at for text."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from citynav_bt.geometry import Points, Position
from citynav_bt.perception.facades import Floats

CUBE_M = 2.0


class Frontage:
    """The most pixels to a metre with which the walls in each cube of space were searched."""

    def __init__(self) -> None:
        self._sharpest: dict[tuple[int, int, int], float] = {}
        self._eyes: list[tuple[float, float]] = []

    def sharpness_at(self, points: Points) -> Floats:
        cubes, cube_of = _cubes_of(points)
        return np.array([self._sharpest.get(cube, 0.0) for cube in cubes])[cube_of]

    def searched(self, points: Points, sharpness: Floats) -> None:
        """Record walls. One that was only glimpsed has a sharpness of 0."""
        cubes, cube_of = _cubes_of(points)
        best = np.zeros(len(cubes))
        np.maximum.at(best, cube_of, sharpness)
        for cube, value in zip(cubes, best.tolist(), strict=True):
            self._sharpest[cube] = max(value, self._sharpest.get(cube, 0.0))

    def looked_from(self, eye: Position) -> None:
        self._eyes.append(eye[:2])

    def share_read(self, spots: Floats, within_m: float, blurred: float, sharp: float) -> Floats:
        """Return the mean over the walls near each spot, from 0 at `blurred` to 1 at `sharp`.

        With no wall near, it is whether a camera was.
        """
        if not self._eyes:
            return np.zeros(len(spots))
        shares = np.asarray(KDTree(self._eyes).query(spots)[0] <= within_m, dtype=float)
        if not self._sharpest:
            return shares
        columns, column_of = np.unique(np.array([*self._sharpest])[:, :2], False, True, axis=0)
        best = np.zeros(len(columns))
        np.maximum.at(best, column_of, [*self._sharpest.values()])
        read = np.interp(best, (blurred, sharp), (0, 1))
        for at, near in enumerate(KDTree(columns * CUBE_M).query_ball_point(spots, within_m)):
            shares[at] = read[near].mean() if near else shares[at]
        return shares


def _cubes_of(points: Points) -> tuple[list[tuple[int, int, int]], NDArray[np.intp]]:
    cubes = np.rint(points / CUBE_M).astype(np.int64)
    keys = cubes @ (1 << 40, 1 << 20, 1)
    _, firsts, cube_of = np.unique(keys, return_index=True, return_inverse=True)
    return [tuple(cube) for cube in cubes[firsts].tolist()], cube_of
