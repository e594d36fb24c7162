"""Checks an object's crop against its phrase, with the image-text embedder."""

import re
from dataclasses import dataclass

import numpy as np

from citynav_bt.geometry import Image
from citynav_bt.models.roles import Box, Embedder
from citynav_bt.perception.evidence import Verdict

MARGIN = 0.12  # of the box's longer side, all round
COLOURS = ("red", "orange", "yellow", "green", "blue", "purple", "brown", "white", "grey", "black")
# What a detector's wrong boxes land on, in any city.
RIVALS = (
    "building",
    "apartment block",
    "office tower",
    "house",
    "roof",
    "wall",
    "road",
    "tree",
    "lawn",
    "car",
    "water",
    "sky",
    "street lamp",
    "city",
)


@dataclass(frozen=True, eq=False)
class Crop:
    """A picture of one object."""

    image: Image
    side_px: float  # how large the object is in it


def crop_of(image: Image, box: Box) -> Image:
    """Return the square around a box, cut short by the image's edges."""
    left, top, right, bottom = box
    half = max(right - left, bottom - top, 8) * (0.5 + MARGIN)
    row, column = (top + bottom) / 2, (left + right) / 2
    rows = slice(max(0, round(row - half)), round(row + half))
    columns = slice(max(0, round(column - half)), round(column + half))
    return np.ascontiguousarray(image[rows, columns])


def judge_crop(crop: Crop, phrase: str, embedder: Embedder) -> Verdict:
    texts = embedder.embed_texts([phrase, *RIVALS])
    fits = texts @ embedder.embed_images([crop.image])[0]
    return Verdict(float(np.clip((fits[0] - fits[1:].max()) * 100, -3, 3)), crop.side_px)
