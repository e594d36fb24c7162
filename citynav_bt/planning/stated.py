"""A plan's steps as amounts to fly, with no eye on the world."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Literal

from citynav_bt.belief.legs import Leg
from citynav_bt.geometry import STEP_M, Pose, Position, ground_distance
from citynav_bt.instruction.heights import take_off_steps
from citynav_bt.instruction.plan import JUNCTION, START, Plan, Step

StepKind = Literal["climb", "turn", "go", "return", "home", "land"]

# Streets bend, and a stated length is seldom exact.
ASTRAY_M = 15.0
ASTRAY_SHARE = 0.25


def kind_of(step: Step, plan: Plan) -> StepKind:
    """Return what a step does. A last return, with no height said, goes down to the start too."""
    if step.to is None or step.to.what != START:
        return step.do
    others = [each for each in plan.steps if each.do == "climb" and each != Step(do="climb")]
    return "home" if step is plan.steps[-1] and not others else "return"


def steps_due(plan: Plan, legs: Sequence[Leg], reached: int) -> list[Step]:
    """Return the steps that can be flown as stated once some legs are, or else after take-off.

    They end at the next leg, or at a stretch of no length before it. A last landing is left out.
    """
    first = legs[reached - 1].index + 1 if reached else 0
    end = legs[reached].index if reached < len(legs) else len(plan.steps)
    if end < 0 or (reached and not first):  # a landmark that the plan does not hold
        return []
    steps = list(plan.steps[first:end])
    if not reached:
        opening = take_off_steps(plan, 0.0)
        steps = [step for at, step in enumerate(steps) if at >= len(opening) or step.do != "climb"]
    if reached < len(legs):
        return list(takewhile(_says_how_far, steps))
    return steps[:-1] if plan.steps[-1:] == (Step(do="land"),) else steps


def _says_how_far(step: Step) -> bool:
    if step.to is not None:
        return step.to.what == START
    return step.do != "go" or step.distance_m is not None or step.paces is not None


def strays_from(plan: Plan, start: Pose, end: Position) -> bool:
    """Say whether a plan of nothing but amounts, flown as stated, ends far from some place."""
    pose, flown_m = start, 0.0
    for step in plan.steps:
        if step.heading_deg is not None:
            pose = replace(pose, yaw=math.radians(step.heading_deg))
        elif step.degrees is not None:
            pose = pose.turned(math.radians(step.degrees))
        elif step.to and step.to.what == START:
            pose = replace(pose, x=start.x, y=start.y)
        elif step.do == "go" or step.toward:
            if step != Step(do="go", distance_m=step.distance_m or 0):
                return False
            pose, flown_m = pose.moved(step.distance_m or 0), flown_m + (step.distance_m or 0)
    return flown_m > 0 and ground_distance(pose.position, end) > ASTRAY_M + ASTRAY_SHARE * flown_m


def length_m(step: Step, block_m: float) -> float | None:
    """Return how far a step goes, or None where it gives no amount."""
    if step.distance_m is not None:
        return step.distance_m
    if step.paces is not None:
        return step.paces * STEP_M
    if step.to is not None and step.to.what == JUNCTION:
        return (step.blocks or step.to.count or 1) * block_m
    return None if step.blocks is None else step.blocks * block_m
