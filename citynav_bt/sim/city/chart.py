"""Draws a map of a city, from which someone can write an instruction."""

import io
import math
import warnings
from collections.abc import Sequence
from pathlib import Path

from citynav_bt.benchmark.episode import Episode
from citynav_bt.errors import InputError
from citynav_bt.geometry import Pose
from citynav_bt.sim.city.city import City
from citynav_bt.sim.city.render import top_down
from citynav_bt.sim.city.scenes import WORLD
from citynav_bt.sim.city.things import Thing

SIDE_INCHES = 13
DPI = 120
ARROW_M = 32
START_COLOUR = "#d81b60"
PATH_COLOURS = ("#00e5ff", "#ffea00", "#ff6d00", "#e040fb", "#76ff03")


def labelled(city: City) -> list[Thing]:
    """Return the things that a map names."""
    if city.world == WORLD:
        return [thing for thing in city.things if thing.sort == "landmark"]
    named = [thing for thing in city.things if thing.sort != "ordinary"]
    return [thing for thing in named if thing.kind not in ("river", "road")]


def draw_map(city: City, name: Path, episodes: Sequence[Episode] = ()) -> bytes:
    """Return a city from above, with its landmarks, its start and any reference paths."""
    sheet = Sheet(name)
    ground = top_down(city, SIDE_INCHES * DPI)
    sheet.axes.imshow(ground.rgb, extent=ground.extent)
    for landmark in labelled(city):
        north, east = landmark.centre
        sheet.axes.plot(east, north, "o", markersize=15, fillstyle="none", color="white")
        sheet.label(landmark.name, north, east)
    title = f"Scene {city.scene_id} of {city.world}, {city.lighting.name}. "
    title += f"The ground is at z = {city.ground_z:g} m."
    return sheet.finished(title, city.default_start, episodes)


class Sheet:
    """A map with north up, in the format that a file's name asks for."""

    def __init__(self, name: Path) -> None:
        from matplotlib.figure import Figure

        self._figure = Figure((SIDE_INCHES, SIDE_INCHES), layout="constrained")
        self._format = name.suffix.lower().lstrip(".")
        if self._format not in self._figure.canvas.get_supported_filetypes():
            raise InputError(
                f"{name}: this is not a picture's name. End it in .png, .jpg, .svg or .pdf"
            )
        self.axes = self._figure.add_subplot(xlabel="east (y, m)", ylabel="north (x, m)")

    def label(self, text: str, north: float, east: float, colour: str = "black") -> None:
        self.axes.annotate(
            text,
            (east, north),
            xytext=(0, 12),
            textcoords="offset points",
            horizontalalignment="center",
            fontsize=9,
            color=colour,
            bbox={"boxstyle": "round,pad=0.2", "facecolor": "white", "alpha": 0.88, "linewidth": 0},
            parse_math=False,
        )

    def finished(self, title: str, start: Pose, episodes: Sequence[Episode]) -> bytes:
        """Add a title, a start and reference paths, and return the file's content."""
        self.axes.set_title(title, parse_math=False)
        self.axes.set_prop_cycle(color=PATH_COLOURS)
        for episode in episodes:
            if episode.reference is not None:
                north, east = episode.reference[:, :2].T
                (line,) = self.axes.plot(east, north, linewidth=2, marker="o", markevery=[0])
                self.axes.plot(east[-1], north[-1], "*", markersize=14, color=line.get_color())
        east_m, north_m = ARROW_M * math.sin(start.yaw), ARROW_M * math.cos(start.yaw)
        self.axes.arrow(start.y, start.x, east_m, north_m, width=3.5, color=START_COLOUR, zorder=5)
        self.label("start", start.x, start.y, START_COLOUR)
        content = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in another script
            self._figure.savefig(content, format=self._format, dpi=DPI)
        return content.getvalue()
