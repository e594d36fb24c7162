import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from citynav_bt.geometry import Action, Pose, View

EAST = Pose(10, 20, -30, math.pi / 2)


@pytest.mark.parametrize(
    ("action", "position", "yaw_deg"),
    [
        (Action.STOP, (10, 20, -30), 90),
        (Action.FORWARD, (10, 25, -30), 90),
        (Action.TURN_LEFT, (10, 20, -30), 75),
        (Action.TURN_RIGHT, (10, 20, -30), 105),
        (Action.UP, (10, 20, -32), 90),
        (Action.DOWN, (10, 20, -28), 90),
        (Action.LEFT, (15, 20, -30), 90),
        (Action.RIGHT, (5, 20, -30), 90),
    ],
)
def test_actions_move_as_aerialvln_defines_them(action, position, yaw_deg):
    after = EAST.after(action)
    assert after.position == pytest.approx(position)
    assert math.degrees(after.yaw) == pytest.approx(yaw_deg)


def test_rotation_agrees_with_scipy():
    expected = Rotation.from_euler("ZYX", [0.7, -0.3, 0.2]).as_matrix()
    assert Pose(0, 0, 0, 0.7, -0.3, 0.2).rotation == pytest.approx(expected)


def wide_view(camera):
    return View(
        np.zeros((50, 100, 3), np.uint8), np.full((50, 100), 50, np.float32), camera, math.pi / 2
    )


def test_a_non_square_image_has_one_focal_length():
    # At 90 degrees across 100 px, a pixel is a metre at 50 m, downward as well as across.
    point = wide_view(EAST).lift(np.array([0]), np.array([99]))[0]
    assert point == pytest.approx((10 - 49.5, 20 + 50, -30 - 24.5))


def test_projecting_undoes_lifting():
    view = wide_view(Pose(1, 2, 3, 0.7, -0.3, 0.2))
    lifted = view.lift(np.array([7, 40]), np.array([90, 3]))
    assert view.project(lifted) == pytest.approx(np.array([[7, 90, 50], [40, 3, 50]]))
