"""Errands from one thing to the next, and back."""

import math
from functools import partial
from random import Random

import numpy as np
import shapely

from citynav_bt.sim.city.city import City
from citynav_bt.sim.city.errands import finding, following, places
from citynav_bt.sim.city.errands.errand import Errand, first, require
from citynav_bt.sim.city.errands.visits import (
    Variant,
    Wanted,
    anything,
    is_compact,
    is_wide,
    seek,
    seek_far,
    set_out,
    visit,
)
from citynav_bt.sim.city.streets import Point, heading_of, right_of, unit
from citynav_bt.sim.city.things import Thing

PASSED_WITHIN_M = 18.0  # of the straight way; its zone is twice as wide
HOME_M = 15.0


def _is_plain(thing: Thing) -> bool:
    return thing.sort == "plain"


def _chain(*wanted: Wanted) -> Variant:
    def draw(city: City, rng: Random) -> Errand:
        errand = set_out(city, rng)
        for each in wanted:
            is_placed = all(is_compact(last.thing) for last in errand.mentions[-1:])
            visit(errand, seek(errand, each, far_chance=0.2 * is_placed))
        return errand

    return draw


def _to_something_hidden(city: City, rng: Random) -> Errand:
    errand = set_out(city, rng, detour_chance=1)
    goal = seek_far(errand, anything)
    require(finding.share_in_sight(city, goal.thing, errand.flight.trajectory[0, :2]) == 0)
    visit(errand, goal)
    return errand


def _ahead_and_aside_m(thing: Thing, origin: Point, target: Point) -> Point:
    along = unit(target - origin)
    return np.array([along, right_of(along)]) @ (thing.centre - origin)


def _past_something(city: City, rng: Random) -> Errand:
    errand = set_out(city, rng, detour_chance=0.6)
    goal = seek(errand, anything, least_m=100)
    here, target = errand.here, goal.thing.centre
    way = shapely.LineString([here, target])

    def is_on_the_way(thing: Thing) -> bool:
        is_near = thing.footprint.distance(way) < PASSED_WITHIN_M and thing.kind != goal.thing.kind
        return is_near and _ahead_and_aside_m(thing, here, target)[0] < way.length - 45

    passed = first(errand.in_sight(is_on_the_way, least_m=40))
    errand.mentions.append(passed)
    if is_wide(passed.thing):
        require((way & passed.thing.footprint.buffer(-8)).length > 10)
        errand.zones.append(places.at(city, passed))
        aside = f", crossing the {passed.words}"
        visit(errand, goal, aside, passing=[{"what": passed.words, "crossed": True}])
        return errand
    errand.zones.append(places.at(city, passed, 2 * PASSED_WITHIN_M))
    aside = f", passing the {passed.words} on the way"
    visit(errand, goal, aside, passing=[{"what": passed.words}])
    return errand


def _round_something(city: City, rng: Random) -> Errand:
    errand = set_out(city, rng, detour_chance=0.5)
    goal = first(errand.in_sight(is_compact, least_m=100))
    here, target = errand.here, goal.thing.centre
    way = shapely.LineString([here, target])

    def is_in_the_way(thing: Thing) -> bool:
        if not (is_wide(thing) and thing.gap_m(target) > 25):
            return False
        return (way & thing.footprint).length > 20

    avoided = first(errand.in_sight(is_in_the_way, least_m=25))
    thing = avoided.thing
    side = -math.copysign(1, _ahead_and_aside_m(thing, here, target)[1])
    errand.cruise_to(thing.centre + right_of(unit(target - here)) * side * (thing.radius_m + 25))
    errand.avoided.append(places.zone(city, f"the {avoided.words}", thing.footprint, 0))
    errand.mentions.append(avoided)
    aside = rng.choice([" without flying over the {}", ", keeping clear of the {}"])
    visit(errand, goal, aside.format(avoided.words), avoiding=[{"what": avoided.words}])
    return errand


def _short_of_something(city: City, rng: Random) -> Errand:
    errand = set_out(city, rng, detour_chance=0.6)
    goal = seek(errand, anything, far_chance=0.7)
    here, target = errand.here, goal.thing.centre

    def lies_beyond(thing: Thing) -> bool:
        ahead_m, aside_m = _ahead_and_aside_m(thing, here, target)
        past_m = ahead_m - math.dist(here, target) - goal.thing.radius_m - thing.radius_m
        return bool(30 < past_m < 110 and abs(aside_m) < 30 and thing.kind != goal.thing.kind)

    limit = first(
        mention
        for mention in errand.unmentioned(lies_beyond)
        if finding.is_unrivalled(city, mention, here, heading_of(target - here))
    )
    errand.mentions.append(limit)
    aside = f" (if you reach the {limit.words} you have gone too far)"
    visit(errand, goal, aside, too_far=[{"what": limit.words}])
    return errand


def _home(city: City, rng: Random, *, stops: int, lands: bool = False) -> Errand:
    errand = set_out(city, rng)
    home = errand.here
    require(not lands or errand.flight.poses[0].z > city.ground_z - places.LANDED_M)
    for number in range(stops):
        visit(errand, seek(errand, anything, least_m=60, far_chance=0.25 * (number == 0)))
    require(errand.mentions[-1].thing.gap_m(home) > 60)
    errand.cruise_to(home)
    errand.zones.append(errand.spot("the start", HOME_M, home))
    errand.step("go", to={"what": "start"})
    errand.say("come back to where you started", "return to the start", "fly back here")
    if lands:
        errand.land()
        errand.say("land", "touch down")
    return errand


def _back_to_a_place(city: City, rng: Random, *, stops: int) -> Errand:
    errand = set_out(city, rng)
    for _ in range(stops):
        visit(errand, first(errand.in_sight(anything, least_m=60)))
    again = rng.choice(errand.mentions[:-1])
    require(again.thing.footprint.distance(errand.mentions[-1].thing.footprint) > 60)
    errand.cruise_to(places.short_of(again.thing, errand.here))
    errand.zones.append(places.at(city, again))
    errand.mentions.append(again)
    errand.step("go", to={"what": again.words})
    errand.say(*(f"{verb} to the {again.words}" for verb in ("go back", "return", "fly back")))
    return errand


CHAINS: dict[str, Variant] = {
    "two": _chain(anything, anything),
    "three": _chain(anything, anything, anything),
    "passing": _past_something,
    "wide": _chain(_is_plain, is_wide),
    "avoiding": _round_something,
    "hidden": _to_something_hidden,
    "river": following.river_to_a_thing,
    "plain": _chain(anything, anything, _is_plain),
    "too_far": _short_of_something,
}
RETURNS: dict[str, Variant] = {
    "start": partial(_home, stops=1),
    "place": partial(_back_to_a_place, stops=2),
    "tour": partial(_home, stops=2),
    "landing": partial(_home, stops=1, lands=True),
    "earlier_place": partial(_back_to_a_place, stops=3),
}
