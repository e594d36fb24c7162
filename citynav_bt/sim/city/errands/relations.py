"""Errands to a place that is given by a thing. Sides are as seen from where the step begins."""

import math
from functools import partial
from random import Random
from typing import Any

import shapely

from citynav_bt.benchmark.course import Zone
from citynav_bt.sim.city.city import City
from citynav_bt.sim.city.errands import places
from citynav_bt.sim.city.errands.errand import Errand, first, require
from citynav_bt.sim.city.errands.finding import Mention
from citynav_bt.sim.city.errands.visits import (
    COMPASS,
    Variant,
    Wanted,
    is_compact,
    is_wide,
    seek,
    set_out,
)
from citynav_bt.sim.city.streets import Point, heading_of
from citynav_bt.sim.city.things import Thing

LEAST_M = 80.0  # to the thing, so that its sides are the same from anywhere in the last place
DETOUR_CHANCE = 0.3
SMALL_M = 16.0  # a radius. From a larger thing, a stated distance could be read in several ways
# Each relation's turn from the line of sight, and its words.
_SIDES = {
    "beyond": (180, ("just beyond the {}", "just past the {}", "on the far side of the {}")),
    "before": (0, ("just before the {}", "just short of the {}", "on the near side of the {}")),
    "left_of": (90, ("to the left of the {}", "on the left-hand side of the {}")),
    "right_of": (-90, ("to the right of the {}", "on the right-hand side of the {}")),
}


def _is_small(thing: Thing) -> bool:
    return is_compact(thing) and thing.radius_m <= SMALL_M


def _end(
    errand: Errand, mention: Mention, zone: Zone, point: Point, where: str, **place: Any
) -> Errand:
    errand.cruise_to(point)
    errand.zones.append(zone)
    errand.mentions.append(mention)
    errand.step("go", to={"what": mention.words, **place})
    errand.say(f"stop {where}", f"hover {where}", f"fly to a point {where}")
    return errand


def _to_one_side(city: City, rng: Random, *, relation: str, wanted: Wanted = is_compact) -> Errand:
    errand = set_out(city, rng, DETOUR_CHANCE)
    mention = seek(errand, wanted, LEAST_M)
    degrees, wordings = _SIDES[relation]
    heading = heading_of(errand.here - mention.thing.centre) + math.radians(degrees)
    where = rng.choice(wordings).format(mention.words)
    zone = places.side_of(city, f"the place {where}", mention.thing, heading)
    point = places.off_the_edge(mention.thing, heading, 14)
    return _end(errand, mention, zone, point, where, relation=relation)


def _to_a_compass_side(city: City, rng: Random) -> Errand:
    errand = set_out(city, rng, DETOUR_CHANCE)
    mention = seek(errand, lambda thing: is_compact(thing) or is_wide(thing))
    quarter = rng.randrange(4)
    side, heading = COMPASS[2 * quarter], quarter * math.tau / 4
    where = f"on the {side} side of the {mention.words}"
    zone = places.side_of(city, f"the place {where}", mention.thing, heading)
    point = places.off_the_edge(mention.thing, heading, 0 if is_wide(mention.thing) else 14)
    return _end(errand, mention, zone, point, where, side=side)


def _at_a_distance(city: City, rng: Random, *, relation: str | None) -> Errand:
    """The distance may be taken from the thing's middle, or from its edge."""
    errand = set_out(city, rng, DETOUR_CHANCE)
    mention = seek(errand, _is_small, LEAST_M)
    thing, offset_m = mention.thing, rng.choice([30, 30, 40, 50, 60])
    if relation is None:
        quarter = rng.randrange(4)
        heading, side = quarter * math.tau / 4, COMPASS[2 * quarter]
        place, words = {"side": side}, f"{side} of"
    else:
        heading = heading_of(errand.here - thing.centre) + math.radians(_SIDES[relation][0])
        place, words = {"relation": relation}, "past" if relation == "beyond" else "short of"
    nearest = thing.centre + places.direction(heading) * offset_m
    farthest = places.off_the_edge(thing, heading, offset_m)
    where = f"{offset_m} m {words} the {mention.words}"
    span = shapely.LineString([nearest, farthest])
    require(span.distance(shapely.Point(errand.here)) > 40)
    zone = places.zone(city, f"the place {where}", span, 5 + offset_m / 4)
    return _end(errand, mention, zone, (nearest + farthest) / 2, where, offset_m=offset_m, **place)


def _beside(city: City, rng: Random) -> Errand:
    errand = set_out(city, rng, DETOUR_CHANCE)
    mention = seek(errand, lambda thing: is_compact(thing) or is_wide(thing), LEAST_M)
    point = places.off_the_edge(mention.thing, heading_of(errand.here - mention.thing.centre), 10)
    where = f"{rng.choice(['beside', 'next to', 'alongside'])} the {mention.words}"
    return _end(errand, mention, places.beside(city, mention), point, where, relation="beside")


def _between(city: City, rng: Random) -> Errand:
    errand = set_out(city, rng, DETOUR_CHANCE)
    one = first(errand.in_sight(is_compact, least_m=60))
    errand.mentions.append(one)

    def is_its_neighbour(thing: Thing) -> bool:
        return is_compact(thing) and 50 < thing.footprint.distance(one.thing.footprint) < 120

    other = first(errand.in_sight(is_its_neighbour, least_m=60))
    errand.mentions.insert(-1, other)
    gap = shapely.shortest_line(one.thing.footprint, other.thing.footprint)
    ends = shapely.get_coordinates(gap)
    middle = ends.mean(axis=0)
    require(math.dist(middle, errand.here) > 60)
    where = f"between the {one.words} and the {other.words}"
    errand.cruise_to(middle)
    stretch = shapely.LineString(middle + 0.35 * (ends - middle))
    errand.zones.append(places.zone(city, f"the place {where}", stretch, 15))
    errand.step("go", to={"what": one.words, "relation": "between"}, near=[{"what": other.words}])
    errand.say(f"stop halfway {where}", f"hover midway {where}")
    return errand


RELATIONS: dict[str, Variant] = {
    "beyond": partial(_to_one_side, relation="beyond"),
    "left": partial(_to_one_side, relation="left_of"),
    "compass_distance": partial(_at_a_distance, relation=None),
    "between": _between,
    "far_side": partial(_to_one_side, relation="beyond", wanted=is_wide),
    "before": partial(_to_one_side, relation="before"),
    "distance_past": partial(_at_a_distance, relation="beyond"),
    "right": partial(_to_one_side, relation="right_of"),
    "beside": _beside,
    "compass_side": _to_a_compass_side,
    "distance_short": partial(_at_a_distance, relation="before"),
}
