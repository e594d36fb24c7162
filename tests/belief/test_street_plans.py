import pytest

from citynav_bt.belief.street_plans import clue_counts
from citynav_bt.instruction.plan import Plan
from citynav_bt.leaves.streets import WeighClues

LIGHT = {"do": "go", "to": {"what": "junction", "signal": True}}
JUNCTION = {"do": "go", "to": {"what": "junction", "count": 2}}
SHOP = {"do": "go", "to": {"what": "Lundy's", "named": True}}
BARN = {"do": "go", "to": {"what": "red barn"}}
LEFT = {"do": "turn", "degrees": -90}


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
    counts, args = clue_counts(Plan.model_validate({"steps": steps})), WeighClues.Args()
    total = sum(weight * counts[clue] for clue, weight in args.weights.items())
    assert (total >= args.least) == by_streets
