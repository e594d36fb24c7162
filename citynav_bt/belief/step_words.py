"""The score's term for a step's own words: how often such a step is said of each kind of way."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from citynav_bt.belief.legs import IsRoad
from citynav_bt.calibration import Weights
from citynav_bt.instruction.plan import JUNCTION, START, Plan

ALONG_STREETS, THROUGH_THE_AIR = "street_words", "air_words"  # the parts of a calibration
KINDS = (
    *("height", "turn", "heading", "metres", "start", "road", "junction", "light"),
    *("name", "thing", "name_by_a_street", "thing_by_a_street"),
)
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


def speaks_of_streets(plan: Plan, is_road: IsRoad) -> bool:
    """Say whether a plan has anything that could be found along a street and not from the air."""
    return not {"road", "junction", "light", "name"}.isdisjoint(kinds_said(plan, is_road))


def words_score(plan: Plan, is_road: IsRoad, log_shares: Weights) -> float:
    """Return the term's sum over a plan's steps."""
    return sum(log_shares[kind] for kind in kinds_said(plan, is_road))


def fit_words(plans: Iterable[Plan], is_road: IsRoad) -> dict[str, float]:
    """Return the log share of each kind, in plans that were all flown one way."""
    counts = Counter(kind for plan in plans for kind in kinds_said(plan, is_road))
    shares = {kind: counts[kind] / max(counts.total(), 1) for kind in KINDS}
    return {
        kind: round(math.log((1 - ANY_KIND) * share + ANY_KIND / len(KINDS)), 3)
        for kind, share in shares.items()
    }
