import math

import numpy as np
import pytest
from matplotlib.colors import to_rgb

from citynav_bt.geometry import Pose, View
from citynav_bt.perception.paint import COLOURS, colours_named, shares_of


def fitting(rgb, town=(110, 105, 100)):
    """Return the colours that fit a pixel, in a view of a town of one colour."""
    pixels = np.full((8, 8, 3), town, dtype=np.uint8)
    view = View(pixels, np.full((8, 8), 50, dtype=np.float32), Pose(0, 0, 0), math.pi / 2)
    shares = shares_of(np.array([rgb], dtype=np.uint8), view)
    return {name for at, name in enumerate(COLOURS) if shares.of([at]) > 0.5}


@pytest.mark.parametrize("name", COLOURS)
def test_each_colour_fits_what_a_survey_of_people_gave_that_name(name):
    assert name in fitting(255 * np.array(to_rgb(f"xkcd:{name}")))


@pytest.mark.parametrize("name", ["red", "yellow", "green", "blue"])
def test_a_colour_is_the_same_in_shade_and_is_no_other_bright_one(name):
    shaded = fitting(140 * np.array(to_rgb(f"xkcd:{name}")))
    assert shaded == {name}


def test_white_is_what_is_paler_than_the_town():
    assert "white" in fitting((170, 170, 170), town=(80, 80, 80))
    assert "white" not in fitting((170, 170, 170), town=(175, 175, 175))


def test_a_phrase_names_its_colours_in_any_case():
    assert [COLOURS[at] for at in colours_named("Red-and-GRAY tower")] == ["red", "grey"]


def test_a_shade_stands_for_its_colours_unless_one_is_named():
    assert [COLOURS[at] for at in colours_named("brick chimney")] == ["red", "brown"]
    assert [COLOURS[at] for at in colours_named("white brick chimney")] == ["white"]
    assert colours_named("greenhouse") == []
