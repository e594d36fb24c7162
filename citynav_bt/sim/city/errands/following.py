"""Errands along streets, whose junctions are counted, and along the river."""

import math
from functools import partial
from random import Random

import numpy as np
import shapely
from shapely.ops import substring

from citynav_bt.geometry import Pose, wrap_angle
from citynav_bt.sim.city.city import START_HEIGHT_M, City
from citynav_bt.sim.city.errands import finding, places
from citynav_bt.sim.city.errands.errand import Errand, first, require
from citynav_bt.sim.city.errands.finding import Mention
from citynav_bt.sim.city.errands.visits import Variant
from citynav_bt.sim.city.streets import Node, Point, heading_of, unit
from citynav_bt.sim.city.things import Thing
from citynav_bt.sim.city.wording import ORDINALS

STREET_HEIGHT_M = 16.0
JUNCTION_M = 18.0
STRAIGHT = math.radians(25)  # the most by which a street bends, or a side street is off square
RIVER_STRETCH_M = 70.0
RIVER_REACH_M = 380.0


class _Walk:
    """An errand that keeps to the streets. It is on the one from `behind` to `ahead`."""

    def __init__(self, city: City, rng: Random) -> None:
        self.plan = city.plan
        self.behind, self.ahead = rng.sample(rng.choice(self.plan.streets), 2)
        start, end = self.plan.nodes[self.behind], self.plan.nodes[self.ahead]
        require(not self.plan.is_bridge(self.behind, self.ahead))
        point = start + (end - start) * rng.uniform(0.42, 0.52)
        height_m = rng.choice([START_HEIGHT_M, STREET_HEIGHT_M])
        self.errand = Errand(city, rng, Pose(*city.above(point, height_m), heading_of(end - start)))
        if self.errand.is_on_the_ground:
            self.errand.step("climb")
            self.errand.say("take off", "lift off")
            self.errand.flight.reach_height(STREET_HEIGHT_M)

    def to_junction(self, count: int) -> None:
        errand = self.errand
        for number in range(count):
            if number:
                self._leave(0)
            require(len(self.plan.neighbours[self.ahead]) > 2)  # a bend could be counted, or not
            errand.flight.fly_to(self.plan.nodes[self.ahead])
            name = f"the {ORDINALS[len(errand.zones)]} junction of the way"
            errand.zones.append(errand.spot(name, JUNCTION_M, self.plan.nodes[self.ahead]))
        errand.step("go", along="street", to={"what": "junction", "count": count})
        nth = ORDINALS[count - 1]
        errand.say(
            f"follow the street to the {nth} junction",
            f"go along the street as far as the {nth} intersection",
            f"keep to the street until the {nth} junction",
        )

    def turn(self) -> None:
        side, degrees = self.errand.rng.choice([("left", -90), ("right", 90)])
        self._leave(degrees)
        self.errand.step("turn", degrees=degrees)
        self.errand.say(f"turn {side}", f"take a {side}", f"go {side} there")

    def for_a_distance(self) -> None:
        errand, start, end = self.errand, self.plan.nodes[self.behind], self.plan.nodes[self.ahead]
        distance_m = errand.rng.choice([40, 50, 60, 70])
        require(distance_m < math.dist(start, end) - 15)
        point = start + unit(end - start) * distance_m
        errand.flight.fly_to(point)
        errand.zones.append(errand.spot(f"the place {distance_m} m along", 15, point))
        errand.step("go", along="street", distance_m=distance_m)
        errand.say(
            f"go {distance_m} m along that street", f"follow the street for {distance_m} metres"
        )

    def to_a_thing(self) -> None:
        errand, corners = self.errand, [self.plan.nodes[self.behind], self.plan.nodes[self.ahead]]
        if errand.rng.random() < 0.5:
            self._leave(0)
            corners.append(self.plan.nodes[self.ahead])
        way = shapely.LineString(corners)
        mention = _by_the_way(errand, way, places.AT_M - 5)
        end_m = way.project(shapely.Point(mention.thing.centre))
        for point in shapely.get_coordinates(substring(way, 0, end_m))[1:]:
            errand.flight.fly_to(point)
        _arrive(errand, mention, "street")

    def _leave(self, degrees: float) -> None:
        """Take the street that leaves the junction ahead at about some angle."""
        here = self.plan.nodes[self.ahead]
        wanted = heading_of(here - self.plan.nodes[self.behind]) + math.radians(degrees)

        def leads_that_way(node: Node) -> bool:
            return abs(wrap_angle(heading_of(self.plan.nodes[node] - here) - wanted)) < STRAIGHT

        onward = first(filter(leads_that_way, self.plan.neighbours[self.ahead]))
        self.behind, self.ahead = self.ahead, onward


def _by_the_way(errand: Errand, way: shapely.LineString, within_m: float) -> Mention:
    """Return a thing beside a way, well along it, which nothing else there resembles."""
    start, end = shapely.get_coordinates(way)[[0, -1]]

    def is_beside_it(thing: Thing) -> bool:
        is_near = thing.footprint.distance(way) < within_m
        return is_near and thing.sort != "wide" and thing.gap_m(start) > 50

    return first(
        mention
        for mention in errand.unmentioned(is_beside_it)
        if finding.is_unrivalled(errand.city, mention, start, heading_of(end - start))
    )


def _arrive(errand: Errand, mention: Mention, along: str) -> None:
    errand.zones.append(places.at(errand.city, mention))
    errand.mentions.append(mention)
    errand.step("go", along=along, to={"what": mention.words})
    errand.say(
        f"follow the {along} to the {mention.words}",
        f"fly along the {along} until you come to the {mention.words}",
    )


def _through_junctions(city: City, rng: Random, *, most: tuple[int, ...], end: str = "") -> Errand:
    """Fly runs of up to so many junctions, with a turn after each."""
    walk = _Walk(city, rng)
    for number, count in enumerate(most):
        if number:
            walk.turn()
        walk.to_junction(rng.randint(1 if number else 2, count))
    if end == "landing":
        walk.errand.land()
        walk.errand.say("land there", "land")
    elif end == "distance":
        walk.turn()
        walk.for_a_distance()
    elif end == "thing":
        walk.turn()
        walk.to_a_thing()
    else:
        walk.errand.say("stop there", "stop", "hover there")
    return walk.errand


def _over_the_river(city: City, rng: Random) -> tuple[Errand, shapely.LineString]:
    """Start over the river, facing along it and clear of any bridge. Return the river ahead."""
    river = shapely.LineString(city.plan.river[:: rng.choice([1, -1])])
    start_m = (
        river.project(shapely.Point(city.plan.centre))
        - rng.uniform(0, 300) * city.style.layout.scale
    )
    ahead = shapely.LineString(substring(river, start_m, start_m + RIVER_REACH_M).coords)
    start, onward = _points_at(ahead, [0, 20])
    require(all(thing.gap_m(start) > 35 for thing in city.things if thing.kind == "bridge"))
    height_m = round(finding.lookout_m(city))
    return Errand(city, rng, Pose(*city.above(start, height_m), heading_of(onward - start))), ahead


def _follow_the_river(errand: Errand, river: shapely.LineString, thing: Thing) -> None:
    end_m = river.project(shapely.Point(thing.centre))
    reach_m = errand.city.style.layout.river_half_m + 20
    for point in _points_at(river, list(np.arange(RIVER_STRETCH_M, end_m - 50, RIVER_STRETCH_M))):
        errand.cruise_to(point)
        errand.zones.append(errand.spot("a stretch of the river", reach_m, point))
    errand.cruise_to(places.short_of(thing, errand.here))


def _points_at(line: shapely.LineString, distances_m: list[float]) -> Point:
    return shapely.get_coordinates([line.interpolate(each) for each in distances_m])


def river_to_a_thing(city: City, rng: Random) -> Errand:
    errand, river = _over_the_river(city, rng)
    mention = _by_the_way(errand, river, city.style.layout.river_half_m + 35)
    require(mention.thing.gap_m(errand.here) > 150)
    _follow_the_river(errand, river, mention.thing)
    errand.say("keep your heading", "carry on the way that you are facing")
    _arrive(errand, mention, "river")
    return errand


def river_to_a_counted_bridge(city: City, rng: Random) -> Errand:
    errand, river = _over_the_river(city, rng)
    bridges = [it for it in city.things if it.kind == "bridge" and it.footprint.intersects(river)]
    bridges.sort(key=lambda bridge: river.project(shapely.Point(bridge.centre)))
    require(len(bridges) > 1)
    count = rng.randint(2, len(bridges))
    mention = Mention(bridges[count - 1], "bridge")
    _follow_the_river(errand, river, mention.thing)
    errand.zones.append(places.at(city, mention, 15))
    errand.mentions.append(mention)
    errand.step("go", along="river", to={"what": "bridge", "count": count})
    nth = ORDINALS[count - 1]
    errand.say(
        f"follow the river ahead to the {nth} bridge",
        f"fly on along the river as far as the {nth} bridge",
    )
    return errand


JUNCTIONS: dict[str, Variant] = {
    "turn": partial(_through_junctions, most=(3, 2)),
    "straight": partial(_through_junctions, most=(4,)),
    "distance": partial(_through_junctions, most=(3,), end="distance"),
    "two_turns": partial(_through_junctions, most=(2, 2, 2)),
    "thing": partial(_through_junctions, most=(3,), end="thing"),
    "landing": partial(_through_junctions, most=(2, 2), end="landing"),
}
