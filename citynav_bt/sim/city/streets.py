"""The street plan: a bent, uneven lattice with gaps, and a river along one row of its blocks."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from random import Random

import numpy as np
from numpy.typing import NDArray

from citynav_bt.sim.city.style import Layout

Point = NDArray[np.float64]  # x, y
Node = tuple[int, int]  # row, column; a block goes by its lowest corner
Street = tuple[Node, Node]

BLOCKS = 7  # along each side
BANK_M = 11.5  # between the river and the pavement beside it


def heading_of(offset: Point) -> float:
    return math.atan2(offset[1], offset[0])


def unit(offset: Point) -> Point:
    return offset / math.hypot(*offset)


def right_of(direction: Point) -> Point:
    return np.array([-direction[1], direction[0]])


def distances_to_lines(points: Point, lines: Point) -> NDArray[np.float64]:
    """Return each point's distance from the nearest of some lines, given as (n, 2 ends, 2)."""
    spans = lines[:, 1] - lines[:, 0]
    offsets = points.reshape(-1, 1, 2) - lines[:, 0]
    along = np.clip((offsets * spans).sum(axis=-1) / (spans * spans).sum(axis=-1), 0, 1)
    distances: NDArray[np.float64] = np.linalg.norm(offsets - along[..., None] * spans, axis=-1)
    return np.asarray(distances.min(axis=1))


def corners_of(block: Node) -> tuple[Node, Node, Node, Node]:
    row, column = block
    return (row, column), (row + 1, column), (row + 1, column + 1), (row, column + 1)


@dataclass(frozen=True, eq=False)
class Junction:
    """Where three or four streets meet."""

    centre: Point
    arms: tuple[float, ...]  # the heading of each street that leaves it


@dataclass(frozen=True, eq=False)
class StreetPlan:
    """Where streets meet, which of those places they join, and where the water and parks are."""

    layout: Layout
    nodes: Point  # (rows, columns, 2)
    streets: tuple[Street, ...]
    river_row: int
    river: Point  # (n, 2) along its middle
    open_blocks: dict[Node, str]  # what each block without buildings holds

    @property
    def parks(self) -> list[Node]:
        return sorted(block for block, use in self.open_blocks.items() if use == "park")

    @property
    def junctions(self) -> tuple[Junction, ...]:
        """A corner, where only two streets meet, is none."""
        return tuple(
            Junction(
                self.nodes[node],
                tuple(heading_of(self.nodes[other] - self.nodes[node]) for other in others),
            )
            for node, others in sorted(self.neighbours.items())
            if len(others) > 2
        )

    @property
    def centre(self) -> Point:
        return np.asarray(self.nodes.mean(axis=(0, 1)))

    @property
    def street_lines(self) -> Point:
        return np.array([(self.nodes[a], self.nodes[b]) for a, b in self.streets])

    @property
    def river_lines(self) -> Point:
        return np.stack([self.river[:-1], self.river[1:]], axis=1)

    @cached_property
    def spots(self) -> dict[Node, list[float]]:
        """`nodes` as plain floats, which are quicker to take one at a time."""
        return {node: self.nodes[node].tolist() for node in self.neighbours}

    @cached_property
    def neighbours(self) -> dict[Node, list[Node]]:
        joined: dict[Node, list[Node]] = {}
        for a, b in self.streets:
            joined.setdefault(a, []).append(b)
            joined.setdefault(b, []).append(a)
        return joined

    def is_bridge(self, a: Node, b: Node) -> bool:
        return {a[0], b[0]} == {self.river_row, self.river_row + 1}

    def outline(self, block: Node) -> Point:
        return np.array([self.nodes[corner] for corner in corners_of(block)])


def plan_streets(layout: Layout, rng: Random) -> StreetPlan:
    river_row = rng.randint(2, BLOCKS - 3)
    nodes = _place_nodes(layout, rng, river_row)
    streets = _thin_streets(rng, river_row)
    dry = [(row, column) for row, column in product(range(BLOCKS), repeat=2) if row != river_row]
    uses = dict(zip(rng.sample(dry, len(layout.open_blocks)), layout.open_blocks, strict=True))
    return StreetPlan(layout, nodes, streets, river_row, _course(nodes, river_row), uses)


def _place_nodes(layout: Layout, rng: Random, river_row: int) -> Point:
    valley_m = 2 * (layout.river_half_m + BANK_M + layout.kerb_half_m)
    depths = [
        valley_m if row == river_row else rng.uniform(*layout.block_m) for row in range(BLOCKS)
    ]
    widths = [rng.uniform(*layout.block_m) for _ in range(BLOCKS)]
    x, y = np.meshgrid(np.cumsum([0, *depths]), np.cumsum([0, *widths]), indexing="ij")
    x, y = x - x.mean(), y - y.mean()
    bent_x = x + 24 * layout.bend * np.sin(y / 115 + rng.uniform(0, math.tau))
    bent_y = y + 22 * layout.bend * np.sin(x / 135 + rng.uniform(0, math.tau))
    jitter = np.array([rng.uniform(-7, 7) for _ in range(2 * x.size)]).reshape(*x.shape, 2)
    angle = rng.uniform(0, math.tau)
    north = np.array([math.cos(angle), math.sin(angle)])
    origin = np.array([rng.uniform(-400, 400), rng.uniform(-400, 400)])
    local = np.stack([bent_x, bent_y], axis=-1) + layout.bend * jitter
    return np.asarray(local @ np.array([north, right_of(north)]) + origin)


def _thin_streets(rng: Random, river_row: int) -> tuple[Street, ...]:
    """Return the lattice's streets, less half the river crossings and a few others."""
    lines = range(BLOCKS + 1)
    along = [((row, column), (row, column + 1)) for row in lines for column in range(BLOCKS)]
    across = [((row, column), (row + 1, column)) for row in range(BLOCKS) for column in lines]
    bridges = [rng.choice((first, first + 1)) for first in range(0, BLOCKS, 2)]
    streets = along + [(a, b) for a, b in across if a[0] != river_row or a[1] in bridges]
    for street in rng.sample(streets, 30):
        on_bank = all(row in (river_row, river_row + 1) for row, _ in street)
        crossroads = all(sum(end in other for other in streets) == 4 for end in street)
        if crossroads and not on_bank:
            streets.remove(street)
    return tuple(streets)


def _course(nodes: Point, river_row: int) -> Point:
    """Return the river's middle line, which runs on to the horizon at both ends."""
    middle = (nodes[river_row] + nodes[river_row + 1]) / 2
    flow = middle[-1] - middle[0]
    course = np.array([middle[0] - 3 * flow, middle[0] - flow / 8, *middle, middle[-1] + flow / 8])
    course = np.vstack([course, middle[-1] + 3 * flow])
    for _ in range(2):  # Chaikin's corner cutting
        near, far = course[:-1], course[1:]
        course = np.stack([0.75 * near + 0.25 * far, 0.25 * near + 0.75 * far], 1).reshape(-1, 2)
    return course
