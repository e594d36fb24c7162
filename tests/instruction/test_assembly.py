import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from citynav_bt.instruction import quantities
from citynav_bt.instruction.agreement import same_plan
from citynav_bt.instruction.assembly import assemble
from citynav_bt.instruction.landmarks import landmark_phrases
from citynav_bt.instruction.plan import Plan
from citynav_bt.models.reader.marks import QUALITIES, ROLES, Mark, word_spans
from tests.instruction.marked import plan_of

CONTRACT = {
    "steps": [
        {"do": "climb", "by_m": 20},
        {"do": "turn", "degrees": -90},
        {"do": "go", "along": "road", "to": {"what": "junction", "count": 2}},
        {"do": "turn", "heading_deg": 0},
        {"do": "go", "distance_m": 80},
        {"do": "go", "to": {"what": "red barn"}},
        {"do": "go", "to": {"what": "start"}},
        {"do": "land"},
    ]
}


def test_marks_spell_out_the_documented_plan():
    plan = plan_of(
        "Go [up|up] [20 m|by], turn [left|left], follow the [road|along] to the "
        "[second junction|junction], fly [80 m|dist @1] [north|compass] @1, visit the "
        "[red barn|to], come [home|start] and [land|land]."
    )
    assert plan.to_dict() == CONTRACT
    assert Plan.model_validate(CONTRACT) == plan
    assert landmark_phrases(plan) == ["red barn"]


@pytest.mark.parametrize(
    ("words", "number", "unit"),
    [
        ("40 feet", 12.19, "m"),
        ("50ft", 15.24, "m"),
        ("1,200 yards", 1097.28, "m"),
        ("1,5 km", 1500, "m"),
        ("one point five kilometres", 1500, "m"),
        ("two hundred and fifty metres", 250, "m"),
        ("Fourty-five meters", 45, "m"),
        ("½ mile", 804.67, "m"),
        ("a tenth of a mile", 160.93, "m"),
        ("a block and a half", 1.5, "blocks"),
        ("a couple of steps", 2, "paces"),
        ("three storeys", 3, "floors"),
    ],
)
def test_amounts_are_read_in_any_usual_unit(words, number, unit):
    assert quantities.amount_in(words) == quantities.Amount(number, unit)


@pytest.mark.parametrize(
    ("words", "heading"),
    [("east", 90), ("South-West", 225), ("NNE", 22.5), ("northbound", 0), ("two seven zero", 270)],
)
def test_headings_follow_the_compass(words, heading):
    assert quantities.heading_in(words) == heading


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("through [two lights|light beyond], then the [third|light]", "go to light no. 3"),
        ("through [two lights|light beyond], then the [next|light]", "go to light no. 3"),
        ("the [first two lights|light beyond], then [two more|light]", "go to light no. 4"),
        ("the [4-way junction|junction]", "go to junction no. 1"),
        ("[two blocks|dist]", "go to junction no. 2"),
        ("[300 m|dist until] to the [mill|to]", "go 300 m, to mill"),
        ("[300 m|dist], then the [mill|to]", "go 300 m; go to mill"),
        ("past the [mill|pass], [right|right]", "go to beyond mill; turn right 90"),
        ("[30 degrees|angle] to the [left|left]", "turn left 30"),
        ("[right|right], to face [south|compass]", "turn right 90, to heading 180"),
        ("[8 o'clock|clock]", "turn left 120"),
        ("[drop|down] [two floors|by]", "descend 2 floors"),
        ("take [off|up] and [climb|up] to [30 m|height]", "climb to 30 m"),
        ("come [down|down] and [land|land]", "land"),
        ("the [pier|to], avoiding the [crane|avoid]", "go avoiding crane, to pier"),
        (
            "the [light|light], [left|left] by [Ada's|near name]",
            'go to light no. 1, by "Ada\'s"; turn left 90',
        ),
    ],
)
def test_marks_join_into_steps(marked, expected):
    assert repr(plan_of(marked)) == expected


def test_words_with_no_amount_or_past_a_limit_are_not_understood():
    plan = plan_of("fly [a bowshot|dist], [take a photo|odd], [climb|up] [900 km|by], [land|land]")
    assert repr(plan) == "land"
    assert plan.not_understood[:2] == ("a bowshot", "take a photo")
    assert len(plan.not_understood) == 3


WORDS = ["0", "3", "99999999", "1/0", "½", "²", "half", "hundred", "point", "m", "blocks", "floor"]
WORDS += ["north", "second", "mill", "%", "'", "_", "塔", "٣", "and", "a", "9" * 400]


@given(st.data(), st.lists(st.sampled_from(WORDS), max_size=25))
def test_any_marks_make_a_plan_that_survives_json(data, words):
    text = " ".join(words)
    spans, marks = word_spans(text), []
    for first in range(0, len(spans), 2):
        role = data.draw(st.sampled_from(sorted(ROLES)))
        picks = [data.draw(st.sampled_from((None, *QUALITIES[each]))) for each in ROLES[role]]
        end = spans[min(first + data.draw(st.integers(0, 1)), len(spans) - 1)][1]
        marks.append(Mark(role, spans[first][0], end, frozenset(filter(None, picks))))
    plan = assemble(text, data.draw(st.permutations(marks)))
    assert Plan.model_validate_json(json.dumps(plan.to_dict())) == plan


def test_nulls_say_nothing_and_an_unknown_field_is_refused():
    assert repr(Plan.model_validate({"steps": [{"do": "go", "near": None, "to": None}]})) == "go"
    with pytest.raises(ValidationError, match="speed"):
        Plan.model_validate({"steps": [{"do": "go", "speed": 3}]})


def test_a_plan_is_wholly_right_only_with_every_field():
    right = plan_of("[left|left], to the [tall red mill|to behind]")
    assert same_plan(plan_of("[left|left], to the tall [red mill|to behind]"), right)
    for wrong in (
        "[right|right], to the [tall red mill|to behind]",
        "[left|left], to the [tall red mill|to]",
        "[left|left], to the tall red [mill|to behind]",
        "[left|left @1], to the [tall red mill|to behind] @1",
    ):
        assert not same_plan(plan_of(wrong), right)


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("go [one five zero metres|dist]", "go 150 m"),
        ("stop at the [second one|junction]", "go to junction no. 2"),
        ("the [first place where two roads meet|junction]", "go to junction no. 1"),
        ("an [eighth of a turn|angle] [left|left]", "turn left 45"),
        ("go [three tenths of a mile|dist]", "go 483 m"),
        ("go [an eighth of a mile|dist]", "go 201 m"),
        ("go [100 yards|dist], [left|left], [fifty|dist] more", "go 91 m; turn left 90; go 46 m"),
        ("[60 m|dist], [left|left], [twice that|dist ratio]", "go 60 m; turn left 90; go 120 m"),
        (
            "[up|up] [8 m|by], on [90 m|dist], [down|down] [half that|by ratio]",
            "climb 8 m; go 90 m; descend 4 m",
        ),
        (
            "[three blocks|dist], [left|left], [one|dist]",
            "go to junction no. 3; turn left 90; go to junction no. 1",
        ),
        (
            "[two blocks|dist], [left|left], [fifty|dist]",
            "go to junction no. 2; turn left 90; go 50 m",
        ),
        ("come [down|down] to [a metre|height]", "descend to 1 m"),
        ("[three junctions|junction] up the [road|along]", "go along road, to junction no. 3"),
        ("the [barn|to beyond], and then [home|start]", "go to beyond barn; go to start"),
        (
            "[Left|left], though it is only a small turn that I am after: [twenty|angle]",
            "turn left 20",
        ),
        ("spin [right|right] [round|back]", "turn right 180"),
        ("to the [thirtieth floor|height]", "climb to floor 30"),
        ("the [mill|to beyond], [20 m|gap] past it", "go to 20 m beyond mill"),
        ("[20 m|gap] north of the [mill|to north]", "go to 20 m from mill (north)"),
        (
            "clear of the [mast|avoid], go [east|compass] to the [mill|to]",
            "turn to heading 90; go avoiding mast, to mill",
        ),
        ("pass the [first tank|pass], to the [second one|to nth]", "go to tank no. 2"),
        ("the taller of the [silos|to tallest]", "go to silos (the tallest)"),
    ],
)
def test_amounts_and_things_find_their_step(marked, expected):
    assert repr(plan_of(marked)) == expected


@pytest.mark.parametrize(
    ("marked", "told"),
    [
        (
            "Slide [left|left slide] [20 m|dist], then go [30 m|dist] ahead.",
            "turn left 90; go 20 m; turn right 90; go 30 m",
        ),
        (
            "[Back|back slide] up [20 m|dist], rise [9 m|by], turn [right|right], go [30 m|dist].",
            "turn right 180; go 20 m; climb 9 m; turn left 90; go 30 m",
        ),
        (
            "Slide [left|left slide] [20 m|dist], then turn [left|left] and go [30 m|dist].",
            "turn left 90; go 20 m; go 30 m",
        ),
        ("Go [left|left] [20 m|dist], then [30 m|dist].", "turn left 90; go 20 m; go 30 m"),
        ("Come [left|left] to [eleven o'clock|clock].", "turn left 30"),
        ("Face [half past one|clock].", "turn right 45"),
        ("Fly heading [oh-six-oh|compass].", "turn to heading 60"),
        ("Fly heading [three-fifteen|compass].", "turn to heading 315"),
        ("Turn [left|left] through a [right|right] angle.", "turn left 90"),
        ("Turn [left|left] by [half|angle] a [right|right] angle.", "turn left 45"),
        ("[Right|right] [niner|angle] [zero degrees|angle].", "turn right 90"),
        ("[Right|right] [zero degrees|angle].", "turn right 0"),
        ("Steer [nor'west|compass].", "turn to heading 315"),
        ("Go [200 feet|dist], that's [60 metres|dist].", "go 61 m"),
        ("Go [60 metres|dist], then [60 metres|dist].", "go 60 m; go 60 m"),
        ("[Up|up] [five storeys|by], about [fifteen metres|by].", "climb 5 floors"),
        ("Of its floors, I want the [sixth|height].", "climb to floor 6"),
    ],
)
def test_moves_are_read_as_people_mean_them(marked, told):
    assert repr(plan_of(marked)) == told


@pytest.mark.parametrize(
    ("marked", "places"),
    [
        ("Skip the [first bridge|pass] and stop at the [next|to nth].", [("bridge", 2)]),
        ("Pass the [first two boats|pass] and take the [one after|to nth].", [("boats", 3)]),
        ("Not the [first crane|pass] or the [second|pass], the [third|to nth].", [("crane", 3)]),
        ("Pass a [red tent|pass], and stop at the [second|to nth].", [("red tent", 2)]),
        ("The [barn|to], then the [next one|to nth].", [("barn", None), ("barn", 1)]),
        ("Go to [bridge|to] number [two|which].", [("bridge", 2)]),
        ("Count [two crossroads|junction] and stop at the [second|junction].", [("junction", 2)]),
        ("The [red silo|to], then the [blue one|to].", [("red silo", None), ("blue silo", None)]),
    ],
)
def test_a_thing_may_be_counted_or_named_by_what_came_before(marked, places):
    assert [(step.to.what, step.to.count) for step in plan_of(marked).steps] == places


@pytest.mark.parametrize(
    ("marked", "last"),
    [
        ("[Mast|to], [tent|to], [barn|to], and back to the [first|again] of those.", "Mast"),
        ("[Mast|to], [tent|to], [barn|to], and back to the [previous|again] one.", "tent"),
        ("The [white church|to], the [crane|to], and back to the [white one|to].", "white church"),
        ("Go to the [mast|to], on for [60 m|dist], and back to [it|again].", "mast"),
    ],
)
def test_a_return_need_not_name_its_thing_again(marked, last):
    assert plan_of(marked).steps[-1].to.what == last


def test_a_spoken_hundred_keeps_its_last_digit():
    assert quantities.number_in("one thirty-five") == 135


def test_a_thing_that_was_marked_in_two_pieces_is_one_place():
    plan = plan_of("Go to the [fire|to] [station|to beside], then the [pond|to], [mill|to].")
    assert [step.to.what for step in plan.steps] == ["fire station", "pond", "mill"]
    assert plan.steps[0].to.relation == "beside"


@pytest.mark.parametrize(
    ("marked", "told"),
    [
        ("Count the [piers|pass]. Number [three|which] is ours.", "go to piers no. 3"),
        (
            "The [mill|to], then not the [first pier|pass] but the [second|which].",
            "go to mill; go to pier no. 2",
        ),
    ],
)
def test_a_count_makes_a_place_of_what_was_only_passed(marked, told):
    assert repr(plan_of(marked)) == told


def test_the_side_that_makes_a_choice_is_not_also_the_drones_side():
    (step,) = plan_of("The [silo|to leftmost left] on the far left.").steps
    assert (step.to.pick, step.to.side) == ("leftmost", None)


@pytest.mark.parametrize(
    ("marked", "told"),
    [
        ("At the [next|light] [light|light], go [left|left].", "go to light no. 1; turn left 90"),
        ("Cross the [next|junction] [two roads|junction beyond].", "go to beyond junction no. 2"),
        ("Stop [a|gap] [dozen metres|gap] past the [mill|to beyond].", "go to 12 m beyond mill"),
        (
            "[Mast|to], [tent|to], back to stop [number|again] [one|again].",
            "go to Mast; go to tent; go to Mast",
        ),
    ],
)
def test_a_junction_a_gap_or_a_return_in_two_pieces_is_flown_once(marked, told):
    assert repr(plan_of(marked)) == told
