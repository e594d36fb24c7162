"""All that is known of the streets, from this flight and from remembered ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from citynav_bt.memory.street_notes import NotedBoard, Spot, StreetNotes
from citynav_bt.memory.streets import Floats
from citynav_bt.osm import Place
from citynav_bt.perception.street_graph import StreetGraph

SAME_BOARD_M = 6.0
CORNER_M = 4.0
OWN_STREET_M = 60.0  # a street further from every look of a flight is not that flight's to note


@dataclass(frozen=True, eq=False)
class Findings:
    """Spots are (n, 2)."""

    graph: StreetGraph
    places: tuple[Place, ...]
    lights: Floats  # their poles
    looked_from: Floats

    def with_notes(self, notes: Sequence[StreetNotes]) -> "Findings":
        """Add what other flights read. Their streets are in the graph already."""
        places = list(self.places)
        spots: dict[str, list[Spot]] = {}
        for place in places:
            spots.setdefault(place.name.casefold(), []).append(_spot_of(place))
        for board in (board for each in notes for board in each.boards):
            alike = spots.setdefault(board.name.casefold(), [])
            if all(math.dist(board.spot, spot) > SAME_BOARD_M for spot in alike):
                alike.append(board.spot)
                places.append(Place(board.name, board.kinds, shapely.Point(board.spot)))
        lights = [*self.lights, *(spot for each in notes for spot in each.lights)]
        looks = [*self.looked_from, *(spot for each in notes for spot in each.read_from)]
        return Findings(
            self.graph, tuple(places), np.reshape(lights, (-1, 2)), np.reshape(looks, (-1, 2))
        )

    def notes(self) -> StreetNotes:
        """Return what a memory is to keep. Where no board was read, a later flight must look."""
        lines = [
            link.line
            for link in self.graph.links
            if cdist(link.line, self.looked_from).min(initial=np.inf) < OWN_STREET_M
        ]
        boards = [NotedBoard(it.name, it.kinds, _spot_of(it)) for it in self.places if it.name]
        return StreetNotes(
            lines=tuple(map(_spots, lines)),
            width_m=self.graph.width_m,
            boards=tuple(boards),
            lights=_spots(self.lights),
            read_from=_spots(self.looked_from) if boards else (),
        )


def at_junctions(graph: StreetGraph, spots: Floats) -> NDArray[np.bool_]:
    """Say which of some spots are at a junction's corners."""
    junctions = np.reshape([node.spot for node in graph.nodes if len(node.arms) > 2], (-1, 2))
    gaps_m = cdist(spots.reshape(-1, 2), junctions).min(axis=1, initial=np.inf)
    return np.asarray(gaps_m < graph.width_m + CORNER_M)


def notes_near(notes: Sequence[StreetNotes], centre: Spot, radius_m: float) -> list[StreetNotes]:
    """Return the notes that have a street within a radius, with their other streets left out."""
    near = []
    for each in notes:
        lines = [it for it in each.lines if max(math.dist(at, centre) for at in it) <= radius_m]
        if lines:
            near.append(replace(each, lines=tuple(lines)))
    return near


def _spot_of(place: Place) -> Spot:
    return _spots(shapely.get_coordinates(place.outline.centroid))[0]


def _spots(spots: Floats) -> tuple[Spot, ...]:
    return tuple((x, y) for x, y in spots.round(1).tolist())
