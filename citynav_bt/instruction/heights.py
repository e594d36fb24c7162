"""The heights that a plan's climbs lead to."""

from collections.abc import Iterable
from itertools import dropwhile, takewhile

from citynav_bt.instruction.plan import Plan, Step

FLOOR_M = 3.0  # the unit that "floors" are counted in


def height_after(steps: Iterable[Step], height_m: float) -> float | None:
    """Return the height that some steps end at, or None if no climb of them states an amount."""
    stated = None
    for step in (step for step in steps if step.do == "climb"):
        before = height_m if stated is None else stated
        change = step.by_m or FLOOR_M * (step.by_floors or 0)
        target = step.to_m if step.to_floor is None else step.to_m or FLOOR_M * step.to_floor
        if target is not None and (target or not change):
            stated = min(target, before) if step.down else target
        elif step.by_m is not None or step.by_floors is not None:
            stated = before + (-abs(change) if step.down else change)
    return stated


def height_told(steps: Iterable[Step], height_m: float) -> float | None:
    """As `height_after`, but None where a search or a vague step has since left it open."""
    told, is_known = None, True
    for step in steps:
        if step.do == "climb":
            is_known |= step.to_m is not None or step.to_floor is not None
            told = height_after([step], height_m if told is None else told) if is_known else None
            is_known = told is not None
        elif step.do == "land" or (step.to and told is None):
            told, is_known = None, False
    return told


def climbs_before(plan: Plan, index: int) -> bool:
    """Say whether a plan sets the drone's height before some step, and has not landed since."""
    vague = (Step(do="climb"), Step(do="climb", down=True))
    steps = [step for step in plan.steps[: max(index, 0)] if step not in vague]
    return [step.do for step in steps if step.do in ("climb", "land")][-1:] == ["climb"]


def changes_height(plan: Plan, index: int) -> bool:
    """As `climbs_before`, but a vague climb counts too, once the drone is on its way."""
    on_its_way = dropwhile(lambda step: step.do != "go", plan.steps[: max(index, 0)])
    moves = [step.do for step in on_its_way if step.do in ("climb", "land")]
    return climbs_before(plan, index) or moves[-1:] == ["climb"]


def take_off_steps(plan: Plan, height_m: float) -> list[Step]:
    """Return the climbs and turns that open a plan, up to the first that leads down."""
    steps: list[Step] = []
    for step in takewhile(lambda step: step.do in ("climb", "turn"), plan.steps):
        after_m = height_after([step], height_m)
        if step.down or (after_m is not None and after_m < height_m):
            break
        steps.append(step)
        height_m = height_m if after_m is None else after_m
    return steps


def opens_downward(plan: Plan, height_m: float) -> bool:
    """Say whether a plan's first change of height is a descent, made before it goes anywhere."""
    opening = take_off_steps(plan, height_m)
    next_steps = plan.steps[len(opening) : len(opening) + 1]
    return all(it.do == "turn" for it in opening) and [it.do for it in next_steps] == ["climb"]
