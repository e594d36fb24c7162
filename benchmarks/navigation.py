"""Flies the shipped trees through the frozen episodes. Each part resumes where it stopped."""

import json
import time
from functools import cache
from pathlib import Path

from citynav_bt import api

OUT = Path("runs/bench")
SEEN_CITIES = ("1", "2")
EPISODES = {
    "unseen": {"split": "val_unseen", "count": 90},
    "seen": {"split": "val_seen", "count": 36, "scenes": SEEN_CITIES},
    "city2": {"split": "val_unseen", "world": "city@2"},
    "easy": {"split": "train", "count": 24, "difficulties": ["easy"], "scenes": list("1234")},
    "train": {"split": "train", "count": 60, "scenes": SEEN_CITIES},
}
INDICATIVE = 24  # the first of the unseen episodes: eight of each difficulty
IDEAS = ("directions", "crops", "tracking", "confirming", "search", "guard", "aiming")
BY_CHANCE = ("stop", "random", "action-sampling", "random-walk")
TRUE_SIGHT = {role: {"backend": "oracle"} for role in ("captioner", "detector", "segmenter")}


@cache
def episodes(name):
    path = OUT / f"{name}.json"
    if not path.exists():
        OUT.mkdir(parents=True, exist_ok=True)
        api.city_episodes(**EPISODES[name], out=path)
    return path


def profile(name, **entries):
    """Write a model profile, and return its path."""
    path = OUT / f"{name}.yaml"
    OUT.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(entries))
    return path


def with_true_sight(name, **roles):
    return profile(name, reader={"backend": "trained"}, **TRUE_SIGHT | roles)


def memory():
    path, began = OUT / "memory.sqlite", time.monotonic()
    info = api.build_memory(episodes("train"), path)
    print(f"memory: {info.bytes / 1e6:.1f} MB, {(time.monotonic() - began) / 60:.1f} min this time")
    return path


def fly(tree, split, label="", **options):
    """Finish a run, and print its figures."""
    name = "-".join(filter(None, [split, tree.rpartition("/")[2], label]))
    run = api.run(
        tree, episodes(split), out=OUT / name, resume=True, keep_images="failures", **options
    )
    summary = run.summary()
    groups = summary["by_difficulty"] | summary.get("by_tag", {})
    low, high = summary["intervals"]["sr"]
    means = " ".join(f"{key} {100 * summary[key]:.1f}" for key in ("osr", "spl", "ndtw"))
    print(
        f"{name}: n {summary['episodes']}, sr {100 * summary['sr']:.1f} ({low:.0%} to {high:.0%}) "
        f"{means} ne {summary['ne']:.0f} m, contacts in {summary['episodes_with_contacts']}, "
        f"{summary['views'] / summary['episodes']:.0f} views an episode\n  "
        + ", ".join(f"{key} {each['sr']:.1%} of {each['scored']}" for key, each in groups.items()),
        flush=True,
    )
    return run


def compare(*runs):
    print(api.compare(runs).table().render(), flush=True)


def indicative():
    return fly("citynav-plus", "unseen", "24", limit=INDICATIVE)


def plus():
    return fly("citynav-plus", "unseen")


def paper():
    compare(fly("citynav", "unseen"), plus())


def seen():
    remembered = memory()
    without = fly("citynav", "seen")
    compare(
        without, *(fly(t, "seen", "memory", memory=remembered) for t in ("citynav", "citynav-plus"))
    )


def ablation(idea):
    compare(indicative(), fly(f"ablations/plus-no-{idea}", "unseen", limit=INDICATIVE))


def chance():
    for name in BY_CHANCE:
        fly(f"baselines/{name}", "unseen", limit=INDICATIVE)
