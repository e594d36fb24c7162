"""A detector's raw output, and the choice of distinct boxes from it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

SAME_OBJECT_IOU = 0.5


@dataclass(frozen=True, eq=False)
class Proposals:
    """Every box that a detector offers for an image, scored for every phrase."""

    boxes: Floats  # (boxes, 4): left, top, right, bottom, as shares of the image
    scores: Floats  # (phrases, boxes), 0 to 1


def corners(centred: Floats) -> Floats:
    """Turn rows of centre, width and height into boxes that lie within the image."""
    centre, size = centred[:, :2], centred[:, 2:]
    return np.clip(np.hstack([centre - size / 2, centre + size / 2]), 0, 1)


def overlaps(box: Floats, boxes: Floats) -> Floats:
    """Return the intersection over union of one box with each of many."""
    sides = np.minimum(box[2:], boxes[:, 2:]) - np.maximum(box[:2], boxes[:, :2])
    shared = np.maximum(sides, 0).prod(axis=1)
    union = (box[2:] - box[:2]).prod() + (boxes[:, 2:] - boxes[:, :2]).prod(axis=1) - shared
    return np.asarray(shared / np.maximum(union, 1e-12), dtype=np.float32)


def distinct(boxes: Floats, scores: Floats) -> Iterator[int]:
    """Yield boxes from the best down, leaving out any that repeats a better one."""
    remaining = np.where((boxes[:, 2:] > boxes[:, :2]).all(axis=1), scores, -1)
    while remaining.max(initial=-1) >= 0:
        best = int(remaining.argmax())
        yield best
        remaining[overlaps(boxes[best], boxes) > SAME_OBJECT_IOU] = -1
        remaining[best] = -1
