"""Chooses which episodes to fly, and in what order."""

import random
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import get_args

from citynav_bt.benchmark.episode import Difficulty, Episode
from citynav_bt.errors import InputError, did_you_mean

_MOST_CHOICES_SHOWN = 30


def select_episodes(
    episodes: Sequence[Episode],
    *,
    scenes: Collection[str] = (),
    ids: Collection[str] = (),
    difficulties: Collection[str] = (),
    sample: int | None = None,
    seed: int = 0,
    limit: int | None = None,
) -> list[Episode]:
    """Filter, draw a seeded sample, keep the first `limit`, and put each scene's together."""
    _check_known("scene", scenes, {episode.scene_id for episode in episodes})
    _check_known("episode", ids, {episode.episode_id for episode in episodes})
    _check_known("difficulty", difficulties, get_args(Difficulty))
    for name, count in (("sample", sample), ("limit", limit)):
        if count is not None and count < 1:
            raise InputError(f"A {name} of {count} selects no episode. Give 1 or more.")

    chosen = _matching(episodes, scenes, lambda episode: episode.scene_id)
    chosen = _matching(chosen, ids, lambda episode: episode.episode_id)
    chosen = _matching(chosen, difficulties, lambda episode: episode.difficulty)
    if not chosen:
        raise InputError("No episode matches the chosen scenes, ids and difficulties. Widen them.")
    if sample is not None and sample < len(chosen):
        drawn = random.Random(seed).sample(range(len(chosen)), sample)
        chosen = [chosen[index] for index in sorted(drawn)]
    return [episode for scene in group_by_scene(chosen[:limit]).values() for episode in scene]


def group_by_scene(episodes: Iterable[Episode]) -> dict[str, list[Episode]]:
    """Return each scene's episodes, all in the order that they first come."""
    scenes: dict[str, list[Episode]] = {}
    for episode in episodes:
        scenes.setdefault(episode.scene_id, []).append(episode)
    return scenes


def _matching(
    episodes: Sequence[Episode], wanted: Collection[str], key: Callable[[Episode], str | None]
) -> list[Episode]:
    return [episode for episode in episodes if not wanted or key(episode) in wanted]


def _check_known(what: str, wanted: Iterable[str], known: Collection[str]) -> None:
    for name in wanted:
        if name not in known:
            few = len(known) <= _MOST_CHOICES_SHOWN
            advice = did_you_mean(name, known) if few else "Look it up in the episode file."
            raise InputError(f"There is no {what} '{name}' to select. {advice}")
