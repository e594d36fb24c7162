"""Hypotheses along streets and through the air, in one search.

The street runs north from the origin, to a crossroads at 70 m whose right arm is 150 m long.
"""

import math
from random import Random

import numpy as np
import pytest
from scipy.special import logsumexp

from citynav_bt.belief.lattice import drawn_moves, move_weights
from citynav_bt.belief.search import Search
from citynav_bt.belief.seen_streets import StreetOptions
from citynav_bt.belief.street_search import SearchOptions, StreetSearch
from citynav_bt.geometry import Pose
from citynav_bt.instruction.plan import Plan
from tests.belief.test_open_air import Thing, ends_at, go, objects_of, turn
from tests.belief.test_partial_streets import DOWN_THE_RIGHT_ARM, START, findings, plan, score_of

pytestmark = pytest.mark.models

LIGHT, BAKERY = go("junction", signal=True), go("Lundy's Bakery", named=True)
BOARD = [("Lundy's Bakery", (79, 90))]


def believed(steps, boards=(), things=(), start=START, street_steps=None):
    plan = Plan.model_validate({"steps": steps})
    found = findings(DOWN_THE_RIGHT_ARM, boards, [(76, 6)])
    score = score_of(plan, found, start, objects_of(things))
    return Search(plan, start, score, 0, StreetOptions()).belief(street_steps)


def test_a_plan_of_lights_and_names_keeps_to_the_streets_to_its_end():
    belief = believed([LIGHT, turn(90), BAKERY], BOARD)
    assert (belief.street_legs, belief.keeps_to_streets(2)) == (2, True)
    assert math.dist(belief.streets.stop.end, (70, 90)) < 12
    assert ends_at(belief, 70, 90, within_m=12)
    assert belief.hypotheses[0].unseen_goal is None


def test_the_streets_are_left_for_a_thing_that_stands_far_from_them():
    steps = [LIGHT, turn(90), BAKERY, turn(-90), go("silo", relation="over")]
    belief = believed(steps, BOARD, [Thing("silo", 160, 95)])
    assert [belief.keeps_to_streets(progress) for progress in range(3)] == [True, True, False]
    assert math.dist(belief.streets.stop.end, (70, 90)) < 12
    assert ends_at(belief, 160, 95)


def test_what_is_found_through_the_air_settles_where_the_streets_were_left():
    boards = [("Lundy's Bakery", (79, 35)), ("Lundy's Bakery", (79, 125))]
    steps = [LIGHT, turn(90), BAKERY, turn(-90), go("silo", relation="over")]
    for east in (35, 125):
        belief = believed(steps, boards, [Thing("silo", 160, east)])
        assert math.dist(belief.streets.stop.end, (70, east)) < 15


def test_a_board_is_found_through_the_air_from_a_start_in_no_street():
    belief = believed([BAKERY], BOARD, start=Pose(0, 60, -8))
    assert (belief.street_legs, belief.guesses[0].is_at_a_board) == (0, True)
    assert belief.hypotheses[0].unseen_goal is None
    assert math.dist(belief.hypotheses[0].end, (79, 90)) < 20
    assert not believed([BAKERY], start=Pose(0, 60, -8)).guesses[0].is_at_a_board


def test_a_close_call_stays_as_it_was():
    steps = [go("junction"), turn(90), go("junction")]
    assert [believed(steps, street_steps=count).street_steps for count in (0, 3)] == [0, 3]


def test_the_belief_holds_hypotheses_of_both_kinds_where_they_disagree():
    things = [Thing("silo", 82, 30, log_odds=2), Thing("silo", 125, 75, log_odds=4)]
    belief = believed([LIGHT, turn(90), go("silo")], things=things)
    on_the_street, off_it = (
        sum(each.chance for each in belief.hypotheses if math.dist(each.end, spot) < 15)
        for spot in ((70, 30), (120, 70))
    )
    assert min(on_the_street, off_it) > 0.1


def test_the_streets_may_be_left_for_steps_that_are_flown_as_stated():
    onward = [{"do": "climb", "to_m": 30}, turn(-45), {"do": "go", "distance_m": 100}]
    belief = believed([LIGHT, turn(90), BAKERY, *onward], BOARD)
    assert (belief.street_steps, belief.street_legs, belief.keeps_to_streets(2)) == (3, 2, False)


def test_drawn_hypotheses_take_each_move_as_often_as_its_weight_says():
    score = score_of(plan(), findings(DOWN_THE_RIGHT_ARM))
    layers = StreetSearch(score.sights.chart.streets, START, score, SearchOptions()).layers(plan())
    moves = drawn_moves(layers, 20_000, np.random.default_rng(0))
    weights = move_weights(layers, np.zeros(len(layers[-1].stands)))
    for drawn, weight in zip(moves[::-1], weights, strict=True):
        shares = np.bincount(drawn, minlength=len(weight)) / len(drawn)
        assert shares == pytest.approx(np.exp(weight - logsumexp(weight)), abs=0.015)


ANY_STEP = [
    *(LIGHT, BAKERY, go("junction", count=2, tee=True), go("start"), go("silo", count=2)),
    *(turn(90), turn(180), {"do": "turn", "toward": "silo"}, {"do": "turn", "heading_deg": 45}),
    *({"do": "go", "blocks": 0.5}, {"do": "go", "distance_m": 40}, {"do": "go", "along": "road"}),
    *({"do": "climb", "by_m": 9}, {"do": "land"}, {"do": "land", "to": {"what": "silo"}}),
    go("silo", relation="between", near=[{"what": "pond"}], passing=[{"what": "mill"}]),
]


@pytest.mark.parametrize("seed", range(25))
def test_any_plan_gives_a_belief_whose_parts_agree(seed):
    rng = Random(seed)
    steps = rng.choices(ANY_STEP, k=rng.randint(0, 6))
    start = rng.choice([START, Pose(70, 30, -8, 2), Pose(0, 90, -8)])
    belief = believed(steps, BOARD * rng.randint(0, 1), [Thing("silo", 85, 40)], start)
    laid = [guess.leg.index < belief.street_steps for guess in belief.guesses]
    assert sum(laid) == belief.street_legs
    assert (belief.streets is None) == (belief.street_steps == 0)
    assert list(belief.street_chances) == sorted(belief.street_chances, reverse=True)
    assert sum(each.chance for each in belief.hypotheses) <= 1 + 1e-9
    assert np.isfinite([(*each.end, each.score) for each in belief.hypotheses]).all()
