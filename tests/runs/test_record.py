"""A run flies what its record says, and what the user changed."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import citynav_bt
from citynav_bt import api
from citynav_bt.experiments.sweep import load_sweep
from citynav_bt.models import load_profile, open_models
from citynav_bt.runs.options import RunOptions
from citynav_bt.runs.preparation import prepare_run
from tests.doubles import FakeSimulator
from tests.policies.tiny import write_untrained
from tests.runs.flying import STOP_AT_ONCE, episodes, fly, lines, summary

LOOK = {"version": 1, "do": [{"Perceive": {"turns_deg": [0]}}, "Stop"]}
LEAF = """
from citynav_bt.leaves.leaf import SUCCESS, Leaf

class {name}(Leaf):
    "Does nothing."

    def step(self, agent):
        {line}
        return SUCCESS
"""


def test_a_run_does_not_resume_with_another_size_of_image(tmp_path):
    def interrupt(progress):
        if progress.finished:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fly(tmp_path, LOOK, watch=interrupt)
    with pytest.raises(api.InputError, match=r"48 x 48 px.*32 x 32 px"):
        fly(tmp_path, LOOK, sim=FakeSimulator(size=32), resume=True)
    assert (len(lines(tmp_path)), summary(tmp_path)["unfinished"]) == (1, 2)
    fly(tmp_path, LOOK, resume=True)
    assert len(lines(tmp_path)) == 3


def test_reused_frames_and_a_plug_ins_options_are_on_the_record(tmp_path):
    (tmp_path / "sim.py").write_text(
        "from tests.doubles import FakeSimulator\n"
        "SIMULATORS = {'towers': lambda uri, options: FakeSimulator()}"
    )
    given = {"plugins": [str(tmp_path / "sim.py")], "models": "local", "resume": True}
    fly(tmp_path / "run", STOP_AT_ONCE, sim="towers?light=noon", **given)
    with pytest.raises(api.InputError, match=r"sim\.uri"):
        fly(tmp_path / "run", STOP_AT_ONCE, sim="towers?light=dusk", **given)
    with pytest.raises(api.InputError, match=r"sim\.reuse_frames was false"):
        fly(tmp_path / "run", STOP_AT_ONCE, sim="towers?light=noon", reuse_frames=True, **given)


def test_two_plug_ins_of_one_name_are_both_hashed(tmp_path):
    files = [tmp_path / name / "leaves.py" for name in ("One", "Two")]
    for file in files:
        file.parent.mkdir()
        file.write_text(LEAF.format(name=file.parent.name, line=""))
    given = {"plugins": list(map(str, files)), "resume": True}
    fly(tmp_path / "run", STOP_AT_ONCE, **given)
    for file in files:
        text = file.read_text()
        file.write_text(f"{text}# edited")
        with pytest.raises(api.InputError, match=r"plugins\.leaves\.py"):
            fly(tmp_path / "run", STOP_AT_ONCE, **given)
        file.write_text(text)


def test_an_edit_to_what_a_plug_in_imports_is_noticed(tmp_path, monkeypatch):
    (tmp_path / "lab_tools").mkdir()
    (tmp_path / "lab_tools" / "first.py").write_text("import numpy\nfrom . import second")
    (tmp_path / "lab_tools" / "second.py").write_text("HEIGHT_M = 1")
    (tmp_path / "mine.py").write_text(LEAF.format(name="Mine", line="import lab_tools.first"))
    monkeypatch.syspath_prepend(tmp_path)
    given = {"plugins": [str(tmp_path / "mine.py")], "resume": True}
    hashed = fly(tmp_path / "run", STOP_AT_ONCE, **given).manifest["plugins"]
    assert hashed.keys() == {"mine.py", "lab_tools.first (imported)", "lab_tools.second (imported)"}

    (tmp_path / "lab_tools" / "second.py").write_text("HEIGHT_M = 2")
    with pytest.raises(api.InputError, match="Start Python again"):
        fly(tmp_path / "fresh", STOP_AT_ONCE, **given)
    monkeypatch.setattr("citynav_bt.policy.code._as_first_read", {})  # as in a new process
    with pytest.raises(api.InputError, match=r"plugins\.lab_tools\.second"):
        fly(tmp_path / "run", STOP_AT_ONCE, **given)


def test_an_edit_to_a_leaf_in_a_clone_is_noticed_and_one_to_the_report_is_not(tmp_path):
    clone = tmp_path / "citynav_bt"
    shutil.copytree(Path(citynav_bt.__file__).parent, clone)

    def hash_after_editing(name):
        (clone / name).write_text(f"{(clone / name).read_text()}# edited\n")
        script = "from citynav_bt.policy.code import package_hash; print(package_hash())"
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        line = [sys.executable, "-c", script]
        return subprocess.check_output(line, cwd=tmp_path, env=environment, text=True).strip()

    manifest = fly(tmp_path / "run", STOP_AT_ONCE).manifest
    assert hash_after_editing("cli/run.py") == manifest["code"]
    edited = manifest | {"code": hash_after_editing("leaves/motion.py")}
    (tmp_path / "run" / "run.json").write_text(json.dumps(edited))
    with pytest.raises(api.InputError, match="code was"):
        fly(tmp_path / "run", STOP_AT_ONCE, resume=True)


@pytest.fixture
def workspace(tmp_path):
    api.init_workspace(tmp_path / "lab")
    return tmp_path / "lab"


def planned(tree, sim=None, models="local", **options):
    return prepare_run(tree, episodes(1), sim or FakeSimulator(), models, RunOptions(**options))


def test_a_workspaces_prompts_are_used_with_no_flag(citynav, workspace, monkeypatch):
    (workspace / "prompts/oroi/v1.yaml").write_text("messages: [human: Mine]")
    mine = (("human", "Mine"),)
    assert planned(workspace / "trees/citynav.yaml").policy.prompts.get("oroi@1").messages == mine
    assert planned("citynav").policy.prompts.get("oroi@1").messages != mine
    monkeypatch.chdir(workspace)
    assert planned("citynav").policy.prompts.get("oroi@1").messages == mine
    assert "Mine" in citynav("prompts", "render", "oroi@1").out


def test_images_are_refused_for_a_model_that_cannot_see(monkeypatch):
    monkeypatch.setattr("citynav_bt.models.language.generating._has_vision", lambda name: True)
    with pytest.raises(api.InputError, match=r"'choose': 'images: true' can have no effect"):
        planned("citynav", set=["choose.images=true"])
    planned("citynav", set=["choose.images=true"], llm="huggingface:a-vision-model")


def test_an_edited_prompt_is_refused_for_a_back_end_that_takes_none(workspace):
    tree = workspace / "trees/citynav.yaml"
    (workspace / "prompts/caption/v1.yaml").write_text("messages: [human: Mine]")
    with pytest.raises(api.InputError, match=r"edit to .*caption.v1\.yaml can have no effect"):
        planned(tree)
    (workspace / "vlm.yaml").write_text("captioner: {backend: huggingface, model: a-vision-model}")
    planned(tree, models=workspace / "vlm.yaml")
    planned(tree, set=["look.captions=false"])


def test_that_back_end_refuses_it_outside_a_tree_too(workspace):
    (workspace / "prompts/caption/v1.yaml").write_text("messages: [human: Mine]")
    with (
        closing(open_models(load_profile(), api.PromptLibrary(workspace / "prompts"))) as models,
        pytest.raises(api.InputError, match="takes no prompt"),
    ):
        models.captioner.caption([], "caption@1")


def test_no_shipped_tree_is_refused_for_the_local_models(workspace, monkeypatch):
    monkeypatch.chdir(workspace)
    for tree in api.shipped_trees():
        if weights := api.load_tree(tree).params.get("weights"):
            write_untrained(workspace / weights)
        assert planned(tree, prompts=workspace / "prompts")


def test_a_prompt_is_refused_for_a_leaf_that_is_told_to_ask_nothing():
    reading = {"ExtractLandmarks": {"given": True, "prompt": "landmarks@2"}}
    with pytest.raises(api.InputError, match="no effect with 'given: true'"):
        planned({"version": 1, "do": [reading, "Stop"]})


@pytest.mark.parametrize("option", [{"camera": "front"}, {"sample_seed": 3}])
def test_a_flag_that_can_have_no_effect_is_refused(option):
    with pytest.raises(api.InputError, match="can have no effect"):
        planned("citynav", sim="city", **option)


def test_a_sweeps_paths_may_start_at_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "sweeps").mkdir()
    (tmp_path / "sweeps/a.yaml").write_text(
        "version: 1\ntrees: [~/t.yaml]\nmodels: [~/m.yaml]\nepisodes: ~/e.json\nplugins: [~/p.py]"
    )
    sweep = load_sweep("~/sweeps/a.yaml")
    named = [sweep.cells[0].arguments[key] for key in ("tree", "models")]
    named += [sweep.common["episodes"], *sweep.common["plugins"]]
    assert [Path(each).parent for each in named] == [tmp_path] * 4
