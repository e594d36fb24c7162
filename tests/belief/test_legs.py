import math

import pytest

from citynav_bt.belief.legs import STRETCH, Face, Home, Travel, Turn, legs_of, legs_to
from citynav_bt.belief.roads import is_road
from citynav_bt.instruction.landmarks import landmark_phrases
from citynav_bt.planning.landmark import locate_landmarks
from tests.instruction.marked import plan_of

LEFT, RIGHT = Turn(-math.pi / 2), Turn(math.pi / 2)


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("go to the [mill|to].", [()]),
        ("turn [left|left] and find the [mill|to right] on your right", [(LEFT,)]),
        ("follow the [road|along], turn [right|right], stop at the [mill|to]", [(Travel(), RIGHT)]),
        ("turn [left|left @1] at the [mill|to] @1 and stop at the [barn|to]", [(), (LEFT,)]),
        (
            "fly [east|compass] [80 m|dist until] to the [mill|to]",
            [(Face(math.pi / 2), Travel(80))],
        ),
        ("follow the [road|along] until the [mill|to left] is on your left", [(Travel(),)]),
        (
            "take the [third|junction] [right|right], go [a block|dist until] to the [mill|to]",
            [(Travel(blocks=3), RIGHT, Travel(blocks=1))],
        ),
        ("pass the [mill|pass], cross the [river|cross] to the [barn|to]", [(), ()]),
        ("go to the [mill|to], [home|start], [left|left] to the [barn|to]", [(), (Home(), LEFT)]),
        (
            "keep the [park|pass left] left for [a block|dist until] to the [barn|to]",
            [(Travel(blocks=1),)],
        ),
    ],
)
def test_each_landmark_gets_the_motion_that_leads_to_it(marked, expected):
    plan = plan_of(marked)
    legs = legs_to(landmark_phrases(plan), legs_of(plan, is_road))
    assert [leg.moves for leg in legs] == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[climb|up], turn [left|left], follow the [road|along] for [80 m|dist]", []),
        ("stop at the [second corner|junction], by a [bank|near]", [("junction", "junction")] * 2),
        ("follow the [river|along] for [80 m|dist]", [(STRETCH, "stretch")]),
        ("go [home|start @1], clear of the [crane|avoid] @1", [(STRETCH, "stretch")]),
        ("face the [mast|face] and fly [40 m|dist]", [("mast", "faced")]),
        (
            "between the [mill|to between] and [barn|near]",
            [("mill", "paired"), ("barn", "reached")],
        ),
        ("past the [mill|pass] to the [barn|to]", [("mill", "passed"), ("barn", "reached")]),
        ("keep the [park|pass left] left as far as the [barn|to]", [("barn", "reached")]),
    ],
)
def test_a_plan_has_a_leg_for_each_place_that_has_to_be_found(marked, expected):
    assert [(it.place.what, it.aim) for it in legs_of(plan_of(marked), is_road)] == expected


@pytest.mark.models
def test_roads_are_told_from_other_things_that_are_followed():
    roads = ["highway", "main street", "Fifth Avenue", "this boulevard", "alley"]
    others = ["canal", "train tracks", "river bank", "line of poplars", "beach"]
    assert [phrase for phrase in roads + others if is_road(phrase)] == roads


def test_a_landmark_that_is_not_in_the_plan_gets_no_hint():
    legs = legs_of(plan_of("turn [left|left] to the [mill|to]"), is_road)
    assert legs_to(["windmill"], legs)[0].moves == ()


def test_a_thing_that_is_named_twice_is_marked_at_each_mention():
    landmarks = locate_landmarks(["mill", "red barn", "Mill", "kiln"], "mill, red  barn, mill")
    assert [each.span for each in landmarks] == [(0, 4), (6, 15), (17, 21), None]


@pytest.mark.parametrize(
    ("last", "sought"),
    [
        ("[tree|to]", "palm tree"),
        ("[oak tree|to]", "oak tree"),
        ("[second tree|to nth]", "tree"),
        ("[house|to]", "house"),
    ],
)
def test_a_shorter_name_means_the_thing_that_was_left(last, sought):
    plan = plan_of(f"The [lighthouse|to], the [palm tree|to], the [mill|to], and the {last}.")
    assert legs_of(plan, is_road)[-1].place.what == sought
