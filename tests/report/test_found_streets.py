"""Flights along streets by camera: what their traces keep, their pages, and their causes."""

import json
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect

from citynav_bt import api
from citynav_bt.benchmark import Metrics
from citynav_bt.osm import read_extract
from citynav_bt.report.steps import steps_of
from citynav_bt.runs.oracle.boards import true_boards
from citynav_bt.trace import live
from citynav_bt.trace.causes import cause_of
from citynav_bt.trace.findings import dated
from citynav_bt.trace.format import Finding, read_trace, trace_as_json
from tests.doubles import FakeModels
from tests.osm.test_flights_by_camera import BANK, TO_THE_BANK
from tests.osm.town import ORIGIN, write_town

MARKUP = "<img src=x onerror=alert(1)></script>"
EPISODE = TO_THE_BANK.episode_id


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """To the bank, in a town whose other boards all hold markup and control characters."""
    folder = tmp_path_factory.mktemp("found")
    town = write_town(folder)
    extract = read_extract(town, ORIGIN)

    def read_boards(view):
        daubed = (f"{MARKUP}\x1b\u202e{'x' * 500}",)
        boards = true_boards(extract, view)
        return [
            it if "harbour" in str(it.lines).lower() else replace(it, lines=daubed) for it in boards
        ]

    models = FakeModels()
    models.ocr = SimpleNamespace(read_boards=read_boards)
    return api.run(
        None, [TO_THE_BANK], sim=f"osm:{town}?size=160", out=folder / "run", models=models
    )


@pytest.fixture
def flight(run):
    (result,) = run.results()
    return np.array(result.trajectory), read_trace(run.trace_folder(EPISODE))


def test_a_finding_is_kept_once_with_the_decisions_that_knew_it():
    old, new, light = (Finding("junction", ((0, x),)) for x in (1, 2, 3))
    assert set(dated([[old], [old, light, light], [new, light], [new, light]])) == {
        replace(old, until=2),
        replace(light, since=1),
        replace(new, since=2),
    }


@pytest.mark.models
def test_the_trace_holds_the_towns_junctions_and_plain_names_and_stays_small(run, flight):
    _, trace = flight
    last = [each for each in trace.findings if each.until is None]
    junctions = np.array([each.spots[0] for each in last if each.kind == "junction"])
    for passed in ((100, 100), (200, 100), (200, 200)):
        assert np.linalg.norm(junctions - passed, axis=1).min() < 8
    daubed = {each.text for each in last if MARKUP in each.text}
    assert daubed == {(MARKUP + "x" * 80)[:80]}
    assert all(each.by_camera for each in trace.decisions[:-1])  # no glance is a decision
    assert (run.trace_folder(EPISODE) / "trace.json").stat().st_size < 150_000


@pytest.mark.models
def test_the_page_draws_what_each_decision_had_found_and_where_the_steps_lay(run, page):
    page.goto(f"{(run.path / 'report.html').as_uri()}#episode={EPISODE}&decision=1")
    expect(page.locator("#map .found-street").first).to_be_attached()
    expect(page.locator("#map .found-name.wanted")).to_have_count(0)
    junctions = page.locator("#map .found-junction").count()
    page.locator("#slider").press("End")
    expect(page.locator("#map text.read")).to_contain_text(["Harbour Savings"], ignore_case=True)
    assert page.locator("#map .found-junction").count() > junctions
    ends = "all => all.map(it => [-it.cy.baseVal.value, it.cx.baseVal.value])"
    laid = np.array(page.locator("#map .step-end").evaluate_all(ends))
    assert np.linalg.norm(laid[[0, -1]] - [(200, 100), BANK[:2]], axis=1).max() < 20
    expect(page.locator("#steps li.done")).to_have_count(3)
    page.locator("#found summary").click()
    expect(page.locator("#found table")).to_contain_text(MARKUP)
    expect(page.locator("#episode img")).to_have_count(0)


@pytest.mark.models
def test_a_flight_in_the_air_shows_its_streets_and_has_not_done_its_last_step(
    run, flight, page, tmp_path
):
    flown, trace = flight
    folder = shutil.copytree(run.path, tmp_path / "run")
    (folder / "episodes.jsonl").write_text("")
    (folder / "summary.json").unlink()
    so_far = replace(trace, decisions=trace.decisions[:2])
    rows = flown[: so_far.decisions[-1].end_row + 1].tolist()
    path = folder / live.FOLDER / run.trace_folder(EPISODE).name / live.SNAPSHOT
    path.parent.mkdir(parents=True)
    path.write_text(
        json.dumps({"episode_id": EPISODE, "trajectory": rows, "trace": trace_as_json(so_far)})
    )
    with api.serve_report(folder) as served:
        page.goto(served.url)
        expect(page.locator("#position")).to_have_text("Decision 2 of 2")
        expect(page.locator("#map .found-street").first).to_be_attached()
        expect(page.locator("#map .laid")).to_have_count(1)
        expect(page.locator("#steps li.done")).to_have_count(0)
        page.goto("about:blank")


def judged(flown, trace, *corners):
    reference = np.array([(*spot, -8, 0) for spot in ((40, 100), *corners)], dtype=float)
    episode = replace(TO_THE_BANK, reference=reference, goal=tuple(reference[-1, :3]))
    return cause_of(episode, flown, "stop", Metrics(0, 0, 0, 0, 0, 50), trace)


@pytest.mark.models
def test_a_street_that_was_passed_and_never_found_is_a_fault_of_perception(flight):
    flown, trace = flight
    cause = judged(flown, trace, (150, 100), (150, 150))  # through the middle of a block
    assert cause.label == "perception (a guess)"
    assert "found no street" in cause.evidence
    decision = trace.decisions[cause.decision]
    assert flown[decision.row, 0] - 5 <= 150 <= flown[decision.end_row, 0] + 5


@pytest.mark.models
def test_a_street_that_it_never_came_near_is_a_fault_of_its_search(flight):
    cause = judged(*flight, (100, 100), (100, -900))
    assert cause.kind == "reasoning"
    assert "came no nearer than" in cause.evidence


@pytest.mark.models
def test_a_goal_whose_name_was_not_read_is_said_in_the_cause_and_at_its_step(flight):
    flown, trace = flight
    unread = [
        replace(it, hypotheses=tuple(replace(h, unseen_goal="Luigi's") for h in it.hypotheses))
        for it in trace.decisions
    ]
    trace = replace(trace, decisions=tuple(unread))
    cause = judged(flown, trace, (150, 100))
    assert (cause.kind, "read nothing like 'Luigi's'" in cause.evidence) == ("perception", True)
    assert "Luigi's" in steps_of(TO_THE_BANK, flown, trace, stopped=True)[-1].warning
