"""Pictures of the objects on the map, each in a box, with where it lies in plain words."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import PIL.Image
import PIL.ImageDraw

from citynav_bt.geometry import Points, Pose, Position, View, ground_distance
from citynav_bt.models.roles import Box
from citynav_bt.perception.objects import SECOND_PLACE_M, Track
from citynav_bt.planning.pictures import Picture, direction_in_words

BOX_RGB = (255, 0, 255)
MOST_VIEWS = 32
_SAME_PLACE_M = SECOND_PLACE_M / 2  # a sidestep for a second look can fall short of that
_UNMEASURED_M = 5.0  # each way, round an object of which only a point is known
_LEAST_FRAMED = 0.3  # of an object
_LEAST_SIDE = 0.025  # of a picture's width, for a box's longer side
_MOST_HIDDEN = 0.6  # of a box, by nearer things
_OWN_DEPTH_M = 4.0  # a surface this little in front of an object may be a part of it
_COMPASS = (
    *("north", "north-east", "east", "south-east"),
    *("south", "south-west", "west", "north-west"),
)


@dataclass(frozen=True, eq=False)
class Exhibit:
    """An object, in a view that shows it."""

    track: Track
    view: View
    box: Box

    @property
    def taken_from(self) -> Position:
        return self.view.camera.position

    def picture(self, start: Pose, after: Track | None) -> Picture:
        """`after` is the landmark that the instruction names before it."""
        image = PIL.Image.fromarray(self.view.rgb)
        line_px = max(1, image.width // 200)
        left, top, right, bottom = self.box
        pad = 2 * line_px
        outline = (
            *(max(left - pad, 0), max(top - pad, 0)),
            *(min(right + pad, image.width - 1), min(bottom + pad, image.height - 1)),
        )
        PIL.ImageDraw.Draw(image).rectangle(outline, outline=BOX_RGB, width=line_px)
        return Picture(replace(self.view, rgb=np.array(image)), self._label(start, after))

    def _label(self, start: Pose, after: Track | None) -> str:
        track, place = self.track, self.track.position
        words = (
            f"looking {_compass(self.view.camera.yaw)}. The thing in the magenta box is "
            f"{_lying(place, start.position)} of the start "
            f"({direction_in_words(start.bearing_to(place))}, as the drone faced there)"
        )
        if after is not None:
            words += f", and {_lying(place, after.position)} of the {after.phrase}"
        if track.extent.is_measured:
            tall = f"{'about' if track.whole else 'at least'} {track.height_m:.0f} m tall"
            words += f". It is {tall} and {track.extent.sides_m[0]:.0f} m across"
        return words


class Album:
    """The latest views. An object need not be in sight now to be shown."""

    def __init__(self) -> None:
        self._views: deque[View] = deque(maxlen=MOST_VIEWS)

    def add(self, views: Sequence[View]) -> None:
        self._views.extend(view for view in views if all(view is not it for it in self._views))

    def exhibit(self, track: Track, not_from: Sequence[Position] = ()) -> Exhibit | None:
        """Return the nearest view that shows an object, leaving out those from some places."""
        outline = _outline(track)

        def nearest_and_squarest(view: View) -> tuple[int, float]:
            range_m = ground_distance(view.camera.position, track.position)
            return round(range_m / SECOND_PLACE_M), abs(view.camera.bearing_to(track.position))

        for view in sorted(self._views, key=nearest_and_squarest):
            is_new = all(math.dist(view.camera.position, it) > _SAME_PLACE_M for it in not_from)
            if is_new and (box := _box_round(outline, view)):
                return Exhibit(track, view, box)
        return None


def _outline(track: Track) -> Points:
    if not track.extent.is_measured:
        corners = np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1
        return np.asarray(track.position + _UNMEASURED_M * corners)
    levels = track.top_z + np.linspace(0, track.height_m, 3)
    return np.array([(x, y, z) for z in levels for x, y in track.footprint])


def _box_round(outline: Points, view: View) -> Box | None:
    """Return None where the object is out of the frame, hidden or too small to be judged."""
    height, width = view.depth.shape
    rows, columns, depths = view.project(outline).T
    framed = (depths > 0) & (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    if framed.mean() < _LEAST_FRAMED:
        return None
    rows, columns = rows[depths > 0], columns[depths > 0]
    top, bottom = np.clip([rows.min(), rows.max()], 0, height - 1).astype(int)
    left, right = np.clip([columns.min(), columns.max()], 0, width - 1).astype(int)
    surfaces = view.depth[top : bottom + 1, left : right + 1]
    hidden = (surfaces < depths[framed].min() - _OWN_DEPTH_M).mean()
    if hidden > _MOST_HIDDEN or max(surfaces.shape) < _LEAST_SIDE * width:
        return None
    return float(left), float(top), float(right), float(bottom)


def _compass(heading: float) -> str:
    return _COMPASS[round(heading / math.tau * len(_COMPASS)) % len(_COMPASS)]


def _lying(place: Position, origin: Position) -> str:
    heading = math.atan2(place[1] - origin[1], place[0] - origin[0])
    return f"{ground_distance(place, origin):.0f} m {_compass(heading)}"
