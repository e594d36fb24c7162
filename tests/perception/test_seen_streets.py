import math
from dataclasses import replace

import numpy as np
import pytest
import shapely
from scipy.spatial.distance import cdist

from citynav_bt.geometry import Pose, wrap_angle
from citynav_bt.perception.streets import SeenStreets
from citynav_bt.sim.osm import OsmSimulator
from tests.osm.town import ORIGIN, write_town
from tests.perception.flatland import Flatland

ROUND = np.radians([0, 90, 180, 270])
# A main street north, a crossroads at 60 m, and a side street at 140 m that leaves at 50 degrees.
STREETS = [[(-300, 0), (400, 0)], [(60, -300), (60, 300)], [(140, 0), (333, 230)]]


def seen_along(world, height_m=8, until_m=160, every_m=20, place=lambda x: (x, 0, 0)):
    poses = [place(x) for x in range(0, until_m + 1, every_m)]
    poses = [world.above(x, y, height_m, yaw) for x, y, yaw in poses]
    streets = SeenStreets(poses[0])
    for pose in poses:
        for turn in ROUND:
            streets.add(world.view(pose.turned(turn)))
    return streets


def assert_at(nodes, expected, within_m=4):
    assert len(nodes) == len(expected)
    assert cdist(expected, [node.spot for node in nodes]).min(axis=1).max() < within_m


def has_arms(node, headings_deg):
    return len(node.arms) == len(headings_deg) and all(
        min(abs(wrap_angle(arm - math.radians(each))) for arm in node.arms) < math.radians(12)
        for each in headings_deg
    )


def test_junctions_are_found_with_their_arms_and_their_spacing():
    streets = seen_along(Flatland(STREETS))
    cross, fork = sorted(streets.junctions, key=lambda node: node.spot)
    assert_at([cross, fork], [(60, 0), (140, 0)])
    assert has_arms(cross, [0, 90, 180, 270])
    assert has_arms(fork, [0, 50, 180])
    assert min(cross.chance, fork.chance) > 0.9
    assert streets.block_m == pytest.approx(80, abs=5)
    assert streets.graph.width_m == pytest.approx(10, abs=2)


@pytest.mark.parametrize(
    ("world", "flight"),
    [
        ({"street": (40, 40, 46), "land": (200, 190, 170), "width_m": 6}, {}),
        ({"street": (215, 215, 210), "land": (60, 60, 60), "width_m": 20}, {}),
        ({"z": -37.0, "slope": (0.05, -0.03)}, {}),
        ({"depth_step_m": 0.4}, {}),
        ({"shade": shapely.box(100, -50, 170, 2)}, {}),
        ({"size": 224}, {"height_m": 2}),
        ({}, {"height_m": 40, "every_m": 50, "until_m": 200}),
    ],
    ids=["dark, narrow", "pale, wide", "slope", "coarse depth", "shade", "low", "high"],
)
def test_no_colour_width_or_height_is_assumed(world, flight):
    streets = seen_along(Flatland(STREETS, **world), **flight)
    assert_at(streets.junctions, [(60, 0), (140, 0)], within_m=7)


@pytest.mark.parametrize(
    ("street", "land"), [((110, 104, 98), (170, 160, 150)), ((230, 220, 210), (70, 96, 60))]
)
def test_a_street_that_starts_in_shade_is_followed_into_the_sun(street, land):
    """The dark street has, in the sun, the very colour of the land in the shade."""
    world = Flatland(STREETS, street=street, land=land, shade=shapely.box(-300, -300, 30, 300))
    assert_at(seen_along(world).junctions, [(60, 0), (140, 0)])


def test_the_ground_is_found_under_the_latest_view():
    streets = seen_along(Flatland(STREETS, z=12.0, slope=(-0.04, 0.02)), until_m=100)
    assert streets.ground_z == pytest.approx(12 - 0.04 * 100, abs=0.2)


def test_a_dead_end_is_told_from_a_frontier_and_a_bend_is_no_junction():
    streets = seen_along(Flatland([[(-300, 0), (50, 0), (80, 25)]]), until_m=60)
    assert not streets.junctions
    assert streets.block_m is None
    assert_at(streets.graph.of_kind("dead end"), [(80, 25)], within_m=6)
    (frontier,) = streets.graph.of_kind("frontier")
    assert frontier.spot[0] < -30


def test_a_shallow_fork_is_where_its_centre_lines_meet():
    world = Flatland([[(-300, 0), (400, 0)], [(70, 0), (370, 110)]], size=160)
    assert_at(seen_along(world).junctions, [(70, 0)], within_m=12)  # the kerbs part at 98 m


def test_two_carriageways_that_draw_apart_are_no_junction():
    world = Flatland([[(-300, 0), (400, 0)], [(-300, 8), (70, 8), (370, 110)]], size=160)
    streets = seen_along(world)
    assert not streets.junctions
    assert len(streets.graph.of_kind("parting")) == 1


@pytest.mark.parametrize(
    "strip",
    [[(40, 0), (44, 13), (76, 13), (80, 0)], [(60, 0), (60, 32)]],
    ids=["round an island", "to one side"],
)
def test_a_narrow_strip_of_the_streets_colour_makes_no_junction(strip):
    world = Flatland(
        [[(-300, 0), (400, 0)]], width_m=16, patches=shapely.LineString(strip).buffer(2.2)
    )
    assert not seen_along(world, until_m=120).junctions


def test_a_square_is_an_open_place():
    square = [[(x, -22), (x, 22)] for x in range(80, 125, 4)]
    world = Flatland([[(-300, 0), (400, 0)], [(102, -300), (102, 300)], *square], width_m=7)
    (place,) = seen_along(world, until_m=200).junctions
    assert place.kind == "open place"
    assert_at([place], [(102, 0)], within_m=6)


def test_only_ground_that_was_looked_at_counts_as_seen():
    streets = seen_along(Flatland(STREETS), until_m=40)
    near, far, remote = streets.unseen(np.array([(30.0, 0), (140, 0), (9e4, -9e4)]))
    assert near < 0.1
    assert far == remote == 1


def test_with_no_ground_in_view_nothing_is_known():
    streets = SeenStreets(Pose(0, 0, -8))
    for _ in range(2):
        assert (streets.junctions, streets.block_m, streets.ground_z) == ((), None, None)
        assert streets.unseen(np.zeros((1, 2))) == [1]
        streets.add(Flatland(STREETS).view(Pose(0, 0, -8, pitch=1.2)))


@pytest.mark.parametrize("seed", range(4))
def test_moving_turning_or_mirroring_the_world_does_the_same_to_its_junctions(seed):
    rng = np.random.default_rng(seed)
    yaw, shift = rng.uniform(-math.pi, math.pi), rng.uniform(-5000, 5000, 2)
    turning = np.array([[math.cos(yaw), math.sin(yaw)], [-math.sin(yaw), math.cos(yaw)]])

    def moved(spots):
        return np.multiply(spots, (1, (-1) ** seed)) @ turning + shift

    world = Flatland([moved(line) for line in STREETS])
    streets = seen_along(world, place=lambda x: (*moved((x, 0)), yaw))
    assert_at(streets.junctions, moved([(60, 0), (140, 0)]))


def test_junctions_are_found_between_walls_and_beside_a_park(tmp_path):
    simulator = OsmSimulator(write_town(tmp_path), ORIGIN, size=160)
    streets = SeenStreets(Pose(60, 100, -8))
    for north in range(60, 300, 25):
        simulator.reset("1", Pose(north, 100, -8))
        for view in simulator.look(ROUND):
            streets.add(view)
    on_the_way = [node for node in streets.junctions if node.spot[0] > 50]
    assert_at(on_the_way, [(100, 100), (200, 100), (300, 100)])
    assert has_arms(max(on_the_way, key=lambda node: node.spot), [90, 180, 270])


def test_remembered_streets_join_those_that_are_seen():
    streets = seen_along(Flatland(STREETS), until_m=20)
    streets.remember([np.array([(50, 0), (300, 0)]), np.array([(240, -80), (240, 80)])], 10)
    assert_at(streets.junctions, [(60, 0), (240, 0)])


@pytest.mark.parametrize(
    "line",
    [[(20, -300), (20, 300)], [(-300, 0), (30, 0), (60, 30)], [(-300, 9), (400, 9)]],
    ids=["across", "cutting a corner", "alongside"],
)
def test_a_remembered_line_changes_nothing_where_the_ground_is_seen(line):
    streets = seen_along(Flatland(STREETS))
    seen = streets.junctions
    streets.remember([np.array(line)], 10)
    on_the_way = [node for node in streets.junctions if 0 < node.spot[0] < 160]
    assert_at(on_the_way, [node.spot for node in seen], within_m=0.5)
    assert sorted(len(node.arms) for node in on_the_way) == [3, 4]


def test_a_second_view_from_the_same_pose_leaves_the_graph_as_it_is():
    world = Flatland(STREETS)
    streets = seen_along(world, until_m=20)
    graph = streets.graph
    streets.add(world.view(world.above(0, 0, 8)))
    assert streets.graph is graph


def test_a_ring_road_with_no_junction_is_one_closed_line():
    ring = shapely.Point(0, 25).buffer(25).exterior
    streets = seen_along(
        Flatland([ring.coords]), place=lambda m: (*ring.interpolate(m).coords[0], 0)
    )
    (link,) = streets.graph.links
    assert link.ends == (0, 0)
    assert shapely.LineString(link.line).hausdorff_distance(ring) < 3


def test_walls_show_a_street_that_has_the_colour_of_the_ground_round_it(tmp_path):
    simulator = OsmSimulator(write_town(tmp_path), ORIGIN, size=160)
    streets = SeenStreets(Pose(40, 100, -8))
    for north in range(40, 160, 25):
        simulator.reset("1", Pose(north, 100, -8))
        for view in simulator.look(ROUND):
            streets.add(replace(view, rgb=np.full_like(view.rgb, 120)))
    assert_at([node for node in streets.junctions if 50 < node.spot[0] < 150], [(100, 100)])
