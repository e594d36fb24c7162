"""Draws a street map of part of an extract."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import shapely

from citynav_bt.benchmark import Episode
from citynav_bt.geometry import Pose, Position, ground_distance
from citynav_bt.osm import CREDIT, Bounds, Cover, Extract
from citynav_bt.osm.features import Footprint
from citynav_bt.sim.city.chart import SIDE_INCHES, Sheet

if TYPE_CHECKING:
    from matplotlib.axes import Axes

AROUND_M = 300.0  # shown on each side of a start or a path
LABEL_SHARE = (0.022, 0.13)  # of the map's side, that a label keeps clear to the north and east
LONGEST_LABEL = 24
POINTS_PER_INCH = 72
LAND, BUILDING, WALL, ROAD, KERB = "#eeebe4", "#d6cec4", "#bdb3a7", "#ffffff", "#b9b6b0"
SIGNAL, INK = "#e8a200", "#44403c"
COVERS: dict[Cover, str] = {
    "grass": "#c9e4b4",
    "wood": "#a9cf9a",
    "water": "#a9cfe4",
    "sand": "#f1e4bd",
    "pitch": "#a9dcc0",
    "paving": "#e2e0e2",
    "parking": "#e0dfdc",
}


def frame_of(starts: Sequence[Pose], episodes: Sequence[Episode] = ()) -> Bounds:
    """Return the part of a map that shows some starts and reference paths."""
    paths = [episode.reference[:, :3] for episode in episodes if episode.reference is not None]
    return Bounds.of(np.vstack([[start.position for start in starts], *paths])).widened(AROUND_M)


def named_places(extract: Extract, frame: Bounds, start: Pose) -> list[tuple[str, Position]]:
    """Return the names and middles of the places in a frame, nearest to a start first."""
    middles = [(each.name, each.outline.centroid) for each in extract.places if each.name]
    places = [(name, (at.x, at.y, 0.0)) for name, at in middles if frame.holds(at.x, at.y)]
    return sorted(places, key=lambda place: ground_distance(start.position, place[1]))


def draw_street_map(
    extract: Extract,
    frame: Bounds,
    name: Path,
    start: Pose,
    places: Sequence[tuple[str, Position]],
    episodes: Sequence[Episode] = (),
) -> bytes:
    """Return a map with a start, any reference paths, and as many of some places as fit."""
    sheet = Sheet(name)
    side_m = max(frame.north - frame.south, frame.east - frame.west)
    _draw_streets(sheet.axes, extract, frame, 0.93 * SIDE_INCHES * POINTS_PER_INCH / side_m)
    _name_streets(sheet.axes, extract, frame, side_m)
    taken = np.array([start.position[:2]])
    for text, (north, east, _) in places:
        if not (np.abs(taken - (north, east)) < np.multiply(LABEL_SHARE, side_m)).all(axis=1).any():
            taken = np.vstack([taken, (north, east)])
            sheet.axes.plot(east, north, ".", color=INK)
            sheet.label(shortened(text), north, east)
    title = f"{extract.path.name}, with x = y = 0 at {extract.origin}. Amber dots are signals."
    return sheet.finished(title, start, episodes)


def _draw_streets(axes: "Axes", extract: Extract, frame: Bounds, points_per_m: float) -> None:
    from matplotlib.collections import LineCollection

    axes.set(xlim=(frame.west, frame.east), ylim=(frame.south, frame.north))
    axes.set(aspect="equal", facecolor=LAND)
    window = shapely.box(*frame)
    areas = [area for area in extract.areas if window.intersects(area.outline)]
    _fill(axes, [area.outline for area in areas], [COVERS[area.cover] for area in areas], "none")
    streets = extract.streets
    shown = _links_in(extract, frame.widened(20))
    lines = streets.nodes[streets.links[shown]][..., ::-1]
    widths = np.maximum(streets.widths_m[shown] * points_per_m, 0.5)
    for colour, rim in ((KERB, 1.0), (ROAD, 0.0)):
        roads = LineCollection(list(lines), colors=colour, linewidths=widths + rim, zorder=1)
        roads.set_capstyle("round")
        axes.add_collection(roads)
    inside = sorted(extract.footprints.query(window))
    _fill(axes, [extract.buildings[index].footprint for index in inside], [BUILDING], WALL)
    north, east = streets.nodes[streets.signals].T
    axes.plot(east, north, "o", color=SIGNAL, markersize=min(max(5 * points_per_m, 1.5), 6))
    box = {"facecolor": "white", "alpha": 0.85, "linewidth": 0}
    axes.text(0.99, 0.01, CREDIT, transform=axes.transAxes, ha="right", bbox=box, zorder=9)


def _links_in(extract: Extract, frame: Bounds) -> list[int]:
    lines = extract.streets.nodes[extract.streets.links]
    overlap = (lines.max(axis=1) >= frame[:2]) & (lines.min(axis=1) <= frame[2:])
    return list(np.flatnonzero(overlap.all(axis=1)))


def _fill(axes: "Axes", outlines: Sequence[Footprint], colours: Sequence[str], edge: str) -> None:
    from matplotlib.collections import PathCollection
    from matplotlib.path import Path as Outline

    paths = []
    for outline in shapely.orient_polygons(outlines):  # so that holes stay open
        rings = shapely.get_rings(shapely.get_parts(outline))
        closed = [Outline(shapely.get_coordinates(ring)[:, ::-1], closed=True) for ring in rings]
        paths.append(Outline.make_compound_path(*closed))
    axes.add_collection(PathCollection(paths, facecolors=colours, edgecolors=edge, linewidths=0.4))


def _name_streets(axes: "Axes", extract: Extract, frame: Bounds, side_m: float) -> None:
    """Write each street's name once, along its longest link, where the scale leaves room."""
    streets = extract.streets
    lines = streets.nodes[streets.links]
    named = [index for index in _links_in(extract, frame) if streets.names[index]]
    named.sort(key=lambda index: math.dist(*lines[index]))
    for name, index in {streets.names[index]: index for index in named}.items():
        (north, east), (up, across) = lines[index].mean(axis=0), lines[index, 1] - lines[index, 0]
        if frame.holds(north, east) and math.hypot(up, across) > side_m / 50:
            angle = (math.degrees(math.atan2(up, across)) + 90) % 180 - 90
            axes.text(
                east,
                north,
                shortened(name),
                rotation=angle,
                ha="center",
                va="center",
                fontsize=7,
                color=INK,
                clip_on=True,
                parse_math=False,
            )


def shortened(name: str) -> str:
    text = "".join(filter(str.isprintable, name))
    return text if len(text) <= LONGEST_LABEL else f"{text[: LONGEST_LABEL - 1]}…"
