"""Times whole episodes, a rerun, and the projection of a mask, each against a plain way."""

import json
import os
import subprocess
import sys
import timeit

import numpy as np

from benchmarks.navigation import OUT, compare, episodes
from citynav_bt.geometry import View
from citynav_bt.perception.projection import mask_points, without_outliers
from citynav_bt.sim.city import CitySimulator, default_start

MASK_PX = 200


def timings(count):
    return OUT / f"speed-{count}"


def timed_run(count, name, *arguments):
    """Finish a run in a new process, and return its seconds, which include loading the models."""
    folder = timings(count)
    command = [sys.executable, "-m", "citynav_bt", "run", *arguments, "--out", folder / name]
    command += ["--episodes", episodes("unseen"), "--limit", str(count), "--resume"]
    environment = os.environ | {"CITYNAV_CACHE": str(folder / "cache")}
    subprocess.run(command, env=environment, check=True, capture_output=True)
    summary = json.loads((folder / name / "summary.json").read_text())
    overhead = (summary["ticking_seconds"] + summary["tracing_seconds"]) / summary["seconds"]
    print(
        f"{name}: {summary['seconds'] / count:.1f} s an episode, SR {summary['sr']:.0%}, "
        f"{summary['model_calls']} model calls, ticking and tracing {overhead:.1%}",
        flush=True,
    )
    return summary["seconds"]


def tuned_runs(count):
    return [timed_run(count, name, "citynav-plus") for name in ("first", "rerun")]


def whole_episodes(count):
    first, again = tuned_runs(count)
    plain = timed_run(count, "untuned", "ablations/plus-no-aiming", "--models", "untuned")
    print(f"tuned: {plain / first:.1f} times as fast; rerun: {first / again:.1f} times as fast")
    compare(timings(count) / "untuned", timings(count) / "first")


def whole_frame(view: View, mask):
    rows, columns = np.indices(mask.shape).reshape(2, -1)
    known = np.isfinite(view.depth).ravel()
    return without_outliers(view.lift(rows, columns)[mask.ravel()[known]])


def projection():
    simulator = CitySimulator()
    simulator.reset("1", default_start("1"))
    (view,) = simulator.look([0.0])
    mask = np.zeros(view.depth.shape, dtype=bool)
    mask[280 : 280 + MASK_PX, 150 : 150 + MASK_PX] = True
    seconds = [
        min(timeit.repeat(lambda way=way: way(view, mask), number=1, repeat=7))
        for way in (whole_frame, mask_points)
    ]
    apart = np.median(whole_frame(view, mask), axis=0) - np.median(mask_points(view, mask), axis=0)
    print(
        f"projection: {seconds[1] * 1e3:.1f} ms against {seconds[0] * 1e3:.0f} ms, "
        f"{seconds[0] / seconds[1]:.0f} times as fast; centres {np.linalg.norm(apart):.2f} m apart"
    )
