import pytest

from citynav_bt import api
from citynav_bt.geometry import Action, Pose
from tests.doubles import FakeLanguage, FakeModels, FakeSimulator, Tower, fake_episode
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
def test_every_shipped_tree_states_its_policy_and_flies(tmp_path, tree):
    assert api.load_tree(tree).description.endswith(".")
    line = flown(tmp_path, tree)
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
    language = FakeLanguage({"mapgpt": lambda _: {"move": next(moves), "plan": "find the tower"}})
    line = flown(tmp_path, "baselines/mapgpt", models=FakeModels(language))
    assert line["trajectory"][-1][:2] == pytest.approx([30, 30], abs=3)
    last = language.questions[-1].variables
    assert (last["history"], last["plan"]) == ("forward, right", "find the tower")
    assert "Place 1" in last["surroundings"]


@pytest.mark.parametrize(
    "instruction",
    ["", "go up", "飞到红色的塔", 'to the {red} "tower" }{', "fly to the red tower. " * 2000],
    ids=["empty", "no landmark", "another script", "braces", "very long"],
)
def test_an_odd_instruction_flies_or_is_labelled(tmp_path, instruction):
    line = flown(tmp_path, "citynav-plus", fake_episode(instruction=instruction))
    assert line["ending"] == "stop" or (line["ending"] == "gave_up" and line["events"])
