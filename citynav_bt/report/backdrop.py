"""The picture under a map, where the world has one."""

from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from typing import NamedTuple

import PIL.Image

from citynav_bt.benchmark import Episode
from citynav_bt.runs.drawings import kept_picture
from citynav_bt.sim.city import WORLDS, build_city, street_plan, top_down, top_down_extent

SIZE_PX = 1600
JPEG_QUALITY = 85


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


@lru_cache(maxsize=64)
def city_edges(scene: CityScene) -> dict[str, float]:
    extent = top_down_extent(street_plan(scene.scene_id, scene.world))
    return dict(zip(("west", "east", "south", "north"), extent, strict=True))


@lru_cache(maxsize=64)
def city_jpeg(scene: CityScene) -> bytes:
    jpeg = BytesIO()
    city_backdrop(scene).image.save(jpeg, "JPEG", quality=JPEG_QUALITY)
    return jpeg.getvalue()


def kept_city_jpeg(scene: CityScene) -> bytes:
    """Return that picture from the call cache."""
    return kept_picture((scene, SIZE_PX, JPEG_QUALITY), lambda: city_jpeg(scene))
