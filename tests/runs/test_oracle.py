import math
from dataclasses import replace

import numpy as np
import pytest

from citynav_bt import api
from citynav_bt.errors import InputError
from citynav_bt.geometry import Action, Pose
from citynav_bt.perception.appearance import crop_of
from citynav_bt.runs.oracle.sight import CitySight
from citynav_bt.runs.oracle.words import meaning_of
from citynav_bt.sim.city import CitySimulator, build_city
from citynav_bt.trace.format import read_trace
from tests.doubles import FakeSimulator, Tower, fake_episode
from tests.runs.flying import fly, lines, summary

PLUGIN = """
from tests import doubles

BACKENDS = {
    "reading": doubles.FakeLanguage,
    "captions": doubles.FakeCaptioner,
    "boxes": doubles.FakeDetector,
    "masks": doubles.FakeSegmenter,
    "vectors": doubles.FakeEmbedder,
}
"""
CHOICE = """
language: {backend: oracle}
reader: {backend: reading}
captioner: {backend: captions}
detector: {backend: boxes}
segmenter: {backend: masks}
embedder: {backend: vectors}
"""


@pytest.fixture
def flown(tmp_path):
    def flying(name, episode, profile=CHOICE, **given):
        (tmp_path / "fakes.py").write_text(PLUGIN)
        (tmp_path / "mine.yaml").write_text(profile)
        sim = FakeSimulator([Tower("green", 40, -60), Tower("green", 40, 60)], 96)
        given |= {"models": tmp_path / "mine.yaml", "plugins": [str(tmp_path / "fakes.py")]}
        return fly(tmp_path / name, "citynav", [episode], sim=sim, **{"budget": 20} | given)

    return flying


def test_the_oracle_steers_toward_the_goal_and_every_output_says_so(flown):
    left = flown("left", fake_episode(actions=[Action.LEFT] * 20))
    right = flown("right", fake_episode(actions=[Action.RIGHT] * 20))
    assert lines(left.path)[0]["trajectory"][-1][1] < -20
    assert lines(right.path)[0]["trajectory"][-1][1] > 20
    assert summary(left.path)["oracle"] == ["language"]
    assert "oracle" in (left.path / "report.html").read_text()
    again = flown("again", fake_episode(actions=[Action.LEFT] * 20))
    assert [run.name for run in api.compare([left, again]).runs] == [
        "left (oracle)",
        "again (oracle)",
    ]


@pytest.mark.parametrize(
    ("episode", "profile", "words"),
    [
        (fake_episode(goal=None, reference=None), CHOICE, "chooses by the goal"),
        (fake_episode(), "detector: {backend: oracle}", "only in the built-in city"),
        (fake_episode(), "segmenter: {backend: oracle}", "its own boxes"),
        (fake_episode(), "language: {backend: oracle, model: m}", "model"),
        (fake_episode(), "reader: {backend: oracle}", "has no true_plan"),
        (fake_episode(true_plan_json="{}"), "reader: {backend: oracle}", r"true_plan\.steps"),
    ],
)
def test_an_oracle_with_no_truth_to_give_is_refused(flown, tmp_path, episode, profile, words):
    with pytest.raises(InputError, match=words):
        flown("run", episode, profile)
    assert not (tmp_path / "run").exists()


def test_the_oracles_masks_lie_where_the_city_put_things():
    city, simulator, sight = build_city("1"), CitySimulator(size=64), CitySight("1")
    simulator.reset("1", city.default_start)
    for _ in range(15):
        simulator.step(Action.UP)
    seen = set()
    for view in sight.noted(simulator.look([0, math.pi / 2, math.pi, -math.pi / 2])):
        for found in sight.detect(view.rgb, sight.names(view.rgb)):
            (mask,) = sight.segment(view, [found.box])
            x, y, z = np.median(view.lift(*mask.nonzero()), axis=0)
            seen.add(found.phrase)
            if found.phrase in ("road", "river", "park"):
                assert z == pytest.approx(city.ground_z, abs=1)
            elif found.phrase == "bridge":
                assert np.linalg.norm(city.plan.river - (x, y), axis=1).min() < 80
            else:
                like = [it for it in city.landmarks if found.phrase in (it.name, it.kind.name)]
                assert any(math.dist(it.centre, (x, y)) < it.radius_m + 3 for it in like)
    assert "road" in seen
    assert seen - {"road", "river", "park", "bridge"}


@pytest.mark.parametrize(
    ("phrase", "kinds", "colours"),
    [
        ("Taller Silos", {"silo"}, set()),
        ("second big gray truck", {"lorry"}, {"grey"}),
        ("row of trees", {"row of trees"}, set()),
        ("clock tower", {"clock tower"}, set()),
        ("tower", {"clock tower", "radio tower", "water tower"}, set()),
        ("water tower by the red bus", {"water tower"}, set()),
        ("roof of the white building", {"building"}, {"white"}),
        ("parked lorries", {"lorry"}, set()),
        ("bakery", set(), set()),
    ],
)
def test_the_oracle_understands_a_sentences_own_words(phrase, kinds, colours):
    assert (meaning_of(phrase).kinds, meaning_of(phrase).colours) == (kinds, colours)


@pytest.mark.parametrize("name", ["white building", "pond", "row of trees", "yellow lorry"])
def test_the_oracle_sees_plain_and_wide_things_and_knows_their_crops(name):
    city, sight = build_city("1", "city@2"), CitySight("1", "city@2")
    thing = next(each for each in city.things if each.name == name)
    simulator = CitySimulator(size=96, world="city@2")
    simulator.reset("1", Pose(*city.above(thing.centre, thing.top_m + 45)))
    (view,) = sight.noted(simulator.look_tilted([0], -math.pi / 2))
    found = sight.detect(view.rgb, [name])[0]
    (mask,) = sight.segment(view, [found.box])
    assert thing.gap_m(np.median(view.lift(*mask.nonzero()), axis=0)[:2]) < 1
    (crop,) = sight.embed_images([crop_of(view.rgb, found.box)])
    right, *wrong = sight.embed_texts([name, "blue building", "silo", "object"]) @ crop
    assert right > 0.1 + max(wrong)
    with pytest.raises(InputError, match="unchanged cuts"):
        sight.embed_images([255 - view.rgb])


def test_the_oracle_profile_flies_the_true_plan_with_no_model_and_says_so(tmp_path):
    given = {"world": "city@2", "kinds": ["choice"], "scenes": ["1"]}
    (episode,) = api.city_episodes("train", 1, **given)
    garbled = replace(episode, instruction="Sing a song.")
    run = api.run(None, [garbled], models="oracle", sim="city?size=64", out=tmp_path, budget=60)
    trace = read_trace(run.trace_folder(episode.episode_id))
    assert [each.phrase for each in trace.landmarks] == [episode.true_landmarks[-1].phrase]
    assert set(summary(run.path)["cost"]) <= set(summary(run.path)["oracle"])
    assert {"reader", "detector"} <= set(summary(run.path)["cost"])
    assert "given_plans" not in summary(run.path)["events"]


def test_a_true_plan_reaches_no_other_reader(flown):
    climb = fake_episode(true_plan_json='{"steps": [{"do": "climb", "by_m": 20}]}')
    run = flown("run", climb)
    assert [each.phrase for each in read_trace(run.trace_folder("1")).landmarks] == ["red tower"]
