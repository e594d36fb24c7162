"""Plans laid on streets of which only a part has been seen."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
import shapely

from citynav_bt.belief.findings import Findings
from citynav_bt.belief.legs import legs_of
from citynav_bt.belief.partial_map import MapOptions, chart_of, partial_map
from citynav_bt.belief.place_clues import KnownPlaces
from citynav_bt.belief.roads import is_road
from citynav_bt.belief.score import Score
from citynav_bt.belief.seen_streets import Laid, StreetOptions
from citynav_bt.belief.sights import Sights
from citynav_bt.calibration import read_calibration
from citynav_bt.geometry import Pose
from citynav_bt.instruction.plan import Plan
from citynav_bt.osm import Place
from citynav_bt.perception.street_graph import Link, Node, StreetGraph
from citynav_bt.planning.street_looks import LookOptions, next_leg

pytestmark = pytest.mark.models

START = Pose(0, 0, -8)
NOWHERE = np.zeros((0, 2))
# A street north, with a crossroads at 70 m whose arms run on into the unseen.
SPOTS = np.array([(-40, 0), (70, 0), (70, -60), (70, 150), (130, 0)], dtype=float)
LINKS = [(0, 1), (1, 2), (1, 3), (1, 4)]
UP_TO_THE_CROSSROADS = [(0, 0), (24, 0), (48, 0), (70, 0)]
DOWN_THE_RIGHT_ARM = [*UP_TO_THE_CROSSROADS, *((70, east) for east in range(22, 150, 22))]


def as_is(spots):
    return np.reshape(spots, (-1, 2)).astype(float)


def findings(looks, boards=(), lights=(), moved=as_is):
    spots = moved(SPOTS)
    headings = [math.atan2(*(spots[1] - spot)[::-1]) for spot in spots]
    nodes = [
        Node("frontier", tuple(it), (way,), 1) for it, way in zip(spots, headings, strict=True)
    ]
    nodes[1] = Node("junction", tuple(spots[1]), tuple(np.delete(headings, 1) + math.pi), 1)
    graph = StreetGraph(tuple(nodes), tuple(Link(it, spots[list(it)]) for it in LINKS), 8)
    places = [Place(name, (name.lower(),), shapely.Point(moved(at)[0])) for name, at in boards]
    return Findings(graph, tuple(places), moved(lights), moved(looks))


def plan(count=1, degrees=90, goal="Lundy's Bakery"):
    steps = [
        {"do": "go", "to": {"what": "junction", "count": count}},
        {"do": "turn", "degrees": degrees},
        {"do": "go", "to": {"what": goal, "named": True}},
    ]
    return Plan.model_validate({"steps": steps})


def score_of(plan, found, start=START, objects=None):
    calibration, chart = read_calibration(), chart_of(found, start, MapOptions())
    places = KnownPlaces(found.places, start, calibration.encoder, whole=False)
    streets = SimpleNamespace(
        graph=found.graph,
        block_m=None,
        is_off_street=lambda spots: np.zeros(len(spots), dtype=bool),
        unseen=lambda spots: np.maximum(chart.unread(spots), 0.1),
    )
    return Score(calibration, Sights(objects, streets, (), places, chart), legs_of(plan, is_road))


def laid_on(plan, found, start=START):
    score = score_of(plan, found, start)
    return Laid(plan, start, score.sights.chart.streets, MapOptions(), score, StreetOptions())


def believed(plan, found, start=START):
    laid = laid_on(plan, found, start)
    return laid.belief(laid.ending_after(len(plan.steps))[0])


def leg_from(belief, here, tried=NOWHERE, **options):
    return next_leg(belief, here, tried, LookOptions(**options))


def test_a_plan_runs_on_past_a_frontier_and_the_drone_follows_it_there():
    belief = believed(plan(count=3), findings(UP_TO_THE_CROSSROADS))
    turned_at = belief.hypotheses[0].placements[0].path[-1]
    assert turned_at == pytest.approx((130 + 40 + 80, 0), abs=1)  # half a made-up block, then one
    assert belief.stop.chance < 0.1
    leg = leg_from(belief, (70, 0))
    assert not leg.is_last
    assert leg.line[-1] == pytest.approx((95, 0), abs=8)


def test_a_start_short_of_the_only_frontier_is_no_reason_to_stop():
    spots = as_is([(10, 0), (28, 0)])
    ends = (Node("frontier", (10, 0), (0,), 1), Node("dead end", (28, 0), (math.pi,), 1))
    found = Findings(StreetGraph(ends, (Link((0, 1), spots),), 8), (), NOWHERE, as_is([(0, 0)]))
    start = Pose(0, 0, -8, math.pi)
    assert not leg_from(believed(plan(count=3), found, start), (0, 0)).is_last


def test_a_name_that_was_read_is_the_stop_even_if_it_is_misread():
    belief = believed(plan(), findings(DOWN_THE_RIGHT_ARM, [("LUNDYS BAKERV", (79, 90))]))
    leg = leg_from(belief, (70, 132))
    assert (leg.is_last, belief.stop.unseen_goal) == (True, None)
    assert math.dist(leg.line[-1], (70, 90)) < 12


def test_a_kind_is_found_by_the_sense_of_a_name():
    boards = [("Harbour Savings", (79, 40)), ("Luigi's Pizzeria", (79, 115))]
    steps = (*plan().steps[:2], {"do": "go", "to": {"what": "pizza place"}})
    belief = believed(Plan.model_validate({"steps": steps}), findings(DOWN_THE_RIGHT_ARM, boards))
    assert math.dist(belief.stop.end, (70, 115)) < 20


def test_a_name_that_should_have_been_read_counts_against_and_an_unread_one_does_not():
    def chance_of_the_right_arm(looks):
        belief = believed(plan(), findings(looks))
        near = np.linalg.norm(belief.streets.positions[:, :2] - (70, 25), axis=1)
        return belief.chances[near[: belief.streets.real].argmin()], belief.stop.chance

    unread, read = map(chance_of_the_right_arm, (UP_TO_THE_CROSSROADS, DOWN_THE_RIGHT_ARM))
    assert unread[0] > read[0]
    assert unread[1] > 2 * read[1]


def test_with_no_range_left_or_every_look_tried_it_goes_to_a_stop_on_a_seen_street():
    belief = believed(plan(count=3), findings(UP_TO_THE_CROSSROADS))
    streets = shapely.MultiLineString([SPOTS[list(link)] for link in LINKS])
    everywhere = belief.streets.positions[: belief.streets.real, :2]
    for leg in (leg_from(belief, (70, 0), range_m=0), leg_from(belief, (70, 0), everywhere)):
        assert leg.is_last
        assert streets.distance(shapely.Point(leg.line[-1])) < 1


def test_a_frontier_that_a_look_there_has_not_moved_leads_nowhere():
    def made_up_nodes(looks):
        streets = partial_map(findings(looks), START, MapOptions())
        return len(streets) - streets.real

    assert made_up_nodes([(0, 0), (130, 0)]) == made_up_nodes([(0, 0)]) * 3 / 4


def test_what_another_flight_read_saves_the_looks_on_the_way():
    earlier = findings(DOWN_THE_RIGHT_ARM, [("Lundy's Bakery", (79, 90))]).notes()
    alone = findings([(0, 0)])
    assert not leg_from(believed(plan(), alone), (0, 0)).is_last
    leg = leg_from(believed(plan(), alone.with_notes([earlier, earlier])), (0, 0))
    assert leg.is_last
    assert leg.line == pytest.approx(np.array([(70, 0), (70, 90)]), abs=10)


def test_a_pole_lights_its_junction_and_a_stray_one_lights_nothing():
    def lit(lights):
        streets = partial_map(findings(UP_TO_THE_CROSSROADS, lights=lights), START, MapOptions())
        return streets.positions[: streets.real][streets.signals[: streets.real], :2].tolist()

    assert lit([(76, 6), (64, -6)]) == [[70, 0]]
    assert lit([(20, 5)]) == []


def test_a_name_in_its_place_supports_the_streets_and_its_absence_counts_against_them():
    found, missed = (
        laid_on(plan(), findings(DOWN_THE_RIGHT_ARM, [(name, (79, 90))])).ending_after(3)[1]
        for name in ("Lundy's Bakery", "Harbour Savings")
    )
    assert found > 0 > missed


def test_a_start_in_no_street_has_no_map():
    assert partial_map(findings([(0, 50)]), Pose(0, 50, -8), MapOptions()) is None
    assert partial_map(Findings(StreetGraph(), (), NOWHERE, NOWHERE), START, MapOptions()) is None


@pytest.mark.parametrize("seed", range(4))
def test_moving_or_mirroring_the_streets_and_the_plan_does_the_same_to_the_answer(seed):
    rng = np.random.default_rng(seed)
    yaw, shift, side = rng.uniform(-3, 3), rng.uniform(-3000, 3000, 2), (-1) ** seed
    turning = np.array([[math.cos(yaw), math.sin(yaw)], [-math.sin(yaw), math.cos(yaw)]])

    def moved(spots):
        return as_is(spots) * (1, side) @ turning + shift

    seen = (DOWN_THE_RIGHT_ARM[: 5 + seed], [("Lundy's", (79, rng.uniform(20, 60)))])
    plain = believed(plan(), findings(*seen))
    other = believed(plan(degrees=90 * side), findings(*seen, moved=moved), Pose(*shift, -8, yaw))
    assert other.stop.end == pytest.approx(moved(plain.stop.end)[0], abs=0.1)
    assert other.stop.chance == pytest.approx(plain.stop.chance, abs=0.02)
