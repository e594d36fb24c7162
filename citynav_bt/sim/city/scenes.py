"""The city's worlds, which of their scenes are for training, and their seeded generators."""

from random import Random

from citynav_bt.errors import InputError, did_you_mean

WORLD = "city@1"  # every scene in one style
VARIED_WORLD = "city@2"  # each scene in a style of its own
WORLDS = (WORLD, VARIED_WORLD)
TRAINING_SCENES = ("1", "2", "3", "4")
VARIED_TRAINING_SCENES = tuple(map(str, range(1, 13)))
UNSEEN_SCENES = ("101", "102", "103", "104", "105", "106")


def world_named(name: str) -> str:
    """Return a version of the city, or refuse a name that is none."""
    world = name.strip().casefold()
    if world not in WORLDS:
        raise InputError(f"The city has no world '{name:.100}'. {did_you_mean(name, WORLDS)}")
    return world


def training_scenes(world: str) -> tuple[str, ...]:
    return TRAINING_SCENES if world == WORLD else VARIED_TRAINING_SCENES


def seeded(*purpose: object, world: str = WORLD) -> Random:
    """Return a generator that is the same on every machine for the same purpose."""
    return Random(" ".join(map(str, (world, *purpose))))
