"""Remembers what each file of a report was made from, so that writing it again spares the rest."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from citynav_bt.files import write_whole
from citynav_bt.policy.code import hash_code, package_hash
from citynav_bt.report.episode_data import FILES
from citynav_bt.runs.folder import TASKS
from citynav_bt.trace.streets import tile_path, tiles_in

STAMPS = f"{FILES}/stamps-1.json"

_ADAPTER = TypeAdapter(dict[str, tuple[str, int]])  # by file: the hash of its sources, and its size


def version_of(path: Path) -> tuple[int, int] | None:
    """Return what changes when a file does, or None if there is no such file."""
    with suppress(OSError):
        found = path.stat()
        return found.st_size, found.st_mtime_ns
    return None


class Stamps:
    """The files that a run's page loads. Until `save`, the folder vouches for none of them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stamps: dict[str, tuple[str, int]] = {}
        with suppress(OSError, ValueError):
            self._stamps = _ADAPTER.validate_json((folder / STAMPS).read_bytes())
        (folder / STAMPS).unlink(missing_ok=True)

        code = hash_code(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))
        with (folder / TASKS).open("rb") as file:  # by its bytes: a restored file changes nothing
            tasks = hashlib.file_digest(file, "sha256").hexdigest()
        tiles = [(name, version_of(tile_path(folder, name))) for name in tiles_in(folder)]
        self._shared = _digest(code, tasks, package_hash(), tiles)

    def is_fresh(self, file: str, *sources: object) -> bool:
        """Tell whether a file is whole, and was made from the same sources by the same code."""
        if file not in self._stamps:
            return False
        digest, size = self._stamps[file]
        found = version_of(self._folder / file)
        return found is not None and found[0] == size and digest == _digest(self._shared, sources)

    def write(self, file: str, content: bytes, *sources: object) -> None:
        try:  # a new file needs no draft: one that is cut short has no stamp
            with (self._folder / file).open("xb") as new:
                new.write(content)
        except FileExistsError:
            write_whole(self._folder / file, content, sync=False)
        self._stamps[file] = (_digest(self._shared, sources), len(content))

    def save(self) -> None:
        write_whole(self._folder / STAMPS, json.dumps(self._stamps), sync=False)


def _digest(*sources: object) -> str:
    return hashlib.sha256(ascii(sources).encode()).hexdigest()[:16]
