"""Ordinary buildings: their models, and the lots along the streets that they fill."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from random import Random

import numpy as np
import shapely

from citynav_bt.sim.city import paints as p
from citynav_bt.sim.city.shapes import Paint, Shape, box, cone, gable, join, quads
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
from citynav_bt.sim.city.style import Finish, Style
from citynav_bt.sim.city.things import Inventory

STOREY_M = 3.4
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
WINDOW = Paint(70, 88, 108, 0)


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
        reach_m = sum(math.hypot(lot.length_m, lot.depth_m) / 2 for lot in (self, other))
        if math.dist(self.centre, other.centre) > reach_m:
            return False
        axes = np.array([self.along, right_of(self.along), other.along, right_of(other.along)])
        mine, theirs = self.corners @ axes.T, other.corners @ axes.T
        return bool(((mine.min(0) < theirs.max(0)) & (theirs.min(0) < mine.max(0))).all())


def plan_lots(
    plan: StreetPlan, style: Style, landmarks: Sequence[Landmark], rng: Random
) -> list[Lot]:
    """Line each block with lots that keep clear of streets, landmarks and one another."""
    centres = np.array([landmark.centre for landmark in landmarks])
    squares_m = np.array([landmark.radius_m + style.sights.square_m for landmark in landmarks])
    streets = plan.street_lines
    lots: list[Lot] = []
    for row, column in product(range(BLOCKS), repeat=2):
        if row == plan.river_row or (row, column) in plan.open_blocks:
            continue
        in_block: list[Lot] = []
        for lot in _frontage(plan.outline((row, column)), style, in_block, rng):
            if (lot.distances_to(centres) < squares_m).any():
                continue
            if any(lot.overlaps(other) for other in in_block):
                continue
            if distances_to_lines(lot.corners, streets).min() >= plan.layout.building_line_m - 2:
                in_block.append(lot)
        lots += in_block
    return lots


def _frontage(outline: Point, style: Style, taken: Sequence[Lot], rng: Random) -> Iterator[Lot]:
    """Yield candidate lots along each side of a block, and then in its middle.

    A lot that the caller does not add to `taken` is followed by one a little further along.
    """
    line_m, sizes = style.layout.building_line_m, style.architecture
    for start, end in zip(outline, np.roll(outline, -1, axis=0), strict=True):
        along = unit(end - start)
        used_m = line_m
        while (room_m := math.dist(start, end) - line_m - used_m) > 10:
            length_m = min(rng.uniform(*sizes.length_m), room_m)
            depth_m = rng.uniform(*sizes.depth_m)
            inward = right_of(along) * (line_m + depth_m / 2)
            lot = Lot(start + along * (used_m + length_m / 2) + inward, along, length_m, depth_m)
            yield lot
            used_m += length_m + rng.uniform(0.5, 3) if lot in taken else 4
    for length_m, depth_m in ((28, 24), (18, 14)):
        yield Lot(outline.mean(axis=0), unit(outline[1] - outline[0]), length_m, depth_m)


def add_buildings(
    inventory: Inventory, lots: Sequence[Lot], style: Style, downtown: Point, rng: Random
) -> None:
    """Build on every lot. Ordinary buildings are taller near the middle of downtown."""
    accents = _accents(lots, style, rng)
    sizes = style.architecture
    for lot in lots:
        if lot in accents:
            colour, wall = accents[lot]
            storeys = max(round(sizes.storeys[1]), 5) + rng.randint(0, 2)
            model = _accented(lot, storeys, wall, rng)
        else:
            density = math.exp(-((math.dist(lot.centre, downtown) / 170 / style.layout.scale) ** 2))
            storeys = round(
                rng.uniform(*sizes.storeys) + sizes.downtown_storeys * density * rng.random()
            )
            colour, wall = rng.choice(style.palette.walls)
            model = _ordinary(lot, storeys, wall, style, rng)
        inventory.add_thing(
            model.turned(heading_of(lot.along)).at(*lot.centre),
            "building",
            "plain" if lot in accents else "ordinary",
            colour,
            footprint=shapely.Polygon(lot.corners),
            flat_roof=lot in accents,
        )


def _accents(lots: Sequence[Lot], style: Style, rng: Random) -> dict[Lot, Finish]:
    """Give each accent to two large lots that lie far apart."""
    large = sorted(lots, key=lambda lot: -min(lot.length_m, lot.depth_m))[: len(lots) // 3]
    chosen: dict[Lot, Finish] = {}
    for finish in style.palette.accents * 2:
        apart_m = {True: 280 * style.layout.scale, False: 60}  # by whether they are alike
        for lot in rng.sample(large, len(large)):
            if all(
                math.dist(lot.centre, other.centre) > apart_m[finish == its]
                for other, its in chosen.items()
            ):
                chosen[lot] = finish
                break
    return chosen


def _accented(lot: Lot, storeys: int, wall: Paint, rng: Random) -> Shape:
    """Return a building in one colour, with small windows and a bare roof."""
    length, depth, height = lot.length_m, lot.depth_m, storeys * STOREY_M + 1
    return join(
        box(length, depth, height, wall),
        _windows(lot, storeys, (0.42, 0.45), WINDOW, rng),
        box(length + 0.6, depth + 0.6, 0.5, wall.shaded(0.88)).at(z=height),
    )


def _ordinary(lot: Lot, storeys: int, wall: Paint, style: Style, rng: Random) -> Shape:
    length, depth, height = lot.length_m, lot.depth_m, storeys * STOREY_M + 1
    if storeys > 9 and rng.random() < 0.6:
        windows = _windows(lot, storeys, (0.92, 0.8), rng.choice(style.palette.glass), rng)
    else:
        pane = rng.choice([(0.45, 0.55), (0.6, 0.5), (0.85, 0.45)])
        windows = _windows(lot, storeys, pane, WINDOW, rng)
    shapes = style.architecture
    if storeys <= 5 and rng.random() < shapes.pitched_share:
        pitched = _hipped if shapes.hipped else gable
        roof = pitched(length + 0.8, depth + 0.8, depth * 0.28, rng.choice(style.palette.roofs))
    elif shapes.stepped_share and rng.random() < shapes.stepped_share:
        tier = Lot(lot.centre, lot.along, 0.6 * length, 0.6 * depth)
        roof = join(
            _flat_roof(length, depth, wall, rng),
            box(tier.length_m, tier.depth_m, 2 * STOREY_M + 1, wall),
            _windows(tier, 2, (0.6, 0.5), WINDOW, rng),
        )
    else:
        roof = _flat_roof(length, depth, wall, rng)
    return join(box(length, depth, height, wall), windows, roof.at(z=height))


def _hipped(length: float, width: float, height: float, paint: Paint) -> Shape:
    return cone(math.sqrt(0.5), 1, paint, sides=4).scaled((length, width, height))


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
