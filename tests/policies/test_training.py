import sys
from dataclasses import replace

import pytest
import torch

from citynav_bt import api
from citynav_bt.geometry import Action, Pose
from citynav_bt.models.policies.networks import NETWORKS, Steps
from citynav_bt.models.policies.odometry import ODOMETRY_SIZE, Odometer
from tests.doubles import FakeSimulator
from tests.policies.tiny import handful
from tests.runs.flying import fly, lines

BRIEFLY = {"epochs": 2, "rounds": 2, "round_flights": 2, "round_epochs": 1}


class CutShortError(Exception):
    pass


def cut_at(wanted):
    def watch(stage, share_done):
        if stage == wanted:
            raise CutShortError

    return watch


def train(out, encoders, name="cma", tasks=None, **given):
    given = {"sim": FakeSimulator(size=16), "frame_px": 32} | encoders | BRIEFLY | given
    return api.train_policy(name, tasks or handful(), out, **given)


@pytest.mark.parametrize("name", NETWORKS)
def test_each_network_fits_a_handful_of_episodes_by_their_words(tmp_path, encoders, name):
    weights = train(tmp_path / "w", encoders, name, epochs=110, rounds=1, round_epochs=10)
    tasks = handful()
    swapped = replace(tasks[0], episode_id="swapped", instruction=tasks[1].instruction)
    given = {"set": [f"weights={weights}"], "sim": FakeSimulator(size=16), "budget": 30}
    fly(tmp_path / "run", f"baselines/{name}", [*tasks, swapped], **given)
    *own, other = (line["metrics"] for line in lines(tmp_path / "run"))
    assert [each["sr"] for each in own] == [1] * len(tasks)
    assert min(each["ndtw"] for each in own) > 0.9
    assert other["sr"] == 0


@pytest.mark.parametrize("name", NETWORKS)
def test_a_step_at_a_time_gives_what_a_padded_batch_gives(name):
    torch.manual_seed(0)
    network = NETWORKS[name](6, 5).eval()
    words = [torch.randn(3, 6), torch.randn(9, 6)]
    senses = torch.randn(2, 4, 16, 5), torch.randn(2, 4, 16, 16), torch.randn(2, 4, ODOMETRY_SIZE)
    whole, state = network(network.read(words), Steps(*senses))[0], None
    for step in range(4):
        one = Steps(*(each[:1, step : step + 1] for each in senses))
        scores, _, state = network(network.read(words[:1]), one, state)
        torch.testing.assert_close(scores[0, 0], whole[0, step])


def test_odometry_tells_each_action_and_nothing_of_the_place():
    readings = []
    for pose in (Pose(0, 0, 0), Pose(700, -90, 31, yaw=3.0)):
        odometer, rows = Odometer(pose), []
        for action in Action:
            pose = pose.after(action)
            rows.append(odometer.read(pose))
        assert [row[:8].argmax() for row in rows] == list(Action)
        readings.append(torch.tensor([row.tolist() for row in rows]))
    torch.testing.assert_close(*readings)


@pytest.mark.parametrize("stage", ["flying the teacher", "DAgger round 2: flying"])
def test_a_resumed_training_ends_with_the_same_weights(tmp_path, encoders, stage):
    whole = train(tmp_path / "a" / "w", encoders)
    with pytest.raises(CutShortError):
        train(tmp_path / "b" / "w", encoders, watch=cut_at(stage))
    stages = set()
    resumed = train(tmp_path / "b" / "w", encoders, resume=True, watch=lambda it, _: stages.add(it))
    assert resumed.read_bytes() == whole.read_bytes()
    assert ("teacher forcing" in stages) == (stage == "flying the teacher")
    assert sorted(path.name for path in resumed.parent.iterdir()) == ["features", "w"]


def test_a_checkpoint_is_neither_lost_nor_mixed_with_other_settings(tmp_path, encoders):
    with pytest.raises(CutShortError):
        train(tmp_path / "w", encoders, watch=cut_at("DAgger round 1: flying"))
    with pytest.raises(api.InputError, match="Add --resume"):
        train(tmp_path / "w", encoders)
    with pytest.raises(api.InputError, match="other settings: episodes, seed"):
        train(tmp_path / "w", encoders, resume=True, seed=1, limit=2)
    assert train(tmp_path / "w", encoders, force=True, seed=1).exists()


def test_trainings_share_encoded_flights_and_mend_a_damaged_one(tmp_path, encoders):
    class Counting(FakeSimulator):
        steps = 0

        def step(self, action):
            self.steps += 1
            return super().step(action)

    def steps_flown(name, size=16, **given):
        simulator = Counting(size=size)
        train(tmp_path / name, encoders, name, sim=simulator, rounds=0, **given)
        return simulator.steps

    in_all = sum(len(each.actions) - 1 for each in handful())
    assert [steps_flown("cma"), steps_flown("seq2seq")] == [in_all, 0]
    next((tmp_path / "features").iterdir()).write_bytes(b"cut short")
    assert 0 < steps_flown("lingunet") < in_all
    assert steps_flown("cma", frame_px=40) == steps_flown("cma", size=20) == in_all


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"name": "seq2sq"}, "Did you mean 'seq2seq'"),
        ({"epochs": 0}, "--epochs is 0"),
        ({"frame_px": 8}, "--frame-px is 8"),
        ({"device": "tpu"}, "no device 'tpu'"),
        ({"learn": True}, "can have no effect"),
        ({"tasks": [replace(handful()[0], reference=None, goal=None)]}, "no reference path"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, encoders, given, said):
    with pytest.raises(api.InputError, match=said):
        train(tmp_path / "w", encoders, **given)
    assert list(tmp_path.iterdir()) == []


def test_without_gymnasium_it_names_the_extra(tmp_path, encoders, monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(api.InputError, match=r"citynav-bt\[train\]"):
        train(tmp_path / "w", encoders)


def test_someone_elses_file_is_not_replaced(tmp_path, encoders):
    (tmp_path / "w").write_text("a thesis")
    with pytest.raises(api.InputError, match="--force"):
        train(tmp_path / "w", encoders)
    assert (tmp_path / "w").read_text() == "a thesis"


def test_the_command_trains_over_airsims_wire_where_the_tree_looks(
    citynav, tmp_path, monkeypatch, encoders
):
    monkeypatch.chdir(tmp_path)
    api.city_episodes("train", 1, difficulties=["easy"], scenes=["2"], out="train.json")
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in (encoders | BRIEFLY).items()]
    with api.serve_city("2", port=0, size=24) as uri:
        where = ["--episodes", "train.json", "--sim", uri, "--budget", 8]
        trained = citynav("train", "policy", "CMA", *where, *flags)
        assert (trained.status, "DAgger round 2: fitting" in trained.err) == (0, True), trained.err
        assert citynav("run", "baselines/cma", *where, "--out", "run").status == 0
    assert lines(tmp_path / "run")[0]["error"] is None
