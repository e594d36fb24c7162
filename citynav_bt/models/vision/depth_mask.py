"""Cuts an object's mask from depth, as the surface that spans its box and ends at the edges."""

import math
from collections.abc import Sequence

import numpy as np

from citynav_bt.geometry import View
from citynav_bt.models.roles import Box, Mask

_SAMPLES = 32  # along each side of the box
_MARGIN = 8  # samples beyond each side
_BIN_RATIO = 1.06  # between the depths of neighbouring bins
_BIN_EDGES_M = 0.5 * _BIN_RATIO ** np.arange(160)
_LEAST_KNOWN = 0.05  # with less of the box in range, the object is beyond it
_OUTSIDE_WEIGHT = 3.0
_NEARER_WEIGHT = 1.1  # for each bin
_GROUND_M = 0.7
_LEAST_STANDING = 0.25  # with less of the mask above the ground, the object is the ground


class DepthSegmenter:
    """A segmenter with no model. A box that is beyond the depth image's range has an empty mask."""

    def segment(self, view: View, boxes: Sequence[Box]) -> list[Mask]:
        """Return the mask of the object in each box."""
        return [_mask(view, box) for box in boxes]


def _mask(view: View, box: Box) -> Mask:
    height, width = view.depth.shape
    mask = np.zeros((height, width), dtype=np.bool_)
    left, top = max(math.floor(box[0]), 0), max(math.floor(box[1]), 0)
    right, bottom = min(math.ceil(box[2]), width), min(math.ceil(box[3]), height)
    if right <= left or bottom <= top:
        return mask
    depth_m = _object_depth(view, (left, top, right, bottom))
    if depth_m is None:
        return mask
    # An object is taken to be about as deep as it is wide.
    half_width = (right - left) / 2 / view.focal_px
    slack_m = depth_m * min(max(half_width, 0.08), 0.3)
    depth = view.depth[top:bottom, left:right]
    near = np.abs(depth - depth_m) <= slack_m
    mask[top:bottom, left:right] = _without_ground(view, near, top, left)
    return mask


def _object_depth(view: View, box: Box) -> float | None:
    """Return the nearest depth that spans the box and is rare around it.

    Area does not count: a crane or a mast covers little of its box.
    """
    left, top, right, bottom = box
    steps = (np.arange(-_MARGIN, _SAMPLES + _MARGIN) + 0.5) / _SAMPLES
    rows = np.floor(top + steps * (bottom - top)).astype(np.intp)
    columns = np.floor(left + steps * (right - left)).astype(np.intp)
    height, width = view.depth.shape
    depth = view.depth[np.ix_(rows.clip(0, height - 1), columns.clip(0, width - 1))]
    in_image = np.outer((rows >= 0) & (rows < height), (columns >= 0) & (columns < width))
    known = in_image & np.isfinite(depth)
    within = (steps > 0) & (steps < 1)
    inside = known & np.outer(within, within)
    if inside.sum() < _LEAST_KNOWN * _SAMPLES**2:
        return None

    bins = np.digitize(depth, _BIN_EDGES_M)
    candidates = np.flatnonzero(np.bincount(bins[inside]))
    about = known & (np.abs(bins - candidates[:, None, None]) <= 1)  # (candidate, row, column)
    own = about & inside
    count, spill = own.sum(axis=(1, 2)), (about & ~inside).sum(axis=(1, 2))
    contained = count / (count + _OUTSIDE_WEIGHT * spill)
    rows_spanned, columns_spanned = own.any(axis=2).sum(axis=1), own.any(axis=1).sum(axis=1)
    nearness = _NEARER_WEIGHT ** -candidates.astype(np.float64)
    best = np.argmax(contained * rows_spanned**2 * columns_spanned**0.5 * nearness)
    return float(np.median(depth[own[best]]))


def _without_ground(view: View, near: Mask, top: int, left: int) -> Mask:
    """Drop the lowest level of a box's mask, unless there is little else."""
    if not near.any():
        return near
    rows, columns = top + np.arange(near.shape[0]), left + np.arange(near.shape[1])
    # A ray's downward part is linear in its row and column.
    by_row = view.rays(rows, np.full_like(rows, left))[:, 2].astype(np.float32)
    by_column = view.rays(np.full_like(columns, top), columns)[:, 2].astype(np.float32)
    depth = view.depth[top : rows[-1] + 1, left : columns[-1] + 1]
    down_m = (by_row[:, None] + by_column - by_row[0]) * np.where(near, depth, 0)
    standing: Mask = near & (down_m < down_m[near].max() - _GROUND_M)
    return standing if standing.sum() >= _LEAST_STANDING * near.sum() else near
