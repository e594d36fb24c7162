"""An object that persists through an episode, and the pictures by which it is judged."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median
from typing import TYPE_CHECKING

from citynav_bt.calibration import Weights
from citynav_bt.geometry import Position, View, wrap_angle
from citynav_bt.models.roles import Box, Embedder, embed_crops
from citynav_bt.perception.appearance import (
    Crop,
    area_px,
    crop_of,
    features_of,
    fitted,
    flatness_of,
    tallness_of,
)
from citynav_bt.perception.evidence import (
    CROPS,
    RIVALS,
    Evidence,
    Glimpse,
    Verdict,
    chance_if_seen_once,
    log_odds,
    probability,
)
from citynav_bt.perception.extent import Extent
from citynav_bt.perception.patches import Spots
from citynav_bt.perception.scene import Sighting
from citynav_bt.perception.testimony import Testimony

if TYPE_CHECKING:
    from citynav_bt.perception.object_map import ObjectMap

SAME_WITHIN_M = 8.0  # of an object, for a sighting or a memory that has only a place
STRONG_SHARE = 1 / 3  # of an object's best score: a weaker box may hold more, or something else
PLAIN = 0.8  # an object with this chance plainly is what its phrase names
SECOND_PLACE_M = 10.0
CLEARER = 1.5  # times as many pixels a side
OTHER_SIDE = math.radians(60)
SECOND_OPINION = 0.5  # what a rejected object's new picture is worth, against a new object's
SURE_SCORE = 0.5  # from here, a detector that gives no rivalry is taken at its word
WIDEST_CROP = 0.25  # of a picture: a larger box holds a whole street as often as a near thing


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
    def off_colour(self) -> bool | None:
        """Whether it lacks its phrase's colour, once it has been seen."""
        return self.glimpses[0].off_colour if self.glimpses else None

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


def judge_crops(tracks: Iterable[Track], embedder: Embedder) -> None:
    """Have the embedder judge some objects' new pictures, in one batch."""
    new = [(it, it.crop, it.known_to) for it in tracks if it.crop and it.known_to]
    vectors = embed_crops(embedder, [crop.image for _, crop, _ in new]) if new else ()
    for (track, crop, objects), vector in zip(new, vectors, strict=True):
        others = [each for each in objects.phrases if each != track.phrase]
        seen = [each for phrase, each in objects.crops_judged if phrase != track.phrase]
        (features,) = features_of(track.phrase, vector[None], embedder, others, seen)
        objects.crops_judged.append((track.phrase, vector))
        build = tallness_of(track.phrase, embedder), flatness_of(track.phrase, embedder)
        track.verdicts.append(Verdict(features, *build, crop.side_px, crop.heading))
        track.crop = None
    for objects, phrase in dict.fromkeys((objects, track.phrase) for track, _, objects in new):
        objects.weigh_crops(phrase)


def offer_crop(track: Track, view: View, sighting: Sighting) -> None:
    """Keep a sighting's picture for the embedder, if it is the best that is still to judge."""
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
