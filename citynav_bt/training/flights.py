"""Follows training episodes' reference paths, and looks about as the default tree would."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np

from citynav_bt.belief.legs import legs_of
from citynav_bt.belief.roads import is_road
from citynav_bt.benchmark import Episode, Trajectory, load_episodes
from citynav_bt.errors import InputError
from citynav_bt.geometry import Pose
from citynav_bt.instruction.plan import Plan
from citynav_bt.models.prompts import PromptLibrary
from citynav_bt.models.roles import Models
from citynav_bt.perception import ObjectMap, perceive
from citynav_bt.perception.objects import judge_crops
from citynav_bt.perception.streets import SeenStreets
from citynav_bt.planning.search import best_pitch
from citynav_bt.policy.plugins import load_plugins
from citynav_bt.runs.equipment import Equipment
from citynav_bt.runs.memory.flights import reference_of
from citynav_bt.runs.options import RunOptions
from citynav_bt.runs.simulators import Simulators
from citynav_bt.runs.tasks import select
from citynav_bt.sim import SimOptions, Simulator, check_world, origin_of
from citynav_bt.sim.simulator import look_tilted_or_level

SPACING_M = 70.0
MOST_STOPS = 12  # on a longer path they lie farther apart
TURNS = tuple(map(math.radians, (-80, 0, 80)))
BOXES = 3
MIN_SCORE = 0.002
WORTH_CHECKING = 0.02  # the chance from which each phrase's likeliest new crop is judged


@dataclass(frozen=True)
class Lesson:
    """The training episodes of one file, and where they are flown."""

    name: str
    episodes: Sequence[Episode]
    simulators: Simulators
    sim_options: SimOptions


@dataclass(frozen=True, eq=False)
class Stop:
    """What is known at one place on a reference path."""

    episode: Episode
    plan: Plan
    row: int  # of the reference path
    pose: Pose
    objects: ObjectMap  # the same one all along the path, so read it before the next stop
    streets: SeenStreets | None  # and so are these


def lessons_of(files: Sequence[Path], sim: object, options: RunOptions) -> list[Lesson]:
    """Read and check episode files, given one simulator for all of them or a URI for each."""
    sims = [sim] if isinstance(sim, str) or not isinstance(sim, Sequence) else list(sim)
    if not files or len(sims) not in (1, len(files)):
        raise InputError(
            f"--episodes names {len(files)} files and --sim {len(sims)} simulators. "
            "Give one simulator for all, or one for each file, in the same order."
        )
    lessons = []
    for file, own in zip(files, cycle(sims)):
        episodes = select(load_episodes(file), options)
        if not (episodes := [each for each in episodes if each.reference is not None]):
            raise InputError(f"{file}: no episode has a reference path. Give a training file.")
        simulators = Simulators.of(own, options)
        sim_options = options.sim_options(
            check_world(simulators.uri, episodes), origin_of(episodes)
        )
        lessons.append(Lesson(file.name, episodes, simulators, sim_options))
    return lessons


def teacher_flights(
    lessons: Sequence[Lesson],
    read: Callable[[Sequence[Episode]], Iterable[Plan]],
    profile: str | Path,
    options: RunOptions,
    weights: Mapping[str, float],
    watch: Callable[[float], None] = lambda share_done: None,
) -> Iterator[Stop]:
    """Yield every stop of every episode. `weights` are those of the objects' chances."""
    equipment = Equipment(PromptLibrary(), load_plugins(options.plugins))
    loaded = equipment.load_profile(profile, options)
    if loaded.oracles:
        raise InputError(f"{profile}: weights are fitted to real models, and it names the oracle.")
    done, total = 0, sum(len(lesson.episodes) for lesson in lessons)
    with closing(equipment.open_models(loaded, options)) as models:
        for lesson in lessons:
            with lesson.simulators.open(equipment, lesson.sim_options) as simulator:
                for episode, plan in zip(lesson.episodes, read(lesson.episodes), strict=True):
                    yield from teacher_flight(episode, plan, simulator, models, weights)
                    watch((done := done + 1) / total)


def teacher_flight(
    episode: Episode,
    plan: Plan,
    simulator: Simulator,
    models: Models,
    weights: Mapping[str, float],
) -> Iterator[Stop]:
    """Yield each stop of an episode. The call cache serves the models the second time.

    It looks for the plan's things, and for the true ones under their own names.
    """
    legs = legs_of(plan, is_road)
    named = [leg.place.what for leg in legs if leg.is_a_thing]
    named += [
        *(clue for leg in legs for clue in leg.clues),
        *(each.phrase for each in episode.true_landmarks),
    ]
    phrases = list(dict.fromkeys(phrase.casefold() for phrase in named))
    reference, objects = reference_of(episode), ObjectMap(episode.start.position, weights)
    streets = SeenStreets(episode.start) if any(leg.is_by_street for leg in legs) else None
    for row in _rows_to_stop_at(reference):
        pose = Pose(*reference[row].tolist())
        simulator.reset(episode.scene_id, pose)
        views = look_tilted_or_level(simulator, TURNS, best_pitch(pose, objects.coverage.ground_z))
        scene = perceive(pose, views, models, phrases, min_score=MIN_SCORE, boxes_per_phrase=BOXES)
        objects.add(scene, phrases)
        _check_crops(objects, phrases, models)
        if streets:
            for view in (*views, *simulator.look([math.pi])):
                streets.add(view)
        yield Stop(episode, plan, row, pose, objects, streets)


def _rows_to_stop_at(reference: Trajectory) -> list[int]:
    """The last stop is short of the end, from where the goal is too close to be seen whole."""
    steps_m = np.linalg.norm(np.diff(reference[:, :3], axis=0), axis=1)
    along_m = np.concatenate([[0.0], np.cumsum(steps_m)])
    count = min(max(round(along_m[-1] / SPACING_M), 1), MOST_STOPS)
    wanted_m = (np.arange(count) + 0.4) / count * along_m[-1]
    return list(dict.fromkeys(int(np.abs(along_m - each).argmin()) for each in wanted_m))


def _check_crops(objects: ObjectMap, phrases: Sequence[str], models: Models) -> None:
    for phrase in phrases:
        new = [it for it in objects.tracks(phrase) if it.crop and it.chance >= WORTH_CHECKING]
        judge_crops(sorted(new, key=lambda track: track.chance)[-1:], models.embedder)
