"""Reading, and real directions through Manhattan, with a map and by camera.

MANHATTAN names a folder with `train.json.gz`, `val.json.gz` and `manhattan.osm.pbf`.
"""

import math
import os
import sys
import time
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from statistics import fmean, median

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.navigation import OUT, profile
from citynav_bt import api
from citynav_bt.belief.street_search import SearchOptions
from citynav_bt.belief.streets import lay_plan
from citynav_bt.instruction.agreement import same_plan
from citynav_bt.instruction.assembly import assemble
from citynav_bt.instruction.plan import JUNCTION
from citynav_bt.instruction.reading import read_plan
from citynav_bt.memory.streets import street_map
from citynav_bt.models.meter import Meter
from citynav_bt.models.reader.backend import TrainedReader, TrainedSettings
from citynav_bt.osm import Place, read_extract
from citynav_bt.training import sentences

SEARCH = SearchOptions(radius_m=1500)  # as in the default tree
GROUPS = {"aerial": slice(0, 70), "landmark chains": slice(70, 140), "street": slice(140, 200)}


def manhattan(name):
    path = Path(os.environ.get("MANHATTAN", "manhattan")) / name
    if not path.exists():
        sys.exit(f"There is no {path}. Set MANHATTAN to the folder that holds it.")
    return path


def loaded_reader():
    reader = TrainedReader(TrainedSettings(), Meter())
    reader.mark("Fly on.")
    return lambda text: read_plan(text, reader, "plan@1")


def reading():
    """It prints no sentence, so that the set stays held out."""
    read, held_out = loaded_reader(), sentences.read_sentences(sentences.HELD_OUT)
    began = time.process_time()
    right = [same_plan(read(each.text), assemble(each.text, each.marks)) for each in held_out]
    print(f"{sum(right)} of {len(right)} plans wholly right")
    print(", ".join(f"{name} {fmean(right[part]):.1%}" for name, part in GROUPS.items()))
    print(f"{(time.process_time() - began) / len(right):.3f} s a sentence")


def flights():
    extract = manhattan("manhattan.osm.pbf")
    run = api.run(
        episodes=manhattan("val.json.gz"),
        sim=f"osm:{extract}",
        map=extract,
        out=OUT / "manhattan",
        resume=True,
        keep_images="none",
    )
    tell(run)


def tell(run):
    summary, results = run.summary(), list(run.results())
    low, high = summary["intervals"]["sr"]
    within_25 = fmean(each.ending == "stop" and each.metrics.ne <= 25 for each in results)
    print(
        f"n {len(results)}, sr {summary['sr']:.1%} ({low:.1%} to {high:.1%}), "
        f"within 25 m {within_25:.1%}, ndtw {summary['ndtw']:.1%}, spl {summary['spl']:.1%}, "
        f"ne {summary['ne']:.0f} m, contacts in {summary['episodes_with_contacts']}, "
        f"{summary['seconds'] / len(results):.1f} s an episode, events {summary['events']}"
    )


def by_camera(count=80, oracles=()):
    """Flies the first directions with no map, and with ground truth in some roles."""
    extract = manhattan("manhattan.osm.pbf")
    name = "-".join(["manhattan-camera", str(count), *oracles])
    models = profile(name, **{role: {"backend": "oracle"} for role in oracles})
    episodes = api.load_episodes(manhattan("val.json.gz"))[:count]
    options = {"out": OUT / name, "resume": True, "keep_images": "none"}
    print(f"oracle {' and '.join(oracles)}" if oracles else "all by camera", end=": ")
    tell(api.run(episodes=episodes, sim=f"osm:{extract}", models=models, **options))


def with_oracles(count=24):
    """Puts the loss down to seeing streets, to reading names, or to neither."""
    for oracles in ((), ("streets",), ("streets", "ocr")):
        by_camera(count, oracles)


def overlapping_pairs(episodes, count):
    """Return pairs whose second route lies most along the first, and ends away from its goal."""

    def shared(first, second):
        return (cdist(second.reference[:, :2], first.reference[:, :2]).min(axis=1) < 10).mean()

    near = [
        (first, second)
        for first, second in permutations(episodes, 2)
        if 60 < math.dist(first.goal, second.goal) < 300
    ]
    pairs = []
    for pair in sorted(near, key=lambda pair: -shared(*pair)):
        if all(math.dist(pair[1].goal, taken.goal) > 600 for _, taken in pairs):
            pairs.append(pair)
    return pairs[:count]


def again(count=8):
    """Flies training routes by camera, with and without what `--learn` kept of an earlier one."""
    pairs = overlapping_pairs(api.load_episodes(manhattan("train.json.gz"))[:600], count)
    firsts, seconds = map(list, zip(*pairs, strict=True))
    options = {
        "sim": f"osm:{manhattan('manhattan.osm.pbf')}",
        "resume": True,
        "keep_images": "none",
    }
    for name, episodes in (("alone", seconds), ("learnt", firsts + seconds)):
        out = OUT / f"manhattan-again-{name}"
        run = api.run(episodes=episodes, learn=name == "learnt", out=out, **options)
        results = list(run.results())[-count:]
        print(
            f"{name}: {sum(each.metrics.sr for each in results):.0f} of {count} succeed, in "
            f"{fmean(len(each.trajectory) - 1 for each in results):.0f} actions and "
            f"{fmean(each.views for each in results):.0f} views"
        )


def without_things(step):
    """Drop every name and kind of place, so that turns, counts and lengths are left."""
    to = step.to if step.to and step.to.what == JUNCTION else None
    nothing = dict.fromkeys(("passing", "near", "too_far", "avoiding"), ())
    return step.model_copy(update={"to": to, "along": None, **nothing})


def without_counts(step):
    """Drop the junctions, lights and whole blocks that a step counts."""
    to = None if step.to and step.to.what == JUNCTION else step.to
    return step.model_copy(update={"to": to, "blocks": (step.blocks or 0) % 1 or None})


def share_within(pairs, streets, radius_m=20):
    """Return the share of plans whose chosen stop is near the goal, and the seconds for each."""
    began = time.process_time()
    found = [(lay_plan(plan, streets, each.start, SEARCH), each.goal) for each, plan in pairs]
    near = [bool(laid) and math.dist(laid[0].end, goal[:2]) <= radius_m for laid, goal in found]
    return fmean(near), (time.process_time() - began) / len(pairs)


def streets_of(episodes):
    return street_map(read_extract(manhattan("manhattan.osm.pbf"), episodes[0].origin))


def clues():
    """Lays the plans on the map with no flight: whole, and without each kind of clue."""
    episodes, read = api.load_episodes(manhattan("val.json.gz")), loaded_reader()
    streets, began = streets_of(episodes), time.process_time()
    plans = [read(each.instruction) for each in episodes]
    print(f"reading: {(time.process_time() - began) / len(plans):.2f} s an episode")
    for name, change in (
        ("whole", lambda step: step),
        ("without names and kinds", without_things),
        ("without counts", without_counts),
    ):
        changed = [it.model_copy(update={"steps": tuple(map(change, it.steps))}) for it in plans]
        share, seconds = share_within(list(zip(episodes, changed, strict=True)), streets)
        print(f"{name}: {share:.1%} within 20 m, {seconds:.2f} s a search", flush=True)


def labels():
    """Checks our labels of training directions by where their plans lead."""
    episodes = api.load_episodes(manhattan("train.json.gz"))
    marked = sentences.map2seq_sentences(episodes)
    pairs = [
        (each, assemble(marked[each.episode_id].text, marked[each.episode_id].marks))
        for each in episodes
        if each.episode_id in marked
    ]
    print(f"{share_within(pairs, streets_of(episodes))[0]:.1%} of {len(pairs)} end within 20 m")


def map_size():
    """Times the same searches on Manhattan, and on nine copies of it side by side."""
    import shapely

    episodes, read = api.load_episodes(manhattan("train.json.gz"))[:40], loaded_reader()
    one, plans = streets_of(episodes), [read(each.instruction) for each in episodes]
    shifts = [np.array([20_000.0 * copy, 0, 0]) for copy in range(9)]
    nine = replace(
        one,
        positions=np.concatenate([one.positions + shift for shift in shifts]),
        edges=np.concatenate([one.edges + copy * len(one) for copy in range(9)]),
        **{name: np.tile(getattr(one, name), 9) for name in ("signals", "headroom_m", "roof_m")},
        places=tuple(
            Place(it.name, it.kinds, shapely.transform(it.outline, shift[:2].__add__))
            for shift in shifts
            for it in one.places
        ),
    )
    share_within(list(zip(episodes, plans, strict=True)), replace(one))  # embeds their phrases
    for streets in (one, nine):
        seconds = [share_within([pair], streets)[1] for pair in zip(episodes, plans, strict=True)]
        print(f"{len(streets):,} waypoints: a median of {median(seconds):.2f} s a search")
