"""What planners write and `FlyToWaypoint` flies."""

from dataclasses import dataclass

from citynav_bt.geometry import Position


@dataclass(frozen=True)
class Visit:
    """The place where a route expects to meet a landmark."""

    landmark: int  # its index in the instruction's landmarks
    position: Position
    spot: Position | None = None  # where the drone is to be, if not at the landmark itself


@dataclass(frozen=True)
class Route:
    """Waypoints to fly through in order, and the landmarks that doing so serves."""

    waypoints: tuple[Position, ...]
    visits: tuple[Visit, ...] = ()
    remembered: bool = False  # it runs along the memory graph, so it is known to be flyable
