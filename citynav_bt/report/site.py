"""A run's page and its files, made on demand from a folder that may still be growing."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from citynav_bt.report.backdrop import city_jpeg, city_scene
from citynav_bt.report.episode_data import (
    FILES,
    city_file,
    finished_data,
    flight_data,
    result_row,
    script,
    task_row,
)
from citynav_bt.report.streets import RunStreets
from citynav_bt.report.webpage import render_report
from citynav_bt.runs.causes import cause_in
from citynav_bt.runs.folder import RESULTS, SUMMARY, TRACES, Run, open_run, trace_name
from citynav_bt.runs.reflown import read_reflown
from citynav_bt.runs.result import EpisodeResult
from citynav_bt.trace import live
from citynav_bt.trace.format import trace_as_json
from citynav_bt.trace.streets import tile_path

TIME_SHARE = 0.01  # that summing up a growing run may take


class Site:
    """It gives only files whose names it makes itself, so no address leads out of the run."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.rows: dict[str, dict[str, Any]] = {}  # of the finished episodes, by id
        self._ids = {trace_name(each): each for each in run.episodes}
        scenes = set(filter(None, map(city_scene, run.episodes.values())))
        self._cities = {city_file(scene): scene for scene in scenes}
        self._streets = RunStreets(run)
        self._offsets: dict[str, int] = {}
        self.edition = 0  # rises when the results are rewritten, and `rows` with them
        self._source: tuple[int, int | None] | None = None
        self._read_to = 0
        self.summary = run.summary()
        self._summed_edition = 0
        self._next_summary = 0.0
        self.catch_up()

    @property
    def finished(self) -> bool:
        return self._finished_at() is not None

    def _finished_at(self) -> int | None:
        with suppress(OSError):
            return (self.run.path / SUMMARY).stat().st_mtime_ns
        return None

    def catch_up(self) -> None:
        """Take in the episodes that have ended since the last call."""
        path = self.run.path / RESULTS
        if not path.exists():
            return
        with path.open("rb") as lines:
            # Sorting, reflying and giving causes all replace the file, whose inode may be reused.
            source = (os.fstat(lines.fileno()).st_ino, self._finished_at())
            if self._source not in (None, source):
                self.rows, self._offsets, self._read_to = {}, {}, 0
                self.edition += 1
            self._source = source
            lines.seek(self._read_to)
            for line in lines:
                if not line.endswith(b"\n"):
                    break
                if line.strip():
                    result = EpisodeResult.of_line(line)
                    cause = cause_in(self.run, result)
                    self.rows[result.episode_id] = result_row(self.run, result, cause)
                    self._offsets[result.episode_id] = self._read_to
                self._read_to += len(line)
        began = time.monotonic()
        is_due = began >= self._next_summary or self.finished
        is_stale = self.summary["episodes"] != len(self.rows)
        if self._summed_edition != self.edition or (is_stale and is_due):
            self.summary, self._summed_edition = self.run.summary(), self.edition
            self._next_summary = began + (time.monotonic() - began) / TIME_SHARE

    def flying(self) -> list[dict[str, Any]]:
        """Return a row for each flight in the air, with a number that changes when it does."""
        rows = []
        for path in sorted((self.run.path / live.FOLDER).glob(f"*/{live.SNAPSHOT}")):
            episode_id = self._ids.get(path.parent.name)
            if episode_id is not None and episode_id not in self.rows:
                with suppress(OSError):  # it has just landed
                    now = {"outcome": "flying", "version": str(path.stat().st_mtime_ns)}
                    rows.append(task_row(self.run.episodes[episode_id]) | now)
        return rows

    def file(self, name: str) -> bytes | None:
        """Return what the page knows by a name, if there is such a thing."""
        if name == "":
            self.catch_up()
            self.run.manifest.update(open_run(self.run.path).manifest)  # flying adds to it
            return render_report(self.run, self.summary, list(self.rows.values()), served=True)
        if name in self._cities:
            return city_jpeg(self._cities[name])
        if tile := re.fullmatch(rf"{FILES}/streets_(-?\d{{1,6}}_-?\d{{1,6}})\.js", name):
            kept = self._holds(tile_path(self.run.path, tile[1]))
            return script("tileLoaded", tile[1], self._streets.tile(tile[1])) if kept else None
        if (flight := re.fullmatch(rf"{FILES}/(.+)\.js", name)) and flight[1] in self._ids:
            return self._episode(flight[1])
        if (view := re.fullmatch(r"traces/(.+)/(\d{1,9}\.jpg)", name)) and view[1] in self._ids:
            for folder in (live.FOLDER, TRACES):
                if self._holds(path := self.run.path / folder / view[1] / view[2]):
                    with suppress(OSError):
                        return path.read_bytes()
        return None

    def _episode(self, name: str) -> bytes | None:
        episode_id = self._ids[name]
        path = self.run.path / live.FOLDER / name / live.SNAPSHOT
        snapshot = live.read_snapshot(path) if self._holds(path) else None
        self.catch_up()
        if episode_id in self._offsets:
            with (self.run.path / RESULTS).open("rb") as lines:
                lines.seek(self._offsets[episode_id])
                result = EpisodeResult.of_line(lines.readline())
            earlier = read_reflown(self.run).get(episode_id)
            return script("episodeLoaded", *finished_data(self.run, result, self._streets, earlier))
        if snapshot is None:
            return None
        episode, flown = self.run.episodes[episode_id], np.array(snapshot.trajectory)
        data = flight_data(episode, flown, None, snapshot.trace, self._streets)
        return script(
            "episodeLoaded", data | {"images": f"traces/{name}"}, trace_as_json(snapshot.trace)
        )

    def _holds(self, path: Path) -> bool:
        """A link in a folder that someone sent must not lead to the user's other files."""
        return path.is_file() and path.resolve().is_relative_to(self.run.path.resolve())
