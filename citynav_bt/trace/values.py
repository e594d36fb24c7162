"""Turns blackboard values into what a trace keeps of them."""

import base64
import io
import re
import reprlib
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np
import PIL.Image
import shapely
from numpy.typing import NDArray

from citynav_bt.belief.guesses import Belief
from citynav_bt.belief.hypothesis import Hypothesis
from citynav_bt.geometry import Position, View
from citynav_bt.instruction.plan import Plan
from citynav_bt.instruction.wording import describe
from citynav_bt.models.roles import Call, Mask
from citynav_bt.perception.extent import Extent
from citynav_bt.perception.scene import Scene, Sighting
from citynav_bt.planning.landmark import Landmark
from citynav_bt.planning.oroi import Oroi
from citynav_bt.planning.route import Route
from citynav_bt.trace.format import (
    POINTS_FILE,
    Spots,
    TracedCall,
    TracedHypothesis,
    TracedMask,
    TracedPlacement,
    TracedPlan,
    TracedRoute,
    TracedSighting,
    TracedSuspect,
    TracedView,
    TracedVisit,
)

IMAGE_SIDE_PX = 640  # larger views are shrunk
JPEG_QUALITY = 80
POINTS_PER_SIGHTING = 200
SUSPECTS_PER_LANDMARK = 3
SIMPLIFIED_M = 0.7

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 400
_LONG_DECIMALS = re.compile(r"(?<=\d\.\d{2})\d{6,}\b")


def is_landmarks(value: object) -> bool:
    """Tell whether a value is a list of one or more landmarks."""
    return isinstance(value, tuple) and {type(each) for each in value} == {Landmark}


def short_text(value: object) -> str:
    """Return a line about any value, whatever its size and even if its `repr` raises."""
    match value:
        case Scene():
            sightings = counted(len(value.sightings), "sighting")
            return f"{sightings} in {counted(len(value.views), 'view')}"
        case None:
            return "nothing"
        case Oroi():
            return f"{value.phrase} at {_place(value.position)}"
        case Route(waypoints=(*_, end)):
            kind = "remembered route" if value.remembered else "route"
            return f"{kind} to {_place(end)}, {counted(len(value.waypoints), 'waypoint')}"
        case tuple() if is_landmarks(value):
            return " → ".join(landmark.phrase for landmark in value)
        case _:
            return _LONG_DECIMALS.sub("", _SHORT.repr(value))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _place(position: Position) -> str:
    return "({:.0f}, {:.0f}, {:.0f})".format(*position)


def rounded(position: Position) -> Position:
    """Return a position to the centimetre."""
    x, y, z = (round(float(each), 2) for each in position)
    return (x, y, z)


def kept_call(call: Call) -> TracedCall:
    kept = {field.name: getattr(call, field.name) for field in fields(TracedCall)}
    return replace(TracedCall(**kept), seconds=round(call.seconds, 3))


def kept_plan(plan: Plan) -> TracedPlan:
    lines = tuple(map(describe, plan.steps))
    steps = tuple(plan.to_dict()["steps"])
    return TracedPlan(lines, steps, plan.not_understood, plan.sources.spans)


def kept_route(route: Route) -> TracedRoute:
    visits = (
        TracedVisit(int(each.landmark), rounded(each.position), each.spot and rounded(each.spot))
        for each in route.visits
    )
    return TracedRoute(tuple(map(rounded, route.waypoints)), tuple(visits), route.remembered)


def kept_hypothesis(hypothesis: Hypothesis) -> TracedHypothesis:
    placements = []
    for each in hypothesis.placements:
        is_a_line = len(set(each.path)) > 1
        shape = shapely.LineString(each.path) if is_a_line else shapely.Point(each.path[0])
        placements.append(TracedPlacement(each.step, _spots(shape), round(each.score, 2)))
    return TracedHypothesis(tuple(placements), round(hypothesis.chance, 3), hypothesis.unseen_goal)


def kept_suspects(belief: Belief) -> tuple[TracedSuspect, ...]:
    return tuple(
        TracedSuspect(
            landmark,
            rounded(each.track.position),
            round(each.chance, 3),
            round(float(each.track.width_m), 1),
            _outline(each.track.extent) if each is guess.suspects[0] else (),
        )
        for landmark, guess in enumerate(belief.guesses)
        for each in guess.suspects[:SUSPECTS_PER_LANDMARK]
    )


@lru_cache(maxsize=64)
def _outline(extent: Extent) -> Spots:
    if not extent.is_measured:
        return ()
    hull = shapely.concave_hull(shapely.MultiPoint(extent.footprint), ratio=0.4)
    return _spots(hull.buffer(max(extent.spacing_m / 2, 1), quad_segs=1).exterior)


def _spots(shape: shapely.Geometry) -> Spots:
    simpler = shapely.simplify(shape, SIMPLIFIED_M)
    return tuple((x, y) for x, y in shapely.get_coordinates(simpler).round(1).tolist())


@dataclass(frozen=True)
class KeptScene:
    """A scene without its pixels. Each sighting's `view` is an index into `views`."""

    views: tuple[TracedView, ...]
    sightings: tuple[TracedSighting, ...]


class Album:
    """Compresses an episode's views as they come, so that their pixels can be freed."""

    def __init__(self, keeps_images: bool) -> None:
        self.phrases: list[str] = []
        self._keeps_images = keeps_images
        self.jpegs: dict[str, bytes] = {}
        self._points: list[NDArray[np.float32]] = []
        self._view_count = 0
        # A leaf may write a scene again with more in it; what it already had is kept once.
        self._views: WeakKeyDictionary[View, TracedView] = WeakKeyDictionary()
        self._masks: WeakKeyDictionary[Sighting, TracedMask | None] = WeakKeyDictionary()

    def add(self, scene: Scene) -> KeptScene:
        """Take in a scene's views, masks and points."""
        views = tuple(self._view(view) for view in scene.views)
        return KeptScene(views, tuple(self._sighting(each) for each in scene.sightings))

    def files(self) -> dict[str, bytes]:
        """Return the images and the points, by file name."""
        if not self._points:
            return self.jpegs
        buffer = io.BytesIO()
        np.save(buffer, np.concatenate(self._points))
        return self.jpegs | {POINTS_FILE: buffer.getvalue()}

    def _view(self, view: View) -> TracedView:
        if view not in self._views:
            file = f"{self._view_count}.jpg"
            self._view_count += 1
            height, width = view.rgb.shape[:2]
            self._views[view] = TracedView(file, view.camera, view.fov, (width, height))
            if self._keeps_images:
                self.jpegs[file] = _jpeg(view)
        return self._views[view]

    def _sighting(self, sighting: Sighting) -> TracedSighting:
        if self._keeps_images and sighting not in self._masks:
            self._masks[sighting] = _cropped(sighting.mask)
            self._keep_points(sighting)
        left, top, right, bottom = (round(float(edge), 1) for edge in sighting.box)
        return TracedSighting(
            phrase=sighting.phrase,
            score=round(float(sighting.score), 4),
            view=int(sighting.view),
            box=(left, top, right, bottom),
            position=rounded(sighting.position),
            mask=self._masks.get(sighting),
        )

    def _keep_points(self, sighting: Sighting) -> None:
        count = len(sighting.points)
        if count == 0:
            return
        if sighting.phrase not in self.phrases:
            self.phrases.append(sighting.phrase)
        chosen = np.linspace(0, count - 1, min(count, POINTS_PER_SIGHTING)).astype(int)
        labels = np.full(len(chosen), self.phrases.index(sighting.phrase))
        self._points.append(np.column_stack([sighting.points[chosen], labels]).astype(np.float32))


def _jpeg(view: View) -> bytes:
    image = PIL.Image.fromarray(view.rgb)
    image.thumbnail((IMAGE_SIDE_PX, IMAGE_SIDE_PX), PIL.Image.Resampling.BILINEAR)
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=JPEG_QUALITY)
    return buffer.getvalue()


def _cropped(mask: Mask) -> TracedMask | None:
    rows = np.flatnonzero(mask.any(axis=1))
    if rows.size == 0:
        return None
    columns = np.flatnonzero(mask.any(axis=0))
    left, top, right, bottom = map(int, (columns[0], rows[0], columns[-1] + 1, rows[-1] + 1))
    packed = np.packbits(mask[top:bottom, left:right], axis=1)
    buffer = io.BytesIO()
    PIL.Image.frombytes("1", (right - left, bottom - top), packed.tobytes()).save(buffer, "PNG")
    return TracedMask((left, top, right, bottom), base64.b64encode(buffer.getvalue()).decode())
