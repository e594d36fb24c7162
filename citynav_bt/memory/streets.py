"""A street map as a memory: waypoints along the streets, and the places beside them."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from citynav_bt.geometry import Position
from citynav_bt.memory.graph import Nodes, SceneMemory, Seen, WaypointId, spatial_index
from citynav_bt.osm import Extract, Place, Streets

SPACING_M = 11.0  # the longest link
SIGNAL_REACH_M = 22.0  # a signal this near a junction is that junction's
SAME_LIGHT_M = 8.0
OUTLINE_SPACING_M = 15.0
MOST_OUTLINE_POINTS = 200

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class StreetMap(SceneMemory):
    """Waypoints on the ground, at z = 0, and all that a map says of them."""

    signals: NDArray[np.bool_]  # by node
    headroom_m: Floats  # by edge: the lowest base of the buildings over it, or infinity
    roof_m: Floats  # by edge: their highest top, or 0
    places: tuple[Place, ...]  # named streets among them

    def nearest(self, position: Position, within_m: float = math.inf) -> WaypointId | None:
        """Return the nearest waypoint as seen from above, since a street is flown at any height."""
        return super().nearest((position[0], position[1], 0.0), within_m)

    def nodes_within(self, centre: Position, radius_m: float) -> Nodes:
        found = self._index.query_ball_point((*centre[:2], 0), radius_m, return_sorted=True)
        return np.array(found, dtype=np.int64)

    def places_within(self, centre: Position, radius_m: float) -> list[int]:
        near = self._place_index.query(shapely.Point(centre[:2]), "dwithin", radius_m)
        return sorted(near.tolist())

    def overhead(self, spots: Floats) -> tuple[Floats, Floats]:
        """Return the headroom and the roof over the links that meet nearest to each spot."""
        nodes = self._index.query(np.column_stack([spots, np.zeros(len(spots))]))[1]
        headroom_m, roof_m = self._over_nodes
        return headroom_m[nodes], roof_m[nodes]

    @cached_property
    def _over_nodes(self) -> tuple[Floats, Floats]:
        headroom_m, roof_m = np.full(len(self), np.inf), np.zeros(len(self))
        np.minimum.at(headroom_m, self.edges, self.headroom_m[:, None])
        np.maximum.at(roof_m, self.edges, self.roof_m[:, None])
        return headroom_m, roof_m

    @cached_property
    def _place_index(self) -> Any:
        return shapely.STRtree([place.outline for place in self.places])


@dataclass(frozen=True, eq=False)
class PartialMap(StreetMap):
    """The streets seen so far, and after them the made-up ones that stand for all beyond."""

    looked_m: Floats  # by node that was seen: how far off the nearest look was taken
    unread: Floats  # by node: 1 where no board beside it could have been read yet

    @property
    def real(self) -> int:
        """How many of the nodes were seen."""
        return len(self.looked_m)


def outline_points(place: Place) -> Floats:
    """Return points that stand for a place: itself, or some along its edge."""
    spacing_m = max(OUTLINE_SPACING_M, place.outline.length / MOST_OUTLINE_POINTS)
    points = shapely.get_coordinates(shapely.segmentize(place.outline.simplify(2.0), spacing_m))
    return np.asarray(points[:: 1 + len(points) // (2 * MOST_OUTLINE_POINTS)])


@lru_cache(maxsize=1)
def street_map(extract: Extract) -> StreetMap:
    """Return an extract's streets with a waypoint at least every `SPACING_M` metres."""
    streets = extract.streets
    starts, ends = streets.nodes[streets.links.T]
    parts = np.ceil(np.linalg.norm(ends - starts, axis=1) / SPACING_M).clip(min=1).astype(int)
    link = np.repeat(np.arange(len(parts)), parts)
    part = np.arange(len(link)) - np.repeat(parts.cumsum() - parts, parts)
    added = part > 0  # each part but a link's first begins at a new node
    tails = np.where(added, len(streets.nodes) + added.cumsum() - 1, streets.links[link, 0])
    heads = np.where(part + 1 < parts[link], np.roll(tails, -1), streets.links[link, 1])
    between = starts[link] + (ends - starts)[link] * (part / parts[link])[:, None]
    nodes = np.concatenate([streets.nodes, between[added]])
    return StreetMap(
        positions=np.column_stack([nodes, np.zeros(len(nodes))]),
        edges=np.column_stack([tails, heads]).astype(np.int64),
        views=Seen.nothing(),
        objects=Seen.nothing(),
        signals=np.isin(np.arange(len(nodes)), _signal_nodes(streets)),
        headroom_m=streets.headroom_m[link],
        roof_m=streets.roof_m[link],
        places=(*extract.places, *_by_other_names(extract), *_named_streets(streets)),
    )


def _signal_nodes(streets: Streets) -> Nodes:
    """Mappers put a junction's signals on its node, or on the streets that lead to it."""
    signals = np.flatnonzero(streets.signals)
    junctions = np.flatnonzero(np.bincount(streets.links.ravel()) > 2)
    gaps_m, nearest = spatial_index(streets.nodes[junctions]).query(streets.nodes[signals])
    at_junctions, alone = (
        junctions[nearest[gaps_m <= SIGNAL_REACH_M]],
        signals[gaps_m > SIGNAL_REACH_M],
    )
    # A crossing has a signal for each direction, and is one light to whoever counts them.
    pairs = spatial_index(streets.nodes[alone]).query_pairs(SAME_LIGHT_M, output_type="ndarray")
    return np.concatenate([at_junctions, np.delete(alone, pairs[:, 1])])


def _by_other_names(extract: Extract) -> list[Place]:
    return [Place(name, it.kinds, it.outline) for it in extract.places for name in it.other_names]


def _named_streets(streets: Streets) -> list[Place]:
    links: dict[str, list[int]] = {}
    for link, name in enumerate(streets.names):
        links.setdefault(name, []).append(link)
    links.pop("", None)
    return [
        Place(name, ("street",), line)
        for name, of_it in links.items()
        for line in shapely.get_parts(
            shapely.line_merge(shapely.MultiLineString(list(streets.nodes[streets.links[of_it]])))
        )
    ]
