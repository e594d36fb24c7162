"""The lines of a skeleton. A spot is a complex number here: north, and east as the imaginary part.

Tracing asks thousands of small questions of them, which arrays of two would answer slowly.
"""

import cmath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from citynav_bt.perception.ground import Floats, Mosaic, Raster

Spots = NDArray[np.complex128]

ARM_M = 20.0  # a heading is taken over this length


@dataclass(frozen=True, eq=False)
class Strand:
    """A line between two forks or ends."""

    spots: Spots
    reached_m: Floats  # by spot
    start: complex
    end: complex
    length_m: float

    @cached_property
    def reversed(self) -> "Strand":
        reached_m = self.length_m - self.reached_m[::-1]
        return Strand(self.spots[::-1], reached_m, self.end, self.start, self.length_m)

    def along(self, distances_m: Floats) -> Spots:
        """Return the spots at some distances, or the end."""
        return np.asarray(np.interp(distances_m, self.reached_m, self.spots))

    def at(self, distance_m: float) -> complex:
        return complex(np.interp(distance_m, self.reached_m, self.spots))

    def heading(self, from_m: float = 0.0) -> float:
        """Return the direction in which it leaves its start."""
        from_m = min(from_m, self.length_m / 3)
        return cmath.phase(self.at(from_m + ARM_M) - self.at(from_m))


def as_pairs(spots: Spots) -> Floats:
    """Return spots as north and east, along a last axis."""
    return np.ascontiguousarray(spots).view(np.float64).reshape(*spots.shape, 2)


def strands_of(skeleton: Raster, mosaic: Mosaic) -> list[Strand]:
    """Its rim must be empty."""
    ends = _neighbours(skeleton).ravel()
    cells = np.column_stack(np.divmod(ends, skeleton.shape[1]))
    spots = mosaic.spots(cells).view(np.complex128).ravel()
    return [_strand(spots.take([*chain, chain[-1] ^ 1])) for chain in _chains(ends)]


def joined(strands: Sequence[Strand]) -> list[Strand]:
    """Join the strands that meet two by two."""
    arms = [arm for strand in strands for arm in (strand, strand.reversed)]
    whole = []
    for first, *rest in _chains(np.array([arm.start for arm in arms])):
        parts = [arms[first].spots, *(arms[number].spots[1:] for number in rest)]
        whole.append(_strand(np.concatenate(parts)) if rest else arms[first])
    return whole


def arms_of(strands: Iterable[Strand]) -> dict[complex, list[Strand]]:
    """Return the strands that leave each end."""
    arms = defaultdict(list)
    for strand in strands:
        arms[strand.start].append(strand)
        arms[strand.end].append(strand.reversed)
    return arms


def _neighbours(skeleton: Raster) -> NDArray[np.intp]:
    """Return each pair of neighbouring cells, but for diagonals that two others already join."""
    cells, north = np.flatnonzero(skeleton), skeleton.shape[1]
    has = {step: skeleton.take(cells + step) for step in (-1, 1, north - 1, north, north + 1)}
    joins = {1: has[1], north: has[north]}
    joins |= {north + east: has[north + east] & ~has[north] & ~has[east] for east in (-1, 1)}
    return np.concatenate([cells[it, None] + (0, step) for step, it in joins.items()])


def _chains(ends: NDArray[np.number]) -> Iterator[list[int]]:
    """Yield the runs of pieces that meet two by two, as the ends by which the pieces are entered.

    The ends of a piece are listed together, so `end ^ 1` is its other end.
    """
    _, places, counts = np.unique(ends, return_inverse=True, return_counts=True)
    is_joint = counts[places] == 2
    numbers = np.arange(len(ends))
    partners = np.bincount(places, numbers)[places].astype(np.intp) - numbers
    onward = np.where(is_joint, partners, -1)[numbers ^ 1].tolist()
    is_used = [False] * (len(ends) // 2)
    for end in np.argsort(is_joint, kind="stable").tolist():  # only a ring is entered at a joint
        chain, entry = [], end
        while entry >= 0 and not is_used[entry // 2]:
            is_used[entry // 2] = True
            chain.append(entry)
            entry = onward[entry]
        if chain:
            yield chain


def _strand(spots: Spots) -> Strand:
    reached_m = np.zeros(len(spots))
    np.abs(spots[1:] - spots[:-1]).cumsum(out=reached_m[1:])
    return Strand(spots, reached_m, spots.item(0), spots.item(-1), reached_m.item(-1))
