import math

import numpy as np
import pytest
import shapely

from citynav_bt.geometry import Pose
from citynav_bt.osm import read_extract
from citynav_bt.sim.city import render
from citynav_bt.sim.osm import OsmSimulator
from citynav_bt.sim.osm.boards import boards_of
from tests.osm.town import ORIGIN, town

NORTH, EAST = 1, 1j


def boards_in(sketch, folder):
    return boards_of(read_extract(sketch.write(folder / "town.osm"), ORIGIN))


def named(boards, name):
    return [board for board in boards if board.place.name == name]


def facings(boards):
    return {complex(round(each.facing.real, 2), round(each.facing.imag, 2)) for each in boards}


def assert_apart(boards):
    lines = [shapely.LineString(board.corners[:2, :2]) for board in boards]
    for one, other in shapely.STRtree(lines).query(lines, "dwithin", 0.05).T:
        a, b = boards[one], boards[other]
        assert one == other or a.top_m < b.base_m or b.top_m < a.base_m


def test_a_corner_shop_has_a_board_on_each_wall_and_a_park_has_posts_on_each_side(tmp_path):
    boards = boards_in(town(), tmp_path)
    shop, bank, park = (named(boards, it) for it in ("Luigi's", "Harbour Savings", "Linden Park"))
    assert (len(shop), facings(shop)) == (2, {NORTH, -EAST})
    assert not any(board.on_posts for board in shop + bank)
    assert [board.middle for board in bank] == [pytest.approx(190.25 + 250j, abs=0.05)]
    assert (len(park), facings(park)) == (4, {NORTH, -NORTH, EAST, -EAST})
    assert all(board.on_posts for board in park)


def test_a_crowded_wall_has_boards_of_many_styles_and_none_overlap(tmp_path):
    sketch = town()
    for number in range(16):
        sketch.node((88, 150 + 2 * number), shop="books", name=f"Bücher Nr {number}")
    boards = [each for each in boards_in(sketch, tmp_path) if each.place.kinds[0] == "books"]
    assert len(boards) == 16
    assert_apart(boards)
    styles = [(it.base_m, it.wording.font, it.wording.ground, it.wording.width_m) for it in boards]
    assert all(len(set(values)) > 3 for values in zip(*styles, strict=True))
    assert {board.wording.kind for board in boards} == {"", "Books", "BOOKS"}
    assert all(board.wording.name[0][:6] in ("Bücher", "BÜCHER") for board in boards)


def test_a_board_does_not_depend_on_the_other_places(tmp_path):
    more = town()
    more.node((12, 50), shop="books", name="Aardvark")
    one, other = (named(boards_in(it, tmp_path), "Harbour Savings") for it in (town(), more))
    assert one == other


def test_odd_names_are_cut_short_or_replaced_or_left_out(tmp_path):
    sketch = town()
    sketch.node((12, 30), shop="tea", name="W" * 250)
    sketch.node((12, 50), shop="tea", name="茶屋", **{"name:en": "Tea House"})
    sketch.node((12, 70), shop="tea", name="茶室")
    sketch.node((12, 150), shop="tea", name=" ")
    long, english = (it for it in boards_in(sketch, tmp_path) if it.place.kinds[0] == "tea")
    assert long.wording.width_m <= 9.001
    assert english.wording.name[0].title() == "Tea House"


def test_in_helsinki_boards_keep_apart_and_off_every_centre_line(shared_data):
    extract = read_extract(shared_data / "helsinki" / "Helsinki.osm.pbf")
    boards = boards_of(extract)
    assert len(boards) > 500
    assert_apart(boards)
    streets = shapely.multilinestrings(extract.streets.nodes[extract.streets.links])
    lines = shapely.linestrings([board.corners[:2, :2] for board in boards])
    assert not shapely.dwithin(streets, lines, 1.4).any()


def test_text_is_on_the_front_of_a_board_and_nowhere_else(tmp_path):
    simulator = OsmSimulator(town().write(tmp_path / "town.osm"), ORIGIN, size=128)
    world = simulator.world_of("")
    board = next(it for it in named(world.boards, "Linden Park") if it.facing.real < -0.9)

    def inked(north_m, yaw):
        simulator.reset("", Pose(board.middle.real + north_m, board.middle.imag, -4, yaw))
        (view,) = simulator.look([0])
        changed = (view.rgb != render(world, view.camera, 128, 128).rgb).any(axis=2)
        points = view.lift(*changed.nonzero())
        return points[np.linalg.norm(points - view.camera.position, axis=1) < 20]

    front = inked(-8, 0)
    assert len(front) > 50
    assert (front > board.corners.min(axis=0) - 0.05).all()
    assert (front < board.corners.max(axis=0) + 0.05).all()
    assert not len(inked(8, math.pi))
