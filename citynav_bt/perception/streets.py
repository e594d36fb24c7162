"""The streets that the camera has shown so far."""

from collections import deque
from functools import cached_property

import numpy as np
from scipy import ndimage

from citynav_bt.geometry import Pose, View
from citynav_bt.perception.ground import CELL_M, Floats, Ground, Mosaic
from citynav_bt.perception.roadway import Roadway, find_roadway
from citynav_bt.perception.street_graph import Node, StreetGraph, length_of, trace_streets

SURE_FINDING = 0.93  # the chance of finding a junction whose surroundings are all seen
SURROUNDINGS_M = 24.0  # the side of that square
SHORTEST_BLOCK_M = 25.0
RECENT_VIEWS = 24


class SeenStreets:
    """Takes in views cheaply, and works out the streets when it is asked.

    The street's look is learned from the ground round the start, so the start must be in one.
    """

    def __init__(self, start: Pose) -> None:
        self._start = start
        self._ground = Ground((start.x, start.y))
        self._recent: deque[View] = deque(maxlen=RECENT_VIEWS)
        self._survey = _Survey(self._ground, start)

    def __repr__(self) -> str:
        return repr(self.graph)

    def add(self, view: View) -> None:
        """Take in a view, unless it has just been added."""
        if view not in self._recent:
            self._recent.append(view)
            self._ground.add(view)
            self._survey = _Survey(self._ground, self._start)

    @property
    def graph(self) -> StreetGraph:
        return self._survey.graph

    @property
    def junctions(self) -> tuple[Node, ...]:
        """Where three or more streets meet, open places included."""
        return self.graph.of_kind("junction", "open place")

    @property
    def block_m(self) -> float | None:
        """The usual length of street between two junctions."""
        nodes = self.graph.nodes
        lengths_m = [
            length_of(link.line)
            for link in self.graph.links
            if all(len(nodes[end].arms) > 2 for end in link.ends)
        ]
        blocks_m = [each for each in lengths_m if each >= SHORTEST_BLOCK_M]
        return float(np.median(blocks_m)) if blocks_m else None

    @property
    def ground_z(self) -> float | None:
        """The ground's z under the latest view, once any ground has been seen."""
        return self._ground.plane.z if self._ground.plane else None

    def unseen(self, places: Floats) -> Floats:
        """Return the chance that a junction at each of some spots would not have been found yet."""
        share = self._survey.mosaic.at(self._survey.share_known, places)
        return np.asarray(1 - SURE_FINDING * np.interp(share, (0.4, 0.95), (0, 1)))


class _Survey:
    """What follows from the ground as it is known at one time."""

    def __init__(self, ground: Ground, start: Pose) -> None:
        self._ground = ground
        self._start = start

    @cached_property
    def mosaic(self) -> Mosaic:
        return self._ground.mosaic()

    @cached_property
    def roadway(self) -> Roadway:
        return find_roadway(self.mosaic, self._start)

    @cached_property
    def graph(self) -> StreetGraph:
        return trace_streets(self.mosaic, self.roadway)

    @cached_property
    def share_known(self) -> Floats:
        known = self.roadway.known.astype(np.float64)
        return np.asarray(ndimage.uniform_filter(known, 1 + round(SURROUNDINGS_M / CELL_M)))
