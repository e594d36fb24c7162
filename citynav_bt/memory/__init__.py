"""Global memory: a graph of past flights, and the search for landmarks in it."""

from citynav_bt.memory.graph import SceneMemory, Seen, WaypointId
from citynav_bt.memory.recall import Match, Objective, Query, Recollection, recall
from citynav_bt.memory.search import Walk, best_walk

__all__ = [
    "Match",
    "Objective",
    "Query",
    "Recollection",
    "SceneMemory",
    "Seen",
    "Walk",
    "WaypointId",
    "best_walk",
    "recall",
]
