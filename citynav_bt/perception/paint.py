"""What colours people would call some pixels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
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
_SHADES = {  # which count only in a phrase with no plain colour, unlike "white brick"
    **dict.fromkeys(("crimson", "scarlet", "maroon", "reddish"), ("red",)),
    **dict.fromkeys(("brick", "terracotta", "rusty"), ("red", "brown")),
    **dict.fromkeys(("turquoise", "teal", "cyan"), ("green", "blue")),
    **dict.fromkeys(("violet", "mauve", "magenta"), ("purple", "pink")),
}
_SOFT_DEG = 3.0
_PLOT_CELL_M, _PLOT_CELLS = 1.5, 100  # of the grid on which painted things are told apart
_PARTLY, _WHOLLY = 0.1, 0.9  # with less, a mask is not of that colour, and with more it all is
_PARTLY_WHITE = 0.25  # as sunlit edges are white on anything
_SAMPLES = 40  # along each side of a view


@lru_cache(maxsize=256)
def colours_named(phrase: str) -> list[int]:
    """Return the places in COLOURS of those that a phrase holds."""
    words = re.findall(r"\w+", phrase.lower().replace("gray", "grey"))
    named = [word for word in words if word in COLOURS]
    named = named or [colour for word in words for colour in _SHADES.get(word, ())]
    return [COLOURS.index(colour) for colour in named]


def hues_named(phrase: str) -> list[str]:
    """Return the colours that a phrase holds, but for grey and black, as shade makes those."""
    return [COLOURS[at] for at in colours_named(phrase) if at <= COLOURS.index("white")]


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
    """Cut a mask to what stands where one of some hues does: a house may adjoin others."""
    if not hues:
        return mask
    rows, columns = np.nonzero(mask & np.isfinite(view.depth))
    if not len(rows):
        return mask
    some = np.random.default_rng(0).integers(len(rows), size=_SAMPLES**2)
    pixels, usual_value = view.rgb[rows[some], columns[some]], _usual_value(view)
    is_painted = np.max([_fit(hue, pixels, usual_value) for hue in hues], axis=0) > 0.5
    if not (_PARTLY_WHITE if "white" in hues else _PARTLY) < is_painted.mean() < _WHOLLY:
        return mask
    spots = view.lift(rows, columns)[:, :2]
    is_kept = _on_the_plot_of(spots[some[is_painted]], spots)
    part = np.zeros_like(mask)
    part[rows[is_kept], columns[is_kept]] = True
    return part


def _on_the_plot_of(painted: NDArray[np.float64], spots: NDArray[np.float64]) -> Mask:
    """Tell which spots lie within the outline of the largest group of the painted ones."""
    cell_m = max(_PLOT_CELL_M, float(np.ptp(painted, axis=0).max()) / _PLOT_CELLS)
    corner, side = painted.min(axis=0) - 3 * cell_m, _PLOT_CELLS + 7
    own = ((painted - corner) / cell_m).astype(np.int32)
    grid, brush = np.zeros((side, side), np.uint8), np.ones((3, 3), np.uint8)
    grid[*own.T] = 1
    groups = cv2.connectedComponents(cv2.dilate(grid, brush))[1][*own.T]
    outline = cv2.convexHull(own[groups == np.bincount(groups).argmax(), ::-1].copy())
    plot = cv2.dilate(cv2.fillConvexPoly(np.zeros_like(grid), outline, 1), brush)
    return np.asarray(plot[*((spots - corner) / cell_m).clip(0, side - 1).astype(np.intp).T] > 0)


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
            fit = _within(hue_deg, colour) * vivid * expit((lightness - 0.55) * 20)  # not a window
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
