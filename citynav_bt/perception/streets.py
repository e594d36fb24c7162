"""The streets that the camera has shown so far."""

import statistics
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
import shapely
from scipy import ndimage
from scipy.spatial import ConvexHull

from citynav_bt.geometry import Pose, View
from citynav_bt.models.measures import measured
from citynav_bt.osm import Place
from citynav_bt.perception.ground import CELL_M, Floats, Ground, Mosaic, Raster
from citynav_bt.perception.rasters import Values, gaps_to_m, mean_round
from citynav_bt.perception.roadway import Roadway, find_roadway, with_lines
from citynav_bt.perception.street_graph import Node, StreetGraph, length_of
from citynav_bt.perception.tracing import trace_streets

SURE_FINDING = 0.93  # the chance of finding a junction whose surroundings are all seen
FAR_FINDING = 0.3  # the same from afar, where walls hide its arms
FOUND_WITHIN_M, FADING_M = 35.0, 65.0  # of a camera; and further, from the one chance to the other
SURROUNDINGS_M = 24.0  # the side of that square
VERGE_M = 4.0
SHORTEST_BLOCK_M = 25.0
SMALLEST_GREEN_M2 = 120.0
GREEN_KINDS = ("park", "garden", "grass")


class SeenStreets:
    """Takes in views cheaply, and works out the streets when it is asked.

    The street's look is learned from the ground round the start, so the start must be in one.
    """

    def __init__(self, start: Pose) -> None:
        self._start = start
        self._ground = Ground((start.x, start.y))
        self._cameras: set[Pose] = set()
        self._remembered: list[tuple[Floats, float]] = []
        self._survey = self._new_survey()

    def __repr__(self) -> str:
        return repr(self.graph)

    def add(self, view: View) -> None:
        """Take in a view, unless one from the same pose was."""
        if view.camera not in self._cameras:
            self._cameras.add(view.camera)
            self._ground.add(view)
            self._survey = self._new_survey()

    def remember(self, lines: Sequence[Floats], width_m: float) -> None:
        """Take in the centre lines that another flight found."""
        self._remembered += [(line, width_m) for line in lines]
        self._survey = self._new_survey()

    @property
    def graph(self) -> StreetGraph:
        return self._survey.graph

    @property
    def junctions(self) -> tuple[Node, ...]:
        """Where three or more streets meet, open places included."""
        return self.graph.junctions

    @property
    def block_m(self) -> float | None:
        """The usual length of street between two junctions."""
        return self._survey.block_m

    @property
    def ground_z(self) -> float | None:
        """The ground's z under the latest view, once any ground has been seen."""
        return self._ground.plane.z if self._ground.plane else None

    @property
    def greens(self) -> tuple[Place, ...]:
        """The stretches of green ground, as parks."""
        return self._survey.greens

    def ground_at(self, spots: Floats) -> Floats:
        """Return the ground's z at some spots. Where it is unseen, it is as under the drone."""
        mosaic = self._survey.mosaic
        otherwise_z = self._start.z if self.ground_z is None else self.ground_z
        return np.where(
            mosaic.at(mosaic.seen, spots), mosaic.at(mosaic.heights_z, spots), otherwise_z
        )

    def unseen(self, places: Floats) -> Floats:
        """Return the chance that a junction at each of some spots would not have been found yet."""
        return self._survey.mosaic.at(self._survey.unseen, places).astype(np.float64)

    def is_off_street(self, places: Floats) -> Raster:
        """Tell which spots have been seen to lie well away from any street."""
        return self._survey.mosaic.at(self._survey.off_street, places)

    def _new_survey(self) -> "_Survey":
        return _Survey(self._ground, self._start, self._remembered, self._cameras)


class _Survey:
    """What follows from the ground as it is known at one time."""

    def __init__(
        self,
        ground: Ground,
        start: Pose,
        remembered: Sequence[tuple[Floats, float]],
        cameras: Collection[Pose],
    ) -> None:
        self._remembered = remembered
        self._cameras = cameras
        self._ground = ground
        self._start = start

    @cached_property
    def mosaic(self) -> Mosaic:
        return self._ground.mosaic()

    @cached_property
    def roadway(self) -> Roadway:
        return measured(find_roadway, self.mosaic, self._start)

    @cached_property
    def graph(self) -> StreetGraph:
        if not (self._remembered or self.mosaic.seen.any()):
            return StreetGraph()
        if not self._remembered:
            return measured(trace_streets, self.mosaic, self.roadway)
        return trace_streets(*with_lines(self.mosaic, self.roadway, self._remembered))

    @cached_property
    def block_m(self) -> float | None:
        nodes = self.graph.nodes
        lengths_m = [
            length_of(link.line)
            for link in self.graph.links
            if all(len(nodes[end].arms) > 2 for end in link.ends)
        ]
        blocks_m = [each for each in lengths_m if each >= SHORTEST_BLOCK_M]
        return statistics.median(blocks_m) if blocks_m else None

    @cached_property
    def greens(self) -> tuple[Place, ...]:
        red, green, blue = self.mosaic.colours
        is_green = (green > 1.08 * np.maximum(red, blue)) & ~self.roadway.street
        labels = ndimage.label(ndimage.binary_opening(is_green, np.ones((3, 3))))[0]
        patches = ndimage.value_indices(labels, ignore_value=0).values()
        spots = [self.mosaic.spots(np.column_stack(cells)) for cells in patches]
        return tuple(
            Place("", GREEN_KINDS, shapely.Polygon(each[ConvexHull(each).vertices]))
            for each in spots
            if len(each) * CELL_M**2 >= SMALLEST_GREEN_M2
        )

    @cached_property
    def unseen(self) -> Values:
        share_known = mean_round(self.roadway.known, 1 + round(SURROUNDINGS_M / CELL_M))
        cameras = np.zeros_like(self.mosaic.seen)
        spots = np.reshape([(pose.x, pose.y) for pose in self._cameras], (-1, 2))
        cameras[self.mosaic.cells(spots)] = True
        doubt = ((gaps_to_m(cameras) - FOUND_WITHIN_M) / FADING_M).clip(0, 1)
        finding = SURE_FINDING + doubt * (FAR_FINDING - SURE_FINDING)
        return np.asarray(1 - finding * ((share_known - 0.4) / 0.55).clip(0, 1), dtype=np.float32)

    @cached_property
    def off_street(self) -> Raster:
        street, known = self.roadway.street, self.roadway.known
        if not street.any():
            return street
        from_street_m = gaps_to_m(street)
        # The inside of a block is hidden, and nearer to its walls than to any street.
        from_known_m = gaps_to_m(known)
        is_aside = (from_street_m > from_known_m + VERGE_M) & (from_known_m < SURROUNDINGS_M)
        return np.asarray(is_aside)
