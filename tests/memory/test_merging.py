import math

import networkx as nx
import numpy as np
import pytest

from tests.doubles import Tower
from tests.memory.builders import clearance_at, flight, look_at, new_memory


@pytest.fixture
def file(tmp_path):
    return new_memory(tmp_path / "memory.sqlite")


def metres_between(memory, a, b):
    graph = nx.empty_graph(len(memory))
    for i, j in memory.edges.tolist():
        graph.add_edge(i, j, weight=math.dist(memory.position(i), memory.position(j)))
    ends = memory.nearest((*a, -20)), memory.nearest((*b, -20))
    return nx.dijkstra_path_length(graph, *ends) if nx.has_path(graph, *ends) else math.inf


def test_edges_follow_the_flown_path_round_its_corner(file):
    file.add(flight("a", (0, 0), (43, 0), (43, 57)), [])
    memory = file.scene("1")
    assert metres_between(memory, (0, 0), (43, 57)) == pytest.approx(100, abs=0.5)
    assert memory.lengths_m.max() <= 11


def test_revisits_in_either_direction_add_nothing(file):
    file.add(flight("first", (0, 0), (100, 0)), [])
    before = file.scene("1")
    file.add(flight("back", (100, 1), (0, 1)), [])
    file.add(flight("part", (21, -1), (79, -1)), [])
    after = file.scene("1")
    assert np.array_equal(after.positions, before.positions)
    assert np.array_equal(after.edges, before.edges)


def test_many_scattered_revisits_fill_a_street_and_then_stop_growing_it(file):
    rng = np.random.default_rng(0)
    sizes = []
    for number in range(60):
        start, end = rng.uniform(-3, 3, (2, 2))
        file.add(flight(str(number), start, np.add(end, (50, 0))), [])
        sizes.append(len(file.scene("1")))
    assert sizes[-1] - sizes[29] < 0.2 * sizes[29]


def test_flights_that_pass_through_one_place_are_joined_there(file):
    file.add(flight("north", (0, 0), (100, 0)), [])
    file.add(flight("east", (50, -45), (50, 45)), [])
    assert metres_between(file.scene("1"), (0, 0), (50, 45)) == pytest.approx(95, abs=1)


def test_nearby_flights_stay_apart_where_nothing_shows_the_way_between(file):
    file.add(flight("a", (0, 0), (40, 0)), [])
    file.add(flight("b", (0, 10), (40, 10)), [])
    assert metres_between(file.scene("1"), (0, 0), (0, 10)) == math.inf


@pytest.mark.parametrize("looker_first", [True, False])
@pytest.mark.parametrize(("towers", "expected_m"), [((), 20), ((Tower("red", 0, 10),), math.inf)])
def test_a_panorama_joins_flights_unless_a_tower_is_between(file, towers, expected_m, looker_first):
    flights = [
        (flight("a", (0, 0), (-10, 0)), [look_at((0, 0, -20), towers)]),
        (flight("b", (0, 20), (0, 60)), []),
    ]
    for each in flights if looker_first else reversed(flights):
        file.add(*each)
    assert metres_between(file.scene("1"), (0, 0), (0, 20)) == pytest.approx(expected_m)


def test_a_line_that_grazes_a_tower_or_was_never_seen_is_not_flyable():
    clearance = clearance_at((0, 0, -20), [Tower("red", 20, 0)])
    assert clearance.allows((30, 20, -20))
    assert not clearance.hides((30, 9, -20))
    assert not clearance.allows((30, 9, -20))  # passes 1.7 m from the wall
    assert not clearance.allows((0, 0, -40))  # straight up, where no camera points


def test_leaving_a_flight_out_removes_its_nodes_links_and_objects(file):
    kept, left_out = flight("kept", (0, 20), (0, 60)), flight("left out", (0, 0), (-30, 0))
    file.add(left_out, [look_at((0, 0, -20), objects={"red tower": (5, 5, -5)})])
    file.add(kept, [look_at((0, 20, -20), objects={"blue tower": (9, 30, -5)})])
    memory = file.scene("1", [kept])
    assert sorted(memory.positions[:, 1]) == [20, 30, 40, 50, 60]
    assert memory.objects.places.tolist() == [[9, 30, -5]]
    assert memory.edges.max() == 4


def test_a_subgraph_holds_what_lies_in_the_sphere_and_nothing_else(file):
    objects = {"red tower": (55, 5, -20), "blue tower": (95, 0, -20)}
    file.add(flight("a", (0, 0), (100, 0)), [look_at((0, 0, -20), objects=objects)])
    memory = file.scene("1")
    nearby, centre = memory.around(memory.nearest((50, 0, -20)), 25)
    assert nearby.position(centre) == (50, 0, -20)
    assert nearby.positions[nearby.edges][..., 0].tolist() == [
        [30, 40],
        [40, 50],
        [50, 60],
        [60, 70],
    ]
    assert nearby.objects.places.tolist() == [[55, 5, -20]]
    assert len(nearby.views.places) == 0
