import json

import numpy as np
import pytest

from benchmarks.rivals import RIVALS, ScriptedReader
from citynav_bt import api
from citynav_bt.geometry import Action, Pose
from tests.doubles import (
    TOWERS,
    FakeLanguage,
    FakeModels,
    FakeSimulator,
    TiltingSimulator,
    Tower,
    fake_episode,
)
from tests.policies.tiny import write_untrained
from tests.runs.flying import fly, lines

PAST_RED_TO_BLUE = "Fly to the red tower, turn right and stop at the blue tower."
ROUTE = [*[Action.FORWARD] * 10, *[Action.RIGHT] * 14]


def flown(folder, tree, episode=None, **given):
    episode = episode or fake_episode(actions=ROUTE, instruction=PAST_RED_TO_BLUE)
    given = {"sim": FakeSimulator(size=96)} | given
    fly(folder, tree, [episode], **given)
    return lines(folder)[0]


def overlay(**patch):
    return {"version": 1, "extends": "citynav", "patch": patch}


@pytest.mark.parametrize("tree", api.shipped_trees())
def test_every_shipped_tree_states_its_policy_and_flies(tmp_path, monkeypatch, tree):
    monkeypatch.chdir(tmp_path)
    if weights := api.load_tree(tree).params.get("weights"):
        write_untrained(tmp_path / weights)
    assert api.load_tree(tree).description.endswith(".")
    line = flown(tmp_path / "run", tree)
    assert line["ending"] in ("stop", "collision", "budget"), line["error"]


@pytest.mark.parametrize("tree", ["citynav", "citynav-plus"])
def test_both_main_trees_arrive_and_keep_the_contracts_names(tmp_path, tree):
    spec = api.load_tree(tree)
    assert {"read", "exploit", "explore", "look", "choose"} <= {node.id for node in spec.nodes}
    assert "reach_m" in spec.params
    line = flown(tmp_path, tree)
    assert (line["metrics"]["sr"], line["contacts"]) == (1, 0)


def test_removing_a_branch_changes_the_flight(tmp_path):
    whole, blind = (
        flown(tmp_path / "a", "citynav"),
        flown(tmp_path / "b", overlay(explore="remove")),
    )
    assert (whole["views"] > 0, blind["views"]) == (True, 0)
    assert whole["trajectory"] != blind["trajectory"]


@pytest.mark.parametrize(("side", "east"), [("left", -1), ("right", 1)])
def test_a_turn_tells_which_of_two_like_towers_is_meant(tmp_path, side, east):
    towers = (Tower("red", 60, 0), Tower("blue", 60, 70), Tower("blue", 60, -70))
    episode = fake_episode(instruction=PAST_RED_TO_BLUE.replace("right", side))
    line = flown(tmp_path, "citynav-plus", episode, sim=FakeSimulator(towers, size=96))
    assert line["trajectory"][-1][1] * east > 50


def test_the_guard_flies_round_what_stands_in_the_way(tmp_path):
    towers = (Tower("red", 110, 0, height_m=120), Tower("green", 35, 0, radius_m=5, height_m=40))
    episode = fake_episode(actions=[Action.FORWARD] * 20)
    endings = [
        flown(tmp_path / str(n), tree, episode, sim=FakeSimulator(towers, size=96))["ending"]
        for n, tree in enumerate(["citynav-plus", "ablations/plus-no-guard"])
    ]
    assert endings == ["stop", "collision"]


@pytest.mark.parametrize("tree", ["citynav", "citynav-plus"])
def test_memory_takes_the_drone_along_a_remembered_street(tmp_path, tree):
    street = fake_episode(
        "street",
        [Action.RIGHT] * 3 + [Action.FORWARD] * 9 + [Action.RIGHT] * 16,
        start=Pose(0, 0, -26),
    )
    survey = api.SurveyOptions(20)
    api.build_memory(
        [street], tmp_path / "m", sim=FakeSimulator(size=96), models=FakeModels(), survey=survey
    )
    line = flown(tmp_path / "run", tree, memory=tmp_path / "m", oracle=True)
    assert line["metrics"]["sr"] == 1
    assert '"remembered":true' in next((tmp_path / "run").glob("traces/*/trace.json")).read_text()


def test_the_move_choosing_baselines_fly_what_the_model_says(tmp_path):
    moves = iter(["forward", "Right ", "stop"])
    language = FakeLanguage({"mapgpt": lambda _: {"move": next(moves), "notes": "find the tower"}})
    line = flown(tmp_path, "baselines/mapgpt", models=FakeModels(language))
    assert line["trajectory"][-1][:2] == pytest.approx([25, 25], abs=3)
    last = language.questions[-1].variables
    assert (last["history"], last["notes"]) == ("forward, right", "find the tower")
    assert "Place 1" in last["surroundings"]


@pytest.mark.parametrize(
    "instruction",
    ["", "go up", "飞到红色的塔", 'to the {red} "tower" }{', "fly to the red tower. " * 2000],
    ids=["empty", "no landmark", "another script", "braces", "very long"],
)
def test_an_odd_instruction_flies_or_is_labelled(tmp_path, instruction):
    line = flown(tmp_path, "citynav-plus", fake_episode(instruction=instruction))
    assert line["ending"] == "stop" or (line["ending"] == "gave_up" and line["events"])


@pytest.mark.parametrize("rival", RIVALS)
def test_a_script_that_reads_only_a_rivals_prompt_finds_the_tower(tmp_path, rival):
    def successes(blind):
        script = ScriptedReader(blind, nouns=["tower"])
        models = FakeModels(script)
        models.reader = FakeLanguage()
        tasks = [
            fake_episode(
                it.colour, instruction=f"Fly to the {it.colour} tower.", goal=(it.x, it.y, 0)
            )
            for it in TOWERS
        ]
        fly(tmp_path / str(blind), f"baselines/{rival}", tasks, models=models)
        return sum(line["metrics"]["sr"] for line in lines(tmp_path / str(blind)))

    assert (successes(blind=False), successes(blind=True)) == (3, 0)


def flown_by_plan(folder, *steps, yaw=0.0, sim=None):
    models = FakeModels(FakeLanguage({"plan": {"steps": steps}}))
    episode = fake_episode(instruction="As planned.", start=Pose(0, 0, -2, yaw))
    line = flown(folder, "citynav-plus", episode, models=models, sim=sim or TiltingSimulator(()))
    assert (line["ending"], line["contacts"]) == ("stop", 0)
    return np.array(line["trajectory"])


def test_a_plan_with_no_landmark_is_flown_as_stated(tmp_path):
    steps = {"do": "climb", "by_m": 12.2}, {"do": "turn", "heading_deg": 90}
    path = flown_by_plan(tmp_path, *steps, {"do": "go", "distance_m": 183}, yaw=0.12)
    assert path[-1, :2] == pytest.approx([0, 183], abs=4)
    assert path[:, 2].min() == path[-1, 2] == -14


@pytest.mark.parametrize("sim", [FakeSimulator, TiltingSimulator])
def test_a_stated_plan_goes_round_a_tower_comes_back_and_lands(tmp_path, sim):
    steps = {"do": "go", "distance_m": 50}, {"do": "go", "to": {"what": "start"}}, {"do": "land"}
    path = flown_by_plan(tmp_path, *steps, sim=sim([Tower("red", 25, 0, height_m=90)], size=96))
    assert path[:, 0].max() == pytest.approx(50, abs=3)
    assert path[-1, :3] == pytest.approx([0, 0, -2], abs=3)


IDS = "read directions take_off streets route street_guard seek exploit explore aim look track"
IDS += " check approach search choose guard last_try land"


@pytest.mark.parametrize("copied", [False, True])
def test_the_recommended_trees_ids_and_parameters_reach_into_its_parts(tmp_path, copied):
    tree = api.init_workspace(tmp_path) if copied else "citynav-plus"
    spec = api.load_tree(tree, settings=["reach_m=33", "height_m=44", "look.boxes=5"])
    by_id = {node.id: node for node in spec.nodes}
    assert set(IDS.split()) <= by_id.keys()
    assert (by_id["search"].args.height_m, by_id["look"].args.boxes) == (44, 5)
    assert 33 in [node.arguments.get("radius_m") for node in by_id["exploit"].walk()]
    assert by_id["look"].where.source.startswith(str(tmp_path)) == copied


def test_a_retired_node_names_its_successor():
    with pytest.raises(api.InputError, match=r"no node 'ChooseMove'\. Write Ask"):
        api.load_tree({"version": 1, "do": ["ChooseMove"]})


def test_what_follows_the_last_landmark_is_flown(tmp_path):
    steps = [{"do": "go", "to": {"what": what}} for what in ("red tower", "start")]
    line = flown(tmp_path, "citynav-plus", fake_episode(plan_json=json.dumps({"steps": steps})))
    norths = [row[0] for row in line["trajectory"]]
    assert (max(norths) > 40, abs(norths[-1]) < 5, line["ending"]) == (True, True, "stop")


def test_a_climb_and_then_a_descent_are_both_flown(tmp_path):
    steps = [{"do": "climb", "by_m": 20}, {"do": "climb", "by_m": -10}]
    line = flown(tmp_path, "citynav-plus", fake_episode(plan_json=json.dumps({"steps": steps})))
    heights = [-10 - row[2] for row in line["trajectory"]]
    assert (max(heights), heights[-1]) == (20, 10)
