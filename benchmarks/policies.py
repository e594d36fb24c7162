"""Trains and scores Seq2Seq, CMA and LingUNet, and measures the waypoint predictor."""

import math
import time
from dataclasses import replace
from functools import cache
from random import Random

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.navigation import OUT, compare
from citynav_bt import api
from citynav_bt.benchmark import select_episodes, write_episodes
from citynav_bt.leaves.exploration import PlanWaypoint
from citynav_bt.models.policies.encoders import EncoderNames, open_encoders
from citynav_bt.models.policies.waypoints import TURNS, Grid, WaypointPredictor
from citynav_bt.planning.oroi import Oroi
from citynav_bt.policy.trained import POLICY_NAMES
from citynav_bt.sim import open_simulator
from citynav_bt.testing import try_leaf
from citynav_bt.training.policies import waypoints as study

__all__ = ["POLICY_NAMES", "chance", "score", "train", "waypoints"]

FOLDER = OUT / "policies"
FRAME_PX = 32
SIM = f"city?size={FRAME_PX}"
# Hard routes take ten times as long to draw, and the most frames.
TRAINING = {("easy",): 1800, ("normal",): 720, ("hard",): 24}
SCHEDULE = {"epochs": 8, "rounds": 2, "round_flights": 80, "round_epochs": 2}
SCORED = 48
SPLITS = ("val_seen", "val_unseen")
GRIDS = {
    "2D, 3 m": Grid(dimensions=2, reach_m=3),
    "2D, 48 m": Grid(dimensions=2),
    "3D, 48 m": Grid(),
}
PANORAMAS, STATIONS, PROPOSALS = 800, 120, 5


@cache
def episodes(split):
    path = FOLDER / f"{split}.json"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        counts = TRAINING if split == "train" else {(): SCORED}
        parts = [api.city_episodes(split, n, difficulties=kinds) for kinds, n in counts.items()]
        write_episodes([episode for part in parts for episode in part], path)
    return api.load_episodes(path)


def shuffled(tasks):
    """Give each episode the words of another of its difficulty, so that length is no clue."""
    swapped = {}
    for difficulty in {each.difficulty for each in tasks}:
        alike = [each for each in tasks if each.difficulty == difficulty]
        swapped |= {
            own: other.instruction for own, other in zip(alike, np.roll(alike, 1), strict=True)
        }
    return [replace(each, instruction=swapped[each]) for each in tasks]


def train(name):
    tasks, path = episodes("train"), FOLDER / f"{name}.safetensors"
    if not path.exists():
        began = time.process_time()
        api.train_policy(name, tasks, path, sim=SIM, frame_px=FRAME_PX, resume=True, **SCHEDULE)
        print(f"{name}: {(time.process_time() - began) / 60:.1f} CPU minutes this time")
    return path


def fly(tree, split, label="", tasks=None, **options):
    name = "-".join(filter(None, [split, tree, label]))
    options |= {"sim": SIM, "out": FOLDER / name, "resume": True, "keep_images": "none"}
    run = api.run(f"baselines/{tree}", tasks or episodes(split), **options)
    summary = run.summary()
    print(
        f"{name}: n {summary['episodes']}, sr {100 * summary['sr']:.1f}, "
        f"ne {summary['ne']:.1f} m, ndtw {100 * summary['ndtw']:.1f}",
        flush=True,
    )
    return run


def gains(run, other):
    """Print the paired differences between two runs, with 95% bootstrap intervals."""
    ours, theirs = ({each.episode_id: each.metrics for each in it.results()} for it in (run, other))
    for metric, scale in (("ne", 1), ("ndtw", 100)):
        gaps = [getattr(ours[each], metric) - getattr(theirs[each], metric) for each in ours]
        means = np.random.default_rng(0).choice(gaps, (10_000, len(gaps))).mean(axis=1)
        mean, low, high = scale * np.array([np.mean(gaps), *np.percentile(means, [2.5, 97.5])])
        print(f"  {metric} against {other.path.name}: {mean:+.1f} ({low:+.1f} to {high:+.1f})")


def score(name):
    weights = [f"weights={train(name)}"]
    for split in SPLITS:
        stop = fly("stop", split)
        deaf = fly(name, split, "shuffled", shuffled(episodes(split)), set=weights)
        run = fly(name, split, set=weights)
        gains(run, stop)
        gains(run, deaf)


def chance():
    for split in SPLITS:
        compare(*(fly(tree, split) for tree in ("stop", "random", "action-sampling")))


def waypoints():
    """Distances from proposals to where unseen cities' reference paths go in the next 48 m."""
    rng, encoders = Random(0), open_encoders(EncoderNames(frame_px=FRAME_PX), "cpu")
    simulator, quietly = open_simulator(SIM), lambda stage, share_done: None
    taught = study.stations_on(select_episodes(episodes("train")), PANORAMAS, rng)
    panoramas = study.panoramas_at(taught, simulator, encoders, quietly)
    predictors = {
        name: WaypointPredictor(
            study.fit_predictor(taught, panoramas, grid, 12, rng, quietly), grid, encoders
        )
        for name, grid in GRIDS.items()
    }

    distances = {}
    for station in study.stations_on(select_episodes(episodes("val_unseen")), STATIONS, rng):
        simulator.reset(station.episode.scene_id, station.pose)
        targets = station.targets(Grid().reach_m)
        for name, points in proposals_at(station, simulator, predictors, rng).items():
            both = [study.chamfer_and_hausdorff(points[:, :n], targets[:, :n]) for n in (2, 3)]
            missed_m = cdist(targets, points).min(axis=1).mean()
            distances.setdefault(name, []).append([*np.ravel(both), missed_m])
    print(
        f"{STATIONS} places. Metres: Chamfer and Hausdorff from above, the same in 3D, "
        "and from a target to its nearest proposal"
    )
    for name, rows in distances.items():
        print(f"{name:44}", *(f"{mean:6.1f}" for mean in np.mean(rows, axis=0)))


def proposals_at(station, simulator, predictors, rng):
    """Return each method's waypoints. Those that choose one are given the true next landmark."""
    pose, views, oroi = station.pose, simulator.look(TURNS), next_landmark(station)
    anywhere = np.array(rng.sample(list(Grid().offsets()), PROPOSALS)) + pose.position
    sets = {f"CWP {name}": it.propose(pose, views, PROPOSALS) for name, it in predictors.items()}
    sets["chance"] = anywhere
    chosen = {
        f"{name}, the nearest to the landmark": np.array(
            [min(points, key=lambda point: math.dist(point, oroi.position))]
        )
        for name, points in sets.items()
    }
    ours = {f"PlanWaypoint, max_m {far:g}": planned(station, oroi, far) for far in (80, 48)}
    return sets | chosen | ours | {"staying put": np.array([pose.position])}


def next_landmark(station):
    """Return the first landmark that the reference path has yet to pass."""
    episode = station.episode
    row = len(episode.reference) - len(station.onward)
    passed = sum(
        np.linalg.norm(episode.reference[:, :2] - each.position[:2], axis=1).argmin() <= row
        for each in episode.true_landmarks[:-1]
    )
    landmark = episode.true_landmarks[passed]
    return Oroi(landmark.phrase, landmark.position, int(passed))


def planned(station, oroi, max_m):
    """Return our planner's waypoint. Its lowest height counts from the episode's start."""
    lowest_m = PlanWaypoint.Args().min_height_m - (station.episode.start.z - station.pose.z)
    trial = try_leaf(
        PlanWaypoint,
        {"min_height_m": lowest_m, "max_m": max_m},
        {"oroi": oroi},
        start=station.pose,
        sim=open_simulator(SIM),
    )
    return np.array(trial.blackboard["route"].waypoints)
