"""A view that cannot settle a question brings neither a refusal nor a wrong correction."""

import math
from contextlib import closing, contextmanager

import numpy as np
import pytest

from citynav_bt.geometry import Action, Pose
from citynav_bt.sim import SimOptions, open_simulator
from tests.sim.measured import camera_facts
from tests.sim.stage import GREY, RED, Stage, room, sparse_boxes, wall

START = Pose(0, 0, -10)
BARE = {
    "open sky": {"ground": False},
    "a plain": {},
    "a far clip": {"farthest_m": 200},
    "a flat wall": {"boxes": [wall(20)], "ground": False},
    "walls within a metre": {"boxes": room(1.2)},
    "a wall at exactly one metre": {"boxes": [wall(1.5)]},
    "fog": {"boxes": sparse_boxes(1, 12, GREY), "fog_m": 100, "sky": (230, 230, 230)},
    "sparse boxes": {"boxes": sparse_boxes(2), "noise": 6},
}


@contextmanager
def flying(stage, depth=None):
    with stage.served() as uri, closing(open_simulator(uri, SimOptions(depth=depth))) as simulator:
        simulator.reset("5", START)
        yield simulator


@pytest.mark.parametrize("depth", [None, "perspective", "vis"])
@pytest.mark.parametrize("scenery", BARE)
def test_a_sound_camera_is_left_as_it_is(scenery, depth, no_pause):
    stage = Stage(**BARE[scenery])
    with flying(stage, depth) as simulator:
        facts = camera_facts(simulator)
        assert stage.pose.position == START.position
        assert not simulator.step(Action.UP).collided
    assert (facts["fov_degrees"], facts["depth_fov_degrees"]) == (90, 90)
    assert facts["depth_encoding"] == (depth or "planar")
    assert facts["colour_order"] != "RGB"


@pytest.mark.parametrize("scenery", ["a plain", "a flat wall", "fog", "sparse boxes"])
@pytest.mark.parametrize("fov", [60, 120])
def test_a_field_of_view_that_nobody_states_is_found_in_little(scenery, fov):
    with flying(Stage(**BARE[scenery], fov=fov)) as simulator:
        (view,) = simulator.look([0.0])
    assert math.degrees(view.fov) == pytest.approx(fov, abs=1)


@pytest.mark.parametrize("order", ["BGR", "RGB"])
@pytest.mark.parametrize("set_fov", [90, 120])
def test_what_the_sky_left_open_is_settled_before_anything_is_projected(order, set_fov):
    stage = Stage(ground=False, order=order, fov=120, set_fov=set_fov)
    with flying(stage) as simulator:
        for _ in range(3):
            simulator.step(Action.UP)
            simulator.look([0.0])
        assert camera_facts(simulator)["colour_order"] is None
        stage.boxes = [wall(30, RED)]
        simulator.step(Action.UP)
        views = simulator.look([0.4, 0.4])
        assert camera_facts(simulator)["colour_order"] == order
    for view in views:
        red, _, blue = view.rgb[48, 64]
        assert red > 3 * int(blue)
        points = view.lift(*np.indices(view.depth.shape).reshape(2, -1))
        assert np.abs(points[:, 0] - 30).max() < 0.3


@pytest.mark.parametrize("fov", [45, 60])
def test_a_vignette_on_a_bare_wall_is_no_scenery(fov):
    stage = Stage([wall(5)], ground=False, fov=fov, set_fov=fov, noise=0, size=(48, 48))
    with flying(stage) as simulator:
        assert camera_facts(simulator)["fov_degrees"] == fov


def test_a_flight_that_never_looks_measures_only_once():
    stage = Stage(ground=False)
    with flying(stage) as simulator:
        measuring = stage.pictures
        for _ in range(2):
            simulator.reset("5", START)
            for _ in range(10):
                simulator.step(Action.FORWARD)
    assert measuring <= 5 * 3  # poses, of raw colour, PNG and depth
    assert stage.pictures - measuring == 20  # the collision rule's
