import json
import runpy
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

from citynav_bt import api
from citynav_bt.leaves.flying import FlyToWaypoint
from citynav_bt.planning.route import Route
from citynav_bt.sim.city import default_start
from citynav_bt.testing import Status, try_leaf
from tests.doubles import START, FakeModels, FakeSimulator, fake_episode
from tests.runs.flying import lines

ROOT = Path(__file__).parents[2]
PLUGIN, TREE = ROOT / "examples" / "plugin.py", ROOT / "examples" / "climb-first.yaml"


def test_the_harness_runs_a_users_leaf():
    leaf = runpy.run_path(PLUGIN)["ClimbUntilClear"]
    trial = try_leaf(leaf, {"clear_m": 80}, sim=FakeSimulator(), start=START)
    assert trial.status is Status.SUCCESS
    assert -34 <= trial.path[-1].z <= -30  # the tower ahead is 30 m high


def test_the_harness_fills_the_blackboard_and_checks_it():
    above = (*default_start("1").position[:2], default_start("1").z - 6)
    assert len(try_leaf(FlyToWaypoint, blackboard={"route": Route((above,))}).path) == 4
    with pytest.raises(api.InputError, match="reads 'route'"):
        try_leaf(FlyToWaypoint)


def test_a_plugged_in_leaf_is_checked_and_traced_like_ours(citynav, tmp_path):
    assert "no node 'ClimbUntilClear'" in citynav("validate", TREE).err
    assert "clear_m" in citynav("schema", "--plugin", PLUGIN).out
    given = {"sim": FakeSimulator(), "models": FakeModels(), "plugins": [str(PLUGIN)]}
    run = api.run(TREE, [fake_episode()], out=tmp_path, **given)
    assert "clear at 22 m" in (run.trace_folder("1") / "trace.json").read_text()  # from 4 m up
    assert "plugin.py" in run.manifest["plugins"]


def test_simulators_and_back_ends_plug_in_alike(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "segmenter: {backend: box, margin: 0.1}\n"
        "detector: {backend: middle}\ncaptioner: {backend: middle}"
    )
    (tmp_path / "middle.py").write_text(
        "from citynav_bt.models.roles import Detection\n"
        "class Middle:\n"
        "    def caption(self, images, prompt): return [('road',) for _ in images]\n"
        "    def detect(self, image, phrases): return [Detection('road', (0, 90, 320, 180), 1)]\n"
        "BACKENDS = {'middle': Middle}"
    )
    plugins = [str(PLUGIN), str(tmp_path / "middle.py")]
    episode = fake_episode(start=default_start("1"))
    given = {"sim": "letterbox", "models": tmp_path / "mine.yaml", "plugins": plugins}
    api.run({"version": 1, "do": ["Perceive", "Stop"]}, [episode], out=tmp_path / "run", **given)
    (line,) = lines(tmp_path / "run")
    assert (line["ending"], line["cost"]["segmenter"]["calls"]) == ("stop", 5)


def test_an_installed_package_plugs_in_by_its_entry_point(tmp_path, monkeypatch):
    (tmp_path / "their_leaves.py").write_text(PLUGIN.read_text())
    (tmp_path / "theirs-1.dist-info").mkdir()
    (tmp_path / "theirs-1.dist-info" / "METADATA").write_text("Name: theirs\nVersion: 1")
    points = "[citynav_bt.plugins]\ntheirs = their_leaves"
    (tmp_path / "theirs-1.dist-info" / "entry_points.txt").write_text(points)
    monkeypatch.syspath_prepend(tmp_path)
    assert "ClimbUntilClear" in {node.type for node in api.load_tree(TREE).nodes}


def test_the_schema_and_the_node_reference_are_current():
    """`make reference` writes them."""
    assert (ROOT / "trees" / "tree.schema.json").read_text() == api.tree_schema() + "\n", (
        "make reference"
    )
    assert (ROOT / "docs" / "nodes.md").read_text() == api.describe_nodes(markdown=True) + "\n"


def test_the_schema_takes_each_shipped_tree_and_no_misspelling():
    validator = jsonschema.Draft7Validator(json.loads(api.tree_schema()))
    for path in api.shipped_trees().values():
        validator.validate(YAML(typ="safe").load(path))
        assert (path.parent / path.read_text().partition("$schema=")[2].split()[0]).is_file()
    assert not validator.is_valid({"version": 1, "do": [{"TakeOff": {"height": 3}}]})
