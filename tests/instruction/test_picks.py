import pytest

from citynav_bt.instruction.picks import with_plain_phrases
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
        ("bigger churches", "largest", "church"),
        ("radio masts", "tallest", "radio mast"),
        ("cactus", "tallest", "cactus"),
        ("tall tower", None, "tall tower"),
    ],
)
def test_a_picked_phrase_names_one_plain_thing(said, pick, sought):
    plan = Plan(steps=(Step(do="go", to=Place(what=said, pick=pick)),))
    assert with_plain_phrases(plan).steps[0].to == Place(what=sought, pick=pick)
