import numpy as np
import pytest

from citynav_bt import api
from citynav_bt.geometry import Pose
from citynav_bt.models.cache import CallCache, Worth, cache_file
from citynav_bt.report.backdrop import city_jpeg
from citynav_bt.runs import drawings
from citynav_bt.runs.drawings import keeping_views
from citynav_bt.sim.city import CitySimulator, default_start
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
    monkeypatch.setattr(drawings, "_renderer", lambda: "other code")
    looks(CitySimulator(16))
    assert [each.entries for each in CallCache().holdings()] == [2 * 7]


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
