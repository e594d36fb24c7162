"""Small flights and looks for the memory's tests."""

import numpy as np

from citynav_bt.geometry import Pose
from citynav_bt.memory import Flight, Look, MemoryFile, RememberedObject
from citynav_bt.memory.clearance import Clearance
from citynav_bt.memory.survey import PANORAMA
from tests.doubles import FakeEmbedder, render


def new_memory(path, embedder=FakeEmbedder.name, world="towers"):
    return MemoryFile.open_or_create(path, embedder, world)


def flight(name, *corners, scene_id="1", z=-20.0):
    """Return a level flight through some (x, y) corners."""
    path = np.array([(x, y, z) for x, y in corners], dtype=float)
    return Flight(name, scene_id, name, "train", "train.json", path)


def clearance_at(position, towers=()):
    views = [render(Pose(*position, yaw), towers) for yaw in PANORAMA]
    return Clearance.of(position, views)


def look_at(position, towers=(), objects=None):
    """Return a look among towers that remembers some phrases at their places."""
    embed = FakeEmbedder().embed_texts
    remembered = tuple(
        RememberedObject(phrase, 0.5, place, 1, embed([phrase])[0])
        for phrase, place in (objects or {}).items()
    )
    return Look(clearance_at(position, towers), embed(["street"] * 4), b"jpeg", remembered)
