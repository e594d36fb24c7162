import json
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from citynav_bt import api
from tests.doubles import FakeModels, FakeSimulator
from tests.policies.tiny import write_untrained
from tests.runs.flying import episodes, fly, lines

PLUGINS = [Path(__file__).parents[2] / "examples" / "plugin.py"]
COUNTING = """
class Counting:
    def __init__(self, rng):
        self.left = 5
    def act(self, observation):
        assert observation["instruction"] == "five steps"
        self.left -= 1
        return 1 if self.left >= 0 else 0
class Wrong(Counting):
    def act(self, observation):
        return 9
POLICIES = {"counting": Counting, "wrong": Wrong}
"""


def tree(*nodes):
    return {"version": 1, "do": [*nodes, "Stop"]}


def flown(tmp_path, *nodes):
    (tmp_path / "mine.py").write_text(COUNTING)
    fly(tmp_path / "run", tree(*nodes), episodes(2), plugins=[*PLUGINS, tmp_path / "mine.py"])
    first, second = lines(tmp_path / "run")
    assert first["trajectory"] == second["trajectory"]
    return first


def test_a_tree_hands_over_to_a_plugged_in_policy_and_goes_on_after_it(tmp_path):
    cruise = {"RunPolicy": {"policy": "cruise", "options": {"near_m": 12}}}
    line = flown(tmp_path, {"Forward": {"distance_m": 20}}, cruise, {"Climb": {"by_m": 4}})
    assert line["trajectory"][-1] == [45, 0, -14, 0]  # the tower's face is at 56 m
    assert (line["ending"], line["metrics"]["sr"]) == ("stop", 1)


@pytest.mark.parametrize(("tries", "ending"), [(2, (20, "gave_up")), (3, (25, "stop"))])
def test_a_budget_cuts_a_policy_short_and_it_goes_on_where_it_was(tmp_path, tries, ending):
    counting = {"RunPolicy": {"policy": "counting", "instruction": "five steps"}}
    two_at_a_time = {"Budget": {"actions": 2, "do": [counting]}}
    line = flown(tmp_path, {"Retry": {"attempts": tries, "do": [two_at_a_time]}})
    assert (line["trajectory"][-1][0], line["ending"]) == ending


def test_a_number_that_is_no_action_ends_the_episode_as_an_error(tmp_path):
    line = flown(tmp_path, {"RunPolicy": {"policy": "wrong"}})
    assert (line["ending"], line["actions"]) == ("error", 0)
    assert "9 is not a valid Action" in line["error"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({}, "either 'weights' or 'policy'"),
        ({"policy": "cruse"}, "Did you mean 'cruise'"),
        ({"policy": "cruise", "options": {"far_m": 1}}, "far_m"),
        ({"weights": "w", "options": {"near_m": 1}}, "for a plug-in's policy"),
        ({"weights": str(Path(__file__))}, "is damaged, or holds another kind"),
        ({"weights": str(Path(__file__).parent)}, "is damaged, or holds another kind"),
    ],
)
def test_a_policy_that_cannot_fly_is_refused_before_anything_is_written(tmp_path, arguments, said):
    with pytest.raises(api.InputError, match=said):
        fly(tmp_path / "run", tree({"RunPolicy": arguments}), plugins=PLUGINS)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("name", ["seq2seq", "cma", "lingunet"])
def test_a_tree_without_weights_names_the_command(citynav, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    finished = citynav("run", f"baselines/{name}")
    assert finished.status == 2
    assert f"citynav train policy {name} --episodes" in finished.err


def test_weights_that_are_newer_or_not_finite_are_refused(tmp_path):
    path = write_untrained(tmp_path / "cma.safetensors")
    tensors = {name: each.clone() for name, each in load_file(path).items()}
    tensors["action.bias"][0] = torch.nan
    for number, said in ((2, "has format 2. Upgrade"), (1, "not finite")):
        save_file(tensors, path, {"citynav_policy": json.dumps({"format": number})})
        with pytest.raises(api.InputError, match=said):
            fly(tmp_path / "run", "baselines/cma", set=[f"weights={path}"])


def test_a_run_does_not_resume_with_other_weights(tmp_path):
    path = write_untrained(tmp_path / "cma.safetensors")
    given = {"tasks": episodes(1), "set": [f"weights={path}"], "budget": 2, "resume": True}
    fly(tmp_path / "run", "baselines/cma", **given)
    write_untrained(tmp_path / "seq2seq.safetensors").replace(path)
    with pytest.raises(api.InputError, match="weights"):
        fly(tmp_path / "run", "baselines/cma", **given)


def test_the_papers_table_has_the_trained_rows_and_names_the_missing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_untrained(tmp_path / "policies" / "cma.safetensors")
    told = []
    given = {"episodes": episodes(1), "sim": FakeSimulator(), "models": FakeModels(), "budget": 2}
    table = api.sweep("paper-table", "out", watch=lambda it: told.append(it.notice), **given)
    rows = {run.name for run in table.runs}
    assert {"citynav", "baselines/cma"} <= rows
    for name in ("seq2seq", "lingunet"):
        assert f"baselines/{name}" not in rows
        assert any(f"citynav train policy {name}" in each for each in filter(None, told))
    foretold = []
    api.forecast_sweep("paper-table", "out", watch=lambda it: foretold.append(it.notice), **given)
    assert foretold == [each for each in told if each and "left out" in each]

    Path("mine.yaml").write_text("version: 1\ntrees: [baselines/stop, baselines/seq2seq]")
    with pytest.raises(api.InputError, match="no weights"):
        api.sweep("mine.yaml", "other", **given)
