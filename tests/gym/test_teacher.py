from dataclasses import replace
from random import Random

import numpy as np
import pytest

from citynav_bt import api
from citynav_bt.gym import CityNavEnv
from tests.doubles import FakeSimulator, Tower, fake_episode
from tests.policies.tiny import F, L, R, U


def taught(env, first=()):
    """Make some actions, and then the teacher's. Return those, and the last info."""
    env.reset()
    for action in first:
        env.step(action)
    actions, info = [], {}
    while "ending" not in info:
        actions.append(env.teacher_action())
        info = env.step(actions[-1])[-1]
    return actions, info


def test_on_the_recorded_flight_it_repeats_it_dithering_and_all():
    episode = fake_episode(actions=[U, L, R, R, L, F, F, R, F, F])
    assert taught(CityNavEnv(FakeSimulator(), [episode]))[0] == list(episode.actions)


def test_it_brings_a_strayed_drone_to_the_goal_through_the_city():
    episodes = api.city_episodes("train", 4, difficulties=["easy", "normal"], scenes=["2"])
    env, rng = CityNavEnv("city?size=24", episodes, shuffle=False), Random(0)
    for episode in episodes:
        astray = [*episode.actions[:20], *rng.choices([2, 3, 4, 4, 6], k=8)]
        info = taught(env, astray)[1]
        assert (info["ending"], info["metrics"]["sr"]) == ("stop", 1)


def test_it_climbs_over_what_stands_between_the_drone_and_the_path():
    in_the_way = Tower("green", 5, 22, radius_m=9, height_m=20)
    env = CityNavEnv(FakeSimulator([in_the_way]), [fake_episode()])
    info = taught(env, [U] * 8 + [7] * 9 + [5] * 8)[1]
    assert (info["ending"], info["metrics"]["sr"]) == ("stop", 1)
    assert env.trajectory[26:, 2].min() < -20


@pytest.mark.parametrize("actions", [None, (L, L, F)], ids=["no actions", "wrong actions"])
def test_it_follows_a_sparse_path_round_a_loop_and_takes_no_short_cut(actions):
    corners = [(0, 0, -10), (60, 0, -30), (60, 60, -30), (0, 60, -30), (0, 10, -10)]
    reference = np.array([(*corner, 0.0) for corner in corners])
    episode = replace(fake_episode(), reference=reference, goal=corners[-1], actions=actions)
    env = CityNavEnv(FakeSimulator([]), [episode], protocol="citynav")
    assert taught(env)[1]["metrics"]["sr"] == 1
    gaps_m = np.linalg.norm(env.trajectory[:, None, :3] - reference[:, :3], axis=-1)
    assert gaps_m.min(axis=0).max() < 12


@pytest.mark.parametrize("astray", [[L, F], [U] * 8, [U, 6]])
def test_under_strict_it_meets_a_goal_that_is_only_a_climb(astray):
    env = CityNavEnv(FakeSimulator([]), [fake_episode(actions=[U] * 6)], protocol="strict")
    assert taught(env, astray)[1]["metrics"]["sr"] == 1
