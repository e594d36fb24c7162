"""Lifts masked pixels into the world."""

import numpy as np

from citynav_bt.geometry import Points, Position, View, as_position
from citynav_bt.models.roles import Box, Mask
from citynav_bt.open3d_loader import open3d

MAX_POINTS = 256  # enough to place and size an object; filtering costs more than linearly
NEIGHBOURS = 30
OUTLIER_DEVIATIONS = 1.0
BEYOND_RANGE_M = 120.0  # a little past the reach of AirSim's 8-bit depth image


def mask_points(view: View, mask: Mask) -> Points:
    """Return an even sample of a mask's world points, without the outliers."""
    pixels = np.flatnonzero(mask)
    pixels = pixels[np.isfinite(view.depth.ravel()[pixels])]
    if len(pixels) > MAX_POINTS:
        pixels = pixels[np.linspace(0, len(pixels) - 1, MAX_POINTS).astype(np.intp)]
    rows, columns = np.divmod(pixels, mask.shape[1])
    return without_outliers(view.lift(rows, columns))


def without_outliers(points: Points) -> Points:
    """Drop the points that lie unusually far from their neighbours."""
    if len(points) <= NEIGHBOURS:
        return points
    o3d = open3d()
    cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points))
    _, kept = cloud.remove_statistical_outlier(NEIGHBOURS, OUTLIER_DEVIATIONS)
    return points[np.asarray(kept, dtype=np.intp)] if len(kept) else points


def locate(view: View, box: Box, points: Points) -> Position:
    """Return the centre of an object's points or, with none, a far point along its box's ray."""
    if len(points):
        return as_position(np.median(points, axis=0))
    left, top, right, bottom = box
    ray = view.rays(np.array([(top + bottom) / 2]), np.array([(left + right) / 2]))[0]
    return as_position(np.array(view.camera.position) + ray * BEYOND_RANGE_M)
