"""The leaf that ends a flight on the ground or on a roof."""

import math
from contextlib import suppress

from pydantic import Field, NonNegativeFloat

from citynav_bt.belief.guesses import Belief
from citynav_bt.instruction.plan import NO_PLAN, Plan
from citynav_bt.leaves.leaf import Agent, Outcome, Reads, success
from citynav_bt.leaves.motion import Motion, MotionArgs
from citynav_bt.planning.landing import landing_place
from citynav_bt.planning.manoeuvres import Actions, BlockedError, Manoeuvres
from citynav_bt.sim.simulator import CannotTiltError
from citynav_bt.tree.leaf import Status


class Land(Motion):
    """Descends to just above the surface seen below, if the instruction ends with a landing.

    By a landmark, it first moves off a tree or the wrong roof, if the camera can look down.
    Where it cannot land it says so, and still succeeds, so that the flight stops.
    """

    class Args(MotionArgs):
        within_m: NonNegativeFloat = Field(
            10, le=100, description="How far it may move, to a level place."
        )

    plan = Reads(Plan, default=NO_PLAN)
    belief = Reads(Belief, default=Belief(()))

    def step(self, agent: Agent) -> Outcome:
        if not self.plan.lands:
            return success("the instruction asks for no landing")
        outcome = super().step(agent)
        if outcome.status is not Status.FAILURE:
            return outcome
        agent.count("not_landed")
        return success(f"it did not land: {outcome.reason}")

    def actions(self, agent: Agent, move: Manoeuvres) -> Actions:
        with suppress(CannotTiltError, BlockedError):
            yield from self._to_a_level_place(agent, move)
        yield from move.touch_down()

    def _to_a_level_place(self, agent: Agent, move: Manoeuvres) -> Actions:
        moves = [index for index, step in enumerate(self.plan.steps) if step.do == "go"]
        guess = next((it for it in self.belief.guesses[-1:] if [it.leg.index] == moves[-1:]), None)
        if guess is None or not (guess.leg.is_a_thing and guess.suspects):
            return
        place, track = guess.leg.place, guess.suspects[0].track
        surface_z = None
        if place.relation in ("on", "over"):
            surface_z = track.top_z
        elif place.relation or place.side:
            surface_z = track.top_z + track.height_m
        (below,) = agent.drone.look_tilted([0.0], -math.pi / 2)
        move.obstacles.add(below)
        there = landing_place(below, agent.pose, self.args.within_m, surface_z)
        if there != agent.pose:
            yield from move.face(agent.pose.yaw + agent.pose.bearing_to(there.position))
            yield from move.fly_level([there.position])
