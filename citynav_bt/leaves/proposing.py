"""Leaves that weigh the hypotheses along streets against those through the air."""

import math
from dataclasses import replace

from pydantic import Field, FiniteFloat, NonNegativeFloat, PositiveFloat
from scipy.special import expit

from citynav_bt.belief.guesses import Belief
from citynav_bt.belief.partial_map import StreetBelief
from citynav_bt.belief.roads import is_road
from citynav_bt.belief.street_plans import StreetOdds, clue_counts, landmarks_passed
from citynav_bt.instruction.plan import Plan
from citynav_bt.leaves.leaf import (
    SUCCESS,
    Agent,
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


class WeighClues(Leaf):
    """Sets the odds, before anything is seen, that the plan keeps to the streets."""

    class Args(LeafArgs):
        base: FiniteFloat = Field(-2, description="The log odds, to which each clue adds.")
        lights: FiniteFloat = Field(3, description="For each light that the plan goes to.")
        names: FiniteFloat = Field(1.5, description="For each proper name.")
        junctions: FiniteFloat = Field(0.6, description="For each junction or count of blocks.")
        things: FiniteFloat = Field(-0.6, description="For each nameless thing that it goes to.")
        heights: FiniteFloat = Field(-3, description="For each climb, landing or place overhead.")
        address: FiniteFloat = Field(4, description="For having both a name and a junction.")
        no_street: FiniteFloat = Field(-20, description="For no light, name, junction or road.")

    plan = Reads(Plan)
    belief = Reads(Belief)
    street_odds = Writes(StreetOdds)
    by_streets = Writes(bool)

    def step(self, agent: Agent) -> Outcome:
        counts = clue_counts(self.plan, is_road)
        added = sum(getattr(self.args, clue) * count for clue, count in counts.items())
        self.street_odds = odds = StreetOdds(self.args.base + added, self.belief.support)
        self.by_streets = odds.total >= 0 and bool(self.belief.guesses)
        return success(repr(odds))


class MayGoByStreets(Condition):
    """Succeeds when hypotheses along streets lead, or are likely enough to be worth proposing."""

    class Args(LeafArgs):
        min_chance: float = Field(
            0.05, gt=0, le=1, description="By the words, and by how those through the air fare."
        )

    belief = Reads(Belief)
    street_odds = Reads(StreetOdds)
    by_streets = Reads(bool)

    def step(self, agent: Agent) -> Outcome:
        odds = self.street_odds
        chance = expit(odds.words - (self.belief.support - odds.air_unseen))
        if self.by_streets or chance >= self.args.min_chance:
            return SUCCESS
        return failure(f"streets have a chance of {chance:.0%}")


class WeighProposals(Leaf):
    """Succeeds when the hypotheses along streets outweigh those through the air, on all seen.

    Where they lose the lead, the landmarks that the drone has come by count as reached.
    """

    class Args(LeafArgs):
        margin: NonNegativeFloat = Field(
            3, description="The log odds by which the others must win, for a change of course."
        )
        passed_m: PositiveFloat = Field(25, description="A place that it came this near is passed.")

    belief = Reads(Belief)
    street_belief = Reads(StreetBelief | None, default=None)
    street_odds = Updates(StreetOdds)
    by_streets = Updates(bool)
    progress = Updates(int)

    def step(self, agent: Agent) -> Outcome:
        args, led = self.args, self.by_streets
        self.street_odds = odds = replace(
            self.street_odds,
            streets=self.street_belief.support if self.street_belief else -math.inf,
            air=self.belief.support - self.street_odds.air_unseen,
        )
        self.by_streets = odds.total >= (-args.margin if led else args.margin)
        if self.by_streets:
            return success(repr(odds))
        if led:
            passed = landmarks_passed(self.belief, agent.drone.path, args.passed_m)
            self.progress = max(self.progress, passed)
        return failure(repr(odds))


class IsOnStreets(Condition):
    """Succeeds while hypotheses along streets lead. They hold all the plan's steps."""

    by_streets = Reads(bool, default=False)

    def step(self, agent: Agent) -> Outcome:
        return SUCCESS if self.by_streets else failure("hypotheses through the air lead")
