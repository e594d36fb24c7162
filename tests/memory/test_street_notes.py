import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from citynav_bt import api
from citynav_bt.errors import InputError
from citynav_bt.memory import MemoryFile
from citynav_bt.memory.street_notes import NotedBoard, StreetNotes
from tests.memory.builders import flight, new_memory

RELEASED = Path(__file__).parents[1] / "released" / "run-1" / "memory.sqlite"
NOTES = StreetNotes(
    lines=(((0.0, 0.0), (90.0, 4.5)),),
    width_m=8.0,
    boards=(NotedBoard("Café Väinö", ("cafe",), (40.0, 9.0)),),
    lights=((88.0, 7.0),),
    read_from=((30.0, 0.0),),
)


def along_a_street(scene_id="1"):
    return replace(flight("new", (0, 0), (90, 0), scene_id=scene_id), streets=NOTES.to_json())


def format_of(path):
    return int.from_bytes(path.read_bytes()[60:64])


def test_notes_come_back_with_their_own_flight_only_and_survive_a_merge(tmp_path):
    file, other = new_memory(tmp_path / "a.sqlite"), flight("other", (0, 50), (90, 50))
    file.add(other, [])
    file.add(along_a_street(), [])
    assert file.scene("1", [other]).streets == ()
    api.merge_memories([file.path], tmp_path / "b.sqlite")
    assert MemoryFile.open(tmp_path / "b.sqlite").scene("1").streets == (NOTES,)


def test_a_released_file_is_read_as_it_is_and_upgraded_whole_by_its_first_notes(tmp_path):
    file = MemoryFile.open(Path(shutil.copy(RELEASED, tmp_path)))
    old = file.flights()
    scene_id = old[0].scene_id
    before = file.scene(scene_id)
    assert (len(before) > 0, before.streets, format_of(file.path)) == (True, (), 1)
    assert file.path.read_bytes() == RELEASED.read_bytes()

    file.add(along_a_street(scene_id), [])
    after = file.scene(scene_id, old)
    assert (file.scene(scene_id).streets, format_of(file.path)) == ((NOTES,), 2)
    assert np.array_equal(after.positions, before.positions)
    assert np.array_equal(after.objects.embeddings, before.objects.embeddings)


@pytest.mark.parametrize("text", ["{", "[]", NOTES.to_json().replace("90.0", "1e999")])
def test_damaged_notes_are_reported_as_damage(tmp_path, text):
    file = new_memory(tmp_path / "a.sqlite")
    file.add(along_a_street(), [])
    with closing(sqlite3.connect(file.path)) as database, database:
        database.execute("UPDATE streets SET notes = ?", (text,))
    with pytest.raises(InputError, match="damaged"):
        file.scene("1")
