"""All the evidence that a plan is weighed against."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from citynav_bt.belief.object_clues import NOTHING, Known
from citynav_bt.belief.partial_map import Chart
from citynav_bt.belief.place_clues import KnownPlaces
from citynav_bt.belief.street_lines import ONE_JUNCTION_M, StreetLines, lines_of
from citynav_bt.belief.whereabouts import Floats
from citynav_bt.instruction.plan import JUNCTION, Thing
from citynav_bt.perception.coverage import Places
from citynav_bt.perception.extent import Extent
from citynav_bt.perception.object_map import ObjectMap
from citynav_bt.perception.objects import Track
from citynav_bt.perception.street_graph import StreetGraph
from citynav_bt.perception.streets import SeenStreets

MOST_TRACKS = 14  # for each phrase
LEAST_LIKENESS = 0.006  # no story would take an object that is less like its phrase
FOUND_LIKENESS = 0.5


@dataclass(eq=False)
class Sights:
    """The objects, streets and places that are known, and where the drone has looked for them."""

    objects: ObjectMap | None = None
    streets: SeenStreets | None = None
    ruled_out: Collection[Track] = ()
    places: KnownPlaces | None = None
    chart: Chart | None = None  # once boards and lights have been looked for
    _known: dict[str, Known] = field(default_factory=dict)

    @cached_property
    def lines(self) -> StreetLines:
        return lines_of(self.streets.graph if self.streets else StreetGraph())

    def known(self, phrase: str) -> Known:
        if phrase not in self._known:
            self._known[phrase] = self._junctions() if phrase == JUNCTION else self._things(phrase)
        return self._known[phrase]

    def was_sought(self, phrase: str) -> bool:
        """Say whether the detector was asked for a phrase, or memory holds something like it."""
        objects = self.objects
        return bool(objects and (phrase.casefold() in objects.phrases or objects.tracks(phrase)))

    def has_found(self, thing: Thing) -> bool:
        """Say whether any place or object is much like a thing."""
        is_seen = self.known(thing.what).chances.max(initial=0) >= FOUND_LIKENESS
        return bool(is_seen or (self.places and self.places.knows(thing)))

    def likeliest(self, thing: Thing) -> list[Places]:
        """Return the outlines of the places and objects that a thing may well mean."""
        known = self.known(thing.what)
        objects = known.outlines[: int((known.chances >= FOUND_LIKENESS).sum())]
        return [*(self.places.likeliest(thing) if self.places else ()), *objects]

    def missed(self, phrase: str, places: Places) -> Floats:
        if phrase == JUNCTION and self.streets:
            return self.streets.unseen(places)
        if self.objects and self.was_sought(phrase):
            return self.objects.coverage.chance_missed(places)
        return np.ones(len(places))

    def off_street(self, places: Places) -> Floats:
        """Return 1 for each place that has been seen to be no street, and else 0."""
        if self.streets is None:
            return np.zeros(len(places))
        return self.streets.is_off_street(places).astype(np.float64)

    def _things(self, phrase: str) -> Known:
        if self.objects is None:
            return NOTHING
        tracks = [track for track in self.objects.tracks(phrase) if track not in self.ruled_out]
        tracks = sorted(tracks, key=lambda track: track.chance, reverse=True)[:MOST_TRACKS]
        tracks = [track for track in tracks if track.chance >= LEAST_LIKENESS]
        return Known(tracks, np.array([track.chance for track in tracks]))

    def _junctions(self) -> Known:
        wrong = [it.position[:2] for it in self.ruled_out if it.phrase == JUNCTION]
        junctions = [
            node
            for node in self.lines.junctions
            if all(math.dist(node.spot, spot) >= ONE_JUNCTION_M for spot in wrong)
        ]
        ground_z = (self.objects and self.objects.coverage.ground_z) or 0.0
        return Known(
            [Track(JUNCTION, Extent.at((*each.spot, ground_z))) for each in junctions],
            np.array([each.chance for each in junctions]),
            [each.arms for each in junctions],
        )
