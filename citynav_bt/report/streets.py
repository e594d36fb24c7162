"""The streets under a map: which of a run's tiles it shows, their labels, and their drawing."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import shapely
from numpy.typing import ArrayLike
from rapidfuzz import fuzz, utils

from citynav_bt.osm import CREDIT, Bounds
from citynav_bt.report.steps import ALIKE, things_of
from citynav_bt.runs.folder import Run
from citynav_bt.sim.osm import chart
from citynav_bt.trace.format import Trace
from citynav_bt.trace.streets import FOLDER, Patch, Tile, read_tile, tile_path, tiles_around
from citynav_bt.trace.truth import gaps_m

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLOURS: dict[str, str] = {
    **{str(cover): colour for cover, colour in chart.COVERS.items()},
    "building": chart.BUILDING,
    "wall": chart.WALL,
    "land": chart.LAND,
    "road": chart.ROAD,
    "kerb": chart.KERB,
    "signal": chart.SIGNAL,
}
LETTER_SHARE = 0.013  # of a map's side, that a label's letter takes
BESIDE_M = 60.0  # a place this near the flight is labelled, if the plan mentions its like


@dataclass(frozen=True)
class Label:
    text: str
    spot: tuple[float, float]
    angle_deg: float | None = None  # anticlockwise, along a street; None for a place

    def outline(self, letter_m: float) -> shapely.Polygon:
        angle, half_m = math.radians(self.angle_deg or 0), len(self.text) * letter_m / 2
        reach = half_m * np.array([math.sin(angle), math.cos(angle)])
        middle = np.add(self.spot, (2 * letter_m if self.angle_deg is None else 0, 0))
        return shapely.LineString([middle - reach, middle + reach]).buffer(letter_m, 2)


def credit_of(run: Run) -> str:
    """Return the credit that goes with any picture of a run, which may be none."""
    drawn = str(run.manifest["sim"].get("kind")).startswith("osm")
    uses_map = drawn or run.manifest["memory"]["source"] == "map" or (run.path / FOLDER).is_dir()
    return CREDIT if uses_map else ""


class RunStreets:
    """The tiles that some runs of the same place hold."""

    def __init__(self, *runs: Run) -> None:
        self._folders = [run.path for run in runs]
        self._read = lru_cache(maxsize=128)(read_tile)

    def tile(self, name: str) -> Tile | None:
        holders = (folder for folder in self._folders if tile_path(folder, name).exists())
        return next((self._read(folder, name) for folder in holders), None)

    def around(self, places: ArrayLike) -> dict[str, Tile]:
        return {name: tile for name in tiles_around(places) if (tile := self.tile(name))}


def labels_of(
    tiles: Iterable[Tile], frame: Bounds, flown: ArrayLike, trace: Trace | None
) -> list[Label]:
    """Return the places that the plan mentions, then the streets' names that find room."""
    tiles = list(tiles)
    letter_m = LETTER_SHARE * (frame.east - frame.west)
    window = shapely.box(*frame)
    labels: dict[str, Label] = {}
    taken = [shapely.Point(np.asarray(flown)[0, :2]).buffer(3 * letter_m)]
    for label in (*_mentioned(tiles, flown, trace), *_street_names(tiles, window, flown, letter_m)):
        if label.text not in labels:
            outline = label.outline(letter_m)
            if window.contains(outline) and not shapely.intersects(taken, outline).any():
                labels[label.text] = label
                taken.append(outline)
    return list(labels.values())


def _mentioned(tiles: Sequence[Tile], flown: ArrayLike, trace: Trace | None) -> Iterator[Label]:
    venues = [venue for tile in tiles for venue in tile.venues]
    if not (venues and trace and trace.plan):
        return
    gaps = gaps_m([venue.spot for venue in venues], flown)
    beside = [venues[index] for index in np.argsort(gaps) if gaps[index] <= BESIDE_M]
    for _, what in (thing for step in trace.plan.steps for thing in things_of(step)):
        alike = partial(fuzz.token_set_ratio, what, processor=utils.default_process)
        fitting = (each for each in beside if max(map(alike, (each.name, *each.kinds))) >= ALIKE)
        if venue := next(fitting, None):
            yield Label(chart.shortened(venue.name or what), venue.spot)


def _street_names(
    tiles: Sequence[Tile], window: shapely.Polygon, flown: ArrayLike, letter_m: float
) -> Iterator[Label]:
    """Offer each name along its straight stretches, longest first. The flight would hide one."""
    stretches = []
    frame = Bounds(*window.bounds)
    for road in {road for tile in tiles for road in tile.roads if road.name}:
        if any(frame.holds(*spot) for spot in road.line):
            straight = shapely.LineString(road.line).simplify(letter_m / 2)
            stretches += [(math.dist(*e), road.name, *e) for e in pairwise(straight.coords)]
    for length_m, name, start, end in sorted(stretches, reverse=True):
        if length_m > 0.6 * len(name) * letter_m:
            middle, (up, across) = np.add(start, end) / 2, np.subtract(end, start)
            angle = math.radians((math.degrees(math.atan2(up, across)) + 90) % 180 - 90)
            if gaps_m(middle, flown)[0] < letter_m:
                middle += 2 * letter_m * np.array([math.cos(angle), -math.sin(angle)])
            north, east = middle.round(1).tolist()
            yield Label(chart.shortened(name), (north, east), round(math.degrees(angle), 1))


def draw_streets(axes: "Axes", tiles: Iterable[Tile], points_per_m: float) -> None:
    """Draw tiles on axes whose x is east and whose y is north."""
    from matplotlib.collections import LineCollection

    tiles = list(tiles)
    axes.set_facecolor(chart.LAND)
    _fill(axes, [patch for tile in tiles for patch in tile.ground], "none")
    roads = [road for tile in tiles for road in tile.roads]
    lines = [np.array(road.line)[:, ::-1] for road in roads]
    for colour, rim_m in ((chart.KERB, 1.5), (chart.ROAD, 0.0)):
        widths = [(road.width_m + rim_m) * points_per_m for road in roads]
        drawn = LineCollection(lines, colors=colour, linewidths=widths, zorder=1, capstyle="round")
        axes.add_collection(drawn, autolim=False)
    _fill(axes, [patch for tile in tiles for patch in tile.buildings], chart.WALL)
    north, east = np.array([spot for tile in tiles for spot in tile.signals]).reshape(-1, 2).T
    axes.scatter(east, north, (4 * points_per_m) ** 2, chart.SIGNAL, linewidths=0)


def draw_labels(axes: "Axes", labels: Iterable[Label], size_pt: float) -> None:
    from matplotlib.patheffects import withStroke

    for label in labels:
        north, east = label.spot
        is_place = label.angle_deg is None
        if is_place:
            axes.plot(east, north, "o", color=chart.INK, mec="white", ms=0.6 * size_pt, zorder=8)
        axes.annotate(
            label.text,
            (east, north),
            xytext=(0, size_pt if is_place else 0),
            textcoords="offset points",
            rotation=label.angle_deg or 0,
            rotation_mode="anchor",
            ha="center",
            va="center",
            color=chart.INK,
            fontsize=size_pt,
            fontweight="bold" if is_place else "normal",
            path_effects=[withStroke(linewidth=size_pt / 4, foreground="white")],
            parse_math=False,
            zorder=8,
        )


def _fill(axes: "Axes", patches: Sequence[Patch], edge: str) -> None:
    from matplotlib.collections import PathCollection
    from matplotlib.path import Path

    paths = [
        Path.make_compound_path(*(Path(np.array(ring)[:, ::-1], closed=True) for ring in it.rings))
        for it in patches
    ]
    colours = [COLOURS.get(patch.cover, chart.LAND) for patch in patches]
    filled = PathCollection(paths, facecolors=colours, edgecolors=edge, linewidths=0.3)
    axes.add_collection(filled, autolim=False)
