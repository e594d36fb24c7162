"""Junctions found by camera along routes through Manhattan and Helsinki.

HELSINKI names an extract of its centre. MANHATTAN is as for `streets`.
"""

import math
import os
import sys
import time
from pathlib import Path

import igraph
import numpy as np
import shapely
from scipy.spatial.distance import cdist

from benchmarks.streets import manhattan
from citynav_bt import api
from citynav_bt.geometry import Pose
from citynav_bt.osm import read_extract
from citynav_bt.perception.street_graph import along, length_of
from citynav_bt.perception.streets import SeenStreets
from citynav_bt.sim.osm import OsmSimulator

ROUTES = 24
HEIGHT_M, EVERY_M, SIZE_PX = 8.0, 25.0, 224
TURNS = np.radians([0, 90, 180, -90])
ON_ROUTE_M = 10.0  # junctions further from the route are not counted, true or found
SAME_M = 12.0  # between a true junction and a found one


def drawn_routes(streets, rng):
    """Yield shortest paths of 300 to 450 m between random nodes, through no building."""
    links = streets.links[streets.open_at(HEIGHT_M)]
    lengths_m = np.linalg.norm(np.subtract(*streets.nodes[links.T]), axis=1)
    graph = igraph.Graph(len(streets.nodes), links.tolist(), edge_attrs={"weight": lengths_m})
    while True:
        start = int(rng.integers(len(streets.nodes)))
        away_m = np.array(graph.distances(start, weights="weight")[0])
        if len(ends := np.flatnonzero((away_m > 300) & (away_m < 450))):
            yield streets.nodes[graph.get_shortest_path(start, int(rng.choice(ends)), "weight")]


def found_along(simulator, route):
    distances_m = np.arange(0, length_of(route) + EVERY_M / 2, EVERY_M)
    spots = along(route, distances_m)
    ways = along(route, distances_m + 4) - along(route, distances_m - EVERY_M / 2)
    poses = [
        Pose(x, y, -HEIGHT_M, math.atan2(east, north))
        for (x, y), (north, east) in zip(spots, ways, strict=True)
    ]
    seen, seconds = SeenStreets(poses[0]), []
    for pose in poses:
        simulator.reset("1", pose)
        for view in simulator.look(TURNS):
            began = time.process_time()
            seen.add(view)
            seconds.append(time.process_time() - began)
    began = time.process_time()
    found = np.array([each.spot for each in seen.junctions]).reshape(-1, 2)
    return found, (np.mean(seconds), time.process_time() - began)


def measure(name, path, origin, routes):
    streets = read_extract(path, origin).streets
    true = streets.nodes[np.bincount(streets.links.ravel()) > 2]
    simulator = OsmSimulator(path, origin, size=SIZE_PX)
    recalled, right, times = [], [], []
    for route in routes:
        found, seconds = found_along(simulator, route)
        times.append(seconds)
        for hits, these, those in ((recalled, true, found), (right, found, true)):
            near = shapely.dwithin(shapely.points(these), shapely.LineString(route), ON_ROUTE_M)
            hits += (cdist(these[near], those) < SAME_M).any(axis=1).tolist()
    view_s, graph_s = np.mean(times, axis=0)
    print(
        f"{name}: recall {np.mean(recalled):.1%} of {len(recalled)}, "
        f"precision {np.mean(right):.1%} of {len(right)}, "
        f"{1000 * view_s:.0f} ms a view, {graph_s:.2f} s a graph",
        flush=True,
    )


def main():
    helsinki = Path(os.environ.get("HELSINKI", "Helsinki.osm.pbf"))
    if not helsinki.exists():
        sys.exit(f"There is no {helsinki}. Set HELSINKI to an extract of central Helsinki.")
    drawn = drawn_routes(read_extract(helsinki, None).streets, np.random.default_rng(1))
    measure("Helsinki", helsinki, None, [next(drawn) for _ in range(ROUTES)])
    episodes = api.load_episodes(manhattan("train.json.gz"))[:ROUTES]
    routes = [each.reference[:, :2] for each in episodes]
    measure("Manhattan", manhattan("manhattan.osm.pbf"), episodes[0].origin, routes)
