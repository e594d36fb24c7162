"""Draws a map of a city, from which someone can write an instruction."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from citynav_bt.benchmark.episode import Episode
from citynav_bt.errors import InputError
from citynav_bt.geometry import Pose
from citynav_bt.sim.city.city import City
from citynav_bt.sim.city.lighting import lighting_of
from citynav_bt.sim.city.render import top_down

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIDE_INCHES = 13
DPI = 120
ARROW_M = 32
START_COLOUR = "#d81b60"
PATH_COLOURS = ("#00e5ff", "#ffea00", "#ff6d00", "#e040fb", "#76ff03")


def draw_map(city: City, out: Path, episodes: Sequence[Episode] = ()) -> None:
    """Save a city from above, north up, with its landmarks, its start and any reference paths."""
    from matplotlib.figure import Figure

    figure = Figure((SIDE_INCHES, SIDE_INCHES), layout="constrained")
    formats = figure.canvas.get_supported_filetypes()
    if out.suffix.lower().lstrip(".") not in formats:
        raise InputError(f"{out}: this is not a picture's name. End it in .png, .jpg, .svg or .pdf")
    axes = figure.add_subplot()
    ground = top_down(city, SIDE_INCHES * DPI)
    axes.imshow(ground.rgb, extent=ground.extent)
    axes.set(xlabel="east (y, m)", ylabel="north (x, m)")
    axes.set_prop_cycle(color=PATH_COLOURS)
    axes.set_title(
        f"Scene {city.scene_id}, {lighting_of(city.scene_id).name}. "
        f"The ground is at z = {city.ground_z:g} m.",
        parse_math=False,
    )
    for episode in episodes:
        _draw_reference(axes, episode)
    for landmark in city.landmarks:
        north, east = landmark.centre
        axes.plot(east, north, "o", markersize=15, fillstyle="none", color="white")
        _label(axes, landmark.name, east, north, "black")
    _draw_start(axes, city.default_start)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(out, dpi=DPI)
    except OSError as error:
        raise InputError(f"{out}: it cannot be written ({error.strerror}).") from None


def _draw_reference(axes: "Axes", episode: Episode) -> None:
    if episode.reference is None:
        return
    north, east = episode.reference[:, :2].T
    (line,) = axes.plot(east, north, linewidth=2, marker="o", markevery=[0])
    axes.plot(east[-1], north[-1], "*", markersize=14, color=line.get_color())


def _draw_start(axes: "Axes", start: Pose) -> None:
    east_m, north_m = ARROW_M * math.sin(start.yaw), ARROW_M * math.cos(start.yaw)
    axes.arrow(start.y, start.x, east_m, north_m, width=3.5, color=START_COLOUR, zorder=5)
    _label(axes, "start", start.y, start.x, START_COLOUR)


def _label(axes: "Axes", text: str, east: float, north: float, colour: str) -> None:
    axes.annotate(
        text,
        (east, north),
        xytext=(0, 12),
        textcoords="offset points",
        horizontalalignment="center",
        fontsize=9,
        color=colour,
        bbox={"boxstyle": "round,pad=0.2", "facecolor": "white", "alpha": 0.88, "linewidth": 0},
    )
