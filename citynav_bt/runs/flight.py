"""A drone flown under a protocol's rules."""

from collections.abc import Callable, Sequence

import numpy as np

from citynav_bt.benchmark import Ending, Protocol, Trajectory
from citynav_bt.geometry import Action, Pose, View
from citynav_bt.sim.simulator import Simulator, look_tilted
from citynav_bt.tree.leaf import Admit

# Climbs beyond this are charged, so that a tree which only climbs still runs out of budget.
MOST_FREE_CLIMBS = 250


class Flight:
    """The `Drone` of one episode. It is told the start, and nothing of where it should go."""

    def __init__(
        self,
        simulator: Simulator,
        start: Pose,
        protocol: Protocol,
        witness: Callable[[View], None] | None = None,
    ) -> None:
        self.admit: Admit | None = None
        self.ending: Ending | None = None  # None while the flight may go on
        self.views = 0
        self.contacts: int | None = None  # None until the simulator shows that it can tell
        self._simulator = simulator
        self._protocol = protocol
        self._witness = witness
        self._path = [start]
        self._free_climbs = 0

    @property
    def path(self) -> Sequence[Pose]:
        return self._path

    @property
    def actions(self) -> int:
        return len(self._path) - 1

    @property
    def actions_left(self) -> int:
        return self._protocol.budget - (self.actions - self._free_climbs)

    @property
    def trajectory(self) -> Trajectory:
        return np.array([(*pose.position, pose.yaw) for pose in self._path], dtype=np.float64)

    def look(self, turns: Sequence[float]) -> list[View]:
        return self._counted(self._simulator.look(turns))

    def look_tilted(self, turns: Sequence[float], pitch: float) -> list[View]:
        return self._counted(look_tilted(self._simulator, turns, pitch))

    def _counted(self, views: list[View]) -> list[View]:
        if views and self._witness:
            self._witness(views[0])
        self.views += len(views)
        return views

    def act(self, action: Action) -> None:
        if self.admit:
            self.admit("actions")
        if self.ending is not None:
            raise RuntimeError(f"The flight has ended ({self.ending}), so no action can follow.")
        action = Action(action)
        if action is Action.STOP:
            self._path.append(self._path[-1])
            self.ending = "stop"
            return
        step = self._simulator.step(action)
        if self._is_free(action):
            self._free_climbs += 1
        self._path.append(step.pose)
        if step.contact is not None:
            self.contacts = (self.contacts or 0) + step.contact
        touched = step.contact and self._protocol.contact_fails
        if touched or (step.collided and self._protocol.collision_ends_flight):
            self.ending = "collision"
        elif self.actions_left <= 0:
            self.ending = "budget"

    def _is_free(self, action: Action) -> bool:
        taking_off = action is Action.UP and self._free_climbs == self.actions
        return self._protocol.free_take_off and taking_off and self.actions < MOST_FREE_CLIMBS
