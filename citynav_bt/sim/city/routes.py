"""Draws routes at random until one is fair, flyable and as hard as was asked."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from citynav_bt.benchmark.episode import EASY_BELOW_M, HARD_ABOVE_M, Difficulty, path_length
from citynav_bt.errors import CityNavError
from citynav_bt.geometry import Pose, ground_distance
from citynav_bt.sim.city.city import START_HEIGHT_M, City
from citynav_bt.sim.city.legs import HIGHEST_M, LOWEST_M, Leg, Route
from citynav_bt.sim.city.scenes import seeded
from citynav_bt.sim.city.sites import Landmark
from citynav_bt.sim.city.streets import Node, Street, heading_of, unit

ATTEMPTS = 20_000
FROM_JUNCTION_M = 25.0  # so starts on different streets are over 20 m apart
NEAREST_LANDMARK_M = 40.0
NEAREST_GOAL_M = 65.0
FARTHEST_SIGHT_M = 135.0
IN_SIGHT = 0.6  # the share of a landmark that must show
LOOKALIKE_MARGIN_M = 60.0
CLEARANCE_M = 1.5  # more than the collision rule can reach
MOST_ACTIONS = 180  # within the smaller of the protocols' budgets
GOAL_REACH_M = 17.0  # to a landmark's far edge, which leaves 3 m of the 20 to spare


@dataclass(frozen=True)
class _Demands:
    landmark_counts: tuple[int, ...]
    shortest_m: float
    longest_m: float
    highest_m: float  # of take-off
    most_streets: int  # in one leg


_DEMANDS: dict[Difficulty, _Demands] = {
    "easy": _Demands((1, 2), 0, EASY_BELOW_M - 1, 22, 2),
    "normal": _Demands((3,), EASY_BELOW_M + 1, HARD_ABOVE_M - 1, HIGHEST_M, 2),
    "hard": _Demands((3, 4, 5), HARD_ABOVE_M + 1, 700, HIGHEST_M, 3),
}


def draw_route(city: City, difficulty: Difficulty, rng: Random, *, reserved: bool | None) -> Route:
    """Return a route whose ends are reserved from training, or are not, or (None) either."""
    demands = _DEMANDS[difficulty]
    count = rng.choice(demands.landmark_counts)
    for _ in range(ATTEMPTS):
        street = rng.choice(city.plan.streets)
        route = _attempt(city, street, count, difficulty, rng)
        if route is None or reserved not in (None, _is_reserved(city, street, route.landmarks[-1])):
            continue
        if path_length(route.flight.trajectory) >= demands.shortest_m and _is_sound(route):
            return route
    raise CityNavError(f"Scene '{city.scene_id}' has no {difficulty} route. Choose another scene.")


def lookalikes(city: City, landmark: Landmark, phrase: str) -> list[Landmark]:
    """Return the other landmarks that a phrase fits."""
    others = [other for other in city.landmarks if other is not landmark]
    return [other for other in others if phrase in (other.name, other.kind.name)]


def _is_reserved(city: City, street: Street, goal: Landmark) -> bool:
    """Keep a third of the pairs of start street and goal from training, whatever the seed."""
    return seeded(city.scene_id, "reserved", street, goal.node).random() < 1 / 3


def _attempt(
    city: City, street: Street, count: int, difficulty: Difficulty, rng: Random
) -> Route | None:
    demands = _DEMANDS[difficulty]
    behind, ahead = rng.sample(street, 2)
    route = Route(city, _start_on(city, behind, ahead, rng), behind, rng)
    route.take_off(rng.uniform(LOWEST_M, demands.highest_m))
    to_hide = 0 if difficulty == "easy" else math.ceil(count / 3)
    for left in range(count, 0, -1):
        legs = list(_legs(route, ahead, demands.most_streets))
        rng.shuffle(legs)
        leg = None
        if to_hide and route.landmarks:
            leg = next((each for each in legs if _is_hidden(route, each)), None)
        if leg is not None:
            to_hide -= 1
        elif to_hide < left:
            leg = next((each for each in legs if _is_open(route, each, difficulty, rng)), None)
        if leg is None:
            return None
        route.fly(leg, _phrase(city, leg.landmark, rng), last=left == 1)
        least_to_go_m = NEAREST_LANDMARK_M * (left - 1)
        if path_length(route.flight.trajectory) + least_to_go_m > demands.longest_m:
            return None
    return route


def _start_on(city: City, behind: Node, ahead: Node, rng: Random) -> Pose:
    a, b = city.plan.nodes[behind], city.plan.nodes[ahead]
    point = a + unit(b - a) * rng.uniform(FROM_JUNCTION_M, math.dist(a, b) - FROM_JUNCTION_M)
    yaw = heading_of(b - a) if rng.random() < 0.25 else rng.uniform(-math.pi, math.pi)
    x, y, z = (round(value, 2) for value in city.above(point, START_HEIGHT_M))
    return Pose(x, y, z, round(yaw, 3))


def _legs(route: Route, ahead: Node, most_streets: int) -> Iterator[Leg]:
    """Yield the ways on to another landmark, none of which doubles back."""
    plan = route.city.plan
    by_node = {landmark.node: landmark for landmark in route.city.landmarks}
    here = route.passed[-1]
    firsts = plan.neighbours[here] if route.landmarks else [ahead]
    start, end = route.flight.poses[0].position[:2], route.flight.pose.position[:2]

    def leads_away(a: Node, b: Node) -> bool:
        return math.dist(plan.spots[b], start) > math.dist(plan.spots[a], start) + 10

    walks: list[tuple[Node, ...]]
    walks = [(node,) for node in firsts if not route.landmarks or leads_away(here, node)]
    for _ in range(most_streets):
        yield from (Leg(by_node[walk[-1]], walk) for walk in walks if walk[-1] in by_node)
        walks = [
            (*walk, node)
            for walk in walks
            if len(onward := plan.neighbours[walk[-1]]) > 2  # a bend would upset junction counts
            for node in onward
            if leads_away(walk[-1], node)
        ]
    for node, landmark in by_node.items():
        near = math.dist(landmark.centre.tolist(), end) <= FARTHEST_SIGHT_M
        if near and node not in firsts and (not route.landmarks or leads_away(here, node)):
            yield Leg(landmark)


def _phrase(city: City, landmark: Landmark, rng: Random) -> str:
    """Return a landmark's name, which may omit the colour of the only one of its kind."""
    alone = not lookalikes(city, landmark, landmark.kind.name)
    return landmark.kind.name if alone and rng.random() < 0.4 else landmark.name


def _is_plain(route: Route, landmark: Landmark) -> bool:
    """Return whether a name can only mean this landmark: by far the nearest that it fits."""
    if any(earlier.kind is landmark.kind for earlier in route.landmarks):
        return False
    here = route.flight.pose.position[:2]
    distance_m = math.dist(here, landmark.centre)
    return distance_m >= NEAREST_LANDMARK_M and all(
        math.dist(here, other.centre) > distance_m + LOOKALIKE_MARGIN_M
        for other in lookalikes(route.city, landmark, landmark.name)
    )


def _is_hidden(route: Route, leg: Leg) -> bool:
    """Return whether a leg follows streets to a landmark of which nothing shows yet."""
    return (
        bool(leg.junctions)
        and _is_plain(route, leg.landmark)
        and all(share == 0 for share in _shares_in_sight(route, leg.landmark))
    )


def _is_open(route: Route, leg: Leg, difficulty: Difficulty, rng: Random) -> bool:
    """Return whether a leg will do for one whose landmark need not be hidden."""
    if not _is_plain(route, leg.landmark):
        return False
    if difficulty != "easy":
        if leg.junctions:
            return len(leg.junctions) == 1 or (bool(route.landmarks) and rng.random() < 0.3)
        if rng.random() < 0.5:  # or routes would crowd round the few landmarks in the open
            return False
    return math.dist(route.flight.point, leg.landmark.centre) <= FARTHEST_SIGHT_M and all(
        share >= IN_SIGHT for share in _shares_in_sight(route, leg.landmark)
    )


def _shares_in_sight(route: Route, landmark: Landmark) -> Iterator[float]:
    """Yield how much of a landmark shows from just over the last one, and from the route's end."""
    for last in route.landmarks[-1:]:
        eye = route.city.above(last.centre, max(last.height_m + 2, route.flight.height_m))
        yield route.city.kept_share_in_sight(landmark, eye)  # many attempts look from there
    yield route.city.share_in_sight(landmark, route.flight.pose.position)


def _is_sound(route: Route) -> bool:
    """Return whether a route touches nothing, and ends far from its start at its last landmark."""
    flight, goal, solids = route.flight, route.landmarks[-1], route.city.solids
    path = flight.trajectory[:, :3]
    return (
        ground_distance(flight.poses[0].position, flight.pose.position) >= NEAREST_GOAL_M
        and math.dist(flight.point, goal.centre) + goal.radius_m <= GOAL_REACH_M
        and len(flight.actions) <= MOST_ACTIONS
        and solids.clearance_m(path) >= CLEARANCE_M
        and not solids.crossed_by(path)
    )
