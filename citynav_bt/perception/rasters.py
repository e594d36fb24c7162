"""Filters over the ground's cells, by OpenCV, which is several times as fast as SciPy at them."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from citynav_bt.perception.ground import CELL_M, Raster

Values = NDArray[np.float32]


def gaps_to_m(cells: Raster) -> Values:
    """Return each cell's distance to the nearest of some cells, which is huge if there are none.

    It is right to within 2%. The exact transform takes four times as long.
    """
    gaps = cv2.distanceTransform((~cells).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    return np.asarray(gaps * CELL_M if cells.any() else np.full_like(gaps, 1e6), dtype=np.float32)


def near(cells: Raster, within_m: float) -> Raster:
    """Return the cells within a short distance of some."""
    return np.asarray(cv2.dilate(cells.view(np.uint8), _disc(within_m))).view(np.bool_)


@lru_cache(maxsize=32)
def _disc(radius_m: float) -> NDArray[np.uint8]:
    reach = int(radius_m / CELL_M)
    north, east = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    return np.asarray(np.hypot(north, east) * CELL_M <= radius_m, dtype=np.uint8)


def mean_round(values: Values | Raster, side: int) -> Values:
    """Return the mean of a square round each cell, in each channel."""
    means = cv2.blur(np.asarray(values, np.float32), (side, side), borderType=cv2.BORDER_REFLECT)
    return np.asarray(means, dtype=np.float32)


def most_round(values: Values | Raster, side: int) -> Values:
    """Return the greatest of a square round each cell."""
    most = cv2.dilate(np.asarray(values, np.float32), np.ones((side, side), dtype=np.uint8))
    return np.asarray(most, dtype=np.float32)


def sunken(levels: NDArray[np.uint8], side: int) -> NDArray[np.uint8]:
    """Return how deep each cell lies in a hollow that is too narrow for a square."""
    square = np.ones((side, side), dtype=np.uint8)
    return np.asarray(cv2.morphologyEx(levels, cv2.MORPH_BLACKHAT, square), dtype=np.uint8)


def blurred(values: NDArray[np.number] | Raster, sigma: float, size: tuple[int, int]) -> Values:
    """Return a Gaussian blur by a kernel of some width and height, in each channel."""
    floats = np.asarray(values, np.float32)
    smooth = cv2.GaussianBlur(floats, size, sigma, borderType=cv2.BORDER_REFLECT)
    return np.asarray(smooth, dtype=np.float32)


def larger_than(cells: Raster, count: float, connectivity: int = 4) -> Raster:
    """Keep the connected parts of more than some number of cells."""
    _, labels = cv2.connectedComponents(cells.view(np.uint8), connectivity=connectivity)
    parts = labels[cells]
    kept = np.zeros_like(cells)
    kept[cells] = (np.bincount(parts) > count).take(parts)
    return kept
