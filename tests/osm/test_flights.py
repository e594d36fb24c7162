"""Whole runs in the town of town.py."""

import json
import math
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from citynav_bt import api
from citynav_bt.benchmark import Episode, write_episodes
from citynav_bt.calibration import read_calibration
from citynav_bt.geometry import Pose
from citynav_bt.osm import Start
from tests.instruction.marked import plan_of
from tests.models.chat_server import ChatServer
from tests.osm.town import ORIGIN, Sketch, write_town
from tests.runs.flying import lines, summary

pytestmark = pytest.mark.models

UP_BIRCH = Pose(20, 100, -8, 0)
TO_THE_BANK = "Go through one light and turn right at the next. Stop at Harbour Savings."
BANK = (200, 250)
IN_TOWN = ("--sim", "osm:town.osm?size=64", "--map", "town.osm", "--out", "run")


@pytest.fixture(autouse=True)
def town(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_town(tmp_path)


def episode(instruction=TO_THE_BANK, plan=None, **given):
    plan_json = plan and json.dumps(plan if isinstance(plan, dict) else plan_of(plan).to_dict())
    fields = {"origin": ORIGIN, "plan_json": plan_json} | given
    return Episode("a", "a", "town", instruction, UP_BIRCH, **fields)


def flown(episode, tree=None, sim="osm:town.osm?size=64", **options):
    api.run(tree, [episode], sim=sim, map="town.osm", out="run", **options)
    return lines(Path("run"))[0]


def test_a_sentence_is_flown_from_a_latitude_and_longitude_through_no_wall(citynav, town):
    start = Start.of(UP_BIRCH, ORIGIN)
    ran = citynav("run", *IN_TOWN, "--start", start, "--instruction", TO_THE_BANK)
    assert (ran.status, "memory map" in ran.out) == (0, True), ran.err
    (line,) = lines(Path("run"))
    first, last = line["trajectory"][0], line["trajectory"][-1]
    assert math.dist((last[0] - first[0], last[1] - first[1]), (180, 150)) <= 20
    assert (line["ending"], line["contacts"], last[2]) == ("stop", 0, pytest.approx(-8, abs=1))
    assert "detector" not in line["cost"]


def test_the_same_flight_arrives_over_airsims_protocol(tmp_path):
    write_episodes([episode()], "a.json")
    with api.serve_city("town", port=0, size=64, sim="osm:town.osm", episodes="a.json") as uri:
        line = flown(episode(), sim=uri)
    assert math.dist(line["trajectory"][-1][:2], BANK) <= 20


def test_an_episodes_own_plan_is_flown_with_its_heights_and_the_run_says_so():
    plan = (
        "[climb|up] to [20 m|height], the [light|light], [left|left], [halfway|part], [land|land]"
    )
    line = flown(episode(plan=plan))
    heights = [-row[2] for row in line["trajectory"]]
    assert math.dist(line["trajectory"][-1][:2], (100, 50)) <= 20
    assert (max(heights), heights[-1] <= 5) == (20, True)
    assert (summary(Path("run"))["events"], "reader" in line["cost"]) == ({"given_plans": 1}, False)


def test_a_goal_that_the_map_lacks_is_a_stop_on_a_guess():
    line = flown(episode(plan="the [light|light], [left|left], to the [Zzyzx Museum|to name]"))
    assert line["events"]["best_guesses"] == 1


@pytest.mark.parametrize(
    ("steps", "end"),
    [
        ([{"do": "climb", "by_m": -4}, {"do": "go", "distance_m": 50}], (70, 100, -4)),
        (
            [{"do": "climb", "by_m": 8, "to_m": 0}, {"do": "go", "distance_m": 50, "to_m": 0}],
            (70, 100, -16),
        ),
        (
            [{"do": "climb", "by_m": 30}, {"do": "go", "heading_deg": 90, "distance_m": 120}],
            (20, 220, -38),
        ),
        (
            [{"do": "climb", "by_m": 60}, {"do": "go", "distance_m": 50}, {"do": "land"}],
            (70, 100, -4),
        ),
        ([{"do": "climb", "by_m": 30}, {"do": "land"}], (20, 100, -4)),
    ],
    ids=["down", "zeros as filler", "across the streets", "from high up", "on the spot"],
)
def test_stated_amounts_are_flown_with_a_map_too(steps, end):
    last = flown(episode(plan={"steps": steps}))["trajectory"][-1]
    assert (math.dist(last[:2], end[:2]) <= 10, last[2]) == (True, pytest.approx(end[2], abs=2))


def test_a_refitted_calibration_is_not_resumed_and_needs_a_map():
    Path("mine").write_bytes(read_calibration().to_bytes())
    mine = {"set": ["route.calibration=mine"]}
    flown(episode(plan="the [light|light]"), **mine)
    another = replace(read_calibration(), notes={"streets": "Fitted on something else."})
    Path("mine").write_bytes(another.to_bytes())
    with pytest.raises(api.InputError, match=r"memory\.calibration"):
        flown(episode(plan="the [light|light]"), resume=True, **mine)
    with pytest.raises(api.InputError, match="no effect without --map"):
        api.run(None, [episode()], sim="osm:town.osm", out="other", **mine)


def test_a_set_take_off_height_wins_over_the_plans():
    line = flown(
        episode(plan="[climb|up] [4 m|by], the [light|light]"), set=["take_off.height_m=30"]
    )
    assert line["trajectory"][-1][2] == -38


def test_a_chat_models_plan_is_flown_as_it_is(monkeypatch):
    turned_left = plan_of("the [light|light], [left|left], [halfway|part]").to_dict()
    with closing(ChatServer()) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        server.script = ['{"landmarks": ["a bank"]}', json.dumps(turned_left)]
        line = flown(episode(), llm="openai:m")
    assert math.dist(line["trajectory"][-1][:2], (100, 50)) <= 20
    assert "a bank" in server.requests[1]["messages"][-1]["content"]


def test_the_papers_tree_uses_a_map_too():
    line = flown(episode(plan="to [Harbour Savings|to name]"), tree="citynav")
    assert math.dist(line["trajectory"][-1][:2], BANK) <= 20


def test_without_the_flag_the_agent_has_no_map():
    tree = {"version": 1, "do": [{"Fallback": [{"Sequence": ["HasStreetMap", "TakeOff"]}, "Stop"]}]}
    run = api.run(tree, [episode()], sim="osm:town.osm", out="run")
    assert (run.summary()["memory_source"], run.summary()["actions"]) == ("none", 1)


def test_a_changed_map_is_not_resumed(town):
    flown(episode(), tree="baselines/stop")
    town.write_text(town.read_text().replace("Luigi", "Mario"))
    with pytest.raises(api.InputError, match=r"memory\.sha256"):
        flown(episode(), tree="baselines/stop", resume=True)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--start", "48.3,11.6,0", *IN_TOWN), "is outside"),
        (("--start", "48.2,11.6", *IN_TOWN), "LAT,LON,HEADING"),
        (("--start", "48.2,11.6,0"), "--sim osm:FILE"),
        (("--map", "town.osm"), "where the flights are on the Earth"),
        (("--sim", "osm:town.osm", "--map", "far.osm"), "from any of its streets"),
        ((*IN_TOWN, "--learn"), "no --learn"),
        ((*IN_TOWN, "--set", "directions.prompt=landmarks@2"), "--llm"),
        ((*IN_TOWN, "--set", "read.prompt=landmarks@2"), "--llm"),
    ],
)
def test_a_run_that_cannot_be_right_is_refused_before_it_starts(citynav, flags, words):
    far = Sketch()
    far.street([(2000, 0), (2100, 0)])
    far.write(Path("far.osm"))
    ran = citynav("run", "--instruction", TO_THE_BANK, *flags)
    assert (ran.status, words in ran.err, Path("run").exists()) == (2, True, False), ran.err


def test_a_wrong_plan_in_an_episode_file_is_named():
    with pytest.raises(api.InputError, match=r"Episode 'a': plan\.steps\.0\.do is wrong"):
        flown(episode(plan={"steps": [{"do": "hop"}]}))


def test_an_episode_files_protocol_is_the_default():
    flown(episode(protocol="citynav"), tree="baselines/stop")
    assert summary(Path("run"))["protocol"] == "citynav"
