"""Leaves that move the drone, one action a tick."""

from pydantic import Field, NonNegativeFloat

from citynav_bt.geometry import Action
from citynav_bt.leaves.agent import Agent
from citynav_bt.leaves.leaf import RUNNING, SUCCESS, Leaf, LeafArgs, Outcome, Reads
from citynav_bt.planning.pilot import Pilot, level_with
from citynav_bt.planning.route import Route


class TakeOff(Leaf):
    """Climbs to a height above the start."""

    class Args(LeafArgs):
        height_m: NonNegativeFloat = Field(10, description="How far above the start.")

    def step(self, agent: Agent) -> Outcome:
        if level_with(agent.pose, agent.start.z - self.args.height_m) is not Action.UP:
            return SUCCESS
        agent.act(Action.UP)
        return RUNNING


class FlyToWaypoint(Leaf):
    """Flies the route, and takes up a new one at once if a guard rewrites it."""

    route = Reads(Route)

    def start(self, agent: Agent) -> None:
        self._flying = self.route
        self._pilot = Pilot(agent.pose.position, self.route.waypoints)

    def step(self, agent: Agent) -> Outcome:
        if self.route is not self._flying:
            self.start(agent)
        action = self._pilot.next_action(agent.pose)
        if action is None:
            return SUCCESS
        agent.act(action)
        return RUNNING


class Stop(Leaf):
    """Declares that the drone has arrived, which ends the episode."""

    def start(self, agent: Agent) -> None:
        self._stopped = False

    def step(self, agent: Agent) -> Outcome:
        if self._stopped:
            return SUCCESS
        self._stopped = True
        agent.act(Action.STOP)
        return RUNNING
