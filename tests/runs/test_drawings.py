import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from citynav_bt import api
from citynav_bt.errors import OutageError
from citynav_bt.geometry import Action, Pose
from citynav_bt.models.cache import CallCache, Worth, cache_file
from citynav_bt.open3d_loader import open3d
from citynav_bt.report.backdrop import city_jpeg
from citynav_bt.runs import drawings
from citynav_bt.runs.drawings import keeping_views
from citynav_bt.sim.city import CitySimulator, build_city, default_start
from tests.doubles import FakeModels

CLIMB = {"version": 1, "do": ["TakeOff", "SeeStreets", "Stop"]}


def looks(simulator, scene="1", start=None, pitch=0.0):
    simulator.reset(scene, start or default_start("1"))
    with keeping_views(simulator):
        return simulator.look_tilted([0.0, 1.0], pitch)


def refuse(*_, **__):
    pytest.fail("it was drawn again")


def test_a_kept_view_is_the_drawn_one_bit_for_bit(monkeypatch):
    plain = CitySimulator(48, 32)
    plain.reset("1", default_start("1"))
    drawn = plain.look([0.0, 1.0])
    looks(CitySimulator(48, 32))
    monkeypatch.setattr("citynav_bt.sim.city.simulator.render", refuse)
    for kept, view in zip(looks(CitySimulator(48, 32)), drawn, strict=True):
        assert (kept.camera, kept.fov) == (view.camera, view.fov)
        np.testing.assert_array_equal(kept.rgb, view.rgb, strict=True)
        np.testing.assert_array_equal(kept.depth, view.depth, strict=True)
        assert kept.rgb.flags.writeable
        assert kept.depth.flags.writeable


def test_whatever_changes_a_view_has_it_drawn_again(monkeypatch):
    start = default_start("1")
    looks(CitySimulator(16))
    looks(CitySimulator(16))
    looks(CitySimulator(16, 8))
    looks(CitySimulator(16, lighting="sunset"))
    looks(CitySimulator(16), scene="4")  # which has the same lighting
    looks(CitySimulator(16), pitch=-0.1)
    looks(CitySimulator(16), start=Pose(start.x + 1e-4, start.y, start.z, start.yaw))
    monkeypatch.setattr(drawings, "_RENDERER", "other code")
    looks(CitySimulator(16))
    assert [each.entries for each in CallCache().holdings()] == [2 * 7]


def test_kept_steps_meet_what_flown_ones_do_and_need_no_city(monkeypatch):
    def dive(simulator):
        simulator.reset("1", start)
        moves = [Action.FORWARD, Action.TURN_LEFT, *[Action.DOWN] * 4]
        return [simulator.step(each) for each in moves]

    start = replace(default_start("1"), z=build_city("1").ground_z - 4.2)
    flown = dive(CitySimulator(16))
    assert [each.contact for each in flown] == [False, False, False, False, True, False]
    assert [each.collided for each in flown] == [False, False, False, True, False, False]
    for _ in range(2):
        simulator = CitySimulator(16)
        with keeping_views(simulator):
            assert dive(simulator) == flown
        monkeypatch.setattr("citynav_bt.sim.city.simulator.build_city", refuse)


def test_a_city_that_cannot_be_built_in_flight_stops_the_run(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "open3d", None)
    monkeypatch.setattr("citynav_bt.sim.city.simulator.build_city", lambda *_: open3d.__wrapped__())
    with pytest.raises(OutageError, match="Open3D cannot be imported"):
        api.run(CLIMB, sim="city?size=32", models=FakeModels(), instruction="Up.", out=tmp_path)


def test_a_scenes_own_noon_is_not_served_for_the_plain_one():
    city = build_city("1", "city@2")
    looks(CitySimulator(16, world="city@2"), start=city.default_start)
    plain = CitySimulator(16, world="city@2", lighting=city.lighting.name)
    for view in looks(plain, start=city.default_start):
        np.testing.assert_array_equal(view.rgb, plain.drawn_from(view.camera).rgb)


def test_views_of_loaded_code_are_not_kept_for_its_later_edit(tmp_path):
    package = Path(api.__file__).parents[1]
    skipped = shutil.ignore_patterns("*.safetensors", "*.gz")
    shutil.copytree(package, tmp_path / package.name, ignore=skipped)

    def key_after(edit):
        script = f"from citynav_bt.runs.drawings import _key; {edit}; print(_key())"
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        command = [sys.executable, "-c", script]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, timeout=120)

    edit = "print('SUN = 2', file=open('citynav_bt/sim/city/lighting.py', 'a'), flush=True)"
    assert key_after(edit) != key_after("pass")


@pytest.mark.parametrize(
    "damage",
    [
        lambda packed: packed[:-40],
        lambda packed: packed[:-40] + bytes([packed[-40] ^ 1]) + packed[-39:],
        lambda packed: b"",
    ],
    ids=["cut short", "a bit flipped", "emptied"],
)
def test_a_damaged_view_is_drawn_again_and_replaced(damage, monkeypatch):
    drawn = looks(CitySimulator(16))
    with closing(sqlite3.connect(cache_file())) as database, database:
        database.create_function("damage", 1, damage)
        database.execute("UPDATE entries SET value = damage(value)")
    redrawn = looks(CitySimulator(16))
    monkeypatch.setattr("citynav_bt.sim.city.simulator.render", refuse)
    for view, same in zip(2 * drawn, [*redrawn, *looks(CitySimulator(16))], strict=True):
        np.testing.assert_array_equal(view.rgb, same.rgb)
        np.testing.assert_array_equal(view.depth, same.depth)


@pytest.mark.parametrize("failing", ["__init__", "get", "put"])
def test_a_cache_that_cannot_be_used_loses_no_flight(failing, tmp_path, monkeypatch):
    def fail(*_):
        raise OutageError("the disk is full")

    monkeypatch.setattr(CallCache, failing, fail)
    run = api.run(CLIMB, sim="city?size=32", models=FakeModels(), instruction="Up.", out=tmp_path)
    assert [each.ending for each in run.results()] == ["stop"]


def test_a_subclass_of_the_city_draws_its_own_views():
    class Redecorated(CitySimulator):
        pass

    looks(Redecorated(16))
    assert not cache_file().exists()


def test_views_never_push_a_models_work_out_of_a_full_cache(monkeypatch):
    monkeypatch.setenv("CITYNAV_CACHE_MB", "1")
    CallCache().put({"old": bytes(850_000)}, "detector", Worth.ENCODING)
    looks(CitySimulator())
    assert CallCache().get(["old"])
    assert sum(each.bytes for each in CallCache().holdings()) <= 1_000_000


def test_a_cache_that_views_have_filled_gives_up_only_those_for_a_new_result():
    with closing(CallCache(limit_bytes=100_000)) as cache:
        cache.put({"old": bytes(93_000)}, "detector", Worth.ENCODING)
        cache.put({"view": bytes(6_000)}, "city", Worth.DRAWING)
        cache.put({"new": bytes(2_000)}, "detector")
        assert cache.get(["old", "view", "new"]).keys() == {"old", "new"}


def test_a_rerun_draws_neither_views_nor_its_map_unless_the_cache_is_off(tmp_path, monkeypatch):
    def fly(name, **options):
        given = {"sim": "city?size=32", "models": FakeModels(), "instruction": "Go up."}
        return api.run(CLIMB, out=tmp_path / name, **given, **options)

    fly("uncached", cache=False)
    assert not cache_file().exists()
    first = fly("first")
    city_jpeg.cache_clear()
    monkeypatch.setattr("citynav_bt.sim.city.simulator.render", refuse)
    monkeypatch.setattr("citynav_bt.report.backdrop.top_down", refuse)
    monkeypatch.setattr("citynav_bt.sim.city.simulator.build_city", refuse)
    again = fly("again")
    (one,), (other,) = first.results(), again.results()
    assert one.views
    assert (one.views, one.trajectory) == (other.views, other.trajectory)
    (picture,) = first.path.glob("report/city-*.jpg")
    assert (again.path / "report" / picture.name).read_bytes() == picture.read_bytes()


def test_a_report_has_its_map_though_the_cache_is_damaged(tmp_path):
    run = api.run(CLIMB, sim="city?size=32", models=FakeModels(), instruction="Up.", out=tmp_path)
    (picture,) = tmp_path.glob("report/city-*.jpg")
    drawn = picture.read_bytes()
    picture.unlink()
    cache_file().write_text("This is no database. " * 100)
    api.write_report(run)
    assert picture.read_bytes() == drawn
