"""Filters over the ground's cells, by OpenCV, which is several times as fast as SciPy at them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from citynav_bt.perception.ground import CELL_M, Raster

Values = NDArray[np.float32]


def gaps_to_m(cells: Raster) -> Values:
    """Return each cell's distance to the nearest of some cells, which is huge if there are none."""
    gaps = cv2.distanceTransform((~cells).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.asarray(gaps * CELL_M, dtype=np.float32)


def mean_round(values: Values | Raster, side: int) -> Values:
    """Return the mean of a square round each cell, in each channel."""
    means = cv2.blur(values.astype(np.float32), (side, side), borderType=cv2.BORDER_REFLECT)
    return np.asarray(means, dtype=np.float32)


def most_round(values: Values | Raster, side: int) -> Values:
    """Return the greatest of a square round each cell."""
    most = cv2.dilate(values.astype(np.float32), np.ones((side, side), dtype=np.uint8))
    return np.asarray(most, dtype=np.float32)


def blurred(values: NDArray[np.floating] | Raster, sigma: float, size: tuple[int, int]) -> Values:
    """Return a Gaussian blur by a kernel of some width and height, in each channel."""
    smooth = cv2.GaussianBlur(values.astype(np.float32), size, sigma, borderType=cv2.BORDER_REFLECT)
    return np.asarray(smooth, dtype=np.float32)


def larger_than(cells: Raster, count: float, connectivity: int = 4) -> Raster:
    """Keep the connected parts of more than some number of cells."""
    _, labels = cv2.connectedComponents(cells.view(np.uint8), connectivity=connectivity)
    return np.asarray(cells & (np.bincount(labels.ravel()) > count)[labels.astype(np.intp)])
