"""Control nodes that go through an instruction."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field

from citynav_bt.belief.guesses import Belief
from citynav_bt.instruction.plan import Plan, Step
from citynav_bt.leaves.leaf import LeafArgs, Reads, Updates, Writes
from citynav_bt.planning.landmark import Landmarks
from citynav_bt.planning.stated import StepKind, kind_of, steps_due
from citynav_bt.tree.controls import ForEach


class ForEachStep(ForEach):
    """Runs `do` for each step of the plan, until it fails."""

    class Args(LeafArgs):
        after: Literal["start", "take_off", "landmark"] = Field(
            "start",
            description="`start` takes every step. The others take those that can be flown as "
            "stated after `TakeOff`, or after the landmark last reached, up to the next place that "
            "has to be found. They leave a last landing to `Land`, and steps along streets to "
            "`FollowStreets`.",
        )

    plan = Reads(Plan)
    belief = Reads(Belief, default=Belief(()))
    progress = Reads(int, default=0)
    plan_step = Writes(Step)
    step_kind = Writes(StepKind)

    @classmethod
    def passes(cls, args: Args, read: dict[str, Any]) -> Iterator[dict[str, object]]:
        plan: Plan = read["plan"]
        belief: Belief = read["belief"]
        reached = read["progress"] if args.after == "landmark" else 0
        if args.after == "start":
            steps = list(plan.steps)
        elif (args.after == "landmark" and not reached) or belief.keeps_to_streets(reached):
            steps = []
        else:
            steps = steps_due(plan, [guess.leg for guess in belief.guesses], reached)
        for step in steps:
            yield {"plan_step": step, "step_kind": kind_of(step, plan)}


class ForEachLandmark(ForEach):
    """Runs `do` with each landmark that is left as the next one, until it fails."""

    landmarks = Reads(Landmarks)
    progress = Updates(int)

    @classmethod
    def passes(cls, args: LeafArgs, read: dict[str, Any]) -> Iterator[dict[str, object]]:
        for progress in range(read["progress"], len(read["landmarks"])):
            yield {"progress": progress}
