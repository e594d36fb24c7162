"""Cuts an object's mask from depth: what stands in its box and spans it, or else the ground."""

import math
from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import NDArray

from citynav_bt.geometry import View
from citynav_bt.models.roles import Box, Mask
from citynav_bt.models.vision.relief import GROUND_M, Relief, relief_of

Window = tuple[slice, slice]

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
_LEAST_SPAN = (0.55, 0.4)  # of its box's rows and columns, for a standing thing
_LIKE_HEIGHTS = 1.5  # the ratio within which the members of a row lie
_COLOUR_LEVELS = 8
_LEAST_COLOUR_RATIO = 0.7  # a colour's share of the box's middle, against its share round about


class DepthSegmenter:
    """A segmenter with no model. A box that is beyond the depth image's range has an empty mask."""

    def segment(self, view: View, boxes: Sequence[Box]) -> list[Mask]:
        """Return the mask of the object in each box."""
        return [_mask(view, box) for box in boxes]


def _mask(view: View, box: Box) -> Mask:
    height, width = view.depth.shape
    mask = np.zeros((height, width), dtype=np.bool_)
    left, top = max(math.floor(box[0]), 0), max(math.floor(box[1]), 0)
    right, bottom = min(math.ceil(box[2]), width), min(math.ceil(box[3]), height)
    if right <= left or bottom <= top:
        return mask
    depth_m = _object_depth(view, (left, top, right, bottom))
    if depth_m is None:
        return mask
    window, relief = (slice(top, bottom), slice(left, right)), relief_of(view)
    # Until its bodies say more, an object is taken to be about as deep as it is wide.
    half_width = (right - left) / 2 / view.focal_px
    slack_m = depth_m * min(max(half_width, 0.08), 0.3)
    near = np.abs(view.depth[window] - depth_m) <= slack_m
    mask[window] = _without_lowest_level(relief, window, near)
    standing = _with_its_bodies(relief, window, mask & ~relief.ground)
    if relief.ground[window].mean() >= _LEAST_GROUND and not _spans(standing[window]):
        return _surface(view, relief, window)
    return standing if standing.any() else mask


def _object_depth(view: View, box: Box) -> float | None:
    """Return the nearest depth that spans the box and is rare around it.

    Area does not count: a crane or a mast covers little of its box.
    """
    left, top, right, bottom = box
    steps = (np.arange(-_MARGIN, _SAMPLES + _MARGIN) + 0.5) / _SAMPLES
    rows = np.floor(top + steps * (bottom - top)).astype(np.intp)
    columns = np.floor(left + steps * (right - left)).astype(np.intp)
    height, width = view.depth.shape
    depth = view.depth[np.ix_(rows.clip(0, height - 1), columns.clip(0, width - 1))]
    in_image = np.outer((rows >= 0) & (rows < height), (columns >= 0) & (columns < width))
    known = in_image & np.isfinite(depth)
    within = (steps > 0) & (steps < 1)
    inside = known & np.outer(within, within)
    if inside.sum() < _LEAST_KNOWN * _SAMPLES**2:
        return None

    bins = np.digitize(depth, _BIN_EDGES_M)
    candidates = np.flatnonzero(np.bincount(bins[inside]))
    about = known & (np.abs(bins - candidates[:, None, None]) <= 1)  # (candidate, row, column)
    own = about & inside
    count, spill = own.sum(axis=(1, 2)), (about & ~inside).sum(axis=(1, 2))
    contained = count / (count + _OUTSIDE_WEIGHT * spill)
    rows_spanned, columns_spanned = own.any(axis=2).sum(axis=1), own.any(axis=1).sum(axis=1)
    nearness = _NEARER_WEIGHT ** -candidates.astype(np.float64)
    best = np.argmax(contained * rows_spanned**2 * columns_spanned**0.5 * nearness)
    return float(np.median(depth[own[best]]))


def _without_lowest_level(relief: Relief, window: Window, near: Mask) -> Mask:
    """Drop what the object stands on, which may be a roof or a slope, unless that is nearly all."""
    z = np.nan_to_num(relief.z[window], nan=-np.inf)
    standing: Mask = near & (z < z[near].max() - GROUND_M)
    return standing if standing.sum() >= _LEAST_STANDING * near.sum() else near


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
    if (own[bodies] | seed[window]).any(axis=0).mean() < 0.6:
        own |= _rest_of_row(relief, window, own, boxed & (inside_px > 0.05 * inside_px[own].max()))
    wider = _widened(window, seed.shape)
    mask = seed.copy()
    mask[wider] |= own[relief.bodies[wider]]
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
    blobs = scipy.ndimage.label(scipy.ndimage.maximum_filter(mask, 3))[0]
    central = [
        rows.stop - rows.start
        for rows, columns in scipy.ndimage.find_objects(blobs * mask)
        if columns.start < 0.7 * width and columns.stop > 0.3 * width
    ]
    is_wide = mask.any(axis=0).mean() >= _LEAST_SPAN[1]
    return bool(is_wide and max(central, default=0) >= _LEAST_SPAN[0] * height)


def _surface(view: View, relief: Relief, window: Window) -> Mask:
    """Return the ground in a box, without the colours that belong to its corners and outside."""
    wider = _widened(window, view.depth.shape)
    down, across = map(_from_middle, window, wider)
    out = np.hypot(down[:, None], across)  # 1 at the middle of each side of the box
    ground = relief.ground[wider]
    levels = view.rgb[wider].astype(np.intp) * _COLOUR_LEVELS // 256
    colours = levels @ _COLOUR_LEVELS ** np.arange(3)
    middle, around = (_shares(colours[ground & part]) for part in (out < 0.8, out > 1.1))
    fitting = (middle >= _LEAST_COLOUR_RATIO * around) & (middle > 0)
    boxed = ground & (np.abs(down) < 1)[:, None] & (np.abs(across) < 1)
    # A vote among neighbours fills in painted lines, and drops specks.
    kept = boxed & (scipy.ndimage.uniform_filter(fitting[colours].astype(np.float32), 3) > 0.5)
    mask = np.zeros_like(relief.ground)
    mask[wider] = kept if kept.sum() >= 0.15 * boxed.sum() else boxed
    return mask


def _from_middle(side: slice, wider: slice) -> NDArray[np.float64]:
    places = np.arange(wider.start, wider.stop) + 0.5
    return np.asarray((2 * places - side.start - side.stop) / (side.stop - side.start))


def _shares(colours: NDArray[np.intp]) -> NDArray[np.float64]:
    return np.bincount(colours, minlength=_COLOUR_LEVELS**3) / max(len(colours), 1)


def _widened(window: Window, shape: tuple[int, ...]) -> Window:
    def widen(side: slice, limit: int) -> slice:
        margin = math.ceil((side.stop - side.start) * _MARGIN / _SAMPLES)
        return slice(max(side.start - margin, 0), min(side.stop + margin, limit))

    return widen(window[0], shape[0]), widen(window[1], shape[1])
