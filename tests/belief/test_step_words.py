import math
from types import SimpleNamespace

import pytest

from citynav_bt.belief.hypothesis import Placement
from citynav_bt.belief.legs import legs_of, legs_to
from citynav_bt.belief.plain_things import plain_things
from citynav_bt.belief.step_words import fit_words, kinds_said, street_priors
from citynav_bt.calibration import read_calibration
from citynav_bt.geometry import Pose
from citynav_bt.instruction.plan import Plan
from citynav_bt.leaves.proposing import ProposeStreets
from citynav_bt.planning.street_looks import landmarks_passed

LIGHT = {"do": "go", "to": {"what": "junction", "signal": True}}
JUNCTION = {"do": "go", "to": {"what": "junction", "count": 2}}
SHOP = {"do": "go", "to": {"what": "Lundy's", "named": True}}
BARN = {"do": "go", "to": {"what": "red barn"}}
LEFT = {"do": "turn", "degrees": -90}


def plan_of(*steps):
    return Plan.model_validate({"steps": steps})


def is_road(phrase):
    return phrase == "road"


def priors(*steps):
    plan, args = plan_of(*steps), ProposeStreets.Args()
    chances = args.street_chance, args.leaving_chance
    return street_priors(plan, legs_of(plan, is_road), is_road, read_calibration().named, *chances)


@pytest.mark.parametrize(
    ("steps", "street_steps"),
    [
        ([LIGHT, LEFT, BARN], 3),
        ([JUNCTION, LEFT, SHOP], 3),
        ([JUNCTION, LEFT, JUNCTION, BARN], 0),
        ([SHOP], 0),
        ([{"do": "climb", "by_m": 30}, LIGHT, {"do": "land"}], 0),
        ([LIGHT, LEFT, LIGHT, {"do": "climb", "by_m": 30}, BARN, {"do": "land"}], 3),
    ],
)
def test_lights_and_names_weigh_for_streets_and_things_and_heights_against(steps, street_steps):
    weights = priors(*steps)
    assert max(weights, key=weights.get) == street_steps


def test_streets_are_left_only_at_a_place_from_which_the_plan_goes_on():
    assert list(priors(JUNCTION, LEFT, JUNCTION, BARN)) == [0, 1, 3, 4]
    assert list(priors(JUNCTION, {"do": "land"})) == [0, 2]


def test_streets_are_left_for_a_landmark_that_the_plan_does_not_hold():
    plan = plan_of(LIGHT, LEFT, SHOP, {"do": "land"})
    legs = legs_to(["junction", "Lundy's", "silo"], legs_of(plan, is_road))
    assert list(street_priors(plan, legs, is_road, read_calibration().named, 0.3, 0.1)) == [0, 1, 3]


def test_a_thing_stands_by_a_street_once_a_road_is_spoken_of_and_not_a_river():
    by_road, by_river = (plan_of(BARN | {"along": it}, SHOP) for it in ("road", "river"))
    assert [*kinds_said(by_road, is_road)] == ["road", "thing_by_a_street", "name_by_a_street"]
    assert [*kinds_said(by_river, is_road)] == ["thing", "name"]


def test_a_road_is_enough_for_streets_to_be_thought_of_and_a_river_is_not():
    assert list(priors(BARN | {"along": "road"})) == [0, 1]
    assert list(priors(LEFT, BARN | {"along": "river"})) == [0]


def test_fitted_words_have_the_shares_that_were_counted_and_none_is_ruled_out():
    fitted = fit_words([plan_of(LIGHT, LEFT, LIGHT), plan_of(LIGHT)], is_road)
    shares = {kind: math.exp(log_share) for kind, log_share in fitted.items()}
    assert sum(shares.values()) == pytest.approx(1, abs=0.01)
    assert shares["height"] == pytest.approx(0.01, abs=0.001)
    assert shares["light"] - 0.01 == pytest.approx(3 * (shares["turn"] - 0.01), abs=0.01)


def test_landmarks_are_passed_in_order_and_the_last_never_is():
    def passed(*ends):
        guesses = [SimpleNamespace(likeliest=Placement(0, (end,), 0)) for end in ends]
        path = [Pose(north, 0, -8) for north in range(0, 201, 5)]
        return landmarks_passed(SimpleNamespace(guesses=guesses), path, 10)

    assert passed((50, 5), (120, -5), (200, 0)) == 2
    assert passed((120, 0), (50, 0), (200, 0)) == 1
    assert passed((50, 40), (120, 0), (200, 0)) == 0


@pytest.mark.models
def test_sights_are_for_the_detector_and_businesses_and_names_for_the_boards():
    phrases = ("red tower", "pizza place", "fountain", "coffee shop", "the park")
    steps = [{"do": "go", "to": {"what": each}} for each in phrases]
    plan = Plan.model_validate({"steps": [*steps, SHOP, JUNCTION | {"along": "street"}]})
    assert plain_things(plan) == [(0, "red tower"), (2, "fountain"), (4, "the park")]
