import math
from types import SimpleNamespace

import numpy as np

from citynav_bt.geometry import Pose, View
from citynav_bt.models.roles import Detection
from citynav_bt.models.vision.depth_mask import DepthSegmenter
from citynav_bt.perception import perceive, semantic_cloud
from tests.doubles import START, FakeModels, pixels_of, render
from tests.perception import blocks


def test_a_thin_mast_is_cut_from_the_wall_behind_it():
    depth = np.full((100, 100), 90, np.float32)
    depth[20:70, 49:52] = depth[20:23, 30:70] = 50
    view = View(np.zeros((100, 100, 3), np.uint8), depth, Pose(0, 0, -30), math.pi / 2)
    (mask,) = DepthSegmenter().segment(view, [(30, 20, 70, 70)])
    assert mask.sum() > 200
    assert (depth[mask] == 50).all()


def test_a_box_on_a_part_of_a_pitch_gives_the_whole_pitch():
    view = blocks.render(blocks.camera(0, 0, 30), [blocks.Block("green", 70, 0, 50, 60)])
    pitch = pixels_of(view.rgb, "green")
    row, column = np.argwhere(pitch).mean(axis=0)
    (mask,) = DepthSegmenter().segment(view, [(column - 8, row - 5, column + 8, row + 5)])
    assert (mask & pitch).sum() > 0.9 * (mask | pitch).sum()


def rivers_and_the_rest(texts):
    return np.array([[text == "river", text == "bridge"] for text in texts], np.float32)


def test_a_box_on_a_bridge_and_its_water_gives_whichever_its_phrase_names():
    world = [blocks.Block("blue", 70, 0, 90, 30), blocks.Block("red", 60, 0, 2, 34, 3)]
    view = blocks.render(blocks.camera(0, 0, 25), world)
    water, bridge = pixels_of(view.rgb, "blue"), pixels_of(view.rgb, "red")
    rows, columns = np.nonzero(water & (view.depth > 40))
    box = (columns.min(), rows.min(), columns.max(), rows.max())
    models = FakeModels(
        detector=SimpleNamespace(detect=lambda _, names: [Detection(it, box, 0.5) for it in names]),
        segmenter=DepthSegmenter(),
        embedder=SimpleNamespace(name="rivers", embed_texts=rivers_and_the_rest),
    )
    scene = perceive(view.camera, [view], models, ["bridge", "river"])
    standing, flat = (each.mask for each in scene.sightings)
    assert (standing & bridge).sum() > 0.8 * (standing | bridge).sum()
    assert (flat & water).sum() > 0.9 * flat.sum()


def test_a_scene_is_a_labelled_cloud_in_the_world_frame():
    scene = perceive(START, [render(START)], FakeModels(), ["red tower"])
    cloud = semantic_cloud(scene.sightings)
    points = cloud.cloud.point.positions.numpy()
    assert cloud.phrases == ("red tower",)
    assert np.allclose(np.hypot(points[:, 0] - 60, points[:, 1]), 4, atol=0.01)
