"""Tells a plan that is made of streets from one that goes to things which stand about."""

from collections import Counter

from citynav_bt.belief.stages import stages_of
from citynav_bt.instruction.plan import JUNCTION, START, Plan


def clue_counts(plan: Plan) -> Counter[str]:
    """Count what a plan goes by: `lights`, `names`, `junctions`, `things` and `heights`.

    A thing has no name, and is gone to. A height is a climb, a landing, or a place over a thing.
    """
    counts: Counter[str] = Counter()
    for stage in stages_of(plan):
        step, place = stage.step, stage.step.to
        counts["names"] += sum(thing.named for _, thing in stage.things)
        if place and place.what == JUNCTION:
            counts["lights" if place.signal else "junctions"] += 1
        elif place and place.what != START:
            counts["things"] += not place.named
            counts["heights"] += place.relation in ("over", "on", "around")
        counts["junctions"] += bool(step.blocks or step.to_end)
    counts["heights"] += sum(step.do in ("climb", "land") for step in plan.steps)
    return counts
