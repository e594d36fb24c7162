"""Reads what stands beside the streets."""

import math

from pydantic import Field, PositiveFloat

from citynav_bt.instruction.plan import JUNCTION, START, Plan
from citynav_bt.leaves.leaf import Agent, Leaf, LeafArgs, Outcome, PitchDeg, Reads, Updates, success
from citynav_bt.leaves.looking import take_views
from citynav_bt.models.roles import ocr_of
from citynav_bt.perception.signs import LEAST_PX_PER_M, SeenSigns


class ReadSigns(Leaf):
    """Looks for traffic lights, and reads signboards unless the plan mentions no place."""

    class Args(LeafArgs):
        turns_deg: tuple[float, ...] = Field(
            (0, 90, 180, -90),
            min_length=1,
            max_length=24,
            description="The views, right of the heading.",
        )
        pitch_deg: PitchDeg = 0
        least_px_per_m: PositiveFloat = Field(
            LEAST_PX_PER_M, description="A wall that a view shows with fewer pixels is not read."
        )

    plan = Reads(Plan | None, default=None)
    signs = Updates(SeenSigns | None, default=None)

    def step(self, agent: Agent) -> Outcome:
        signs: SeenSigns = self.signs or SeenSigns()
        views = take_views(agent, [*map(math.radians, self.args.turns_deg)], self.args.pitch_deg)
        ocr = ocr_of(agent.models) if self.plan is None or mentions_places(self.plan) else None
        signs.add(views, ocr, self.args.least_px_per_m)
        self.signs = signs
        return success(f"{signs!r} so far")


def mentions_places(plan: Plan) -> bool:
    """Whether a plan speaks of anything that a board could name."""
    return any(
        thing.what not in (JUNCTION, START)
        for step in plan.steps
        for thing in (*step.passing, *step.near, *step.too_far, *filter(None, [step.to]))
    )
