"""What truly stands in a city. For evaluators, oracles and tests: no agent may see it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import shapely

from citynav_bt.sim.city.shapes import Shape
from citynav_bt.sim.city.streets import Point

# A `plain` thing stands out from its like by its colour, and an `ordinary` one does not.
Sort = Literal["landmark", "plain", "wide", "ordinary"]


@dataclass(frozen=True, eq=False)
class Thing:
    """Something that a person could point at and name."""

    kind: str
    colour: str  # empty where it goes unnamed
    sort: Sort
    top_m: float  # above the ground
    object_id: int  # as in a frame's `object_ids`. A park shares the ground's
    _extent: Point | shapely.Polygon  # points stand for their convex hull
    flat_roof: bool = False  # level and bare at `top_m`, so that a drone can land on it

    @property
    def name(self) -> str:
        return f"{self.colour} {self.kind}".strip()

    @cached_property
    def footprint(self) -> shapely.Polygon:
        """What it covers, in x and y."""
        if isinstance(self._extent, shapely.Polygon):
            return self._extent
        return shapely.Polygon(
            shapely.get_coordinates(shapely.LineString(self._extent).convex_hull)
        )

    @cached_property
    def centre(self) -> Point:
        return np.asarray(shapely.get_coordinates(self.footprint.centroid)[0])

    @cached_property
    def radius_m(self) -> float:
        rim = shapely.get_coordinates(self.footprint)
        return float(np.linalg.norm(rim - self.centre, axis=1).max())

    def gap_m(self, point: Point) -> float:
        """Return how far over the ground a point is from it: 0 over it."""
        return float(self.footprint.distance(shapely.Point(point)))

    def __repr__(self) -> str:
        return f"Thing({self.name} at {self.centre[0]:.0f}, {self.centre[1]:.0f})"


class Inventory:
    """Collects a city's objects as they are built, and the things that they are."""

    def __init__(self) -> None:
        self.objects: list[Shape] = []
        self.things: list[Thing] = []

    def add(self, shape: Shape) -> int:
        """Add an object that has no name, and return its id."""
        self.objects.append(shape)
        return len(self.objects)

    def add_thing(
        self,
        shape: Shape,
        kind: str,
        sort: Sort,
        colour: str = "",
        *,
        footprint: shapely.Polygon | None = None,
        flat_roof: bool = False,
    ) -> None:
        """Add an object that is one thing. Its footprint is its convex hull, unless given."""
        extent = footprint or shape.corners[..., :2].reshape(-1, 2)
        number = self.add(shape)
        self.things.append(Thing(kind, colour, sort, shape.height_m, number, extent, flat_roof))
