"""What colours people would call some pixels."""

import re
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from citynav_bt.geometry import View
from citynav_bt.models.roles import Mask

Shares = NDArray[np.float64]  # of some pixels, for each of COLOURS. They need not sum to 1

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


def shares_of(pixels: NDArray[np.uint8], view: View) -> Shares:
    """Return the share of some of a view's pixels that each colour fits."""
    return np.asarray(_fits(pixels, view).mean(axis=1))


def painted_part(view: View, mask: Mask, phrase: str) -> Mask:
    """Cut a mask to the columns that have a phrase's hue: a house may adjoin others."""
    hues = [at for at in colours_named(phrase) if at < len(_HUES_DEG)]
    if not (hues and mask.any()):
        return mask
    rows, columns = np.nonzero(mask)
    some = np.random.default_rng(0).integers(len(rows), size=_SAMPLES**2)
    is_painted = _fits(view.rgb[rows[some], columns[some]], view)[hues].max(axis=0) > 0.5
    if not _PARTLY[0] < is_painted.mean() < _PARTLY[1]:
        return mask
    first, last = np.percentile(columns[some][is_painted], (1, 99))
    across = np.arange(mask.shape[1])
    return np.asarray(mask & (across >= first - 1) & (across <= last + 1))


def _fits(pixels: NDArray[np.uint8], view: View) -> NDArray[np.float64]:
    """Return how well each colour (row) fits each pixel, from 0 to 1."""
    red, green, blue = (rgb := pixels / 255).T
    value = rgb.max(axis=1)
    saturation = np.ptp(rgb, axis=1) / (value + 0.05)
    hue_deg = np.degrees(np.arctan2(3**0.5 * (green - blue), 2 * red - green - blue))
    lightness = value / _usual_value(view)  # as the eye allows for the light
    vivid, pale = expit((saturation - 0.3) / 0.04), expit((0.22 - saturation) / 0.04)

    fits = {name: vivid * _within(hue_deg, *hues) for name, hues in _HUES_DEG.items()}
    fits["pink"] = (
        _within(hue_deg, *_HUES_DEG["pink"]) * (1 - pale) * expit((0.55 - saturation) * 20)
    )
    fits["brown"] = fits["brown"] * expit((0.6 - value) * 15)
    fits["white"] = pale * expit((lightness - 1.1) * 10) * expit((value - 0.5) * 20)
    fits["grey"] = pale * expit((0.8 - value) * 20) * expit((value - 0.2) * 20)
    fits["black"] = expit((0.22 - value) * 30)
    return np.array([fits[name] for name in COLOURS])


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


def _within(hue_deg: NDArray[np.float64], first: float, last: float) -> NDArray[np.float64]:
    off_deg = np.abs((hue_deg - (first + last) / 2 + 180) % 360 - 180)
    return np.asarray(expit(((last - first) / 2 - off_deg) / _SOFT_DEG))
