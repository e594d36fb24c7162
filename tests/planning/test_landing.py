import math

import pytest

from citynav_bt.instruction.plan import Plan, Step
from citynav_bt.leaves.landing import Land
from citynav_bt.leaves.motion import TouchDown
from citynav_bt.planning.landing import landing_place
from citynav_bt.testing import Status, try_leaf
from tests.doubles import FakeSimulator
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


@pytest.mark.parametrize(
    ("height_m", "roof"),
    [
        (8, Block("red", 0, 0, 7, 7, 3)),  # the frame ends 8 m out
        (30, Block("red", 0, 0, 8, 8, 20)),  # the roof hides the ground out to 12 m
    ],
)
def test_ground_that_barely_shows_is_not_taken_for_level(height_m, roof):
    drone = camera(0, 0, height_m)
    below = render(camera(0, 0, height_m, pitch_deg=-90), [roof])
    assert landing_place(below, drone, 10, GROUND_Z) == drone


def test_it_stays_where_nothing_better_is_in_reach():
    assert place_among([TREE], within_m=0) == (0, 0)


class FixedCamera(FakeSimulator):
    """Blocks, seen by a camera that cannot tilt."""

    def __init__(self, blocks):
        super().__init__(towers=())
        self.blocks = blocks

    def look(self, turns):
        return [render(self.pose.turned(turn), self.blocks, 96) for turn in turns]


def is_inside(pose, block):
    is_over = abs(pose.x - block.x) < block.size_x / 2 and abs(pose.y - block.y) < block.size_y / 2
    return is_over and pose.z > GROUND_Z - block.height_m


@pytest.mark.parametrize(
    ("blocks", "height_m", "surface_m"),
    [
        ([], 2, 0),
        ([], 90, 0),
        ([TREE], 30, 6),
        ([HOUSE], 41, 12),
        ([Block("blue", 0, 14, 20, 20, 99)], 30, 0),  # a wall, 4 m to the right
    ],
)
def test_a_camera_that_cannot_tilt_lands_on_what_is_below(blocks, height_m, surface_m):
    trial = try_leaf(TouchDown, sim=FixedCamera(blocks), start=camera(0, 0, height_m))
    end = trial.path[-1]
    assert (trial.status, end.x, end.y) == pytest.approx((Status.SUCCESS, 0, 0))
    assert 2 <= GROUND_Z - end.z - surface_m <= 4
    assert not any(is_inside(pose, block) for block in blocks for pose in trial.path)


def test_a_landing_that_ends_in_the_air_says_so():
    shaft = [Block("blue", x, y, 20, 20, 99) for x, y in ((14, 0), (-14, 0), (0, 14), (0, -14))]
    given = {"plan": Plan(steps=(Step(do="land"),))}
    trial = try_leaf(Land, blackboard=given, sim=FixedCamera(shaft), start=DRONE)
    assert trial.reason == "it did not land: no clear way down was seen"
    assert {pose.position for pose in trial.path} == {DRONE.position}
