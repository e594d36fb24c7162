"""Fuses sightings into objects that persist through an episode."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from statistics import median

import numpy as np

from citynav_bt.calibration import Weights
from citynav_bt.geometry import Position, View, as_position, ground_distance
from citynav_bt.models.measures import measured_each
from citynav_bt.models.roles import Embeddings, Mask
from citynav_bt.perception.coverage import Coverage, in_plain_view
from citynav_bt.perception.evidence import (
    BOXES,
    CROPS,
    RIVALS,
    Evidence,
    Glimpse,
    is_off_colour,
    mean_rivalry,
    of_boxes,
    of_crops,
    of_paint,
    of_rivals,
    shipped_weights,
)
from citynav_bt.perception.extent import Extent, are_pieces, dwarfs, fused, overlap
from citynav_bt.perception.objects import PLAIN, SAME_WITHIN_M, STRONG_SHARE, Track, offer_crop
from citynav_bt.perception.patches import Patch, patch_of
from citynav_bt.perception.scene import Scene, Sighting

STEEPEST_MISS = math.radians(35)  # a detector knows few things from above
MISS_WITHIN = 1.3  # times the farthest range at which the object was seen

Shape = tuple[Patch | None, Extent]  # of a sighting


class ObjectMap:
    """What an episode has seen of each landmark's phrase, and where it has looked."""

    def __init__(self, centre: Position, weights: Weights | None = None) -> None:
        """`weights` are a calibration's for sightings, by default the shipped ones."""
        self.weights = weights or shipped_weights()
        self.phrases: list[str] = []  # all that have been looked for
        self.crops_judged: list[tuple[str, Embeddings]] = []  # each with its object's phrase
        self.coverage = Coverage(centre)
        self._tracks: defaultdict[str, list[Track]] = defaultdict(list)
        self._weakest_scores: defaultdict[str, list[float]] = defaultdict(list)  # one a view

    def __repr__(self) -> str:
        counts = (f"{phrase}: {len(tracks)}" for phrase, tracks in self._tracks.items())
        return ", ".join(counts) or "no objects"

    def tracks(self, phrase: str) -> list[Track]:
        return self._tracks[phrase.casefold()]

    def add(self, scene: Scene, phrases: Iterable[str]) -> None:
        """Take in a scene in which some phrases were looked for."""
        for view in scene.views:
            self.coverage.add(view)
        found = {each.casefold(): scene.sightings_of(each) for each in phrases}
        shapes = _shapes_of([each for some in found.values() for each in some], scene.views)
        for phrase, best_first in found.items():
            for index, view in enumerate(scene.views):
                in_view = [each for each in best_first if each.view == index]
                self._add_view(view, phrase, in_view, shapes)
            self.weigh(phrase)
            if phrase not in self.phrases:
                self.phrases.append(phrase)

    def weigh(self, phrase: str) -> None:
        """Work out the chances of a phrase's objects, each against the others."""
        tracks = self.tracks(phrase)
        usual_score = median(self._weakest_scores[phrase] or [0.0])
        rivalries = [mean_rivalry(track.glimpses) for track in tracks]
        best_lead = max((each.over_most for each in rivalries if each), default=0.0)
        for track, rivalry in zip(tracks, rivalries, strict=True):
            evidence: Evidence = {}
            if track.glimpses:
                evidence[BOXES] = of_boxes(track.glimpses, track.extent, track.misses, usual_score)
                evidence[BOXES] |= of_paint(track.glimpses, phrase)
            if rivalry:
                evidence[RIVALS] = of_rivals(rivalry, best_lead)
            track.take(evidence, self.weights)
        self.weigh_crops(phrase)

    def weigh_crops(self, phrase: str) -> None:
        """Take in the verdicts on a phrase's objects: alone, and then beside the plain ones."""

        def take(track: Track, surer: Sequence[Extent] = ()) -> None:
            crops = of_crops(track.verdicts, track.extent, surer)
            track.take(track.evidence | {CROPS: crops}, self.weights)

        judged = [track for track in self.tracks(phrase) if track.verdicts]
        for track in judged:
            take(track)
        judged.sort(key=lambda track: -track.chance)
        plain = [track.extent for track in judged if track.chance >= PLAIN]
        for rank, track in enumerate(judged[1:] if plain else (), 1):
            take(track, plain[:rank])

    def track_at(self, phrase: str, position: Position) -> Track:
        """Return the object at a place: a new one, with no evidence, if none is known there."""
        return self._track_of(phrase, Extent.at(position))

    def remember(self, phrase: str, position: Position, log_odds: float) -> None:
        """Take in an object that memory holds."""
        track = self.track_at(phrase, position)
        track.remembered = _highest(track.remembered, log_odds)

    def forget(self) -> None:
        """Drop every object, and keep where the drone has looked."""
        self._tracks.clear()

    def _add_view(
        self, view: View, phrase: str, best_first: list[Sighting], shapes: dict[Sighting, Shape]
    ) -> None:
        weakest_score = best_first[-1].score if len(best_first) > 1 else 0.0
        self._weakest_scores[phrase].append(weakest_score)
        seen: list[Track] = []
        for sighting in best_first:
            patch, extent = shapes[sighting]
            if group := self._group_in(phrase, extent):  # it would make them one
                seen += group
                continue
            glimpse = _glimpse(view, sighting, patch, weakest_score)
            track = self._track_of(phrase, extent, glimpse.off_colour)
            # A second box on the same thing says nothing new, but one on more of it does.
            if track not in seen or not overlap(track.extent, extent):
                seen.append(track)
                track.glimpses.append(glimpse)
                track.extent = _extent_of(track.glimpses) if len(track.glimpses) > 1 else extent
                offer_crop(track, view, sighting)
                seen.append(self._joined(track))
        for track in self.tracks(phrase):
            if track not in seen and _should_show(view, track):
                track.misses += 1

    def _group_in(self, phrase: str, extent: Extent) -> list[Track]:
        """Return the plain objects in some space, if two of them stand apart."""
        whole = [it for it in self.tracks(phrase) if it.whole and it.verdicts]
        plain = [it for it in whole if it.chance >= PLAIN and overlap(it.extent, extent)]
        pairs = combinations([track.extent for track in plain], 2)
        return [] if all(overlap(*pair) for pair in pairs) else plain

    def _track_of(self, phrase: str, extent: Extent, off_colour: bool = False) -> Track:
        """Return the object that fills some space, a new one if none is known there.

        What lacks the phrase's colour is kept apart, or a loose box would swallow the true thing.
        """
        tracks = self.tracks(phrase)
        fits = [it.off_colour in (None, off_colour) and _fit(it.extent, extent) for it in tracks]
        if max(fits, default=0) > 0:
            return tracks[int(np.argmax(fits))]
        tracks.append(Track(phrase, extent, known_to=self))
        return tracks[-1]

    def _joined(self, track: Track) -> Track:
        """Join an object to those that have turned out to be more of it. The oldest lives on."""
        tracks = self.tracks(track.phrase)
        oldest, *others = [each for each in tracks if each is track or _are_one(each, track)]
        for other in others:
            tracks.remove(other)
            oldest.glimpses += other.glimpses
            oldest.verdicts += other.verdicts
            oldest.testimony.join(other.testimony)
            oldest.inspections += other.inspections
            oldest.misses = min(oldest.misses, other.misses)
            oldest.crop = oldest.crop or other.crop
            oldest.remembered = _highest(oldest.remembered, other.remembered)
        if others:
            oldest.extent = _extent_of(oldest.glimpses)
        return oldest


def _shapes_of(sightings: list[Sighting], views: tuple[View, ...]) -> dict[Sighting, Shape]:
    shapes: dict[Sighting, Shape] = {}
    for index, view in enumerate(views):
        in_view = [each for each in sightings if each.view == index]
        found = measured_each(_shape_under, view, [(each.mask,) for each in in_view])
        for sighting, shape in zip(in_view, found, strict=True):
            shapes[sighting] = shape or (None, Extent.at(sighting.position))
    return shapes


def _shape_under(view: View, mask: Mask) -> Shape | None:
    patch = patch_of(view, mask)
    return None if patch is None else (patch, fused([patch], [1.0]))


def _highest(*log_odds: float | None) -> float | None:
    return max((each for each in log_odds if each is not None), default=None)


def _fit(known: Extent, new: Extent) -> float:
    if known.is_measured and new.is_measured:
        return 0.0 if dwarfs(known, new) else overlap(known, new)
    gap_m = ground_distance(known.middle, new.middle)
    if gap_m <= SAME_WITHIN_M + known.radius_m + new.radius_m:
        gap_m = float(known.gaps_m(new.footprint).min())
    return max(1 - gap_m / SAME_WITHIN_M, 0.0) / 10  # any true overlap is better


def _are_one(one: Track, other: Track) -> bool:
    if not (one.extent.is_measured and other.extent.is_measured):
        return False
    if one.off_colour != other.off_colour:
        return False
    if overlap(one.extent, other.extent) >= 0.6:
        return True
    if not are_pieces(one.extent, other.extent) or dwarfs(one.extent, other.extent):
        return False
    weaker, stronger = sorted((one.best_score, other.best_score))
    return weaker >= STRONG_SHARE * stronger


def _extent_of(glimpses: list[Glimpse]) -> Extent:
    measured = [each for each in glimpses if each.patch] or glimpses
    least_score = STRONG_SHARE * max(each.score for each in measured)
    strong = [each for each in measured if each.score >= least_score]
    weights = [each.score / max(each.range_m, 30.0) + 1e-12 for each in strong]
    if patches := [each.patch for each in strong if each.patch]:
        return fused(patches, weights)
    positions = [each.position for each in strong]
    return Extent.at(as_position(np.average(positions, axis=0, weights=weights)))


def _glimpse(view: View, sighting: Sighting, patch: Patch | None, weakest_score: float) -> Glimpse:
    left, _, right, _ = sighting.box
    depth_m = float(view.project(np.array([sighting.position]))[0, 2])
    return Glimpse(
        camera=view.camera.position,
        position=sighting.position,
        score=sighting.score,
        weakest_score=weakest_score,
        rivalry=sighting.rivalry,
        width_m=(right - left) * depth_m / view.focal_px,
        patch=patch,
        off_colour=is_off_colour(patch, sighting.phrase),
    )


def _should_show(view: View, track: Track) -> bool:
    """Tell whether a view had as good a sight of an object as one in which it was found."""
    if abs(view.camera.bearing_to(track.position)) > math.pi / 2:
        return False
    range_m = math.dist(view.camera.position, track.position)
    farthest_m = max((each.range_m for each in track.glimpses), default=60.0)
    if range_m > MISS_WITHIN * farthest_m or range_m <= track.width_m:
        return False
    if track.position[2] - view.camera.z > range_m * math.sin(STEEPEST_MISS):
        return False
    row, column, _ = view.project(np.array([track.position]))[0]
    height, width = view.depth.shape
    if not (0.1 < column / width < 0.9 and 0.05 < row / height < 0.9):
        return False
    seen_at = track.glimpses[-1].position if track.glimpses else track.position
    return bool(in_plain_view(view, np.array([seen_at]))[1][0])
