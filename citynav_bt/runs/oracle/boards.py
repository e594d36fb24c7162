"""The oracle as `ocr`: the true text and place of the signboards in a view."""

import numpy as np

from citynav_bt.geometry import View, as_position
from citynav_bt.models.roles import Signboard
from citynav_bt.osm import Extract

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
