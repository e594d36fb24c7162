"""Times the default tree of the last commit against that of the release, on the same episodes.

Each flies from an archive of its commit, with the threads that `OMP_NUM_THREADS` allows. A finished
run is kept and not made again. The clock is right only on a machine with nothing else to do.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.navigation import INDICATIVE, OUT, episodes

RELEASE = "62c32a3"
HERE = Path(__file__).parent.resolve()


def git(*arguments):
    return subprocess.run(["git", *arguments], cwd=HERE.parent, check=True, capture_output=True)


def archived(commit):
    """Return a commit's folder, with its files in `code`."""
    name = git("rev-parse", "--short=7", commit).stdout.decode().strip()
    folder = (OUT / "speed" / name).resolve()
    if not (folder / "code").exists():
        unpacked = folder / "unpacking"
        unpacked.mkdir(parents=True, exist_ok=True)
        subprocess.run(["tar", "-x"], input=git("archive", name).stdout, cwd=unpacked, check=True)
        subprocess.run([sys.executable, "-m", "compileall", "-q", unpacked], check=True)
        unpacked.rename(folder / "code")
    return folder


def timed_run(code, folder, *arguments, cache=None):
    """Return the figures of `citynav run` in a new process, from an empty cache if given none."""
    figures = folder / "figures.json"
    if figures.exists():
        return json.loads(figures.read_text())
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    note, log = folder / "first-action.json", folder / "log.txt"
    command = [sys.executable, "-P", HERE / "stopwatch.py", note, "run", "--out", folder / "run"]
    settings = {"PYTHONPATH": str(code), "CITYNAV_CACHE": str(cache or folder / "cache")}
    began = time.time()
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, *arguments],
            cwd=code,
            env=os.environ | settings,
            stdout=output,
            stderr=output,
        )
        _, status, used = os.wait4(process.pid, 0)
    clock_s = time.time() - began
    if status:
        sys.exit(f"The run failed. See {log}")
    summary = json.loads((folder / "run" / "summary.json").read_text())
    first_action = json.loads(note.read_text())
    found = {name: summary[name] for name in ("episodes", "sr", "views", "model_calls")} | {
        "clock_s": clock_s,
        "cpu_s": used.ru_utime + used.ru_stime,
        "first_action_clock_s": first_action["at"] - began,
        "first_action_cpu_s": first_action["cpu_s"],
        "peak_gb": used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9,
    }
    figures.write_text(json.dumps(found))
    return found


def measured(commit, count):
    """Return a commit's figures by name. Whole commands are timed, with start-up and report."""
    folder = archived(commit)
    code, runs = folder / "code", folder / f"{count}-episodes-on-{threads()}-threads"
    plain = timed_run(code, folder / "make-run")  # first, as it fetches and reads the models
    chosen = ("--episodes", episodes("unseen").resolve(), "--limit", str(count))
    first = timed_run(code, runs / "first", *chosen)
    again = timed_run(code, runs / "rerun", *chosen, cache=runs / "first" / "cache")
    return {
        "an episode from an empty cache, s by the clock": first["clock_s"] / count,
        "an episode from an empty cache, s of CPU": first["cpu_s"] / count,
        "the command to the first action, s by the clock": first["first_action_clock_s"],
        "the command to the first action, s of CPU": first["first_action_cpu_s"],
        "an episode of an unchanged rerun, s by the clock": again["clock_s"] / count,
        "an episode of an unchanged rerun, s of CPU": again["cpu_s"] / count,
        "peak memory of `make run`, GB": plain["peak_gb"],
        "views an episode": first["views"] / count,
        "successes": round(first["sr"] * count),
        "model calls in the rerun": again["model_calls"],
    }


def threads():
    return os.environ.get("OMP_NUM_THREADS") or os.cpu_count()


def main(count=INDICATIVE):
    old, new = measured(RELEASE, count), measured("HEAD", count)
    print(f"| {count} episodes, {threads()} threads | {RELEASE} | now | ratio |\n|---|---|---|---|")
    for name in old:
        ratio = f"{old[name] / new[name]:.2f}" if isinstance(new[name], float) else ""
        print(f"| {name} | {old[name]:.3g} | {new[name]:.3g} | {ratio} |")
