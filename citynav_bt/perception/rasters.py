"""Filters over the ground's cells, by OpenCV, which is several times as fast as SciPy at them."""

from functools import lru_cache
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from citynav_bt.perception.ground import CELL_M, Raster

Values = NDArray[np.float32]
Level = TypeVar("Level", np.uint8, np.float32)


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


def most_round(values: NDArray[Level], side: int) -> NDArray[Level]:
    """Return the greatest of a square round each cell."""
    return np.asarray(cv2.dilate(values, np.ones((side, side), np.uint8)), dtype=values.dtype)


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
    if np.count_nonzero(cells) <= count:
        return np.zeros_like(cells)
    _, labels = cv2.connectedComponents(cells.view(np.uint8), connectivity=connectivity)
    parts = labels[cells].astype(np.intp)
    kept = np.zeros_like(cells)
    kept[cells] = (np.bincount(parts) > count).take(parts)
    return kept


def holes_in(cells: Raster, count: float) -> Raster:
    """Return the connected parts of the other cells that have at most some number."""
    _, labels = cv2.connectedComponents((~cells).view(np.uint8), connectivity=4)
    inner = ~cells & (labels != labels[0, 0])  # most of a raster lies outside, and is no hole
    parts = labels[inner].astype(np.intp)
    holes = np.zeros_like(cells)
    holes[inner] = (np.bincount(parts) <= count).take(parts)
    return holes


def thinned(cells: Raster) -> Raster:
    """Return the middle lines of some cells, but for any on the raster's rim."""
    from skimage.morphology import skeletonize

    left, top, width, height = cv2.boundingRect(cells[1:-1, 1:-1].astype(np.uint8))
    lines = np.zeros_like(cells)
    window = np.s_[1 + top : 1 + top + height, 1 + left : 1 + left + width]
    if width:
        lines[window] = skeletonize(cells[window])
    return lines
