"""What colours people would call some pixels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from citynav_bt.geometry import View
from citynav_bt.models.roles import Mask

_HUES_DEG = {  # from and to
    "red": (-20, 16),
    "orange": (14, 40),
    "yellow": (40, 68),
    "green": (72, 172),
    "blue": (175, 255),
    "purple": (255, 320),
    "pink": (-55, 8),
    "brown": (8, 45),
}
COLOURS = (*_HUES_DEG, "white", "grey", "black")
_SOFT_DEG = 3.0
_PARTLY = (0.1, 0.6)  # with less, a mask is not of that colour, and with more it all is
_SAMPLES = 40  # along each side of a view


def colours_named(phrase: str) -> list[int]:
    """Return the places in COLOURS of those that a phrase holds."""
    words = re.findall(r"\w+", phrase.lower().replace("gray", "grey"))
    return [COLOURS.index(word) for word in words if word in COLOURS]


def hues_named(phrase: str) -> list[str]:
    """Return the colours that a phrase holds, but for white, grey and black."""
    return [COLOURS[at] for at in colours_named(phrase) if at < len(_HUES_DEG)]


@dataclass(frozen=True)
class Shares:
    """The share of some of a view's pixels that each colour fits, by its place in COLOURS.

    They need not sum to 1. Each is worked out when it is first asked for, as few ever are.
    """

    rgb: bytes
    usual_value: float  # of the view

    def of(self, colours: Sequence[int]) -> float:
        """Return the sum of some colours' shares."""
        return sum(_share(self, colour) for colour in colours)


def shares_of(pixels: NDArray[np.uint8], view: View) -> Shares:
    return Shares(pixels.tobytes(), _usual_value(view))


@lru_cache(maxsize=4096)  # more than an episode asks for, again and again
def _share(shares: Shares, colour: int) -> float:
    pixels = np.frombuffer(shares.rgb, np.uint8).reshape(-1, 3)
    return float(_fit(COLOURS[colour], pixels, shares.usual_value).mean())


def painted_part(view: View, mask: Mask, hues: Sequence[str]) -> Mask:
    """Cut a mask to the columns that have one of some hues: a house may adjoin others."""
    if not (hues and mask.any()):
        return mask
    inside = np.flatnonzero(mask)
    some = inside[np.random.default_rng(0).integers(len(inside), size=_SAMPLES**2)]
    rows, columns = np.divmod(some, mask.shape[1])
    pixels, usual_value = view.rgb[rows, columns], _usual_value(view)
    is_painted = np.max([_fit(hue, pixels, usual_value) for hue in hues], axis=0) > 0.5
    if not _PARTLY[0] < is_painted.mean() < _PARTLY[1]:
        return mask
    first, last = np.percentile(columns[is_painted], (1, 99))
    across = np.arange(mask.shape[1])
    return np.asarray(mask & (across >= first - 1) & (across <= last + 1))


def _fit(colour: str, pixels: NDArray[np.uint8], usual_value: float) -> NDArray[np.float64]:
    """Return how well a colour fits each pixel, from 0 to 1."""
    red, green, blue = rgb = np.ascontiguousarray(pixels.T) / 255
    value = rgb.max(axis=0)
    saturation = np.ptp(rgb, axis=0) / (value + 0.05)
    hue_deg = np.degrees(np.arctan2(3**0.5 * (green - blue), 2 * red - green - blue))
    lightness = value / usual_value  # as the eye allows for the light
    vivid, pale = expit((saturation - 0.3) / 0.04), expit((0.22 - saturation) / 0.04)
    match colour:
        case "white":
            fit = pale * expit((lightness - 1.1) * 10) * expit((value - 0.5) * 20)
        case "grey":
            fit = pale * expit((0.8 - value) * 20) * expit((value - 0.2) * 20)
        case "black":
            fit = expit((0.22 - value) * 30)
        case "pink":
            fit = _within(hue_deg, colour) * (1 - pale) * expit((0.55 - saturation) * 20)
        case "brown":
            fit = _within(hue_deg, colour) * vivid * expit((0.6 - value) * 15)
        case _:
            fit = _within(hue_deg, colour) * vivid
    return np.asarray(fit)


@lru_cache(maxsize=8)
def usual_shares(view: View) -> Shares:
    """Return the shares of all that a view shows but the sky."""
    return shares_of(_sampled(view), view)


@lru_cache(maxsize=8)
def _usual_value(view: View) -> float:
    return float(np.percentile(_sampled(view).max(axis=1), 65) / 255 + 0.01)


def _sampled(view: View) -> NDArray[np.uint8]:
    step = 1 + view.depth.shape[1] // _SAMPLES
    rgb, solid = view.rgb[::step, ::step], np.isfinite(view.depth[::step, ::step])
    return np.asarray(rgb[solid] if solid.any() else rgb.reshape(-1, 3))


def _within(hue_deg: NDArray[np.float64], colour: str) -> NDArray[np.float64]:
    first, last = _HUES_DEG[colour]
    off_deg = np.abs((hue_deg - (first + last) / 2 + 180) % 360 - 180)
    return np.asarray(expit(((last - first) / 2 - off_deg) / _SOFT_DEG))
