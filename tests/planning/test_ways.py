import numpy as np
import pytest
import shapely

from citynav_bt.planning.ways import (
    circling,
    clear_of,
    cut,
    ending_clear_of,
    following,
    length_of,
    way_on,
)

CORNER = ((0, 0), (100, 0), (100, 100))


@pytest.mark.parametrize(
    ("here", "left"),
    [((30, 10), CORNER[1:]), ((95, 20), CORNER[2:]), ((0, 90), CORNER[2:])],
)
def test_a_corner_is_kept_until_it_is_passed_or_left_far_aside(here, left):
    assert way_on(here, CORNER) == [here, *left]


def test_a_way_is_cut_at_a_length():
    assert cut(list(CORNER), 130) == [(0, 0), (100, 0), (100, 30)]


@pytest.mark.parametrize("east", [-10, 10])
def test_a_thing_is_kept_clear_of_by_the_shorter_side(east):
    way = clear_of([(0, 0), (200, 0)], np.array([[100.0, east]]), 30)
    assert shapely.LineString(way).distance(shapely.Point(100, east)) >= 28
    assert all(y * east <= 0 for _, y in way)


def test_a_thing_beside_the_end_does_not_keep_the_drone_from_it():
    assert clear_of([(0, 0), (100, 0)], np.array([[90.0, 5]]), 30)[-1] == (100, 0)


def test_an_end_that_may_move_is_put_outside_the_margin():
    thing = np.array([[90.0, 5]])
    way = clear_of(ending_clear_of([(0, 0), (100, 0)], thing, 30), thing, 30)
    assert shapely.LineString(way).distance(shapely.Point(90, 5)) >= 28
    assert ending_clear_of([(0, 0), (200, 0)], thing, 30) == [(0, 0), (200, 0)]


def test_a_river_is_followed_round_its_bend():
    angles = np.linspace(0, np.pi, 60)
    river = np.column_stack([100 - 100 * np.cos(angles), 100 * np.sin(angles)])
    way = shapely.LineString(following([(0, 0), (200, 0)], river))
    assert way.hausdorff_distance(shapely.LineString(river)) < 12


def test_a_circle_goes_once_round():
    way = circling([(0, 0), (80, 0)], (100, 0))
    assert length_of(way) == pytest.approx(80 + 2 * np.pi * 20, rel=0.03)
