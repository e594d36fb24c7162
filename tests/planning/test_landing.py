import math

import pytest

from citynav_bt.planning.landing import landing_place
from tests.perception.blocks import GROUND_Z, Block, camera, render

DRONE = camera(0, 0, 30)
TREE = Block("green", 0, 0, 3, 3, 6, round=True)
HOUSE = Block("red", -6, 0, 20, 40, 12)  # its roof ends 4 m north of the drone


def place_among(blocks, surface_z=None, within_m=10):
    place = landing_place(
        render(camera(0, 0, 30, pitch_deg=-90), blocks), DRONE, within_m, surface_z
    )
    return place.x, place.y


def test_level_ground_is_landed_on_where_the_drone_is():
    assert place_among([]) == (0, 0)


def test_a_tree_is_left_by_one_step():
    assert math.hypot(*place_among([TREE])) == pytest.approx(5)


def test_a_roof_will_do_unless_the_ground_is_meant():
    assert place_among([HOUSE]) == place_among([HOUSE], GROUND_Z - 12) == (0, 0)
    assert place_among([HOUSE], GROUND_Z)[0] >= 4 + 3


def test_a_roof_that_is_meant_is_moved_on_to():
    assert place_among([Block("red", 0, 15, 20, 20, 12)], GROUND_Z - 12)[1] >= 5 + 3


def test_it_stays_where_nothing_better_is_in_reach():
    assert place_among([TREE], within_m=0) == (0, 0)
