"""The zones that words such as "at", "beyond" and "on" stand for. Heights are above the ground."""

import math
from dataclasses import replace

import numpy as np
import shapely
from shapely.affinity import scale

from citynav_bt.benchmark.course import Outline, Zone
from citynav_bt.sim.city.city import City
from citynav_bt.sim.city.errands.finding import Mention
from citynav_bt.sim.city.streets import Point, heading_of
from citynav_bt.sim.city.style import Span
from citynav_bt.sim.city.things import Thing

AT_M = 20.0  # from a thing's footprint
OVER_M = 5.0  # from a wide thing's, for the last step of 5 m
SIDE_M = 35.0  # how far to one side of a thing, where no distance is given
SIDE_ANGLE = math.radians(50)  # either way
ANY_HEIGHT_M = (0.0, 150.0)
HEIGHT_SLACK_M = 3.0
LANDED_M = 5.0


def direction(heading: float) -> Point:
    return np.array([math.cos(heading), math.sin(heading)])


def zone(city: City, name: str, figure: shapely.Geometry, reach_m: float) -> Zone:
    """Return the zone round a figure, at any sane height."""
    return at_heights(city, Zone(name, _outline(figure), round(reach_m, 1)), ANY_HEIGHT_M)


def at_heights(city: City, place: Zone, heights_m: Span) -> Zone:
    lowest, highest = (round(city.ground_z - height_m, 2) for height_m in heights_m)
    return replace(place, z_range=(highest, lowest))


def about(height_m: float, slack_m: float = HEIGHT_SLACK_M) -> Span:
    return (height_m - slack_m, height_m + slack_m)


def at(city: City, mention: Mention, reach_m: float = AT_M) -> Zone:
    """A wide thing is reached anywhere over it."""
    reach_m = OVER_M if mention.thing.sort == "wide" else reach_m
    return zone(city, f"the {mention.words}", mention.thing.footprint, reach_m)


def beside(city: City, mention: Mention) -> Zone:
    footprint = mention.thing.footprint
    ring = zone(city, f"the place beside the {mention.words}", footprint, AT_M + 5)
    return replace(ring, hole=_outline(scale(footprint, 0.7, 0.7, origin="centroid")))


def side_of(city: City, name: str, thing: Thing, heading: float) -> Zone:
    """Return the ground off one side of a thing. A wide thing's own rim counts too."""
    headings = heading + np.linspace(-SIDE_ANGLE, SIDE_ANGLE, 5)
    arc = [thing.centre + direction(each) * 2 * (thing.radius_m + SIDE_M) for each in headings]
    share = 0.55 if thing.sort == "wide" else 1
    inner = scale(thing.footprint, share, share, origin="centroid")
    ring = thing.footprint.buffer(SIDE_M) - inner
    return zone(city, name, ring & shapely.Polygon([thing.centre, *arc]), 1)


def off_the_edge(thing: Thing, heading: float, distance_m: float) -> Point:
    """Return the point so far past a thing's edge, on a heading from its middle."""
    far = thing.centre + direction(heading) * 2 * thing.radius_m
    inside_m = (shapely.LineString([thing.centre, far]) & thing.footprint).length
    return thing.centre + direction(heading) * (inside_m + distance_m)


def short_of(thing: Thing, origin: Point, distance_m: float = 9.0) -> Point:
    """Return where a flight to a thing ends: over a wide one, and just before any other."""
    if thing.sort == "wide":
        return thing.centre
    return off_the_edge(thing, heading_of(origin - thing.centre), distance_m)


def _outline(figure: shapely.Geometry) -> Outline:
    corners = shapely.get_coordinates(shapely.simplify(figure, 0.3))
    return tuple((round(float(x), 2), round(float(y), 2)) for x, y in corners)
