"""Reads a memory's rows back into flights, looks and graphs."""

import sqlite3
from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Points
from citynav_bt.memory.clearance import CELLS, Clearance
from citynav_bt.memory.database import has_streets
from citynav_bt.memory.flight import Flight, Look, RememberedObject
from citynav_bt.memory.graph import SceneMemory, Seen
from citynav_bt.memory.street_notes import StreetNotes

# Little-endian on every machine. Half precision moves a cosine by under 0.001.
COORDINATE, NODE, HALF = np.dtype("<f8"), np.dtype("<i4"), np.dtype("<f2")

_LOOKS = "flights JOIN looks ON looks.flight = flights.id"


def flights(database: sqlite3.Connection) -> list[Flight]:
    """Return every flight, in the order that they were merged."""
    query = "SELECT id, key, scene_id, trajectory_id, origin, source, path FROM flights ORDER BY id"
    notes = _street_notes(database)
    return [
        Flight(key, scene, name, origin, source, _array(path, COORDINATE, 3), notes.get(number, ""))
        for number, key, scene, name, origin, source, path in database.execute(query)
    ]


def _street_notes(database: sqlite3.Connection) -> dict[int, str]:
    query = "SELECT flight, notes FROM streets"
    return dict(database.execute(query)) if has_streets(database) else {}


def node_positions(database: sqlite3.Connection, scene_id: str) -> Points:
    query = "SELECT x, y, z FROM nodes WHERE scene_id = ? ORDER BY number"
    return _points(database.execute(query, (scene_id,)))


def clearances(
    database: sqlite3.Connection, scene_id: str, path: Points, margin_m: float
) -> dict[int, Clearance]:
    """Return the free space of each look in the box round a path, by the look's id."""
    query = f"""SELECT looks.id, x, y, z, clearance FROM {_LOOKS}
        WHERE scene_id = ? AND x >= ? AND y >= ? AND x <= ? AND y <= ?"""
    box = (*(path.min(axis=0)[:2] - margin_m), *(path.max(axis=0)[:2] + margin_m))
    return {
        look: Clearance((x, y, z), _array(ranges, HALF, CELLS[1]))
        for look, x, y, z, ranges in database.execute(query, (scene_id, *box))
    }


def sight_lines(database: sqlite3.Connection, scene_id: str) -> NDArray[np.float64]:
    """Return, for each object, its place and the position that it was seen from: (n, 2, 3)."""
    query = f"""SELECT objects.x, objects.y, objects.z, looks.x, looks.y, looks.z
        FROM {_LOOKS} JOIN objects ON objects.look = looks.id WHERE scene_id = ?"""
    return _points(database.execute(query, (scene_id,))).reshape(-1, 2, 3)


def looks(database: sqlite3.Connection, flight: Flight) -> list[Look]:
    query = f"""SELECT looks.id, x, y, z, view_count, views, clearance, thumbnail FROM {_LOOKS}
        WHERE scene_id = ? AND key = ? ORDER BY looks.id"""
    found = database.execute(query, (flight.scene_id, flight.key)).fetchall()
    return [
        Look(
            Clearance((x, y, z), _array(ranges, HALF, CELLS[1])),
            np.frombuffer(views, HALF).reshape(count, -1).astype(np.float32),
            thumbnail,
            _objects_of(database, look),
        )
        for look, x, y, z, count, views, ranges, thumbnail in found
    ]


def scene(database: sqlite3.Connection, scene_id: str, keys: Collection[str]) -> SceneMemory:
    """Return the graph that some of a scene's flights make, with what those flights saw."""

    def select(columns: str, tables: str) -> list[Any]:
        query = f"SELECT key, {columns} FROM {tables} WHERE scene_id = ?"
        return [row[1:] for row in database.execute(query, (scene_id,)) if row[0] in keys]

    walks = [np.frombuffer(walk, NODE).tolist() for (walk,) in select("walk", "flights")]
    if not walks:
        return SceneMemory.empty()
    nodes = np.unique(np.concatenate(walks))
    links = select("looks.node, links.node", f"{_LOOKS} JOIN links ON links.look = looks.id")
    flown = [edge for walk in walks for edge in pairwise(walk)]
    edges = np.array(flown + links, dtype=np.int64).reshape(-1, 2)
    edges = edges[np.isin(edges, nodes).all(axis=1) & (edges[:, 0] != edges[:, 1])]
    objects = f"{_LOOKS} JOIN objects ON objects.look = looks.id"
    notes, numbers = _street_notes(database), sorted(select("id", "flights"))
    return SceneMemory(
        streets=tuple(StreetNotes.from_json(notes[each]) for (each,) in numbers if each in notes),
        positions=node_positions(database, scene_id)[nodes],
        edges=np.searchsorted(nodes, np.unique(np.sort(edges, axis=1), axis=0)),
        views=_seen(select("x, y, z, view_count, views", _LOOKS)),
        objects=_seen(select("objects.x, objects.y, objects.z, 1, embedding", objects)),
    )


def _objects_of(database: sqlite3.Connection, look: int) -> tuple[RememberedObject, ...]:
    query = "SELECT name, score, x, y, z, sightings, embedding FROM objects WHERE look = ?"
    return tuple(
        RememberedObject(name, score, (x, y, z), count, np.frombuffer(vector, HALF).astype("f4"))
        for name, score, x, y, z, count, vector in database.execute(query, (look,))
    )


def _seen(rows: list[tuple[float, float, float, int, bytes]]) -> Seen:
    if not rows:
        return Seen.nothing()
    places = np.repeat(_points(row[:3] for row in rows), [row[3] for row in rows], axis=0)
    vectors = np.frombuffer(b"".join(row[4] for row in rows), HALF)
    return Seen(places, vectors.reshape(len(places), -1))


def _points(rows: Iterable[tuple[float, ...]]) -> Points:
    points = np.array(list(rows), dtype=np.float64).reshape(-1, 3)
    if not np.isfinite(points).all():
        raise ValueError("a position is not finite")
    return points


def _array(blob: bytes, kind: np.dtype[Any], columns: int) -> NDArray[Any]:
    return np.frombuffer(blob, kind).reshape(-1, columns)
