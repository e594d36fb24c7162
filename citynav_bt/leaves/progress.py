"""Leaves that keep track of which landmarks are behind the drone."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from citynav_bt.belief.guesses import Belief, Guess
from citynav_bt.geometry import Pose, Position, ground_distance
from citynav_bt.instruction.plan import JUNCTION
from citynav_bt.leaves.agent import Agent
from citynav_bt.leaves.leaf import (
    SUCCESS,
    Condition,
    Leaf,
    LeafArgs,
    Outcome,
    Reads,
    Updates,
    Writes,
    failure,
    success,
)
from citynav_bt.planning.landmark import Landmarks
from citynav_bt.planning.places import Place
from citynav_bt.planning.route import Route


def _nearest_m(path: Sequence[Pose], position: Position) -> float:
    return min(ground_distance(pose.position, position) for pose in path)


def _missed_m(path: Sequence[Pose], guess: Guess) -> float:
    """Return how near a path came to a landmark's likeliest object, or to the spot said by it."""
    suspect = guess.suspects[0]
    if guess.leg.place.relation:
        return _nearest_m(path, (*suspect.placement.path[-1], 0.0))
    return float(suspect.track.extent.gaps_m(np.array([(it.x, it.y) for it in path])).min())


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
            if _nearest_m(flown, visit.spot or visit.position) <= self.args.within_m
        ]
        if not reached or max(reached) < self.progress:
            return success("no landmark was reached")
        self.progress = max(reached) + 1
        return success(f"reached landmark {self.progress}")


class Reconsider(Leaf):
    """Moves progress back to a landmark that is now believed to stand where the drone has not been.

    It goes back for each landmark once at most, and for no junction but the last.
    """

    class Args(LeafArgs):
        min_chance: float = Field(0.4, gt=0, le=1, description="The belief in the other object.")
        min_likeness: float = Field(
            0.8, gt=0, le=1, description="How well a thing must fit its words."
        )
        passed_m: PositiveFloat = Field(20, description="A place that it came this near is passed.")
        reserve: PositiveInt = Field(200, description="With fewer actions left, it goes on.")

    belief = Reads(Belief)
    progress = Updates(int)

    def __init__(self) -> None:
        self._gone_back_to: set[int] = set()

    def step(self, agent: Agent) -> Outcome:
        for landmark, guess in enumerate(self.belief.guesses[: self.progress]):
            is_last_junction = guess.leg.aim == "junction" and landmark == self.progress - 1
            may_return = guess.leg.aim in ("reached", "passed") or is_last_junction
            if landmark in self._gone_back_to or not may_return:
                continue
            if guess.best_chance < self.args.min_chance:
                continue
            suspect = guess.suspects[0]
            if guess.leg.is_a_thing and suspect.track.chance < self.args.min_likeness:
                continue
            missed_m = _missed_m(agent.drone.path, guess)
            if missed_m > self.args.passed_m and agent.drone.actions_left >= self.args.reserve:
                self._gone_back_to.add(landmark)
                self.progress = landmark
                return success(f"back to {suspect!r}")
        return SUCCESS


class AllLandmarksReached(Condition):
    """Succeeds when no landmark is left."""

    landmarks = Reads(Landmarks)
    progress = Reads(int)

    def step(self, agent: Agent) -> Outcome:
        if self.progress >= len(self.landmarks):
            return SUCCESS
        return failure(f"{self.progress} of {len(self.landmarks)} reached")


class SeeksJunction(Condition):
    """Succeeds when the next landmark is a junction."""

    landmarks = Reads(Landmarks)
    progress = Reads(int)

    def step(self, agent: Agent) -> Outcome:
        phrases = [landmark.phrase for landmark in self.landmarks[self.progress :]]
        return SUCCESS if phrases[:1] == [JUNCTION] else failure("the next landmark is no junction")


class HasStalled(Condition):
    """Succeeds when it has seen no landmark reached for some actions, and then counts afresh.

    It writes `last_sure`: where the drone was when it last saw progress, or else the start.
    """

    class Args(LeafArgs):
        actions: PositiveInt = Field(60, description="How many.")

    progress = Reads(int)
    last_sure = Writes(Place)

    _most_progress = 0
    _sure_row = 0
    _since_row: int | None = 0

    def step(self, agent: Agent) -> Outcome:
        row = len(agent.drone.path) - 1
        if self.progress > self._most_progress:
            self._most_progress, self._sure_row, self._since_row = self.progress, row, row
        if self._since_row is None:  # the way back is not counted
            self._since_row = row
        reason = f"{row - self._since_row} actions with no progress"
        if row - self._since_row < self.args.actions:
            return failure(reason)
        self._since_row = None
        self.last_sure = Place(agent.drone.path[self._sure_row].position)
        return success(reason)
