"""The free space round a place, kept from its depth images."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Points, Position, View
from citynav_bt.memory.polyline import distances_to_segment

CELL = math.radians(5)
CELLS = (36, 72)  # from straight up to straight down, and clockwise from south
MARGIN_M = 3.0  # a drone strays about this far from a straight leg
_SAMPLES = 64  # blocks along each side of a depth image: several to a cell


@dataclass(frozen=True, eq=False)
class Clearance:
    """The range to the nearest surface in each direction, and NaN where no camera looked."""

    position: Position
    ranges_m: NDArray[np.float16]

    @classmethod
    def of(cls, position: Position, views: Sequence[View]) -> "Clearance":
        ranges_m = np.full(CELLS, np.nan)
        for view in views:
            rays, depths = _nearest_in_blocks(view)
            np.fmin.at(ranges_m, _cells(rays), depths * np.linalg.norm(rays, axis=1))
        return cls(position, np.minimum(ranges_m, np.finfo(np.float16).max).astype(np.float16))

    def hides(self, target: Position) -> bool:
        """Whether a surface was seen between here and a target."""
        return self._range_toward(target) < math.dist(self.position, target)

    def allows(self, target: Position) -> bool:
        """Whether the straight line to a target was seen to be free, with a margin all round."""
        if not self._range_toward(target) > math.dist(self.position, target):
            return False
        known = ~np.isnan(self.ranges_m)
        surfaces = _DIRECTIONS[known] * self.ranges_m[known][:, None]
        span = np.subtract(target, self.position)
        return bool(distances_to_segment(surfaces, np.zeros(3), span).min() >= MARGIN_M)

    def _range_toward(self, target: Position) -> float:
        direction = np.subtract(target, self.position)
        return float(self.ranges_m[_cells(direction[None])][0])


def _nearest_in_blocks(view: View) -> tuple[Points, NDArray[np.float32]]:
    """Shrink a depth image, keeping each block's least depth so that no pole is lost."""
    height, width = view.depth.shape
    side = max(1, min(height, width) // _SAMPLES)
    tops, lefts = np.arange(0, height, side), np.arange(0, width, side)
    depths = np.fmin.reduceat(np.fmin.reduceat(view.depth, tops, axis=0), lefts, axis=1)
    rows, columns = np.meshgrid(tops + (side - 1) / 2, lefts + (side - 1) / 2, indexing="ij")
    return view.rays(rows.ravel(), columns.ravel()), depths.ravel()


def _cells(directions: Points) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    north, east, down = directions.T
    from_up = np.arctan2(np.hypot(north, east), -down)
    from_south = np.arctan2(east, north) + math.pi
    rows = np.minimum((from_up / CELL).astype(np.intp), CELLS[0] - 1)
    return rows, (from_south / CELL).astype(np.intp) % CELLS[1]


def _cell_directions() -> NDArray[np.float64]:
    from_up, from_south = (np.indices(CELLS) + 0.5) * CELL
    level = np.sin(from_up)
    return -np.stack([level * np.cos(from_south), level * np.sin(from_south), np.cos(from_up)], -1)


_DIRECTIONS = _cell_directions()
