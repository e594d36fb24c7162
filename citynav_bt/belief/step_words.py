"""What a plan's words say, before anything is seen, of how far it keeps to the streets."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile

from citynav_bt.belief.legs import IsRoad, Leg
from citynav_bt.belief.stages import stages_of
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


def legs_in(legs: Sequence[Leg], steps: int) -> int:
    """Return how many of the first legs lie in a plan's first steps."""
    return len(list(takewhile(lambda leg: 0 <= leg.index < steps, legs)))


def street_priors(
    plan: Plan,
    legs: Sequence[Leg],
    is_road: IsRoad,
    named: Mapping[str, Weights],
    street_chance: float,
    leaving_chance: float,
) -> dict[int, float]:
    """Return a log weight for each number of a plan's first steps that may keep to streets.

    Streets are left only at a place that was found, and are always left for a landmark that the
    plan does not hold.
    """
    whole, held = len(plan.steps), legs_in(legs, len(plan.steps))
    last_move = max((stage.index for stage in stages_of(plan)), default=-1)
    partings = [leg.index + 1 for leg in legs[:held] if leg.index < last_move or held < len(legs)]
    chances = dict.fromkeys(partings, leaving_chance / max(len(set(partings)), 1))
    if legs and held == len(legs):
        chances[whole] = 1 - sum(chances.values())
    priors = {0: math.log(1 - street_chance)}
    for steps, chance in chances.items():
        kinds = list(kinds_said(Plan(steps=plan.steps[:steps]), is_road))
        if chance and not OF_STREETS.isdisjoint(kinds):
            words = sum(named[ALONG_STREETS][it] - named[THROUGH_THE_AIR][it] for it in kinds)
            priors[steps] = math.log(street_chance * chance) + words
    return priors


def fit_words(plans: Iterable[Plan], is_road: IsRoad) -> dict[str, float]:
    """Return the log share of each kind, in plans that were all flown one way."""
    counts = Counter(kind for plan in plans for kind in kinds_said(plan, is_road))
    shares = {kind: counts[kind] / max(counts.total(), 1) for kind in KINDS}
    return {
        kind: round(math.log((1 - ANY_KIND) * share + ANY_KIND / len(KINDS)), 3)
        for kind, share in shares.items()
    }
