import math
import sqlite3
import sys
import traceback
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from numpy.typing import NDArray

from citynav_bt import api
from citynav_bt.geometry import Pose, View
from citynav_bt.models import measures
from citynav_bt.models.cache import cache_file
from citynav_bt.models.measures import keeping_measures, measured, measured_each
from citynav_bt.perception import ObjectMap, perceive
from citynav_bt.perception.streets import SeenStreets
from citynav_bt.trace.album import Album
from tests.doubles import FakeModels
from tests.perception import blocks

ASKED = []


@dataclass(frozen=True)
class Near:
    mask: NDArray[np.bool_]
    depths: NDArray[np.float32]
    camera: tuple[float, float, float]


def near(view: View, within_m: float) -> Near | None:
    ASKED.append(within_m)
    mask = view.depth < within_m
    return Near(mask, view.depth[mask], view.camera.position) if mask.any() else None


def far(view: View, beyond_m: float) -> int:
    return int((view.depth > beyond_m).sum())


def slope():
    depth = np.arange(15, dtype=np.float32).reshape(3, 5)
    return View(np.zeros((3, 5, 3), np.uint8), depth, Pose(1, 2, 3), math.pi / 2)


def in_a_run(measure, view, *arguments):
    with keeping_measures():
        return measured(measure, view, *arguments)


@pytest.fixture(autouse=True)
def nothing_asked():
    ASKED.clear()


def test_equal_cases_are_measured_once_and_outside_a_run_nothing_is_stored():
    results = measured_each(near, slope(), [(2,), (4,), (2,)])
    assert [len(each.depths) for each in results] == [2, 4, 2]
    assert ASKED == [2, 4]
    assert not cache_file().exists()


def test_a_later_run_reads_what_was_measured():
    for _ in range(2):
        result = in_a_run(near, slope(), 9)
        assert in_a_run(near, slope(), 0) is None
    assert ASKED == [9, 0]
    np.testing.assert_array_equal(result.mask, np.arange(15).reshape(3, 5) < 9, strict=True)
    np.testing.assert_array_equal(result.depths, np.arange(9, dtype=np.float32), strict=True)
    assert result.camera == (1, 2, 3)
    assert result.depths.flags.writeable
    assert result.mask.flags.writeable


def test_whatever_could_change_a_measure_has_it_made_again(monkeypatch):
    view = slope()
    in_a_run(near, view, 9)
    in_a_run(near, view, 8)
    in_a_run(near, replace(view, depth=view.depth + 1), 9)
    in_a_run(near, replace(view, rgb=view.rgb + 1), 9)
    in_a_run(near, replace(view, camera=Pose(1, 2, 3, pitch=0.1)), 9)
    in_a_run(near, replace(view, fov=1.0), 9)
    assert in_a_run(far, view, 9) == 5
    monkeypatch.setattr(measures, "_CODE", "other code")
    in_a_run(near, view, 9)
    assert len(ASKED) == 7


def test_a_view_that_a_leaf_edits_in_place_is_not_taken_for_the_plain_one():
    edited = slope()
    with keeping_measures():
        measured(near, edited, 9)
        edited.depth[:] += 100
        assert measured(near, edited, 9) is None
        assert measured(far, edited, 9) == 15
    assert in_a_run(far, slope(), 9) == 5


def test_a_damaged_measure_is_made_again():
    in_a_run(near, slope(), 9)
    with closing(sqlite3.connect(cache_file())) as database, database:
        database.execute("UPDATE entries SET value = substr(value, 1, 30)")
    assert len(in_a_run(near, slope(), 9).depths) == 9


def looked_at_a_town():
    """Return all that is known and traced after two looks."""
    town = [
        blocks.Block("red", 60, 0, 10, 10, 20),
        blocks.Block("blue", 60, 9, 10, 8, 20),
        blocks.Block("green", 70, -40, 30, 30),
    ]
    models = FakeModels(detector=blocks.Boxes(), segmenter=blocks.DepthSegmenter())
    phrases = ["red house", "blue house", "green lawn"]
    objects, album, known = ObjectMap((0, 0, 0)), Album(keeps_images=True), []
    for pose in (blocks.camera(0, 0, 25), blocks.camera(10, -20, 25)):
        scene = perceive(pose, [blocks.render(pose, town)], models, phrases)
        objects.add(scene, phrases)
        known.append(album.add(scene))
    for track in (each for phrase in phrases for each in objects.tracks(phrase)):
        known.append((track.footprint.tolist(), track.height_m, track.evidence, track.chance))
    return known, album.files()


def test_streets_are_the_same_from_kept_measures(monkeypatch):
    def traced():
        roads = [blocks.Block("blue", 0, 0, 300, 12), blocks.Block("blue", 50, 0, 12, 300)]
        pose = blocks.camera(0, 0, 20)
        streets = SeenStreets(pose)
        streets.add(blocks.render(pose, roads))
        return streets.graph.nodes, [link.line.tolist() for link in streets.graph.links]

    plain = traced()
    assert any(node.kind == "junction" for node in plain[0])
    with keeping_measures():
        traced()
    monkeypatch.setattr("citynav_bt.perception.tracing._Tracing", pytest.fail)
    with keeping_measures():
        assert traced() == plain


def test_sight_is_the_same_from_kept_measures(monkeypatch):
    plain = looked_at_a_town()
    with keeping_measures():
        assert looked_at_a_town() == plain
    monkeypatch.setattr("citynav_bt.models.vision.relief._bodies", pytest.fail)
    monkeypatch.setattr("citynav_bt.perception.projection.without_outliers", pytest.fail)
    monkeypatch.setattr("PIL.Image.Image.save", pytest.fail)
    with keeping_measures():
        assert looked_at_a_town() == plain


def test_the_key_covers_all_the_code_that_a_measure_runs():
    package, files = Path(api.__file__).parents[1], set()

    def note(frame, event, _):
        file = frame.f_code.co_filename
        if event == "call" and file.startswith(str(package)):
            callers = {each.f_code.co_name for each, _ in traceback.walk_stack(frame)}
            if "work_out" in callers:
                files.add(Path(file))

    sys.setprofile(note)
    try:
        looked_at_a_town()
    finally:
        sys.setprofile(None)
    assert package / "perception" / "patches.py" in files
    assert files <= set(measures.SOURCES)
