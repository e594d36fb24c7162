"""Everything between the buildings: ground, roads, the river and its bridges, trees and cars."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise, product
from random import Random

import numpy as np

from citynav_bt.sim.city import paints as p
from citynav_bt.sim.city.buildings import Lot
from citynav_bt.sim.city.shapes import (
    Paint,
    Shape,
    ball,
    beam,
    box,
    cone,
    join,
    lathe,
    mirrored,
    patch,
    quads,
)
from citynav_bt.sim.city.sites import Landmark
from citynav_bt.sim.city.streets import (
    BLOCKS,
    KERB_HALF_M,
    RIVER_HALF_M,
    ROAD_HALF_M,
    Point,
    StreetPlan,
    distances_to_lines,
    heading_of,
    right_of,
    unit,
)
from citynav_bt.sim.city.vehicles import car

LAYER_M = 0.015  # flat things lie this far above one another, so that a ray tells them apart
HORIZON_M = 4000.0
SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
CAR_PAINTS = (p.WHITE, p.BLACK, p.STEEL, p.GREY, p.RED.shaded(0.8), p.BLUE.shaded(0.7), p.SLATE)


def ground(plan: StreetPlan, landmarks: Sequence[Landmark], rng: Random) -> Shape:
    """Return the fields and hills, the blocks' yards and lawns, and the landmarks' squares."""
    parts = [patch(plan.centre + HORIZON_M * SQUARE, 0, p.GRASS)]
    for row, column in product(range(BLOCKS), repeat=2):
        outline = plan.outline((row, column))
        if (row, column) in plan.parks:
            parts.append(patch(outline, LAYER_M, p.GRASS.shaded(1.1)))
            parts += [_ribbon(outline[i::2], 1.5, 2 + i, p.SANDSTONE) for i in (0, 1)]
        elif row != plan.river_row and rng.random() < 0.6:
            parts.append(patch(outline, LAYER_M, p.PAVING.shaded(rng.uniform(0.8, 0.92))))
    for landmark in landmarks:
        if not landmark.kind.afloat:
            parts.append(_disc(landmark.centre, landmark.radius_m + 5, 4, Paint(198, 186, 164)))
    for i in range(26):
        radius, height = rng.uniform(300, 520), rng.uniform(40, 130)
        slope = [(radius * r, height * z) for r, z in ((1, 0), (0.6, 0.55), (0.3, 0.9), (0, 1))]
        hill = lathe(slope, p.GRASS.shaded(0.8)).at(rng.uniform(1900, 2600))
        parts.append(hill.turned(math.tau * i / 26).at(*plan.centre))
    return join(*parts)


def river(plan: StreetPlan) -> Shape:
    banks = _ribbon(plan.river, RIVER_HALF_M + 2, 1, p.STONE)
    return join(banks, _ribbon(plan.river, RIVER_HALF_M, 2, p.RIVER))


def roads(plan: StreetPlan) -> Shape:
    parts = []
    for node in plan.nodes.reshape(-1, 2):
        parts += [_disc(node, KERB_HALF_M, 5, p.PAVING), _disc(node, ROAD_HALF_M, 6, p.ASPHALT)]
    for line in plan.street_lines:
        parts += [_ribbon(line, KERB_HALF_M, 5, p.PAVING), _ribbon(line, ROAD_HALF_M, 6, p.ASPHALT)]
        parts.append(_along(line, _markings(math.dist(*line))))
    return join(*parts)


def bridges(plan: StreetPlan, rng: Random) -> Iterator[Shape]:
    """Yield a bowstring bridge for each street across the river."""
    for street, line in zip(plan.streets, plan.street_lines, strict=True):
        if not plan.is_bridge(*street):
            continue
        paint = rng.choice([p.WHITE, p.RED.shaded(0.8), p.GREEN.shaded(0.7), p.STEEL])
        bow = [(26.0 * t, KERB_HALF_M, 9 * (1 - t * t)) for t in np.linspace(-1, 1, 11)]
        side = join(
            *(beam(a, b, 0.9, paint) for a, b in pairwise(bow)),
            *(beam((x, y, 0), (x, y, z), 0.3, paint) for x, y, z in bow[1:-1]),
            box(54, 0.8, 1.1, paint).at(y=KERB_HALF_M),
        )
        yield _along(line, mirrored(side).at(math.dist(*line) / 2))


def cars(plan: StreetPlan, rng: Random) -> Iterator[Shape]:
    """Yield cars on both sides of each street. They leave its middle free to take off from."""
    models = [car(paint) for paint in CAR_PAINTS]
    for line in plan.street_lines:
        for lane in (line, line[::-1]):
            for x in range(18, int(math.dist(*line)) - 18, 7):
                if rng.random() < 0.16:
                    yield _along(lane, rng.choice(models).at(x, 4, 0.1))


def trees(
    plan: StreetPlan, landmarks: Sequence[Landmark], lots: Sequence[Lot], rng: Random
) -> Iterator[Shape]:
    """Yield trees along some streets, in the parks, and wherever else there is room."""
    spots = _scatter(plan.centre, 520, 900, rng)
    for park in sorted(plan.parks):
        spots += _scatter(plan.outline(park).mean(axis=0), 38, 30, rng)
    for start, end in plan.street_lines:
        if rng.random() < 0.45:
            along = unit(end - start)
            for x, side in product(range(18, int(math.dist(start, end)) - 14, 15), (-1, 1)):
                spots.append(start + along * x + right_of(along) * side * KERB_HALF_M)
    points = np.array(spots)
    free = distances_to_lines(points, plan.street_lines) > KERB_HALF_M - 0.5
    free &= distances_to_lines(points, plan.river_lines) > RIVER_HALF_M + 4
    for lot in lots:
        free &= lot.distances_to(points) > 2
    for landmark in landmarks:
        free &= np.linalg.norm(points - landmark.centre, axis=1) > landmark.radius_m + 14
    for point in points[free]:
        model = rng.choice(_tree_models()).scaled(rng.uniform(0.75, 1.15))
        yield model.turned(rng.uniform(0, math.tau)).at(*point)


def _scatter(centre: Point, reach_m: float, count: int, rng: Random) -> list[Point]:
    offsets = [rng.uniform(-reach_m, reach_m) for _ in range(2 * count)]
    return list(centre + np.reshape(offsets, (count, 2)))


@cache
def _tree_models() -> tuple[Shape, ...]:
    trunk = lathe([(0.35, 0), (0.25, 4)], p.BROWN, sides=4)
    clumps = ((2.7, 0, 0, 6.2), (2, 1.6, 0.6, 4.8), (2.1, -1.2, -1.1, 5))
    leaves = (p.LEAF, p.LEAF.shaded(1.25), Paint(104, 136, 52, 0.45), p.LEAF.shaded(0.85))
    broad = [
        join(trunk, *(ball(radius, leaf, 7).at(x, y, z) for radius, x, y, z in clumps))
        for leaf in leaves
    ]
    return (*broad, join(trunk, cone(2.4, 7.5, p.LEAF.shaded(0.7), 8).at(z=2)))


def _markings(length_m: float) -> Shape:
    """Return the centre line and zebra crossings of a street that runs along x."""
    square = np.pad(SQUARE, ((0, 0), (0, 1)))
    dashes = [square * (1.5, 0.15, 0) + (x, 0, 0) for x in range(18, int(length_m) - 16, 7)]
    stripes = [
        square * (1.5, 0.35, 0) + (x, 1.5 * y, 0) for x in (12, length_m - 12) for y in range(-3, 4)
    ]
    return quads(dashes + stripes, p.WHITE.shaded(0.9)).at(z=7 * LAYER_M)


def _along(line: Point, shape: Shape) -> Shape:
    """Return a shape with its x axis laid along a line."""
    return shape.turned(heading_of(line[1] - line[0])).at(*line[0])


def _disc(centre: Point, radius_m: float, layer: int, paint: Paint) -> Shape:
    angles = np.arange(16) * math.tau / 16
    rim = radius_m * np.column_stack([np.cos(angles), np.sin(angles)])
    return patch(centre + rim, layer * LAYER_M, paint)


def _ribbon(line: Point, half_width_m: float, layer: int, paint: Paint) -> Shape:
    tangents = np.gradient(line, axis=0)
    sideways = np.array([right_of(unit(tangents[row])) for row in range(len(line))])
    left, right = line - sideways * half_width_m, line + sideways * half_width_m
    flat = np.stack([left[:-1], left[1:], right[1:], right[:-1]], axis=1)
    return quads(np.pad(flat, ((0, 0), (0, 0), (0, 1))), paint).at(z=layer * LAYER_M)
