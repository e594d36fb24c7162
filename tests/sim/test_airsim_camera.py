"""The faults that users of AirSim and its forks report, put into our own server."""

import json
import math
from contextlib import closing, contextmanager

import numpy as np
import pytest

from citynav_bt import api
from citynav_bt.geometry import Action
from citynav_bt.sim import SimOptions, open_simulator
from citynav_bt.sim.airsim.rpc import RefusedError
from citynav_bt.sim.city import CitySimulator, default_start
from tests.sim.faulty import (
    all_ones,
    as_rgb,
    both,
    frames,
    gimbal,
    grey_copy,
    on_each_image,
    replacing,
    spoiling,
)
from tests.sim.measured import camera_facts

SIZE = 96
GIMBAL = {"Stabilization": 1, "Pitch": 0, "Roll": 0, "Yaw": 0}


@pytest.fixture(scope="module")
def served():
    with api.serve_city("1", port=0, size=SIZE) as uri:
        yield uri


@pytest.fixture
def serve(tmp_path):
    @contextmanager
    def serving(document):
        (tmp_path / "settings.json").write_text(json.dumps(document))
        with api.serve_city("1", port=0, settings=tmp_path / "settings.json") as uri:
            yield uri

    return serving


def camera(colour_fov=90, depth_fov=90, **more):
    captures = [
        {"ImageType": kind, "Width": SIZE, "Height": SIZE, "FOV_Degrees": fov}
        for kind, fov in enumerate([colour_fov, depth_fov])
    ]
    return {"CaptureSettings": captures, "X": 0.5, **more}


def settings(mode="ComputerVision", **cameras):
    return {"SimMode": mode, "CityNavWorld": "city@1", "Vehicles": {"Bee": {"Cameras": cameras}}}


def facts(uri, **options):
    with closing(open_simulator(uri, SimOptions(**options))) as simulator:
        simulator.reset("1", default_start("1"))
        return camera_facts(simulator)


def test_the_facts_of_a_sound_camera_cost_two_calls_a_scene(served):
    calls = []

    def noting(method, arguments, ask):
        calls.append(method)
        return ask(method, *arguments)

    with spoiling(served, noting) as uri, closing(open_simulator(uri)) as simulator:
        for _ in range(3):
            simulator.reset("1", default_start("1"))
        assert camera_facts(simulator) == {
            "colour_px": [SIZE, SIZE],
            "depth_px": [SIZE, SIZE],
            "fov_degrees": 90,
            "depth_fov_degrees": 90,
            "colour_order": "BGR",
            "depth_encoding": "planar",
        }
    assert calls.count("simGetImages") == 2


@pytest.mark.parametrize(("spoil", "order"), [(as_rgb, "RGB"), (lambda image, _: image, "BGR")])
def test_colour_order_is_settled_by_a_png_and_not_by_the_version(served, spoil, order):
    def version_2(method, arguments, ask):
        if method in ("simGetImages", "simGetCameraInfo") and len(arguments) != 2:
            raise RefusedError("invalid number of arguments")
        reply = ask(method, *arguments)
        if method == "getSettingsString":
            return json.dumps(json.loads(reply) | {"SettingsVersion": 2.0})
        return reply

    with spoiling(served, both(version_2, on_each_image(spoil))) as uri:
        assert frames(open_simulator(uri)) == frames(CitySimulator(SIZE))
        assert facts(uri)["colour_order"] == order


@pytest.mark.parametrize(
    ("spoil", "encoding"),
    [
        (grey_copy(1), "perspective"),
        (grey_copy(1, white=255), "perspective"),
        (grey_copy(1, 2), "vis"),
        (all_ones, "vis"),
    ],
)
def test_false_depth_gives_way_to_an_encoding_that_is_sound(served, spoil, encoding, no_pause):
    with spoiling(served, on_each_image(spoil)) as uri:
        assert facts(uri)["depth_encoding"] == encoding
        seen = frames(open_simulator(uri))
        with pytest.raises(api.InputError, match=f"planar depth that is .*--depth {encoding}"):
            facts(uri, depth="planar")
    assert seen == frames(open_simulator(served, SimOptions(depth=encoding)))


def test_a_server_with_no_true_depth_is_refused(served):
    with (
        spoiling(served, on_each_image(grey_copy(1, 2, 3))) as uri,
        pytest.raises(api.OutageError, match=r"grey copy.*no better"),
    ):
        facts(uri)


def test_depth_that_turns_to_ones_for_good_stops_the_flight(served, no_pause):
    broken = []
    fault = on_each_image(lambda image, _: all_ones(image) if broken else image)
    with spoiling(served, fault) as uri, closing(open_simulator(uri)) as simulator:
        simulator.reset("1", default_start("1"))
        broken.append(True)
        with pytest.raises(api.OutageError, match=r"1\.0 at every pixel"):
            simulator.step(Action.UP)


def says_90(info):
    return info | {"fov": 90.0}


def draws_90_too(info):
    return says_90(info) | {"proj_mat": {"matrix": np.eye(4)[[1, 2, 3, 0]].tolist()}}


@pytest.mark.parametrize(
    ("true", "info", "stated", "mode"),
    [
        ((120, 120), says_90, (120, 120), "ComputerVision"),
        ((120, 120), draws_90_too, (120, 120), "Multirotor"),
        ((150, 90), draws_90_too, (150, 90), "ComputerVision"),
        ((90, 90), says_90, (100, 100), "ComputerVision"),
        ((90, 90), says_90, (10, 60), "ComputerVision"),
        ((70, 70), draws_90_too, (90, 90), "ComputerVision"),
    ],
)
def test_the_field_of_view_is_that_of_the_pictures_whoever_is_wrong(
    serve, true, info, stated, mode
):
    text = json.dumps(settings(mode, eye=camera(*stated)))
    lying = replacing(simGetCameraInfo=info, getSettingsString=lambda _: text)
    with serve(settings(mode, eye=camera(*true))) as honest, spoiling(honest, lying) as uri:
        measured = facts(uri)
        assert (measured["fov_degrees"], measured["depth_fov_degrees"]) == true
        seen = frames(open_simulator(uri))
        assert seen == frames(open_simulator(honest))
    assert seen[1][2] == math.radians(true[0])


def test_colour_and_depth_are_measured_apart_where_nobody_states_either(serve):
    text = json.dumps(settings(eye=camera()))
    lying = replacing(simGetCameraInfo=draws_90_too, getSettingsString=lambda _: text)
    with serve(settings(eye=camera(60, 110))) as honest, spoiling(honest, lying) as uri:
        measured = facts(uri)
    assert measured["fov_degrees"] == pytest.approx(60, abs=1)
    assert measured["depth_fov_degrees"] == 110


@pytest.mark.parametrize("mode", ["ComputerVision", "Multirotor"])
@pytest.mark.parametrize("stated", [{"Gimbal": GIMBAL}, {}])
def test_a_camera_that_keeps_its_heading_is_refused_by_the_settings_name(
    serve, mode, stated, no_pause
):
    with (
        serve(settings(mode, eye=camera(**stated))) as real,
        spoiling(real, gimbal) as uri,
        pytest.raises(api.InputError, match='"Gimbal"'),
    ):
        facts(uri)


def test_a_gimbal_setting_that_has_no_effect_is_flown(serve):
    with serve(settings(eye=camera(Gimbal=GIMBAL))) as uri:
        assert frames(open_simulator(uri)) == frames(CitySimulator(SIZE))


def test_frames_that_stay_old_are_not_blamed_on_a_gimbal(served, no_pause):
    first = {}
    frozen = on_each_image(lambda image, _: first.setdefault(image["image_type"], image))
    with spoiling(served, frozen) as uri, pytest.raises(api.OutageError, match="another pose"):
        frames(open_simulator(uri))


def test_a_fisheye_matters_only_when_it_is_the_camera_to_fly_with(serve):
    with serve(settings(fisheye=camera(185, 185), eye=camera())) as uri:
        assert frames(open_simulator(uri)) == frames(CitySimulator(SIZE))
        with pytest.raises(api.InputError, match="'fisheye' \"FOV_Degrees\": 185"):
            facts(uri, camera="fisheye")
