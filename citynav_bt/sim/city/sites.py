"""Chooses a city's landmarks, and a street corner or a mooring for each."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from random import Random

import numpy as np

from citynav_bt.sim.city.kinds import KINDS, Kind, model_of
from citynav_bt.sim.city.shapes import Shape
from citynav_bt.sim.city.streets import (
    BLOCKS,
    ROAD_HALF_M,
    Node,
    Point,
    StreetPlan,
    corners_of,
    heading_of,
    unit,
)

LANDMARK_COUNT = 40
SPACING_M = 58.0
SAME_KIND_SPACING_M = 150.0


@dataclass(frozen=True, eq=False)
class Landmark:
    """One landmark, which stands by a junction."""

    kind: Kind
    colour: str  # empty where the kind's colour goes unnamed
    node: Node
    centre: Point
    yaw: float

    @property
    def name(self) -> str:
        return f"{self.colour} {self.kind.name}".strip()

    @cached_property
    def radius_m(self) -> float:
        return model_of(self.kind, self.colour).radius_m

    @cached_property
    def height_m(self) -> float:
        return model_of(self.kind, self.colour).height_m

    @property
    def shape(self) -> Shape:
        return model_of(self.kind, self.colour).turned(self.yaw).at(*self.centre)


def place_landmarks(plan: StreetPlan, rng: Random, *, training: bool) -> tuple[Landmark, ...]:
    """Place every kind that the city may have once, and then some of them again."""
    kinds = [kind for kind in KINDS if not (training and kind.held_out)]
    wanted = kinds + rng.sample(kinds, len(kinds))
    placed: list[Landmark] = []
    for kind in wanted:
        colour = rng.choice(kind.colours)
        candidates = _moorings(plan) if kind.afloat else _corners(plan)
        for node, block in rng.sample(candidates, len(candidates)):
            if any(other.node == node for other in placed):
                continue
            landmark = _stand(plan, kind, colour, node, block)
            if all(_far_enough(landmark, other) for other in placed):
                placed.append(landmark)
                break
        if len(placed) == LANDMARK_COUNT:
            break
    return tuple(placed)


def _corners(plan: StreetPlan) -> list[tuple[Node, Node]]:
    blocks = [(row, column) for row, column in product(range(BLOCKS), repeat=2)]
    dry = [block for block in blocks if block[0] != plan.river_row]
    return [(node, block) for block in dry for node in corners_of(block)]


def _moorings(plan: StreetPlan) -> list[tuple[Node, Node]]:
    """Return the junctions on the banks that have no bridge."""
    blocks = [(plan.river_row, column) for column in range(1, BLOCKS - 1)]
    return [
        (node, block)
        for block in blocks
        for node in corners_of(block)[:2]
        if not any(plan.is_bridge(node, other) for other in plan.neighbours[node])
    ]


def _stand(plan: StreetPlan, kind: Kind, colour: str, node: Node, block: Node) -> Landmark:
    here = plan.nodes[node]
    if kind.afloat:
        banks = plan.nodes[plan.river_row : plan.river_row + 2, node[1]]
        centre = banks.mean(axis=0) * 0.85 + here * 0.15
        return Landmark(kind, colour, node, centre, heading_of(centre - here) + math.pi / 2)
    corners = corners_of(block)
    index = corners.index(node)
    one, other = (unit(plan.nodes[corners[(index + side) % 4]] - here) for side in (-1, 1))
    setback_m = ROAD_HALF_M + 1.5 + model_of(kind, colour).radius_m
    sine = math.sqrt(1 - float(np.dot(one, other)) ** 2)
    # It faces the junction aslant, so that neither street sees a flat model edge-on.
    facing = heading_of(-(one + other))
    return Landmark(kind, colour, node, here + (one + other) * setback_m / sine, facing)


def _far_enough(one: Landmark, other: Landmark) -> bool:
    spacing_m = SAME_KIND_SPACING_M if one.kind == other.kind else SPACING_M
    return math.dist(one.centre, other.centre) >= spacing_m
