"""A plan's landmarks: the things that a camera is to find, in flying order."""

from collections.abc import Iterator, Sequence

from citynav_bt.instruction.plan import JUNCTION, MOST_STEPS, START, Place, Plan, Step, Thing

LONGEST_PHRASE = 500


def landmark_phrases(plan: Plan, *, waysides: bool = False) -> list[str]:
    """Return what is to be flown to or past.

    Waysides only mark the way: junctions, and what is followed, crossed or kept to one side.
    """
    things = [thing for step in plan.steps for thing in things_met(step)]
    if waysides:
        return [thing.what for thing in things if thing.what != START]
    followed = {step.along for step in plan.steps} - {s.to.what for s in plan.steps if s.to}
    things = [thing for thing in things if thing.what not in {JUNCTION, START, *followed}]
    aside = [thing for step in plan.steps for thing in step.passing if thing.side]
    kept = [it for it in things[:-1] if not it.crossed and not any(it is each for each in aside)]
    return [thing.what for thing in (*kept, *things[-1:])]


def things_met(step: Step) -> Iterator[Thing]:
    """Yield a step's things in the order met. A junction is known by what stands at it."""
    if step.along:
        yield Thing(what=step.along)
    yield from step.passing
    if step.to:
        yield step.to
    if step.to is None or step.to.what == JUNCTION:
        yield from step.near[:1]


def plan_of_places(phrases: Sequence[str]) -> Plan:
    """Return the plan that goes to each thing in turn, and says nothing of the way."""
    places = [Place(what=phrase[:LONGEST_PHRASE]) for phrase in phrases[:MOST_STEPS]]
    return Plan(steps=tuple(Step(do="go", to=place) for place in places))


def picked_phrases(plan: Plan) -> list[str]:
    """Return, in lower case, the places that a plan tells apart from others of their kind."""
    places = [(step.to, step.near) for step in plan.steps if step.to]
    return [to.what.casefold() for to, near in places if to.pick or to.count or near]
