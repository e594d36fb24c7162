"""Fuses sightings into objects that persist through an episode."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median

import numpy as np

from citynav_bt.geometry import Position, View, as_position, ground_distance, wrap_angle
from citynav_bt.models.roles import Embedder
from citynav_bt.perception.appearance import Crop, crop_of, log_odds_of
from citynav_bt.perception.coverage import Coverage, in_plain_view
from citynav_bt.perception.evidence import (
    Glimpse,
    Verdict,
    chance_from_boxes,
    chance_from_crops,
    chance_if_seen_once,
)
from citynav_bt.perception.scene import Scene, Sighting

SAME_WITHIN_M = 8.0  # and more for a wide object, whose visible side changes with the viewpoint
SECOND_PLACE_M = 10.0
CLEARER = 1.5  # times as many pixels a side
REMEMBERED_PX = 30.0  # what a remembered object's crop is taken to measure
OTHER_SIDE = math.radians(60)
SECOND_OPINION = (
    0.5  # what a new picture of a rejected object is worth, against one of a new object
)
MISS_WITHIN = 1.3  # times the farthest range at which the object was seen


@dataclass(eq=False)
class Track:
    """One object that may be what a phrase names."""

    phrase: str
    position: Position
    glimpses: list[Glimpse] = field(default_factory=list)
    misses: int = 0  # views that had it in plain sight, and no box on it
    inspections: int = 0  # flights made to see it better
    crop: Crop | None = None  # its best picture that the embedder has yet to judge
    verdicts: list[Verdict] = field(default_factory=list)

    @property
    def width_m(self) -> float:
        return median(each.width_m for each in self.glimpses) if self.glimpses else 0.0

    @property
    def chance(self) -> float:
        """The probability that it fits its phrase, wherever it stands."""
        from_boxes = chance_from_boxes(self.glimpses, self.misses)
        if not self.verdicts:
            return from_boxes
        from_crops = chance_from_crops(self.glimpses, self.verdicts)
        if self.places_seen_from == 1:
            from_crops = chance_if_seen_once(from_crops, max(self.misses, self.inspections))
        return max(from_crops, from_boxes * SECOND_OPINION if self.crop else 0.0)

    def judge(self, embedder: Embedder) -> None:
        """Have the embedder judge its new picture."""
        if self.crop is not None:
            vectors = embedder.embed_images([self.crop.image])
            (log_odds,) = log_odds_of(self.phrase, vectors, embedder)
            self.verdicts.append(Verdict(float(log_odds), self.crop.side_px, self.crop.heading))
            self.crop = None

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

    def __init__(self, centre: Position) -> None:
        self.coverage = Coverage(centre)
        self._tracks: defaultdict[str, list[Track]] = defaultdict(list)

    def __repr__(self) -> str:
        counts = (f"{phrase}: {len(tracks)}" for phrase, tracks in self._tracks.items())
        return ", ".join(counts) or "no objects"

    def tracks(self, phrase: str) -> list[Track]:
        return self._tracks[phrase.casefold()]

    def add(self, scene: Scene, phrases: Iterable[str]) -> None:
        """Take in a scene in which some phrases were looked for."""
        for view in scene.views:
            self.coverage.add(view)
        for phrase in dict.fromkeys(each.casefold() for each in phrases):
            found = scene.sightings_of(phrase)
            for index, view in enumerate(scene.views):
                self._add_view(view, phrase, [each for each in found if each.view == index])

    def remember(self, phrase: str, position: Position, log_odds: float) -> None:
        """Take in an object that memory holds."""
        track = self._track_at(phrase, position, SAME_WITHIN_M)
        track.verdicts.append(Verdict(log_odds, REMEMBERED_PX))

    def forget(self) -> None:
        """Drop every object, and keep where the drone has looked."""
        self._tracks.clear()

    def _add_view(self, view: View, phrase: str, best_first: list[Sighting]) -> None:
        weakest_score = best_first[-1].score if len(best_first) > 1 else 0.0
        seen: list[Track] = []
        for sighting in best_first:
            glimpse = _glimpse(view, sighting, weakest_score)
            track = self._track_at(phrase, sighting.position, SAME_WITHIN_M + glimpse.width_m / 2)
            if track not in seen:
                seen.append(track)
                _extend(track, glimpse, view, sighting)
        for track in self.tracks(phrase):
            if track not in seen and _should_show(view, track):
                track.misses += 1

    def _track_at(self, phrase: str, position: Position, within_m: float) -> Track:
        """Return the object at a place, a new one if none is known there."""
        tracks = self.tracks(phrase)
        nearest = min(tracks, key=lambda t: ground_distance(t.position, position), default=None)
        if nearest is not None:
            within_m = min(within_m, SAME_WITHIN_M + nearest.width_m)
            if ground_distance(nearest.position, position) <= within_m:
                return nearest
        tracks.append(Track(phrase, position))
        return tracks[-1]


def _glimpse(view: View, sighting: Sighting, weakest_score: float) -> Glimpse:
    left, _, right, bottom = sighting.box
    depth_m = float(view.project(np.array([sighting.position]))[0, 2])
    height, width = view.depth.shape
    margin = 0.01 * width
    return Glimpse(
        camera=view.camera.position,
        position=sighting.position,
        score=sighting.score,
        weakest_score=weakest_score,
        width_m=(right - left) * depth_m / view.focal_px,
        whole=margin < left and right < width - margin and bottom < height - margin,
    )


def _extend(track: Track, glimpse: Glimpse, view: View, sighting: Sighting) -> None:
    track.glimpses.append(glimpse)
    weights = [each.score / max(each.range_m, 30.0) + 1e-12 for each in track.glimpses]
    positions = [each.position for each in track.glimpses]
    track.position = as_position(np.average(positions, axis=0, weights=weights))

    left, top, right, bottom = sighting.box
    side_px = math.sqrt(max((right - left) * (bottom - top), 0.0)) * (1 if glimpse.whole else 0.5)
    strong = glimpse.score >= max(each.score for each in track.glimpses) / 3
    heading = view.camera.yaw + view.camera.bearing_to(sighting.position)
    is_new = all(_adds_to(verdict, side_px, heading) for verdict in track.verdicts)
    if strong and is_new and (track.crop is None or side_px > track.crop.side_px):
        track.crop = Crop(crop_of(view.rgb, sighting.box), side_px, heading)


def _adds_to(verdict: Verdict, side_px: float, heading: float) -> bool:
    """Tell whether a picture is clearer than one judged before, or of another side."""
    turned = verdict.heading is None or abs(wrap_angle(heading - verdict.heading)) > OTHER_SIDE
    return side_px >= verdict.crop_px * (1 / CLEARER if turned else CLEARER)


def _should_show(view: View, track: Track) -> bool:
    """Tell whether a view had as good a sight of an object as one in which it was found."""
    range_m = math.dist(view.camera.position, track.position)
    farthest_m = max((each.range_m for each in track.glimpses), default=60.0)
    is_behind = abs(view.camera.bearing_to(track.position)) > math.pi / 2
    if is_behind or range_m > MISS_WITHIN * farthest_m or range_m <= track.width_m:
        return False
    row, column, _ = view.project(np.array([track.position]))[0]
    height, width = view.depth.shape
    if not (0.1 < column / width < 0.9 and 0.05 < row / height < 0.9):
        return False
    return bool(in_plain_view(view, np.array([track.position]))[1][0])
