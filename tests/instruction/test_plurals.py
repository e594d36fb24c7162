import pytest

from citynav_bt.instruction.plan import Place, Plan, Step
from citynav_bt.instruction.plurals import in_the_singular

pytestmark = pytest.mark.models


def phrases_of(*places):
    plan = Plan(steps=tuple(Step(do="go", to=place) for place in places))
    return [step.to.what for step in in_the_singular(plan).steps]


@pytest.mark.parametrize(
    ("said", "sought"),
    [
        ("churches", "church"),
        ("radio masts", "radio mast"),
        ("cactus", "cactus"),
        ("row of trees", "row of trees"),
        ("building with two towers", "building with two towers"),
    ],
)
def test_a_step_that_picks_from_several_seeks_one(said, sought):
    assert phrases_of(Place(what=said, pick="tallest")) == [sought]


def test_a_return_to_it_keeps_its_name_and_other_plurals_stay():
    places = [Place(what="silos", count=2), Place(what="trees"), Place(what="silos")]
    assert phrases_of(*places) == ["silo", "trees", "silo"]
