"""Caption, ground, segment, project: from a panorama to objects with places."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from citynav_bt.geometry import Points, Pose, Position, View, wrap_angle
from citynav_bt.models.language.captioner import ChatCaptioner
from citynav_bt.models.measures import measured_each
from citynav_bt.models.roles import (
    Captioner,
    Detection,
    Mask,
    Models,
    Segmenter,
    expect_images,
    language_of,
)
from citynav_bt.perception.appearance import is_flat
from citynav_bt.perception.paint import hues_named, painted_part
from citynav_bt.perception.projection import locate, mask_points
from citynav_bt.perception.scene import Captioning, Scene, Sighting


@dataclass(frozen=True)
class _Quota:
    """Which of a view's boxes are kept."""

    min_score: float
    per_phrase: int
    of_phrase: Mapping[str, int] = field(default_factory=dict)

    def best(self, detections: Iterable[Detection]) -> list[Detection]:
        taken: Counter[str] = Counter()
        kept = []
        for each in sorted(detections, key=lambda each: -each.score):
            most = self.of_phrase.get(each.phrase.casefold(), self.per_phrase)
            if each.score >= self.min_score and taken[each.phrase] < most:
                taken[each.phrase] += 1
                kept.append(each)
        return kept


def perceive(
    pose: Pose,
    views: Sequence[View],
    models: Models,
    phrases: Sequence[str] = (),
    caption_prompt: str | None = None,
    *,
    caption_model: str | None = None,
    min_score: float = 0.0,
    boxes_per_phrase: int = 1,
    boxes_of: Mapping[str, int] | None = None,
) -> Scene:
    """Ground some phrases in every view and, given a prompt, each view's own captions too.

    `boxes_of` gives some phrases another number of boxes.
    """
    captions: list[tuple[str, ...]] = [() for _ in views]
    if caption_prompt is not None:
        captions = _captions(views, models, caption_prompt, caption_model)
    wanted = [_distinct([*phrases, *caption]) for caption in captions]
    quota = _Quota(min_score, boxes_per_phrase, boxes_of or {})
    return Scene(pose, tuple(views), _ground(views, wanted, models, quota))


@dataclass(frozen=True)
class Captions:
    """The names in each view of a panorama."""

    position: Position
    by_heading: tuple[tuple[float, tuple[str, ...]], ...]

    def toward(self, heading: float) -> tuple[str, ...]:
        return min(self.by_heading, key=lambda each: abs(wrap_angle(each[0] - heading)))[1]


def captions_of(scene: Scene, how: Captioning, models: Models) -> Captions:
    """Ask for the captions that were put off."""
    names = _captions(scene.views, models, how.prompt, how.model)
    headings = [view.camera.yaw for view in scene.views]
    return Captions(scene.pose.position, tuple(zip(headings, names, strict=True)))


def with_captions(scene: Scene, how: Captioning, captions: Captions, models: Models) -> Scene:
    """Return a scene in which the names of its own panorama, or of a nearby one, are grounded."""
    grounded = _distinct(how.grounded)
    wanted = [
        _distinct([*grounded, *captions.toward(view.camera.yaw)])[len(grounded) :]
        for view in scene.views
    ]
    more = _ground(scene.views, wanted, models, _Quota(how.min_score, how.boxes_per_phrase))
    return Scene(scene.pose, scene.views, scene.sightings + more)


def _captions(
    views: Sequence[View], models: Models, prompt: str, model: str | None
) -> list[tuple[str, ...]]:
    captioner: Captioner = ChatCaptioner(language_of(models, model)) if model else models.captioner
    return captioner.caption([view.rgb for view in views], prompt)


def _ground(
    views: Sequence[View],
    phrases_by_view: Sequence[Sequence[str]],
    models: Models,
    quota: _Quota,
) -> tuple[Sighting, ...]:
    if shown := [view.rgb for view, wanted in zip(views, phrases_by_view, strict=True) if wanted]:
        expect_images(models.detector, shown)
    flat = cache(lambda phrase: is_flat(phrase, models.embedder))
    sightings: list[Sighting] = []
    for index, (view, wanted) in enumerate(zip(views, phrases_by_view, strict=True)):
        found = models.detector.detect(view.rgb, wanted) if wanted else []
        if kept := quota.best(found):
            sightings += _lifted(view, index, kept, _masks(view, kept, models.segmenter, flat))
    return tuple(sightings)


def _lifted(
    view: View, index: int, detections: Sequence[Detection], wholes: Sequence[Mask]
) -> Iterator[Sighting]:
    """Phrases often share a box, and boxes a mask. Each is measured once."""
    hues = [hues_named(each.phrase) for each in detections]
    parts = measured_each(_part_and_points, view, zip(wholes, hues, strict=True))
    for each, (mask, points) in zip(detections, parts, strict=True):
        place = locate(view, each.box, points)
        yield Sighting(each.phrase, each.score, index, each.box, mask, points, place, each.rivalry)


def _part_and_points(view: View, whole: Mask, hues: Sequence[str]) -> tuple[Mask, Points]:
    part = painted_part(view, whole, hues)
    return part, mask_points(view, part)


def _masks(
    view: View,
    detections: Sequence[Detection],
    segmenter: Segmenter,
    flat: Callable[[str], bool | None],
) -> list[Mask]:
    """One box may hold a bridge and its river, so a segmenter that can use it is told which."""
    boxes = [each.box for each in detections]
    if segment_as := getattr(segmenter, "segment_as", None):
        return list(segment_as(view, boxes, [flat(each.phrase) for each in detections]))
    return segmenter.segment(view, boxes)


def _distinct(phrases: Iterable[str]) -> list[str]:
    """Return the first spelling of each phrase."""
    spellings: dict[str, str] = {}
    for phrase in phrases:
        spellings.setdefault(phrase.casefold(), phrase)
    return list(spellings.values())
