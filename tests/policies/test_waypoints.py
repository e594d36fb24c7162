import math
from random import Random

import numpy as np
import pytest

from citynav_bt import api
from citynav_bt.geometry import Pose
from citynav_bt.leaves.trained import PredictWaypoint
from citynav_bt.models.policies.waypoints import TURNS, load_predictor
from citynav_bt.planning.oroi import Oroi
from citynav_bt.testing import try_leaf
from citynav_bt.training.policies.waypoints import chamfer_and_hausdorff, stations_on
from tests.doubles import FakeModels, FakeSimulator, Tower, fake_episode
from tests.policies.tiny import F, U
from tests.runs.flying import fly, lines

TOWER = [Tower("red", 110, 0, radius_m=25, height_m=90)]
RISING = fake_episode(actions=[F, U] * 14)  # toward the tower


def trained(path, encoders, **given):
    given = {"sim": FakeSimulator(TOWER, 16), "frame_px": 32, "reach_m": 24, "epochs": 1} | given
    episodes = [fake_episode(str(n), RISING.actions[:-1]) for n in range(3)]
    return api.train_waypoints(episodes, path, image_encoder=encoders["image_encoder"], **given)


@pytest.fixture(scope="module")
def weights(tmp_path_factory, encoders):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        return trained(tmp_path_factory.mktemp("cwp") / "w", encoders, epochs=25)


def proposed(weights, pose, count):
    simulator = FakeSimulator(TOWER, 16)
    simulator.reset("1", pose)
    return load_predictor(weights).propose(pose, simulator.look(TURNS), count)


def test_the_distances_are_those_worked_by_hand():
    proposals, targets = np.array([[0, 0], [3, 4], [0, 12]]), np.array([[0, 0], [0, 4]])
    outward, back = (0 + 3 + 8) / 3, (0 + 3) / 2
    assert chamfer_and_hausdorff(proposals, targets) == pytest.approx(((outward + back) / 2, 8))


def test_targets_lie_along_the_path_and_end_with_it():
    first, *_ = stations_on([fake_episode(actions=[U, F, F, F, F, F])], 99, Random(0))
    assert first.targets(30).tolist() == [[10, 0, -12], [20, 0, -12], [25, 0, -12]]


@pytest.mark.parametrize("yaw", [0, 2, -1.3])
def test_it_learns_where_flights_go_whichever_way_it_faces(weights, yaw):
    proposals = proposed(weights, Pose(15, 0, -16, yaw), 3)
    north, east, down = proposals[0] - (15, 0, -16)
    assert abs(math.atan2(east, north)) < math.radians(25)
    assert down < 0
    assert min(math.dist(proposals[0], each) for each in proposals[1:]) >= 6 - 1e-6


def test_as_published_it_stays_level_and_within_three_metres(tmp_path, encoders):
    indoor = trained(tmp_path / "w", encoders, dimensions=2, reach_m=3, panoramas=2)
    offsets = proposed(indoor, Pose(15, 0, -16), 5) - (15, 0, -16)
    assert offsets[:, 2].tolist() == [0] * 5
    assert np.linalg.norm(offsets, axis=1).max() <= 3 + 1e-6
    oroi = {"oroi": Oroi("tower", (110, 0, -16))}
    trial = try_leaf(PredictWaypoint, {"weights": str(indoor)}, oroi, sim=FakeSimulator(TOWER, 16))
    assert (trial.status, trial.reason) == ("failure", "every proposal is nearer than one step")


def test_the_leaf_takes_the_proposal_nearest_the_oroi(weights):
    start = Pose(15, 0, -16)
    for wanted in proposed(weights, start, 5)[[0, 4]]:
        given = {"sim": FakeSimulator(TOWER, 16), "start": start, "models": FakeModels()}
        oroi = {"oroi": Oroi("tower", tuple(wanted + 0.5), 0)}
        trial = try_leaf(PredictWaypoint, {"weights": str(weights)}, oroi, **given)
        assert trial.blackboard["route"].waypoints == (tuple(wanted),)


def test_it_stands_in_for_the_papers_planner(tmp_path, monkeypatch, weights):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(api.InputError, match="citynav train waypoints"):
        fly(tmp_path / "run", "ablations/predicted-waypoints")
    tasks = [fake_episode(actions=[F] * 16)]
    given = {"sim": FakeSimulator(TOWER, 32), "set": [f"weights={weights}"], "budget": 40}
    fly(tmp_path / "run", "ablations/predicted-waypoints", tasks, **given)
    (line,) = lines(tmp_path / "run")
    assert line["error"] is None
    assert line["trajectory"][-1][0] > 30, line["trajectory"]


def test_one_kind_of_weights_is_not_taken_for_the_other(tmp_path, weights):
    with pytest.raises(api.InputError, match="another kind of weights"):
        fly(tmp_path / "run", "baselines/cma", set=[f"weights={weights}"])


def test_the_command_writes_where_the_leaf_looks(citynav, tmp_path, monkeypatch, encoders):
    monkeypatch.chdir(tmp_path)
    api.city_episodes("train", 1, difficulties=["easy"], scenes=["2"], out="train.json")
    command = ["train", "waypoints", "--episodes", "train.json", "--sim", "city?size=16"]
    command += ["--panoramas", 2, "--epochs", 1, "--image-encoder", encoders["image_encoder"]]
    refused = citynav(*command, "--dimensions", 4)
    assert (refused.status, "--dimensions is 4" in refused.err) == (2, True)
    assert citynav(*command, "--reach-m", 30).status == 0
    assert load_predictor(tmp_path / PredictWaypoint.Args().weights).grid.reach_m == 30
