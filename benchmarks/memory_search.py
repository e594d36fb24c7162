"""Times the memory search against a plain Python one, and a query as the memory grows."""

import heapq
import math
import statistics
import tempfile
import time
import tracemalloc
from pathlib import Path

import networkx as nx
import numpy as np

from citynav_bt.memory import Flight, Look, MemoryFile, Query, RememberedObject, best_walk, recall
from citynav_bt.memory.clearance import CELLS, Clearance

SIZES = (10_000, 100_000)
LANDMARKS = 5
DIMENSIONS = 768
BLOCK_M = 40
LOOK_EVERY_M = 160
OBJECTS_A_LOOK = 8
QUERIES = 30
QUERY = Query("probability", cost_per_m=0.004, floor=0.05, skip=True, radius_m=600, nms_m=15)


class RowEmbedder:
    """Takes a phrase for the number of a remembered object, so that each query finds a route."""

    def __init__(self, memory):
        self._embeddings = memory.objects.embeddings

    def embed_texts(self, texts):
        rows = [int(text) if text.isdecimal() else 0 for text in texts]
        return self._embeddings[rows].astype(np.float32)


def unit_vectors(rng, count):
    vectors = rng.normal(size=(count, DIMENSIONS))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def look_at(position, rng):
    objects = tuple(
        RememberedObject("thing", 0.1, tuple(position + rng.uniform(-40, 40, 3)), 1, vector)
        for vector in unit_vectors(rng, OBJECTS_A_LOOK)
    )
    unknown = Clearance(tuple(position), np.full(CELLS, np.nan, dtype=np.float16))
    return Look(unknown, unit_vectors(rng, 4), bytes(8000), objects)


def write_grid(path, nodes, rng):
    """Merge a flight along each street of a square grid that has about so many nodes."""
    file = MemoryFile.open_or_create(path, "random", "grid")
    blocks = round(math.sqrt(nodes / 7))  # a crossing, and three nodes on each of two sides
    side_m = blocks * BLOCK_M
    for street in range(0, side_m + 1, BLOCK_M):
        for axes in ([0, 1, 2], [1, 0, 2]):
            ends = np.array([(0, street, -20), (side_m, street, -20)], dtype=float)[:, axes]
            stops = np.linspace(*ends, blocks + 1)[:: LOOK_EVERY_M // BLOCK_M]
            name = f"{street}{axes}"
            flight = Flight(name, "1", name, "train", "grid", ends)
            file.add(flight, [look_at(stop, rng) for stop in stops])


def heap_search(graph, start, matches, cost_per_m):
    """Return the best walk's score, by a Python heap over networkx."""
    scores = {start: 0.0}
    for match in matches:
        heap = [(-score, node) for node, score in scores.items()]
        heapq.heapify(heap)
        settled = set()
        while heap:
            cost, node = heapq.heappop(heap)
            if node in settled:
                continue
            settled.add(node)
            for neighbour, edge in graph[node].items():
                reached = -cost - cost_per_m * edge["weight"]
                if reached > scores.get(neighbour, -math.inf):
                    scores[neighbour] = reached
                    heapq.heappush(heap, (-reached, neighbour))
        scores = {node: score + match[node] for node, score in scores.items()}
    return max(scores.values())


def timed(work, repeats=1):
    """Return the median CPU seconds of some work, and its result."""
    seconds = []
    for _ in range(repeats):
        began = time.process_time()
        result = work()
        seconds.append(time.process_time() - began)
    return statistics.median(seconds), result


def open_ready(path):
    """Open a scene, and make the indexes that its first query would."""
    memory = MemoryFile.open(path).scene("1")
    memory.around(0, 1.0)
    return memory


def megabytes_to_open(path):
    tracemalloc.start()
    memory = open_ready(path)
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del memory
    return held / 1e6, peak / 1e6


def query_seconds(memory, rng):
    """Return the median time of a lookup and search, from places near the grid's middle."""
    seconds = []
    embedder = RowEmbedder(memory)
    for _ in range(QUERIES):
        here = memory.positions.mean(axis=0) + rng.uniform(-100, 100, 3) * (1, 1, 0)
        near = np.flatnonzero(np.linalg.norm(memory.objects.places - here, axis=1) < 300)
        phrases = [str(row) for row in rng.choice(near, LANDMARKS)]
        began = time.process_time()
        found = recall(memory, memory.nearest(here, 30), phrases, embedder, QUERY)
        seconds.append(time.process_time() - began)
        if found is None:
            raise SystemExit("a query found no route, so it did not time the whole search")
    return statistics.median(seconds)


def compare_whole_graph(memory, rng):
    matches = np.log(rng.uniform(size=(LANDMARKS, len(memory))))
    graph = nx.Graph()
    graph.add_weighted_edges_from(
        (a, b, length)
        for (a, b), length in zip(memory.edges.tolist(), memory.lengths_m.tolist(), strict=True)
    )
    rows = matches.tolist()
    building_s, _ = timed(lambda: memory.hub_graph)
    ours_s, walk = timed(lambda: best_walk(memory, 0, matches, QUERY.cost_per_m), 3)
    plain_s, score = timed(lambda: heap_search(graph, 0, rows, QUERY.cost_per_m), 3)
    if not math.isclose(walk.score, score, abs_tol=1e-9):
        raise SystemExit(f"the scores differ: {walk.score} and {score}")
    print(
        f"  whole graph: {ours_s:.3f} s against {plain_s:.2f} s, {plain_s / ours_s:.1f} times as "
        f"fast, equal scores (not counted: igraph's graph took {building_s:.2f} s to make)"
    )


def main():
    rng = np.random.default_rng(0)
    queries_s = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "grid.sqlite"
            write_grid(path, size, rng)
            open_ready(path)  # imports scipy
            opening_s, memory = timed(lambda path=path: open_ready(path))
            held_mb, peak_mb = megabytes_to_open(path)
            file_mb = path.stat().st_size / 1e6
        queries_s.append(query_seconds(memory, rng))
        print(
            f"{len(memory)} nodes, {len(memory.edges)} edges, {len(memory.objects.places)} objects"
        )
        print(
            f"  opening {file_mb:.0f} MB: {opening_s:.2f} s, {held_mb:.0f} MB (peak {peak_mb:.0f})"
        )
        print(f"  lookup and subgraph search: {queries_s[-1] * 1000:.1f} ms")
        compare_whole_graph(memory, rng)
    print(f"A query is {queries_s[1] / queries_s[0]:.2f} times as slow in the larger memory.")
