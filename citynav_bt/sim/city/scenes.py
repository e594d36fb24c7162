"""Which scenes are for training, and the seeded generators that make them."""

from random import Random

WORLD = "city@1"
TRAINING_SCENES = ("1", "2", "3", "4")
UNSEEN_SCENES = ("101", "102", "103", "104", "105", "106")


def seeded(*purpose: object) -> Random:
    """Return a generator that is the same on every machine for the same purpose."""
    return Random(" ".join(map(str, (WORLD, *purpose))))
