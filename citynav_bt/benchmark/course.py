"""Where an instruction asks the drone to be, and not to be. The protocol `strict` judges by it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray

Outline = tuple[tuple[float, float], ...]  # x and y: a point, a line's ends, or a polygon's corners
Rows = NDArray[np.float64]  # x, y, z, and perhaps more


@dataclass(frozen=True)
class Zone:
    """All that lies within `reach_m` of an outline as seen from above, between two heights."""

    name: str
    outline: Outline
    reach_m: float = 0.0
    z_range: tuple[float, float] | None = None  # the highest first, as z is down. None is any
    hole: Outline = ()  # left out of it, as a thing is from the place beside that thing

    def covers(self, rows: Rows) -> NDArray[np.bool_]:
        """Return which rows are in it as seen from above."""
        within = self._aside_m(rows) <= self.reach_m
        if self.hole:
            within &= ~shapely.contains_xy(_figure(self.hole), rows[:, 0], rows[:, 1])
        return within

    def holds(self, rows: Rows) -> NDArray[np.bool_]:
        return np.asarray(self.covers(rows) & (self.too_high_m(rows) == 0))

    def too_high_m(self, rows: Rows) -> NDArray[np.float64]:
        """Return how far each row is above its heights. Below them is negative."""
        highest, lowest = self.z_range or (-np.inf, np.inf)
        return np.asarray(np.clip(rows[:, 2], highest, lowest) - rows[:, 2])

    def distances_m(self, rows: Rows) -> NDArray[np.float64]:
        """Return how far each row is from its outline and its heights, in 3D."""
        return np.hypot(self._aside_m(rows), self.too_high_m(rows))

    def _aside_m(self, rows: Rows) -> NDArray[np.float64]:
        return np.asarray(shapely.distance(self._figure, shapely.points(rows[:, :2])))

    @cached_property
    def _figure(self) -> shapely.Geometry:
        return _figure(self.outline)


@dataclass(frozen=True)
class Course:
    """Places to pass in order, the place to stop, and places never to enter."""

    goal: Zone
    passing: tuple[Zone, ...] = ()
    avoiding: tuple[Zone, ...] = ()


def _figure(outline: Outline) -> shapely.Geometry:
    if len(outline) == 1:
        return shapely.Point(outline[0])
    return shapely.LineString(outline) if len(outline) == 2 else shapely.Polygon(outline)
