"""Fuses sightings into objects that persist through an episode."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median

import numpy as np

from citynav_bt.calibration import Weights
from citynav_bt.geometry import Position, View, as_position, ground_distance, wrap_angle
from citynav_bt.models.measures import measured_each
from citynav_bt.models.roles import Box, Embedder, Embeddings, Mask, embed_crops
from citynav_bt.perception.appearance import (
    Crop,
    area_px,
    crop_of,
    features_of,
    fitted,
    tallness_of,
)
from citynav_bt.perception.coverage import Coverage, in_plain_view
from citynav_bt.perception.evidence import (
    BOXES,
    CROPS,
    RIVALS,
    Evidence,
    Glimpse,
    Verdict,
    chance_if_seen_once,
    log_odds,
    mean_rivalry,
    of_boxes,
    of_crops,
    of_paint,
    of_rivals,
    probability,
    shipped_weights,
)
from citynav_bt.perception.extent import Extent, are_pieces, fused, overlap
from citynav_bt.perception.patches import Patch, Spots, patch_of
from citynav_bt.perception.scene import Scene, Sighting
from citynav_bt.perception.testimony import Testimony

SAME_WITHIN_M = 8.0  # of an object, for a sighting or a memory that has only a place
STRONG_SHARE = 1 / 3  # of an object's best score: a weaker box may hold more, or something else
SECOND_PLACE_M = 10.0
CLEARER = 1.5  # times as many pixels a side
OTHER_SIDE = math.radians(60)
SECOND_OPINION = 0.5  # what a rejected object's new picture is worth, against a new object's
SURE_SCORE = 0.5  # from here, a detector that gives no rivalry is taken at its word
WIDEST_CROP = 0.25  # of a picture: a larger box holds a whole street as often as a near thing
MISS_WITHIN = 1.3  # times the farthest range at which the object was seen

Shape = tuple[Patch | None, Extent]  # of a sighting


@dataclass(eq=False)
class Track:
    """One object that may be what a phrase names."""

    phrase: str
    extent: Extent
    glimpses: list[Glimpse] = field(default_factory=list)
    misses: int = 0  # views that had it in plain sight, and no box on it
    inspections: int = 0  # flights made to see it better
    crop: Crop | None = None  # its best picture that the embedder has yet to judge
    verdicts: list[Verdict] = field(default_factory=list)
    remembered: float | None = None  # the log odds that memory gave it
    evidence: Evidence = field(default_factory=dict)
    testimony: Testimony = field(default_factory=Testimony)
    known_to: "ObjectMap | None" = field(default=None, repr=False)
    _from_boxes: float = 0.0
    _from_crops: float | None = None

    @property
    def position(self) -> Position:
        """Its middle, halfway up."""
        return self.extent.middle

    @property
    def footprint(self) -> Spots:
        """From 1 to 200 points, spread evenly over the ground that it covers."""
        return self.extent.footprint

    @property
    def top_z(self) -> float:
        return self.extent.top_z

    @property
    def height_m(self) -> float:
        """Its top's height above the ground. Until its top has shown, it is at least this."""
        return self.extent.height_m

    @property
    def whole(self) -> bool:
        """Whether some view showed all of it, its top included."""
        return self.extent.whole

    @property
    def width_m(self) -> float:
        """How wide it usually looks."""
        return median(each.width_m for each in self.glimpses) if self.glimpses else 0.0

    @property
    def best_score(self) -> float:
        return max((each.score for each in self.glimpses), default=0.0)

    @property
    def chance(self) -> float:
        """The probability that it fits its phrase, wherever it stands."""
        return self.testimony.revised(self._chance_by_sight)

    @property
    def _chance_by_sight(self) -> float:
        chance = self._from_boxes
        if self._from_crops is not None:
            chance = self._from_crops
            if self.places_seen_from == 1:
                chance = chance_if_seen_once(chance, max(self.misses, self.inspections))
            chance = max(chance, SECOND_OPINION * self._from_boxes if self.crop else 0.0)
        if self.remembered is None:
            return chance
        recalled = probability(self.remembered)
        return max(chance, (chance + recalled) / 2 if self.verdicts else recalled)

    def take(self, evidence: Evidence, weights: Weights) -> None:
        """Set its chance from all that speaks for it."""
        self.evidence = evidence
        if boxes := {source: it for source, it in evidence.items() if source != CROPS}:
            self._from_boxes = probability(log_odds(boxes, weights))
            if RIVALS not in boxes and self.best_score >= SURE_SCORE:
                self._from_boxes = max(self._from_boxes, self.best_score / (1 + self.misses))
        if CROPS in evidence:
            self._from_crops = probability(log_odds(evidence, weights))

    @property
    def nearest_m(self) -> float:
        """The range of its nearest sighting."""
        return min((each.range_m for each in self.glimpses), default=math.inf)

    @property
    def places_seen_from(self) -> int:
        places: list[Position] = []
        for glimpse in self.glimpses:
            if all(math.dist(glimpse.camera, each) >= SECOND_PLACE_M for each in places):
                places.append(glimpse.camera)
        return len(places)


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
            if track.verdicts:
                evidence[CROPS] = of_crops(track.verdicts, track.extent)
            track.take(evidence, self.weights)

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
            glimpse = _glimpse(view, sighting, patch, weakest_score)
            track = self._track_of(phrase, extent)
            # A second box on the same thing says nothing new, but one on more of it does.
            if track not in seen or not overlap(track.extent, extent):
                seen.append(track)
                track.glimpses.append(glimpse)
                track.extent = _extent_of(track.glimpses) if len(track.glimpses) > 1 else extent
                _offer_crop(track, view, sighting)
                seen.append(self._joined(track))
        for track in self.tracks(phrase):
            if track not in seen and _should_show(view, track):
                track.misses += 1

    def _track_of(self, phrase: str, extent: Extent) -> Track:
        """Return the object that fills some space, a new one if none is known there."""
        tracks = self.tracks(phrase)
        fits = [_fit(track.extent, extent) for track in tracks]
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


def judge_crops(tracks: Iterable[Track], embedder: Embedder) -> None:
    """Have the embedder judge some objects' new pictures, in one batch."""
    new = [(it, it.crop, it.known_to) for it in tracks if it.crop and it.known_to]
    vectors = embed_crops(embedder, [crop.image for _, crop, _ in new]) if new else ()
    for (track, crop, objects), vector in zip(new, vectors, strict=True):
        others = [each for each in objects.phrases if each != track.phrase]
        seen = [each for phrase, each in objects.crops_judged if phrase != track.phrase]
        (features,) = features_of(track.phrase, vector[None], embedder, others, seen)
        objects.crops_judged.append((track.phrase, vector))
        tallness = tallness_of(track.phrase, embedder)
        track.verdicts.append(Verdict(features, tallness, crop.side_px, crop.heading))
        track.crop = None
    for objects, phrase in dict.fromkeys((objects, track.phrase) for track, _, objects in new):
        objects.weigh(phrase)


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
        return overlap(known, new)
    gap_m = ground_distance(known.middle, new.middle)
    if gap_m <= SAME_WITHIN_M + known.radius_m + new.radius_m:
        gap_m = float(known.gaps_m(new.footprint).min())
    return max(1 - gap_m / SAME_WITHIN_M, 0.0) / 10  # any true overlap is better


def _are_one(one: Track, other: Track) -> bool:
    if not (one.extent.is_measured and other.extent.is_measured):
        return False
    if overlap(one.extent, other.extent) >= 0.6:
        return True
    if not are_pieces(one.extent, other.extent):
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
    )


def _offer_crop(track: Track, view: View, sighting: Sighting) -> None:
    if sighting.score < STRONG_SHARE * track.best_score:
        return
    box = fitted(sighting.box, sighting.mask)
    side_px = _clear_px(view, box)
    heading = view.camera.yaw + view.camera.bearing_to(sighting.position)
    is_new = all(_adds_to(verdict, side_px, heading) for verdict in track.verdicts)
    if is_new and (track.crop is None or side_px > track.crop.side_px):
        track.crop = Crop(crop_of(view.rgb, box), side_px, heading)


def _clear_px(view: View, box: Box) -> float:
    """Return the side of a box in pixels, less what it loses by being cut off or too wide."""
    left, _, right, bottom = box
    height, width = view.depth.shape
    margin = 0.01 * width
    framed = margin < left and right < width - margin and bottom < height - margin
    excess = max(area_px(box) / (WIDEST_CROP * view.depth.size), 1.0)
    return math.sqrt(area_px(box) / excess**3) * (1 if framed else 0.5)


def _adds_to(verdict: Verdict, side_px: float, heading: float) -> bool:
    """Tell whether a picture is clearer than one judged before, or of another side."""
    turned = abs(wrap_angle(heading - verdict.heading)) > OTHER_SIDE
    return side_px >= verdict.crop_px * (1 / CLEARER if turned else CLEARER)


def _should_show(view: View, track: Track) -> bool:
    """Tell whether a view had as good a sight of an object as one in which it was found."""
    if abs(view.camera.bearing_to(track.position)) > math.pi / 2:
        return False
    range_m = math.dist(view.camera.position, track.position)
    farthest_m = max((each.range_m for each in track.glimpses), default=60.0)
    if range_m > MISS_WITHIN * farthest_m or range_m <= track.width_m:
        return False
    row, column, _ = view.project(np.array([track.position]))[0]
    height, width = view.depth.shape
    if not (0.1 < column / width < 0.9 and 0.05 < row / height < 0.9):
        return False
    seen_at = track.glimpses[-1].position if track.glimpses else track.position
    return bool(in_plain_view(view, np.array([seen_at]))[1][0])
