import errno
import gc
import json
import os
import tracemalloc
from pathlib import Path

import pytest

from citynav_bt import api
from citynav_bt.geometry import Pose
from citynav_bt.leaves.agent import Agent
from citynav_bt.trace.format import read_trace
from tests.doubles import FakeLanguage, FakeModels, fake_episode
from tests.runs.flying import STOP_AT_ONCE, episodes, everything_in, fly, lines, results, summary


def test_the_folder_holds_what_the_contract_names(tmp_path):
    fly(tmp_path, "citynav")
    names = "episodes errors sr osr spl ndtw sdtw ne protocol views memory_source"
    names += " model_calls cache_hits"
    assert set(names.split()) <= summary(tmp_path).keys()
    manifest = json.loads((tmp_path / "run.json").read_text())
    assert {"format", "tree", "prompts", "plugins", "episodes", "memory", "seed"} <= manifest.keys()
    line = lines(tmp_path)[0]
    assert line["trajectory"][0] == [0, 0, -10, 0]
    assert len(line["trajectory"]) == line["actions"] + 1
    rescored = api.score(tmp_path / "tasks.json", tmp_path / "episodes.jsonl").to_dict()
    assert rescored["ndtw"] == summary(tmp_path)["ndtw"]


def test_a_flight_depends_on_the_seed_and_not_on_the_other_episodes(tmp_path):
    fly(tmp_path / "all"), fly(tmp_path / "one", ids=["3"]), fly(tmp_path / "other", seed=1)
    third = [lines(tmp_path / name)[-1]["trajectory"] for name in ("all", "one", "other")]
    assert third[0] == third[1] != third[2]


@pytest.mark.parametrize(
    ("nodes", "options", "ending"),
    [
        (["TakeOff"], {}, "gave_up"),
        (["TakeOff", "Stop"], {"budget": 3}, "budget"),
        (["TakeOff", "Stop"], {"budget": 3, "protocol": "citynav"}, "stop"),
    ],
)
def test_the_protocol_decides_the_ending(tmp_path, nodes, options, ending):
    fly(tmp_path, {"version": 1, "do": nodes}, episodes(1), **options)
    assert lines(tmp_path)[0]["ending"] == ending


def test_a_budget_halts_its_branch_and_is_named(tmp_path):
    branch = {"Budget": {"id": "short", "actions": 2, "do": ["TakeOff"]}}
    run = fly(tmp_path, {"version": 1, "do": [{"Fallback": [branch, "Stop"]}]}, episodes(1))
    assert lines(tmp_path)[0]["actions"] == 2 + 1
    statuses = [
        s for each in read_trace(run.trace_folder("1")).decisions for s in each.statuses.values()
    ]
    assert any("short" in status.reason for status in statuses)


def test_an_episode_with_no_goal_flies_and_has_no_metrics(tmp_path):
    fly(tmp_path, tasks=episodes(1, goal=None, reference=None))
    assert (lines(tmp_path)[0]["metrics"], summary(tmp_path)["sr"]) == (None, None)


def test_a_leaf_that_raises_costs_its_episode_until_it_is_flown_again(tmp_path):
    tasks = [fake_episode("bad", instruction="To the blue tower."), fake_episode("good")]
    picky = FakeLanguage(
        {
            "landmarks": lambda q: {
                "landmarks": [{"Fly": "red tower"}[q.variables["instruction"][:3]]]
            }
        }
    )
    run = fly(tmp_path, "citynav", tasks, models=FakeModels(picky))
    assert (summary(tmp_path)["errors"], summary(tmp_path)["sr"]) == (1, 0.5)
    assert "KeyError" in read_trace(run.trace_folder("bad")).traceback
    fly(tmp_path, "citynav", tasks, resume=True, refly_errors=True)
    assert (summary(tmp_path)["errors"], summary(tmp_path)["episodes"]) == (0, 2)


def test_no_id_clashes_or_leaves_the_folder(tmp_path):
    ids = ["../../up", "a/b", "a-b", "A-B", "..", "con"]
    fly(tmp_path / "in" / "run", STOP_AT_ONCE, [fake_episode(name) for name in ids])
    assert len(list((tmp_path / "in" / "run" / "traces").iterdir())) == len(ids)
    assert all(tmp_path / "in" / "run" in path.parents for path in everything_in(tmp_path))


def test_a_run_is_never_overwritten_nor_resumed_with_other_results(tmp_path):
    fly(tmp_path)
    before = everything_in(tmp_path)
    with pytest.raises(api.InputError, match="never overwritten"):
        fly(tmp_path)
    with pytest.raises(api.InputError, match="seed was 0 and is now 1"):
        fly(tmp_path, resume=True, seed=1)
    assert everything_in(tmp_path) == before


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_a_run_cut_short_mid_line_resumes_to_the_unbroken_result(tmp_path, monkeypatch, failure):
    fly(tmp_path / "whole")
    path = tmp_path / "broken" / "episodes.jsonl"

    def tearing(descriptor):
        if path.exists() and path.read_bytes().count(b"\n") == 2:
            os.truncate(path, path.stat().st_size - 50)
            raise failure

    with monkeypatch.context() as patched, pytest.raises((KeyboardInterrupt, api.OutageError)):
        patched.setattr(os, "fsync", tearing) or fly(path.parent)
    fly(path.parent, resume=True, timeout_s=5)
    assert results(path.parent) == results(tmp_path / "whole")


def test_memory_use_is_flat_from_20_to_200_episodes(tmp_path):
    held = {}

    def watch(progress):
        if progress.finished:
            held[progress.done] = tracemalloc.get_traced_memory()[0]

    look = {"version": 1, "do": [{"Perceive": {"turns_deg": [0]}}, "TakeOff", "Stop"]}
    tracemalloc.start()
    fly(tmp_path, look, episodes(200, start=Pose(0, 0, -10)), watch=watch)
    tracemalloc.stop()
    # One view of this world, with its mask, takes 18 kB.
    assert min(held[n] for n in range(180, 201)) - min(held[n] for n in range(10, 31)) < 180 * 2000


@pytest.mark.parametrize("tree", ["citynav", "citynav-plus"])
def test_a_finished_episode_is_freed_without_the_garbage_collector(tmp_path, tree):
    gc.collect()
    gc.disable()
    try:
        before = {id(each) for each in gc.get_objects() if type(each) is Agent}
        fly(tmp_path, tree, episodes(3))
        assert {id(each) for each in gc.get_objects() if type(each) is Agent} <= before
    finally:
        gc.enable()


def test_a_folder_of_format_1_opens_whole():
    run = api.open_run(Path(__file__).parents[1] / "released" / "run-1")
    stored = summary(run.path)
    assert {key: run.summary()[key] for key in ("sr", "ndtw", "views")} == {
        key: stored[key] for key in ("sr", "ndtw", "views")
    }
    assert read_trace(run.trace_folder("1")).decisions
    assert api.memory_info(run.path / "memory.sqlite").scenes[0].objects > 0
