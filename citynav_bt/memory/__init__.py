"""Global memory: a graph of past flights, and the search for landmarks in it."""

from citynav_bt.memory.contents import FlightInfo, MemoryInfo, SceneInfo, describe
from citynav_bt.memory.flight import Flight, Look, Provenance, RememberedObject
from citynav_bt.memory.graph import SceneMemory, Seen, WaypointId
from citynav_bt.memory.matching import recognise
from citynav_bt.memory.picture import draw
from citynav_bt.memory.recall import Match, Objective, PlacePriors, Query, Recollection, recall
from citynav_bt.memory.search import Walk, best_walk
from citynav_bt.memory.store import MemoryFile
from citynav_bt.memory.survey import SurveyOptions, count_looks, survey

__all__ = [
    "Flight",
    "FlightInfo",
    "Look",
    "Match",
    "MemoryFile",
    "MemoryInfo",
    "Objective",
    "PlacePriors",
    "Provenance",
    "Query",
    "Recollection",
    "RememberedObject",
    "SceneInfo",
    "SceneMemory",
    "Seen",
    "SurveyOptions",
    "Walk",
    "WaypointId",
    "best_walk",
    "count_looks",
    "describe",
    "draw",
    "recall",
    "recognise",
    "survey",
]
