"""Chooses the objects of a panorama that memory lacks, so that each is embedded once."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from citynav_bt.memory.flight import RememberedObject
from citynav_bt.models.roles import Embedder, embed_crops
from citynav_bt.perception import Scene, Sighting
from citynav_bt.perception.appearance import crop_of

SAME_OBJECT_M = 8.0
MOST_A_PANORAMA = 10
FARTHEST_M = 110.0
NEARER = 0.6  # an object is embedded again from this share of the earlier range
LARGEST_SHARE = 0.6  # of an image's side: a larger box holds a street, or a part of something


def new_objects(
    scene: Scene, sight_lines: NDArray[np.float64], embedder: Embedder
) -> tuple[RememberedObject, ...]:
    """Return a panorama's most distinctive objects, but for those already seen as well.

    `sight_lines` holds each remembered object's place, and where it was seen from.
    """
    places = sight_lines[:, 0]
    ranges_m = np.linalg.norm(places - sight_lines[:, 1], axis=1)
    times_named = Counter(each.phrase for each in scene.sightings)
    chosen: list[Sighting] = []
    for sighting in sorted(scene.sightings, key=lambda s: -s.score / times_named[s.phrase] ** 2):
        range_m = math.dist(sighting.position, scene.pose.position)
        same = np.linalg.norm(places - sighting.position, axis=1) <= SAME_OBJECT_M
        is_known = (same & (ranges_m * NEARER < range_m)).any() or _times_seen(sighting, chosen)
        if not is_known and range_m <= FARTHEST_M and _is_one_thing(sighting):
            chosen.append(sighting)
    return tuple(_remembered(each, scene, embedder) for each in chosen[:MOST_A_PANORAMA])


def _times_seen(sighting: Sighting, among: Sequence[Sighting]) -> int:
    return sum(math.dist(sighting.position, each.position) <= SAME_OBJECT_M for each in among)


def _is_one_thing(sighting: Sighting) -> bool:
    left, top, right, bottom = sighting.box
    height, width = sighting.mask.shape
    share = max((right - left) / width, (bottom - top) / height)
    return len(sighting.points) > 0 and share <= LARGEST_SHARE


def _remembered(sighting: Sighting, scene: Scene, embedder: Embedder) -> RememberedObject:
    (vector,) = embed_crops(embedder, [crop_of(scene.views[sighting.view].rgb, sighting.box)])
    times = _times_seen(sighting, scene.sightings)
    return RememberedObject(sighting.phrase, sighting.score, sighting.position, times, vector)
