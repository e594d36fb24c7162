"""Which episodes a run flies: a file's, one instruction, or a few of the built-in city's."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from citynav_bt.benchmark import Episode, load_episodes, select_episodes
from citynav_bt.errors import InputError
from citynav_bt.instruction.plan import Plan
from citynav_bt.origin import Origin
from citynav_bt.osm import parse_start, read_extract
from citynav_bt.runs.options import RunOptions
from citynav_bt.sim import start_pose
from citynav_bt.sim.uri import extract_path_of, scheme_of
from citynav_bt.sim.worlds import city_world

DEFAULT_COUNT = 3
DEFAULT_SCENE = "1"


def choose_episodes(
    source: str | Path | Sequence[Episode] | None, sim: str, options: RunOptions
) -> list[Episode]:
    """Return the episodes to fly, each scene's together. `sim` is empty for a simulator object."""
    if options.instruction is not None:
        if source is not None:
            raise InputError("--instruction flies in place of --episodes. Give only one.")
        return [_instruction_episode(options.instruction, sim, options)]
    if source is None:
        source = _city_episodes(sim, options)
    elif isinstance(source, str | Path):
        source = load_episodes(source)
    _check_distinct(source)
    return select(source, options)


def select(episodes: Sequence[Episode], options: RunOptions) -> list[Episode]:
    """Return those of some episodes that the options choose, each scene's together."""
    return select_episodes(
        episodes,
        scenes=options.scenes,
        ids=options.ids,
        difficulties=options.difficulties,
        sample=options.sample,
        seed=options.sample_seed,
        limit=options.limit,
    )


def _instruction_episode(instruction: str, sim: str, options: RunOptions) -> Episode:
    if not sim:
        raise InputError("A simulator object names no start. Pass an Episode with one instead.")
    if len(options.scenes) > 1 or options.ids or options.difficulties:
        raise InputError(
            "--instruction flies one episode, so it takes one --scene, and no --id or --difficulty."
        )

    scene_id = options.scenes[0] if options.scenes else DEFAULT_SCENE
    origin = _origin(sim, options)
    if options.start is not None and origin is not None:
        start = parse_start(options.start).pose(origin)
    else:
        start = start_pose(sim, scene_id, options.sim_options(origin=origin))
    world = city_world(sim) if scheme_of(sim) == "city" else None
    return Episode(
        "instruction", "instruction", scene_id, instruction, start, world=world, origin=origin
    )


def _origin(sim: str, options: RunOptions) -> Origin | None:
    """A sentence in real streets is placed by the middle of their extract."""
    if scheme_of(sim) == "osm":
        return read_extract(extract_path_of(sim)).origin
    if options.start is None:
        return None
    if options.map is None or scheme_of(sim) == "city":
        raise InputError("--start is a place in real streets. Name them: --sim osm:FILE")
    return read_extract(options.map).origin


def given_plan(episode: Episode) -> Plan | None:
    """Return the plan that an episode carries, checked."""
    if episode.plan_json is None:
        return None
    return checked_plan(episode, "plan", episode.plan_json)


def checked_plan(episode: Episode, key: str, text: str) -> Plan:
    """Return the plan that an episode's file has under a key."""
    try:
        return Plan.model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        field = ".".join(map(str, (key, *fault["loc"])))
        raise InputError(
            f"Episode '{episode.episode_id:.100}': {field:.200} is wrong. {fault['msg']}. "
            "`citynav plan --json` shows the form."
        ) from None


def _city_episodes(sim: str, options: RunOptions) -> list[Episode]:
    from citynav_bt.sim.city import WORLD, generate_episodes, varied_episodes
    from citynav_bt.sim.city.scenes import training_scenes

    if options.ids:
        raise InputError("--id chooses among the episodes of a file. Add --episodes FILE.")
    world = city_world(sim) if scheme_of(sim) == "city" else WORLD
    seen = any(scene_id in training_scenes(world) for scene_id in options.scenes)
    count = max(options.sample or options.limit or DEFAULT_COUNT, len(options.scenes), 1)
    split = "val_seen" if seen else "val_unseen"
    if world != WORLD:
        split = split if options.scenes else "val_seen"  # the held-out ones are not for trying out
        return varied_episodes(split, count, scenes=options.scenes)
    return generate_episodes(split, count, options.difficulties or ["easy"], scenes=options.scenes)


def _check_distinct(episodes: Sequence[Episode]) -> None:
    for episode_id, times in Counter(each.episode_id for each in episodes).most_common(1):
        if times > 1:
            raise InputError(f"{times} episodes have the id '{episode_id}'. Give each its own.")
