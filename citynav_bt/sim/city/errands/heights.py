"""Errands that end at a height, or with a landing."""

from functools import partial
from random import Random
from typing import Any

from citynav_bt.benchmark.course import Zone
from citynav_bt.sim.city.buildings import STOREY_M
from citynav_bt.sim.city.city import City
from citynav_bt.sim.city.errands import places
from citynav_bt.sim.city.errands.errand import Errand, require
from citynav_bt.sim.city.errands.finding import Mention
from citynav_bt.sim.city.errands.visits import (
    Variant,
    Wanted,
    is_building,
    is_compact,
    is_wide,
    seek,
    set_out,
)
from citynav_bt.sim.city.streets import Point, distances_to_lines, heading_of
from citynav_bt.sim.city.style import Span
from citynav_bt.sim.city.things import Thing
from citynav_bt.sim.city.wording import ORDINALS

DETOUR_CHANCE = 0.3
TOP_SLACK_M = 4.0  # a spire's tip is hard to place
LEAST_STOREY_M = 3.0


def _is_open_ground(thing: Thing) -> bool:
    return thing.kind in ("park", "football pitch", "tennis court")


def _is_tall(thing: Thing) -> bool:
    return is_compact(thing) and thing.top_m > 14


def _sought(city: City, rng: Random, wanted: Wanted) -> tuple[Errand, Mention]:
    errand = set_out(city, rng, DETOUR_CHANCE)
    return errand, seek(errand, wanted, least_m=60)


def _go(errand: Errand, mention: Mention, zone: Zone, point: Point, **place: Any) -> None:
    errand.cruise_to(point)
    errand.zones.append(zone)
    errand.mentions.append(mention)
    errand.step("go", to={"what": mention.words, **place})


def _hold(errand: Errand, height_m: float, allowed_m: Span) -> None:
    errand.flight.reach_height(height_m)
    require(errand.city.solids.clearance_m(errand.flight.pose.position) > 4)
    errand.zones[-1] = places.at_heights(errand.city, errand.zones[-1], allowed_m)


def _land_on_a_roof(city: City, rng: Random) -> Errand:
    errand, mention = _sought(city, rng, is_building)
    name, thing = f"the roof of the {mention.words}", mention.thing
    _go(errand, mention, places.zone(city, name, thing.footprint, 0.5), thing.centre, relation="on")
    errand.land(thing.top_m)
    errand.say(f"land on {name}", f"land on top of the {mention.words}", f"set down on {name}")
    return errand


def _land_on_the_ground(city: City, rng: Random) -> Errand:
    errand, mention = _sought(city, rng, _is_open_ground)
    spot = mention.thing.centre + places.direction(rng.uniform(-3, 3)) * rng.uniform(0, 8)
    _go(errand, mention, places.at(city, mention), spot, relation="on")
    errand.land()
    where = f"{'in' if mention.thing.kind == 'park' else 'on'} the {mention.words}"
    errand.say(f"land {where}", f"touch down {where}")
    return errand


def _land_in_front(city: City, rng: Random) -> Errand:
    """The side that faces the drone also faces a street, so that it is the front on any reading."""
    errand, mention = _sought(city, rng, is_compact)
    thing, where = mention.thing, f"in front of the {mention.words}"
    heading = heading_of(errand.here - thing.centre)
    spot = places.off_the_edge(thing, heading, 10)
    require(thing.sort == "landmark" or is_building(thing))
    require(distances_to_lines(spot, city.plan.street_lines)[0] < city.style.layout.road_half_m)
    zone = places.side_of(city, f"the place {where}", thing, heading)
    _go(errand, mention, zone, spot, relation="front")
    errand.land()
    errand.say(f"land {where}", f"come down on the ground {where}")
    return errand


def _land_beside(city: City, rng: Random) -> Errand:
    errand, mention = _sought(city, rng, is_compact)
    spot = places.short_of(mention.thing, errand.here)
    _go(errand, mention, places.beside(city, mention), spot, relation="beside")
    errand.land()
    errand.say(f"land next to the {mention.words}", f"touch down beside the {mention.words}")
    return errand


def _at_a_floor(city: City, rng: Random) -> Errand:
    """Floors may be counted from 0 or from 1."""
    errand, mention = _sought(city, rng, is_building)
    floor = rng.randint(3, min(int(mention.thing.top_m / STOREY_M) - 1, len(ORDINALS)))
    spot = places.short_of(mention.thing, errand.here)
    _go(errand, mention, places.beside(city, mention), spot, relation="beside")
    _hold(errand, floor * STOREY_M, ((floor - 1) * LEAST_STOREY_M - 1, (floor + 1) * STOREY_M + 1))
    errand.step("climb", to_floor=floor)
    where = f"the {ORDINALS[floor - 1]} floor of the {mention.words}"
    errand.say(f"hover outside {where}", f"stop level with {where}")
    return errand


def _level_with_the_top(city: City, rng: Random) -> Errand:
    errand, mention = _sought(city, rng, _is_tall)
    spot = places.short_of(mention.thing, errand.here)
    _go(errand, mention, places.beside(city, mention), spot, relation="beside")
    _hold(errand, mention.thing.top_m, places.about(mention.thing.top_m, TOP_SLACK_M))
    errand.step("climb", level=mention.words)
    errand.say(f"hover beside the {mention.words}, level with its top")
    return errand


def _so_far_above(city: City, rng: Random) -> Errand:
    errand, mention = _sought(city, rng, is_compact)
    offset_m = rng.choice([10, 10, 15, 20])
    zone = places.at(city, mention, places.OVER_M + 2)
    _go(errand, mention, zone, mention.thing.centre, relation="over", offset_m=offset_m)
    height_m = mention.thing.top_m + offset_m
    _hold(errand, height_m, places.about(height_m, TOP_SLACK_M))
    where = f"{offset_m} m above the top of the {mention.words}"
    errand.say(f"hover {where}", f"stop {where}")
    return errand


def _over_at_a_height(city: City, rng: Random, *, wanted: Wanted) -> Errand:
    errand, mention = _sought(city, rng, wanted)
    height_m = 5 * round((mention.thing.top_m + rng.uniform(10, 35)) / 5)
    require(abs(height_m - errand.flight.height_m) > 8)
    zone = places.at(city, mention, places.OVER_M + 2)
    _go(errand, mention, zone, mention.thing.centre, relation="over")
    _hold(errand, height_m, places.about(height_m))
    errand.step("climb", to_m=height_m)
    errand.say(f"hover over the {mention.words}, {height_m} m above the ground")
    return errand


HEIGHTS: dict[str, Variant] = {
    "roof": _land_on_a_roof,
    "above": _so_far_above,
    "front": _land_in_front,
    "floor": _at_a_floor,
    "over_wide": partial(_over_at_a_height, wanted=is_wide),
    "ground": _land_on_the_ground,
    "top": _level_with_the_top,
    "beside": _land_beside,
    "over": partial(_over_at_a_height, wanted=is_compact),
}
