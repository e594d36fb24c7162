"""The rules of a flight: the two under which published figures were measured, and `strict`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from citynav_bt.benchmark.episode import Episode, Trajectory
from citynav_bt.errors import InputError, did_you_mean
from citynav_bt.geometry import Position

SUCCESS_RADIUS_M = 20.0
DEFAULT_PROTOCOL = "aerialvln"


@dataclass(frozen=True)
class Protocol:
    """How a flight may go, and how its distances are measured."""

    name: Literal["aerialvln", "citynav", "strict"]
    budget: int  # actions
    must_stop: bool
    collision_ends_flight: bool
    free_take_off: bool  # climbs made before any other action are not charged to the budget
    contact_fails: bool = False  # any touch, where the simulator can tell, is a collision

    def goal_distances(
        self, trajectory: Trajectory, goal: Position, reference: Trajectory
    ) -> NDArray[np.float64]:
        """Return the metres from each row to what a published protocol takes as the goal."""
        if self.name == "aerialvln":
            offsets = trajectory[:, :2] - goal[:2]
        else:
            offsets = trajectory[:, :3] - reference[-1, :3]
        return np.asarray(np.linalg.norm(offsets, axis=1))

    def within_reach(self, distance_m: float) -> bool:
        """Return whether a distance counts as arrival. The two differ at exactly 20 m."""
        if self.name == "aerialvln":
            return distance_m <= SUCCESS_RADIUS_M
        return distance_m < SUCCESS_RADIUS_M

    def within_budget(self, trajectory: Trajectory) -> Trajectory:
        """Return a flight up to the row at which its budget ends."""
        moves = np.diff(trajectory, axis=0)
        climbs = (moves[:, 2] < 0) & (np.hypot(moves[:, 0], moves[:, 1]) < -moves[:, 2])
        free = int(np.cumprod(climbs).sum()) if self.free_take_off else 0
        return trajectory[: 1 + free + self.budget]


_PROTOCOLS = {
    "aerialvln": Protocol(
        "aerialvln", budget=500, must_stop=True, collision_ends_flight=True, free_take_off=False
    ),
    "citynav": Protocol(
        "citynav", budget=200, must_stop=False, collision_ends_flight=False, free_take_off=True
    ),
    "strict": Protocol(
        "strict",
        budget=500,
        must_stop=True,
        collision_ends_flight=True,
        free_take_off=False,
        contact_fails=True,
    ),
}


def protocol_of(episodes: Iterable[Episode]) -> str:
    """Return the name of the protocol that some episodes' file gives, or the default one."""
    named = sorted({episode.protocol or DEFAULT_PROTOCOL for episode in episodes})
    if len(named) > 1:
        raise InputError(f"These episodes name several protocols ({', '.join(named)}). Give one.")
    return named[0] if named else DEFAULT_PROTOCOL


def protocol_named(name: str, budget: int | None = None) -> Protocol:
    """Return a protocol, with its own budget of actions or with another."""
    protocol = _PROTOCOLS.get(name.casefold())
    if protocol is None:
        raise InputError(f"There is no protocol '{name}'. {did_you_mean(name, _PROTOCOLS)}")
    if budget is None:
        return protocol
    if budget < 1:
        raise InputError(f"A budget of {budget} actions allows no flight. Give 1 or more.")
    return replace(protocol, budget=budget)
