"""Leaves that keep track of which landmarks are behind the drone."""

from pydantic import Field, PositiveFloat

from citynav_bt.geometry import ground_distance
from citynav_bt.leaves.agent import Agent
from citynav_bt.leaves.leaf import (
    SUCCESS,
    Condition,
    Leaf,
    LeafArgs,
    Outcome,
    Reads,
    Updates,
    failure,
    success,
)
from citynav_bt.planning.landmark import Landmarks
from citynav_bt.planning.route import Route


class AdvanceLandmarks(Leaf):
    """Moves progress past the last of the route's landmarks that the drone came near."""

    class Args(LeafArgs):
        within_m: PositiveFloat = Field(12, description="How near, over the ground.")

    route = Reads(Route)
    progress = Updates(int)

    _checked = 0  # the row of the drone's path at which the last route ended

    def step(self, agent: Agent) -> Outcome:
        flown = agent.drone.path[self._checked :]
        self._checked += len(flown) - 1
        reached = [
            visit.landmark
            for visit in self.route.visits
            if min(ground_distance(pose.position, visit.position) for pose in flown)
            <= self.args.within_m
        ]
        if not reached or max(reached) < self.progress:
            return success("no landmark was reached")
        self.progress = max(reached) + 1
        return success(f"reached landmark {self.progress}")


class AllLandmarksReached(Condition):
    """Succeeds when no landmark is left."""

    landmarks = Reads(Landmarks)
    progress = Reads(int)

    def step(self, agent: Agent) -> Outcome:
        if self.progress >= len(self.landmarks):
            return SUCCESS
        return failure(f"{self.progress} of {len(self.landmarks)} reached")
