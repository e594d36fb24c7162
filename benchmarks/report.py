"""Times the report of a long run against the first release's, and what watching a run costs."""

import json
import os
import resource
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from functools import cache
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from benchmarks.navigation import OUT, TRUE_SIGHT, profile
from benchmarks.speed import RELEASE, archived
from citynav_bt import api
from citynav_bt.benchmark import write_episodes
from citynav_bt.runs.folder import MANIFEST, RESULTS, TASKS, trace_folder
from citynav_bt.trace.format import TRACE_FILE

ROOT = Path(__file__).parents[1]


@cache
def cheap_flights():
    """Return the arguments that fly three easy episodes with true sight and small pictures."""
    folder = OUT.resolve() / "report"
    models = profile("true-sight", **TRUE_SIGHT).resolve()
    if not (folder / "easy.json").exists():
        api.city_episodes("train", 3, difficulties=["easy"], scenes=["1"], out=folder / "easy.json")
    arguments = ["run", "ablations/plus-no-crops", "--sim", "city?size=128"]
    return [*arguments, "--episodes", folder / "easy.json", "--models", models]


def citynav(*arguments, package=ROOT, **settings):
    command = [sys.executable, "-m", "citynav_bt", *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(package), "BROWSER": "true"} | settings
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=package, env=environment, **pipes)


def cpu_seconds(process):
    """Wait for a process, and return the CPU time that it took."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    _, said = process.communicate()
    assert process.returncode == 0, said
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def copied_up(run, count, folder):
    """Make a run's folder with so many copies of another's episodes, each with its own trace."""
    folder.mkdir()
    shutil.copy(run.path / MANIFEST, folder)
    episodes = []
    with (folder / RESULTS).open("w") as lines:
        for number, result in zip(range(count), cycle(run.results()), strict=False):
            names = dict.fromkeys(("episode_id", "trajectory_id"), f"copy-{number}")
            episodes.append(replace(run.episodes[result.episode_id], **names))
            print(json.dumps(result.model_dump() | names), file=lines)
            trace = trace_folder(folder, names["episode_id"])
            trace.mkdir(parents=True)
            os.link(run.trace_folder(result.episode_id) / TRACE_FILE, trace / TRACE_FILE)
    write_episodes(episodes, folder / TASKS)


def writing(count=10_000):
    with TemporaryDirectory() as scratch:
        flown, long = Path(scratch, "flown"), Path(scratch, "long")
        cpu_seconds(citynav(*cheap_flights(), "--out", flown))
        copied_up(api.open_run(flown), count, long)
        taken_s = {}
        writings = {  # the flights have left the city's map in the call cache
            RELEASE: {"package": archived(RELEASE) / "code"},
            "today, with an empty call cache": {"CITYNAV_CACHE": f"{scratch}/cache"},
            "today": {},
            "today, again": {},
        }
        for name, settings in writings.items():
            if name != "today, again":
                shutil.rmtree(long / "report", ignore_errors=True)
            began = time.monotonic()
            taken_s[name] = cpu_seconds(citynav("report", long, **settings))
            print(
                f"{name}, {count:,} episodes: {taken_s[name]:.1f} s of CPU, "
                f"{time.monotonic() - began:.1f} s in all, "
                f"{taken_s[RELEASE] / taken_s[name]:.1f} times as fast by CPU time"
            )


def watching(repeats=3):
    """The browser is not a child of the run, so its time is not counted."""
    taken_s = {"unwatched": [], "watched": []}
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        cpu_seconds(citynav(*cheap_flights(), "--out", f"{scratch}/warming"))  # fills the caches
        for repeat in range(repeats):
            flying = citynav(*cheap_flights(), "--out", f"{scratch}/unwatched-{repeat}")
            taken_s["unwatched"].append(cpu_seconds(flying))
            flying = citynav(*cheap_flights(), "--out", f"{scratch}/watched-{repeat}", "--live")
            with browser.new_page() as page:
                page.goto(flying.stderr.readline().split()[-1])
                page.wait_for_selector("#views image", timeout=300_000)
                taken_s["watched"].append(cpu_seconds(flying))
    for name, each in taken_s.items():
        print(f"{name}: {', '.join(f'{seconds:.2f}' for seconds in each)} s of CPU")
    print(f"watching adds {median(taken_s['watched']) / median(taken_s['unwatched']) - 1:.1%}")
