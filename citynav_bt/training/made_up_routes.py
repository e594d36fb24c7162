"""Directions made from the map itself, for what a corpus of street directions seldom says.

People on foot give few metres, compass headings or bare destinations, so a score fitted on them
alone would not know those.
"""

import math
from random import Random

import numpy as np

from citynav_bt.belief.street_surveys import surveyed
from citynav_bt.belief.ways import Stand, Ways
from citynav_bt.geometry import Pose, wrap_angle
from citynav_bt.instruction.plan import JUNCTION, Place, Plan, Step
from citynav_bt.memory.streets import Floats, outline_points

REACH_M = 500.0
LENGTH_SPREAD = 0.06
NEAR_M = 350.0
BESIDE_M = 30.0

Made = tuple[Pose, Plan, Floats]  # a start, a plan, and the spots that it leads through


def made_up_route(ways: Ways, node: int, rng: Random) -> Made | None:
    """Return one to three stretches from a node, each told exactly, in one of several ways."""
    stand = Stand(rng.choice(ways.leaving(node)) ^ 1)
    start = _pose_at(ways, stand)
    steps, nodes = [], [node]
    if rng.random() < 0.3:
        stand = Stand(stand.arc ^ 1, facing=True)
        steps.append(_turn(math.pi, ways.heading(stand), rng))
    for stretches_left in reversed(range(rng.randint(1, 3))):
        way = ways.straight_on(stand, REACH_M)[0]
        found = surveyed(ways, way)
        along, passed = found.survey, found.nodes
        ends = np.flatnonzero(np.diff(along.counts[:, 0])).tolist()[:6]
        if not ends:
            return None
        to_its_end = way.dead_end and rng.random() < 0.6
        end = len(way.arcs) if to_its_end else rng.choice(ends) + 1
        if to_its_end:
            is_tee = ways.degrees[passed[end]] > 2 and rng.random() < 0.5
            tee = Place(what=JUNCTION, count=1, tee=True)
            steps.append(Step(do="go", to=tee) if is_tee else Step(do="go", to_end=True))
        elif rng.random() < 0.3:
            steps.append(Step(do="go", to=Place(what=JUNCTION, count=int(along.counts[end, 0]))))
        else:
            end = end if stretches_left else rng.randint(1, len(way.arcs))
            told_m = along.flown_m[end] * rng.lognormvariate(0, LENGTH_SPREAD)
            steps.append(Step(do="go", distance_m=told_m))
        nodes += passed[1 : end + 1].tolist()
        sideways = [arm for arm in ways.arms(int(way.arcs[end - 1])) if 1 < abs(arm[1]) < 2.2]
        if not (stretches_left and sideways):
            break
        arc, turn = rng.choice(sideways)
        stand = Stand(arc, facing=True)
        steps.append(_turn(math.copysign(math.pi / 2, turn), ways.heading(stand), rng))
    return start, Plan(steps=tuple(steps)), ways.spots[nodes]


def made_up_errand(ways: Ways, node: int, rng: Random) -> Made | None:
    """Return a plan that names a kind of place and no way there, and so means the nearest."""
    streets = ways.streets
    start = _pose_at(ways, Stand(rng.choice(ways.leaving(node)) ^ 1))
    gaps: dict[str, list[tuple[float, int]]] = {}
    for number in streets.places_within(start.position, NEAR_M):
        place = streets.places[number]
        gap_m = np.linalg.norm(outline_points(place) - ways.spots[node], axis=1).min()
        gaps.setdefault(place.kinds[0], []).append((float(gap_m), number))
    if not gaps:
        return None
    kind = rng.choice(sorted(gaps))
    outline = outline_points(streets.places[min(gaps[kind])[1]])
    x, y = outline[np.linalg.norm(outline - ways.spots[node], axis=1).argmin()]
    goal = streets.nearest((x, y, 0.0), BESIDE_M)
    plan = Plan(steps=(Step(do="go", to=Place(what=kind)),))
    return None if goal is None else (start, plan, ways.spots[[goal]])


def _pose_at(ways: Ways, stand: Stand) -> Pose:
    x, y = ways.spots[ways.node(stand)].tolist()
    return Pose(x, y, 0.0, ways.heading(stand))


def _turn(turn: float, heading: float, rng: Random) -> Step:
    if rng.random() < 0.5:
        return Step(do="turn", degrees=math.degrees(turn))
    return Step(do="turn", heading_deg=45 * round(math.degrees(wrap_angle(heading)) / 45) % 360)
