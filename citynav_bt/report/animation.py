"""A flight as a GIF: the instruction, a map, and what the drone saw or else its plan."""

import io
import math
import re
import textwrap
from collections.abc import Iterator

import numpy as np
import PIL.Image
from PIL.ImageDraw import Draw, ImageDraw

from citynav_bt.errors import InputError
from citynav_bt.report.flight_map import CHOSEN, INK, REFERENCE, REMEMBERED, RIVAL, FlightMap, font
from citynav_bt.report.outcome import outcome_of, stopped_on_a_guess
from citynav_bt.report.steps import steps_of
from citynav_bt.report.streets import COLOURS, RunStreets, credit_of
from citynav_bt.runs.folder import Run
from citynav_bt.runs.result import EpisodeResult
from citynav_bt.trace.choices import Choice, choices_of
from citynav_bt.trace.counting import counted
from citynav_bt.trace.format import Decision, TracedSighting, read_trace

PANEL_PX = 420  # the side of a view, and of the map beside it
LARGE_MAP_PX = 520  # beside a plan
MARGIN_PX = 12
LINE_PX = 22
WIDTH_PX = 2 * PANEL_PX + 3 * MARGIN_PX
MOST_LINES = 6  # of the instruction
MOST_MOVES = 120  # a longer flight shows several actions a frame
LOOK_MS, MOVE_MS, END_MS = 900, 70, 3000

_QUIET, _NOW, _DONE = "#667085", "#ffe08a", "#c8eed8"
_MARKS = (CHOSEN, REFERENCE, REMEMBERED, RIVAL, COLOURS["signal"], _NOW, _DONE)


def animate(run: Run, result: EpisodeResult) -> bytes:
    """Return a finished episode as a GIF that loops."""
    frames, durations = zip(*_Film(run, result).frames(), strict=True)
    file = io.BytesIO()
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return file.getvalue()


class _Film:
    def __init__(self, run: Run, result: EpisodeResult) -> None:
        episode, flown = run.episodes[result.episode_id], result.flown
        self._result = result
        self._folder = run.trace_folder(result.episode_id)
        self._trace = trace = read_trace(self._folder)
        self._steps = steps_of(episode, flown, trace, stopped=result.ending == "stop")
        self._labels = [f"oracle: {label}" for label in run.manifest["oracle"]]
        self._credit = credit_of(run)
        by_map = any(each.hypotheses for each in trace.decisions)
        self._shows_views = trace.images and not by_map and any(d.views for d in trace.decisions)
        self._map_px = PANEL_PX if self._shows_views else LARGE_MAP_PX
        self._map = FlightMap(episode, flown, trace, RunStreets(run), self._map_px)
        self._words = _wrapped(episode.instruction)
        lines = self._words[-1][0] + 1 if self._words else 0
        self._top = 2 * MARGIN_PX + lines * LINE_PX

    def frames(self) -> Iterator[tuple[PIL.Image.Image, int]]:
        """Yield each frame with its milliseconds."""
        decisions = self._trace.decisions
        stride = math.ceil(len(self._result.trajectory) / MOST_MOVES)
        # Until the drone first looks, show the first thing that it will see.
        looked = next((each for each in decisions if each.views), None)
        view = self._view(looked, None) if looked else None
        for number, (decision, choice) in enumerate(
            zip(decisions, choices_of(self._trace), strict=True)
        ):
            if decision.views:
                view = self._view(decision, choice)
            caption = (f"Decision {number + 1} of {len(decisions)}", _planned(decision))
            if decision.hypotheses and not decision.by_camera:
                caption = ("Flying by the map", "the route that fits the whole plan best")
            first = self._frame(view, decision.row, caption, decision, choice)
            # One palette for a decision leaves unchanged pixels equal, which GIF skips.
            last = self._frame(view, decision.end_row, caption, decision, choice)
            palette = _palette_of(first, last)
            if decision.views or (decision.route and decision.route.remembered):
                yield first.quantize(palette=palette, dither=PIL.Image.Dither.NONE), LOOK_MS
            for row in range(decision.row + 1, decision.end_row + 1):
                if row % stride == 0:
                    frame = self._frame(view, row, caption, decision, choice)
                    yield frame.quantize(palette=palette, dither=PIL.Image.Dither.NONE), MOVE_MS
        ending = self._frame(view, self._result.actions, self._last_caption(), None, None)
        if decisions:
            yield ending.quantize(palette=palette, dither=PIL.Image.Dither.NONE), END_MS
        else:
            yield ending.quantize(), END_MS

    def _last_caption(self) -> tuple[str, str]:
        metrics, outcome = self._result.metrics, outcome_of(self._result)
        distance = f"{metrics.ne:.0f} m from the goal, " if metrics else ""
        title = "Stopped" if outcome == "unscored" else outcome.capitalize()
        title += ", on a guess" if stopped_on_a_guess(self._result) else ""
        return title, distance + counted(self._result.actions, "action")

    def _frame(
        self,
        view: PIL.Image.Image | None,
        row: int,
        caption: tuple[str, str],
        decision: Decision | None,
        choice: Choice | None,
    ) -> PIL.Image.Image:
        bottom = self._top + self._map_px + MARGIN_PX
        frame = PIL.Image.new("RGB", (WIDTH_PX, bottom + LINE_PX + MARGIN_PX // 2), "white")
        map_left = WIDTH_PX - MARGIN_PX - self._map_px
        frame.paste(self._map.draw(row, decision, choice), (map_left, self._top))
        draw = Draw(frame)
        colours = self._colours(row)
        self._draw_instruction(draw, colours)
        if view:
            frame.paste(view, (MARGIN_PX, self._top))
        else:
            self._draw_plan(draw, colours, map_left - 2 * MARGIN_PX)
        title = " · ".join([*self._labels, caption[0]])
        draw.text((MARGIN_PX, bottom), title, INK, font(15, bold=True))
        left = 2 * MARGIN_PX + font(15, bold=True).getlength(title)
        detail = textwrap.shorten(caption[1], 55 if self._credit else 85)
        draw.text((left, bottom), detail, _QUIET, font(15))
        draw.text((WIDTH_PX - MARGIN_PX, bottom + 2), self._credit, _QUIET, font(13), "ra")
        return frame

    def _colours(self, row: int) -> list[str | None]:
        """Return each step's colour: done, being flown, or neither."""
        done = [step.done_row is not None and step.done_row <= row for step in self._steps]
        now = done.index(False) if False in done else None
        return [_DONE if it else _NOW if index == now else None for index, it in enumerate(done)]

    def _draw_instruction(self, draw: ImageDraw, colours: list[str | None]) -> None:
        for line, left, word in self._words:
            top = MARGIN_PX + line * LINE_PX
            for step, colour in zip(self._steps, colours, strict=True):
                if colour and any(a < word.end() and word.start() < b for a, b in step.spans):
                    box = (left - 3, top - 1, left + font(16).getlength(word[0]) + 3, top + 19)
                    draw.rectangle(box, colour)
            draw.text((left, top), word[0], INK, font(16))

    def _draw_plan(self, draw: ImageDraw, colours: list[str | None], width_px: int) -> None:
        """List the steps, from as late a one as leaves the step being flown in sight."""
        blocks = [textwrap.wrap(step.line, 33, max_lines=4) for step in self._steps]
        heights = [len(block) * 20 + 16 for block in blocks]
        now = colours.index(_NOW) if _NOW in colours else len(blocks) - 1
        room = self._map_px - 28
        first = next((n for n in range(now + 1) if sum(heights[n : now + 1]) <= room), 0)
        heading = "The plan that it read" if blocks else "This tree reads no plan"
        draw.text((MARGIN_PX, self._top), heading, _QUIET, font(14, bold=True))
        top = self._top + 28
        for index in range(first, len(blocks)):
            if top + heights[index] > self._top + self._map_px:
                break
            box = (MARGIN_PX, top, MARGIN_PX + width_px, top + heights[index] - 6)
            draw.rounded_rectangle(box, 6, colours[index] or "#f2f4f7")
            mark = "✓" if colours[index] == _DONE else str(index + 1)
            draw.text((MARGIN_PX + 16, top + 6), mark, _QUIET, font(15, bold=True), "ma")
            for number, line in enumerate(blocks[index]):
                draw.text((MARGIN_PX + 34, top + 6 + 20 * number), line, INK, font(15))
            top += heights[index]

    def _view(self, decision: Decision, choice: Choice | None) -> PIL.Image.Image | None:
        """Return the view that holds what was chosen or, failing that, the one nearest ahead."""
        if not self._shows_views:
            return None
        yaw = self._result.trajectory[decision.row][3]
        view, chosen = max(decision.views, key=lambda it: math.cos(it.camera.yaw - yaw)), None
        if choice and choice.seen and self._trace.decisions[choice.seen[0]] is decision:
            chosen = decision.sightings[choice.seen[1]]
            view = decision.views[chosen.view]
        scale = PANEL_PX / max(view.size)
        width, height = (max(1, round(side * scale)) for side in view.size)
        try:
            with PIL.Image.open(self._folder / view.file) as image:
                picture = image.resize((width, height), PIL.Image.Resampling.LANCZOS)
        except OSError as error:
            raise InputError(
                f"{self._folder / view.file}: this view is missing or damaged. Fly it again."
            ) from error
        if chosen:
            _draw_box(picture, chosen, scale)
        panel = PIL.Image.new("RGB", (PANEL_PX, PANEL_PX), "#59636f")
        panel.paste(picture, ((PANEL_PX - width) // 2, (PANEL_PX - height) // 2))
        return panel


def _palette_of(*frames: PIL.Image.Image) -> PIL.Image.Image:
    """Return the colours of some frames, with a fair share for those of the small marks."""
    swatches = [PIL.Image.new("RGB", (WIDTH_PX, 10), colour) for colour in _MARKS]
    return PIL.Image.fromarray(np.vstack(list(map(np.array, (*frames, *swatches))))).quantize()


def _wrapped(text: str) -> list[tuple[int, float, re.Match[str]]]:
    """Return the line and left edge of each word that fits."""
    placed = []
    line, left = 0, float(MARGIN_PX)
    for word in re.finditer(r"\S{1,60}", text):
        if left + font(16).getlength(word[0]) > WIDTH_PX - MARGIN_PX:
            line, left = line + 1, MARGIN_PX
        if line == MOST_LINES:
            break
        placed.append((line, left, word))
        left += font(16).getlength(f"{word[0]} ")
    return placed


def _planned(decision: Decision) -> str:
    """Return what the leaf that first planned a route said of it."""
    planners = (leaf for leaf in decision.leaves if "route" in dict(leaf.writes))
    return next((f"{leaf.type}: {leaf.reason}" for leaf in planners), "")


def _draw_box(picture: PIL.Image.Image, sighting: TracedSighting, scale: float) -> None:
    left, top, right, bottom = (edge * scale for edge in sighting.box)
    draw = Draw(picture)
    draw.rectangle((left, top, max(left, right), max(top, bottom)), outline=CHOSEN, width=3)
    label = " ".join(f"{sighting.phrase} {sighting.score:.2f}".split())
    length = font(15, bold=True).getlength(label) + 8
    left, top = max(0, min(left, picture.width - length)), max(0, top - LINE_PX)
    draw.rectangle((left, top, left + length, top + LINE_PX), CHOSEN)
    draw.text((left + 4, top + 2), label, INK, font(15, bold=True))
