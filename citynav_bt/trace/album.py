"""Keeps an episode's views, masks and points for its trace."""

import base64
import io
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from citynav_bt.geometry import View
from citynav_bt.models.measures import measured, measured_each
from citynav_bt.models.roles import Mask
from citynav_bt.perception.scene import Scene, Sighting
from citynav_bt.trace.format import POINTS_FILE, TracedMask, TracedSighting, TracedView
from citynav_bt.trace.values import rounded

IMAGE_SIDE_PX = 640  # larger views are shrunk
JPEG_QUALITY = 80
POINTS_PER_SIGHTING = 200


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
        if self._keeps_images:
            self._keep_shapes(scene)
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
                self.jpegs[file] = measured(_jpeg, view)
        return self._views[view]

    def _keep_shapes(self, scene: Scene) -> None:
        new = [each for each in dict.fromkeys(scene.sightings) if each not in self._masks]
        for sighting in new:
            self._keep_points(sighting)
        for index, view in enumerate(scene.views):
            in_view = [each for each in new if each.view == index]
            cropped = measured_each(_cropped, view, [(each.mask,) for each in in_view])
            for sighting, mask in zip(in_view, cropped, strict=True):
                self._masks[sighting] = None if mask is None else TracedMask(*mask)

    def _sighting(self, sighting: Sighting) -> TracedSighting:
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


def _cropped(_: View, mask: Mask) -> tuple[tuple[int, int, int, int], str] | None:
    """Return the box that holds a mask, and the mask in it as a PNG in base64."""
    rows = np.flatnonzero(mask.any(axis=1))
    if rows.size == 0:
        return None
    columns = np.flatnonzero(mask.any(axis=0))
    left, top, right, bottom = map(int, (columns[0], rows[0], columns[-1] + 1, rows[-1] + 1))
    packed = np.packbits(mask[top:bottom, left:right], axis=1)
    buffer = io.BytesIO()
    PIL.Image.frombytes("1", (right - left, bottom - top), packed.tobytes()).save(buffer, "PNG")
    return (left, top, right, bottom), base64.b64encode(buffer.getvalue()).decode()
