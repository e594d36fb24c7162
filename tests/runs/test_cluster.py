import json
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from citynav_bt import api
from citynav_bt.benchmark import write_episodes
from citynav_bt.sim.city import WORLD, default_start
from tests.doubles import fake_episode
from tests.runs.flying import results

TREE = """version: 1
do: [TakeOff, RandomWalk, FlyToWaypoint, DieOnce, RandomWalk, FlyToWaypoint, Stop]
"""
PLUGIN = """
import os, pathlib, signal
from citynav_bt.leaves.leaf import SUCCESS, Leaf

class DieOnce(Leaf):
    "Kills its process in the third episode, if a file beside it says so."

    def step(self, agent):
        order = pathlib.Path(__file__).with_name("die")
        if agent.instruction == "2" and order.exists():
            order.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        return SUCCESS
"""


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "tree.yaml").write_text(TREE)
    (folder / "plugin.py").write_text(PLUGIN)
    start = default_start("1")
    tasks = [fake_episode(str(n), start=start, world=WORLD, instruction=str(n)) for n in range(5)]
    write_episodes(tasks, folder / "episodes.json")
    return folder


def command(inputs, out):
    files = [inputs / "tree.yaml", "--episodes", inputs / "episodes.json"]
    return ["run", *files, "--plugin", inputs / "plugin.py", "--out", out]


@pytest.fixture(scope="module")
def in_one_process(inputs):
    plugins = [str(inputs / "plugin.py")]
    api.run(
        inputs / "tree.yaml",
        inputs / "episodes.json",
        plugins=plugins,
        out=inputs / "one",
        cache=False,
    )
    return results(inputs / "one")


def test_two_workers_on_a_scene_server_give_the_result_of_one_process(
    citynav, inputs, in_one_process, tmp_path
):
    with api.serve_city(None, port=0, size=32) as uri:
        assert citynav(*command(inputs, tmp_path), "--workers", 2, "--sim", uri).status == 0
    assert results(tmp_path) == in_one_process


def test_a_killed_and_resumed_run_gives_it_too(citynav, inputs, in_one_process, tmp_path):
    (inputs / "die").touch()
    killed = subprocess.run(
        [sys.executable, "-m", "citynav_bt", *command(inputs, tmp_path)], timeout=120
    )
    assert killed.returncode == -signal.SIGKILL
    assert citynav(*command(inputs, tmp_path), "--resume").status == 0
    assert results(tmp_path) == in_one_process


def test_a_separate_scheduler_with_a_worker_killed_gives_it_too(
    citynav, inputs, in_one_process, tmp_path
):
    dask, file = Path(sys.executable).with_name("dask"), tmp_path / "scheduler.json"
    on_loopback = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
    with ExitStack() as running:

        def start(*arguments):
            line = [dask, *arguments, *on_loopback, "--scheduler-file", file]
            process = running.enter_context(subprocess.Popen(line, stderr=subprocess.DEVNULL))
            running.callback(process.kill)

        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--no-nanny", "--nthreads", "1")
        for _ in range(600):
            if file.exists() and file.stat().st_size:
                break
            time.sleep(0.1)
        (inputs / "die").touch()
        address = json.loads(file.read_text())["address"]
        ran = citynav(*command(inputs, tmp_path / "run"), "--scheduler", address)
    assert "flies again" in ran.err
    assert results(tmp_path / "run") == in_one_process
