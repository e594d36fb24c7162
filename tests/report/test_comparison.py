import csv
import json

import pytest

from citynav_bt import api
from citynav_bt.geometry import Action
from citynav_bt.report.tables import Table
from citynav_bt.runs.sweep import load_sweep
from tests.doubles import FakeModels, FakeSimulator, fake_episode
from tests.runs.flying import STOP_AT_ONCE, everything_in, fly

# The tree flies to the red tower, 50 m ahead. Only the last goal is near the start.
TASKS = [*map(fake_episode, "abc"), fake_episode("near", [Action.FORWARD])]


@pytest.fixture
def runs(tmp_path):
    fly(tmp_path / "still", STOP_AT_ONCE, TASKS)
    fly(tmp_path / "flying", "citynav", TASKS)
    return tmp_path / "still", tmp_path / "flying"


def test_runs_are_paired_by_episode(runs):
    comparison = api.compare(runs)
    second = comparison.runs[1]
    assert (second.gained, second.lost) == (("a", "b", "c"), ("near",))
    assert second.differences["sr"].mean == 0.75 - 0.25
    low, high = second.differences["sr"].interval
    assert low < 0 < high <= 1
    assert any(change.startswith("tree + TakeOff") for change in second.changes)
    assert any(change.startswith("prompts.oroi@1") for change in second.changes)
    assert not comparison.warnings


def test_other_protocols_and_episodes_are_warned_of(citynav, runs, tmp_path):
    reworded = fake_episode("b", instruction="Another task with the same id.")
    fly(tmp_path / "other", STOP_AT_ONCE, [TASKS[0], reworded], protocol="citynav")
    printed = citynav("compare", runs[0], tmp_path / "other", "--format", "json")
    assert json.loads(printed.out)["episodes"] == 1
    assert "protocols differ" in printed.err
    assert "episodes differ" in printed.err


def test_text_stays_text_in_every_form():
    table = Table(["run", "SR"], [["=1+1", -2.5], ["50%_& [red]", None], ["<img>|\nx", 1]])
    assert "50%_& [red]" in table.render("text")
    assert list(csv.reader(table.render("csv").splitlines()))[1] == ["'=1+1", "-2.5"]
    assert r"50\%\_\& {[}red]" in table.render("latex")
    assert r"| \<img\>\| x | 1 |" in table.render("markdown")


def test_a_sweep_flies_its_grid_into_one_table_and_resumes(tmp_path):
    (tmp_path / "mine.yaml").write_text("version: 1\nextends: citynav")
    grid = "trees: [mine.yaml, ablations/no-memory]\nset: {reach_m: [10, 30]}\nseeds: [0, 1]"
    (tmp_path / "sweep.yaml").write_text(f"version: 1\nlimit: 2\n{grid}")
    models = FakeModels()
    given = {"episodes": TASKS, "sim": FakeSimulator(), "models": models}
    table = api.sweep(tmp_path / "sweep.yaml", tmp_path / "out", **given).table()
    assert len(table.rows) == 8
    assert table.rows[3][:3] == ["mine.yaml reach_m=30 seed 1", "none", 2]

    asked = len(models.language.questions)
    assert api.sweep(tmp_path / "sweep.yaml", tmp_path / "out", **given).table() == table
    assert len(models.language.questions) == asked


def test_a_fault_in_any_cell_stops_a_sweep_before_it_flies(citynav, tmp_path):
    (tmp_path / "sweep.yaml").write_text("version: 1\ntrees: [baselines/stop, citynva]\nlimit: 1")
    refused = citynav("sweep", tmp_path / "sweep.yaml", "--out", tmp_path / "out")
    assert (refused.status, "citynav" in refused.err) == (2, True)
    assert list(everything_in(tmp_path)) == [tmp_path / "sweep.yaml"]


def test_the_papers_ablations_ship_as_a_sweep():
    cells = load_sweep("paper-ablations").cells
    assert len({api.load_tree(cell.arguments["tree"]).name for cell in cells}) == 3
    assert sum("llm" in cell.arguments for cell in cells) == 1
