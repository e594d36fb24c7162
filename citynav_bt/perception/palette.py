"""The colours of the ground that was seen, and how common each is among some of its cells."""

import math

import numpy as np
from numpy.typing import NDArray

from citynav_bt.perception.ground import Cells, Mosaic, Raster
from citynav_bt.perception.rasters import Values, blurred

# (3, ...): the logarithms of brightness, of red over green and of blue over green, in bins.
Tones = NDArray[np.float32]
Choice = NDArray[np.bool_]  # by colour of a palette

BIN = np.array([[0.06], [0.03], [0.03]], dtype=np.float32)
_FROM_LOG_RGB = np.array([(1 / 3, 1 / 3, 1 / 3), (1, -1, 0), (0, -1, 1)], dtype=np.float32) / BIN
_LEAST = np.array([[2.0], [-0.9], [-0.9]], dtype=np.float32) / BIN
_BINS = (60, 60, 60)
_BLUR, _BLUR_REACH = 0.9, 3  # bins


class Palette:
    """The bins that a mosaic's colours fall in. What is said of colours has a value for each."""

    def __init__(self, mosaic: Mosaic) -> None:
        seen = np.flatnonzero(mosaic.seen)
        colours = mosaic.colours.reshape(3, -1).take(seen, axis=1)
        self._seen = mosaic.seen
        self._tones = _FROM_LOG_RGB @ np.log(colours + 8)
        self._numbers = np.zeros(mosaic.seen.shape, dtype=np.int32)  # of the seen cells
        self._numbers.ravel()[seen] = np.arange(len(seen))

        bins = np.ravel_multi_index(tuple(_bins(self._tones)), _BINS)
        is_used = np.zeros(math.prod(_BINS), dtype=bool)
        is_used[bins] = True
        used = np.flatnonzero(is_used)
        entries = np.empty(len(is_used), dtype=np.int32)
        entries[used] = np.arange(len(used))
        self._bins = np.array(np.unravel_index(used, _BINS))
        self._entries = entries.take(bins)  # by seen cell

    def brightness(self) -> NDArray[np.uint8]:
        """Return each cell's bin of brightness, counted from 1. It is 0 where nothing was seen."""
        raster = np.zeros(self._seen.shape, dtype=np.uint8)
        raster[self._seen] = (self._bins[0] + 1).astype(np.uint8).take(self._entries)
        return raster

    def tones_of(self, cells: Raster) -> Tones:
        """Return the tones of those among some cells that were seen."""
        return np.asarray(self._tones.take(self._numbers[cells & self._seen], axis=1))

    def tones_at(self, where: Cells | tuple[slice, slice]) -> Tones:
        """Return the tones at an index of the raster. Those of unseen cells mean nothing."""
        return np.asarray(self._tones.take(self._numbers[where], axis=1))

    def values_at(self, values: Values, where: Cells) -> Values:
        """Return the same for a value of each colour."""
        return np.asarray(values.take(self._entries.take(self._numbers[where])))

    def cells_of(self, is_chosen: Choice) -> Raster:
        """Return the seen cells that have one of some colours."""
        cells = np.zeros_like(self._seen)
        cells[self._seen] = is_chosen.take(self._entries)
        return cells

    def density(self, tones: Tones) -> Values:
        """Return how common each colour is among some tones. A few say little."""
        if not tones.size:
            return np.zeros(self._bins.shape[1], dtype=np.float32)
        # Only the box round the tones is blurred. Its rim stays empty, and stands for all beyond.
        bins, rim = _bins(tones), _BLUR_REACH + 1
        first = bins.min(axis=1, keepdims=True) - rim
        box = tuple(bins.max(axis=1) + rim + 1 - first[:, 0])
        counts = np.bincount(np.ravel_multi_index(tuple(bins - first), box), None, math.prod(box))
        side = 2 * _BLUR_REACH + 1
        by_one_axis = blurred(counts.reshape(box[0], -1), _BLUR, (1, side))
        by_all = blurred(by_one_axis.reshape(-1, box[2]), _BLUR, (side, side))
        wanted = np.ravel_multi_index(tuple(self._bins - first), box, mode="clip")
        return np.asarray(by_all.take(wanted) / np.float32(tones.shape[1] + 10))


def _bins(tones: Tones) -> NDArray[np.intp]:
    return np.asarray((tones - _LEAST).clip(0, _BINS[0] - 1), dtype=np.intp)
