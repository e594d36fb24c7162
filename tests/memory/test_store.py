import pickle
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from citynav_bt.errors import InputError
from citynav_bt.memory import MemoryFile
from tests.memory.builders import flight, look_at, new_memory

# Stops inside a merge, after rows too large for SQLite's cache have spilled into the file itself.
WRITER = """
import sys, time
from dataclasses import replace
from pathlib import Path
from tests.memory.builders import flight, look_at, new_memory

class Stalling(tuple):
    def __iter__(self):
        print("merging", flush=True)
        time.sleep(600)

large = replace(look_at((0, 50, -20)), thumbnail=bytes(8_000_000))
looks = [large, replace(large, objects=Stalling())]
new_memory(Path(sys.argv[1])).add(flight("second", (0, 50), (90, 50)), looks)
"""


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "mémoire #1 100%.sqlite"
    look = look_at((0, 0, -20), objects={"red tower": (30, 9, -5)})
    new_memory(path).add(flight("first", (0, 0), (40, 0)), [look])
    return path


def test_a_flight_and_what_it_saw_come_back_as_they_were_stored(path):
    file = MemoryFile.open(path)
    (stored,) = file.flights()
    (look,) = file.looks(stored)
    (tower,) = look.objects
    assert (file.embedder, file.world) == ("fake-colours", "towers")
    assert (stored.trajectory_id, stored.origin, stored.source) == ("first", "train", "train.json")
    assert stored.path.tolist() == [[0, 0, -20], [40, 0, -20]]
    assert (look.position, look.thumbnail, look.views.shape) == ((0, 0, -20), b"jpeg", (4, 5))
    assert (tower.name, tower.place) == ("red tower", (30, 9, -5))
    assert tower.embedding.tolist() == [1, 0, 0, 0, 0]


def test_scenes_share_a_file_but_not_a_graph(path):
    file = MemoryFile.open(path)
    file.add(flight("first", (0, 0), (0, 20), scene_id="2'; DROP TABLE nodes; --"), [])
    sizes = [len(file.scene(name)) for name in ("1", "2'; DROP TABLE nodes; --", "3")]
    assert sizes == [5, 3, 0]


def test_a_flight_is_merged_only_once(path):
    before = path.read_bytes()
    assert not MemoryFile.open(path).add(flight("first", (0, 0), (0, 90)), [])
    assert path.read_bytes() == before


def test_a_writer_killed_mid_merge_leaves_the_last_complete_state(path):
    before = path.read_bytes()
    command = [sys.executable, "-c", WRITER, str(path)]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE) as writer:
        try:
            assert writer.stdout.readline().strip() == b"merging"
        finally:
            writer.kill()
    assert path.stat().st_size > 4_000_000, "the kill should find the file half written"

    file = MemoryFile.open(path)

    assert path.read_bytes() == before
    assert file.add(flight("second", (0, 50), (90, 50)), [])
    assert len(file.scene("1")) == 5 + 10


def test_a_reader_sees_only_whole_flights_while_writers_add_more(path):
    def write(number):
        y = 100 * number
        MemoryFile.open(path).add(flight(str(number), (0, y), (40, y)), [look_at((0, y, -20))])

    with ThreadPoolExecutor(2) as pool:
        writing = [pool.submit(write, number) for number in range(1, 13)]
        for each in writing:
            memory = MemoryFile.open(path).scene("1")
            assert len(memory) / 5 == len(memory.views.places) / 4
            each.result()
    assert len(MemoryFile.open(path).scene("1")) == 13 * 5


def foreign_database(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes (text)")


def run_sql(statement):
    def spoil(path):
        with closing(sqlite3.connect(path)) as database:
            database.executescript(statement)

    return spoil


def cut_to(length):
    return lambda path: path.write_bytes(path.read_bytes()[:length])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        *((cut_to(length), "truncated") for length in (0, 50, 100, 8192, -4096, -1)),
        (foreign_database, "not a citynav memory"),
        (lambda path: path.write_bytes(pickle.dumps(np.zeros(99))), "not a citynav memory"),
        (lambda path: path.write_text("{}", encoding="utf-8"), "not a citynav memory"),
        (run_sql("PRAGMA user_version = 3"), "format 3 is newer"),
        (run_sql("DROP TABLE about"), "damaged"),
    ],
)
def test_a_bad_file_is_refused_by_its_fault_and_left_untouched(path, spoil, message):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(InputError, match=message) as refusal:
        new_memory(path)
    assert str(path) in str(refusal.value)
    assert {each: each.read_bytes() for each in path.parent.iterdir()} == {path: before}


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE objects SET embedding = x'00'",
        "UPDATE flights SET path = 'text'",
        "DELETE FROM nodes",
        "UPDATE nodes SET x = 1e999",
    ],
)
def test_damaged_rows_are_reported_as_damage(path, damage):
    run_sql(damage)(path)
    with pytest.raises(InputError, match="damaged"):
        MemoryFile.open(path).scene("1")


def test_another_embedder_or_world_is_refused_by_name(path):
    with pytest.raises(InputError, match=r"'fake-colours'.*'clip'"):
        new_memory(path, embedder="clip")
    with pytest.raises(InputError, match=r"'towers'.*'city@1'"):
        new_memory(path, world="city@1")
