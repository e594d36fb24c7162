"""Fuses a flight's sightings into objects, so that each is embedded once."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Image, Position
from citynav_bt.memory.flight import RememberedObject
from citynav_bt.models.roles import Box, Embedder
from citynav_bt.perception import Scene

SAME_OBJECT_M = 8.0


@dataclass(frozen=True, eq=False)
class Glimpse:
    """What is kept of a sighting until its flight ends."""

    look: int
    name: str
    score: float
    place: Position
    range_m: float
    crop: Image


def glimpses_in(scene: Scene, look: int) -> list[Glimpse]:
    return [
        Glimpse(
            look,
            each.phrase,
            each.score,
            each.position,
            math.dist(each.position, scene.pose.position),
            _crop(scene.views[each.view].rgb, each.box),
        )
        for each in scene.sightings
        if len(each.points)
    ]


def fuse(
    glimpses: Sequence[Glimpse], sight_lines: NDArray[np.float64], embedder: Embedder
) -> dict[int, list[RememberedObject]]:
    groups: list[list[Glimpse]] = []
    for glimpse in sorted(glimpses, key=lambda each: -each.score):
        for group in groups:
            if math.dist(group[0].place, glimpse.place) <= SAME_OBJECT_M:
                group.append(glimpse)
                break
        else:
            groups.append([glimpse])
    objects = defaultdict(list)
    for group in groups:
        best = group[0]
        (vector,) = embedder.embed_images([best.crop])
        objects[best.look].append(
            RememberedObject(best.name, best.score, best.place, len(group), vector)
        )
    return objects


def _crop(image: Image, box: Box) -> Image:
    left, top, right, bottom = (max(0, round(side)) for side in box)
    return image[top : bottom + 1, left : right + 1].copy()
