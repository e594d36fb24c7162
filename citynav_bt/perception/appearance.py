"""Checks an object's crop against its phrase, with the image-text embedder."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Image
from citynav_bt.models.roles import Box, Embedder

MARGIN = 0.12  # of the box's longer side, all round
COLOURS = ("red", "orange", "yellow", "green", "blue", "purple", "brown", "white", "grey", "black")
# Words that fit any picture. They give the zero of a fit, which differs between embedders.
VAGUE = ("object", "photo", "thing", "picture", "something")

# A logistic fit to crops from the training cities, in cosines.
_ODDS_AT_ZERO = -5.8
_ODDS_A_COSINE = 100.0
_ODDS_A_COLOUR_COSINE = 50.0
_WORST_COLOUR = -0.04


@dataclass(frozen=True, eq=False)
class Crop:
    """A picture of one object."""

    image: Image
    side_px: float  # how large the object is in it
    heading: float  # from the camera to the object


def crop_of(image: Image, box: Box) -> Image:
    """Return the square around a box, cut short by the image's edges."""
    left, top, right, bottom = box
    half = max(right - left, bottom - top, 8) * (0.5 + MARGIN)
    row, column = (top + bottom) / 2, (left + right) / 2
    rows = slice(max(0, round(row - half)), round(row + half))
    columns = slice(max(0, round(column - half)), round(column + half))
    return np.ascontiguousarray(image[rows, columns])


def log_odds_of(
    phrase: str, crops: NDArray[np.floating], embedder: Embedder
) -> NDArray[np.float64]:
    """Return the log odds that each embedded crop shows what a phrase names, in its colour."""
    crops = crops.astype(np.float32)
    cosines = embedder.embed_texts([phrase, *VAGUE]) @ crops.T
    odds = _ODDS_AT_ZERO + _ODDS_A_COSINE * (cosines[0] - cosines[1:].mean(axis=0))

    words = re.findall(r"\w+", phrase.lower().replace("gray", "grey"))
    if named := [COLOURS.index(word) for word in words if word in COLOURS]:
        cosines = embedder.embed_texts([f"something {each}" for each in COLOURS]) @ crops.T
        shortfall = cosines[named].max(axis=0) - cosines.max(axis=0)
        odds += _ODDS_A_COLOUR_COSINE * np.maximum(shortfall, _WORST_COLOUR)
    return np.asarray(odds, dtype=np.float64)


def chance_shown(phrase: str, crop: Image, embedder: Embedder) -> float:
    """Return the probability that a crop shows what a phrase names."""
    (log_odds,) = log_odds_of(phrase, embedder.embed_images([crop]), embedder)
    return float(np.exp(-np.logaddexp(0.0, -log_odds)))
