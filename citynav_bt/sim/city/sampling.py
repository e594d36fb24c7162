"""Fills an image from few rays: a coarse grid, and then more only where something changes.

Between two samples on the same flat face, colour and inverse depth are interpolated, which for
depth is exact. What can be lost is a thing so thin that it passes between two samples.
"""

from collections.abc import Callable
from types import EllipsisType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from citynav_bt.sim.city.solids import Floats

COARSEST_PX = 4  # a power of two

Indices = NDArray[np.intp]


class Samples(NamedTuple):
    """What some pixels show."""

    colour: NDArray[np.uint8]  # channels first
    nearness: Floats  # inverse depth; 0 for the sky
    patch: NDArray[np.int32]  # equal where the face and the light on it are the same

    def mapped(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> "Samples":
        return Samples(change(self.colour), change(self.nearness), change(self.patch))


Sampler = Callable[[Indices, Indices], Samples]  # of rows and columns
# Tells where something may lie between two like samples, given the rows and columns of the
# pixels between, the gap in pixels, and the nearness of the farther sample.
Doubt = Callable[[tuple[slice, slice], int, Floats], NDArray[np.bool_]]


def padded(side_px: int) -> int:
    """Return the smallest side that is no shorter, and ends on the coarse grid."""
    return side_px + (1 - side_px) % COARSEST_PX


def fill_image(width: int, height: int, sample: Sampler, in_doubt: Doubt) -> Samples:
    """Return the samples of every pixel."""
    rows, columns = np.mgrid[: padded(height) : COARSEST_PX, : padded(width) : COARSEST_PX]
    coarse = sample(rows.ravel(), columns.ravel())
    grid = coarse.mapped(lambda plane: plane.reshape(*plane.shape[:-1], *rows.shape))
    gap = COARSEST_PX
    while gap > 1:
        half = gap // 2
        grid = _halve(grid, (slice(0, None, gap), slice(half, None, gap)), sample, in_doubt)
        grid = _halve(grid, (slice(half, None, gap), slice(0, None, half)), sample, in_doubt)
        gap = half
    return grid.mapped(lambda plane: plane[..., :height, :width])


def _halve(grid: Samples, pixels: tuple[slice, slice], sample: Sampler, in_doubt: Doubt) -> Samples:
    """Return a grid with new pixels between its rows, or between its columns."""
    down, across = pixels
    axis = -2 if down.start else -1
    one = grid.mapped(lambda plane: plane[_along(axis, slice(None, -1))])
    other = grid.mapped(lambda plane: plane[_along(axis, slice(1, None))])
    between = Samples(
        (one.colour & other.colour) + ((one.colour ^ other.colour) >> 1),  # a mean, with no carry
        (one.nearness + other.nearness) / 2,
        one.patch.copy(),
    )
    doubtful = in_doubt(pixels, down.step, np.minimum(one.nearness, other.nearness))
    cells = np.flatnonzero(doubtful | (one.patch != other.patch))
    if len(cells):
        rows, columns = np.divmod(cells, doubtful.shape[1])
        cast = sample(down.start + rows * down.step, across.start + columns * across.step)
        planes = (*between.colour, between.nearness, between.patch)
        for plane, values in zip(planes, (*cast.colour, cast.nearness, cast.patch), strict=True):
            plane.put(cells, values)
    return Samples(
        _interleave(grid.colour, between.colour, axis),
        _interleave(grid.nearness, between.nearness, axis),
        _interleave(grid.patch, between.patch, axis),
    )


def _interleave(old: NDArray[Any], new: NDArray[Any], axis: int) -> NDArray[Any]:
    shape = list(old.shape)
    shape[axis] += new.shape[axis]
    both = np.empty(shape, dtype=old.dtype)
    both[_along(axis, slice(0, None, 2))] = old
    both[_along(axis, slice(1, None, 2))] = new
    return both


def _along(axis: int, part: slice) -> tuple[EllipsisType, slice, slice]:
    return (..., part, slice(None)) if axis == -2 else (..., slice(None), part)
