"""Leaves that move the drone, one action a tick."""

import math

from pydantic import Field, NonNegativeFloat

from citynav_bt.belief.guesses import Belief
from citynav_bt.belief.legs import keep_to_streets, legs_of
from citynav_bt.belief.roads import is_road
from citynav_bt.geometry import Action
from citynav_bt.instruction.heights import height_after, opens_downward, take_off_steps
from citynav_bt.instruction.plan import NO_PLAN, Plan
from citynav_bt.leaves.agent import Agent
from citynav_bt.leaves.leaf import RUNNING, SUCCESS, Leaf, LeafArgs, Outcome, Reads, Writes
from citynav_bt.memory.streets import StreetMap
from citynav_bt.perception.coverage import ground_under
from citynav_bt.planning.landmark import Landmarks
from citynav_bt.planning.pilot import Pilot, level_with
from citynav_bt.planning.route import Route

OFF_THE_GROUND_M = 2.0
ALOFT_M = 3.0
LOWEST_ROOF_M = 4.0  # a smaller drop may be a slope


class TakeOff(Leaf):
    """Climbs to a height above the start, or to the one that the plan opens with.

    A plan's heights count from the ground, for which a start in the air takes four views. A plan
    that has nothing to find, and no climb, stays level.
    """

    class Args(LeafArgs):
        height_m: NonNegativeFloat | None = Field(
            10, description="How far above the start. With `null`, the plan says."
        )
        unstated_m: NonNegativeFloat = Field(
            26, description="How far above the ground, where it is left to a plan that gives none."
        )
        street_m: NonNegativeFloat = Field(8, description="The same along streets, seen or mapped.")
        over_streets_m: NonNegativeFloat = Field(
            20, description="The same through the air, for a plan that goes by roads or blocks."
        )

    is_motion = True

    plan = Reads(Plan, default=NO_PLAN)
    landmarks = Reads(Landmarks | None, default=None)
    belief = Reads(Belief, default=Belief(()))
    ground_z = Writes(float | None)

    def start(self, agent: Agent) -> None:
        if self.args.height_m is not None:
            self.ground_z, self._z = None, agent.start.z - self.args.height_m
        elif isinstance(agent.memory, StreetMap):
            self.ground_z, self._z = 0.0, self._plans_z(agent, 0.0, self.args.street_m)
        else:
            self.ground_z = ground_z = self._ground_z(agent)
            self._z = self._plans_z(agent, ground_z, self._unstated_m())

    def step(self, agent: Agent) -> Outcome:
        if level_with(agent.pose, self._z) is not Action.UP:
            return SUCCESS
        agent.act(Action.UP)
        return RUNNING

    def _ground_z(self, agent: Agent) -> float:
        """From high up, all that lies ahead may be roofs, so it looks round for lower ground."""
        ahead_z = ground_under(agent.look()[0])
        if ahead_z - agent.pose.z < ALOFT_M:
            return ahead_z
        lowest_z = max(map(ground_under, agent.look([math.pi / 2, math.pi, -math.pi / 2])))
        return lowest_z if lowest_z - ahead_z > LOWEST_ROOF_M else ahead_z

    def _unstated_m(self) -> float:
        if self.belief.keeps_to_streets(0):
            return self.args.street_m
        if keep_to_streets(legs_of(self.plan, is_road)):
            return self.args.over_streets_m
        climbs = any(step.do == "climb" for step in take_off_steps(self.plan, 0.0))
        return self.args.unstated_m if climbs or self.landmarks != () else OFF_THE_GROUND_M

    def _plans_z(self, agent: Agent, ground_z: float, unstated_m: float) -> float:
        height_m = ground_z - agent.start.z
        if opens_downward(self.plan, height_m):
            return agent.start.z
        stated_m = height_after(take_off_steps(self.plan, height_m), height_m)
        return ground_z - (unstated_m if stated_m is None else stated_m)


class FlyToWaypoint(Leaf):
    """Flies the route, and takes up a new one at once if a guard rewrites it."""

    is_motion = True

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

    is_motion = True

    def start(self, agent: Agent) -> None:
        self._stopped = False

    def step(self, agent: Agent) -> Outcome:
        if self._stopped:
            return SUCCESS
        self._stopped = True
        agent.act(Action.STOP)
        return RUNNING
