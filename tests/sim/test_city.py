import math
from itertools import pairwise

import numpy as np
import pytest

from citynav_bt import api
from citynav_bt.benchmark import protocol_named, score_flight
from citynav_bt.errors import InputError
from citynav_bt.geometry import Action, Pose
from citynav_bt.runs.flight import Flight
from citynav_bt.sim import check_starts
from citynav_bt.sim.city import CitySimulator, build_city, default_start, render
from citynav_bt.sim.city.city import check_city_start
from citynav_bt.sim.city.render import cast_depth
from tests.doubles import fake_episode


def is_visible(scene_id, landmark, pose):
    city = build_city(scene_id)
    meant = min(city.landmarks, key=lambda each: math.dist(each.centre, landmark.position[:2]))
    return city.share_in_sight(meant, pose.position) >= 0.3


@pytest.fixture(scope="module")
def episodes():
    return api.city_episodes("val_unseen", 6, scenes=["101"])


def test_replaying_the_reference_actions_succeeds_and_touches_nothing(episodes):
    simulator, rules = CitySimulator(size=64), protocol_named("aerialvln")
    assert {episode.difficulty for episode in episodes} == {"easy", "normal", "hard"}
    for episode in episodes:
        simulator.reset(episode.scene_id, episode.start)
        flight = Flight(simulator, episode.start, rules)
        for action in episode.actions:
            flight.act(action)
        metrics = score_flight(episode, flight.trajectory, flight.ending, rules)
        assert (metrics.sr, flight.contacts) == (1, 0)


def test_stopping_at_once_scores_nothing(episodes, tmp_path):
    assert api.run("baselines/stop", episodes, out=tmp_path).summary()["osr"] == 0


def test_longer_routes_have_landmarks_hidden_from_the_one_before(episodes):
    for episode in (each for each in episodes if each.difficulty != "easy"):
        passes = [
            Pose(*min(episode.reference, key=lambda row: math.dist(row[:2], each.position[:2])))
            for each in episode.true_landmarks
        ]
        hidden = [
            not is_visible(episode.scene_id, landmark, pose)
            for (pose, _), (_, landmark) in pairwise(
                zip(passes, episode.true_landmarks, strict=True)
            )
        ]
        assert sum(hidden) >= len(episode.true_landmarks) / 3


def test_a_city_has_many_kinds_of_landmark_and_its_own_ground_level():
    city = build_city("1")
    kinds = [landmark.kind.name for landmark in city.landmarks]
    assert 15 <= len(set(kinds)) < len(kinds)
    assert city.ground_z != build_city("101").ground_z


def test_an_episode_depends_only_on_its_id(episodes, tmp_path):
    api.city_episodes("val_unseen", 1, scenes=["101"], out=tmp_path / "a.json")
    (again,) = api.load_episodes(tmp_path / "a.json")
    assert (again.instruction, again.actions) == (episodes[0].instruction, episodes[0].actions)


def test_the_sparse_renderer_gives_the_depth_of_a_ray_for_every_pixel():
    city, camera = build_city("1"), default_start("1").after(Action.UP)
    quick, exact = render(city, camera, 128, 96).depth, cast_depth(city, camera, 128, 96)
    assert np.isclose(quick, exact, rtol=0.01).mean() > 0.98


def test_a_step_through_the_ground_is_a_contact():
    simulator = CitySimulator(size=32)
    simulator.reset("1", default_start("1"))
    assert not simulator.step(Action.UP).contact
    assert any(simulator.step(Action.DOWN).contact for _ in range(4))


def test_the_map_lists_landmarks_to_write_an_instruction_from(citynav, tmp_path):
    printed = citynav("city", "map", "--out", tmp_path / "map.png")
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
    assert any(landmark.name in printed.out for landmark in build_city("1").landmarks)


def test_a_start_inside_a_building_is_refused_and_one_over_it_is_not():
    city = build_city("1")
    street = default_start("1")
    beside = np.array(
        [street.moved(20, math.pi / 2).moved(along).position[:2] for along in range(-40, 40)]
    )
    heights = city.heights_at(beside)
    roofed = np.flatnonzero(np.isclose(heights, np.median(heights[heights > 10]), atol=0.1))
    spot = beside[roofed[len(roofed) // 2]]
    on_the_roof, inside = (
        fake_episode(start=Pose(*city.above(spot, height_m))) for height_m in (99, 5)
    )
    check_starts("city", [on_the_roof])
    with pytest.raises(InputError, match="inside a building of scene 1"):
        check_starts("city", [inside])


@pytest.mark.parametrize("world", ["city@1", "city@2"])
def test_a_start_in_the_middle_of_a_street_is_free_and_builds_no_city(world, monkeypatch):
    city, rng = build_city("1", world), np.random.default_rng(0)
    monkeypatch.setattr("citynav_bt.sim.city.city._built", None)
    for start, end in city.plan.street_lines:
        spot = start + (end - start) * rng.choice([0, 0.5, rng.random()])
        pose = Pose(*city.above(spot + rng.uniform(-0.35, 0.35, 2), rng.uniform(0.1, 6)))
        check_city_start("1", world, pose)
        city.check_start(pose)


@pytest.mark.parametrize(
    ("command", "name"),
    [(("episodes", "--count", 1, "--difficulty", "easy"), "a.json"), (("map",), "a.png")],
)
def test_only_a_commands_own_output_is_replaced_unasked(
    citynav, tmp_path, monkeypatch, command, name
):
    monkeypatch.setattr("citynav_bt.sim.city.chart.DPI", 20)  # it is slow to draw
    out = tmp_path / name
    out.write_text("theirs")
    assert "--force" in citynav("city", *command, "--out", out).err
    assert out.read_text() == "theirs"
    assert citynav("city", *command, "--out", out, "--force").status == 0
    ours = out.read_bytes()
    assert citynav("city", *command, "--scene", 102, "--out", out).status == 0
    assert out.read_bytes() != ours
