"""Everything between the buildings: ground, roads, the river and its bridges, trees and cars."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise, product
from random import Random

import numpy as np
import shapely

from citynav_bt.sim.city import paints as p
from citynav_bt.sim.city.buildings import Lot
from citynav_bt.sim.city.grounds import LAYER_M, MODELS, SQUARE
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
    Node,
    Point,
    StreetPlan,
    distances_to_lines,
    heading_of,
    right_of,
    unit,
)
from citynav_bt.sim.city.style import Finish, Layout, Sights, Terrain
from citynav_bt.sim.city.things import Inventory, Thing
from citynav_bt.sim.city.vehicles import car, lorry

HORIZON_M = 4000.0
CARS = (
    Finish("white", p.WHITE),
    Finish("black", p.BLACK),
    Finish("silver", p.STEEL),
    Finish("grey", p.GREY),
    Finish("red", p.RED.shaded(0.8)),
    Finish("blue", p.BLUE.shaded(0.7)),
    Finish("grey", p.SLATE),
)
VEHICLES = {"car": car, "lorry": lorry}


def add_ground(
    inventory: Inventory,
    plan: StreetPlan,
    terrain: Terrain,
    landmarks: Sequence[Landmark],
    rng: Random,
) -> None:
    """Add the fields and hills, the blocks' yards and lawns, and the landmarks' squares."""
    parts = [patch(plan.centre + HORIZON_M * SQUARE, 0, terrain.fields)]
    for row, column in product(range(BLOCKS), repeat=2):
        outline = plan.outline((row, column))
        if (row, column) in plan.parks:
            parts.append(patch(outline, LAYER_M, terrain.lawn))
            parts += [_ribbon(outline[i::2], 1.5, 2 + i, p.SANDSTONE) for i in (0, 1)]
        elif plan.open_blocks.get((row, column)) == "pond":
            parts.append(patch(outline, LAYER_M, terrain.fields.shaded(1.08)))
        elif row != plan.river_row and rng.random() < terrain.paved_share:
            parts.append(patch(outline, LAYER_M, terrain.paving.shaded(rng.uniform(0.8, 0.92))))
    for landmark in landmarks:
        if not landmark.kind.afloat:
            parts.append(_disc(landmark.centre, landmark.radius_m + 5, 4, Paint(198, 186, 164)))
    for i in range(26):
        radius, height = rng.uniform(300, 520), rng.uniform(40, 130)
        slope = [(radius * r, height * z) for r, z in ((1, 0), (0.6, 0.55), (0.3, 0.9), (0, 1))]
        hill = lathe(slope, terrain.fields.shaded(0.8)).at(rng.uniform(1900, 2600))
        parts.append(hill.turned(math.tau * i / 26).at(*plan.centre))
    ground = inventory.add(join(*parts))
    inventory.things += [
        Thing("park", "", "wide", 0, ground, _within(plan, it)) for it in plan.parks
    ]


def add_river(inventory: Inventory, plan: StreetPlan, terrain: Terrain) -> None:
    half_m = plan.layout.river_half_m
    banks = _ribbon(plan.river, half_m + 2, 1, p.STONE)
    water = _ribbon(plan.river, half_m, 2, terrain.water)
    footprint = shapely.LineString(plan.river).buffer(half_m + 2, cap_style="flat")
    inventory.add_thing(join(banks, water), "river", "wide", footprint=footprint)


def add_roads(inventory: Inventory, plan: StreetPlan, terrain: Terrain) -> None:
    """Add all the roads as one thing, whose footprint has a hole for each block."""
    layers = (
        (plan.layout.kerb_half_m, 5, terrain.paving),
        (plan.layout.road_half_m, 6, terrain.road),
    )
    parts = [_disc(node, *layer) for node in plan.nodes.reshape(-1, 2) for layer in layers]
    for line in plan.street_lines:
        parts += [_ribbon(line, *layer) for layer in layers]
        parts.append(_along(line, _markings(plan.layout, math.dist(*line))))
    footprint = shapely.MultiLineString(list(plan.street_lines)).buffer(plan.layout.kerb_half_m)
    inventory.add_thing(join(*parts), "road", "wide", footprint=shapely.Polygon(footprint))


def add_bridges(inventory: Inventory, plan: StreetPlan, sights: Sights, rng: Random) -> None:
    """Add a bowstring bridge for each street across the river."""
    reach_m, side_m = plan.layout.river_half_m + 5, plan.layout.kerb_half_m
    for street, line in zip(plan.streets, plan.street_lines, strict=True):
        if not plan.is_bridge(*street):
            continue
        colour, paint = rng.choice(sights.bridges)
        bow = [(reach_m * t, side_m, 9 * (1 - t * t)) for t in np.linspace(-1, 1, 11)]
        side = join(
            *(beam(a, b, 0.9, paint) for a, b in pairwise(bow)),
            *(beam((x, y, 0), (x, y, z), 0.3, paint) for x, y, z in bow[1:-1]),
            box(2 * reach_m + 2, 0.8, 1.1, paint).at(y=side_m),
        )
        bridge = _along(line, mirrored(side).at(math.dist(*line) / 2))
        inventory.add_thing(bridge, "bridge", "plain", colour)


def add_grounds(inventory: Inventory, plan: StreetPlan) -> None:
    """Fill the open blocks that are not parks."""
    for block, use in plan.open_blocks.items():
        if use not in MODELS:
            continue
        room, corners = _within(plan, block), plan.outline(block)
        sides = (corners[[1, 3]] - corners[0] + corners[2] - corners[[3, 1]]) / 2
        longer, shorter = sorted(sides, key=lambda side: -math.hypot(*side))
        centre, along = corners.mean(axis=0), unit(longer)
        lot = Lot(centre, along, math.hypot(*longer), math.hypot(*shorter))
        while not room.contains(shapely.Polygon(lot.corners)):
            lot = Lot(centre, along, 0.96 * lot.length_m, 0.96 * lot.depth_m)
        model = MODELS[use](lot.length_m, lot.depth_m)
        inventory.add_thing(model.turned(heading_of(along)).at(*centre), use, "wide")


def add_vehicles(inventory: Inventory, plan: StreetPlan, sights: Sights, rng: Random) -> None:
    """Park vehicles on both sides of each street. They leave its middle free to take off from."""
    models = [(colour, car(paint)) for colour, paint in CARS]
    aside_m, clear_m = plan.layout.road_half_m - 2, _clear_of_junctions_m(plan.layout)
    chosen = _dry_streets(plan, len(sights.parked), rng)
    standing_out = dict(zip(chosen, sights.parked, strict=True))
    for number, line in enumerate(plan.street_lines):
        if number in standing_out:
            kind, (colour, paint) = standing_out[number]
            model = VEHICLES[kind](paint).at(math.dist(*line) / 2, aside_m + 0.5, 0.1)
            inventory.add_thing(_along(line, model), kind, "plain", colour)
            continue
        for lane in (line, line[::-1]):
            for x in range(clear_m, int(math.dist(*line)) - clear_m, 7):
                if rng.random() < 0.16:
                    colour, model = rng.choice(models)
                    parked = _along(lane, model.at(x, aside_m, 0.1))
                    inventory.add_thing(parked, "car", "ordinary", colour)


def add_tree_rows(inventory: Inventory, plan: StreetPlan, sights: Sights, rng: Random) -> None:
    """Line one side of a few streets with tall trees that stand close together."""
    trunk = lathe([(0.4, 0), (0.3, 4)], p.BROWN, sides=4)
    for number in _dry_streets(plan, sights.tree_rows, rng):
        line = plan.street_lines[number]
        crown = ball(2.4, p.LEAF.shaded(rng.uniform(0.85, 1.2)), 8).scaled((1, 1, 2.6))
        tree = join(trunk, crown.at(z=9)).scaled((1, 1, rng.uniform(0.85, 1.25)))
        count = min(int((math.dist(*line) - 2 * plan.layout.kerb_half_m) / 5.5), 9)
        row = join(*(tree.at(5.5 * (i - (count - 1) / 2)) for i in range(count)))
        placed = _along(line, row.at(math.dist(*line) / 2, -plan.layout.kerb_half_m))
        inventory.add_thing(placed, "row of trees", "plain")


def add_trees(
    inventory: Inventory,
    plan: StreetPlan,
    sights: Sights,
    landmarks: Sequence[Landmark],
    lots: Sequence[Lot],
    rng: Random,
) -> None:
    """Add trees along some streets, in the parks, and wherever else there is room."""
    kerb_m, scale = plan.layout.kerb_half_m, plan.layout.scale
    spots = _scatter(plan.centre, 520 * scale, round(900 * scale**2), rng)
    for park in plan.parks:
        spots += _scatter(plan.outline(park).mean(axis=0), 38 * scale, round(30 * scale**2), rng)
    for start, end in plan.street_lines:
        if rng.random() < sights.avenue_share:
            along = unit(end - start)
            for x, side in product(range(18, int(math.dist(start, end)) - 14, 15), (-1, 1)):
                spots.append(start + along * x + right_of(along) * side * kerb_m)
    points = np.array(spots)
    free = distances_to_lines(points, plan.street_lines) > kerb_m - 0.5
    free &= distances_to_lines(points, plan.river_lines) > plan.layout.river_half_m + 4
    for block in plan.open_blocks.keys() - plan.parks:
        free &= ~shapely.contains_xy(shapely.Polygon(plan.outline(block)), *points.T)
    for lot in lots:
        free &= lot.distances_to(points) > 2
    for landmark in landmarks:
        clear_m = landmark.radius_m + sights.square_m + 1
        free &= np.linalg.norm(points - landmark.centre, axis=1) > clear_m
    for point in points[free]:
        model = rng.choice(_tree_models()).scaled(rng.uniform(0.75, 1.15))
        tree = model.turned(rng.uniform(0, math.tau)).at(*point)
        inventory.add_thing(tree, "tree", "ordinary")


def _within(plan: StreetPlan, block: Node) -> shapely.Polygon:
    """Return the part of a block that lies inside its pavements."""
    return shapely.Polygon(plan.outline(block)).buffer(-plan.layout.kerb_half_m)


def _dry_streets(plan: StreetPlan, count: int, rng: Random) -> list[int]:
    """Return the numbers of some streets that are not bridges."""
    dry = [number for number, street in enumerate(plan.streets) if not plan.is_bridge(*street)]
    return rng.sample(dry, count)


def _clear_of_junctions_m(layout: Layout) -> int:
    return int(layout.kerb_half_m + 8.5)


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


def _markings(layout: Layout, length_m: float) -> Shape:
    """Return the centre line and zebra crossings of a street that runs along x."""
    square = np.pad(SQUARE, ((0, 0), (0, 1)))
    first_m, crossing_m = _clear_of_junctions_m(layout), layout.kerb_half_m + 2.5
    outermost = int(layout.road_half_m / 1.5) - 1
    dashes = [
        square * (1.5, 0.15, 0) + (x, 0, 0) for x in range(first_m, int(length_m) + 2 - first_m, 7)
    ]
    stripes = [
        square * (1.5, 0.35, 0) + (x, 1.5 * y, 0)
        for x in (crossing_m, length_m - crossing_m)
        for y in range(-outermost, outermost + 1)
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
