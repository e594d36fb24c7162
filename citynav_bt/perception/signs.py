"""What stands beside the streets, as far as the camera has shown it: names and traffic lights."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np
import shapely
from numpy.typing import NDArray

from citynav_bt.geometry import View
from citynav_bt.models.roles import LineOcr, Ocr, Signboard, reads_boards
from citynav_bt.osm import Place
from citynav_bt.perception.facades import Floats, facades_in, sampled_points
from citynav_bt.perception.frontage import Frontage
from citynav_bt.perception.lamps import Lights, lamps_in
from citynav_bt.perception.sign_reading import read_facade
from citynav_bt.perception.writing import Writing

LEAST_PX_PER_M = 6.0
SAME_BOARD_M = 3.0


class SeenSigns:
    """One flight's signboards and traffic lights. Positions are (north, east)."""

    def __init__(self) -> None:
        self._frontage = Frontage()
        self._writing = Writing()
        self._whole_boards: list[Signboard] = []  # from an OCR that reads whole views
        self._lights = Lights()
        self._places: tuple[Place, ...] | None = ()

    def __repr__(self) -> str:
        return f"{len(self.places)} boards and {len(self.lights)} lights"

    def add(
        self, views: Sequence[View], ocr: Ocr | None, least_px_per_m: float = LEAST_PX_PER_M
    ) -> None:
        """Find the lights in some views and, given an OCR, read the walls that are sharp enough."""
        for view in views:
            grid = sampled_points(view)
            self._lights.add(lamps_in(view, grid), view.camera.position)
            if ocr is None:
                continue
            self._places = None
            if reads_boards(ocr):
                self._add_whole(ocr.read_boards(view))
                continue
            for facade in facades_in(view, grid):
                lines = cast(LineOcr, ocr)
                read_facade(facade, lines, self._frontage, self._writing, least_px_per_m)

    @property
    def places(self) -> tuple[Place, ...]:
        """A place for each board, where the board is. A better view may change or join them."""
        if self._places is None:
            self._places = tuple(map(_place_of, (*self._writing.boards(), *self._whole_boards)))
        return self._places

    @property
    def lights(self) -> Floats:
        """Where each pole with a signal's lamp is, (n, 2). A junction often has several."""
        return self._lights.positions

    @property
    def light_sightings(self) -> NDArray[np.intp]:
        """From how many viewpoints each light was seen. Most false ones are seen from one."""
        return self._lights.sightings

    def _add_whole(self, boards: Sequence[Signboard]) -> None:
        for board in boards:
            alike = (each for each in self._whole_boards if each.lines == board.lines)
            if all(math.dist(each.position, board.position) > SAME_BOARD_M for each in alike):
                self._whole_boards.append(board)


def _place_of(board: Signboard) -> Place:
    name = " ".join(board.lines)
    kinds = tuple(dict.fromkeys(text.lower() for text in (name, *board.lines[::-1])))
    return Place(name, kinds, shapely.Point(board.position[:2]))
