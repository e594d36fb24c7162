"""A paper's figure: a map for each of a few episodes, with each method's flight on it."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from citynav_bt.benchmark import SUCCESS_RADIUS_M, Episode, Trajectory
from citynav_bt.errors import InputError, did_you_mean
from citynav_bt.experiments.methods import Method
from citynav_bt.report.flight_map import INK
from citynav_bt.report.ground import Ground, saved
from citynav_bt.report.streets import RunStreets, credit_of
from citynav_bt.runs.folder import Run
from citynav_bt.trace.truth import places_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

USUAL_PANELS, MOST_PANELS, COLUMNS = 6, 24, 3
PANEL_INCHES = 3.2
DPI = 200  # of the built-in city's picture; all else is drawn as lines
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
DASHES = ("-", "-.", ":")


def trajectory_figure(methods: Sequence[Method], episode_ids: Sequence[str], kind: str) -> bytes:
    """Return the figure as a file of some kind. Of a method's seeds it shows the first."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    panels = _panels(methods, episode_ids)
    columns = min(len(panels), COLUMNS)
    rows = math.ceil(len(panels) / columns)
    size = (columns * PANEL_INCHES, rows * (PANEL_INCHES + 0.2) + 0.6)
    # Publishers refuse Type 3 fonts.
    with rc_context({"text.parse_math": False, "pdf.fonttype": 42, "font.size": 8}):
        figure = Figure(size, layout="constrained")
        lines: dict[str, Any] = {}
        for number, (split, episode, flights) in enumerate(panels, start=1):
            axes = figure.add_subplot(rows, columns, number)
            runs = [each.runs[split][0] for each in methods if split in each.runs]
            _draw(axes, episode, flights, runs)
            lines |= {str(line.get_gid()): line for line in axes.lines if line.get_gid()}
        names = {"reference": "reference path"} | {
            f"method-{index}": _printable(each.label) for index, each in enumerate(methods)
        }
        shown = [gid for gid in names if gid in lines]
        handles, labels = [lines[gid] for gid in shown], [names[gid] for gid in shown]
        figure.legend(handles, labels, loc="outside lower center", ncols=2 * columns, frameon=False)
        return saved(figure, kind, DPI)


def _panels(
    methods: Sequence[Method], episode_ids: Sequence[str]
) -> list[tuple[str, Episode, dict[int, Trajectory]]]:
    """Return each episode's split, and its flights by the number of their method."""
    known: dict[str, tuple[str, Episode]] = {}
    for method in methods:
        for split, (run, *_) in method.runs.items():
            for episode in run.episodes.values():
                known.setdefault(episode.episode_id, (split, episode))
    wanted = list(dict.fromkeys(episode_ids)) or list(known)[:USUAL_PANELS]
    if len(wanted) > MOST_PANELS:
        raise InputError(f"A figure holds at most {MOST_PANELS} episodes. Name fewer.")
    for episode_id in set(wanted) - known.keys():
        advice = did_you_mean(episode_id, list(known)[:10])
        raise InputError(f"These runs have no episode '{episode_id}'. {advice}")
    flights: dict[str, dict[int, Trajectory]] = {episode_id: {} for episode_id in wanted}
    for index, method in enumerate(methods):
        for split, (run, *_) in method.runs.items():
            for result in run.results():
                if result.episode_id in flights and known[result.episode_id][0] == split:
                    flights[result.episode_id][index] = result.flown
    for episode_id in (each for each in wanted if not flights[each]):
        raise InputError(f"No run has flown '{episode_id}' yet. Name others with --episode.")
    return [(*known[episode_id], flights[episode_id]) for episode_id in wanted]


def _draw(
    axes: "Axes", episode: Episode, flights: Mapping[int, Trajectory], runs: Sequence[Run]
) -> None:
    from matplotlib.patches import Circle
    from matplotlib.patheffects import withStroke

    every = np.concatenate(list(flights.values()))
    ground = Ground.under(episode, places_of(episode, every, None), every, None, RunStreets(*runs))
    ground.draw(axes, PANEL_INCHES * 72)
    axes.set_title(textwrap.shorten(_printable(episode.episode_id), 50))
    cased: dict[str, Any] = {
        "path_effects": [withStroke(linewidth=2.8, foreground="white")],
        "linewidth": 1.5,
    }
    if episode.reference is not None:
        axes.plot(*episode.reference[:, 1::-1].T, "--", color=INK, gid="reference", **cased)
    if episode.goal is not None:
        axes.add_patch(Circle((episode.goal[1], episode.goal[0]), SUCCESS_RADIUS_M, fill=False))
    for index, flown in flights.items():
        dash, colour = divmod(index, len(COLOURS))
        style: dict[str, Any] = {
            "color": COLOURS[colour],
            "linestyle": DASHES[dash % len(DASHES)],
            **cased,
        }
        end: dict[str, Any] = {"marker": "s", "markevery": [-1], "markersize": 4}
        axes.plot(*flown[:, 1::-1].T, gid=f"method-{index}", **style, **end)
    axes.plot(episode.start.y, episode.start.x, "o", color="white", markeredgecolor=INK)

    boxed = {"facecolor": "white", "alpha": 0.85, "linewidth": 0, "pad": 1}
    note: dict[str, Any] = {"transform": axes.transAxes, "fontsize": 6, "bbox": boxed, "zorder": 9}
    bar = [0.04, 0.04 + ground.scale_m / ground.side_m]
    axes.plot(bar, [0.04, 0.04], color=INK, transform=axes.transAxes, **cased)
    axes.text(0.04, 0.06, f"{ground.scale_m} m", **note)
    if credit := max(map(credit_of, runs)):
        axes.text(0.99, 0.015, credit, ha="right", **note)


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text))
