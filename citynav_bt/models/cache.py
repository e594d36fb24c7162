"""Stores the results of model calls in SQLite, under their content."""

import hashlib
import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from citynav_bt.errors import CityNavError, InputError, OutageError

FOLDER_VARIABLE = "CITYNAV_CACHE"
SIZE_VARIABLE = "CITYNAV_CACHE_MB"
DEFAULT_MB = 2000
FORMAT = 1
NOTES = "notes"  # the role of entries that say which model the others came from

_LOCK_WAIT_S = 60
_ROW_OVERHEAD_BYTES = 200  # the key, twice, and SQLite's own records
_FULL_AFTER_EVICTION = 0.9
_MOST_EVICTED_BYTES = 250_000_000  # at one write, since other processes wait for it
_TOUCH_AFTER_S = 3600  # a hit would otherwise be a write, and wait for every other process

_SCHEMA = (
    """CREATE TABLE entries (
        key TEXT PRIMARY KEY, role TEXT, worth INTEGER, used REAL, bytes INTEGER, value BLOB)""",
    "CREATE INDEX eviction_order ON entries (worth, used)",
    "CREATE TABLE total (bytes INTEGER)",
    "INSERT INTO total VALUES (0)",
    """CREATE TRIGGER added AFTER INSERT ON entries
        BEGIN UPDATE total SET bytes = bytes + NEW.bytes; END""",
    """CREATE TRIGGER removed AFTER DELETE ON entries
        BEGIN UPDATE total SET bytes = bytes - OLD.bytes; END""",
    f"PRAGMA user_version = {FORMAT}",
)


def call_key(*content: object) -> str:
    """Return the key of a call from its content: anything that JSON holds, and arrays."""
    text = json.dumps(content, sort_keys=True, default=_describe_array)
    return hashlib.sha256(text.encode()).hexdigest()


def _describe_array(array: object) -> list[object]:
    if not isinstance(array, np.ndarray):
        raise TypeError(f"a cache key cannot hold a {type(array).__name__}")
    digest = hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()
    return [array.dtype.name, array.shape, digest]


def cache_file() -> Path:
    """Return where the user's call cache is."""
    folder = os.environ.get(FOLDER_VARIABLE) or user_cache_path("citynav-bt", appauthor=False)
    return Path(folder).expanduser() / "calls.sqlite"


def cache_limit_bytes() -> int:
    """Return the size that the user's call cache may reach."""
    text = os.environ.get(SIZE_VARIABLE, "").strip() or str(DEFAULT_MB)
    if not text.isdecimal() or int(text) == 0:
        raise InputError(
            f"{SIZE_VARIABLE} is '{text}'. Give a whole number of megabytes, such as {DEFAULT_MB}."
        )
    return int(text) * 1_000_000


class Worth(IntEnum):
    """Entries of less worth leave a full cache first, and never push out those of more."""

    DRAWING = -1  # a picture of the built-in city, or a measure of a view: quick to make again
    ENCODING = 0  # large, and needed only to ask a seen view something new
    RESULT = 1
    PAID = 2  # a language model's reply


@dataclass(frozen=True)
class Holding:
    """What the cache holds for one role."""

    role: str
    worth: Worth
    entries: int
    bytes: int


class CallCache:
    """A store of bytes by key, which threads and processes can share.

    Past its size limit, the entries of least worth go first, and of those, the longest unused.
    """

    def __init__(self, file: Path | None = None, limit_bytes: int | None = None) -> None:
        self.file = file or cache_file()
        self.limit_bytes = limit_bytes or cache_limit_bytes()
        self._lock = threading.Lock()
        with self._faults_explained():
            self.file.parent.mkdir(parents=True, exist_ok=True)
            # Not in WAL mode, which breaks on the network file systems of clusters.
            self._db = sqlite3.connect(
                self.file, timeout=_LOCK_WAIT_S, isolation_level=None, check_same_thread=False
            )
        try:
            self._prepare()
        except CityNavError:
            self.close()
            raise

    def get(self, keys: Sequence[str]) -> dict[str, bytes]:
        """Return the values of those keys that are stored."""
        query = "SELECT key, value, used FROM entries WHERE key = ?"
        with self._transaction("DEFERRED"):
            rows = [row for key in keys for row in self._db.execute(query, (key,))]
        now = time.time()
        stale = [(now, key) for key, _, used in rows if now - used > _TOUCH_AFTER_S]
        if stale:
            with self._transaction("IMMEDIATE"):
                self._db.executemany("UPDATE entries SET used = ? WHERE key = ?", stale)
        return {key: value for key, value, _ in rows}

    def put(self, values: Mapping[str, bytes], role: str, worth: Worth = Worth.RESULT) -> None:
        """Store values. Where another process has just stored a key, its value stays."""
        rows = [
            (key, role, int(worth), time.time(), len(value) + _ROW_OVERHEAD_BYTES, value)
            for key, value in values.items()
        ]
        with self._transaction("IMMEDIATE"):
            self._db.executemany("INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?, ?, ?)", rows)
            self._make_room(worth)

    def replace(self, key: str, value: bytes, role: str, worth: Worth) -> None:
        """Store a value in place of the one that a key has."""
        with self._transaction("IMMEDIATE"):
            self._db.execute("DELETE FROM entries WHERE key = ?", (key,))
        self.put({key: value}, role, worth)

    def holdings(self) -> list[Holding]:
        """Return how much is stored for each role."""
        query = "SELECT role, worth, count(*), sum(bytes) FROM entries GROUP BY role, worth"
        with self._transaction("DEFERRED"):
            rows = self._db.execute(query).fetchall()
        return [Holding(role, Worth(worth), entries, size) for role, worth, entries, size in rows]

    def paid_replies(self) -> int:
        """Return how many replies of language models are stored."""
        paid = [each for each in self.holdings() if each.worth is Worth.PAID]
        return sum(each.entries for each in paid if each.role != NOTES)

    def clear(self, *, keep_paid: bool = False) -> int:
        """Remove entries, give their space back to the disk, and return how many there were."""
        most = Worth.RESULT if keep_paid else Worth.PAID
        with self._transaction("IMMEDIATE"):
            removed = self._db.execute("DELETE FROM entries WHERE worth <= ?", (int(most),))
        with self._lock, self._faults_explained():
            self._db.execute("VACUUM")
        return removed.rowcount

    def close(self) -> None:
        self._db.close()

    def _prepare(self) -> None:
        with self._transaction("IMMEDIATE"):
            (found,) = self._db.execute("PRAGMA user_version").fetchone()
            if found == 0:
                for statement in _SCHEMA:
                    self._db.execute(statement)
        if found > FORMAT:
            raise InputError(
                f"{self.file} is a call cache of format {found}, and this version reads {FORMAT}. "
                f"Upgrade citynav-bt, or set {FOLDER_VARIABLE} to another folder."
            )

    def _make_room(self, most: Worth) -> None:
        (total,) = self._db.execute("SELECT bytes FROM total").fetchone()
        if total <= self.limit_bytes:
            return
        query = "SELECT key, bytes, worth FROM entries WHERE worth <= ? ORDER BY worth, used"
        evicted, only_drawings, least = [], True, total - _MOST_EVICTED_BYTES
        for key, size, worth in self._db.execute(query, (int(most),)).fetchall():
            # Evicting in bulk saves time. That is no reason to lose a paid reply, nor any work of
            # a model where the drawings that filled the cache have made room enough.
            is_spared = worth == Worth.PAID or (only_drawings and worth > Worth.DRAWING)
            if total <= max(self.limit_bytes * (1 if is_spared else _FULL_AFTER_EVICTION), least):
                break
            only_drawings = worth == Worth.DRAWING
            evicted.append((key,))
            total -= size
        self._db.executemany("DELETE FROM entries WHERE key = ?", evicted)

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[None]:
        with self._lock, self._faults_explained(), self._db:
            self._db.execute(f"BEGIN {kind}")
            yield

    @contextmanager
    def _faults_explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            is_busy = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            remedy = (
                "Let the process that holds it finish"
                if is_busy
                else "Move the file away if it is damaged"
            )
            raise OutageError(
                f"The call cache {self.file} cannot be used: {error}. {remedy}, "
                f"set {FOLDER_VARIABLE} to another folder, or run with --no-cache."
            ) from error
