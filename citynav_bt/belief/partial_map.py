"""What has been seen of the streets, as a map that a plan can be laid on.

Past each frontier it holds a made-up grid. So a hypothesis can run on into the unseen, and scores
there what it would in an ordinary town whose boards are not yet read.
"""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from citynav_bt.belief.findings import Findings
from citynav_bt.belief.hypothesis import Hypotheses, Hypothesis
from citynav_bt.geometry import Pose
from citynav_bt.instruction.plan import Plan
from citynav_bt.memory.graph import Nodes, Seen
from citynav_bt.memory.streets import SIGNAL_REACH_M, SPACING_M, Floats, PartialMap
from citynav_bt.perception.street_graph import Link, Node, StreetGraph, along, length_of

BLOCKS_BEHIND, BLOCKS_ASIDE = 2, 4  # of a made-up grid
PARTS_OF_A_BLOCK = 6
LEAST_LIT = 0.25  # of the junctions looked at. With fewer, this town's lights are not recognised
LIGHT_SEEN_M = 14.0  # a junction that no look was so near to may have lights
AT_ITS_END_M = 5.0  # a frontier that a look from so near has not moved leads nowhere
ON_A_STREET_M = 12.0  # from a node, for a light between junctions


@dataclass(frozen=True, kw_only=True)
class MapOptions:
    block_m: float = 80.0  # of the made-up grids
    blocks_ahead: int = 6
    read_m: float = 24.0  # a board this far along the street from every look is still unread
    start_within_m: float = 15.0  # of a centre line


@dataclass(frozen=True, eq=False)
class StreetBelief:
    """Where a plan lies on the streets seen so far, and on those that may lie beyond."""

    streets: PartialMap
    hypotheses: Hypotheses
    stop: Hypothesis  # the best of those that end on a street that was seen
    chances: Floats  # by node: that the plan's route comes by it

    def lacks_its_name(self, plan: Plan) -> bool:
        """Say whether the goal has a name that has not been read, though others have."""
        names = {step.to.what for step in plan.steps if step.to and step.to.named}
        return self.stop.unseen_goal in names and any(it.name for it in self.streets.places)

    def __repr__(self) -> str:
        return repr(self.hypotheses[0])


@dataclass(frozen=True, eq=False)
class Chart:
    """The streets, boards and lights found so far."""

    findings: Findings
    options: MapOptions
    streets: PartialMap | None  # those that join the start's, if it is in one

    def __repr__(self) -> str:
        found = f"{len(self.findings.places)} places and {len(self.findings.lights)} lights"
        return f"{found}, but the start is in no street" if self.streets is None else found

    def unread(self, spots: Floats) -> Floats:
        return _unread(_looked_m(spots, self.findings), self.options)

    def lights_at(self, junctions: Floats) -> NDArray[np.bool_]:
        """Say which of some junctions may have lights. None do, where lights are not recognised."""
        is_junction, looked_m = np.ones(len(junctions), bool), _looked_m(junctions, self.findings)
        return _signals(junctions, is_junction, self.findings.lights, looked_m)


def chart_of(found: Findings, start: Pose, options: MapOptions) -> Chart:
    return Chart(found, options, partial_map(found, start, options))


def partial_map(found: Findings, start: Pose, options: MapOptions) -> PartialMap | None:
    """Return the streets that join the start's, or None if the start is in no street."""
    spots, edges = _waypoints(found.graph)
    gaps_m = np.linalg.norm(spots - start.position[:2], axis=1)
    if not len(edges) or gaps_m.min() > options.start_within_m:
        return None
    links = coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(len(spots),) * 2)
    parts = connected_components(links, directed=False)[1]
    joined = parts == parts[gaps_m.argmin()]
    numbers = joined.cumsum() - 1
    spots, edges = spots[joined], numbers[edges[joined[edges[:, 0]]]]

    looked_m = _looked_m(spots, found)
    is_junction = np.bincount(edges.ravel(), minlength=len(spots)) > 2
    signals = _signals(spots, is_junction, found.lights, looked_m)
    all_spots, all_edges, all_signals = [spots], [edges], [signals]
    grid, grid_edges, crossings = _grid(options.blocks_ahead)
    for number, node in enumerate(found.graph.nodes):
        if node.kind == "frontier" and joined[number] and looked_m[numbers[number]] > AT_ITS_END_M:
            first = sum(map(len, all_spots))
            cos, sin = -math.cos(node.arms[0]), -math.sin(node.arms[0])
            all_spots.append(node.spot + options.block_m * grid @ [[cos, sin], [-sin, cos]])
            all_edges += [first + grid_edges, np.array([[numbers[number], first]])]
            all_signals.append(crossings & signals.any())
    flat, links_at = np.concatenate(all_spots), np.concatenate(all_edges)
    unread = _unread(looked_m, options)
    return PartialMap(
        positions=np.column_stack([flat, np.zeros(len(flat))]),
        edges=links_at,
        views=Seen.nothing(),
        objects=Seen.nothing(),
        signals=np.concatenate(all_signals),
        headroom_m=np.full(len(links_at), np.inf),
        roof_m=np.zeros(len(links_at)),
        places=found.places,
        looked_m=looked_m,
        unread=np.pad(unread, (0, len(flat) - len(spots)), constant_values=1),
    )


def unseen_town(start: Pose, options: MapOptions, *, has_lights: bool) -> PartialMap:
    """Return the map of one who has seen nothing: a made-up grid ahead, and one behind."""
    spots = np.array([start.moved(way * SPACING_M / 2).position[:2] for way in (1, -1)])
    ends = [
        Node("frontier", (x, y), (start.yaw + turn,), 1.0)
        for (x, y), turn in zip(spots, (math.pi, 0.0), strict=True)
    ]
    graph, nowhere = StreetGraph(tuple(ends), (Link((0, 1), spots),)), np.zeros((0, 2))
    anywhere = replace(options, start_within_m=math.inf)
    town = partial_map(Findings(graph, (), nowhere, nowhere), start, anywhere)
    assert town is not None
    return replace(town, signals=(np.bincount(town.edges.ravel()) > 2) & has_lights)


def _waypoints(graph: StreetGraph) -> tuple[Floats, Nodes]:
    """Return the graph's nodes and then waypoints along its links, and the edges between them."""
    spots = [np.array([node.spot for node in graph.nodes]).reshape(-1, 2)]
    edges: list[tuple[int, int]] = []
    count = len(graph.nodes)
    for link in graph.links:
        length_m, (first, last) = length_of(link.line), link.ends
        parts = max(math.ceil(length_m / SPACING_M), 3 if first == last else 1)
        spots.append(along(link.line, np.arange(1, parts) * length_m / parts))
        edges += pairwise([first, *range(count, count + parts - 1), last])
        count += parts - 1
    return np.concatenate(spots), np.array(edges, dtype=np.int64).reshape(-1, 2)


def _looked_m(spots: Floats, found: Findings) -> Floats:
    return np.asarray(cdist(spots, found.looked_from).min(axis=1, initial=np.inf))


def _unread(looked_m: Floats, options: MapOptions) -> Floats:
    return np.interp(looked_m, (0.7 * options.read_m, options.read_m), (0, 1))


def _signals(
    spots: Floats, is_junction: NDArray[np.bool_], lights: Floats, looked_m: Floats
) -> NDArray[np.bool_]:
    """Give each pole to the junction beside it, or else to the street that it stands in."""
    signals = np.zeros(len(spots), dtype=bool)
    for gaps_m in cdist(lights.reshape(-1, 2), spots) if len(spots) else ():
        to_junctions_m = np.where(is_junction, gaps_m, np.inf)
        if to_junctions_m.min() <= SIGNAL_REACH_M:
            signals[to_junctions_m.argmin()] = True
        elif gaps_m.min() <= ON_A_STREET_M and not signals[gaps_m < SIGNAL_REACH_M].any():
            signals[gaps_m.argmin()] = True
    is_open = is_junction & ~signals & (looked_m > LIGHT_SEEN_M)
    are_known = (signals & is_junction).sum() > LEAST_LIT * (is_junction & ~is_open).sum()
    return np.asarray((signals | is_open) & are_known)


@lru_cache(maxsize=4)
def _grid(blocks_ahead: int) -> tuple[Floats, Nodes, NDArray[np.bool_]]:
    """Return a grid's spots in blocks ahead and to the right, its edges, and its crossings.

    Its first spot follows the frontier, and its first crossing is half a block on.
    """
    n = PARTS_OF_A_BLOCK
    entry = 1 - n // 2
    rows = range(-BLOCKS_BEHIND * n, blocks_ahead * n + 1)
    columns = range(-BLOCKS_ASIDE * n, BLOCKS_ASIDE * n + 1)
    numbers = {(entry, 0): 0}
    for row, column in product(rows, columns):
        is_the_way_in = row < entry and abs(column) < n
        if (row % n == 0 or column % n == 0) and not is_the_way_in:
            numbers.setdefault((row, column), len(numbers))
    edges = [
        (number, numbers[neighbour])
        for (row, column), number in numbers.items()
        for neighbour in ((row + 1, column), (row, column + 1))
        if neighbour in numbers
    ]
    cells = np.array([*numbers])
    return (cells + np.array([1 - entry, 0])) / n, np.array(edges), (cells % n == 0).all(axis=1)
