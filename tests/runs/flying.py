"""Short ways to fly the tower world, and to read what a run left."""

import json

from citynav_bt.api.running import run
from citynav_bt.geometry import Action
from tests.doubles import FakeModels, FakeSimulator, fake_episode

STOP_AT_ONCE = {"version": 1, "do": ["Stop"]}
WANDER = {
    "version": 1,
    "do": [
        {"TakeOff": {"height_m": 30}},
        *[{"RandomWalk": {"distance_m": 15}}, "FlyToWaypoint"] * 2,
        "Stop",
    ],
}
TO_THE_RED_TOWER = (Action.FORWARD,) * 10


def episodes(count, **given):
    return [fake_episode(str(number), **given) for number in range(1, count + 1)]


def fly(out, tree=WANDER, tasks=None, **given):
    arguments = {"sim": FakeSimulator(), "models": FakeModels()} | given
    return run(tree, tasks or episodes(3), out=out, **arguments)


def lines(folder):
    return [json.loads(line) for line in (folder / "episodes.jsonl").read_text().splitlines()]


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def results(folder):
    """Return a run's lines and summary, less the times and what the cache happened to hold."""
    records = [*lines(folder), summary(folder)]
    varying = ("seconds", "ticking_seconds", "tracing_seconds", "cost")
    varying += ("model_calls", "cache_hits", "tokens")
    return [{key: record[key] for key in record if key not in varying} for record in records]


def everything_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
