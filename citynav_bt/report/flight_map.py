"""Draws a flight from above, one moment at a time. North is up."""

import io
import math
from collections.abc import Sequence
from functools import cache

import numpy as np
import PIL.Image
import PIL.ImageFont
from numpy.typing import ArrayLike
from PIL.ImageDraw import Draw, ImageDraw

from citynav_bt.benchmark import SUCCESS_RADIUS_M, Episode, Trajectory
from citynav_bt.geometry import Pose
from citynav_bt.report.ground import BLANK, Ground, saved
from citynav_bt.report.streets import RunStreets
from citynav_bt.trace.choices import Choice, last_laid, last_streets
from citynav_bt.trace.format import Decision, Trace, TracedHypothesis
from citynav_bt.trace.truth import places_of

INK, CHOSEN, FOUND = "#1c2430", "#ffd21f", "#00a896"
FLOWN, REFERENCE, REMEMBERED, RIVAL = "#ff6b1a", "#1d5fd1", "#9b30d9", "#4b7f8c"
_FINE = 2  # Pillow draws no smooth lines, so the map is drawn this much larger and then shrunk


@cache
def font(size_px: int, *, bold: bool = False) -> PIL.ImageFont.FreeTypeFont:
    """Return the font that matplotlib ships, which is there on every system."""
    from matplotlib import get_data_path

    name = "DejaVuSans-Bold" if bold else "DejaVuSans"
    return PIL.ImageFont.truetype(f"{get_data_path()}/fonts/ttf/{name}.ttf", size_px)


class FlightMap:
    """A square that holds the flown path, the reference, and the routes that were weighed."""

    def __init__(
        self, episode: Episode, flown: Trajectory, trace: Trace, streets: RunStreets, side_px: int
    ) -> None:
        ground = Ground.under(episode, places_of(episode, flown, trace), flown, trace, streets)
        self._flown = flown
        self._side = _FINE * side_px
        self._centre = np.array(ground.frame.centre)
        self._span_m = ground.side_m
        self._ground = self._painted(ground)

        draw = Draw(self._ground)
        keys = {"flown": FLOWN}
        for street in last_streets(trace):
            self._line(draw, street, FOUND, 2)
            keys["found"] = FOUND
        if episode.reference is not None:
            self._line(draw, episode.reference, REFERENCE, 2)
            keys["reference"] = REFERENCE
        if episode.goal is not None:
            radius = SUCCESS_RADIUS_M * self._side / self._span_m
            draw.circle(self._pixels(episode.goal)[0], radius, outline=REFERENCE, width=2 * _FINE)
        if (laid := last_laid(trace)) is not None:
            hypotheses = trace.decisions[laid].hypotheses
            self._routes(draw, hypotheses)
            keys |= {"route chosen": REMEMBERED} | ({"rivals": RIVAL} if hypotheses[1:] else {})
        elif any(each.route and each.route.remembered for each in trace.decisions):
            keys["remembered"] = REMEMBERED
        draw.circle(self._pixels(flown[0])[0], 5 * _FINE, "white", FLOWN, 2 * _FINE)
        self._legend(draw, ground.scale_m, keys)

    def draw(self, row: int, decision: Decision | None, choice: Choice | None) -> PIL.Image.Image:
        """Return the map with the drone at a row of its trajectory, and a decision's plan."""
        picture = self._ground.copy()
        draw = Draw(picture)
        if decision and decision.route and not decision.hypotheses:
            plan = np.vstack([self._flown[decision.row, :3], *decision.route.waypoints])
            self._line(draw, plan, REMEMBERED if decision.route.remembered else INK, 2)
        self._line(draw, self._flown[: row + 1], FLOWN, 4)
        if choice:
            draw.circle(self._pixels(choice.position)[0], 6 * _FINE, CHOSEN, INK, _FINE)
        pose, unit_m = Pose(*self._flown[row]), self._span_m / 100
        arrow = [(3.2, 0.0), (2.6, 2.5), (0.8, math.pi), (2.6, -2.5)]
        corners = [pose.moved(reach * unit_m, turn).position for reach, turn in arrow]
        draw.polygon(self._pixels(corners), FLOWN, "white", _FINE)
        return picture.reduce(_FINE)

    def _routes(self, draw: ImageDraw, hypotheses: Sequence[TracedHypothesis]) -> None:
        """Draw the route chosen over its rivals, each with its chance at its end."""
        for rank, hypothesis in reversed(list(enumerate(hypotheses))):
            path = [spot for placement in hypothesis.placements for spot in placement.path]
            self._line(draw, path, RIVAL if rank else REMEMBERED, 2 if rank else 3)
        for rank, hypothesis in reversed(list(enumerate(hypotheses))):
            colour = RIVAL if rank else REMEMBERED
            ((x, y),) = self._pixels(hypothesis.placements[-1].path[-1])
            draw.circle((x, y), 5 * _FINE, colour, "white", _FINE)
            chance = f"{hypothesis.chance:.0%}" if hypothesis.chance >= 0.01 else "<1%"
            outlined = {"stroke_width": 2 * _FINE, "stroke_fill": "white"}
            at = (x + 12 * _FINE, y + 12 * _FINE)
            draw.text(at, chance, colour, font(12 * _FINE, bold=True), "lm", **outlined)  # type: ignore[arg-type]

    def _pixels(self, places: ArrayLike) -> list[tuple[float, float]]:
        offsets = (np.atleast_2d(places)[:, :2] - self._centre) * self._side / self._span_m
        return [(self._side / 2 + east, self._side / 2 - north) for north, east in offsets]

    def _line(self, draw: ImageDraw, places: ArrayLike, colour: str, width_px: int) -> None:
        points = self._pixels(places)
        draw.line(points, "white", _FINE * (width_px + 2), joint="curve")
        draw.line(points, colour, _FINE * width_px, joint="curve")

    def _painted(self, ground: Ground) -> PIL.Image.Image:
        from matplotlib.figure import Figure

        figure = Figure((self._side / 72, self._side / 72), dpi=72)
        axes = figure.add_axes((0, 0, 1, 1))
        axes.spines[:].set_visible(False)
        ground.draw(axes, self._side)
        return PIL.Image.open(io.BytesIO(saved(figure, "png"))).convert("RGB")

    def _legend(self, draw: ImageDraw, bar_m: int, keys: dict[str, str]) -> None:
        """Draw a scale bar and the colours' meanings along the lower edge."""
        entries = [(f"{bar_m} m", INK, bar_m * self._side / self._span_m)]
        entries += [(name, colour, 14 * _FINE) for name, colour in keys.items()]
        level, left, gap = self._side - 10 * _FINE, 6.0 * _FINE, 4 * _FINE
        draw.rectangle((0, level - 10 * _FINE, self._side, self._side), BLANK)
        for name, colour, length in entries:
            draw.line((left, level, left + length, level), colour, 3 * _FINE)
            draw.text((left + length + gap, level), name, INK, font(12 * _FINE), anchor="lm")
            left += length + 4 * gap + font(12 * _FINE).getlength(name)
