"""Reads a whole extract."""

import stat
from collections import deque
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike

from citynav_bt.errors import InputError
from citynav_bt.origin import Origin
from citynav_bt.osm.buildings import Building, buildings_of
from citynav_bt.osm.elements import CUT_IT, read_elements
from citynav_bt.osm.features import Positions, features_of
from citynav_bt.osm.ground import Area, areas_of
from citynav_bt.osm.places import Place, places_of
from citynav_bt.osm.streets import Streets, street_links, streets_of

CREDIT = "© OpenStreetMap contributors"
MAX_REACH_M = 50_000.0  # of a street from the origin; beyond, the ground is far from flat


class Bounds(NamedTuple):
    """A rectangle in metres, in the order of shapely's `bounds`."""

    south: float
    west: float
    north: float
    east: float

    @classmethod
    def of(cls, points: ArrayLike) -> "Bounds":
        """Return the bounds of rows that begin with x and y."""
        by_axis = np.asarray(points, dtype=np.float64)[:, :2].T.copy()  # rows are quick to reduce
        return cls(*by_axis.min(axis=1).tolist(), *by_axis.max(axis=1).tolist())

    @property
    def centre(self) -> tuple[float, float]:
        return ((self.south + self.north) / 2, (self.west + self.east) / 2)

    def squared(self) -> "Bounds":
        side_m = max(self.north - self.south, self.east - self.west)
        return Bounds.of([self.centre]).widened(side_m / 2)

    def widened(self, by_m: float) -> "Bounds":
        return Bounds(self.south - by_m, self.west - by_m, self.north + by_m, self.east + by_m)

    def holds(self, x: float, y: float) -> bool:
        return self.south <= x <= self.north and self.west <= y <= self.east


@dataclass(frozen=True, eq=False)
class Extract:
    """A piece of OpenStreetMap, on level ground."""

    path: Path
    sha256: str
    origin: Origin
    middle: Origin  # of the streets
    bounds: Bounds  # of the streets
    streets: Streets
    places: tuple[Place, ...]
    buildings: tuple[Building, ...]
    areas: tuple[Area, ...]

    @cached_property
    def footprints(self) -> shapely.STRtree:
        """An index of `buildings`."""
        return shapely.STRtree([building.footprint for building in self.buildings])


_kept: deque[tuple[tuple[Path, int, int], Extract]] = deque(maxlen=2)


def read_extract(path: str | Path, origin: Origin | None = None) -> Extract:
    """Return an `.osm` or `.osm.pbf` file, placed by an origin or by the middle of its streets.

    The last two are kept, so asking again costs nothing until the file changes.
    """
    path = Path(path).expanduser()
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path}: this is not a file. Name an .osm or .osm.pbf file.")
        version = (path.resolve(), status.st_mtime_ns, status.st_size)
        for kept_version, extract in tuple(_kept):
            if kept_version == version and extract.origin == (origin or extract.middle):
                return extract
        extract = _read(path, origin)
    except OSError as error:
        raise InputError(
            f"{path}: it cannot be read ({error.strerror}). Name an .osm or .osm.pbf file, such "
            "as one from https://www.openstreetmap.org/export"
        ) from None
    _kept.append((version, extract))
    return extract


def _read(path: Path, origin: Origin | None) -> Extract:
    elements = read_elements(path)
    links = street_links(elements)
    if not links:
        raise InputError(
            f"{path}: it holds no streets. Download an area with its ways and their nodes, as "
            "https://www.openstreetmap.org/export does."
        )
    on_streets = list({node for link in links for node in link})
    middle = _middle([elements.locations[node] for node in on_streets])
    positions = Positions(elements, origin or middle)
    bounds = Bounds.of(positions.of(on_streets))
    _check_reach(path, bounds, origin, middle)
    features = features_of(elements, positions)
    buildings = buildings_of(features)
    return Extract(
        path=path,
        sha256=elements.sha256,
        origin=origin or middle,
        middle=middle,
        bounds=bounds,
        streets=streets_of(links, elements, positions, buildings),
        places=places_of(features),
        buildings=buildings,
        areas=areas_of(features, shapely.box(*bounds)),
    )


def _middle(locations: list[tuple[float, float]]) -> Origin:
    degrees = np.array(locations)
    if np.ptp(degrees[:, 1]) > 180:  # astride the date line
        degrees[:, 1] %= 360
    lat, lon = ((degrees.min(axis=0) + degrees.max(axis=0)) / 2).tolist()
    return Origin(round(lat, 7), round(lon - 360 if lon > 180 else lon, 7))


def _check_reach(path: Path, bounds: Bounds, origin: Origin | None, middle: Origin) -> None:
    if max(map(abs, bounds)) <= MAX_REACH_M:
        return
    limit = f"{MAX_REACH_M / 1000:g} km"
    if origin is not None and np.abs(origin.to_metres(middle.lat, middle.lon)).max() > MAX_REACH_M:
        raise InputError(
            f"{path}: its streets lie round {middle}, over {limit} from the origin {origin}. "
            "Name an extract of that place."
        )
    raise InputError(
        f"{path}: its streets reach over {limit} from {origin or middle}, which is the limit. "
        f"{CUT_IT}"
    )
