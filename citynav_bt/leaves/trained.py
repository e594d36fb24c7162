"""Leaves that hand the drone, or the choice of a waypoint, to a trained network."""

import math
import operator
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar, Self

from pydantic import Field, JsonValue, model_validator

from citynav_bt.geometry import STEP_M, Action, as_position, ground_distance
from citynav_bt.leaves.leaf import (
    RUNNING,
    Agent,
    Leaf,
    LeafArgs,
    Outcome,
    Reads,
    Writes,
    failure,
    success,
)
from citynav_bt.models.policies.observation import Policy, PolicyFactory, observation_of
from citynav_bt.models.roles import device_of
from citynav_bt.planning.oroi import Oroi
from citynav_bt.planning.route import Route, Visit


class RunPolicy(Leaf):
    """Makes a trained or plugged-in policy's action each tick, and succeeds when that is a stop.

    It leaves the stop itself to the tree. A policy that is interrupted goes on where it was.
    """

    class Args(LeafArgs):
        weights: str | None = Field(
            None, min_length=1, description="A file from `citynav train policy`."
        )
        policy: str | None = Field(
            None, min_length=1, description="Or a name in a plug-in's `POLICIES`."
        )
        options: dict[str, JsonValue] = Field({}, description="Keywords for that plug-in's policy.")
        instruction: str | None = Field(
            None, min_length=1, description="What the policy is told. Left out, the episode's."
        )

        @model_validator(mode="after")
        def _names_one_policy(self) -> Self:
            if (self.weights is None) == (self.policy is None):
                raise ValueError("it flies one policy. Give either 'weights' or 'policy'")
            if self.options and self.weights:
                raise ValueError("'options' are for a plug-in's policy. Leave them out")
            return self

    is_motion = True
    plugged_in: ClassVar[Mapping[str, PolicyFactory]] = {}

    _policy: Policy | None = None
    _action = Action.STOP
    _asked_at = 0  # the path's length then. An action that a budget refused is not asked for twice

    def step(self, agent: Agent) -> Outcome:
        if self._policy is None:
            self._policy, self._asked_at = self._new_policy(agent), 0
        if self._asked_at != len(agent.drone.path):
            (view,) = agent.look()
            seen = observation_of(view, agent.pose, self.args.instruction or agent.instruction)
            self._action = Action(operator.index(self._policy.act(seen)))
            self._asked_at = len(agent.drone.path)
        if self._action is Action.STOP:
            self._policy = None
            return success("the policy chose to stop")
        agent.act(self._action)
        return RUNNING

    def _new_policy(self, agent: Agent) -> Policy:
        if self.args.policy:
            return self.plugged_in[self.args.policy](agent.rng, **self.args.options)
        from citynav_bt.models.policies.trained import load_policy  # it imports torch

        return load_policy(Path(str(self.args.weights)).expanduser(), device_of(agent.models))


class PredictWaypoint(Leaf):
    """Takes a panorama, and plans a route to the predicted waypoint that is nearest the OROI."""

    class Args(LeafArgs):
        weights: str = Field(
            "policies/waypoints.safetensors",
            min_length=1,
            description="A file from `citynav train waypoints`.",
        )
        proposals: int = Field(5, ge=1, le=100, description="How many to choose among.")

    oroi = Reads(Oroi)
    route = Writes(Route)

    def step(self, agent: Agent) -> Outcome:
        from citynav_bt.models.policies.waypoints import TURNS, load_predictor  # it imports torch

        predictor = load_predictor(Path(self.args.weights).expanduser(), device_of(agent.models))
        oroi = self.oroi
        proposals = predictor.propose(agent.pose, agent.look(TURNS), self.args.proposals)
        here = agent.pose.position
        flyable = [each for each in map(as_position, proposals) if math.dist(each, here) >= STEP_M]
        if not flyable:
            return failure("every proposal is nearer than one step")
        waypoint = min(flyable, key=lambda each: math.dist(each, oroi.position))
        visits = () if oroi.landmark is None else (Visit(oroi.landmark, oroi.position),)
        self.route = Route((waypoint,), visits)
        range_m = ground_distance(here, waypoint)
        return success(f"{range_m:.0f} m, to the proposal nearest '{oroi.phrase}'")
