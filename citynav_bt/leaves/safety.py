"""Leaves that keep the drone off the walls and the ground."""

from dataclasses import replace

from pydantic import Field, PositiveFloat

from citynav_bt.instruction.plan import NO_PLAN, Plan
from citynav_bt.leaves.agent import Agent
from citynav_bt.leaves.leaf import (
    SUCCESS,
    Leaf,
    LeafArgs,
    Outcome,
    Reads,
    Updates,
    failure,
    success,
)
from citynav_bt.leaves.motion import Motion, MotionArgs
from citynav_bt.perception import Scene
from citynav_bt.perception.obstacles import Obstacles
from citynav_bt.planning.guard import Guard
from citynav_bt.planning.manoeuvres import Actions, Manoeuvres
from citynav_bt.planning.route import Route
from citynav_bt.tree.leaf import Status


class AvoidObstacles(Leaf):
    """Guards a flight: looks before any step into unseen air, and reroutes over or round things.

    Put it before `FlyToWaypoint` in a `ReactiveSequence`. It fails where it finds no way.
    """

    class Args(LeafArgs):
        clearance_m: PositiveFloat = Field(2.0, description="The nearest a step may pass a thing.")

    scene = Reads(Scene | None, default=None)
    route = Updates(Route)
    obstacles = Updates(Obstacles, default=None)

    _guarded: Route | None = None
    _scene_added: Scene | None = None

    def step(self, agent: Agent) -> Outcome:
        obstacles = self.obstacles = self.obstacles or Obstacles()
        if self.scene is not None and self.scene is not self._scene_added:
            self._scene_added = self.scene
            for view in self.scene.views:
                obstacles.add(view)
        if self.route is not self._guarded:
            self._guarded = self.route  # its pilot flies as FlyToWaypoint's will
            self._guard = Guard(agent.pose, self.route.waypoints, obstacles, self.args.clearance_m)

        is_clear = self._guard.clears_next_step(agent.pose, lambda: agent.look()[0])
        rerouted = self._guard.waypoints is not self.route.waypoints
        if rerouted:
            self.route = self._guarded = replace(self.route, waypoints=self._guard.waypoints)
        if not is_clear:
            return failure("no clear way over or round")
        return success("rerouted") if rerouted else SUCCESS


class Land(Motion):
    """Descends to just above the surface seen below, if the instruction ends with a landing."""

    class Args(MotionArgs):
        clearance_m: PositiveFloat = Field(2.0, description="The nearest to come to anything.")

    plan = Reads(Plan, default=NO_PLAN)

    def step(self, agent: Agent) -> Outcome:
        if not self.plan.lands:
            return success("the instruction asks for no landing")
        outcome = super().step(agent)
        return success(outcome.reason) if outcome.status is Status.FAILURE else outcome

    def actions(self, agent: Agent, move: Manoeuvres) -> Actions:
        yield from move.touch_down()
