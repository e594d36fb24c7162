"""The things beside a street that are known by their looks, and that no board names."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import shapely

from citynav_bt.belief.hypothesis import Spot
from citynav_bt.belief.partial_map import StreetBelief
from citynav_bt.belief.roads import is_road
from citynav_bt.belief.sights import FOUND_LIKENESS
from citynav_bt.belief.stages import stages_of
from citynav_bt.instruction.plan import JUNCTION, START, Plan
from citynav_bt.models.phrases import USUAL_ENCODER, phrase_encoder
from citynav_bt.perception.object_map import ObjectMap

BESIDE_M = 35.0
_BY_LOOKS = ("tower", "tall building", "house", "park", "trees", "pond", "statue", "bridge", "sign")
_BY_BOARD = ("shop", "restaurant", "cafe", "bar", "bank", "hotel", "school", "pharmacy", "office")


@lru_cache(maxsize=1000)
def is_known_by_looks(phrase: str) -> bool:
    """Say whether a phrase is nearer in sense to a sight than to a business."""
    senses = phrase_encoder(USUAL_ENCODER)([phrase, *_BY_LOOKS, *_BY_BOARD])
    return bool((senses[1:] @ senses[0]).argmax() < len(_BY_LOOKS))


def plain_things(plan: Plan) -> list[tuple[int, str]]:
    """Return each plain thing that a step ends at or by, with the step's index."""
    return [
        (stage.index, thing.what)
        for stage in stages_of(plan)
        for part, thing in stage.things
        if part in ("to", "near") and not thing.named and thing.what not in (JUNCTION, START)
        if not (thing.what == stage.step.along and is_road(thing.what))
        if is_known_by_looks(thing.what)
    ]


def spot_to_search(
    belief: StreetBelief,
    objects: ObjectMap,
    things: Sequence[tuple[int, str]],
    here: Spot,
    within_m: float,
) -> Spot | None:
    """Return the furthest on of the spots in range, on stretches that lack their plain thing."""
    spots = [
        spot
        for placement in belief.hypotheses[0].placements
        for step, phrase in things
        if step == placement.step and not _stands_by(belief, objects, phrase, placement.path[-1])
        for spot in placement.path
    ]
    return next((spot for spot in reversed(spots) if math.dist(spot, here) <= within_m), None)


def _stands_by(belief: StreetBelief, objects: ObjectMap, phrase: str, spot: Spot) -> bool:
    found = [track.extent for track in objects.tracks(phrase) if track.chance >= FOUND_LIKENESS]
    return any(extent.gaps_m(np.array([spot]))[0] < BESIDE_M for extent in found) or any(
        phrase.casefold() in place.kinds and place.outline.distance(shapely.Point(spot)) < BESIDE_M
        for place in belief.streets.places
    )
