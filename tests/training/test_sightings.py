import json
from pathlib import Path

import numpy as np
import pytest

from citynav_bt import api
from citynav_bt.benchmark import TrueLandmark, write_episodes
from citynav_bt.calibration import read_calibration
from citynav_bt.geometry import Action
from citynav_bt.perception.evidence import probability, shipped_weights
from citynav_bt.training.sightings import Example, fit_sightings
from tests.doubles import fake_episode

# A world whose detector scores the wrong tower as it does the right one, and whose embedder
# tells them apart.
PLUGIN = """
from dataclasses import replace
from tests import doubles

class Gullible(doubles.FakeDetector):
    def detect(self, image, phrases):
        found = super().detect(image, ["red", "blue"])
        return [replace(it, phrase=phrase, score=0.1) for it in found for phrase in phrases]

TOWERS = (doubles.Tower("red", 150, 0), doubles.Tower("blue", 110, 60))
SIMULATORS = {"towers": lambda uri, options: doubles.FakeSimulator(TOWERS, 96)}
BACKENDS = {"gullible": Gullible, "colours": doubles.FakeEmbedder}
"""
PLAN = json.dumps({"steps": [{"do": "go", "to": {"what": "red tower"}}]})
TRUTH = (TrueLandmark("red tower", (150, 0, -15), 4),)


@pytest.fixture
def train(citynav, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("towers.py").write_text(PLUGIN)
    Path("p.yaml").write_text("detector: {backend: gullible}\nembedder: {backend: colours}")
    given = ("--sim", "towers", "--plugin", "towers.py", "--models", "p.yaml")
    return lambda *more: citynav("train", "calibration", *given, *more)


def write(name, count, **given):
    actions = (Action.FORWARD,) * 28
    episodes = [fake_episode(f"{name}{n}", actions, plan_json=PLAN, **given) for n in range(count)]
    write_episodes(episodes, name)


@pytest.mark.parametrize("truth", [TRUTH, ()], ids=["by landmarks", "by the path's end"])
def test_a_fit_learns_its_scenes_and_keeps_the_other_parts(train, truth):
    write("a.json", 6, true_landmarks=truth)
    write("b.json", 5, true_landmarks=truth)
    fitted = train("--episodes", "a.json", "--episodes", "b.json", "--afresh")
    assert fitted.status == 0, fitted.err
    assert "map.calibration=calibration.safetensors" in fitted.out
    mine, shipped = read_calibration(Path("calibration.safetensors")), read_calibration()
    note = mine.notes["sighting"]
    assert "11 right and 11 wrong objects, from 6 episodes of a.json" in note
    weights = mine.named["sighting"]
    assert weights["boxes+crops.fit"] > 0.1
    assert weights["boxes+rivals.score"] == shipped_weights()["boxes+rivals.score"]  # no example
    assert mine.notes["streets"] == shipped.notes["streets"]
    assert mine.named.keys() == shipped.named.keys()
    np.testing.assert_equal(mine.networks, shipped.networks)


def test_one_fit_can_go_on_from_another(train):
    write("a.json", 10, true_landmarks=TRUTH)
    write("b.json", 11, true_landmarks=TRUTH)
    train("--episodes", "a.json", "--out", "a")
    assert train("--episodes", "b.json", "--start-from", "a", "--out", "b").status == 0
    note = read_calibration(Path("b")).notes["sighting"]
    assert note.index("b.json") < note.index("a.json") < note.index("city@2")


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ((), "needs 10 of each"),
        (("--sim", "towers"), "one for each file"),
        (("--map", "town.osm"), "no effect with --map"),
        (("--start-from", "p.yaml"), "not a whole calibration"),
    ],
)
def test_a_fit_that_cannot_be_made_says_why_and_writes_nothing(train, more, said):
    write("a.json", 2, true_landmarks=TRUTH)
    refused = train("--episodes", "a.json", *more)
    assert refused.status != 0
    assert said in " ".join(refused.err.split())
    assert not Path("calibration.safetensors").exists()


def test_episodes_with_no_path_are_refused(tmp_path):
    write_episodes([fake_episode(reference=None, goal=None)], tmp_path / "test.json")
    with pytest.raises(api.InputError, match="no episode has a reference path"):
        api.train_calibration(tmp_path / "test.json", out=tmp_path / "out")


def drawn(count, bias, slope):
    rng = np.random.default_rng(0)
    return [
        Example(None, "", 0, {"crops": {"fit": x}}, rng.random() < probability(bias + slope * x))
        for x in rng.normal(size=count)
    ]


def test_the_weights_that_drew_the_labels_are_found_again():
    weights = fit_sightings(drawn(4000, -1, 2), {})
    assert weights == pytest.approx({"crops.bias": -1, "crops.fit": 2}, abs=0.15)


def test_a_few_examples_move_earlier_weights_little():
    weights = fit_sightings(drawn(12, 0, 0), {"crops.bias": 0, "crops.fit": 2})
    assert 1.7 < weights["crops.fit"] < 2
