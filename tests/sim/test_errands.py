import math

import numpy as np
import pytest

from citynav_bt import api
from citynav_bt.benchmark import protocol_named, score_flight
from citynav_bt.errors import InputError
from citynav_bt.geometry import Pose
from citynav_bt.instruction.plan import Plan
from citynav_bt.sim.city import build_city
from citynav_bt.sim.city.errands.episodes import VARIANTS, draw_episode
from tests.sim.errands import check_episode

STRICT = protocol_named("strict")
EVERY = [(kind, name) for kind, variants in VARIANTS.items() for name in variants]


def drawn(kind, name, serial="0"):
    episode = draw_episode("train", "1", kind, list(VARIANTS[kind]).index(name), serial)
    assert f"-{name}-" in episode.episode_id
    return episode


def last_place(episode):
    steps = Plan.model_validate_json(episode.true_plan_json).steps
    return next(step.to for step in reversed(steps) if step.to)


def passes_if_it_ends_at(episode, x, y, z):
    flown = np.vstack([episode.reference, (x, y, z, 0)])
    return bool(score_flight(episode, flown, "stop", STRICT).sr)


def without_a_detour(kind, name):
    episodes = (drawn(kind, name, str(serial)) for serial in range(20))
    return next(each for each in episodes if len(each.true_landmarks) == 1)


@pytest.mark.parametrize(("kind", "name"), EVERY)
def test_every_variant_is_flown_by_its_reference_and_not_by_stopping(kind, name):
    check_episode(drawn(kind, name))


@pytest.mark.parametrize(
    ("name", "degrees"), [("before", 0), ("left", 90), ("beyond", 180), ("right", -90)]
)
def test_a_side_is_as_seen_from_where_the_step_begins(name, degrees):
    episode = without_a_detour("relative", name)
    (thing,) = episode.true_landmarks
    back = math.atan2(episode.start.y - thing.position[1], episode.start.x - thing.position[0])
    middle = Pose(*thing.position[:2], episode.goal[2], back)
    for turn in (0, 90, 180, -90):
        spot = middle.moved(thing.radius_m + 10, math.radians(turn))
        assert passes_if_it_ends_at(episode, *spot.position) == (turn == degrees)


def test_a_height_counts_only_where_the_sentence_gives_one():
    for kind, name, counts in [
        ("chain", "two", False),
        ("junctions", "turn", False),
        ("motion", "corner", True),
        ("height", "above", True),
        ("height", "roof", True),
    ]:
        episode = drawn(kind, name)
        x, y, z = episode.goal
        assert passes_if_it_ends_at(episode, x, y, z - 1)
        assert passes_if_it_ends_at(episode, x, y, z - 12) != counts


@pytest.mark.parametrize(("name", "best"), [("tallest", max), ("lowest", min)])
def test_only_the_thing_that_is_picked_passes(name, best):
    episode = drawn("choice", name)
    meant, ground_z = episode.true_landmarks[-1], build_city("1", "city@2").ground_z
    assert last_place(episode).pick == name
    assert (
        best([meant.position, *meant.lookalikes], key=lambda it: ground_z - it[2]) == meant.position
    )
    assert not any(passes_if_it_ends_at(episode, *other) for other in meant.lookalikes)


def test_junctions_are_counted_as_the_city_has_them():
    episode = drawn("junctions", "straight")
    junctions = np.array([each.centre for each in build_city("1", "city@2").junctions])
    gaps_m = np.linalg.norm(junctions[:, None] - episode.reference[:, :2], axis=2).min(axis=1)
    assert (gaps_m < 10).sum() == last_place(episode).count


def test_flying_straight_over_what_is_to_be_avoided_fails():
    episode = drawn("chain", "avoiding")
    avoided = episode.true_landmarks[-2].position
    flown = np.insert(episode.reference, -1, (*avoided[:2], episode.goal[2], 0), axis=0)
    assert score_flight(episode, flown, "stop", STRICT).sr == 0


def test_the_command_takes_the_kinds_in_turn_and_an_episode_depends_only_on_its_id(
    citynav, tmp_path
):
    file = tmp_path / "train.json"
    given = ("--world", "city@2", "--split", "train", "--scene", 1, "--count", 7, "--out", file)
    assert "1 chain, 1 motion" in citynav("city", "episodes", *given).out
    episodes = api.load_episodes(file)
    assert [each.tags[0] for each in episodes] == list(VARIANTS)
    assert {(each.world, each.protocol, each.plan_json) for each in episodes} == {
        ("city@2", "strict", None)
    }
    (again,) = api.city_episodes("train", 1, world="city@2", kinds=["Height"], scenes=["1"])
    assert (again.instruction, again.course) == (episodes[-1].instruction, episodes[-1].course)
    check_episode(episodes[-1])


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"kinds": ["chain"]}, "Add --world city@2"),
        ({"world": "city@2", "kinds": ["chains"]}, "Did you mean 'chain'"),
        ({"world": "city@2", "difficulties": ["easy"]}, "go by --kind"),
        ({"world": "city@2", "split": "train", "scenes": ["101"]}, "not in train"),
        ({"world": "city@2", "split": "train", "count": 0}, "Cannot make 0"),
        ({"world": "city@2", "scenes": ["12"]}, "not in val_unseen"),
        ({"world": "city@2", "seed": 1}, "a fixed set"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(given, words):
    with pytest.raises(InputError, match=words):
        api.city_episodes(**given)
