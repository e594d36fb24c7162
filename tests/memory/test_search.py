import itertools
import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citynav_bt.memory import SceneMemory, Seen, best_walk


def graph_of(positions, edges):
    edges = np.array(edges, dtype=np.int64).reshape(-1, 2)
    return SceneMemory(np.array(positions, dtype=float), edges, Seen.nothing(), Seen.nothing())


CHAIN = graph_of([(100 * i, 0, 0) for i in range(4)], [(0, 1), (1, 2), (2, 3)])


def test_the_worked_example_stops_short_of_a_slightly_better_match():
    matches = np.array([[0.1, 0.2, 0.1, 0.1], [0.1, 0.1, 0.25, 0.255]])
    walk = best_walk(CHAIN, 0, matches, cost_per_m=0.0001)
    assert (walk.nodes, walk.stops) == ((0, 1, 2), (1, 2))
    assert walk.score == pytest.approx(0.43)


def test_landmarks_are_passed_in_order_even_if_that_means_turning_back():
    matches = np.log([[0.01, 0.01, 0.01, 0.9], [0.01, 0.9, 0.01, 0.01]])
    assert best_walk(CHAIN, 0, matches, cost_per_m=0.001).nodes == (0, 1, 2, 3, 2, 1)


def test_routes_are_short_in_metres_and_not_in_hops():
    positions = [(0, 0, 0), (10, 0, 0), (20, 0, 0), (30, 0, 0), (15, 200, 0)]
    memory = graph_of(positions, [(0, 1), (1, 2), (2, 3), (0, 4), (4, 3)])
    only_node_3 = np.where(np.arange(5) == 3, 0.0, -np.inf)[None]
    assert best_walk(memory, 0, only_node_3, cost_per_m=0.01).nodes == (0, 1, 2, 3)


def test_no_landmarks_give_a_walk_that_stays_at_the_start():
    walk = best_walk(CHAIN, 2, np.zeros((0, 4)), cost_per_m=0.01)
    assert (walk.nodes, walk.stops, walk.score) == ((2,), (), 0.0)


@st.composite
def problems(draw):
    count = draw(st.integers(1, 6))
    coordinate = st.integers(-3, 3).map(lambda step: 20.0 * step)
    positions = [draw(st.tuples(coordinate, coordinate, coordinate)) for _ in range(count)]
    edges = [pair for pair in itertools.combinations(range(count), 2) if draw(st.booleans())]
    match = st.floats(-5, 1) | st.just(-math.inf)
    matches = draw(
        st.lists(st.lists(match, min_size=count, max_size=count), min_size=1, max_size=4)
    )
    start = draw(st.integers(0, count - 1))
    return positions, edges, matches, start, draw(st.sampled_from([0, 1e-4, 0.02])), draw(match)


def score_of(stops, graph, matches, start, cost_per_m, skip):
    score, here = 0.0, start
    for row, stop in zip(matches, stops, strict=True):
        if stop is None:
            score += skip
        elif nx.has_path(graph, here, stop):
            score += row[stop] - cost_per_m * nx.dijkstra_path_length(graph, here, stop)
            here = stop
        else:
            return -math.inf
    return score


@settings(max_examples=200)
@given(problems())
def test_the_search_equals_brute_force_with_skips_and_disconnected_graphs(problem):
    positions, edges, matches, start, cost_per_m, skip = problem
    graph = nx.empty_graph(len(positions))
    graph.add_weighted_edges_from((a, b, math.dist(positions[a], positions[b])) for a, b in edges)
    choices = itertools.product([None, *graph], repeat=len(matches))
    best = max(score_of(stops, graph, matches, start, cost_per_m, skip) for stops in choices)

    walk = best_walk(graph_of(positions, edges), start, np.array(matches), cost_per_m, skip)

    if best == -math.inf:
        assert walk is None
        return
    assert walk.score == pytest.approx(best, abs=1e-8)
    assert walk.nodes[0] == start
    gained = sum(
        skip if stop is None else row[stop] for row, stop in zip(matches, walk.stops, strict=True)
    )
    flown_m = nx.path_weight(graph, walk.nodes, "weight")
    assert gained - cost_per_m * flown_m == pytest.approx(best, abs=1e-8)
    ahead = list(walk.nodes)
    for stop in (stop for stop in walk.stops if stop is not None):
        ahead = ahead[ahead.index(stop) :]
    assert ahead[-1] == walk.nodes[-1]
