"""Lifts masked pixels into the world."""

import numpy as np
import scipy

from citynav_bt.geometry import Points, Position, View, as_position
from citynav_bt.models.roles import Box, Mask
from citynav_bt.perception.patches import median_of

MAX_POINTS = 256  # enough to place and size an object; filtering costs more than linearly
NEIGHBOURS = 30
OUTLIER_DEVIATIONS = 1.0
BEYOND_RANGE_M = 120.0  # a little past the reach of AirSim's 8-bit depth image


def mask_points(view: View, mask: Mask) -> Points:
    """Return an even sample of a mask's world points, without the outliers."""
    pixels = np.flatnonzero(np.logical_and(mask, np.isfinite(view.depth)))
    if len(pixels) > MAX_POINTS:
        pixels = pixels[np.linspace(0, len(pixels) - 1, MAX_POINTS).astype(np.intp)]
    rows, columns = np.divmod(pixels, mask.shape[1])
    return without_outliers(view.lift(rows, columns))


def without_outliers(points: Points) -> Points:
    """Drop the points that lie unusually far from their neighbours, as Open3D's filter does."""
    if len(points) <= NEIGHBOURS:
        return points
    squares_m2 = scipy.spatial.distance.cdist(points, points, "sqeuclidean")
    squares_m2.partition(NEIGHBOURS - 1, axis=1)
    gaps_m = np.sqrt(squares_m2[:, :NEIGHBOURS]).mean(axis=1)
    is_kept = gaps_m < gaps_m.mean() + OUTLIER_DEVIATIONS * gaps_m.std(ddof=1)
    return np.asarray(points[is_kept]) if is_kept.any() else points


def locate(view: View, box: Box, points: Points) -> Position:
    """Return the centre of an object's points or, with none, a far point along its box's ray."""
    if len(points):
        x, y, z = map(median_of, points.T)
        return (x, y, z)
    left, top, right, bottom = box
    ray = view.rays(np.array([(top + bottom) / 2]), np.array([(left + right) / 2]))[0]
    return as_position(np.array(view.camera.position) + ray * BEYOND_RANGE_M)
