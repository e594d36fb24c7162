"""The moves that several kinds of errand share: taking off, finding a thing and flying to it."""

import math
from collections.abc import Callable
from random import Random
from typing import Any

from citynav_bt.geometry import wrap_angle
from citynav_bt.sim.city.city import City
from citynav_bt.sim.city.errands import finding, places
from citynav_bt.sim.city.errands.errand import Errand, first
from citynav_bt.sim.city.errands.finding import Mention
from citynav_bt.sim.city.streets import heading_of
from citynav_bt.sim.city.things import Thing

Wanted = Callable[[Thing], bool]
Variant = Callable[[City, Random], Errand]

COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
FAR_M = (120.0, 320.0)
OFF_THE_HEADING_M = 22.0


def anything(thing: Thing) -> bool:
    return True


def is_wide(thing: Thing) -> bool:
    return thing.sort == "wide"


def is_compact(thing: Thing) -> bool:
    """Whether "at it" is one place, from which sides and headings can then be taken."""
    return not is_wide(thing) and thing.kind not in ("row of trees", "bridge")


def is_building(thing: Thing) -> bool:
    return thing.flat_roof


def set_out(city: City, rng: Random, detour_chance: float = 0.0) -> Errand:
    """Start, take off if need be, and perhaps call at a landmark first."""
    errand = Errand.on_a_street(city, rng)
    if errand.is_on_the_ground:
        _take_off(errand)
    if rng.random() < detour_chance:
        visit(errand, first(errand.in_sight(is_compact)))
    return errand


def _take_off(errand: Errand) -> None:
    manner = errand.rng.random()
    if manner < 0.4:
        errand.step("climb")
        errand.say("take off", "lift off", "get airborne")
    elif manner < 0.6:
        height_m = 5 * math.ceil(finding.lookout_m(errand.city) / 5)
        errand.flight.reach_height(height_m)
        top = errand.spot("the top of the climb", 25)
        errand.zones.append(places.at_heights(errand.city, top, places.about(height_m)))
        errand.step("climb", to_m=height_m)
        errand.say(f"climb to {height_m} metres", f"take off to a height of {height_m} m")


def seek(errand: Errand, wanted: Wanted, least_m: float = 50, far_chance: float = 0.25) -> Mention:
    """Return a thing that is in sight, or one on a heading which the errand then gives."""
    if errand.rng.random() >= far_chance:
        return first(errand.in_sight(wanted, least_m))
    return seek_far(errand, wanted)


def seek_far(errand: Errand, wanted: Wanted) -> Mention:
    """Give a heading, and return a thing on it that cannot be made out from here."""
    city, here = errand.city, errand.here

    def on_a_heading(mention: Mention) -> int | None:
        thing = mention.thing
        bearing, range_m = heading_of(thing.centre - here), math.dist(thing.centre, here)
        point = round(bearing / (math.tau / 8)) % 8
        heading = point * math.tau / 8
        off_m = abs(wrap_angle(bearing - heading)) * range_m
        if not (FAR_M[0] <= range_m <= FAR_M[1] and off_m <= OFF_THE_HEADING_M):
            return None
        nearly_there = here + places.direction(heading) * (range_m - thing.radius_m - 40)
        is_fair = (
            not finding.is_in_sight(city, thing, here)
            and finding.is_in_sight(city, thing, nearly_there)
            and finding.is_unrivalled(city, mention, here, heading)
        )
        return point if is_fair else None

    found = ((mention, on_a_heading(mention)) for mention in errand.unmentioned(wanted))
    mention, point = first((mention, point) for mention, point in found if point is not None)
    errand.step("turn", heading_deg=45 * point)
    errand.say(*(f"{verb} {COMPASS[point]}" for verb in ("head", "turn to face", "set off")))
    return mention


def visit(errand: Errand, mention: Mention, aside: str = "", **fields: Any) -> None:
    """Fly to a thing. `aside` is said after it, and `fields` are the step's for those words."""
    errand.cruise_to(places.short_of(mention.thing, errand.here))
    errand.zones.append(places.at(errand.city, mention))
    errand.mentions.append(mention)
    errand.step("go", to={"what": mention.words}, **fields)
    verbs = ("fly to", "go to", "head for", "make your way to", "fly on until you reach")
    errand.say(*(f"{verb} the {mention.words}{aside}" for verb in verbs))
