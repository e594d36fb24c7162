"""The graph of what a person giving directions would call a street."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely
from numpy.typing import NDArray

from citynav_bt.osm.buildings import Building
from citynav_bt.osm.elements import Elements, Tags
from citynav_bt.osm.features import Positions, is_underground
from citynav_bt.osm.lengths import count, length_m

LANE_M = 3.2
WIDEST_M = 30.0
WALL_MARGIN_M = 1.0  # a building this near a centre line is in the way
WIDTHS_M = {  # by `highway`, where the way gives no width
    "motorway": 11.0,
    "trunk": 11.0,
    "primary": 11.0,
    "secondary": 10.0,
    "tertiary": 9.0,
    "unclassified": 8.0,
    "residential": 8.0,
    "road": 8.0,
    "busway": 7.0,
    "living_street": 6.0,
    "pedestrian": 6.0,
    "service": 4.0,
    "track": 3.0,
}

Link = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Streets:
    """Centre lines on level ground. Where a bridge crosses a street, they share no node.

    A junction's signals may be on its own node, or on several of the nodes that lead to it.
    """

    nodes: NDArray[np.float64]  # (n, 2)
    signals: NDArray[np.bool_]  # by node
    links: NDArray[np.intp]  # (m, 2), undirected, each once; what follows is by link
    names: tuple[str, ...]  # "" where there is none
    kinds: tuple[str, ...]  # the `highway` tag
    widths_m: NDArray[np.float64]
    headroom_m: NDArray[np.float64]  # the lowest base of the buildings over it, or infinity
    roof_m: NDArray[np.float64]  # their highest top, or 0

    def open_at(self, height_m: float) -> NDArray[np.bool_]:
        """Return which links can be flown at a height above the ground."""
        under = height_m + WALL_MARGIN_M < self.headroom_m
        return np.asarray(under | (height_m - WALL_MARGIN_M > self.roof_m))


def is_street(tags: Tags) -> bool:
    kind = tags.get("highway", "").removesuffix("_link")
    if kind not in WIDTHS_M or is_underground(tags):
        return False
    if "yes" in (tags.get("area"), tags.get("indoor")):
        return False
    if kind in ("service", "track"):  # most are ways into yards and fields
        return tags.get("service") == "alley" or ("name" in tags and "service" not in tags)
    return True


def street_links(elements: Elements) -> dict[Link, Tags]:
    """Return each pair of nodes that a street joins, with that street's tags."""
    links: dict[Link, Tags] = {}
    for _, way in sorted(elements.ways.items()):
        if is_street(way.tags):
            for a, b in pairwise(way.nodes):
                if a != b and a in elements.locations and b in elements.locations:
                    links.setdefault((min(a, b), max(a, b)), way.tags)
    return links


def streets_of(
    tagged: dict[Link, Tags],
    elements: Elements,
    positions: Positions,
    buildings: Sequence[Building],
) -> Streets:
    ids, rows = np.unique(list(tagged), return_inverse=True)
    nodes, links = positions.of(ids.tolist()), rows.reshape(-1, 2)
    footprints = shapely.STRtree([building.footprint for building in buildings])
    under, over = footprints.query(shapely.linestrings(nodes[links]), "dwithin", WALL_MARGIN_M)
    headroom_m, roof_m = np.full(len(links), np.inf), np.zeros(len(links))
    np.minimum.at(headroom_m, under, [buildings[each].base_m for each in over])
    np.maximum.at(roof_m, under, [buildings[each].height_m for each in over])
    return Streets(
        nodes=nodes,
        signals=np.array([_has_signals(elements.node_tags.get(node, {})) for node in ids.tolist()]),
        links=links,
        names=tuple(tags.get("name", "") for tags in tagged.values()),
        kinds=tuple(tags["highway"] for tags in tagged.values()),
        widths_m=np.array([_width_m(tags) for tags in tagged.values()]),
        headroom_m=headroom_m,
        roof_m=roof_m,
    )


def _has_signals(tags: Tags) -> bool:
    return "traffic_signals" in (tags.get("highway"), tags.get("crossing"))


def _width_m(tags: Tags) -> float:
    given_m = length_m(tags.get("width")) or (count(tags.get("lanes")) or 0) * LANE_M
    return min(given_m or WIDTHS_M[tags["highway"].removesuffix("_link")], WIDEST_M)
