"""What a careful person could find from a place, with no doubt as to which one is meant."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from citynav_bt.geometry import wrap_angle
from citynav_bt.sim.city.buildings import STOREY_M
from citynav_bt.sim.city.city import City
from citynav_bt.sim.city.streets import Point, heading_of
from citynav_bt.sim.city.things import Thing

LEAST_SHARE = 0.4  # of a thing that is in sight
SIZES_AWAY = 9  # a thing is told from its rivals at up to so many times its size
RANGE_M = (45.0, 190.0)
FLAT_RANGE_M = 110.0
RIVAL_MARGIN_M = 100.0
AHEAD = math.radians(70)  # where a direction is given, rivals outside this do not count
_ALSO_FIT = {"white building": "church", "brick building": "barn"}


@dataclass(frozen=True)
class Mention:
    """A thing, and what a sentence calls it."""

    thing: Thing
    words: str


def nameable(city: City) -> list[Thing]:
    """Return the things that can be a place."""
    return [it for it in city.things if it.sort != "ordinary" and it.kind not in ("river", "road")]


def lookalikes(city: City, mention: Mention) -> list[Thing]:
    """Return every other thing that the words fit."""
    others = (thing for thing in city.things if thing is not mention.thing)
    names = {mention.words, _ALSO_FIT.get(mention.words)}
    return [thing for thing in others if thing.kind in names or thing.name in names]


def lookout_m(city: City) -> float:
    """Return a height from which one sees over most roofs."""
    return max(24, city.style.architecture.storeys[1] * STOREY_M + 12)


def range_m(thing: Thing) -> float:
    """Return from how far a thing can be recognised."""
    if thing.sort == "wide":
        return FLAT_RANGE_M
    return float(np.clip(SIZES_AWAY * math.sqrt(2 * thing.radius_m * thing.top_m), *RANGE_M))


def share_in_sight(city: City, thing: Thing, point: Point) -> float:
    """Return the share of a thing that nothing else hides, from the lookout over a point."""
    rim = shapely.line_interpolate_point(
        thing.footprint.exterior, np.arange(8) / 8, normalized=True
    )
    spots = thing.centre + (shapely.get_coordinates(rim) - thing.centre) / 2
    heights_m = 0.3 + thing.top_m * np.array([0.3, 0.6, 0.9]) * (thing.sort != "wide")
    aims = np.array([city.above(spot, height_m) for spot in spots for height_m in heights_m])
    eye = city.above(point, lookout_m(city))
    hits = city.solids.cast(eye, aims - eye)
    own = city.solids.object_ids[hits.triangle] == thing.object_id
    return float((own | (hits.distance >= 1)).mean())


def is_in_sight(city: City, thing: Thing, point: Point) -> bool:
    near = thing.gap_m(point) <= range_m(thing)
    return near and share_in_sight(city, thing, point) >= LEAST_SHARE


def is_unrivalled(city: City, mention: Mention, point: Point, heading: float | None = None) -> bool:
    """Whether all else that the words fit is much farther, or lies away from a given heading."""
    gap_m = mention.thing.gap_m(point)
    least_m = gap_m + (RIVAL_MARGIN_M if heading is not None else max(gap_m, RIVAL_MARGIN_M))
    for rival in lookalikes(city, mention):
        aside = (
            heading is not None
            and abs(wrap_angle(heading_of(rival.centre - point) - heading)) > AHEAD
        )
        if rival.gap_m(point) < (RIVAL_MARGIN_M / 2 if aside else least_m):
            return False
    return True
