"""The default tree flies along streets, through the air, or first one and then the other."""

import json
import math
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest

from citynav_bt import api
from citynav_bt.geometry import Pose
from citynav_bt.report.steps import steps_of
from citynav_bt.trace.format import read_trace
from tests.doubles import COLOURS, FakeModels, Tower, fake_episode, pixels_of, render
from tests.perception.flatland import Flatland
from tests.runs.flying import lines

pytestmark = pytest.mark.models

START = Pose(0, 0, -8)
MAIN, SIDE = [(-300, 0), (500, 0)], [(60, -300), (60, 300)]
LIGHT = {"do": "go", "to": {"what": "junction", "signal": True, "count": 1}}
RIGHT = {"do": "turn", "degrees": 90}
TOWER = {"do": "go", "to": {"what": "red tower"}}


@dataclass
class Town(Flatland):
    towers: tuple = ()

    def view(self, camera):
        ground, towers = super().view(camera), render(camera, self.towers, self.size)
        shown = np.any([pixels_of(towers.rgb, colour) for colour in COLOURS], axis=0)
        rgb = np.where(shown[..., None], towers.rgb, ground.rgb)
        return replace(ground, rgb=rgb, depth=np.where(shown, towers.depth, ground.depth))


class Models(FakeModels):
    ocr = SimpleNamespace(read_boards=lambda view: [])


def flown(tmp_path, town, *steps, settings=(), tree=None):
    episode = fake_episode(start=START, plan_json=json.dumps({"steps": steps}))
    api.run(tree, [episode], sim=town, models=Models(), out=tmp_path / "run", set=settings)
    (line,) = lines(tmp_path / "run")
    assert line["ending"] == "stop"
    return np.array(line["trajectory"])[:, :3]


def keeps_to_the_streets(path):
    return np.minimum(abs(path[:, 1]), abs(path[:, 0] - 60)).max() < 6 and path[:, 2].min() > -10


@pytest.mark.parametrize("east", [45, 115])
def test_a_street_plan_stops_by_the_plain_thing_that_the_detector_saw(tmp_path, east):
    town = Town([MAIN, SIDE], towers=(Tower("red", 72, east),))
    path = flown(tmp_path, town, LIGHT, RIGHT, TOWER)
    assert keeps_to_the_streets(path)
    assert math.dist(path[-1, :2], (60, east)) < 16
    (trace,) = (tmp_path / "run").glob("traces/*/trace.json")
    landmarks = json.loads(trace.read_text())["landmarks"]
    assert [each["phrase"] for each in landmarks] == ["junction", "red tower"]


def test_a_street_plan_goes_on_through_the_air_where_no_street_is_seen(tmp_path):
    far_off = [[(-300, 900), (300, 900)]]
    path = flown(tmp_path, Town(far_off, towers=(Tower("red", 70, 60),)), LIGHT, RIGHT, TOWER)
    assert math.dist(path[-1, :2], (70, 60)) < 20
    assert path[:, 2].min() == pytest.approx(-20)  # over the streets, and no longer down in them


def test_streets_lose_their_lead_to_a_thing_that_stands_far_from_them(tmp_path):
    town = Town([MAIN, SIDE], towers=(Tower("red", 115, 75),))
    path = flown(tmp_path, town, LIGHT, RIGHT, TOWER)
    assert keeps_to_the_streets(path[:6])
    assert math.dist(path[-1, :2], (115, 75)) < 20


def test_a_height_holds_until_the_step_that_changes_it(tmp_path):
    town = Town([MAIN, SIDE], towers=(Tower("red", 72, 45),))
    steps = ({"do": "climb", "to_m": 16}, LIGHT, RIGHT, TOWER, {"do": "climb", "to_m": 4})
    path = flown(tmp_path, town, *steps, settings=["propose.street_chance=0.999"])
    assert np.allclose(path[(path[:, 0] > 10) & (path[:, 0] < 50), 2], -16, atol=1)
    assert path[-1, 2] == pytest.approx(-4, abs=1)


def test_one_flight_keeps_to_the_streets_and_then_leaves_them_where_the_plan_does(tmp_path):
    town = Town([MAIN, SIDE, [(-300, 120), (500, 120)]], towers=(Tower("red", 150, 185),))
    up = {"do": "climb", "to_m": 30}
    over = {"do": "go", "to": {"what": "red tower", "relation": "over"}}
    path = flown(tmp_path, town, LIGHT, RIGHT, LIGHT, up, {"do": "turn", "degrees": -45}, over)
    left_at = np.linalg.norm(path[:, :2] - (60, 120), axis=1).argmin()
    assert math.dist(path[left_at, :2], (60, 120)) < 8
    assert keeps_to_the_streets(path[:left_at])
    assert math.dist(path[-1, :2], (150, 185)) < 10
    assert path[-1, 2] <= -29
    (folder,) = (tmp_path / "run").glob("traces/*")
    shown = steps_of(fake_episode(start=START), path, read_trace(folder), stopped=True)
    assert math.dist(path[shown[0].done_row, :2], (60, 0)) < 8
    assert [step.warning for step in shown] == [""] * 6


def test_with_no_streets_proposed_a_plan_of_lights_is_flown_over_them(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "version: 1\nextends: citynav-plus\npatch: {propose: remove}"
    )
    town = Town([MAIN, SIDE], towers=(Tower("red", 72, 60),))
    path = flown(tmp_path, town, LIGHT, RIGHT, TOWER, tree=tmp_path / "mine.yaml")
    assert math.dist(path[-1, :2], (72, 60)) < 20
    assert path[:, 2].min() == pytest.approx(-20)


def test_steps_after_the_last_junction_are_flown_as_stated_where_no_street_leads(tmp_path):
    town = Town([MAIN, SIDE, [(-300, 120), (500, 120)]])
    onward = ({"do": "turn", "heading_deg": 45}, {"do": "go", "distance_m": 80})
    path = flown(tmp_path, town, LIGHT, RIGHT, LIGHT, {"do": "climb", "to_m": 30}, *onward)
    assert math.dist(path[-1], (60 + 80 / math.sqrt(2), 120 + 80 / math.sqrt(2), -30)) < 10


def test_out_of_actions_it_keeps_to_the_streets_and_says_that_it_guessed(tmp_path):
    town = Town([MAIN, SIDE, [(-300, 120), (500, 120)]])
    path = flown(tmp_path, town, LIGHT, RIGHT, LIGHT, settings=["seek.actions=25"])
    assert keeps_to_the_streets(path)
    assert math.dist(path[-1, :2], (60, 120)) < 45  # the length of that block is a guess
    assert lines(tmp_path / "run")[0]["events"]["best_guesses"] == 1


def test_a_tree_that_proposes_streets_and_never_charts_them_is_refused(tmp_path):
    tree = tmp_path / "mine.yaml"
    tree.write_text("version: 1\nextends: citynav-plus\npatch: {by_street: remove}")
    with pytest.raises(api.InputError, match=r"reads 'chart'.*or remove ProposeStreets"):
        flown(tmp_path, Town([MAIN]), LIGHT, tree=tree)
