"""Ordinary buildings: their models, and the lots along the streets that they fill."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from random import Random

import numpy as np

from citynav_bt.sim.city import paints as p
from citynav_bt.sim.city.shapes import Paint, Shape, box, gable, join, quads
from citynav_bt.sim.city.sites import Landmark
from citynav_bt.sim.city.streets import (
    BLOCKS,
    Point,
    StreetPlan,
    distances_to_lines,
    heading_of,
    right_of,
    unit,
)

STOREY_M = 3.4
BUILDING_LINE_M = 13.0  # from the middle of the street
SQUARE_M = 13.0  # left open round a landmark
WALLS = (
    Paint(224, 212, 188),
    Paint(204, 180, 146),
    Paint(172, 104, 82, 0.08),
    Paint(142, 96, 78, 0.08),
    Paint(188, 190, 194),
    Paint(226, 224, 218),
    Paint(146, 160, 176),
    Paint(214, 190, 132),
    Paint(160, 176, 156),
    Paint(206, 160, 142),
    Paint(122, 126, 134),
)
CURTAIN_GLASS = (Paint(84, 128, 164, 0), Paint(72, 120, 128, 0), Paint(60, 80, 112, 0))


@dataclass(frozen=True, eq=False)
class Lot:
    """The rectangle that a building stands on."""

    centre: Point
    along: Point  # the unit direction of its length
    length_m: float
    depth_m: float

    @cached_property
    def corners(self) -> Point:
        signs = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        half_axes = np.array([self.along * self.length_m, right_of(self.along) * self.depth_m]) / 2
        return np.asarray(self.centre + signs @ half_axes)

    def distances_to(self, points: Point) -> Point:
        axes = np.array([self.along, right_of(self.along)])
        beyond = np.abs((points - self.centre) @ axes.T) - (self.length_m / 2, self.depth_m / 2)
        return np.asarray(np.linalg.norm(np.maximum(beyond, 0), axis=-1))

    def overlaps(self, other: "Lot") -> bool:
        if math.dist(self.centre, other.centre) > 40:
            return False
        axes = np.array([self.along, right_of(self.along), other.along, right_of(other.along)])
        mine, theirs = self.corners @ axes.T, other.corners @ axes.T
        return bool(((mine.min(0) < theirs.max(0)) & (theirs.min(0) < mine.max(0))).all())


def plan_lots(plan: StreetPlan, landmarks: Sequence[Landmark], rng: Random) -> list[Lot]:
    """Line each block with lots that keep clear of streets, landmarks and one another."""
    centres = np.array([landmark.centre for landmark in landmarks])
    squares_m = np.array([landmark.radius_m + SQUARE_M for landmark in landmarks])
    streets = plan.street_lines
    lots: list[Lot] = []
    for row, column in product(range(BLOCKS), repeat=2):
        if row == plan.river_row or (row, column) in plan.parks:
            continue
        in_block: list[Lot] = []
        for lot in _frontage(plan.outline((row, column)), in_block, rng):
            if (lot.distances_to(centres) < squares_m).any():
                continue
            if any(lot.overlaps(other) for other in in_block):
                continue
            if distances_to_lines(lot.corners, streets).min() >= BUILDING_LINE_M - 2:
                in_block.append(lot)
        lots += in_block
    return lots


def _frontage(outline: Point, taken: Sequence[Lot], rng: Random) -> Iterator[Lot]:
    """Yield candidate lots along each side of a block, and then in its middle.

    A lot that the caller does not add to `taken` is followed by one a little further along.
    """
    for start, end in zip(outline, np.roll(outline, -1, axis=0), strict=True):
        along = unit(end - start)
        used_m = BUILDING_LINE_M
        while (room_m := math.dist(start, end) - BUILDING_LINE_M - used_m) > 10:
            length_m, depth_m = min(rng.uniform(13, 26), room_m), rng.uniform(13, 20)
            inward = right_of(along) * (BUILDING_LINE_M + depth_m / 2)
            lot = Lot(start + along * (used_m + length_m / 2) + inward, along, length_m, depth_m)
            yield lot
            used_m += length_m + rng.uniform(0.5, 3) if lot in taken else 4
    for length_m, depth_m in ((28, 24), (18, 14)):
        yield Lot(outline.mean(axis=0), unit(outline[1] - outline[0]), length_m, depth_m)


def building(lot: Lot, downtown: Point, rng: Random) -> Shape:
    """Return a building for a lot. They are taller near the middle of downtown."""
    density = math.exp(-((math.dist(lot.centre, downtown) / 170) ** 2))
    storeys = round(rng.uniform(3, 9.5) + 10 * density * rng.random())
    length, depth, height = lot.length_m, lot.depth_m, storeys * STOREY_M + 1
    wall = rng.choice(WALLS)
    if storeys > 9 and rng.random() < 0.6:
        windows = _windows(lot, storeys, (0.92, 0.8), rng.choice(CURTAIN_GLASS), rng)
    else:
        pane = rng.choice([(0.45, 0.55), (0.6, 0.5), (0.85, 0.45)])
        windows = _windows(lot, storeys, pane, Paint(70, 88, 108, 0), rng)
    if storeys <= 5 and rng.random() < 0.7:
        roof = gable(length + 0.8, depth + 0.8, depth * 0.28, rng.choice([p.TILE, p.SLATE]))
    else:
        roof = _flat_roof(length, depth, wall, rng)
    model = join(box(length, depth, height, wall), windows, roof.at(z=height))
    return model.turned(heading_of(lot.along)).at(*lot.centre)


def _flat_roof(length: float, depth: float, wall: Paint, rng: Random) -> Shape:
    plant = box(rng.uniform(3, 6), rng.uniform(3, 5), rng.uniform(2, 3), wall.shaded(0.9))
    return join(
        box(length + 0.6, depth + 0.6, 0.5, wall.shaded(0.85)),
        box(length - 1, depth - 1, 0.55, p.ASPHALT.shaded(rng.uniform(1.2, 2))),
        plant.at(rng.uniform(-0.2, 0.2) * length, rng.uniform(-0.2, 0.2) * depth),
    )


def _windows(lot: Lot, storeys: int, pane: tuple[float, float], glass: Paint, rng: Random) -> Shape:
    """Return the windows of all four walls. A pane fills a share of its bay and its storey."""
    walls = []
    spans = (lot.length_m, lot.depth_m)
    for axis in (0, 1):
        bays = round(spans[axis] / 3.6)
        sideways = np.arange(bays)[:, None] + 0.5 + np.array([-1, 1, 1, -1]) * pane[0] / 2
        upward = np.arange(storeys)[:, None] + 0.6 + np.array([-1, -1, 1, 1]) * pane[1] / 2
        corners = np.empty((2, storeys, bays, 4, 3))
        corners[..., axis] = (sideways / bays - 0.5) * spans[axis]
        corners[..., 1 - axis] = np.reshape([-1, 1], (2, 1, 1, 1)) * (spans[1 - axis] / 2 + 0.05)
        corners[..., 2] = upward[:, None] * STOREY_M
        walls.append(corners.reshape(-1, 4, 3))
    panes = np.concatenate(walls)
    glints = np.frombuffer(rng.randbytes(len(panes)), dtype=np.uint8) / 255
    return quads(panes, np.outer(0.8 + 0.6 * glints**3, glass))
