"""Leaves that weigh the hypotheses along streets against those through the air."""

import math
from dataclasses import replace
from pathlib import Path

from pydantic import Field, NonNegativeFloat, PositiveFloat
from scipy.special import expit, logit

from citynav_bt.belief.guesses import Belief
from citynav_bt.belief.partial_map import StreetBelief
from citynav_bt.belief.roads import is_road
from citynav_bt.belief.step_words import (
    ALONG_STREETS,
    THROUGH_THE_AIR,
    speaks_of_streets,
    words_score,
)
from citynav_bt.belief.street_plans import StreetOdds, landmarks_passed
from citynav_bt.calibration import read_calibration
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
    """Scores the plan's words along streets and through the air, before anything is seen."""

    class Args(LeafArgs):
        street_chance: float = Field(
            0.3, gt=0, lt=1, description="That a plan keeps to the streets, whatever it says."
        )

    plan = Reads(Plan)
    belief = Reads(Belief)
    calibration = Reads(Path | None, default=None)
    street_odds = Writes(StreetOdds)
    by_streets = Writes(bool)

    def step(self, agent: Agent) -> Outcome:
        named = read_calibration(self.calibration).named
        streets, air = (
            words_score(self.plan, is_road, named[way]) for way in (ALONG_STREETS, THROUGH_THE_AIR)
        )
        words = float(logit(self.args.street_chance)) + streets - air
        if not speaks_of_streets(self.plan, is_road):
            words = -math.inf  # none is proposed
        self.street_odds = odds = StreetOdds(words, self.belief.support)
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
