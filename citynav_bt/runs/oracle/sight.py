"""Names, boxes, masks and vectors from what the built-in city truly shows."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray

from citynav_bt.errors import InputError
from citynav_bt.geometry import Image, View
from citynav_bt.models.roles import Box, Detection, Embeddings, Mask
from citynav_bt.runs.oracle.words import meaning_of
from citynav_bt.sim.city import WORLD, City, Thing, build_city

LEAST_SHARE = 0.001  # of a picture: 16 by 16 pixels at 512 px. Smaller things go unseen
MOST_BOXES = 8  # of a phrase in a view
REMEMBERED_PIXELS = 200 * 512 * 512
# Their product is the cosine of a picture and words that fit it, which is a real embedder's best.
_OF_A_PICTURE, _OF_WORDS = 0.75, 0.2
_CROP_SCALE, _LEAST_CROP_PX = 1.24, 8  # about how the agent cuts round a box
_LEAST_OVERLAP = 0.25


@dataclass(frozen=True, eq=False)
class _Seen:
    thing: Thing
    number: int
    box: Box
    share: float


class CitySight:
    """Sees the city's things truly, and nothing else."""

    def __init__(self, scene_id: str, world: str = WORLD) -> None:
        self._scene = (scene_id, world)
        self._pictures: deque[_Picture] = deque()  # the newest first

    def noted(self, views: list[View]) -> list[View]:
        for view in views:
            self._pictures.appendleft(_Picture(self._city, view))
            if len(self._pictures) * view.depth.size > REMEMBERED_PIXELS:
                self._pictures.pop()
        return views

    def names(self, image: Image) -> tuple[str, ...]:
        things = (each.thing for each in self._picture(image).seen)
        return tuple(dict.fromkeys(thing.name for thing in things if thing.sort != "ordinary"))

    def detect(self, image: Image, phrases: Sequence[str]) -> list[Detection]:
        """A larger thing scores more, so that the nearest of two lookalikes comes first."""
        seen, detections = self._picture(image).seen, []
        for phrase in phrases:
            fitting = [each for each in seen if meaning_of(phrase).fits(each.thing)][:MOST_BOXES]
            detections += [Detection(phrase, each.box, 0.5 + each.share / 2) for each in fitting]
        return detections

    def segment(self, view: View, boxes: Sequence[Box]) -> list[Mask]:
        picture = self._picture(view.rgb)
        numbers = {each.box: each.number for each in picture.seen}
        return [picture.numbers == numbers[box] for box in boxes]

    def embed_images(self, images: Sequence[Image]) -> Embeddings:
        """Return vectors with an axis for each name in the scene."""
        shown = [self._shown_by(image) for image in images]
        fits = [[it is not None and it.name == name for name in self._named] for it in shown]
        return self._vectors(fits, _OF_A_PICTURE, spare_axis=0)

    def embed_texts(self, texts: Sequence[str]) -> Embeddings:
        fits = []
        for meaning in map(meaning_of, texts):
            is_a_colour = bool(meaning.colours) and not meaning.kinds
            fit = meaning.has_colour_of if is_a_colour else meaning.fits
            fits.append([fit(thing) for thing in self._named.values()])
        return self._vectors(fits, _OF_WORDS, spare_axis=1)

    def _vectors(self, fits: list[list[bool]], weight: float, spare_axis: int) -> Embeddings:
        """A spare axis, which pictures and words do not share, makes up the unit length."""
        named = weight * np.reshape(fits, (len(fits), len(self._named)))
        spare = np.zeros((len(fits), 2))
        spare[:, spare_axis] = np.sqrt(np.maximum(1 - (named**2).sum(axis=1), 0))
        vectors = np.hstack([spare, named])
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1)[:, None], dtype=np.float32)

    @cached_property
    def _city(self) -> City:
        return build_city(*self._scene)

    @cached_property
    def _named(self) -> dict[str, Thing]:
        return {thing.name: thing for thing in self._city.things}

    def _picture(self, image: Image) -> "_Picture":
        for picture in self._pictures:
            if picture.view.rgb is image:
                return picture
        raise InputError("The oracle knows only whole views that were just taken. Use a model.")

    def _shown_by(self, crop: Image) -> Thing | None:
        for picture in self._pictures:
            if (box := picture.place_of(crop)) is not None:
                return picture.framed_by(box)
        raise InputError("The oracle knows only unchanged cuts of recent views. Use an embedder.")


@dataclass(frozen=True, eq=False)
class _Picture:
    city: City
    view: View

    @cached_property
    def numbers(self) -> NDArray[np.int16]:
        return self.city.things_in(self.view).astype(np.int16)

    @cached_property
    def seen(self) -> list[_Seen]:
        """What is in it, largest first."""
        from scipy.ndimage import find_objects

        labels = self.numbers + 1
        shares = np.bincount(labels.ravel())[1:] / labels.size
        extents, seen = find_objects(labels), []
        for number in map(int, np.flatnonzero(shares >= LEAST_SHARE)):
            rows, columns = extents[number]
            box = (float(columns.start), float(rows.start), float(columns.stop), float(rows.stop))
            seen.append(_Seen(self.city.things[number], number, box, float(shares[number])))
        return sorted(seen, key=lambda each: -each.share)

    def place_of(self, crop: Image) -> Box | None:
        """Return where a crop was cut from it, if it was."""
        image, (height, width) = self.view.rgb, crop.shape[:2]
        pixels, last_row = image.tobytes(), crop[-1].tobytes()  # the first may be plain sky
        found = pixels.find(last_row)
        while found >= 0:
            row, left = divmod(found // 3, image.shape[1])
            top = row + 1 - height
            if np.array_equal(image[top : row + 1, left : left + width], crop):
                return (left, top, left + width, row + 1)
            found = pixels.find(last_row, found + 1)
        return None

    def framed_by(self, box: Box) -> Thing | None:
        """Return the thing that a crop was cut round: the one whose own crop is most like it."""
        frame, cut = shapely.box(0, 0, *self.view.depth.shape[::-1]), shapely.box(*box)

        def overlap(seen: _Seen) -> float:
            left, top, right, bottom = seen.box
            half = max(right - left, bottom - top, _LEAST_CROP_PX) * _CROP_SCALE / 2
            middle = shapely.Point((left + right) / 2, (top + bottom) / 2)
            own = middle.buffer(half, cap_style="square") & frame
            return float((own & cut).area / (own | cut).area)

        best = max(self.seen, key=overlap, default=None)
        return best.thing if best is not None and overlap(best) > _LEAST_OVERLAP else None
