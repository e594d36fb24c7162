"""Flies each recipe of the manual."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

from citynav_bt.models.roles import Detection
from tests.doubles import FakeLanguage, FakeModels, TiltingSimulator, Tower, pixels_of
from tests.leaves.writing import Flown

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
RECIPES = ["overview", "costly-when-unsure", "go-back", "inspect"]
TWINS = (Tower("red", 60, 0), Tower("red", 60, 70))


class TwinDetector:
    """Gives each red patch a box of its own."""

    def detect(self, image, phrases):
        patches = ndimage.find_objects(ndimage.label(pixels_of(image, "red"))[0])
        boxes = [(across.start, down.start, across.stop, down.stop) for down, across in patches]
        return [Detection(phrase, box, 0.9) for phrase in phrases for box in boxes]


def among_twins(folder, recipe, replies=None, **given):
    models = FakeModels(FakeLanguage(replies), detector=TwinDetector())
    return Flown(folder, EXAMPLES / recipe, models=models, sim=TiltingSimulator(TWINS, 96), **given)


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_is_short_and_in_the_manual(name):
    text = (EXAMPLES / f"{name}.yaml").read_text()
    assert len(text.splitlines()) < 25
    assert text in (ROOT / "docs" / "recipes.md").read_text()


def test_the_model_chooses_a_direction_from_above(tmp_path):
    flown = Flown(tmp_path, EXAMPLES / "overview.yaml", {"overview": {"direction": "left"}})
    assert flown.asked("overview")[0].labels[3] == "90 degrees left, tilted 30 degrees down"
    assert (flown.path[:, 2].min(), flown.path[:, 1].min()) == pytest.approx((-70, -30), abs=3)
    assert flown.line["metrics"]["sr"] == 1


def test_the_costly_model_is_asked_only_for_advice(tmp_path):
    costly = FakeLanguage()
    models = FakeModels(FakeLanguage(sees_images=False), named={"costly": costly})
    flown = Flown(tmp_path, EXAMPLES / "costly-when-unsure.yaml", models=models)
    assert flown.line["metrics"]["sr"] == 1
    assert {each.prompt for each in costly.questions} == {"confirm@1"}


def test_a_stalled_flight_goes_back_and_tries_the_other_tower(tmp_path):
    flown = among_twins(tmp_path, "go-back.yaml", set=["stalled.actions=10"])
    assert re.search(r"\((59|60), [01]\)", flown.runs_of("RuleOut")[0]["reason"])
    back = next(it for it in flown.trace["decisions"] if "Backtrack" in str(it["leaves"]))
    assert (
        math.hypot(*flown.path[back["end_row"], :2]) <= 3 < math.hypot(*flown.path[back["row"], :2])
    )
    assert flown.path[back["end_row"] :, 1].max() > 20


def test_each_side_of_a_building_gets_an_answer(tmp_path):
    sides = iter(["first", "second", "third", "fourth"])
    replies = {"facade": lambda _: {"looks": next(sides), "has_door": False}}
    flown = Flown(tmp_path, EXAMPLES / "inspect.yaml", replies)
    assert flown.runs_of("Ask")[3]["reason"] == "looks: fourth, has_door: False"
    assert all(pixels_of(each.images[0][:, 28:36], "red").any() for each in flown.asked("facade"))
    views = [view for it in flown.trace["decisions"] for view in it.get("views", ())][4:]
    places = [(view["camera"]["x"], view["camera"]["y"]) for view in views]
    assert np.array(places) == pytest.approx(
        np.array([(56, -35), (91, 0), (56, 35), (21, 0)]), abs=8
    )
