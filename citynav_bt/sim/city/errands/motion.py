"""Errands of motion alone, in which every amount is stated and every height counts."""

import math
from collections.abc import Callable
from random import Random

from citynav_bt.benchmark.episode import path_length
from citynav_bt.geometry import STEP_M, Action
from citynav_bt.sim.city.city import City
from citynav_bt.sim.city.errands import finding, places
from citynav_bt.sim.city.errands.errand import Errand, require
from citynav_bt.sim.city.errands.visits import COMPASS, Variant

LEAST_REACH_M = 7.0
DRIFT = 0.13  # of the way flown: turns come in steps, so a heading can be 7.5 degrees out
CLEARANCE_M = 5.0  # so that no careful pilot would swerve
STREET_LEVEL_M = 10.0


def _height_m(errand: Errand) -> float:
    """Return the height that the words have led to, which actions of 2 m may miss by one."""
    if not errand.zones or errand.zones[-1].z_range is None:
        return errand.flight.height_m
    return errand.city.ground_z - sum(errand.zones[-1].z_range) / 2


def _mark(errand: Errand, name: str, height_m: float) -> None:
    reach_m = LEAST_REACH_M + DRIFT * path_length(errand.flight.trajectory * (1, 1, 0, 0))
    spot = errand.spot(f"the end of {name}", reach_m)
    errand.zones.append(places.at_heights(errand.city, spot, places.about(height_m)))


def _climb(errand: Errand) -> None:
    rng, now_m = errand.rng, _height_m(errand)
    least_m = max(10, finding.lookout_m(errand.city) - now_m - 10)
    by_m = 5 * math.ceil(rng.uniform(least_m, least_m + 20) / 5)
    if rng.random() < 0.6:
        errand.step("climb", by_m=by_m)
        errand.say(f"climb {by_m} metres", f"go up {by_m} m", f"rise by {by_m} meters")
        height_m = now_m + by_m
    else:
        height_m = 5 * math.ceil((now_m + by_m) / 5)
        errand.step("climb", to_m=height_m)
        errand.say(f"climb to {height_m} metres", f"go up to {height_m} m above the ground")
    errand.flight.reach_height(height_m)
    _mark(errand, "the climb", height_m)


def _descend(errand: Errand) -> None:
    by_m = errand.rng.choice([8, 10, 12, 16, 20])
    height_m = _height_m(errand) - by_m
    require(height_m > STREET_LEVEL_M)
    errand.step("climb", by_m=-by_m)
    errand.say(f"descend {by_m} metres", f"drop {by_m} m", f"come down by {by_m} meters")
    errand.flight.reach_height(height_m)
    _mark(errand, "the descent", height_m)


def _forward(errand: Errand) -> None:
    distance_m = errand.rng.randrange(40, 130, 10)
    errand.step("go", distance_m=distance_m)
    errand.say(
        f"fly {distance_m} metres", f"go forward {distance_m} m", f"go on for {distance_m} meters"
    )
    errand.flight.act(Action.FORWARD, round(distance_m / STEP_M))
    _mark(errand, f"the leg of {distance_m} m", _height_m(errand))


def _turn(errand: Errand) -> None:
    degrees = errand.rng.choice([90, 90, 90, 45, 30, 60, 120, 135]) * errand.rng.choice([-1, 1])
    side = "right" if degrees > 0 else "left"
    errand.step("turn", degrees=degrees)
    if abs(degrees) == 90:
        errand.say(f"turn {side}", f"make a {side} turn", f"turn 90 degrees to the {side}")
    else:
        errand.say(f"turn {side} {abs(degrees)} degrees", f"yaw {abs(degrees)} degrees {side}")
    errand.flight.face(
        errand.here + places.direction(errand.flight.pose.yaw + math.radians(degrees))
    )


def _turn_round(errand: Errand) -> None:
    errand.step("turn", degrees=180)
    errand.say("turn around", "turn 180 degrees")
    errand.flight.act(Action.TURN_RIGHT, 12)


def _face(errand: Errand) -> None:
    point = errand.rng.choice([0, 2, 4, 6, *range(8)])
    errand.step("turn", heading_deg=45 * point)
    errand.say(*(f"{verb} {COMPASS[point]}" for verb in ("face", "turn to the", "head")))
    heading = places.direction(math.radians(45 * point))
    require(30 <= abs(errand.flight.face(errand.here + heading)) <= 135)
    require(abs(errand.flight.bearing_to(errand.here + heading)) < math.radians(3))


def _land(errand: Errand) -> None:
    """The ground must be open all round, since a flight may end some metres off."""
    ring = [errand.here + 5 * places.direction(i * math.tau / 8) for i in range(8)]
    require(all(errand.city.heights_at(point[None])[0] < 0.3 for point in ring))
    errand.land()
    errand.say("land", "land there")


def _moves(*moves: Callable[[Errand], None]) -> Variant:
    def draw(city: City, rng: Random) -> Errand:
        errand = Errand.on_a_street(city, rng)
        require(moves[0] is _climb or not errand.is_on_the_ground)
        for move in moves:
            move(errand)
        path = errand.flight.trajectory[:, :3]
        aloft = path[path[:, 2] < city.ground_z - STREET_LEVEL_M]
        require(city.solids.clearance_m(aloft) >= CLEARANCE_M)
        require(not errand.zones[-1].holds(path[:1])[0])
        return errand

    return draw


MOTIONS: dict[str, Variant] = {
    "corner": _moves(_climb, _forward, _turn, _forward),
    "compass": _moves(_climb, _face, _forward, _face, _forward),
    "descent": _moves(_turn, _forward, _descend),
    "climb": _moves(_climb),
    "landing": _moves(_climb, _turn, _forward, _land),
    "about_turn": _moves(_turn_round, _forward, _climb),
    "zigzag": _moves(_forward, _turn, _forward, _climb, _face, _forward),
}
