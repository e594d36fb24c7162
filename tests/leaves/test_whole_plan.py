"""The default tree in the tower world. The drone starts over the origin and faces north (x)."""

import numpy as np
import pytest

from citynav_bt.trace.format import read_trace
from tests.doubles import (
    START,
    FakeLanguage,
    FakeModels,
    FakeSimulator,
    TiltingSimulator,
    Tower,
    fake_episode,
)
from tests.perception import blocks
from tests.runs.flying import fly, lines

RED, BLUE = Tower("red", 90, 0), Tower("blue", 90, 80)


@pytest.fixture
def path_of(tmp_path):
    def flown(*steps, towers=(RED, BLUE)):
        models = FakeModels(FakeLanguage({"plan": {"steps": steps}}, sees_images=False))
        sim = TiltingSimulator(towers, 96)
        fly(tmp_path, "citynav-plus", [fake_episode()], models=models, sim=sim)
        (line,) = lines(tmp_path)
        assert (line["ending"], line["contacts"]) == ("stop", 0)
        return np.array(line["trajectory"])[:, :3]

    return flown


def go(what, **place):
    return {"do": "go", "to": {"what": what, **place}}


def gap_m(path, x, y):
    return np.linalg.norm(path[:, :2] - (x, y), axis=1).min()


def test_a_place_beyond_a_thing_is_flown_to(path_of):
    path = path_of(go("red tower", relation="beyond", offset_m=40))
    assert gap_m(path[-1:], 130, 0) < 8


def test_a_turn_after_a_landmark_counts_from_the_way_there(path_of):
    steps = [{"do": "turn", "degrees": -90}, {"do": "go", "distance_m": 60}]
    path = path_of(go("red tower", relation="before", offset_m=30), *steps)
    assert gap_m(path[-1:], 60, -60) < 8


def test_a_thing_that_is_only_faced_is_not_flown_to(path_of):
    steps = [{"do": "turn", "toward": "blue tower"}, {"do": "go", "distance_m": 50}]
    path = path_of(*steps, towers=(Tower("blue", 80, 80),))
    assert gap_m(path[-1:], 35, 35) < 8


def test_a_thing_to_avoid_is_given_a_wide_berth(path_of):
    step = {"do": "go", "distance_m": 180, "avoiding": [{"what": "red tower"}]}
    path = path_of(step, towers=(Tower("red", 90, 10),))
    assert (gap_m(path, 90, 10) > 25, gap_m(path[-1:], 180, 0) < 8) == (True, True)


def test_a_height_counts_from_the_ground_where_only_a_roof_lies_ahead(tmp_path):
    class OverARoof(TiltingSimulator):
        def look(self, turns=(0.0,)):
            roof = blocks.Block("blue", 300, 0, 580, 600, height_m=20)
            return [blocks.render(self.pose.turned(turn), [roof], 64) for turn in turns]

    models = FakeModels(FakeLanguage({"plan": {"steps": [{"do": "climb", "to_m": 50}]}}))
    episode = fake_episode(start=blocks.camera(0, 0, 30))
    fly(tmp_path, "citynav-plus", [episode], models=models, sim=OverARoof((), 64))
    assert lines(tmp_path)[0]["trajectory"][-1][2] == pytest.approx(blocks.GROUND_Z - 50, abs=1)


def test_a_climb_to_a_things_level_ends_at_its_top(path_of):
    path = path_of(go("red tower", relation="beside"), {"do": "climb", "level": "red tower"})
    assert -path[-1, 2] == pytest.approx(RED.height_m + 2, abs=3)


def test_a_stated_height_is_taken_up_again_before_the_stop(path_of):
    path = path_of({"do": "climb", "to_m": 10}, go("blue tower"))
    assert -path[-1, 2] == pytest.approx(10, abs=1.5)


def test_a_plan_that_follows_a_road_keeps_low_over_it(path_of):
    assert -path_of(go("red tower") | {"along": "road"})[:, 2].min() == pytest.approx(20, abs=1)


@pytest.mark.parametrize("kind", [FakeSimulator, TiltingSimulator])
def test_from_high_up_the_camera_tilts_if_it_can_and_either_way_the_drone_lands(tmp_path, kind):
    steps = [{"do": "climb", "to_m": 44}, go("red tower", relation="before"), {"do": "land"}]
    models = FakeModels(FakeLanguage({"plan": {"steps": steps}}, sees_images=False))
    run = fly(tmp_path, "citynav-plus", [fake_episode()], models=models, sim=kind((RED,), 96))
    (line,) = lines(tmp_path)
    decisions = read_trace(run.trace_folder("1")).decisions
    tilts = [view.camera.pitch for each in decisions for view in each.views]
    assert (line["ending"], line["contacts"]) == ("stop", 0)
    assert (min(tilts) < 0) == (kind is TiltingSimulator)
    assert gap_m(np.array(line["trajectory"])[-1:], RED.x, RED.y) < 20
    assert -line["trajectory"][-1][2] < 5


@pytest.mark.parametrize(("budget", "not_landed"), [(30, 1), (90, None)])
def test_a_landing_that_runs_out_of_actions_is_counted(tmp_path, budget, not_landed):
    steps = [{"do": "climb", "to_m": 44}, {"do": "go", "distance_m": 20}, {"do": "land"}]
    models = FakeModels(FakeLanguage({"plan": {"steps": steps}}, sees_images=False))
    fly(tmp_path, "citynav-plus", [fake_episode()], models=models, budget=budget)
    (line,) = lines(tmp_path)
    assert (line["ending"], line["events"].get("not_landed")) == ("stop", not_landed)
    assert (-line["trajectory"][-1][2] > 5) == bool(not_landed)
    assert line["trajectory"][-1][:2] == pytest.approx([20, 0], abs=1)


def test_a_round_trip_ends_where_it_began(path_of):
    path = path_of(go("red tower"), go("start"))
    assert gap_m(path, RED.x, RED.y) < 15
    assert np.linalg.norm(path[-1] - START.position) < 5
