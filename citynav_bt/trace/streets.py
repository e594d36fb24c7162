"""The streets round a run's flights, kept in its folder so that no extract is needed to show them.

They are square tiles of outlines and names, which episodes share: `streets/NORTH_EAST.json.gz`.
"""

import gzip
import math
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Literal

import numpy as np
import shapely
from numpy.typing import ArrayLike
from pydantic import TypeAdapter

from citynav_bt.errors import InputError
from citynav_bt.files import write_whole
from citynav_bt.osm import Bounds, Extract
from citynav_bt.osm.features import polygons_of

FOLDER = "streets"
TILE_M = 500
MOST_TILES = 64  # for one flight; a wider one keeps only those that it crosses
SIMPLIFIED_M = 0.4
OVERLAP_M = 1.0  # so that no seam shows between tiles

Spot = tuple[float, float]
Line = tuple[Spot, ...]


@dataclass(frozen=True)
class Patch:
    """A building, or ground with one cover."""

    cover: str
    rings: tuple[Line, ...]  # its edge, then its holes, which run the other way round


@dataclass(frozen=True)
class Road:
    name: str
    width_m: float
    line: Line


@dataclass(frozen=True)
class Venue:
    name: str
    kinds: tuple[str, ...]
    spot: Spot


@dataclass(frozen=True)
class Tile:
    format: Literal[1]
    ground: tuple[Patch, ...]  # each lies on those before it
    roads: tuple[Road, ...]
    buildings: tuple[Patch, ...]
    signals: tuple[Spot, ...]
    venues: tuple[Venue, ...]


_ADAPTER = TypeAdapter(Tile)


def tiles_around(places: ArrayLike) -> list[str]:
    """Return the names of the tiles that a map of some places may show."""
    square = Bounds.of(places).squared()
    shown = square.widened(200 + (square.north - square.south) / 4)
    south, west, north, east = (math.floor(edge / TILE_M) for edge in shown)
    cells: Iterable[Iterable[int]] = product(range(south, north + 1), range(west, east + 1))
    if (north - south + 1) * (east - west + 1) > MOST_TILES:
        crossed = np.asarray(places)[:, :2] // TILE_M
        cells = np.unique(crossed, axis=0)[:MOST_TILES].astype(int).tolist()
    return ["_".join(map(str, cell)) for cell in cells]


def keep_streets(run_folder: Path, extract: Extract, places: ArrayLike) -> None:
    """Write those tiles round some places that the run's folder lacks."""
    (run_folder / FOLDER).mkdir(exist_ok=True)
    for name in tiles_around(places):
        path = tile_path(run_folder, name)
        if not path.exists():
            write_whole(path, gzip.compress(_ADAPTER.dump_json(_cutter(extract).cut(name)), 6))


def tile_path(run_folder: Path, name: str) -> Path:
    return run_folder / FOLDER / f"{name}.json.gz"


def tiles_in(run_folder: Path) -> list[str]:
    """Return the names of the tiles that a run's folder holds."""
    files = (run_folder / FOLDER).glob("[-0-9]*.json.gz")
    return sorted(file.name.removesuffix(".json.gz") for file in files)


def read_tile(run_folder: Path, name: str) -> Tile:
    path = tile_path(run_folder, name)
    try:
        return _ADAPTER.validate_json(gzip.decompress(path.read_bytes()))
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(
            f"{path}: these streets are damaged, or from a later version. Delete the file, and "
            "run: citynav report RUN --map FILE"
        ) from error


class _Cutter:
    def __init__(self, extract: Extract) -> None:
        self._extract = extract
        streets = extract.streets
        self._links = shapely.STRtree(np.asarray(shapely.linestrings(streets.nodes[streets.links])))
        self._areas = shapely.STRtree([area.outline for area in extract.areas])
        self._places = shapely.STRtree(shapely.centroid([p.outline for p in extract.places]))

    def cut(self, name: str) -> Tile:
        south, west = (int(index) * TILE_M for index in name.split("_"))
        bounds = Bounds(south, west, south + TILE_M, west + TILE_M)
        window = shapely.box(*bounds)
        streets = self._extract.streets
        signals = streets.nodes[streets.signals]
        return Tile(
            format=1,
            ground=tuple(self._ground(bounds.widened(OVERLAP_M))),
            roads=tuple(self._roads(window)),
            buildings=tuple(self._buildings(window)),
            signals=_line(shapely.points(signals[shapely.intersects_xy(window, signals)])),
            venues=tuple(self._venues(window)),
        )

    def _ground(self, bounds: Bounds) -> Iterator[Patch]:
        for index in sorted(self._areas.query(shapely.box(*bounds))):
            area = self._extract.areas[index]
            yield from _patches(area.cover, shapely.clip_by_rect(area.outline, *bounds))

    def _roads(self, window: shapely.Polygon) -> Iterator[Road]:
        streets = self._extract.streets
        alike = defaultdict(list)
        for link in sorted(self._links.query(window)):
            alike[streets.names[link], round(float(streets.widths_m[link]))].append(link)
        for (name, width_m), links in alike.items():
            joined = shapely.line_merge(shapely.multilinestrings(self._links.geometries[links]))
            for line in shapely.get_parts(shapely.simplify(joined, SIMPLIFIED_M)):
                yield Road(name, width_m, _line(line))

    def _buildings(self, window: shapely.Polygon) -> Iterator[Patch]:
        for index in sorted(self._extract.footprints.query(window)):
            yield from _patches("building", self._extract.buildings[index].footprint)

    def _venues(self, window: shapely.Polygon) -> Iterator[Venue]:
        for index in sorted(self._places.query(window)):
            place = self._extract.places[index]
            yield Venue(place.name, place.kinds, _line(self._places.geometries[index])[0])


_cutter = lru_cache(maxsize=1)(_Cutter)


def _patches(cover: str, outline: shapely.Geometry) -> Iterator[Patch]:
    simpler = shapely.orient_polygons(shapely.simplify(outline, SIMPLIFIED_M))
    for polygon in [simpler] if isinstance(simpler, shapely.Polygon) else polygons_of(simpler):
        if not polygon.is_empty:
            yield Patch(cover, tuple(map(_line, [polygon.exterior, *polygon.interiors])))


def _line(geometry: ArrayLike | shapely.Geometry) -> Line:
    return tuple(map(tuple, shapely.get_coordinates(geometry).round(1).tolist()))  # type: ignore[arg-type]
