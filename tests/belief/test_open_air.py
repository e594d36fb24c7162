"""The drone starts at the origin and faces north (x). East (y) is to its right."""

import math
from dataclasses import dataclass, replace
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest

from citynav_bt.belief.legs import legs_of
from citynav_bt.belief.roads import is_road
from citynav_bt.belief.score import Score
from citynav_bt.belief.search import Search
from citynav_bt.belief.sights import Sights
from citynav_bt.calibration import read_calibration
from citynav_bt.geometry import Pose
from citynav_bt.instruction.plan import Plan
from citynav_bt.perception.extent import Extent
from citynav_bt.perception.object_map import ObjectMap
from citynav_bt.perception.street_graph import Link, Node, StreetGraph

START = Pose(0, 0, -2)


@dataclass(frozen=True)
class Thing:
    what: str
    x: float
    y: float
    height_m: float = 20
    half_m: tuple = (4, 4)
    log_odds: float = 3


def objects_of(things, missed=0.1, start=START, sought=()):
    objects = ObjectMap(start.position)
    objects.phrases += sought
    objects.coverage.chance_missed = lambda places: np.full(len(places), missed)
    for thing in things:
        objects.remember(thing.what, (thing.x, thing.y, 0), thing.log_odds)
        grid = np.meshgrid(*(np.linspace(-m, m, 3 + int(m / 5)) for m in thing.half_m))
        footprint = np.reshape(grid, (2, -1)).T + np.array([thing.x, thing.y])
        objects.tracks(thing.what)[-1].extent = Extent(footprint, -thing.height_m, thing.height_m)
    return objects


def believed(steps, things=(), junctions=(), start=START, missed=0.1, lines=()):
    streets = SimpleNamespace(
        graph=StreetGraph(
            tuple(
                Node("junction", spot, np.radians([0, 90, 180, 270]), 0.95) for spot in junctions
            ),
            tuple(Link((0, 0), np.array(line, float)) for line in lines),
        ),
        block_m=None,
        is_off_street=lambda places: np.zeros(len(places), dtype=bool),
        unseen=lambda places: np.full(len(places), missed),
    )
    plan = Plan.model_validate({"steps": steps})
    legs = legs_of(plan, is_road)
    objects = objects_of(things, missed, start, [leg.place.what for leg in legs])
    objects.phrases += [clue for leg in legs for clue in leg.clues]
    score = Score(read_calibration(), Sights(objects, streets), legs)
    return Search(plan, start, score, 0).belief()


def go(what, **place):
    fields = {"near", "too_far", "passing"} & set(place)
    return {"do": "go", **{name: place.pop(name) for name in fields}, "to": {"what": what, **place}}


def turn(degrees):
    return {"do": "turn", "degrees": degrees}


def ends_at(belief, x, y, within_m=6):
    return belief.hypotheses[0].end == (
        pytest.approx(x, abs=within_m),
        pytest.approx(y, abs=within_m),
    )


@pytest.mark.parametrize(
    ("place", "end"),
    [
        ({}, (92, 0)),
        ({"relation": "over"}, (100, 0)),
        ({"relation": "beyond"}, (114, 0)),
        ({"relation": "beyond", "offset_m": 30}, (130, 0)),
        ({"relation": "before", "offset_m": 30}, (70, 0)),
        ({"relation": "left_of"}, (100, -14)),
        ({"relation": "right_of", "offset_m": 25}, (100, 25)),
        ({"side": "east", "offset_m": 40}, (100, 40)),
        ({"relation": "between"}, (50, 0)),
    ],
)
def test_a_relation_names_a_spot_by_its_thing(place, end):
    assert ends_at(believed([go("silo", **place)], [Thing("silo", 100, 0)]), *end, within_m=3)


def test_beyond_is_as_seen_from_the_place_before():
    things = [Thing("mill", 80, 0), Thing("silo", 80, 90)]
    steps = [go("mill", relation="over"), turn(90), go("silo", relation="beyond", offset_m=30)]
    assert ends_at(believed(steps, things), 80, 120)


def test_a_park_is_reached_at_its_middle_and_its_far_side_at_its_edge():
    park = [Thing("park", 110, 0, height_m=0, half_m=(40, 40))]
    assert ends_at(believed([go("park")], park), 110, 0)
    assert ends_at(believed([go("park", relation="beyond")], park), 152, 0)


def test_a_street_is_kept_to_past_a_thing_that_stands_beside_it():
    steps = [go("mill") | {"along": "street"}, go("silo") | {"along": "street"}]
    things = [Thing("mill", 70, 16), Thing("silo", 150, 16)]
    belief = believed(steps, things, lines=[[(0, 0), (250, 0)]])
    assert belief.guesses[0].likeliest.path[-1] == pytest.approx((70, 0), abs=6)


def test_junctions_may_be_counted_from_a_thing_that_is_passed():
    steps = [go("junction", count=1, passing=[{"what": "mill"}])]
    junctions, lines = [(60, 0), (150, 0)], [[(0, 0), (250, 0)]]
    assert ends_at(believed(steps, [Thing("mill", 30, 15)], junctions, lines=lines), 60, 0)
    assert ends_at(believed(steps, [Thing("mill", 130, 15)], junctions, lines=lines), 150, 0)


def test_a_river_is_reached_where_it_is_nearest():
    river = [Thing("river", 70, 120, height_m=0, half_m=(8, 200))]
    assert ends_at(believed([go("river")], river), 70, 0, within_m=12)


def test_between_two_things_is_halfway_from_one_to_the_other():
    step = go("mill", relation="between", near=[{"what": "barn"}])
    assert ends_at(believed([step], [Thing("mill", 90, -30), Thing("barn", 110, 40)]), 100, 5)


PAIR = [Thing("silo", 70, -25, height_m=18), Thing("silo", 120, 30, 30, half_m=(6, 6))]


@pytest.mark.parametrize(
    ("pick", "meant"),
    [
        *((pick, PAIR[0]) for pick in ("lowest", "smallest", "nearest", "leftmost")),
        *((pick, PAIR[1]) for pick in ("tallest", "largest", "farthest", "rightmost")),
    ],
)
def test_a_choice_picks_among_like_things(pick, meant):
    assert ends_at(believed([go("silo", pick=pick, relation="over")], PAIR), meant.x, meant.y)


@pytest.mark.parametrize("heading_deg", [0, 90, 180, 270])
def test_the_leftmost_is_as_one_who_faces_them_sees_it(heading_deg):
    row = [Thing("silo", 90, east) for east in (-60, 0, 60)]
    start = replace(START, yaw=math.radians(heading_deg))
    assert ends_at(
        believed([go("silo", pick="leftmost", relation="over")], row, start=start), 90, -60
    )


def test_of_two_on_the_right_the_one_on_the_right_is_the_further_over():
    pair = [Thing("silo", 100, 15), Thing("silo", 100, 65)]
    assert ends_at(believed([go("silo", side="right", relation="over")], pair), 100, 65)


def test_the_lowest_of_a_long_row_may_be_at_its_far_end():
    row = [
        Thing("silo", north, 0, height_m) for north, height_m in ((70, 20), (130, 30), (190, 12))
    ]
    assert ends_at(believed([go("silo", pick="lowest", relation="over")], row), 190, 0)


def test_of_two_that_are_near_a_clue_the_one_right_by_it_is_meant():
    things = [Thing("statue", 90, 0), Thing("statue", 130, 30), Thing("bridge", 160, 40)]
    step = go("statue", relation="over", near=[{"what": "bridge"}])
    assert ends_at(believed([step], things), 130, 30)


def test_the_taller_is_in_doubt_while_only_one_has_been_seen():
    plain, picked = (
        believed([go("silo", **place)], PAIR[:1], missed=0.8).guesses[0].best_chance
        for place in ({}, {"pick": "tallest"})
    )
    assert picked < 0.75 < plain


@pytest.mark.parametrize("count", [1, 2, 3])
def test_like_things_are_counted_along_the_way(count):
    row = [Thing("mast", 60 * number, 12) for number in (1, 2, 3)]
    assert ends_at(believed([go("mast", count=count, relation="over")], row), 60 * count, 12)


@pytest.mark.parametrize("block_m", [55, 130])
def test_junctions_are_counted_whatever_the_length_of_a_block(block_m):
    grid = [(block_m * (x + 0.6), block_m * y) for x in range(4) for y in range(-2, 3)]
    steps = [go("junction", count=2), turn(-90), go("junction", count=1)]
    assert ends_at(believed(steps, junctions=grid), 1.6 * block_m, -block_m)


@pytest.mark.parametrize(("turns", "end"), [([], (180, 0)), ([turn(-90)], (100, -80))])
def test_the_junction_that_a_thing_stands_at_is_not_the_next_one(turns, end):
    grid = [(100 + 80 * x, 80 * y) for x in (-1, 0, 1) for y in (-1, 0, 1)]
    steps = [go("mill") | {"along": "road"}, *turns, go("junction", count=1)]
    assert ends_at(believed(steps, [Thing("mill", 82, 18)], junctions=grid), *end)


def test_an_unseen_thing_is_expected_down_the_street_and_not_on_the_heading_that_was_said():
    steps = [turn(90), go("mill") | {"along": "road"}]
    street = [(0, 0), (-50, 86.6)]  # 120 degrees to the right
    x, y = np.median(believed(steps, lines=[street], missed=1).guesses[0].places, axis=0)
    assert math.degrees(math.atan2(y, x)) == pytest.approx(120, abs=6)


def test_a_stated_turn_at_a_junction_leads_down_its_street():
    steps = [go("junction"), turn(90), {"do": "go", "distance_m": 40}]
    belief = believed(steps, junctions=[(70, 0)], lines=[[(70, 0), (40, 82.4)]])  # 110 degrees
    assert math.degrees(belief.guesses[0].heading) + 90 == pytest.approx(110, abs=2)


def test_a_sharp_bend_serves_as_a_junction_whose_other_arms_are_hidden():
    bent, gentle = ([(-20, 0), (70, 0), end] for end in ((70, 60), (130, 20)))
    assert ends_at(believed([go("junction")], lines=[bent]), 70, 0, within_m=1)
    assert not believed([go("junction")], lines=[gentle]).guesses[0].suspects


def test_a_thing_near_it_tells_which_is_meant():
    things = [*PAIR, Thing("pond", 135, 50, height_m=0)]
    assert ends_at(
        believed([go("silo", relation="over", near=[{"what": "pond"}])], things), 120, 30
    )


def test_what_lies_past_a_thing_that_means_too_far_is_not_meant():
    things = [Thing("car", 45, 10, log_odds=-1), Thing("bridge", 70, 0), Thing("car", 95, 0)]
    step = go("car", relation="over")
    assert ends_at(believed([step], things), 95, 0)
    assert ends_at(believed([step | {"too_far": [{"what": "bridge"}]}], things), 45, 10)


def test_seeing_what_means_too_far_sends_the_search_back():
    step = go("car", too_far=[{"what": "bridge"}])
    before, after = (
        believed([step], things, missed=0.8).guesses[0].places
        for things in ([], [Thing("bridge", 60, 0)])
    )
    assert (after[:, 0] > 70).mean() < (before[:, 0] > 70).mean() / 3


def test_a_later_landmark_settles_an_earlier_one():
    things = [Thing("silo", 90, -45), Thing("silo", 90, 45), Thing("barn", 60, 130)]
    first = believed([go("silo"), turn(90), go("barn")], things).guesses[0].suspects[0]
    assert (first.track.position[1], first.chance > 0.8) == (pytest.approx(45), True)


def test_a_thing_named_again_is_the_one_already_visited():
    things = [Thing("silo", 80, 0), Thing("barn", 160, 0), Thing("silo", 250, 0)]
    assert ends_at(believed([go("silo"), go("barn"), go("silo", relation="over")], things), 80, 0)


def test_a_stretch_along_a_river_keeps_to_it():
    river = [Thing("river", 0, 100, height_m=0, half_m=(8, 120))]
    step = {"do": "go", "along": "river", "distance_m": 150}
    assert ends_at(believed([step], river), 0, 150, within_m=15)
    assert ends_at(believed([{"do": "go", "along": "river", "to_end": True}], river), 0, 210, 30)


def test_a_thing_that_needs_a_heading_is_sought_further_off():
    heading = {"do": "turn", "heading_deg": 0}
    plain, guided = (
        (believed(steps, missed=1).guesses[0].places[:, 0] > 220).mean()
        for steps in ([turn(0), go("barn")], [heading, go("barn")])
    )
    assert plain < 0.12 < 0.25 < guided


def test_with_nothing_seen_the_goal_is_said_to_be_unseen():
    assert believed([go("silo")]).hypotheses[0].unseen_goal == "silo"


def random_case(seed):
    rng, steps, things, pose = Random(seed), [], [], START
    for what in ("mill", "silo", "barn"):
        degrees = rng.choice([-90, -45, 45, 90])
        pose = pose.turned(math.radians(degrees)).moved(rng.uniform(60, 110))
        place = rng.choice([{}, {"relation": "beyond"}, {"relation": "left_of"}])
        steps += [turn(degrees), go(what, **place)]
        things += [Thing(what, pose.x, pose.y, log_odds=rng.uniform(0, 3))]
        things += [Thing(what, *pose.moved(90, rng.uniform(-3, 3)).position[:2], log_odds=-1)]
    return steps, things


@pytest.mark.parametrize("seed", range(6))
def test_mirroring_the_world_mirrors_the_answer(seed):
    steps, things = random_case(seed)
    x, y = believed(steps, things).hypotheses[0].end
    for step in steps:
        if step["do"] == "turn":
            step["degrees"] *= -1
        elif step["to"].get("relation") == "left_of":
            step["to"]["relation"] = "right_of"
    assert ends_at(believed(steps, [replace(it, y=-it.y) for it in things]), x, -y, within_m=2)


@pytest.mark.parametrize("seed", range(6))
def test_moving_and_turning_the_world_moves_the_answer(seed):
    steps, things = random_case(seed)
    x, y = believed(steps, things).hypotheses[0].end
    moved = [replace(it, x=5000 - it.y, y=it.x - 700) for it in things]
    start = Pose(5000, -700, 40, math.pi / 2)
    assert ends_at(believed(steps, moved, start=start), 5000 - y, x - 700, within_m=1)


@pytest.mark.parametrize("seed", range(6))
def test_support_for_a_hypothesis_never_lowers_it(seed):
    steps, things = random_case(seed)
    steps[-1]["near"] = [{"what": "pond"}]
    rival = things[-1]
    surer = [*things[:-1], replace(rival, log_odds=2)]
    by_a_pond = [*surer, Thing("pond", rival.x + 12, rival.y)]
    chances = [
        believed(steps, each).guesses[-1].chance_at((rival.x, rival.y, 0))
        for each in (things, surer, by_a_pond)
    ]
    assert chances == sorted(chances)
    assert chances[0] < chances[-1]


def test_the_first_of_a_kind_is_not_taken_for_the_second():
    belief = believed([go("mast", count=2)], [Thing("mast", 90, 0, log_odds=6)], missed=0.2)
    assert belief.guesses[0].best_chance < 0.5


def test_a_junction_just_behind_is_not_the_next_one():
    belief = believed([go("junction")], junctions=[(-15, 0)], missed=0.5)
    assert belief.guesses[0].best_chance < 0.1


def test_a_thing_is_in_doubt_until_what_it_stands_by_has_been_seen():
    steps, crane = [go("crane", near=[{"what": "pond"}])], Thing("crane", 100, 0)
    alone, by_it = (
        believed(steps, things, missed=0.5).guesses[0].chances.sum()
        for things in ([crane], [crane, Thing("pond", 100, 20)])
    )
    assert alone > 0.4 > 0.1 > by_it


def test_facing_the_start_is_no_about_turn_after_a_corner():
    leg = {"do": "go", "distance_m": 100}
    steps = [leg, turn(90), leg, {"do": "turn", "toward": "start"}, go("barn")]
    assert ends_at(believed(steps, [Thing("barn", 30, 30), Thing("barn", 100, 0)]), 36, 36)
