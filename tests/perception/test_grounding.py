import math

import numpy as np
import pytest

from citynav_bt.geometry import Pose, View
from citynav_bt.models.vision.depth_mask import DepthSegmenter
from citynav_bt.open3d_loader import open3d
from citynav_bt.perception import perceive
from citynav_bt.perception.projection import locate, mask_points, without_outliers
from tests.doubles import START, FakeModels, render
from tests.perception import blocks
from tests.perception.blocks import Block, Boxes, camera

VIEWS = [render(START, size=96), render(START.turned(math.pi), size=96)]


def wall(depth_m):
    depth = np.full((64, 64), depth_m, np.float32)
    return View(np.zeros((64, 64, 3), np.uint8), depth, Pose(0, 0, 0), math.pi / 2)


def test_a_phrase_is_placed_on_the_near_side_of_its_object():
    (sighting,) = perceive(START, VIEWS, FakeModels(), ["red tower"]).sightings
    assert sighting.view == 0
    assert sighting.position[:2] == pytest.approx((57, 0), abs=1.5)


def test_captions_are_grounded_once_whatever_their_letter_case():
    scene = perceive(START, VIEWS, FakeModels(), ["Red Tower"], "caption@1")
    assert [each.phrase for each in scene.sightings] == ["Red Tower", "green tower"]
    assert len(scene.sightings_of("RED tower")) == 1


def test_weak_boxes_are_dropped():
    assert not perceive(START, VIEWS, FakeModels(), ["red tower"], min_score=0.95).sightings


def test_one_phrase_may_have_more_boxes_than_the_others():
    places = {"red": (20, 40), "blue": (-20, -40)}
    world = [Block(colour, 90, y, 6, 6, 12) for colour, ys in places.items() for y in ys]
    pose, models = camera(0, 0, 20), FakeModels(detector=Boxes(), segmenter=DepthSegmenter())
    views = [blocks.render(pose, world)]
    scene = perceive(pose, views, models, ["Red silo", "blue silo"], boxes_of={"red silo": 5})
    assert sorted(each.phrase for each in scene.sightings) == ["Red silo", "Red silo", "blue silo"]


def test_the_cloud_labels_each_point_with_its_phrase():
    semantic = perceive(START, VIEWS, FakeModels(), ["red tower", "green tower"]).cloud
    points, labels = semantic.cloud.point.positions.numpy(), semantic.cloud.point.labels.numpy()
    green = points[labels[:, 0] == semantic.phrases.index("green tower")]
    assert 0 < len(green) < len(points)
    assert np.hypot(green[:, 0] + 50, green[:, 1] + 40) == pytest.approx(4, abs=0.01)


def test_a_scene_with_nothing_in_it_has_an_empty_cloud():
    assert len(perceive(START, VIEWS, FakeModels()).cloud.cloud.point.positions) == 0


def test_background_that_leaks_into_a_mask_is_filtered_out():
    view, mask = wall(20), np.zeros((64, 64), bool)
    mask[20:35, 20:35] = True
    view.depth[20, 20:24] = 300
    assert mask_points(view, mask)[:, 0] == pytest.approx(20)


@pytest.mark.parametrize("count", [31, 100, 256])
def test_the_outliers_are_those_that_open3d_finds(count):
    points = np.random.default_rng(count).standard_cauchy((count, 3))
    cloud = open3d().geometry.PointCloud(open3d().utility.Vector3dVector(points))
    _, kept = cloud.remove_statistical_outlier(30, 1.0)
    np.testing.assert_array_equal(without_outliers(points), points[kept])


def test_an_object_beyond_the_depth_range_still_has_a_bearing():
    view = wall(np.inf)
    points = mask_points(view, np.ones((64, 64), bool))
    x, y, _ = locate(view, (44, 28, 52, 36), points)
    assert len(points) == 0
    assert y / x == pytest.approx(0.5, abs=0.02)
