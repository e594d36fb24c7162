import math

import numpy as np
import pytest

from citynav_bt.models.roles import Detection
from citynav_bt.models.vision.depth_mask import DepthSegmenter
from citynav_bt.perception import ObjectMap
from tests.doubles import pixels_of
from tests.perception.blocks import GROUND_Z, Block, Boxes, TrueMasks, camera, seen

either_mask = pytest.mark.parametrize("masks", [DepthSegmenter(), TrueMasks()], ids=["cut", "true"])


def silo(x, y, height_m=30):
    return Block("red", x, y, 12, 12, height_m, round=True)


def corners(track):
    return [*track.footprint.min(axis=0), *track.footprint.max(axis=0)]


@either_mask
def test_a_silo_seen_from_one_side_is_placed_at_its_axis(masks):
    (track,) = seen("red silo", [silo(70, 10)], [camera(0, 0, 20)], masks)
    assert track.position == pytest.approx((70, 10, GROUND_Z - 15), abs=1.2)
    assert track.whole
    assert 1 <= len(track.footprint) <= 200


@either_mask
def test_two_silos_20_m_apart_stay_two_and_the_taller_is_told(masks):
    poses = [camera(0, 0, 20), camera(20, -20, 24, 30), camera(140, 0, 24, 180)]
    tracks = seen("red silo", [silo(80, -10, 27), silo(80, 10, 30)], poses, masks)
    tracks.sort(key=lambda track: track.position[1])
    assert [track.height_m for track in tracks] == pytest.approx([27, 30], abs=0.7)
    assert [GROUND_Z - track.top_z for track in tracks] == pytest.approx([27, 30], abs=0.7)


def test_a_loose_box_on_the_whole_street_does_not_swallow_a_silo_seen_whole():
    objects, pose = ObjectMap((0, 0, 0)), camera(0, 0, 20)
    (own,) = seen("red silo", [silo(80, 0)], [pose], objects=objects)
    seen("red silo", [Block("red", 80, 0, 14, 120, 30)], [pose], objects=objects)
    assert corners(own) == pytest.approx([74, -6, 86, 6], abs=3)


def test_a_top_out_of_the_frame_is_not_taken_for_the_top():
    tower, close = [silo(30, 0, 60)], camera(0, 0, 10)
    (track,) = seen("red tower", tower, [close])
    assert not track.whole
    (track,) = seen("red tower", tower, [close, close, camera(-60, 0, 10)])
    assert track.whole
    assert track.height_m == pytest.approx(60, abs=1)


@either_mask
@pytest.mark.parametrize(
    "pose", [camera(0, 0, 35), camera(20, -50, 30, 40), camera(15, 45, 8, -35)]
)
def test_the_middle_of_a_roof_is_found_from_above_or_from_a_corner(masks, pose):
    (track,) = seen("blue hall", [Block("blue", 75, 0, 40, 24, 14)], [pose], masks)
    assert math.dist(track.position[:2], (75, 0)) < 3
    assert corners(track) == pytest.approx([55, -12, 95, 12], abs=5)


def test_opposite_faces_are_one_building():
    poses = [camera(0, 0, 10), camera(130, 0, 10, 180)]
    (track,) = seen("blue hall", [Block("blue", 65, 0, 30, 30, 20)], poses)
    assert track.position[:2] == pytest.approx((65, 0), abs=1.5)


@either_mask
def test_a_park_covers_its_whole_lawn_whatever_stands_on_it(masks):
    world = [Block("green", 80, 0, 70, 50), Block("yellow", 70, 5, 3, 3, 5)]
    (track,) = seen("green park", world, [camera(0, 0, 30)], masks)
    assert corners(track) == pytest.approx([45, -25, 115, 25], abs=5)
    assert track.position == pytest.approx((80, 0, GROUND_Z), abs=3)
    assert track.height_m < 0.5


@either_mask
def test_a_river_seen_in_pieces_is_one_track_without_its_banks(masks):
    world = [Block("blue", 50, 0, 20, 400), Block("yellow", 50, 10, 24, 8, 1.5)]
    poses = [camera(0, -120, 30, 20), camera(0, 120, 30, -20), camera(0, 0, 30)]
    (track,) = seen("blue river", world, poses, masks)
    assert np.abs(track.footprint[:, 0] - 50).max() < 13
    assert np.ptp(track.footprint[:, 1]) > 280


@either_mask
def test_two_pitches_20_m_apart_stay_two(masks):
    world = [Block("green", 70, y, 50, 30) for y in (-25, 25)]
    assert len(seen("green pitch", world, [camera(0, 0, 35), camera(20, 0, 35)], masks)) == 2


@either_mask
def test_a_long_building_seen_in_pieces_is_one_track(masks):
    poses = [camera(0, y, 20) for y in (-60, 60, 0)]
    (track,) = seen("red shed", [Block("red", 45, 0, 14, 180, 8)], poses, masks)
    assert track.position[:2] == pytest.approx((45, 0), abs=3)


@either_mask
def test_a_row_of_trees_is_one_track_from_end_to_end(masks):
    row = [Block("green", 45, y, 6, 6, 9, round=True) for y in range(-60, 61, 10)]
    poses = [camera(0, -40, 20), camera(0, 40, 20)]
    (track,) = seen("green row of trees", row, poses, masks, Boxes(together=True))
    assert corners(track) == pytest.approx([42, -63, 48, 63], abs=4)


def test_background_in_a_mask_does_not_stretch_the_footprint():
    class Leaking(TrueMasks):
        def segment(self, view, boxes):
            masks = super().segment(view, boxes)
            masks[0][100:103, 130:134] = masks[0][200:203, 50:54] = True  # a far wall, and ground
            return masks

    world = [silo(60, 0), Block("blue", 150, 0, 10, 200, 50)]
    (track,) = seen("red silo", world, [camera(0, 0, 20)], Leaking())
    assert corners(track) == pytest.approx([54, -6, 66, 6], abs=2)


def test_a_remembered_object_is_a_point_until_it_is_seen():
    objects = ObjectMap((0, 0, 0))
    objects.remember("red silo", (54, 0, GROUND_Z - 10), 2.0)
    (remembered,) = objects.tracks("red silo")
    assert remembered.footprint.tolist() == [[54, 0]]
    assert seen("red silo", [silo(60, 0)], [camera(0, 0, 20)], objects=objects) == [remembered]
    assert remembered.position[:2] == pytest.approx((60, 0), abs=1.2)


def test_a_park_dotted_with_trees_is_its_ground_and_not_its_trees():
    trees = [Block("yellow", x, y, 4, 4, 6) for x in (45, 65, 90) for y in range(-24, 25, 12)]
    world, pose = [Block("green", 70, 0, 70, 60), *trees], camera(0, 0, 35)
    (track,) = seen("green park", world, [pose], detector=Boxes(together=True))
    assert track.extent.flat
    assert track.position[:2] == pytest.approx((70, 0), abs=6)


def test_a_box_round_the_whole_view_takes_the_lawn_and_leaves_the_roads_and_far_fields():
    class Loose:
        def detect(self, image, phrases):
            return [Detection(phrases[0], (0, 60, 224, 224), 0.5)]

    world = [Block("green", 70, 0, 50, 60), Block("green", 300, 0, 150, 500)]
    (track,) = seen("green park", world, [camera(0, 0, 35)], detector=Loose())
    assert corners(track) == pytest.approx([45, -30, 95, 30], abs=5)


def test_the_height_of_the_roofs_is_that_of_most_buildings_and_not_of_one_tower():
    houses = [Block("red", x, y, 22, 22, 15) for x in (40, 70, 100) for y in (-60, -30, 0, 30, 60)]
    objects = ObjectMap((0, 0, 0))
    seen(
        "park", [*houses, Block("blue", 55, 15, 5, 5, 60)], [camera(0, 0, 30)] * 5, objects=objects
    )
    assert objects.coverage.roofs_m == pytest.approx(15, abs=1.5)


def test_a_named_hue_cuts_a_house_from_the_one_that_adjoins_it():
    class Both:
        def detect(self, image, phrases):
            rows, columns = np.nonzero(pixels_of(image, "red") | pixels_of(image, "yellow"))
            return [Detection(phrases[0], (min(columns), min(rows), max(columns), max(rows)), 0.5)]

    world = [Block("yellow", 80, -10, 16, 20, 20), Block("red", 80, 15, 16, 30, 20)]
    (track,) = seen("yellow house", world, [camera(0, 0, 35)], detector=Both())
    assert track.position[1] == pytest.approx(-10, abs=2)


def test_a_named_hue_cuts_a_house_from_the_one_behind_it():
    class Both:
        def detect(self, image, phrases):
            rows, columns = np.nonzero(pixels_of(image, "red") | pixels_of(image, "yellow"))
            return [Detection(phrases[0], (min(columns), min(rows), max(columns), max(rows)), 0.5)]

    world = [Block("yellow", 60, 0, 20, 24, 20), Block("red", 85, 0, 30, 24, 20)]
    (track,) = seen("yellow house", world, [camera(0, 0, 55, pitch_deg=-25)], detector=Both())
    assert corners(track) == pytest.approx([50, -12, 70, 12], abs=3)
