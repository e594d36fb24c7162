"""Fits the shipped weights for sightings on survey episodes, and measures them.

A survey flies a few streets of a training scene, and names things of every sort that stand near
them, some in other words, and others that stand far off. Each name comes with every object of
the scene that it fits.
"""

import json
import math
from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import compress, pairwise, product
from pathlib import Path
from random import Random
from zlib import crc32

import numpy as np
import shapely

from citynav_bt.benchmark import Episode, TrueLandmark, write_episodes
from citynav_bt.calibration import read_calibration
from citynav_bt.geometry import Pose
from citynav_bt.instruction.landmarks import plan_of_places
from citynav_bt.models import load_profile
from citynav_bt.models.vision.detector import as_query
from citynav_bt.models.vision.embedder_network import EmbedderNetwork
from citynav_bt.models.vision.owl_network import OwlNetwork
from citynav_bt.models.vision.rivals import SHIPPED_USUAL_CROP, SHIPPED_VECTORS, rival_names
from citynav_bt.perception.evidence import CROPS, SIGHTING, log_odds, probability, shipped_weights
from citynav_bt.runs.options import RunOptions
from citynav_bt.runs.tasks import given_plan
from citynav_bt.sim.city import build_city
from citynav_bt.training.flights import lessons_of, teacher_flights
from citynav_bt.training.sightings import Labeller, fit_sightings

SURVEYS = (  # the world, its scenes, the pixels a side, and the surveys of each scene
    ("city@2", ("1", "2", "3", "4"), 224, 2),
    ("city@2", ("5", "6", "7", "8"), 320, 2),
    ("city@2", ("9", "10", "11", "12"), 512, 1),
    ("city@1", ("1", "2"), 512, 1),
    ("city@1", ("3", "4"), 224, 1),
)
STREETS = 4
NEAR_M = 65
FAR_M, ABSENT = 130, 5  # for most of a search, what is sought is nowhere near
NAMED = {"landmark": 4, "plain": 3, "wide": 1, "building": 1}
# Model-written.
OTHER_WORDS = {
    "airplane": ("plane", "aeroplane", "jet"),
    "barn": ("farm barn", "big barn"),
    "bridge": ("road bridge", "arched bridge"),
    "building": ("office block", "block of flats", "buildings"),
    "bus": ("coach", "parked bus"),
    "car": ("parked car",),
    "chimney": ("smokestack", "taller chimney", "chimneys", "factory chimney"),
    "christmas tree": ("decorated tree", "xmas tree"),
    "church": ("chapel", "church with a steeple"),
    "circus tent": ("big top", "striped tent", "marquee"),
    "clock tower": ("tower with a clock", "clocktower"),
    "crane": ("tower crane", "construction crane", "cranes"),
    "ferris wheel": ("big wheel", "observation wheel"),
    "football pitch": ("soccer field", "playing field", "sports ground"),
    "fountain": ("water fountain", "big fountain"),
    "hot air balloon": ("balloon",),
    "lighthouse": ("striped lighthouse", "lighthouses"),
    "lorry": ("truck", "parked lorry", "delivery truck"),
    "obelisk": ("stone needle", "tall obelisk"),
    "palm tree": ("palm", "palms"),
    "park": ("little park", "public park"),
    "pond": ("lake", "duck pond"),
    "pyramid": ("stone pyramid",),
    "radio tower": ("radio mast", "antenna", "transmitter mast"),
    "river": ("canal", "waterway"),
    "row of trees": ("line of trees",),
    "sailboat": ("boat", "yacht", "sailing boat"),
    "satellite dish": ("dish antenna", "radio telescope"),
    "silo": ("silos", "grain silo", "shorter silo"),
    "statue": ("sculpture", "big statue"),
    "swimming pool": ("pool", "outdoor pool"),
    "water tower": ("water tank", "water towers"),
    "windmill": ("old mill", "old windmill"),
}


def rival_vectors():
    """Write the default detector's and embedder's vectors of the rival kinds into the package."""
    profile, names = load_profile("local"), rival_names()
    queries = OwlNetwork(profile.detector).encode_texts([as_query(name) for name in names])
    texts = np.array(EmbedderNetwork(profile.embedder).encode_texts(names), np.float16)
    by_model = {profile.detector.model: queries, profile.embedder.model: texts}
    np.savez_compressed(SHIPPED_VECTORS, **by_model)


def survey_stops(folder):
    surveys, options = write_surveys(folder), RunOptions()
    lessons = lessons_of(list(surveys), list(surveys.values()), options)
    return teacher_flights(lessons, partial(map, given_plan), "local", options, shipped_weights())


def usual_crop():
    """Write the mean vector of the crops that the surveys judge into the package."""
    maps = dict.fromkeys(stop.objects for stop in survey_stops(Path("runs", "sighting")))
    mean = np.mean([vector for each in maps for _, vector in each.crops_judged], axis=0)
    np.savez(SHIPPED_USUAL_CROP, **{load_profile("local").embedder.model: mean.astype(np.float16)})


def main():
    """Fit the weights afresh, and test them on kinds and scenes that were left out of a fit."""
    folder = Path("runs", "sighting")
    labeller = Labeller()
    for stop in survey_stops(folder):
        labeller.add(stop)
    examples = labeller.examples()
    report(examples)

    kept, out = read_calibration(), folder / "calibration.safetensors"
    named = {**kept.named, SIGHTING: fit_sightings(examples, {})}
    right, wrong = (sum(it.share for it in examples if it.fits == fits) for fits in (True, False))
    note = (
        f"Fitted on {right:,.0f} right and {wrong:,.0f} wrong objects, from surveys of the "
        "training scenes of city@1 and city@2."
    )
    out.write_bytes(replace(kept, named=named, notes={**kept.notes, SIGHTING: note}).to_bytes())
    print(f"Wrote {out}. {note}")
    return examples


def report(examples):
    chances = held_out_chances(examples)
    judged = np.array([CROPS in each.evidence for each in examples])
    for name, rows in (("all objects", range(len(examples))), ("judged", np.flatnonzero(judged))):
        print(f"{name}: {figures([examples[row] for row in rows], chances[rows])}")


def held_out_chances(examples):
    """Return each example's chance by weights fitted without its scene and without its kind."""
    kinds = np.array([crc32(kind_of(each.phrase).encode()) % 3 for each in examples])
    scenes = np.array([int(each.episode.scene_id) % 2 for each in examples])
    chances = np.zeros(len(examples))
    for kind, scene in product(range(3), range(2)):
        weights = fit_sightings(list(compress(examples, (kinds != kind) & (scenes != scene))), {})
        for row in np.flatnonzero((kinds == kind) & (scenes == scene)):
            chances[row] = probability(log_odds(examples[row].evidence, weights))
    return chances


def kind_of(phrase):
    kinds = {words: kind for kind, others in OTHER_WORDS.items() for words in (kind, *others)}
    plain = phrase.split(" ", 1)[-1]
    return kinds.get(phrase, kinds.get(plain, plain))


def figures(examples, chances):
    fits, shares = np.array([(each.fits, each.share) for each in examples]).T
    order = np.argsort(-chances)
    right = (fits * shares)[order]
    precision = np.cumsum(right) / np.cumsum(shares[order]) @ right / right.sum()
    loss = -np.log(np.where(fits, chances, 1 - chances).clip(1e-4)) @ shares / shares.sum()
    ranked = defaultdict(list)
    for row in order:
        each = examples[row]
        ranked[each.episode, each.row, each.phrase].append(each.fits)
    firsts = [answers[0] for answers in ranked.values() if any(answers)]
    return (
        f"average precision {precision:.1%}, log loss {loss:.3f}, "
        f"a right one first in {np.mean(firsts):.1%} of {len(firsts)}"
    )


def write_surveys(folder):
    """Return each episode file, and its simulator."""
    written = {}
    for world, scenes, size, count in SURVEYS:
        file = folder / f"surveys-{world}-{size}px.json"
        write_episodes([survey(world, it, n) for it in scenes for n in range(count)], file)
        written[file] = f"city?size={size}"
    return written


def survey(world, scene_id, serial):
    city, rng = build_city(scene_id, world), Random(f"{world} {scene_id} {serial}")
    path = walk(city, rng)
    line = shapely.LineString(path[:, :2])
    near = [it for it in city.things if it.kind != "road" and it.footprint.distance(line) < NEAR_M]
    marks = []
    for sort, count in NAMED.items():
        of_sort = [it for it in near if sort_of(it) == sort]
        of_sort = sorted(rng.sample(of_sort, len(of_sort)), key=lambda it: it.sort == "plain")
        by_kind = {it.kind: it for it in of_sort}  # the last of each, so a building that stands out
        for thing in rng.sample(list(by_kind.values()), min(count, len(by_kind))):
            marks.append(true_landmark(city, thing, rng))
    nearby = {it.kind for it in city.things if it.footprint.distance(line) < FAR_M}
    absent = {it.kind: it for it in city.things if it.kind not in nearby and it.sort != "ordinary"}
    for thing in rng.sample(list(absent.values()), min(ABSENT, len(absent))):
        marks.append(true_landmark(city, thing, rng))
    name = f"survey-{world}-{scene_id}-{serial}"
    return Episode(
        *(name, name, scene_id, "Look about.", Pose(*path[0].tolist())),
        world=world,
        goal=tuple(path[-1, :3].tolist()),
        reference=path,
        true_landmarks=tuple(marks),
        plan_json=json.dumps(plan_of_places([it.phrase for it in marks]).to_dict()),
    )


def sort_of(thing):
    if thing.kind == "building":
        return "building" if thing.colour else None
    return thing.sort


def walk(city, rng):
    nodes = list(rng.choice(city.plan.streets))
    while len(nodes) <= STREETS:
        ahead = city.plan.neighbours[nodes[-1]]
        nodes.append(rng.choice([it for it in ahead if it not in nodes] or ahead))
    z, rows = city.ground_z - rng.uniform(12, 40), []
    for start, end in pairwise(city.plan.nodes[node] for node in nodes):
        yaw = math.atan2(*(end - start)[::-1])
        rows += [(*spot, z, yaw) for spot in np.linspace(start, end, 18, endpoint=False)]
    return np.round(rows, 2)


def true_landmark(city, thing, rng):
    always = thing.kind in ("building", "car")
    colour = thing.colour if always or rng.random() < 0.5 else ""
    kind = rng.choice(OTHER_WORDS.get(thing.kind, [thing.kind]))
    kind = kind if rng.random() < 0.4 else thing.kind
    fitting = [it for it in city.things if it.kind == thing.kind and colour in ("", it.colour)]
    spots = [it.centre for it in sorted(fitting, key=lambda it: it is not thing)]
    radius_m = thing.radius_m
    if thing.kind == "river":
        middle = shapely.segmentize(shapely.LineString(city.plan.river), 15)
        spots, radius_m = shapely.get_coordinates(middle), city.style.layout.river_half_m
    first, *rest = (city.above(spot, thing.top_m / 2) for spot in spots)
    return TrueLandmark(f"{colour} {kind}".strip(), first, radius_m, tuple(rest))
