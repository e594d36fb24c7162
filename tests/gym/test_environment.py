import warnings
from contextlib import closing
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from citynav_bt import api
from citynav_bt.benchmark.protocol import _PROTOCOLS
from citynav_bt.geometry import Action
from tests.doubles import FakeSimulator, fake_episode
from tests.runs.flying import episodes, fly, lines

ID = "citynav_bt.gym:CityNav-v0"
REPLAY = """
class Replay:
    def __init__(self, rng, actions):
        self.actions = iter(actions)
    def act(self, observation):
        return next(self.actions)
POLICIES = {"replay": Replay}
"""


def make(tasks=None, **given):
    return gymnasium.make(ID, episodes=tasks or episodes(3), **{"sim": FakeSimulator()} | given)


def test_gymnasiums_checker_finds_nothing_in_the_city(tmp_path):
    api.city_episodes("train", 2, difficulties=["easy"], scenes=["2"], out=tmp_path / "e.json")
    env = make(tmp_path / "e.json", sim="city?size=24&height=16")
    with closing(env), warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped)
    assert env.observation_space["rgb"].shape == (16, 24, 3)


def test_an_observation_is_in_metres_and_holds_nothing_of_the_goal():
    env = make()
    env.reset()
    env.step(Action.UP)
    seen, _, _, _, info = env.step(np.int64(1))
    assert (set(seen), set(info)) == ({"rgb", "depth", "pose", "instruction"}, {"episode_id"})
    assert seen["pose"].tolist() == [5, 0, -12, 0]
    assert seen["depth"][24, 24] == pytest.approx(60 - 4 - 5, abs=0.3)  # the red tower's face
    assert seen["depth"][0, 0] == 1000  # the sky


@pytest.mark.parametrize("protocol", _PROTOCOLS)
@pytest.mark.parametrize(
    "actions",
    [[1] * 9 + [0], [1] * 13 + [0], [4] * 3 + [1] * 8 + [2] * 20, [0]],
    ids=["arriving", "into the tower", "out of budget", "at once"],
)
def test_a_flight_is_scored_as_a_run_scores_it(tmp_path, protocol, actions):
    (tmp_path / "replay.py").write_text(REPLAY)
    replay = {"RunPolicy": {"policy": "replay", "options": {"actions": actions}}}
    rules = {"protocol": protocol, "budget": 15}
    tree = {"version": 1, "do": [replay, "Stop"]}
    fly(tmp_path / "run", tree, episodes(1), plugins=[tmp_path / "replay.py"], **rules)
    (line,) = lines(tmp_path / "run")

    env = make(episodes(1), **rules)
    env.reset()
    for action in actions:
        _, reward, terminated, truncated, info = env.step(action)
        if terminated or truncated:
            break
    assert info == {key: line[key] for key in ("episode_id", "ending", "actions", "metrics")}
    assert env.unwrapped.trajectory.tolist() == line["trajectory"]
    out_of_budget = line["ending"] == "budget"
    assert (reward, terminated, truncated) == (
        line["metrics"]["sr"],
        not out_of_budget,
        out_of_budget,
    )


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vector_environments_carry_each_episodes_own_instruction(mode):
    said = {"1": "Vole jusqu'à la tour ✈", "2": "x" * 42_000, "3": "Stop."}
    tasks = [fake_episode(name, instruction=words) for name, words in said.items()]
    vector = {"vector_kwargs": {"context": "spawn"}} if mode == "async" else {}
    envs = gymnasium.make_vec(ID, 2, mode, sim=FakeSimulator(), episodes=tasks, **vector)
    with closing(envs):
        seen, info = envs.reset(seed=0)
        for _ in said:
            assert seen["instruction"] == tuple(said[name] for name in info["episode_id"])
            assert seen in envs.observation_space
            assert envs.call("teacher_action") == (1, 1)
            *_, ended = envs.step(np.array([0, 0]))
            assert ended["metrics"]["ne"].tolist() == [50, 50]
            seen, *_, info = envs.step(np.array([0, 0]))  # which resets them


def test_a_pass_flies_each_episode_once_and_opens_each_scene_once():
    tasks = [fake_episode(str(n), scene_id=str(n % 2)) for n in range(8)]
    simulator = FakeSimulator()
    env = make(tasks, sim=simulator)

    def order(seed):
        return [env.reset(seed=each)[1]["episode_id"] for each in [seed, *[None] * 7]]

    simulator.opened.clear()
    assert sorted(order(1)) == list("01234567")
    assert len(simulator.opened) == 2
    assert order(1) == order(1) != order(2)
    env = make(tasks, shuffle=False)
    assert order(1) == list("02461357")
    assert env.reset(options={"episode_id": "5"})[1] == {"episode_id": "5"}


def test_an_episode_with_no_goal_is_flown_but_neither_scored_nor_taught():
    env = make([replace(fake_episode(), goal=None, reference=None, actions=None)])
    env.reset()
    with pytest.raises(api.InputError, match="no reference path"):
        env.unwrapped.teacher_action()
    assert env.step(0)[-1] == {"episode_id": "1", "ending": "stop", "actions": 1}


def test_misuse_is_refused():
    with pytest.raises(api.InputError, match="Did you mean 'protocol'"):
        make(protocl="citynav")
    with pytest.raises(api.InputError, match="not set in the built-in city"):
        make(sim="city")
    env = make().unwrapped
    with pytest.raises(api.InputError, match="no episode '9'"):
        env.reset(options={"episode_id": 9})
    env.reset()
    for action in (8, -1, 1.5, "up"):
        with pytest.raises(api.InputError, match="is no action"):
            env.step(action)
    env.step(0)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(1)
