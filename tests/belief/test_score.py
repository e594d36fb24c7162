"""One score judges a move, whether it was proposed along a street or through the air.

The street runs north from the origin, to a crossroads at 70 m and on into the unseen.
"""

from dataclasses import replace

import numpy as np
import pytest
import torch

from citynav_bt.belief.air_surveys import straight_moves, to_junctions
from citynav_bt.belief.legs import Leg
from citynav_bt.belief.stages import stages_of
from citynav_bt.belief.street_search import SearchOptions, StreetSearch
from citynav_bt.belief.streets import map_search
from citynav_bt.calibration import read_calibration
from citynav_bt.geometry import Pose
from citynav_bt.instruction.plan import Plan
from citynav_bt.memory.streets import street_map
from citynav_bt.osm import read_extract
from citynav_bt.training.lattices import pruned
from citynav_bt.training.networks import Networks, averaged
from tests.belief.test_open_air import Thing, go, objects_of
from tests.belief.test_partial_streets import START, UP_TO_THE_CROSSROADS, findings, score_of
from tests.instruction.marked import plan_of
from tests.osm.town import ORIGIN, write_town

pytestmark = pytest.mark.models

BAKERY = go("Lundy's Bakery", named=True)


def both_ways(step, boards=(), things=(), lights=()):
    """Return a score, a stage, the moves that the street gives, and straight ones to their ends."""
    plan = Plan.model_validate({"steps": [step]})
    found = findings(UP_TO_THE_CROSSROADS, boards, lights)
    score = score_of(plan, found, objects=objects_of(things))
    search = StreetSearch(score.sights.chart.streets, START, score, SearchOptions(beam=1))
    moves = search.layers(plan)[-1].judged
    moves = moves.only(np.flatnonzero((moves.survey.flown_m > 5) & (moves.survey.flown_m < 125)))
    straight = straight_moves(*moves.spots[[moves.first_points, moves.last_points]], score.sights)
    return score, stages_of(plan)[0], moves, straight


@pytest.mark.parametrize(
    ("step", "seen"),
    [
        (BAKERY, {"boards": [("LUNDYS BAKERV", (40, 9))]}),
        (go("silo", side="left"), {"things": [Thing("silo", 40, -15), Thing("silo", 100, 15)]}),
        (go("silo", pick="tallest"), {"things": [Thing("silo", 40, 9, 30), Thing("silo", 90, 9)]}),
    ],
    ids=["a board", "a side", "a choice"],
)
def test_what_stands_by_a_move_counts_the_same_however_it_was_proposed(step, seen):
    score, stage, along_the_street, straight = both_ways(step, **seen)
    scores = score(stage, replace(along_the_street, survey=None))
    # A board is passed between two points of a way, and the two have other points.
    assert scores == pytest.approx(score(stage, straight), abs=1 if "boards" in seen else 1e-6)
    assert straight.spots[straight.last_points[scores.argmax()]] == pytest.approx((40, 0), abs=12)


@pytest.mark.parametrize("place", [{"count": 1}, {"count": 2}, {"signal": True}, {"tee": True}])
def test_a_junction_counts_alike_at_the_end_of_a_traced_street_and_of_a_straight_line(place):
    score, stage, along_the_street, straight = both_ways(go("junction", **place), lights=[(76, 6)])
    (at_it,) = np.flatnonzero(along_the_street.survey.junction)
    score.sights.streets.unseen = lambda spots: np.zeros(len(spots))
    surveyed = to_junctions(straight, Leg(stage.step.to, "junction"), score.sights, 100)
    traced, guessed = (score.of_streets(stage, it)[at_it] for it in (along_the_street, surveyed))
    assert guessed == pytest.approx(traced, abs=0.3)


def test_a_further_board_never_lowers_the_score():
    boards = [("Harbour Savings", (20, 9)), ("Lundy's Bakery", (50, -9)), ("Lundy's", (60, 9))]
    scores = []
    for count in (2, 3):
        score, stage, moves, _ = both_ways(BAKERY, boards[:count])
        scores.append(score.of_places(stage, moves))
    assert (scores[1] >= scores[0] - 1e-6).all()
    assert scores[1].max() > scores[0].max()


def test_the_networks_are_fitted_to_the_scores_that_a_flight_gets(tmp_path):
    torch.manual_seed(0)
    members = [Networks()]
    calibration = replace(read_calibration(), networks=averaged(members))
    streets = street_map(read_extract(write_town(tmp_path), ORIGIN))
    search = map_search(streets, Pose(20, 100, -8), SearchOptions(beam=2), calibration)
    layers = search.layers(plan_of("fly [80 m|dist], [right|right], to the [bank|to]"))
    lattice = pruned(layers, search.score, np.zeros(len(layers[-1].stands)))
    assert any(len(evidence.matches) for evidence in lattice.evidence)
    for layer, evidence in zip(layers, lattice.evidence, strict=True):
        fitted = members[0](evidence).detach().numpy()
        assert np.abs(fitted[:, None] - layer.scores).min(axis=1).max() < 1e-3
