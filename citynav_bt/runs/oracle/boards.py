"""The oracle as `ocr`: the true text and place of the signboards in a view."""

from collections.abc import Sequence

import numpy as np

from citynav_bt.errors import InputError
from citynav_bt.geometry import View, as_position
from citynav_bt.models.roles import Signboard
from citynav_bt.osm import Extract
from citynav_bt.runs.options import RunOptions
from citynav_bt.sim.uri import scheme_of

REACH_M = 40.0
LEAST_SHOWN = 0.5  # of a board's width


def true_boards(extract: Extract, view: View) -> list[Signboard]:
    """Return the boards within reach that show the camera enough of their front."""
    from citynav_bt.sim.osm import street_world

    boards = []
    for seen in street_world(extract).lettering.boards_in(view):
        middle = seen.board.corners.mean(axis=0)
        is_near = np.linalg.norm(middle - view.camera.position) <= REACH_M
        if is_near and np.ptp(seen.across[seen.shown]) >= LEAST_SHOWN:
            boards.append(Signboard(seen.board.wording.lines, as_position(middle)))
    return boards


def check_ocr_oracle(roles: Sequence[str], sim: str, options: RunOptions) -> None:
    """Refuse an oracle that would not know the boards."""
    if "ocr" not in roles:
        return
    if scheme_of(sim) != "osm":
        raise InputError("The oracle knows only the boards of --sim osm:FILE. Give a model as ocr.")
    if options.map is not None:
        raise InputError("--map already gives the names that the oracle would read. Give only one.")
    if options.learn:
        raise InputError("--learn would put what the oracle reads in a memory. Leave it out.")
