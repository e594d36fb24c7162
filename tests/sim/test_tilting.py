import math
from contextlib import closing

import numpy as np
import pytest

from citynav_bt.geometry import Pose
from citynav_bt.models.frames import reusing_frames
from citynav_bt.sim import open_simulator, start_pose
from citynav_bt.sim.airsim.server.hosting import SceneHost, city_settings
from citynav_bt.sim.simulator import CannotTiltError, look_tilted, look_tilted_or_level
from citynav_bt.sim.uri import Address
from tests.doubles import FakeSimulator, TiltingSimulator
from tests.sim.faulty import spoiling

DOWN = -math.pi / 2


def above_the_start(simulator):
    start = start_pose("city", "1")
    simulator.reset("1", Pose(start.x, start.y, start.z - 10, start.yaw))
    return simulator


@pytest.fixture(params=[False, True], ids=["teleporting", "multirotor"])
def served(request):
    with closing(SceneHost(Address("127.0.0.1", 0), "1", city_settings(64, request.param))) as host:
        yield host.uri


def test_looking_down_shows_the_same_ground_as_looking_ahead():
    city = above_the_start(open_simulator("city?size=64"))
    middle, low = (np.array([32]), np.array([32])), (np.array([63]), np.array([32]))
    below, ahead = city.look_tilted([0], DOWN)[0], city.look([0])[0]
    assert math.dist(below.lift(*middle)[0, :2], below.camera.position[:2]) < 0.5
    assert below.lift(*middle)[0, 2] == pytest.approx(ahead.lift(*low)[0, 2], abs=0.3)


@pytest.mark.parametrize("pitch", [DOWN, -0.5, math.pi / 2])
def test_airsim_tilts_as_the_city_does_and_is_level_afterwards(served, pitch):
    city = above_the_start(open_simulator("city?size=64"))
    with closing(above_the_start(open_simulator(served))) as remote:
        theirs = [*remote.look_tilted([1.0], pitch), *remote.look([0])]
    for view, ours in zip(theirs, [*city.look_tilted([1.0], pitch), *city.look([0])], strict=True):
        assert view.camera.rotation == pytest.approx(ours.camera.rotation, abs=1e-3)
        assert np.abs(view.rgb.astype(int) - ours.rgb).mean() < 1


def test_a_server_that_ignores_the_tilt_is_found_out_once(served, no_pause):
    calls = []

    def deaf(method, arguments, ask):
        calls.append(method)
        return None if method == "simSetCameraPose" else ask(method, *arguments)

    with spoiling(served, deaf) as uri, closing(above_the_start(open_simulator(uri))) as remote:
        with pytest.raises(CannotTiltError, match="Gimbal"):
            remote.look_tilted([0], DOWN)
        calls.clear()
        with pytest.raises(CannotTiltError, match="Gimbal"):
            remote.look_tilted([0], -0.5)
        assert calls == []
        assert remote.look([0])[0].camera.pitch == 0


@pytest.mark.parametrize(("kind", "pitch"), [(TiltingSimulator, -0.5), (FakeSimulator, 0)])
def test_a_look_that_need_not_be_tilted_is_level_where_it_cannot_be(kind, pitch):
    assert [view.camera.pitch for view in look_tilted_or_level(kind(), [0, 1], -0.5)] == [pitch] * 2


def test_recorded_frames_keep_each_tilt_apart():
    with reusing_frames(TiltingSimulator(), {"world": "towers"}) as frames:
        frames.reset("1", Pose(0, 0, -10))
        views = [frames.look([0]), *(frames.look_tilted([0], it) for it in (DOWN, -1, DOWN))]
    assert [view.camera.pitch for (view,) in views] == [0, DOWN, -1, DOWN]
    with reusing_frames(FakeSimulator(), {}) as frames, pytest.raises(CannotTiltError):
        look_tilted(frames, [], DOWN)
