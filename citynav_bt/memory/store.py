"""A memory file: the flights of many scenes, merged into one graph for each."""

import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from citynav_bt.errors import InputError
from citynav_bt.geometry import Points
from citynav_bt.memory import database, rows
from citynav_bt.memory.flight import Flight, Look
from citynav_bt.memory.graph import SceneMemory
from citynav_bt.memory.merging import LINK_M, nearest_row, seen_flyable, thread
from citynav_bt.memory.rows import COORDINATE, HALF, NODE
from citynav_bt.memory.survey import Known


@dataclass(frozen=True)
class MemoryFile:
    """A checked memory file. It holds no connection, so processes can share it."""

    path: Path
    embedder: str
    world: str

    @classmethod
    def open(cls, path: Path) -> "MemoryFile":
        """Check a file, and leave it untouched if it is foreign, truncated or too new."""
        database.check_header(path)
        with database.transaction(path) as tables:
            [(embedder, world)] = tables.execute("SELECT embedder, world FROM about")
        return cls(path, embedder, world)

    @classmethod
    def open_or_create(cls, path: Path, embedder: str, world: str) -> "MemoryFile":
        """Return the file that flights of this embedder and world can be added to."""
        if not path.exists():
            database.create(path, embedder, world)
        file = cls.open(path)
        file.require(embedder, world)
        return file

    @classmethod
    def open_output(cls, path: Path, embedder: str, world: str, force: bool) -> "MemoryFile":
        """Return a command's `--out`. Only `force` replaces a file that cannot be extended."""
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: a memory is a plain file, which this is not. Name another.")
        try:
            return cls.open_or_create(path, embedder, world)
        except InputError as fault:
            if not path.exists():
                raise
            if not force:
                raise InputError(
                    f"{fault}\nGive another --out, or add --force to replace this file."
                ) from None
        database.create(path, embedder, world, replace=True)
        return cls.open(path)

    def require(self, embedder: str, world: str) -> None:
        """Refuse to mix this file with another embedder's vectors or another world's scenes."""
        if world != self.world:
            raise InputError(
                f"{self.path}: this is a memory of the world '{self.world}', not of '{world}'. "
                "Make one for this world with: citynav memory build"
            )
        if embedder != self.embedder:
            raise InputError(
                f"{self.path}: this memory was made with the embedder '{self.embedder}', whose "
                f"vectors do not compare with those of '{embedder}'. Use the --models that built "
                "it, or make another with: citynav memory build"
            )

    def copy_to(self, path: Path) -> None:
        database.copy(self.path, path)

    def flights(self) -> list[Flight]:
        """Return every flight, in the order that they were merged."""
        with database.transaction(self.path) as tables:
            return rows.flights(tables)

    def holds(self, flight: Flight) -> bool:
        with database.transaction(self.path) as tables:
            return _holds(tables, flight)

    def looks(self, flight: Flight) -> list[Look]:
        """Return the panoramas that a flight took."""
        with database.transaction(self.path) as tables:
            return rows.looks(tables, flight)

    def scene(self, scene_id: str, flights: Collection[Flight] | None = None) -> SceneMemory:
        """Return a scene's graph, as made by some flights or, by default, all."""
        with database.transaction(self.path) as tables:
            chosen = rows.flights(tables) if flights is None else flights
            keys = {flight.key for flight in chosen if flight.scene_id == scene_id}
            return rows.scene(tables, scene_id, keys)

    def known_near(self, flight: Flight, within_m: float) -> Known:
        """Return what a new flight need not look at again."""
        with database.transaction(self.path) as tables:
            clearances = rows.clearances(tables, flight.scene_id, flight.path, within_m)
            return Known(tuple(clearances.values()), rows.sight_lines(tables, flight.scene_id))

    def add(self, flight: Flight, looks: Sequence[Look]) -> bool:
        """Merge a flight, whole or not at all. Returns False if the file held it already."""
        with database.transaction(self.path, write=True) as tables:
            if _holds(tables, flight):
                return False
            _merge(tables, flight, looks)
            return True


def _holds(tables: sqlite3.Connection, flight: Flight) -> bool:
    query = "SELECT 1 FROM flights WHERE scene_id = ? AND key = ?"
    return tables.execute(query, (flight.scene_id, flight.key)).fetchone() is not None


def _merge(tables: sqlite3.Connection, flight: Flight, looks: Sequence[Look]) -> None:
    before = rows.node_positions(tables, flight.scene_id)
    threading = thread(before, flight.path, [look.position for look in looks])
    positions, walk = threading.positions, threading.walk
    for number in range(len(before), len(positions)):
        _insert(tables, "nodes", flight.scene_id, number, *positions[number])
    for look_id, clearance in rows.clearances(tables, flight.scene_id, flight.path, LINK_M).items():
        for node in seen_flyable(clearance, positions, first=len(before)):
            _insert(tables, "links", look_id, node)

    names = (flight.key, flight.scene_id, flight.trajectory_id, flight.origin, flight.source)
    blobs = (flight.path.astype(COORDINATE).tobytes(), np.array(walk, NODE).tobytes())
    flight_id = _insert(tables, "flights", None, *names, *blobs)
    if flight.streets:
        database.upgrade(tables)
        _insert(tables, "streets", flight_id, flight.streets)
    for look in looks:
        node = walk[nearest_row(positions[walk], look.position)]
        _insert_look(tables, flight_id, node, look, positions)


def _insert_look(
    tables: sqlite3.Connection, flight_id: int | None, node: int, look: Look, positions: Points
) -> None:
    views = (len(look.views), look.views.astype(HALF).tobytes())
    pictures = (look.clearance.ranges_m.astype(HALF).tobytes(), look.thumbnail)
    look_id = _insert(tables, "looks", None, flight_id, node, *look.position, *views, *pictures)
    for linked in seen_flyable(look.clearance, positions):
        _insert(tables, "links", look_id, linked)
    for each in look.objects:
        vector = each.embedding.astype(HALF).tobytes()
        _insert(
            tables, "objects", look_id, each.name, each.score, *each.place, each.sightings, vector
        )


def _insert(tables: sqlite3.Connection, table: str, *values: object) -> int | None:
    marks = ", ".join("?" * len(values))
    return tables.execute(f"INSERT INTO {table} VALUES ({marks})", values).lastrowid
