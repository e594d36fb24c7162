"""How sharply each piece of wall has been looked at for text."""

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Points
from citynav_bt.perception.facades import Floats

CUBE_M = 2.0


class Frontage:
    """The most pixels to a metre with which the walls in each cube of space were searched."""

    def __init__(self) -> None:
        self._sharpest: dict[tuple[int, int, int], float] = {}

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


def _cubes_of(points: Points) -> tuple[list[tuple[int, int, int]], NDArray[np.intp]]:
    cubes = np.rint(points / CUBE_M).astype(np.int64)
    keys = cubes @ (1 << 40, 1 << 20, 1)
    _, firsts, cube_of = np.unique(keys, return_index=True, return_inverse=True)
    return [tuple(cube) for cube in cubes[firsts].tolist()], cube_of
