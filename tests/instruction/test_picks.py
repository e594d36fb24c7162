import pytest

from citynav_bt.instruction.picks import without_picking_words
from citynav_bt.instruction.plan import Place, Plan, Step


@pytest.mark.models
@pytest.mark.parametrize(
    ("said", "pick", "sought"),
    [
        ("shorter silo", "lowest", "silo"),
        ("Right-hand yellow crane", "rightmost", "yellow crane"),
        ("closest water tower", "nearest", "water tower"),
        ("tower block", "tallest", "tower block"),
        ("big wheel", "nearest", "big wheel"),
        ("tall tower", None, "tall tower"),
    ],
)
def test_only_the_word_that_picks_leaves_a_phrase(said, pick, sought):
    plan = Plan(steps=(Step(do="go", to=Place(what=said, pick=pick)),))
    assert without_picking_words(plan).steps[0].to == Place(what=sought, pick=pick)
