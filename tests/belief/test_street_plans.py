from types import SimpleNamespace

import pytest

from citynav_bt.belief.hypothesis import Placement
from citynav_bt.belief.plain_things import plain_things
from citynav_bt.belief.street_plans import clue_counts, landmarks_passed
from citynav_bt.geometry import Pose
from citynav_bt.instruction.plan import Plan
from citynav_bt.leaves.proposing import WeighClues

LIGHT = {"do": "go", "to": {"what": "junction", "signal": True}}
JUNCTION = {"do": "go", "to": {"what": "junction", "count": 2}}
SHOP = {"do": "go", "to": {"what": "Lundy's", "named": True}}
BARN = {"do": "go", "to": {"what": "red barn"}}
LEFT = {"do": "turn", "degrees": -90}


def counts_of(*steps):
    return clue_counts(Plan.model_validate({"steps": steps}), "road".__eq__)


@pytest.mark.parametrize(
    ("steps", "by_streets"),
    [
        ([LIGHT, LEFT, BARN], True),
        ([JUNCTION, LEFT, SHOP], True),
        ([JUNCTION, LEFT, JUNCTION, BARN], False),
        ([SHOP], False),
        ([{"do": "climb", "by_m": 30}, LIGHT, {"do": "land"}], False),
    ],
)
def test_lights_and_names_weigh_for_streets_and_things_and_heights_against(steps, by_streets):
    counts, args = counts_of(*steps), WeighClues.Args()
    total = sum(getattr(args, clue) * count for clue, count in counts.items())
    assert (args.base + total >= 0) == by_streets


def test_a_road_is_enough_for_streets_to_be_thought_of_and_a_river_is_not():
    assert not counts_of(BARN | {"along": "road"})["no_street"]
    assert counts_of(BARN | {"along": "river"})["no_street"]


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
