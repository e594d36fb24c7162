import json
from dataclasses import replace

import numpy as np
import pytest

from citynav_bt import api
from citynav_bt.benchmark import Course, Zone, protocol_named, score_flight, write_episodes
from citynav_bt.benchmark.strict import judge
from citynav_bt.errors import InputError
from citynav_bt.geometry import Action, Pose
from citynav_bt.runs.flight import Flight
from citynav_bt.sim.city import CitySimulator, default_start
from tests.doubles import fake_episode
from tests.runs.flying import STOP_AT_ONCE, fly, lines, summary

STRICT = protocol_named("strict")
ORIGIN = Pose(0, 0, 0)
PARK = ((100, -40), (180, -40), (180, 40), (100, 40))
COURSE = Course(
    goal=Zone("the park", PARK, 0, (-33, -27)),
    passing=(Zone("the barn", ((40, 0),), 10), Zone("the silo", ((40, 60),), 10, (-50, -10))),
    avoiding=(Zone("the pond", ((60, -10), (80, -10), (80, 10), (60, 10))),),
)
EPISODE = fake_episode(start=ORIGIN, course=COURSE, tags=("chain",))
BARN, SILO, OVER_PARK = (40, 0, -20), (40, 60, -20), (175, 35, -30)


def path(*points):
    return np.array([(*point, 0) for point in ((0, 0, 0), *points)], dtype=float)


@pytest.mark.parametrize(
    ("points", "fault"),
    [
        ((BARN, SILO, OVER_PARK), None),
        ((SILO, BARN, SILO, (101, -39, -28)), None),
        ((BARN, OVER_PARK), "It never passed the silo."),
        ((SILO, BARN, OVER_PARK), "It passed the silo out of order."),
        ((BARN, (40, 60, -4), OVER_PARK), "It passed the silo, but 6.0 m too low."),
        ((BARN, SILO, (175, 35, -40)), "It ended at the park, but 7.0 m too high."),
        ((BARN, SILO, (97, 0, -30)), "It did not end at the park."),
        ((BARN, SILO, (70, 0, -90), OVER_PARK), "It flew over the pond, which it was to avoid."),
    ],
)
def test_each_rule_of_a_course_counts(points, fault):
    assert judge(EPISODE, path(*points)).fault == fault
    assert score_flight(EPISODE, path(*points), "stop", STRICT).sr == (fault is None)


def test_the_drone_must_stop_and_osr_asks_only_that_it_got_there_in_order():
    assert score_flight(EPISODE, path(BARN, SILO, OVER_PARK), "budget", STRICT).sr == 0
    overshot = score_flight(EPISODE, path(BARN, SILO, OVER_PARK, (183, 0, -37)), "stop", STRICT)
    assert (overshot.sr, overshot.osr, overshot.ne) == (0, 1, 5)
    assert score_flight(EPISODE, path(OVER_PARK), "stop", STRICT).osr == 0


def test_beside_a_thing_is_not_over_it():
    episode = replace(EPISODE, course=Course(Zone("beside the park", PARK, 20, hole=PARK)))
    assert judge(episode, path((90, 0, 0))).fault is None
    assert judge(episode, path((110, 0, 0))).fault


@pytest.mark.parametrize(
    "actions",
    [
        [Action.UP] * 3,
        [Action.UP] * 10,
        [Action.FORWARD] * 4,
        [Action.TURN_LEFT] * 6,
        [Action.LEFT] * 20 + [Action.RIGHT] * 20,
    ],
)
def test_with_no_course_stopping_at_once_fails_and_the_reference_passes(actions):
    episode = fake_episode(actions=actions, start=ORIGIN)
    stopped = score_flight(episode, path((0, 0, 0)), "stop", STRICT)
    assert (stopped.sr, stopped.osr) == (0, 0)
    assert score_flight(episode, episode.reference, "stop", STRICT).sr == 1


def test_with_no_course_a_twitch_is_no_climb_and_no_round_trip():
    for actions in ([Action.UP] * 5, [Action.LEFT] * 20 + [Action.RIGHT] * 20):
        assert judge(fake_episode(actions=actions, start=ORIGIN), path((0, 0, -2))).fault


def test_with_no_course_the_goal_is_a_ball_of_twenty_metres():
    episode = fake_episode(start=ORIGIN)  # 50 m north
    near, high = (score_flight(episode, path((38, 0, z)), "stop", STRICT) for z in (-16, -17))
    assert (near.sr, near.ne, high.sr) == (1, 20, 0)
    assert score_flight(episode, path((38, 0, -17)), "stop", protocol_named("aerialvln")).sr == 1


@pytest.mark.parametrize(("name", "ending"), [("strict", "collision"), ("aerialvln", None)])
def test_a_contact_that_the_camera_misses_ends_only_a_strict_flight(name, ending):
    simulator, start = CitySimulator(size=16), replace(default_start("1"), z=34.3 - 0.9)
    simulator.reset("1", start)
    flight = Flight(simulator, start, protocol_named(name))
    flight.act(Action.DOWN)
    assert (flight.contacts, flight.ending) == (1, ending)


@pytest.mark.parametrize(("contacts", "sr"), [(None, 1), (0, 1), (2, 0)])
def test_score_reads_the_course_and_the_protocol_from_the_file(tmp_path, contacts, sr):
    write_episodes([replace(EPISODE, protocol="strict")], tmp_path / "episodes.json")
    flown = path(BARN, SILO, OVER_PARK).tolist()
    line = {"episode_id": "1", "trajectory": flown, "ending": "stop", "contacts": contacts}
    (tmp_path / "flights.jsonl").write_text(json.dumps(line))
    scored = api.score(tmp_path / "episodes.json", tmp_path / "flights.jsonl").to_dict()
    assert (scored["protocol"], scored["by_tag"]["chain"]["sr"]) == ("strict", sr)
    assert api.load_episodes(tmp_path / "episodes.json")[0].course == COURSE


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ({"outline": []}, r"course\.goal\.outline"),
        ({"outline": [[0, 0]]}, "needs a reach"),
        ({"outline": [[0, 0]], "reach_m": 5, "heights": [0, 1]}, r"course\.goal\.heights"),
    ],
)
def test_a_faulty_course_is_refused_by_its_field(tmp_path, goal, words):
    file = tmp_path / "episodes.json"
    write_episodes([EPISODE], file)
    document = json.loads(file.read_text())
    document["episodes"][0]["course"] = {"goal": goal}
    file.write_text(json.dumps(document))
    with pytest.raises(InputError, match=words):
        api.load_episodes(file)


def test_runs_name_the_rule_that_was_broken_and_compare(tmp_path):
    start = fake_episode().start
    up = Zone("the top of the climb", ((start.x, start.y),), 5, (start.z - 13, start.z - 7))
    episode = fake_episode(actions=[Action.UP] * 5, course=Course(up), protocol="strict")
    runs = {"idle": fly(tmp_path / "idle", STOP_AT_ONCE, [episode])}
    for metres in (4, 10):
        tree = {"version": 1, "do": [{"Climb": {"by_m": metres}}, "Stop"]}
        runs[metres] = fly(tmp_path / f"up-{metres}", tree, [episode])
    assert [summary(run.path)["sr"] for run in runs.values()] == [0, 0, 1]
    cause = lines(runs[4].path)[0]["cause"]
    assert cause["kind"] == "reasoning"
    assert cause["evidence"] == "It ended at the top of the climb, but 3.0 m too low."
    assert "up-10" in api.compare([runs[4], runs[10]]).table().render()
