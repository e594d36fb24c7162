"""Global memory: a graph of past flights, and the search for landmarks in it."""

from citynav_bt.memory.flight import Flight, Look, Origin, RememberedObject
from citynav_bt.memory.graph import SceneMemory, Seen, WaypointId
from citynav_bt.memory.recall import Match, Objective, Query, Recollection, recall
from citynav_bt.memory.search import Walk, best_walk
from citynav_bt.memory.store import MemoryFile
from citynav_bt.memory.survey import SurveyOptions, count_looks, survey

__all__ = [
    "Flight",
    "Look",
    "Match",
    "MemoryFile",
    "Objective",
    "Origin",
    "Query",
    "Recollection",
    "RememberedObject",
    "SceneMemory",
    "Seen",
    "SurveyOptions",
    "Walk",
    "WaypointId",
    "best_walk",
    "count_looks",
    "recall",
    "survey",
]
