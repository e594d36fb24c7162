"""The picture under a map, where the world has one."""

from dataclasses import dataclass
from typing import NamedTuple

import PIL.Image

from citynav_bt.benchmark import Episode
from citynav_bt.sim.city import WORLDS, build_city, top_down

SIZE_PX = 1600


@dataclass(frozen=True)
class Backdrop:
    """A scene from above, and where its edges lie, in metres."""

    image: PIL.Image.Image
    west: float
    east: float
    south: float
    north: float


class CityScene(NamedTuple):
    scene_id: str
    world: str


def city_scene(episode: Episode) -> CityScene | None:
    """Return the scene that an episode was flown in, if it is of a built-in city that we have."""
    if episode.world is None or episode.world not in WORLDS or episode.origin is not None:
        return None
    return CityScene(episode.scene_id, episode.world)


def city_backdrop(scene: CityScene) -> Backdrop:
    picture = top_down(build_city(scene.scene_id, scene.world), SIZE_PX)
    return Backdrop(PIL.Image.fromarray(picture.rgb), *picture.extent)
