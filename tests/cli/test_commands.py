import json
import subprocess
import sys
from pathlib import Path

import pytest

from citynav_bt import api
from citynav_bt.benchmark import write_episodes
from citynav_bt.cli.run_results import print_run
from tests.doubles import fake_episode
from tests.runs.flying import fly

EACH_COMMAND = """
import json, sys
from citynav_bt.cli import main
for sys.argv[1:] in json.loads(sys.argv[1]):
    try:
        main()
    except SystemExit as ended:
        print(ended.code, sorted({"torch", "open3d", "transformers"} & sys.modules.keys()))
"""


def in_new_process(*commands):
    """Run commands, and print after each its status and the heavy libraries that are loaded."""
    line = [sys.executable, "-c", EACH_COMMAND, json.dumps(commands, default=str)]
    return subprocess.run(line, capture_output=True, text=True, timeout=120)


def test_quick_commands_import_no_model_library():
    ran = in_new_process(["--help"], ["validate", "citynav-plus"])
    assert ran.stdout.splitlines().count("0 []") == 2


def test_bad_input_is_located_before_any_model_loads(tmp_path):
    faults = {
        "TakeOf": "0.yaml:3:5: ",
        "TakeOff: {height: 3}": "1.yaml:3:15: ",
        "ExtractLandmarks: {prompt: landmark@1}": "2.yaml:3:32: ",
        "FlyToWaypoint": "3.yaml:3:5: ",
        "Stop": "episodes.json",
    }
    (tmp_path / "episodes.json").write_text('{"episodes": [')
    commands = []
    for number, node in enumerate(faults):
        (tree := tmp_path / f"{number}.yaml").write_text(f"version: 1\ndo:\n  - {node}")
        commands.append(["run", tree, "--episodes", tmp_path / "episodes.json", "--out", tmp_path])
    ran = in_new_process(*commands)
    assert ran.stdout.splitlines() == ["2 []"] * len(faults)
    for said, line in zip(faults.values(), ran.stderr.splitlines(), strict=True):
        assert said in line


def test_a_terminal_that_lacks_a_character_still_gets_the_tree(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert "DijkstraTraverse" in in_new_process(["show", "citynav"]).stdout


def test_init_gives_trees_whose_edits_carry_through_and_overwrites_nothing(citynav, tmp_path):
    assert citynav("init", tmp_path).status == 0
    base = tmp_path / "trees" / "citynav-plus.yaml"
    base.write_text(base.read_text().replace("reach_m: 20.0", "reach_m: 33.0"))
    assert "radius_m=33" in citynav("show", tmp_path / "trees" / "mine.yaml").out
    assert citynav("init", tmp_path).status == 2
    assert "33.0" in base.read_text()


def test_frequencies_are_written_as_a_tree(citynav, tmp_path):
    write_episodes([fake_episode("a"), fake_episode("b")], tmp_path / "train.json")
    Path(tmp_path / "tree.yaml").write_text(citynav("frequencies", tmp_path / "train.json").out)
    weights = api.load_tree(tmp_path / "tree.yaml").nodes[1].arguments
    assert (weights["forward"], weights["stop"], weights["up"]) == (20, 2, 0)


@pytest.mark.parametrize(("count", "said"), [(2, 2), (11, 0)])
def test_a_run_of_a_few_episodes_quotes_what_was_not_understood(capsys, tmp_path, count, said):
    plan = json.dumps({"steps": [], "not_understood": ["loop the loop"]})
    tasks = [fake_episode(str(n), plan_json=plan) for n in range(count)]
    tree = {"version": 1, "do": ["ReadDirections", "Stop"]}
    print_run(fly(tmp_path, tree, tasks))
    assert capsys.readouterr().out.count(": 'loop the loop'") == said


def test_a_report_imports_none_of_the_agent_that_flew():
    program = (
        "import sys; from citynav_bt.api import report\n"
        "print([name for name in ('leaves', 'perception') if f'citynav_bt.{name}' in sys.modules])"
    )
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ran.stdout == "[]\n", ran.stderr


def test_the_api_lists_its_names_and_gives_no_other():
    given = {}
    exec("from citynav_bt.api import *", given)
    assert {"run", "InputError"} <= set(dir(api)) == given.keys() - {"__builtins__"}
    assert not hasattr(api, "fly")
