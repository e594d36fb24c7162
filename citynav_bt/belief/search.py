"""The search for where a plan lies on all that the camera has shown.

A hypothesis keeps to the streets for its first steps, which may be none or all, and flies the rest
through the air. The two are proposed in their own ways. The weight of each counts from what it
would be with nothing seen, so that it does not matter how many were made. The belief holds them
all, in proportion to their weights.
"""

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
from citynav_bt.belief.step_words import legs_in, street_priors
from citynav_bt.belief.stories import Stories, Told, pooled
from citynav_bt.belief.street_stories import street_stories, with_hindsight
from citynav_bt.belief.whereabouts import STORIES
from citynav_bt.geometry import Pose
from citynav_bt.instruction.plan import Plan


@dataclass(frozen=True, eq=False)
class _Tried:
    """The hypotheses that keep to the streets for some of the plan's first steps."""

    steps: int
    weight: float  # its log
    stories: Stories
    layers: Sequence[Layer] = ()  # of those steps


@dataclass(frozen=True)
class Search:
    """One plan's search. With no `streets`, every step goes through the air."""

    plan: Plan
    start: Pose
    score: Score
    seed: int
    streets: StreetOptions | None = None
    scale: Scale = Scale()  # noqa: RUF009 (it is frozen)
    stories: int = STORIES

    def belief(self, street_steps: int | None = None) -> Belief:
        """Return the belief about every leg. `street_steps` is what the last belief had."""
        priors = {steps: it for steps, it in self._priors.items() if self._can_propose(steps)}
        if self.streets and street_steps in priors:
            priors[street_steps] += self.streets.margin
        tried = self._likeliest(priors)
        leading, told = tried[0], tried[0].stories.told
        legs = self._legs_in(leading.steps)
        if self._laid:
            shares = softmax([each.weight for each in tried])
            told = pooled([each.stories.told for each in tried], shares)
        return replace(
            belief_of(self.score, told),
            street_steps=leading.steps,
            street_legs=legs,
            ends_on_streets=0 < leading.steps == len(self.plan.steps) and legs == len(told),
            street_chances=self._street_chances(leading),
            streets=self._laid.belief(leading.layers) if self._laid and leading.layers else None,
        )

    def _likeliest(self, priors: dict[int, float]) -> list[_Tried]:
        """Try the numbers of steps along streets that may lead, and return them best first."""
        if self.streets is None:
            return [self._tried(0, priors[0])]
        laid = self._laid
        hopes = {
            steps: prior + (laid.roughly_gained(steps) if laid and steps else 0.0)
            for steps, prior in priors.items()
        }
        first, *others = sorted(hopes, key=lambda steps: -hopes[steps])
        tried = [self._tried(first, priors[first])]
        for steps in others[: self.streets.rivals]:
            if hopes[steps] + self.streets.rival_depth > max(each.weight for each in tried):
                tried.append(self._tried(steps, priors[steps]))
        return sorted(tried, key=lambda each: -each.weight)

    def _can_propose(self, steps: int) -> bool:
        """Until streets are charted, any number of steps may keep to them."""
        if not steps or self.score.sights.chart is None:
            return True
        return self._laid is not None and self._laid.moves_in(steps)

    def _tried(self, steps: int, prior: float) -> _Tried:
        legs = self._legs_in(steps)
        if not (steps and self._laid):  # those through the air stand in for any not yet proposed
            return _Tried(steps, prior + sum(self._all_by_air.supports[legs:]), self._all_by_air)
        layers, gained = self._laid.ending_after(steps)
        ways, rng = self._laid.search.ways, np.random.default_rng(self.seed)
        begun = street_stories(layers, ways, self.score, legs, self.stories, rng)
        stories = self._by_air(begun)
        if legs < len(self.score.legs):
            kept = stories.told[legs - 1]
            layers[-1] = with_hindsight(layers[-1], ways, begun[-1].spots, kept.spots)
        return _Tried(steps, prior + gained + sum(stories.supports), stories, layers)

    def _street_chances(self, leading: _Tried) -> tuple[float, ...]:
        """Return each leg's chance of keeping to streets, if they should turn out as expected."""
        supports = leading.stories.supports
        priors = {steps: it for steps, it in self._priors.items() if steps >= leading.steps}
        counts = np.array([self._legs_in(steps) for steps in priors])
        gains = [sum(supports[count:]) for count in counts]
        chances = softmax(np.add(list(priors.values()), gains))
        return tuple(float(chances[counts > leg].sum()) for leg in range(len(supports)))

    def _by_air(self, begun: Sequence[Told] = ()) -> Stories:
        search = air_search(self.start, self.score, self.scale, self.seed, self.stories)
        return search.stories(begun)

    def _legs_in(self, steps: int) -> int:
        return legs_in(self.score.legs, steps)

    @cached_property
    def _all_by_air(self) -> Stories:
        return self._by_air()

    @cached_property
    def _priors(self) -> dict[int, float]:
        """By the number of steps along streets, the weight that the words alone give."""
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
