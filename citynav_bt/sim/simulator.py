"""The interface that every world is flown through."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from citynav_bt.errors import InputError
from citynav_bt.geometry import Action, Pose, View


@dataclass(frozen=True)
class Step:
    """What came of one action."""

    pose: Pose
    collided: bool = False  # by AerialVLN's rule, on the front depth image
    contact: bool | None = None  # the move met geometry; None where the simulator cannot tell


class Simulator(Protocol):
    """A drone in a scene. A simulator that cannot go on raises `OutageError`.

    One whose camera tilts also has `look_tilted(turns, pitch)`: see the function of that name.
    """

    def reset(self, scene_id: str, start: Pose) -> None:
        """Put the drone at a pose, first opening the scene unless it is the one already open."""

    def step(self, action: Action) -> Step:
        """Make one action."""

    def look(self, turns: Sequence[float]) -> list[View]:
        """Return a view at each angle to the right of the heading, and restore the pose."""

    def close(self) -> None:
        """Release the connection or scene."""


class Looker(Protocol):
    """A simulator, or a drone that is flown in one."""

    def look(self, turns: Sequence[float]) -> list[View]: ...


class CannotTiltError(InputError):
    """A simulator's camera does not tilt."""


def look_tilted(simulator: Looker, turns: Sequence[float], pitch: float) -> list[View]:
    """Look with the camera at an angle above the horizon, and restore it.

    With no turns, it only finds out whether the simulator can.
    """
    if not hasattr(simulator, "look_tilted"):
        raise CannotTiltError(
            f"{type(simulator).__name__} cannot tilt its camera, as it has no method "
            "look_tilted(turns, pitch)."
        )
    views: list[View] = simulator.look_tilted(turns, pitch)
    return views


def look_tilted_or_level(simulator: Looker, turns: Sequence[float], pitch: float) -> list[View]:
    """Look at an angle above the horizon if the camera can tilt, and otherwise level."""
    if pitch:
        with suppress(CannotTiltError):
            return look_tilted(simulator, turns, pitch)
    return simulator.look(turns)
