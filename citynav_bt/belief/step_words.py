"""What a plan's words say, before anything is seen, of how far it keeps to the streets."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from citynav_bt.belief.legs import IsRoad, Leg
from citynav_bt.calibration import Weights
from citynav_bt.instruction.plan import JUNCTION, START, Plan

ALONG_STREETS, THROUGH_THE_AIR = "street_words", "air_words"  # the parts of a calibration
KINDS = (
    *("height", "turn", "heading", "metres", "start", "road", "junction", "light"),
    *("name", "thing", "name_by_a_street", "thing_by_a_street"),
)
OF_STREETS = frozenset({"road", "junction", "light", "name"})  # a street has no use without one
ANY_KIND = 0.12  # the share of steps that may be of any kind, so that no wording rules a way out


def kinds_said(plan: Plan, is_road: IsRoad) -> Iterator[str]:
    """Yield the kinds of thing that each step says."""
    where = ""  # once the plan has spoken of streets, its things stand by them
    for step in plan.steps:
        place = step.to
        if step.do in ("climb", "land") or (place and place.relation in ("over", "on", "around")):
            yield "height"
        if step.do == "turn":
            yield "turn" if step.heading_deg is None else "heading"
        if step.distance_m:
            yield "metres"
        if step.along and is_road(step.along):
            where = "_by_a_street"
            yield "road"
        if step.blocks or step.to_end or (place and place.what == JUNCTION):
            where = "_by_a_street"
            yield "light" if place and place.signal else "junction"
        if place and place.what == START:
            yield "start"
        elif place and place.what != JUNCTION:
            yield ("name" if place.named else "thing") + where
        yield from (f"name{where}" for thing in (*step.passing, *step.near) if thing.named)


def steps_of(plan: Plan, legs: Sequence[Leg], count: int) -> Plan:
    """Return the part of a plan that its first legs hold. The last leg takes all that follows."""
    if count == len(legs):
        return plan
    return Plan(steps=plan.steps[: legs[count - 1].index + 1] if count else ())


def street_priors(
    plan: Plan,
    legs: Sequence[Leg],
    is_road: IsRoad,
    named: Mapping[str, Weights],
    street_chance: float,
    leaving_chance: float,
) -> dict[int, float]:
    """Return a log weight for each number of first legs that may keep to streets.

    The others go through the air. Streets are left only where a step ends.
    """
    indexes = [leg.index for leg in legs]
    partings = [at for at in range(1, len(legs)) if 0 <= indexes[at - 1] < indexes[at]]
    chances = dict.fromkeys(partings, leaving_chance / max(len(partings), 1))
    chances[len(legs)] = 1 - sum(chances.values())
    priors = {0: math.log(1 - street_chance)}
    for count, chance in chances.items():
        kinds = list(kinds_said(steps_of(plan, legs, count), is_road))
        if count and chance and not OF_STREETS.isdisjoint(kinds):
            words = sum(named[ALONG_STREETS][it] - named[THROUGH_THE_AIR][it] for it in kinds)
            priors[count] = math.log(street_chance * chance) + words
    return priors


def fit_words(plans: Iterable[Plan], is_road: IsRoad) -> dict[str, float]:
    """Return the log share of each kind, in plans that were all flown one way."""
    counts = Counter(kind for plan in plans for kind in kinds_said(plan, is_road))
    shares = {kind: counts[kind] / max(counts.total(), 1) for kind in KINDS}
    return {
        kind: round(math.log((1 - ANY_KIND) * share + ANY_KIND / len(KINDS)), 3)
        for kind, share in shares.items()
    }
