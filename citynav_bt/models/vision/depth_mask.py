"""Cuts an object's mask from depth: what stands in its box and spans it, or else the ground."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray

from citynav_bt.geometry import View
from citynav_bt.models.measures import measured_each
from citynav_bt.models.roles import Box, Mask
from citynav_bt.models.vision.relief import GROUND_M, Relief, relief_of

Window = tuple[slice, slice]
Tints = NDArray[np.int16]
Indices = NDArray[np.intp]
Shares = NDArray[np.float64]

_SAMPLES = 32  # along each side of the box
_MARGIN = 8  # samples beyond each side
_BIN_RATIO = 1.06  # between the depths of neighbouring bins
_BIN_EDGES_M = 0.5 * _BIN_RATIO ** np.arange(160)
_LEAST_KNOWN = 0.05  # with less of the box in range, the object is beyond it
_OUTSIDE_WEIGHT = 3.0
_NEARER_WEIGHT = 1.1  # for each bin
_LEAST_STANDING = 0.25  # with less of the mask above its lowest level, the object is that level
_LEAST_INSIDE = 0.6  # of a body's pixels, for the box to be about that body
_LEAST_GROUND = 0.4  # of a box that is about the ground
_WHOLE_VIEW = 0.85  # of its width. Such a box says only that a park or the like is in the picture
_FILLING = 0.4
_LEAST_SPAN = (0.55, 0.4)  # of its box's rows and columns, for a standing thing
_ACROSS = 0.6  # of its box's columns, for a thing that stands over a wider surface
_ITS_OWN = 0.6  # of a surface, for a box to be about that
_LIKE_HEIGHTS = 1.5  # the ratio within which the members of a row lie
_TINT_LEVELS = 80  # of the shares of red and of green in a colour, which shade leaves alone
_REDS, _GREENS = np.divmod(np.arange(_TINT_LEVELS**2), _TINT_LEVELS)
_FROM_GREY = np.hypot(_REDS - _TINT_LEVELS / 3, _GREENS - _TINT_LEVELS / 3) / _TINT_LEVELS
_ONE_TINT = 0.025
_GREY_WORTH, _VIVID = 0.01, 0.12  # as distances from grey, in those shares


class DepthSegmenter:
    """A segmenter with no model. A box that is beyond the depth image's range has an empty mask."""

    def segment(self, view: View, boxes: Sequence[Box]) -> list[Mask]:
        """Return the mask of the object in each box."""
        return self.segment_as(view, boxes, [None] * len(boxes))

    def segment_as(
        self, view: View, boxes: Sequence[Box], flat: Sequence[bool | None]
    ) -> list[Mask]:
        """The same, told of some boxes whether they are about the ground or what stands on it."""
        return measured_each(_mask, view, zip(boxes, flat, strict=True))


def _mask(view: View, box: Box, flat: bool | None) -> Mask:
    height, width = view.depth.shape
    mask = np.zeros((height, width), dtype=np.bool_)
    left, top = max(math.floor(box[0]), 0), max(math.floor(box[1]), 0)
    right, bottom = min(math.ceil(box[2]), width), min(math.ceil(box[3]), height)
    if right <= left or bottom <= top:
        return mask
    window, relief = (slice(top, bottom), slice(left, right)), relief_of(view)
    ground_share = np.count_nonzero(relief.ground[window]) / mask[window].size
    is_wide = right - left >= _WHOLE_VIEW * width and _is_a_landscape(relief, window)
    if (is_wide and flat is not False) or (flat and ground_share >= _LEAST_GROUND):
        return _surface(view, relief, window)
    depth_m = _object_depth(view, (left, top, right, bottom))
    if depth_m is None:
        return mask
    # Until its bodies say more, an object is taken to be about as deep as it is wide.
    half_width = (right - left) / 2 / view.focal_px
    slack_m = depth_m * min(max(half_width, 0.08), 0.3)
    near = np.abs(view.depth[window] - depth_m) <= slack_m
    mask[window] = _without_lowest_level(relief, window, near)
    standing = _with_its_bodies(relief, window, mask & ~relief.ground)
    if (is_wide or ground_share >= _LEAST_GROUND) and not _spans(standing[window]):
        surface = _surface(view, relief, window)
        # A bridge is thin, and the water that shows through it goes on outside its box.
        is_across = (standing & np.isfinite(relief.z))[window].any(axis=0).mean() >= _ACROSS
        is_wider = np.count_nonzero(surface[window]) < _ITS_OWN * np.count_nonzero(surface)
        if not (is_across and (is_wider or flat is False)):
            return surface
    return standing if standing.any() else mask


def _is_a_landscape(relief: Relief, window: Window) -> bool:
    """Tell whether a box holds some ground, and no one thing that fills it."""
    counts = np.bincount(relief.bodies[window].ravel(), minlength=2)
    ground_px = np.count_nonzero(relief.ground[window])
    return bool(ground_px > 0.02 * counts.sum() and counts[1:].max() < _FILLING * counts.sum())


def _object_depth(view: View, box: Box) -> float | None:
    """Return the nearest depth that spans the box and is rare around it.

    Area does not count: a crane or a mast covers little of its box.
    """
    left, top, right, bottom = box
    steps = (np.arange(-_MARGIN, _SAMPLES + _MARGIN) + 0.5) / _SAMPLES
    rows = np.floor(top + steps * (bottom - top)).astype(np.intp)
    columns = np.floor(left + steps * (right - left)).astype(np.intp)
    height, width = view.depth.shape
    samples = rows.clip(0, height - 1)[:, None] * width + columns.clip(0, width - 1)
    depth, standing = view.depth.take(samples), ~relief_of(view).ground.take(samples)
    in_image = np.outer((rows >= 0) & (rows < height), (columns >= 0) & (columns < width))
    known = in_image & np.isfinite(depth)
    within = (steps > 0) & (steps < 1)
    inside = known & np.outer(within, within)
    if inside.sum() < _LEAST_KNOWN * _SAMPLES**2:
        return None
    if (inside & standing).sum() >= _LEAST_KNOWN * _SAMPLES**2:  # the ground is at every depth
        known, inside = known & standing, inside & standing

    bins = np.digitize(depth, _BIN_EDGES_M)
    candidates = np.flatnonzero(np.bincount(bins[inside]))
    own_rows, own_columns = np.nonzero(inside)
    by_row = _counts_about(candidates, bins[inside], own_rows)
    by_column = _counts_about(candidates, bins[inside], own_columns)
    count = by_row.sum(axis=1)
    spill = _counts_about(candidates, bins[known & ~inside], 0).sum(axis=1)
    contained = count / (count + _OUTSIDE_WEIGHT * spill)
    rows_spanned, columns_spanned = (by_row > 0).sum(axis=1), (by_column > 0).sum(axis=1)
    nearness = _NEARER_WEIGHT ** -candidates.astype(np.float64)
    # A thing spans its box's long side, so a mast in front of a bridge does not take a wide box.
    wide = np.clip(math.log2((right - left) / (bottom - top)), 0, 1)
    spanned = rows_spanned ** (2 - wide) * columns_spanned ** (0.5 + 1.5 * wide)
    best = np.argmax(contained * spanned * nearness)
    return float(np.median(depth[inside & (np.abs(bins - candidates[best]) <= 1)]))


def _counts_about(candidates: Indices, bins: Indices, lines: Indices | int) -> Indices:
    """Count the samples within one bin of each candidate, by the row or column that they are on."""
    side = _SAMPLES + 2 * _MARGIN
    cells = (bins + 1) * side + lines
    table = np.bincount(cells, minlength=(len(_BIN_EDGES_M) + 3) * side).reshape(-1, side)
    return np.asarray(table[candidates] + table[candidates + 1] + table[candidates + 2])


def _without_lowest_level(relief: Relief, window: Window, near: Mask) -> Mask:
    """Drop what the object stands on, which may be a roof or a slope, unless that is nearly all."""
    z = relief.z[window]
    lowest_z = np.fmax.reduce(z[near])
    standing: Mask = near & ~(z >= lowest_z - GROUND_M)  # with what is too far to have a height
    is_enough = np.count_nonzero(standing) >= _LEAST_STANDING * np.count_nonzero(near)
    return standing if is_enough else near


def _with_its_bodies(relief: Relief, window: Window, seed: Mask) -> Mask:
    """Complete the bodies that a mask touches: a long wall's far end, a top that the box cuts."""
    bodies, count = relief.bodies[window], len(relief.body_px)
    inside_px = np.bincount(bodies.ravel(), minlength=count)
    seed_px = np.bincount(bodies[seed[window]], minlength=count)
    boxed = inside_px >= _LEAST_INSIDE * relief.body_px
    boxed[0] = False
    own = boxed & (seed_px > 0.1 * inside_px)
    if not own.any():
        return seed
    if seed_px[own].sum() > 0.6 * seed_px.sum():  # then the rest belongs to its neighbours
        seed = np.zeros_like(seed)
    if (own.take(bodies) | seed[window]).any(axis=0).mean() < 0.6:
        sizes = inside_px / inside_px[own].max()
        own |= _rest_of_row(relief, window, own, boxed & (sizes > 0.05) & (sizes < 2))
    wider = _widened(window, seed.shape)
    mask = seed.copy()
    mask[wider] |= own.take(relief.bodies[wider])
    return mask


def _rest_of_row(relief: Relief, window: Window, own: Mask, boxed: Mask) -> Mask:
    """Return the bodies in a box that are as tall as its first, if they are several."""
    rest = np.zeros_like(own)
    if relief.ground_z is None:
        return rest
    heights_m, bodies = relief.ground_z - relief.z[window], relief.bodies[window]
    others = np.flatnonzero(boxed & ~own)
    ratios = np.array([heights_m[bodies == each].max() for each in others])
    ratios /= heights_m[own[bodies]].max()
    rest[others[(ratios > 1 / _LIKE_HEIGHTS) & (ratios < _LIKE_HEIGHTS)]] = True
    return rest if rest.sum() >= 2 else np.zeros_like(own)


def _spans(mask: Mask) -> bool:
    """Trees dotted over a park, or houses on either side of a river, do not span its box."""
    height, width = mask.shape
    if mask.any(axis=0).mean() < _LEAST_SPAN[1]:
        return False
    blobs = _pieces(mask, (3, 3))
    central = [
        rows.stop - rows.start
        for rows, columns in scipy.ndimage.find_objects(blobs * mask)
        if columns.start < 0.7 * width and columns.stop > 0.3 * width
    ]
    return bool(max(central, default=0) >= _LEAST_SPAN[0] * height)


def _surface(view: View, relief: Relief, window: Window) -> Mask:
    """Return the stretch of one tint that a box on the ground is about.

    It is common in the box's middle and rare round about. A loose box holds roads too, so a
    vivid tint counts for more than a grey.
    """
    wider = _widened(window, view.depth.shape)
    down, across = map(_from_middle, window, wider)
    out = down[:, None] ** 2 + across**2  # 1 at the middle of each side of the box
    boxed = relief.ground[wider] & (np.abs(down) < 1)[:, None] & (np.abs(across) < 1)
    tints = _tints_of(view)[wider]
    middle = _shares(tints[boxed], np.exp(-out[boxed]))
    around = _shares(tints[relief.ground[wider] & (out > 1.1**2)])
    worth = middle**2 / (middle + around + 1e-9) * (_GREY_WORTH + np.minimum(_FROM_GREY, _VIVID))
    best = int(worth.argmax())
    alike = boxed & _has_tint(view, best)[wider]
    mask = np.zeros_like(relief.ground)
    mask[wider] = _largest_piece(alike) if alike.any() else boxed
    if not alike.any() or _FROM_GREY[best] < _VIVID / 2:
        return mask
    # A box may hold only the middle of a pitch, or one reach of a river.
    pieces = _stretches(view, best)
    own = np.bincount(pieces[mask])[1:].argmax() + 1
    return np.asarray(mask | (relief.ground & (pieces == own)))


@lru_cache(maxsize=4)
def _has_tint(view: View, tint: int) -> Mask:
    off = np.hypot(_REDS - _REDS[tint], _GREENS - _GREENS[tint]) / _TINT_LEVELS
    votes = (off <= _ONE_TINT + _FROM_GREY[tint] / 4).astype(np.uint8).take(_tints_of(view))
    # A vote among neighbours fills in painted lines, and drops specks.
    return np.asarray(cv2.blur(votes, (3, 3), borderType=cv2.BORDER_REFLECT) > 0)


@lru_cache(maxsize=4)
def _stretches(view: View, tint: int) -> NDArray[np.int32]:
    """Number the stretches of ground that have a tint."""
    return _pieces(relief_of(view).ground & _has_tint(view, tint), (3, 3))


@lru_cache(maxsize=1)
def _tints_of(view: View) -> Tints:
    """Return each pixel's tint, as its place in `_REDS` and `_GREENS`."""
    red, green, blue = (np.add(channel, 8, dtype=np.float32) for channel in cv2.split(view.rgb))
    whole = red + green + blue
    reds, greens = ((each / whole * _TINT_LEVELS).astype(np.int16) for each in (red, green))
    return np.asarray(reds * _TINT_LEVELS + greens)


def _largest_piece(mask: Mask) -> Mask:
    """A path or a tree does not part a lawn."""
    pieces = _pieces(mask, np.maximum(np.array(mask.shape) // 25, 3))
    return np.asarray(mask & (pieces == np.bincount(pieces[mask]).argmax()))


def _pieces(mask: Mask, reach: Iterable[int]) -> NDArray[np.int32]:
    """Number the parts of a mask that touch when each pixel grows to some rows and columns."""
    grown = cv2.dilate(mask.view(np.uint8), np.ones(tuple(reach), np.uint8))
    return np.asarray(cv2.connectedComponents(grown, connectivity=4)[1], np.int32)


def _from_middle(side: slice, wider: slice) -> NDArray[np.float64]:
    places = np.arange(wider.start, wider.stop) + 0.5
    return np.asarray((2 * places - side.start - side.stop) / (side.stop - side.start))


def _shares(tints: Tints, weights: NDArray[np.float64] | None = None) -> Shares:
    """Return how common each tint is, with those like it."""
    counts = np.bincount(tints, weights, _TINT_LEVELS**2)
    shares = counts.reshape(_TINT_LEVELS, -1) / max(counts.sum(), 1e-9)
    return np.asarray(scipy.ndimage.gaussian_filter(shares, 1.0).ravel())


def _widened(window: Window, shape: tuple[int, ...]) -> Window:
    def widen(side: slice, limit: int) -> slice:
        margin = math.ceil((side.stop - side.start) * _MARGIN / _SAMPLES)
        return slice(max(side.start - margin, 0), min(side.stop + margin, limit))

    return widen(window[0], shape[0]), widen(window[1], shape[1])
