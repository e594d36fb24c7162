"""Episodes and maps of the built-in city."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from citynav_bt.benchmark import Episode, load_episodes, select_episodes, write_episodes
from citynav_bt.errors import InputError
from citynav_bt.geometry import Pose, Position, ground_distance
from citynav_bt.sim.city import WORLD, build_city, draw_map, generate_episodes

__all__ = ["CityMap", "city_episodes", "city_map"]


@dataclass(frozen=True)
class CityMap:
    """What a map shows, for writing an instruction."""

    start: Pose  # of a flight that has an instruction but no episode
    landmarks: tuple[tuple[str, Position], ...]  # names and middles, nearest to the start first


def city_episodes(
    split: str = "val_unseen",
    count: int = 30,
    *,
    difficulties: Sequence[str] = (),
    scenes: Sequence[str] = (),
    seed: int = 0,
    out: str | Path | None = None,
) -> list[Episode]:
    """Return episodes spread evenly over difficulties and scenes, and write them to `out`."""
    episodes = generate_episodes(split, count, difficulties, seed, scenes)
    if out is not None:
        write_episodes(episodes, out)
    return episodes


def city_map(scene_id: str, out: str | Path, episodes: str | Path | None = None) -> CityMap:
    """Draw a scene with its landmarks, and with the reference paths of an episode file."""
    shown = [] if episodes is None else select_episodes(load_episodes(episodes), scenes=[scene_id])
    if any(episode.world != WORLD for episode in shown):
        raise InputError(
            f"{episodes}: these episodes are not set in the built-in city ({WORLD}). "
            "Make some that are: citynav city episodes"
        )
    city = build_city(scene_id)
    draw_map(city, Path(out), shown)
    start = city.default_start
    landmarks = [(landmark.name, city.middle_of(landmark)) for landmark in city.landmarks]
    landmarks.sort(key=lambda landmark: ground_distance(start.position, landmark[1]))
    return CityMap(start, tuple(landmarks))
