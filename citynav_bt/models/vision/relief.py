"""What a depth image says by itself: where the ground is, and what stands on it in one piece."""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Depth, View
from citynav_bt.models.roles import Mask

GROUND_M = 0.7  # anything lower is part of the ground
FARTHEST_M = 400.0
STEP_SHARE = 0.03  # of their depth: neighbouring pixels that differ by more may be two things
_STEEPEST_SHARE = 0.15  # larger steps are equal only by chance, as through a lattice
_LOWEST_LEVELS_M = np.arange(-7.0, 1.5, 0.5)  # a river or a cutting may lie this far below
_LEAST_LEVEL_SHARE = 0.35  # a wall spreads its pixels over every height


@dataclass(frozen=True, eq=False)
class Relief:
    """A view's pixels by height and by body."""

    z: Depth  # NaN where the depth is unknown
    ground_z: float | None  # None in a view of no level surface
    ground: Mask
    bodies: NDArray[np.intp]  # a number for each unbroken surface above the ground, else 0
    body_px: NDArray[np.intp]  # by that number


@lru_cache(maxsize=8)
def relief_of(view: View) -> Relief:
    """Return a view's relief, which the segmenter and the object map both ask for."""
    depth = np.where((view.depth > 0) & (view.depth < FARTHEST_M), view.depth, np.float32(np.nan))
    rows, columns = np.arange(depth.shape[0]), np.arange(depth.shape[1])
    # A ray's downward part is linear in its row and column.
    by_row = view.rays(rows, np.zeros_like(rows))[:, 2].astype(np.float32)
    by_column = view.rays(np.zeros_like(columns), columns)[:, 2].astype(np.float32)
    z = (by_row[:, None] + by_column - by_row[0]) * depth + np.float32(view.camera.z)
    ground_z = _ground_z(z[z > view.camera.z])
    ground = z > (math.inf if ground_z is None else ground_z - GROUND_M)
    left, top, width, height = cv2.boundingRect((np.isfinite(depth) & ~ground).view(np.uint8))
    window = slice(top, top + height), slice(left, left + width)  # of all that stands
    bodies = np.zeros(depth.shape, dtype=np.intp)
    if width:
        bodies[window] = _bodies(np.where(ground[window], np.float32(np.nan), depth[window]))
    return Relief(z, ground_z, ground, bodies, np.bincount(bodies.ravel()))


def _ground_z(below_camera: Depth) -> float | None:
    """Return the commonest of the lowest heights, if it is common enough to be a level surface."""
    sample = below_camera[:: 1 + len(below_camera) // 4000]
    if not len(sample):
        return None
    levels = np.percentile(sample, 97) + _LOWEST_LEVELS_M
    on_level = np.abs(sample - levels[:, None]) <= GROUND_M
    commonest = on_level[on_level.sum(axis=1).argmax()]
    if commonest.sum() <= _LEAST_LEVEL_SHARE * (sample >= levels[0]).sum():
        return None
    return float(np.median(sample[commonest]))


def _bodies(depth: Depth) -> NDArray[np.int32]:
    # Pixels lie at the even places of a finer grid, and the joints between them at the odd ones.
    grid = np.zeros((2 * depth.shape[0] - 1, 2 * depth.shape[1] - 1), dtype=np.bool_)
    grid[::2, ::2] = np.isfinite(depth)
    nearness = np.reciprocal(depth)
    grid[1::2, ::2] = _joined_to_next_row(nearness)
    grid[::2, 1::2] = _joined_to_next_row(nearness.T).T
    _, numbers = cv2.connectedComponents(grid.view(np.uint8), connectivity=4)
    return np.asarray(numbers[::2, ::2], dtype=np.int32)


def _joined_to_next_row(nearness: Depth) -> Mask:
    """A plane seen at a slant has large steps of 1 / depth, but equal ones."""
    steps = np.diff(nearness, axis=0)
    sizes = np.abs(steps)
    joined: Mask = sizes < STEP_SHARE * nearness[1:]
    even = np.abs(np.diff(steps, axis=0)) < 0.1 * sizes[1:]
    even &= sizes[1:] < _STEEPEST_SHARE * nearness[2:]
    joined[1:] |= even
    joined[:-1] |= even
    return joined
