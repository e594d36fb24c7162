"""Which episodes a run flies: a file's, one instruction, or a few of the built-in city's."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from citynav_bt.benchmark import Episode, load_episodes, select_episodes
from citynav_bt.errors import InputError
from citynav_bt.runs.options import RunOptions
from citynav_bt.sim import start_pose
from citynav_bt.sim.uri import scheme_of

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
        source = _city_episodes(options)
    elif isinstance(source, str | Path):
        source = load_episodes(source)
    _check_distinct(source)
    return select_episodes(
        source,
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
    from citynav_bt.sim.city import WORLD

    scene_id = options.scenes[0] if options.scenes else DEFAULT_SCENE
    start = start_pose(sim, scene_id, options.sim_options())
    world = WORLD if scheme_of(sim) == "city" else None
    return Episode("instruction", "instruction", scene_id, instruction, start, world=world)


def _city_episodes(options: RunOptions) -> list[Episode]:
    from citynav_bt.sim.city import TRAINING_SCENES, generate_episodes

    if options.ids:
        raise InputError("--id chooses among the episodes of a file. Add --episodes FILE.")
    seen = any(scene_id in TRAINING_SCENES for scene_id in options.scenes)
    count = max(options.sample or options.limit or DEFAULT_COUNT, len(options.scenes), 1)
    split = "val_seen" if seen else "val_unseen"
    return generate_episodes(split, count, options.difficulties or ["easy"], scenes=options.scenes)


def _check_distinct(episodes: Sequence[Episode]) -> None:
    for episode_id, times in Counter(each.episode_id for each in episodes).most_common(1):
        if times > 1:
            raise InputError(f"{times} episodes have the id '{episode_id}'. Give each its own.")
