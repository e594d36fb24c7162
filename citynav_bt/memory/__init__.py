"""Global memory: a graph of past flights, and the search for landmarks in it."""

from citynav_bt.memory.graph import SceneMemory, Seen, WaypointId

__all__ = ["SceneMemory", "Seen", "WaypointId"]
