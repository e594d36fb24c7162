"""An extract as a world, and the simulator that flies it."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Position, View
from citynav_bt.origin import Origin
from citynav_bt.osm import Extract, read_extract, street_start
from citynav_bt.sim.city.lighting import LIGHTINGS
from citynav_bt.sim.city.simulator import RenderedSimulator
from citynav_bt.sim.city.solids import Floats, Solids
from citynav_bt.sim.osm import scenery
from citynav_bt.sim.osm.boards import boards_of, shape_of
from citynav_bt.sim.osm.buildings import GLASS, on_windows, prisms
from citynav_bt.sim.osm.lettering import Lettering

DRAWING = "osm@2"  # raised when the same file is drawn differently
SHADOW_STEP_M = 200.0  # the shadows' square follows the camera in such steps


def name_of(extract: Extract) -> str:
    """Return the name of an extract's world, which changes with its content and its origin."""
    return f"{DRAWING}:{extract.sha256[:16]}:{extract.origin}"


class StreetWorld:
    """An extract's buildings, streets, signals and signboards, on ground at z = 0."""

    scene_id = DRAWING
    ground_z = 0.0
    lighting = LIGHTINGS["noon"]
    landmark_boxes = np.empty((0, 8, 3))

    def __init__(self, extract: Extract) -> None:
        self.extract = extract
        self.name = name_of(extract)
        self.default_start = street_start(extract)
        self.ceiling_m = max((each.height_m for each in extract.buildings), default=0) + 10
        buildings, facades = prisms(extract.buildings)
        streets = extract.streets
        others = [scenery.ground(extract), scenery.roads(streets), *scenery.signals(streets)]
        self.boards = boards_of(extract)
        self.lettering = Lettering(self.boards)
        self.solids = Solids([*buildings, *others, *map(shape_of, self.boards)], self.ground_z)
        self._facades = np.pad(facades, ((0, len(self.solids.paints) - len(facades)), (0, 0)))

    def shadows_round(self, eye: Position) -> tuple[float, float]:
        x, y = (round(along / SHADOW_STEP_M) * SHADOW_STEP_M for along in eye[:2])
        return (x, y)

    def paints_at(
        self, triangles: NDArray[np.intp], points: Floats
    ) -> tuple[Floats, NDArray[np.bool_]]:
        paints = self.solids.paints.take(triangles, axis=0)
        glazed = on_windows(self._facades.take(triangles, axis=0), points)
        paints[glazed] = GLASS
        return paints.T, glazed


street_world = lru_cache(maxsize=1)(StreetWorld)


class OsmSimulator(RenderedSimulator):
    """Flies one file, whatever the scene id. It is read at the first `reset`."""

    def __init__(
        self,
        path: str | Path,
        origin: Origin | None = None,
        size: int = 512,
        height: int | None = None,
        lighting: str | None = None,
    ) -> None:
        super().__init__(size, height, lighting)
        self._path = path
        self._origin = origin
        self._streets: StreetWorld | None = None

    def world_of(self, scene_id: str) -> StreetWorld:
        if self._streets is None:  # so a file that is saved again does not change a run
            self._streets = street_world(read_extract(self._path, self._origin))
        return self._streets

    def look_tilted(self, turns: Sequence[float], pitch: float) -> list[View]:
        views = super().look_tilted(turns, pitch)
        for view in views:
            self.world_of(DRAWING).lettering.write_on(view)
        return views
