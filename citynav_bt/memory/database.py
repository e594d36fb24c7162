"""The SQLite file under a memory: its format, its transactions and its faults.

Rows are only ever added, a flight to a transaction. The rollback journal keeps a memory to one
file and, unlike a write-ahead log, works on network drives.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from citynav_bt.errors import CityNavError, InputError, OutageError
from citynav_bt.files import drafting

FORMAT = 2  # 1 lacks the table of streets
BUSY_TIMEOUT_S = 60.0
_SQLITE_MAGIC = b"SQLite format 3\0"
_APPLICATION_ID = b"CNav"
_REBUILD = "Copy it again, or make one with: citynav memory build"
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")

_TABLES = """
CREATE TABLE about (embedder TEXT NOT NULL, world TEXT NOT NULL);
CREATE TABLE flights (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL, scene_id TEXT NOT NULL,
    trajectory_id TEXT NOT NULL, origin TEXT NOT NULL, source TEXT NOT NULL,
    path BLOB NOT NULL, walk BLOB NOT NULL, UNIQUE (scene_id, key));
CREATE TABLE nodes (
    scene_id TEXT NOT NULL, number INTEGER NOT NULL, x REAL NOT NULL, y REAL NOT NULL,
    z REAL NOT NULL, PRIMARY KEY (scene_id, number)) WITHOUT ROWID;
CREATE TABLE looks (
    id INTEGER PRIMARY KEY, flight INTEGER NOT NULL REFERENCES flights, node INTEGER NOT NULL,
    x REAL NOT NULL, y REAL NOT NULL, z REAL NOT NULL, view_count INTEGER NOT NULL,
    views BLOB NOT NULL, clearance BLOB NOT NULL, thumbnail BLOB NOT NULL);
CREATE TABLE links (
    look INTEGER NOT NULL REFERENCES looks, node INTEGER NOT NULL,
    PRIMARY KEY (look, node)) WITHOUT ROWID;
CREATE TABLE objects (
    look INTEGER NOT NULL REFERENCES looks, name TEXT NOT NULL, score REAL NOT NULL,
    x REAL NOT NULL, y REAL NOT NULL, z REAL NOT NULL, sightings INTEGER NOT NULL,
    embedding BLOB NOT NULL);
CREATE INDEX looks_by_flight ON looks (flight);
CREATE INDEX objects_by_look ON objects (look);
"""
_STREETS = (
    "CREATE TABLE streets (flight INTEGER PRIMARY KEY REFERENCES flights, notes TEXT NOT NULL)"
)


def create(path: Path, embedder: str, world: str, *, replace: bool = False) -> None:
    """Write a memory that holds no flight. A file that is there stays, unless told to `replace`."""
    with _new_file(path, replace) as database:
        database.executescript(
            f"PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)};"
            f"PRAGMA user_version = {FORMAT}; BEGIN; {_TABLES} {_STREETS};"
        )
        database.execute("INSERT INTO about VALUES (?, ?)", (embedder, world))
        database.commit()


def has_streets(database: sqlite3.Connection) -> bool:
    return bool(database.execute("PRAGMA user_version").fetchone()[0] >= 2)


def upgrade(database: sqlite3.Connection) -> None:
    """Bring a file to today's format, inside a transaction that writes."""
    if not has_streets(database):
        database.execute(_STREETS)
        database.execute(f"PRAGMA user_version = {FORMAT}")


def copy(source: Path, path: Path) -> None:
    """Write a consistent copy of a memory, even of one that is being extended."""
    with transaction(source) as original, _new_file(path) as database:
        original.backup(database)


def check_header(path: Path) -> None:
    """Refuse what is not a memory before SQLite opens it, since opening can alter a database."""
    try:
        with path.open("rb") as file:
            header = file.read(100)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be read ({error.strerror}). Make a memory with: citynav memory build"
        ) from error
    if len(header) < 100 and _SQLITE_MAGIC.startswith(header[:16]):
        raise _damaged(path, f"it has only {len(header)} bytes")
    if not header.startswith(_SQLITE_MAGIC) or header[68:72] != _APPLICATION_ID:
        raise InputError(f"{path}: not a citynav memory file. Make one with: citynav memory build")
    version = int.from_bytes(header[60:64])
    if version > FORMAT:
        raise InputError(
            f"{path}: memory format {version} is newer than this program's ({FORMAT}). "
            "Upgrade citynav-bt."
        )


@contextmanager
def transaction(path: Path, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """Give one consistent state of a file. What is written is kept whole or not at all."""
    # Not mode=ro: a reader may have to roll back what a killed writer left.
    address = f"{path.resolve().as_uri()}?mode=rw"
    try:
        with closing(sqlite3.connect(address, BUSY_TIMEOUT_S, uri=True)) as database:
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            _check_length(path, database)
            yield database
            database.commit()
    except sqlite3.Error as error:
        raise _explained(path, error) from error
    except (
        ValueError,
        IndexError,
        TypeError,
    ) as error:  # a row that SQLite can read, and we cannot
        raise _damaged(path, str(error)) from error


def _check_length(path: Path, database: sqlite3.Connection) -> None:
    # SQLite notices lost pages, but reads a last page that was cut short as if it ended in zeros.
    (pages,) = database.execute("PRAGMA page_count").fetchone()
    (page_bytes,) = database.execute("PRAGMA page_size").fetchone()
    if path.stat().st_size < pages * page_bytes:
        raise _damaged(path, "its end is missing")


@contextmanager
def _new_file(path: Path, replace: bool = False) -> Iterator[sqlite3.Connection]:
    """Give a database that appears under its name only once it is complete."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        target = path.resolve()
        with suppress(FileExistsError), drafting(target) as draft:
            with closing(sqlite3.connect(draft)) as database:
                yield database
            if target.exists() and not replace:
                raise FileExistsError  # another writer was quicker, and its flights must stay
            # The journal of a deleted file of this name would be played into the new one.
            target.with_name(f"{target.name}-journal").unlink(missing_ok=True)
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"{path}: cannot be written ({error}). Choose another place.") from error


def _explained(path: Path, error: sqlite3.Error) -> CityNavError:
    if getattr(error, "sqlite_errorname", "SQLITE_CORRUPT").startswith(_DAMAGE):
        return _damaged(path, str(error))
    return OutageError(f"{path}: {error}. It keeps its last complete state; try again.")


def _damaged(path: Path, sign: str) -> InputError:
    return InputError(f"{path}: this memory file is truncated or damaged ({sign}). {_REBUILD}")
