"""Leaves that do what a plan asks for on reaching a landmark."""

import math

from pydantic import Field, PositiveFloat

from citynav_bt.belief.guesses import Belief, Guess
from citynav_bt.geometry import ground_distance
from citynav_bt.instruction.agreement import same_phrase
from citynav_bt.instruction.heights import height_told
from citynav_bt.instruction.plan import Plan, Step
from citynav_bt.leaves.leaf import (
    SUCCESS,
    Agent,
    Condition,
    Leaf,
    LeafArgs,
    Outcome,
    Reads,
    Updates,
    failure,
    success,
)
from citynav_bt.leaves.motion import Motion, MotionArgs
from citynav_bt.perception import ObjectMap, perceive
from citynav_bt.perception.objects import judge_crops
from citynav_bt.planning.manoeuvres import Actions, Manoeuvres
from citynav_bt.planning.stated import steps_due

CROPS_FOR_A_LEVEL = 3


class HasArrived(Condition):
    """Succeeds when a landmark other than the last has been reached since it was last asked."""

    belief = Reads(Belief)
    progress = Reads(int)

    _last = 0

    def step(self, agent: Agent) -> Outcome:
        is_new, self._last = self._last < self.progress < len(self.belief.guesses), self.progress
        return SUCCESS if is_new else failure("no new landmark, with more to come")


class Arrive(Motion):
    """Takes up the height and heading that the plan has at the landmark last reached.

    Steps that are flown as stated then begin where the instruction means, whatever the search did.
    """

    class Args(MotionArgs):
        on_m: PositiveFloat = Field(3, description="How high over a thing counts as on top of it.")

    plan = Reads(Plan)
    belief = Reads(Belief)
    progress = Reads(int)
    ground_z = Reads(float | None, default=None)

    def actions(self, agent: Agent, move: Manoeuvres) -> Actions:
        if not self.progress or self.belief.keeps_to_streets(self.progress):
            return
        legs = [guess.leg for guess in self.belief.guesses]
        guess, due = (
            self.belief.guesses[self.progress - 1],
            steps_due(self.plan, legs, self.progress),
        )
        is_flown_on = self.progress == len(legs) or any(step.do != "turn" for step in due)
        if is_flown_on and (z := self._z(agent, guess)) is not None:
            yield from move.settle_at(z)
        level = [step for step in due if step.do in ("turn", "go")]
        goes_by_heading = level and level[0].heading_deg is None and level[0].to is None
        if guess.leg.aim == "faced" or goes_by_heading:
            self.course = guess.heading
            yield from move.face(guess.heading)

    def _z(self, agent: Agent, guess: Guess) -> float | None:
        place = guess.leg.place
        above_m = place.offset_m or (self.args.on_m if place.relation == "on" else None)
        if place.relation in ("over", "on") and guess.suspects and above_m:
            return float(guess.suspects[0].track.top_z - above_m)
        ground_z = agent.start.z if self.ground_z is None else self.ground_z
        height_m = height_told(self.plan.steps[: guess.leg.index + 1], ground_z - agent.start.z)
        return None if height_m is None else ground_z - height_m


class FindLevel(Leaf):
    """Gives a height to a step that climbs to a thing's level, by looking round for the thing.

    Failing that, it takes the landmark last reached. It leaves any other step as it is.
    """

    class Args(LeafArgs):
        turns_deg: tuple[float, ...] = Field(
            (0, 90, 180, -90), min_length=1, max_length=24, description="The views to take."
        )
        min_chance: float = Field(0.2, gt=0, le=1, description="How like its phrase it must be.")
        above_m: float = Field(2, ge=0, description="How far over its top to be.")

    plan_step = Updates(Step)
    belief = Reads(Belief)
    progress = Reads(int)
    objects = Reads(ObjectMap)
    ground_z = Reads(float | None, default=None)

    def step(self, agent: Agent) -> Outcome:
        step = self.plan_step
        if not step.level or step.to_m is not None or step.to_floor is not None:
            return SUCCESS
        passed = self.belief.guesses[: self.progress][-1:]
        reached = [each.track for it in passed if it.leg.is_a_thing for each in it.suspects[:1]]
        tops_z = [track.top_z for track in reached if same_phrase(track.phrase, step.level)]
        tops_z = tops_z or self._tops_z(agent, step.level) or [track.top_z for track in reached]
        if not tops_z:
            return failure(f"no '{step.level}' is in view")
        ground_z = agent.start.z if self.ground_z is None else self.ground_z
        height_m = max(ground_z - min(tops_z), 0) + (step.by_m or self.args.above_m)
        self.plan_step = Step(do="climb", to_m=max(height_m, 0))
        return success(f"'{step.level}' is {height_m:.0f} m up")

    def _tops_z(self, agent: Agent, phrase: str) -> list[float]:
        views = agent.look([*map(math.radians, self.args.turns_deg)])
        found = ObjectMap(agent.start.position, self.objects.weights)
        found.add(perceive(agent.pose, views, agent.models, [phrase], boxes_per_phrase=2), [phrase])
        tracks = sorted(found.tracks(phrase), key=lambda track: -track.chance)[:CROPS_FOR_A_LEVEL]
        judge_crops(tracks, agent.models.embedder)
        likely = [track for track in tracks if track.chance >= self.args.min_chance]
        likely.sort(key=lambda track: ground_distance(track.position, agent.pose.position))
        return [nearest.top_z for nearest in likely[:1]]
