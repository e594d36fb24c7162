"""Looks round along a path, wherever memory has not yet looked."""

import io
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from citynav_bt.errors import InputError
from citynav_bt.geometry import STEP_M, Points, Pose, Position, View, ground_distance
from citynav_bt.memory.clearance import Clearance
from citynav_bt.memory.flight import Look
from citynav_bt.memory.fusion import new_objects
from citynav_bt.models.roles import Models
from citynav_bt.perception import perceive

PANORAMA = (0.0, math.pi / 2, math.pi, -math.pi / 2)
THUMBNAIL_PX = 96
# Asked of every view besides its captions, so that a thing with no caption is remembered too.
ANYTHING = ("structure",)

Camera = Callable[[Pose, Sequence[float]], list[View]]


@dataclass(frozen=True)
class SurveyOptions:
    """How closely a path is looked at."""

    spacing_m: float = 70.0  # between panoramas
    prompt: str = "caption@1"

    def __post_init__(self) -> None:
        if not (math.isfinite(self.spacing_m) and self.spacing_m >= STEP_M):
            raise InputError(f"--spacing is {self.spacing_m}. Give {STEP_M:g} metres or more.")


@dataclass(frozen=True, eq=False)
class Known:
    """What a scene's memory holds already."""

    clearances: tuple[Clearance, ...] = ()
    sight_lines: NDArray[np.float64] = field(default_factory=lambda: np.zeros((0, 2, 3)))


def survey(
    path: Sequence[Pose], camera: Camera, models: Models, known: Known, options: SurveyOptions
) -> list[Look]:
    """Return the panoramas that a path adds to what is known, with the new objects in them."""
    clearances = list(known.clearances)
    sight_lines = known.sight_lines
    looks = []
    for pose in viewpoints(path):
        if any(_covers(each, pose.position, options.spacing_m) for each in clearances):
            continue
        views = camera(pose, PANORAMA)
        scene = perceive(pose, views, models, ANYTHING, options.prompt)
        objects = new_objects(scene, sight_lines, models.embedder)
        lines = np.reshape([(each.place, pose.position) for each in objects], (-1, 2, 3))
        sight_lines = np.concatenate([sight_lines, lines])
        clearances.append(Clearance.of(pose.position, views))
        embeddings = models.embedder.embed_images([view.rgb for view in views])
        looks.append(Look(clearances[-1], embeddings, _thumbnail(views), objects))
    return looks


def viewpoints(path: Sequence[Pose]) -> Sequence[Pose]:
    """Return a path without its take-off and landing, from which little can be seen."""
    away = [
        index
        for index, pose in enumerate(path)
        if all(ground_distance(pose.position, end.position) > 0 for end in (path[0], path[-1]))
    ]
    return path[away[0] - 1 : away[-1] + 2] if away else path


def count_looks(
    paths: Iterable[Sequence[Pose]], looked: Points, options: SurveyOptions
) -> list[int]:
    """Return how many panoramas each path of a scene adds if nothing blocks the view."""
    counts = []
    for path in paths:
        before = len(looked)
        for pose in viewpoints(path):
            nearest_m = np.linalg.norm(looked - pose.position, axis=1).min(initial=math.inf)
            if nearest_m >= options.spacing_m:
                looked = np.vstack([looked, pose.position])
        counts.append(len(looked) - before)
    return counts


def _covers(look: Clearance, position: Position, spacing_m: float) -> bool:
    """Whether a panorama stands for a position. It reaches half as far round a corner."""
    distance_m = math.dist(look.position, position)
    return distance_m < spacing_m / 2 or (distance_m < spacing_m and not look.hides(position))


def _thumbnail(views: Sequence[View]) -> bytes:
    from PIL import Image

    strip = Image.fromarray(np.hstack([view.rgb for view in views]))
    strip.thumbnail((THUMBNAIL_PX * len(views), THUMBNAIL_PX))
    jpeg = io.BytesIO()
    strip.save(jpeg, "JPEG", quality=70)
    return jpeg.getvalue()
