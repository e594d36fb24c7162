"""What a memory file holds, in figures."""

from dataclasses import dataclass

import numpy as np

from citynav_bt.memory.flight import Flight
from citynav_bt.memory.store import MemoryFile


@dataclass(frozen=True)
class FlightInfo:
    """Where one of a memory's trajectories came from."""

    trajectory_id: str
    origin: str  # train or online
    source: str  # the episode file or the run


@dataclass(frozen=True)
class SceneInfo:
    """The size of one scene's graph, and the flights that made it."""

    scene_id: str
    nodes: int
    edges: int
    parts: int  # the graph's connected components
    panoramas: int
    objects: int
    flights: tuple[FlightInfo, ...]


@dataclass(frozen=True)
class MemoryInfo:
    """A memory file's world, embedder and scenes."""

    world: str
    embedder: str
    bytes: int
    scenes: tuple[SceneInfo, ...]


def describe(file: MemoryFile) -> MemoryInfo:
    scenes: dict[str, list[Flight]] = {}
    for flight in file.flights():
        scenes.setdefault(flight.scene_id, []).append(flight)
    infos = tuple(_scene_info(file, scene_id, flights) for scene_id, flights in scenes.items())
    return MemoryInfo(file.world, file.embedder, file.path.stat().st_size, infos)


def _scene_info(file: MemoryFile, scene_id: str, flights: list[Flight]) -> SceneInfo:
    memory = file.scene(scene_id, flights)
    return SceneInfo(
        scene_id,
        nodes=len(memory),
        edges=len(memory.edges),
        parts=len(memory.hub_graph.induced_subgraph(range(len(memory))).components()),
        panoramas=len(np.unique(memory.views.places, axis=0)),
        objects=len(memory.objects.places),
        flights=tuple(FlightInfo(each.trajectory_id, each.origin, each.source) for each in flights),
    )
