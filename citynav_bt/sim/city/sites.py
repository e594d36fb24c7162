"""Chooses a city's landmarks, and for each a street corner, a mooring or a place in a row."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from random import Random

import numpy as np
import shapely

from citynav_bt.sim.city.kinds import Kind, model_of
from citynav_bt.sim.city.shapes import Shape
from citynav_bt.sim.city.streets import (
    BLOCKS,
    Node,
    Point,
    StreetPlan,
    corners_of,
    distances_to_lines,
    heading_of,
    right_of,
    unit,
)
from citynav_bt.sim.city.style import Sights

LANDMARK_COUNT = 40
SPACING_M = 58.0
SAME_KIND_SPACING_M = 150.0
ROW_GAP_M = (46.0, 64.0)  # between the middles of like things
ROW_SIZES = (0.66, 0.96, 1.38)  # a pair has the first and the last
ROW_KINDS = (
    *("water tower", "silo", "chimney", "radio tower", "obelisk", "windmill", "crane"),
    *("palm tree", "statue", "pyramid", "lighthouse", "pagoda", "rocket"),
)


@dataclass(frozen=True, eq=False)
class Landmark:
    """One landmark, which stands by a junction."""

    kind: Kind
    colour: str  # empty where the kind's colour goes unnamed
    node: Node
    centre: Point
    yaw: float
    size: tuple[float, float, float] = (1, 1, 1)  # factors on its kind's model

    @cached_property
    def name(self) -> str:
        return f"{self.colour} {self.kind.name}".strip()

    @property
    def model(self) -> Shape:
        return model_of(self.kind, self.colour).scaled(self.size)

    @cached_property
    def radius_m(self) -> float:
        return self.model.radius_m

    @cached_property
    def height_m(self) -> float:
        return self.model.height_m

    @property
    def shape(self) -> Shape:
        return self.model.turned(self.yaw).at(*self.centre)


def place_landmarks(plan: StreetPlan, sights: Sights, rng: Random) -> tuple[Landmark, ...]:
    """Place the rows of like things, every other kind once, and then some of those again."""
    placed: list[Landmark] = []
    for_rows = [kind for kind in sights.kinds if kind.name in ROW_KINDS]
    for count, kind in zip(sights.groups, rng.sample(for_rows, len(sights.groups)), strict=True):
        placed += _row(plan, sights, kind, count, placed, rng)
    kinds = [kind for kind in sights.kinds if all(kind != other.kind for other in placed)]
    if sights.groups:  # a small town has no room for every kind
        rng.shuffle(kinds)
    for kind in kinds + rng.sample(kinds, len(kinds)):
        loose = Landmark(kind, rng.choice(kind.colours), (0, 0), plan.centre, 0, _size(sights))
        candidates = _moorings(plan) if kind.afloat else _corners(plan)
        for node, block in rng.sample(candidates, len(candidates)):
            if any(other.node == node for other in placed):
                continue
            landmark = _stand(plan, loose, node, block)
            if all(_far_enough(landmark, other) for other in placed):
                placed.append(landmark)
                break
        if len(placed) == LANDMARK_COUNT:
            break
    return tuple(placed)


def _size(sights: Sights, factor: float = 1) -> tuple[float, float, float]:
    scale = sights.scale * factor
    return (scale, scale, scale * sights.stretch)


def _row(
    plan: StreetPlan,
    sights: Sights,
    kind: Kind,
    count: int,
    placed: Sequence[Landmark],
    rng: Random,
) -> list[Landmark]:
    """Return like things of plainly different sizes along a street, if there is room."""
    colour = rng.choice(kind.colours)
    factors = rng.sample(ROW_SIZES if count == len(ROW_SIZES) else ROW_SIZES[::2], count)
    loose = [Landmark(kind, colour, (0, 0), plan.centre, 0, _size(sights, by)) for by in factors]
    built = shapely.union_all([shapely.Polygon(plan.outline(block)) for block in _sites(plan)])
    streets = plan.street_lines
    for _ in range(300):
        start, end = streets[rng.randrange(len(streets))][:: rng.choice([1, -1])]
        along = unit(end - start)
        first_m, gap_m = rng.uniform(0, math.dist(start, end)), rng.uniform(*ROW_GAP_M)
        row = []
        for number, landmark in enumerate(loose):
            clear_m = plan.layout.kerb_half_m + landmark.radius_m
            centre = start + along * (first_m + number * gap_m) + right_of(along) * (clear_m + 2)
            by_the_street = 0 <= distances_to_lines(centre, streets)[0] - clear_m <= 8
            if not (by_the_street and built.contains(shapely.Point(centre))):
                break
            node = min(plan.neighbours, key=lambda each: math.dist(plan.nodes[each], centre))
            row.append(replace(landmark, node=node, centre=centre, yaw=heading_of(along) - 0.9))
        if len(row) == count and all(_far_enough(*pair) for pair in product(row, placed)):
            return row
    return []


def _sites(plan: StreetPlan) -> list[Node]:
    """Return the blocks that a landmark may stand in."""
    blocks = [(row, column) for row, column in product(range(BLOCKS), repeat=2)]
    dry = [block for block in blocks if block[0] != plan.river_row]
    return [block for block in dry if plan.open_blocks.get(block, "park") == "park"]


def _corners(plan: StreetPlan) -> list[tuple[Node, Node]]:
    return [(node, block) for block in _sites(plan) for node in corners_of(block)]


def _moorings(plan: StreetPlan) -> list[tuple[Node, Node]]:
    """Return the junctions on the banks that have no bridge."""
    blocks = [(plan.river_row, column) for column in range(1, BLOCKS - 1)]
    return [
        (node, block)
        for block in blocks
        for node in corners_of(block)[:2]
        if not any(plan.is_bridge(node, other) for other in plan.neighbours[node])
    ]


def _stand(plan: StreetPlan, loose: Landmark, node: Node, block: Node) -> Landmark:
    here = plan.nodes[node]
    if loose.kind.afloat:
        banks = plan.nodes[plan.river_row : plan.river_row + 2, node[1]]
        centre = banks.mean(axis=0) * 0.85 + here * 0.15
        return replace(loose, node=node, centre=centre, yaw=heading_of(centre - here) + math.pi / 2)
    corners = corners_of(block)
    index = corners.index(node)
    one, other = (unit(plan.nodes[corners[(index + side) % 4]] - here) for side in (-1, 1))
    setback_m = plan.layout.road_half_m + 1.5 + loose.radius_m
    sine = math.sqrt(1 - float(np.dot(one, other)) ** 2)
    # It faces the junction aslant, so that neither street sees a flat model edge-on.
    facing = heading_of(-(one + other))
    return replace(loose, node=node, centre=here + (one + other) * setback_m / sine, yaw=facing)


def _far_enough(one: Landmark, other: Landmark) -> bool:
    spacing_m = SAME_KIND_SPACING_M if one.kind == other.kind else SPACING_M
    return math.dist(one.centre, other.centre) >= spacing_m
