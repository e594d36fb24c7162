"""The scenes here are drawn by this file, with none of our worlds' fonts, colours or heights."""

import math
from dataclasses import dataclass, replace
from itertools import product
from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image, ImageDraw

from citynav_bt.geometry import Pose, View
from citynav_bt.models.meter import Meter
from citynav_bt.models.ocr import RapidOcr, RapidOcrSettings
from citynav_bt.perception.facades import facades_in
from citynav_bt.perception.signs import SeenSigns

GROUND_Z = -37.0
PX_PER_M = 40


@dataclass
class Wall:
    """An upright picture, from its left end to its right as (north, east)."""

    left: tuple
    right: tuple
    base_m: float
    top_m: float
    colour: str = "#8a8078"

    def __post_init__(self):
        size_m = (math.dist(self.left, self.right), self.top_m - self.base_m)
        self.picture = Image.new("RGB", [round(m * PX_PER_M) for m in size_m], self.colour)

    def with_board(self, text, along_m, height_m, ground="#503070", ink="#c0ffe0"):
        middle = (along_m * PX_PER_M, (self.top_m - height_m) * PX_PER_M)
        draw, style = ImageDraw.Draw(self.picture), {"anchor": "mm", "font_size": 34}
        box = np.add(draw.textbbox(middle, text, align="center", **style), (-14, -10, 14, 10))
        draw.rectangle(box.tolist(), ground)
        draw.text(middle, text, ink, align="center", **style)
        return self


def view_of(walls, north, east, yaw_deg, size=384, pitch_deg=0):
    camera = Pose(north, east, GROUND_Z - 7, math.radians(yaw_deg), math.radians(pitch_deg))
    rgb = np.full((size, size, 3), 110, np.uint8)
    view = View(rgb, np.empty((size, size), np.float32), camera, math.pi / 2)
    rays = view.rays(*np.indices((size, size)))
    view.depth[:] = np.where(rays[..., 2] > 0, 7 / rays[..., 2], np.inf)
    for wall in walls:
        left, span = complex(*wall.left), complex(*wall.right) - complex(*wall.left)
        eye, flat = (complex(north, east) - left) / span, rays[..., :2] @ (1, 1j) / span
        depth = -eye.imag / np.where(flat.imag == 0, 1e-9, flat.imag)
        across = (eye + flat * depth).real
        down = (wall.top_m - 7 + rays[..., 2] * depth) / (wall.top_m - wall.base_m)
        hit = (depth > 0) & (depth < view.depth) & (abs(across - 0.5) < 0.5)
        hit &= abs(down - 0.5) < 0.5
        rows, columns = down[hit] * wall.picture.height, across[hit] * wall.picture.width
        rgb[hit] = np.asarray(wall.picture)[rows.astype(int), columns.astype(int)]
        view.depth[hit] = depth[hit]
    return view


def coarse(view):
    depth = (view.depth[::2, ::2] / 0.39).round() * 0.39
    return replace(view, depth=depth.repeat(2, axis=0).repeat(2, axis=1))


def street():
    """A wall 10 m east of a street that runs north, with boards at 20 and 30 m north."""
    wall = Wall((60, 10), (-20, 10), 0, 16)
    return [wall.with_board("Osprey Books", 40, 4).with_board("Marlow\nDental", 30, 10)]


@pytest.fixture(scope="module")
def meter():
    return Meter()


@pytest.fixture(scope="module")
def ocr(meter):
    return RapidOcr(RapidOcrSettings(), meter)


@pytest.fixture
def calls(meter):
    made = []
    meter.begin_episode(0, made.append)
    return made


def read(ocr, views):
    signs = SeenSigns()
    signs.add(views, ocr)
    return {place.name: place.outline.coords[0] for place in signs.places}, signs


@pytest.mark.parametrize("sensor", [lambda view: view, coarse])
def test_boards_are_read_once_each_with_their_lines_joined_and_placed(ocr, sensor):
    views = [sensor(view_of(street(), north, 0, 90)) for north in range(0, 50, 10)]
    places, signs = read(ocr, views)
    assert len(signs.places) == 2
    assert places["Osprey Books"] == pytest.approx((20, 10), abs=0.5)
    assert places["Marlow Dental"] == pytest.approx((30, 10), abs=0.5)


@pytest.mark.parametrize("pitch_deg", [0, -25])
def test_a_board_is_read_from_aslant_and_with_a_tilted_camera(ocr, pitch_deg):
    places, _ = read(ocr, [view_of(street(), 12, 2, 20, 512, pitch_deg)])
    assert places["Osprey Books"] == pytest.approx((20, 10), abs=0.5)


def test_a_board_that_stands_alone_at_an_odd_angle_is_read(ocr):
    board = Wall((13, 2), (10, 7), 2, 3.6).with_board("Tern Wharf", 2.9, 2.8)
    places, _ = read(ocr, [view_of([board], 0, 0, 0)])
    assert places == {"Tern Wharf": pytest.approx((11.5, 4.5), abs=0.5)}


def test_a_name_that_was_cut_off_gives_way_to_the_whole(ocr):
    places, signs = read(ocr, [view_of(street(), 9.5, 0, 90)])
    assert len(places) == 1
    assert "Osprey Books" not in places
    signs.add([view_of(street(), 17, 0, 90)], ocr)
    assert [place.name for place in signs.places] == ["Osprey Books"]


def test_two_boards_one_above_the_other_stay_two(ocr):
    wall = Wall((30, 10), (10, 10), 0, 16).with_board("Osprey Books", 10, 4)
    wall.with_board("Heron Shoes", 10, 5.3, "#e0e0a0", "#203020")
    assert set(read(ocr, [view_of([wall], 20, 0, 90)])[0]) == {"Osprey Books", "Heron Shoes"}


def test_the_model_is_not_asked_about_what_is_read_or_blank_or_far_or_open(ocr, calls):
    _, signs = read(ocr, [view_of(street(), north, 0, 90) for north in (10, 20, 30)])
    assert calls
    calls.clear()
    views = [view_of(street(), *at) for at in [(20, 0, 90), (20, -60, 90), (20, 0, -90)]]
    signs.add([*views, view_of([Wall((90, 50), (0, 50), 0, 40)], 45, 40, 90)], ocr)
    assert not calls


@pytest.mark.parametrize(("mortar", "most_px"), [("#a89e96", 15_000), ("#ffffff", 100_000)])
def test_a_board_on_bricks_is_read_and_faint_bricks_are_not_searched(ocr, mortar, most_px):
    wall = Wall((40, 10), (0, 10), 0, 16)
    for top, left in product(range(0, 640, 12), range(0, 1600, 20)):
        left += top % 24 * 10 // 12
        ImageDraw.Draw(wall.picture).rectangle((left, top, left + 20, top + 12), None, mortar, 2)
    spy = Mock(spec=["find_lines", "read_lines"], wraps=ocr)
    places, _ = read(spy, [view_of([wall.with_board("Osprey Books", 20, 4)], 20, 0, 90)])
    assert list(places) == ["Osprey Books"]
    assert sum(call.args[0][..., 0].size for call in spy.find_lines.call_args_list) < most_px


def signal(colour, base_m=4.5):
    head = Wall((12, 4.8), (12, 5.2), base_m, base_m + 0.4, colour)
    return [Wall((12.1, 4.9), (12.1, 5.1), 0, base_m, "#202020"), head]


@pytest.mark.parametrize("colour", ["#ff2010", "#ffa000", "#10e0b0"])
@pytest.mark.parametrize("sensor", [lambda view: view, coarse])
def test_a_lamp_on_a_pole_is_one_light_however_often_it_is_seen(colour, sensor):
    signs = SeenSigns()
    signs.add([sensor(view_of(signal(colour), north, 0, 0, 224)) for north in (-3, 0, 0)], None)
    assert signs.lights == pytest.approx(np.array([(12, 5)]), abs=0.5)
    assert signs.light_sightings.tolist() == [2]


@pytest.mark.parametrize(
    "scene",
    [
        signal("#2040ff"),
        signal("#ff2010", base_m=0.6),
        [*signal("#ff2010"), Wall((12.2, -5), (12.2, 15), 0, 10)],
        [Wall((12, 3), (12, 7), 4, 5, "#ff2010")],
        [Wall((15, 4), (8, 4), 2.4, 3.4, "black").with_board("o o o", 3.5, 2.9, "black", "gold")],
    ],
    ids=["blue", "low", "on a wall", "wide", "letters"],
)
def test_other_bright_things_are_no_lights(scene):
    signs = SeenSigns()
    signs.add([view_of(scene, 0, 0, 0)], None)
    assert signs.lights.shape == (0, 2)


def test_views_with_no_depth_give_nothing(ocr):
    view = view_of(street(), 20, 0, 90, 32)
    blind = [replace(view, depth=np.full_like(view.depth, it)) for it in (np.nan, np.inf, 0)]
    places, signs = read(ocr, [*blind, view_of(street(), 20, 0, 90, 2)])
    assert (places, len(signs.lights)) == ({}, 0)


def test_every_wall_is_found_whichever_way_it_runs():
    view = view_of([], 0, 0, 0, 16)
    for degrees, away_m in product(range(0, 360, 2), (10.2, 20.2)):
        row = (away_m + 1j * np.linspace(20, 48, 15)) * np.exp(1j * math.radians(degrees))
        grid = np.array([[(spot.real, spot.imag, z) for spot in row] for z in (0, 1)])
        (facade,) = facades_in(view, grid)
        assert facade.points_at(facade.spots) == pytest.approx(grid.reshape(-1, 3))
