"""Relations, returns, junctions, choices and bare moves, as the report tells of them."""

import json
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from citynav_bt.benchmark import Metrics, TrueLandmark
from citynav_bt.benchmark.course import Course, Zone
from citynav_bt.cli.run_progress import show_progress
from citynav_bt.geometry import Action
from citynav_bt.report.steps import steps_of
from citynav_bt.runs.causes import found_cause
from citynav_bt.trace.causes import cause_of
from citynav_bt.trace.decisions import Step, decisions_of
from citynav_bt.trace.format import (
    Decision,
    Trace,
    TracedLandmark,
    TracedPlan,
    TracedRoute,
    TracedVisit,
    read_trace,
)
from tests.doubles import FakeSimulator, Tower, fake_episode
from tests.runs.flying import fly

FAILED = Metrics(0, 0, 0, 0, 0, 50)
TOWER = TrueLandmark("red tower", (60, 0, -15), 4)


def flown_by(folder, *steps, towers=(("red", 60, 0),), episode=None, **options):
    episode = replace(episode or fake_episode(), plan_json=json.dumps({"steps": steps}))
    sim = FakeSimulator([Tower(*each) for each in towers])
    run = fly(folder, "citynav-plus", [episode], sim=sim, **options)
    (result,) = run.results()
    return run, result, read_trace(run.trace_folder("1"))


def north(*metres):
    return np.array([(x, 0, -10, 0) for x in metres], dtype=float)


def visiting(landmarks, *metres, step=None):
    """A trace that takes a place to the north for each landmark, one a decision."""
    decisions = [
        Decision(n, n + 1, n, (), {}, route=TracedRoute(((x, 0, 0),), (TracedVisit(n, (x, 0, 0)),)))
        for n, x in enumerate(metres)
    ]
    plan = TracedPlan(("go",), (step or {"do": "go"},))
    return Trace(1, (), tuple(landmarks), len(metres), tuple(decisions), False, plan=plan)


def test_a_relation_shows_its_spot_footprint_and_hypothesis_and_blames_the_spot(tmp_path, page):
    beyond = {"do": "go", "to": {"what": "red tower", "relation": "beyond", "offset_m": 30}}
    short = fake_episode(actions=[Action.FORWARD] * 8, true_landmarks=(TOWER,))
    run, result, trace = flown_by(tmp_path, beyond, episode=short)
    assert "It placed 'red tower' rightly, but made for a spot" in result.cause.evidence
    outline = np.array(trace.decisions[result.cause.decision].suspects[0].footprint)
    assert np.linalg.norm(outline - (60, 0), axis=1).max() < 12
    page.goto(f"{(run.path / 'report.html').as_uri()}#episode=1")
    page.locator("#diagnosis a").click()
    expect(page.locator("#belief")).to_contain_text("m north of it")
    for kind in (".footprint", ".laid", ".step-end"):
        expect(page.locator(f"#map {kind}")).to_have_count(1)
        expect(page.locator(f".legend {kind}")).to_have_count(1)


def test_each_bare_move_is_done_when_it_was_flown_and_no_landmark_is_missed(tmp_path, page):
    moves = [
        {"do": "go", "distance_m": 30},
        {"do": "turn", "degrees": 90},
        {"do": "go", "distance_m": 40},
    ]
    episode = fake_episode(actions=[Action.FORWARD] * 20)
    run, result, trace = flown_by(tmp_path, *moves, towers=(), episode=episode)
    flown = np.array(result.trajectory)
    done = flown[[step.done_row for step in steps_of(episode, flown, trace, stopped=True)]]
    assert np.allclose(done[:, [0, 1, 3]], [(30, 0, 0), (30, 0, np.pi / 2), (30, 40, np.pi / 2)])
    assert result.cause.kind == "reasoning"
    decision = trace.decisions[result.cause.decision]
    assert flown[decision.end_row, 1] > 20  # the stretch that it should not have flown
    page.goto(f"{(run.path / 'report.html').as_uri()}#episode=1&decision=2")
    expect(page.locator("#steps li.now")).to_contain_text("turn right")


def test_a_stop_on_a_guess_is_said_in_the_terminal_the_list_and_the_page(tmp_path, page, capsys):
    lost = {"do": "go", "to": {"what": "blue tower"}}
    with show_progress() as watch:
        run, result, _ = flown_by(tmp_path / "lost", lost, towers=(), watch=watch)
        flown_by(tmp_path / "sure", {"do": "go", "to": {"what": "red tower"}}, watch=watch)
    lines = [line for line in capsys.readouterr().err.splitlines() if line.startswith("[1/1]")]
    assert ["on a guess" in line for line in lines] == [True, False]
    assert "It took" not in result.cause.evidence  # it saw nothing to take
    page.goto((run.path / "report.html").as_uri())
    page.locator("#episodes .badge.guess").click()
    expect(page.locator("#heading .badge.guess")).to_have_text("on a guess")


def test_a_junction_that_was_counted_twice_is_the_first_thing_wrong():
    zones = [Zone(f"junction {n}", ((100.0 * n, 0.0),), 18) for n in (1, 2, 3)]
    course = Course(goal=zones[-1], passing=tuple(zones[:-1]))
    episode = fake_episode(reference=north(0, 300), goal=(300, 0, -10), course=course)
    trace = visiting([TracedLandmark("junction", sought=False, step=0)] * 3, 100, 100, 200)
    flown = north(0, 100, 100, 200)
    cause = cause_of(episode, flown, "stop", FAILED, trace)
    assert (cause.kind, cause.decision) == ("perception", 1)
    assert "100 m from junction 2" in cause.evidence
    assert "junction 3" in steps_of(episode, flown, trace, stopped=True)[0].warning
    mended = visiting(trace.landmarks, 100, 100, 300)
    assert not steps_of(episode, north(0, 100, 100, 300), mended, stopped=True)[0].warning


def test_a_landmark_that_was_reached_with_no_flying_stays_in_its_decision():
    here, onward = TracedVisit(0, (0, 0, 0)), TracedRoute(((50, 0, 0),))
    first = Step(1, "FollowDirections", 0, 0, route=TracedRoute(((0, 0, 0),), (here,)))
    for progress, visits in ((1, (here,)), (0, ())):
        (decision,), _ = decisions_of(
            [first, Step(1, "FollowDirections", 0, progress, route=onward)]
        )
        assert decision.route == replace(onward, visits=visits)


@pytest.mark.parametrize(
    ("which", "kind"), [({}, "ambiguous instruction"), ({"pick": "tallest"}, "reasoning")]
)
def test_the_wrong_one_of_several_is_ambiguous_only_if_the_words_do_not_say_which(which, kind):
    step = {"do": "go", "to": {"what": "red tower", **which}}
    trace = visiting([TracedLandmark("red tower", step=0)], 200, step=step)
    episode = fake_episode(true_landmarks=(replace(TOWER, lookalikes=((200, 0, -15),)),))
    assert cause_of(episode, north(0, 200), "stop", FAILED, trace).kind == kind


def test_where_every_place_counts_a_right_goal_does_not_excuse_a_wrong_landmark():
    trace = visiting(map(TracedLandmark, ["red tower", "barn"]), -100, 200)
    episode = fake_episode(true_landmarks=(TOWER, TrueLandmark("barn", (200, 0, 0), 4)))
    flight = (episode, north(0, -100, 200), "stop", FAILED, trace)
    assert cause_of(*flight).kind == "reasoning"
    cause = cause_of(*flight, every_place=True)
    assert (cause.kind, cause.decision) == ("perception", 0)


def test_a_return_goes_wrong_on_the_way_back_and_not_at_the_start():
    there_and_back = north(*range(0, 200, 5), *range(200, -1, -5))
    flown = np.vstack([north(*range(0, 201, 20), 180, 160, 140), [(140, 90, -10, 0)]])
    decisions = tuple(Decision(row, row + 1, None, (), {}) for row in range(len(flown) - 1))
    trace = Trace(1, (), (), None, decisions, False)
    cause = cause_of(fake_episode(reference=there_and_back), flown, "stop", FAILED, trace)
    assert cause.decision == len(decisions) - 1


def test_a_blank_cause_restores_the_rule_that_strict_found_broken(tmp_path):
    episode = fake_episode(actions=[Action.UP] * 10)
    run, result, _ = flown_by(
        tmp_path, {"do": "go", "distance_m": 60}, towers=(), episode=episode, protocol="strict"
    )
    assert result.cause.evidence.startswith("It passed the farthest point")
    assert found_cause(run, result) == result.cause
