"""Writes the boards' text on a finished view.

The renderer casts few rays at a flat face, and one ray to a pixel would break thin strokes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from citynav_bt.geometry import View
from citynav_bt.sim.osm.boards import Board
from citynav_bt.sim.osm.wording import KIND_SIZE, ROW, Wording, font_file

EM_PX = 40
FARTHEST_M = 120.0
SMALLEST_PX = 3  # a board that is lower or narrower in the view is left blank
NEAR_M = 0.2  # what is nearer than this to the camera's plane is not drawn
SLACK_M = 0.1  # between a pixel's depth and its board's


@dataclass(frozen=True, eq=False)
class BoardInView:
    """The pixels of a view that show a board's front."""

    board: Board
    window: tuple[slice, slice]
    across: NDArray[np.float32]  # each pixel's place on the board, from 0 at its left to 1
    down: NDArray[np.float32]
    shown: NDArray[np.bool_]
    size_px: tuple[float, float]  # the whole board's width and height


class Lettering:
    """A world's boards, as cameras see them."""

    def __init__(self, boards: Sequence[Board]) -> None:
        self._boards = boards
        self._corners = np.array([board.corners for board in boards]).reshape(-1, 4, 3)
        self._index = scipy.spatial.KDTree(self._corners.mean(axis=1))

    def write_on(self, view: View) -> None:
        """Put the text on a view's blank boards, in the light that falls on each."""
        for seen in self.boards_in(view):
            wording, pixels = seen.board.wording, view.rgb[seen.window]
            text = _text(wording)
            width, height = np.minimum(text.shape[::-1], np.ceil(seen.size_px) * 1.5).astype(int)
            small = cv2.resize(text, (width, height), interpolation=cv2.INTER_AREA)
            columns, rows = seen.across * float(width) - 0.5, seen.down * float(height) - 0.5
            inked = cv2.remap(small, columns, rows, cv2.INTER_LINEAR)[seen.shown, None] / 255
            blank = pixels[seen.shown]
            light = min(blank.mean() / np.mean(wording.ground[:3]), 1.0)
            pixels[seen.shown] = blank + inked * (np.array(wording.ink[:3]) * light - blank)

    def boards_in(self, view: View) -> Iterator[BoardInView]:
        """Yield each board of which some of the front is in a view."""
        eye = view.camera.position
        near = np.array(self._index.query_ball_point(eye, FARTHEST_M, return_sorted=True), int)
        corners = (self._corners[near] - eye) @ view.camera.rotation  # ahead, right, down
        sides = corners[:, [1, 3]] - corners[:, :1]
        from_front = (np.cross(sides[:, 0], sides[:, 1]) * corners[:, 0]).sum(axis=1) > 0
        height, width = view.depth.shape
        pixels = corners[..., 1:] / corners[..., :1].clip(NEAR_M) * view.focal_px
        sizes = np.linalg.norm(pixels[:, [1, 3]] - pixels[:, :1], axis=2)
        pixels += (width / 2, height / 2)
        lows = pixels.min(axis=1).clip(0, (width, height)).astype(int)
        highs = np.ceil(pixels.max(axis=1)).clip(0, (width, height)).astype(int)
        may_show = from_front & (corners[..., 0].max(axis=1) > NEAR_M)
        for at in np.flatnonzero(may_show & (highs - lows >= SMALLEST_PX).all(axis=1)):
            (left, top), (right, bottom) = lows[at], highs[at]
            window = (slice(top, bottom), slice(left, right))
            if view.depth[window].max() < corners[at, :, 0].min() - SLACK_M:
                continue
            across, down, depth = _on_plane(view, window, corners[at, 0], sides[at])
            shown = (abs(across - 0.5) < 0.5) & (abs(down - 0.5) < 0.5)
            shown &= abs(view.depth[window] - depth) < SLACK_M
            if shown.any():
                size_px = (max(sizes[at, 0], 1), max(sizes[at, 1], 1))
                yield BoardInView(self._boards[near[at]], window, across, down, shown, size_px)


def _on_plane(
    view: View, window: tuple[slice, slice], corner: NDArray[np.float64], sides: NDArray[np.float64]
) -> NDArray[np.float32]:
    """Return where each pixel's ray meets a plane: along each of two sides, and its depth."""
    height, width = view.depth.shape
    rows, columns = np.ogrid[window]
    right = ((columns + 0.5 - width / 2) / view.focal_px).astype(np.float32)
    down = ((rows + 0.5 - height / 2) / view.focal_px).astype(np.float32)
    inverse = np.linalg.inv(np.column_stack([*sides, corner])).astype(np.float32)
    first, second, nearness = (a + b * right + c * down for a, b, c in inverse)
    return np.asarray(np.stack([first, second, np.ones_like(first)]) / nearness.clip(1e-6))


@lru_cache(maxsize=512)
def _text(wording: Wording) -> NDArray[np.uint8]:
    """Return how much ink lies on each part of a board. Too long a line is narrowed to fit."""
    sizes = [1.0] * len(wording.name) + [KIND_SIZE] * bool(wording.kind)
    fonts = [_font(wording.font, round(size * EM_PX)) for size in sizes]
    height = (ROW * sum(sizes) + 0.3) * EM_PX
    longest = max(font.getlength(line) for font, line in zip(fonts, wording.lines, strict=True))
    width = max(height * wording.width_m / wording.height_m, longest + 0.8 * EM_PX)
    picture = Pillow.new("L", (round(width), round(height)))
    top = 0.15 * EM_PX
    for line, font, size in zip(wording.lines, fonts, sizes, strict=True):
        row = ROW * size * EM_PX
        ImageDraw.Draw(picture).text((width / 2, top + row / 2), line, 255, font, anchor="mm")
        top += row
    return np.asarray(picture)


@cache
def _font(font: str, size_px: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font_file(font), size_px)
