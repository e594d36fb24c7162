"""Reads the facades of a view with a line OCR, and spends nothing on what is already read."""

import math
from collections.abc import Iterator
from functools import reduce

import cv2
import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Image
from citynav_bt.models.roles import Box, LineOcr
from citynav_bt.perception.facades import ON_PLANE, Facade, Floats, Panel
from citynav_bt.perception.frontage import Frontage
from citynav_bt.perception.writing import SHARPER, Line, Writing

SEARCH_PX_PER_M = 20.0  # the scale at which text is sought, where the view has the pixels for it
MOST_ENLARGED = 1.6
SHARP_PX_PER_M = 24.0  # a wall that was searched with this many is done with
LEAST_NEW_M = 1.5  # of a wall, to be worth a search
MARGIN_M = 6.0  # of what is already searched, so that a board that reaches into it is whole
EDGE_M = 2.0  # so near the view's edge, a board may be cut, and the wall is left for later
TILE_PX = 32  # the detector takes whole tiles
MOST_SIDE_PX = 1280
CONTRASTS = (24, 40, 64)  # levels of colour. The higher are for a wall with a pattern of its own
PATTERNED_M2 = 80.0  # more than this of strokes is such a pattern
WIDE_PX_PER_M = 13.0  # the scale for a patch that is still so large
STROKES_M = (2.5, 0.25)  # the width and height of the strip in which upright edges are counted
LEAST_EDGES = 5  # in each of its rows. Windows have fewer
PADDING_M = (0.6, 1.0)  # above and beside those edges
LINE_PX = 48
NARROWED = 0.8  # the recogniser reads narrowed letters as well, and sooner
LEAST_LINE_PX = 5


def read_facade(
    facade: Facade, ocr: LineOcr, frontage: Frontage, writing: Writing, least_px_per_m: float
) -> None:
    """Search the part of a facade that this view shows better than any before, and read it."""
    sharpness = np.minimum(facade.sharpness_at(facade.spots), SHARP_PX_PER_M)
    points = facade.points_at(facade.spots)
    legible = sharpness >= least_px_per_m
    new = legible & (sharpness > SHARPER * frontage.sharpness_at(points))
    if new.any() and np.ptp(facade.spots[new, 0]) >= LEAST_NEW_M:
        panel = _panel_round(facade.spots[new], facade.spots[legible])
        scale = min(SEARCH_PX_PER_M, MOST_ENLARGED * float(np.median(sharpness[new])))
        found = [(box, _line_in(facade, box, panel)) for box in _boxes(facade, panel, scale, ocr)]
        wanted = [(box, line) for box, line in found if line and writing.wants(line)]
        crops = [facade.picture(box, _width_px(box), LINE_PX) for box, _ in wanted]
        for (_, line), reading in zip(wanted, ocr.read_lines(crops) if crops else (), strict=True):
            writing.add(line, reading)
    else:
        new[:] = False
    for side_m in (-EDGE_M, EDGE_M):
        new &= ~np.isnan(facade.depth_ratios(facade.spots + np.array([side_m, 0])))
    frontage.searched(points, sharpness * new)


def _panel_round(new: Floats, seen: Floats) -> Panel:
    margin = np.array([MARGIN_M, 1.5])
    low = np.maximum(new.min(axis=0) - margin, seen.min(axis=0) - 1)
    high = np.minimum(new.max(axis=0) + margin, seen.max(axis=0) + 1)
    return Panel(*low.tolist(), *high.tolist())


def _boxes(facade: Facade, panel: Panel, px_per_m: float, ocr: LineOcr) -> Iterator[Panel]:
    """Yield the lines of text in a panel. The model sees only the patches that may hold some."""
    for patch in _stroked_patches(facade, panel, px_per_m):
        sides_m = np.array([patch.width_m, patch.height_m])
        scale = px_per_m if sides_m.prod() < PATTERNED_M2 else min(px_per_m, WIDE_PX_PER_M)
        sides_px = (np.ceil(sides_m * scale / TILE_PX) * TILE_PX).clip(max=MOST_SIDE_PX)
        half_m = np.maximum(sides_px / scale, sides_m) / 2
        tiles = Panel(*(patch.middle - half_m).tolist(), *(patch.middle + half_m).tolist())
        picture = facade.picture(tiles, *sides_px.astype(int).tolist())
        for box in (row for it in ocr.find_lines(picture) for row in _unstacked(picture, it)):
            found = tiles.part(box, *sides_px.tolist())
            if found.width_m > found.height_m > 0 and patch.holds(*found.middle):
                yield found


def _unstacked(picture: Image, box: Box) -> list[Box]:
    """Return a box for each line in a box. The detector takes close lines for one."""
    left, top, right, bottom = (max(round(edge), 0) for edge in box)
    counts = (_upright_edges(picture)[top:bottom, left:right] >= CONTRASTS[0]).sum(axis=1)
    is_inked = counts > max(counts.max(initial=0) / 3, 3)
    runs = np.flatnonzero(np.diff(is_inked, prepend=False, append=False)).reshape(-1, 2) + top
    rows = [(start, end) for start, end in runs.tolist() if end - start >= (bottom - top) / 8]
    if len(rows) < 2:
        return [box]
    return [(left, a - 0.4 * (b - a), right, b + 0.4 * (b - a)) for a, b in rows]


def _stroked_patches(facade: Facade, panel: Panel, px_per_m: float) -> Iterator[Panel]:
    """Yield the parts of a panel where upright edges come close together, as in any script."""
    width, height = (math.ceil(side_m * px_per_m) + 2 for side_m in (panel.width_m, panel.height_m))
    edges = _upright_edges(facade.picture(panel, width, height))
    edges *= facade.shows_itself(panel, width, height)
    run_px, rows = round(STROKES_M[0] * px_per_m), max(round(STROKES_M[1] * px_per_m), 2)
    padding = np.ones([2 * round(side_m * px_per_m) + 1 for side_m in PADDING_M])
    for contrast in CONTRASTS:
        strong = (edges >= contrast).view(np.uint8)
        counts = cv2.boxFilter(strong, -1, (run_px, rows), normalize=False)
        stroked = cv2.dilate((counts >= rows * LEAST_EDGES).view(np.uint8), padding)
        if np.count_nonzero(stroked) < PATTERNED_M2 * px_per_m**2:
            break
    _, _, blobs, _ = cv2.connectedComponentsWithStats(stroked)
    for left, top, across, down, _ in np.asarray(blobs)[1:].tolist():
        yield panel.part((left, top, left + across, top + down), width, height)


def _upright_edges(picture: Image) -> NDArray[np.uint8]:
    """Return the contrast on the crest of each upright edge, and 0 elsewhere."""
    level, upright = (_change(picture, *order) for order in ((1, 0), (0, 1)))
    is_crest = level > upright  # so that the stairs on a slanting level edge do not count
    is_crest[:, 1:-1] &= (level[:, 1:-1] > level[:, :-2]) & (level[:, 1:-1] >= level[:, 2:])
    return np.asarray(level * is_crest)


def _change(picture: Image, across: int, down: int) -> NDArray[np.uint8]:
    """Return the step from one side of each pixel to the other, in the colour that has most."""
    steps = cv2.convertScaleAbs(cv2.Sobel(picture, cv2.CV_16S, across, down), alpha=1 / 4)
    return np.asarray(reduce(np.maximum, cv2.split(steps)))


def _line_in(facade: Facade, box: Panel, searched: Panel) -> Line | None:
    """Place a box by the depth in it. None is text that is too small, or on another plane."""
    across, z = box.middle
    spots = np.column_stack([np.linspace(box.left, box.right, 9)[1:-1], np.full(7, z)])
    ratios = facade.depth_ratios(spots)
    if not np.isfinite(ratios).any():
        return None
    ratio = float(np.median(ratios[np.isfinite(ratios)]))
    height_px = float(facade.sharpness_at(spots).min()) * box.height_m
    if not ON_PLANE[0] < ratio < ON_PLANE[1] or height_px < LEAST_LINE_PX:
        return None
    left, right = box.left - box.height_m / 3, box.right + box.height_m / 3
    beyond = facade.depth_ratios(np.array([(left, z), (right, z)]))
    is_whole = searched.left < left and right < searched.right and (beyond > 0.9 * ratio).all()
    eye = np.array(facade.view.camera.position)
    x, y, z = (eye + (facade.points_at(np.array([across, z])) - eye) * ratio).tolist()
    return Line(
        middle=complex(x, y),
        z=z,
        right=complex(*facade.right[:2]),
        width_m=box.width_m * ratio,
        height_m=box.height_m * ratio,
        height_px=height_px,
        is_cut=not is_whole,
        ground=_ground_of(facade, box),
    )


def _ground_of(facade: Facade, box: Panel) -> tuple[float, ...]:
    """Return a box's commonest colour, roughly."""
    pixels = facade.picture(box, 32, 8).reshape(-1, 3)
    shades = (pixels // 32) @ np.array([64, 8, 1])
    return tuple(pixels[shades == np.bincount(shades).argmax()].mean(axis=0).tolist())


def _width_px(box: Panel) -> int:
    return min(max(round(box.width_m / box.height_m * LINE_PX * NARROWED), LINE_PX), MOST_SIDE_PX)
