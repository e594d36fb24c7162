"""The search for where a plan lies on all that the camera has shown.

A hypothesis keeps to the streets for its first legs, which may be none or all, and flies the rest
through the air. The two are proposed in their own ways. One score weighs them, and the weight of
each counts from what it would be with nothing seen, so that it does not matter how many were made.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import softmax

from citynav_bt.belief.air_search import Scale, air_search
from citynav_bt.belief.guesses import Belief
from citynav_bt.belief.guessing import belief_of
from citynav_bt.belief.lattice import Layer
from citynav_bt.belief.roads import is_road
from citynav_bt.belief.score import Score
from citynav_bt.belief.seen_streets import Laid, StreetOptions
from citynav_bt.belief.step_words import steps_of, street_priors
from citynav_bt.belief.stories import Stories, Told
from citynav_bt.belief.street_stories import street_stories, with_hindsight
from citynav_bt.belief.whereabouts import STORIES
from citynav_bt.geometry import Pose
from citynav_bt.instruction.plan import Plan

MOST_GAINED = 12.0  # by leaving the streets. Hypotheses that are further behind are not made
MOST_TRIED = 4  # numbers of legs along streets


@dataclass(frozen=True, eq=False)
class _Tried:
    legs: int  # along streets
    stories: Stories
    gained: float  # by all that has been seen
    layers: Sequence[Layer] = ()  # of those legs


@dataclass(frozen=True)
class Search:
    """One plan's search. With no `streets`, every leg goes through the air."""

    plan: Plan
    start: Pose
    score: Score
    seed: int
    streets: StreetOptions | None = None
    scale: Scale = Scale()  # noqa: RUF009 (it is frozen)
    stories: int = STORIES

    def belief(self, street_legs: int | None = None) -> Belief:
        """Return the belief about every leg. `street_legs` is what the last belief had."""
        weights = {legs: it for legs, it in self._priors.items() if self._can_propose(legs)}
        if self.streets and street_legs in weights:
            weights[street_legs] += self.streets.margin
        hopes = {legs: weight + self._roughly_gained(legs) for legs, weight in weights.items()}
        best, leading = -math.inf, None
        for legs in sorted(hopes, key=lambda legs: -hopes[legs])[:MOST_TRIED]:
            if hopes[legs] + MOST_GAINED * (legs < len(self.score.legs)) > best:
                tried = self._tried(legs)
                if (weight := weights[legs] + tried.gained) > best:
                    best, leading = weight, tried
        assert leading is not None
        return self._belief_in(leading)

    def _can_propose(self, legs: int) -> bool:
        """Until streets are charted, any number of legs may keep to them."""
        if not legs or self.score.sights.chart is None:
            return True
        return self._laid is not None and self._laid.moves_in(self._steps(legs))

    def _roughly_gained(self, legs: int) -> float:
        return self._laid.roughly_gained(self._steps(legs)) if legs and self._laid else 0.0

    def _tried(self, legs: int) -> _Tried:
        """Return the hypotheses that keep to the streets for some legs."""
        if not (legs and self._laid):  # those through the air stand in for any not yet proposed
            return _Tried(legs, self._all_by_air, sum(self._all_by_air.supports[legs:]))
        layers, gained = self._laid.ending_after(self._steps(legs))
        rng = np.random.default_rng(self.seed)
        begun = street_stories(layers, self._laid.search.ways, self.score, legs, self.stories, rng)
        stories = self._by_air(begun)
        if legs < len(self.score.legs):
            ways, kept = self._laid.search.ways, stories.told[legs - 1]
            layers[-1] = with_hindsight(layers[-1], ways, begun[-1].spots, kept.spots)
        return _Tried(legs, stories, gained + sum(stories.supports), layers)

    def _belief_in(self, tried: _Tried) -> Belief:
        supports = tried.stories.supports
        later = [legs for legs in self._priors if legs >= tried.legs]
        chances = softmax([self._priors[legs] + sum(supports[legs:]) for legs in later])
        return replace(
            belief_of(self.score, tried.stories.told),
            street_legs=tried.legs,
            street_chances=tuple(chances @ np.greater.outer(later, range(len(supports)))),
            streets=self._laid.belief(tried.layers) if self._laid and tried.layers else None,
        )

    def _by_air(self, begun: Sequence[Told] = ()) -> Stories:
        search = air_search(self.start, self.score, self.scale, self.seed, self.stories)
        return search.stories(begun)

    def _steps(self, legs: int) -> int:
        return len(steps_of(self.plan, self.score.legs, legs).steps)

    @cached_property
    def _all_by_air(self) -> Stories:
        return self._by_air()

    @cached_property
    def _priors(self) -> dict[int, float]:
        """By the number of legs along streets, the weight that the words alone give."""
        if self.streets is None:
            return {0: 0.0}
        chances = self.streets.street_chance, self.streets.leaving_chance
        named = self.score.calibration.named
        return street_priors(self.plan, self.score.legs, is_road, named, *chances)

    @cached_property
    def _laid(self) -> Laid | None:
        chart = self.score.sights.chart
        if self.streets is None or chart is None or chart.streets is None:
            return None
        return Laid(self.plan, self.start, chart.streets, chart.options, self.score, self.streets)
