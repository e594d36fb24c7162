"""Turns blackboard values into what a trace keeps of them."""

import re
import reprlib
from dataclasses import fields, replace
from functools import lru_cache

import shapely

from citynav_bt.belief.guesses import Belief
from citynav_bt.belief.hypothesis import Hypothesis
from citynav_bt.geometry import Position
from citynav_bt.instruction.plan import Plan
from citynav_bt.instruction.wording import describe
from citynav_bt.models.roles import Call
from citynav_bt.perception.extent import Extent
from citynav_bt.perception.scene import Scene
from citynav_bt.planning.landmark import Landmark
from citynav_bt.planning.oroi import Oroi
from citynav_bt.planning.route import Route
from citynav_bt.trace.counting import counted
from citynav_bt.trace.format import (
    Spots,
    TracedCall,
    TracedHypothesis,
    TracedPlacement,
    TracedPlan,
    TracedRoute,
    TracedSuspect,
    TracedVisit,
)

SUSPECTS_PER_LANDMARK = 3
SIMPLIFIED_M = 0.7

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 400
_LONG_DECIMALS = re.compile(r"(?<=\d\.\d{2})\d{6,}\b")


def is_landmarks(value: object) -> bool:
    """Tell whether a value is a list of one or more landmarks."""
    return isinstance(value, tuple) and {type(each) for each in value} == {Landmark}


def short_text(value: object) -> str:
    """Return a line about any value, whatever its size and even if its `repr` raises."""
    match value:
        case Scene():
            sightings = counted(len(value.sightings), "sighting")
            return f"{sightings} in {counted(len(value.views), 'view')}"
        case None:
            return "nothing"
        case Oroi():
            return f"{value.phrase} at {_place(value.position)}"
        case Route(waypoints=(*_, end)):
            kind = "remembered route" if value.remembered else "route"
            return f"{kind} to {_place(end)}, {counted(len(value.waypoints), 'waypoint')}"
        case tuple() if is_landmarks(value):
            return " → ".join(landmark.phrase for landmark in value)
        case _:
            return _LONG_DECIMALS.sub("", _SHORT.repr(value))


def _place(position: Position) -> str:
    return "({:.0f}, {:.0f}, {:.0f})".format(*position)


def rounded(position: Position) -> Position:
    """Return a position to the centimetre."""
    x, y, z = (round(float(each), 2) for each in position)
    return (x, y, z)


def kept_call(call: Call) -> TracedCall:
    kept = {field.name: getattr(call, field.name) for field in fields(TracedCall)}
    return replace(TracedCall(**kept), seconds=round(call.seconds, 3))


def kept_plan(plan: Plan) -> TracedPlan:
    lines = tuple(map(describe, plan.steps))
    steps = tuple(plan.to_dict()["steps"])
    return TracedPlan(lines, steps, plan.not_understood, plan.sources.spans)


def kept_route(route: Route) -> TracedRoute:
    visits = (
        TracedVisit(int(each.landmark), rounded(each.position), each.spot and rounded(each.spot))
        for each in route.visits
    )
    return TracedRoute(tuple(map(rounded, route.waypoints)), tuple(visits), route.remembered)


def kept_hypothesis(hypothesis: Hypothesis) -> TracedHypothesis:
    placements = []
    for each in hypothesis.placements:
        is_a_line = len(set(each.path)) > 1
        shape = shapely.LineString(each.path) if is_a_line else shapely.Point(each.path[0])
        placements.append(TracedPlacement(each.step, _spots(shape), round(each.score, 2)))
    return TracedHypothesis(tuple(placements), round(hypothesis.chance, 3), hypothesis.unseen_goal)


def kept_suspects(belief: Belief) -> tuple[TracedSuspect, ...]:
    return tuple(
        TracedSuspect(
            landmark,
            rounded(each.track.position),
            round(each.chance, 3),
            round(float(each.track.width_m), 1),
            _outline(each.track.extent) if each is guess.suspects[0] else (),
        )
        for landmark, guess in enumerate(belief.guesses)
        for each in guess.suspects[:SUSPECTS_PER_LANDMARK]
    )


@lru_cache(maxsize=64)
def _outline(extent: Extent) -> Spots:
    if not extent.is_measured:
        return ()
    hull = shapely.concave_hull(shapely.MultiPoint(extent.footprint), ratio=0.4)
    return _spots(hull.buffer(max(extent.spacing_m / 2, 1), quad_segs=1).exterior)


def _spots(shape: shapely.Geometry) -> Spots:
    simpler = shapely.simplify(shape, SIMPLIFIED_M)
    return tuple((x, y) for x, y in shapely.get_coordinates(simpler).round(1).tolist())
