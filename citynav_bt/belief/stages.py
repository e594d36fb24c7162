"""A plan as the stretches and turns that a search lays down one after another."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from citynav_bt.belief.legs import Leg, Travel, Turn
from citynav_bt.instruction.plan import JUNCTION, Plan, Step, Thing

REVERSAL_DEG = 150  # a turn this large, like one by the compass, is made where the drone is
UNSAID = Step(do="go")

Part = Literal["to", "near", "passing", "too_far", "avoiding"]


@dataclass(frozen=True)
class Stage:
    """A `go` or a `turn`, with its neighbours. A turn at a junction needs a stretch to it."""

    index: int  # of the plan's step that it serves
    step: Step
    before: Step | None
    after: Step | None
    turns_told: bool  # the plan has turns, so one that it does not mention is unlikely

    @property
    def things(self) -> list[tuple[Part, Thing]]:
        """What the step mentions. A thing that is followed is passed, and near at the end."""
        step = self.step
        along = [Thing(what=step.along)] if step.along else []
        by_part: dict[Part, list[Thing]] = {
            "to": [step.to] if step.to and step.to.what != JUNCTION else [],
            "near": [*step.near, *along],
            "passing": [*step.passing, *along],
            "too_far": [*step.too_far],
            "avoiding": [*step.avoiding],
        }
        return [(part, thing) for part, things in by_part.items() for thing in things]


def stages_of(plan: Plan, *, facing_a_street: bool = True) -> list[Stage]:
    """Return the plan's level steps, with the stretches that it leaves unsaid.

    A drone that faces no street makes its first turn where it is.
    """
    steps: list[tuple[int, Step]] = []
    for index, step in enumerate(plan.steps):
        is_turn = step.do == "turn" and step != Step(do="turn")
        has_arrived = steps[-1][1].do == "go" if steps else not facing_a_street
        if is_at_a_junction(step) and not has_arrived:
            steps.append((index, UNSAID))
        if is_turn or step.do == "go":
            steps.append((index, step))
        elif step.to:  # a chat model may give the place with the landing
            steps.append((index, step.model_copy(update={"do": "go"})))
    if steps and steps[-1][1].do == "turn":
        steps.append((steps[-1][0], UNSAID))
    turns_told = any(is_at_a_junction(step) for _, step in steps)
    padded = [None, *(step for _, step in steps), None]
    return [
        Stage(index, step, padded[place], padded[place + 2], turns_told)
        for place, (index, step) in enumerate(steps)
    ]


def stage_of(legs: Sequence[Leg], number: int) -> Stage:
    """Return the last stretch of one of some legs as a stage."""
    leg, before, after = legs[number], None, None
    if turns := [move for move in leg.moves if isinstance(move, Turn)]:
        before = Step(do="turn", degrees=math.degrees(turns[-1].angle))
    elif number:
        before = _stretch_of(legs[number - 1])
    if leg.then_turn:
        after = Step(do="turn", degrees=math.degrees(leg.then_turn))
    elif number + 1 < len(legs):
        after = _stretch_of(legs[number + 1])
    return Stage(leg.index, _stretch_of(leg), before, after, any(it.then_turn for it in legs))


def _stretch_of(leg: Leg) -> Step:
    """A junction's leg is judged as far as the junction, wherever by it the drone stops."""
    place, last = leg.place, leg.moves[-1] if leg.moves else None
    if leg.aim == "junction":
        place = place.model_copy(update={"relation": None, "offset_m": None, "offset_paces": None})
    travel = last if isinstance(last, Travel) else Travel()
    return Step.model_construct(
        do="go",
        to=None if leg.aim == "stretch" else place,
        distance_m=travel.distance_m or None,
        blocks=None if leg.aim == "junction" else travel.blocks or None,
        near=leg.near,
        passing=leg.aside,
        too_far=leg.too_far,
        avoiding=leg.avoiding,
        along=leg.along,
        to_end=leg.to_end,
    )


def is_at_a_junction(step: Step) -> bool:
    """Say whether a step is a turn that needs a side street."""
    return step.do == "turn" and step.degrees is not None and abs(step.degrees) < REVERSAL_DEG
