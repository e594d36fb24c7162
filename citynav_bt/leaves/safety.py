"""The leaf that keeps the drone off the walls."""

from dataclasses import replace

from pydantic import Field, PositiveFloat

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
from citynav_bt.perception import Scene
from citynav_bt.perception.obstacles import Obstacles
from citynav_bt.planning.guard import Guard
from citynav_bt.planning.route import Route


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
