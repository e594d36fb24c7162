"""Lets a page follow and pause a flight, through files in the run's folder.

So it works alike in one process, on a cluster, and for a run that began before anyone watched.
`live/control.json` is there, and fresh, only while a page is open. Only then does a flight write
`live/EPISODE/`, so an unwatched run pays nothing and a closed page cannot leave one paused.
"""

import json
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from citynav_bt.benchmark import Trajectory
from citynav_bt.files import write_whole
from citynav_bt.trace.format import Trace, trace_as_json

if TYPE_CHECKING:  # it imports the whole agent, which a report does without
    from citynav_bt.trace.tracer import Tracer

FOLDER = "live"
CONTROL = "control.json"
SNAPSHOT = "flight.json"
FRESH_S = 15.0  # a control that is older was left by a server that died
POLL_S = 0.1
QUICKEST_S = 0.3  # between two snapshots
TIME_SHARE = 0.015  # of a flight's time, that its snapshots may take; the server takes as much


@dataclass(frozen=True)
class Control:
    paused: bool = False
    steps: int = 0  # each rise lets a paused flight go on to its next decision


@dataclass(frozen=True)
class Snapshot:
    episode_id: str
    trajectory: list[tuple[float, float, float, float]]
    trace: Trace


_CONTROL, _SNAPSHOT = TypeAdapter(Control), TypeAdapter(Snapshot)


def write_control(run_folder: Path, control: Control) -> None:
    (run_folder / FOLDER).mkdir(exist_ok=True)
    write_whole(run_folder / FOLDER / CONTROL, json.dumps(asdict(control)))


def withdraw_control(run_folder: Path) -> None:
    with suppress(OSError):
        (run_folder / FOLDER / CONTROL).unlink(missing_ok=True)
        (run_folder / FOLDER).rmdir()


def read_control(run_folder: Path) -> Control | None:
    """Return what the watchers ask for, or None where nobody watches."""
    path = run_folder / FOLDER / CONTROL
    with suppress(OSError, ValueError):
        if time.time() - path.stat().st_mtime < FRESH_S:
            return _CONTROL.validate_json(path.read_bytes())
    return None


def read_snapshot(path: Path) -> Snapshot | None:
    """Return a flight so far, or None if it has just ended."""
    with suppress(OSError, ValueError):
        return _SNAPSHOT.validate_python(json.loads(path.read_bytes()))
    return None


def drop_snapshots(run_folder: Path, name: str = "*") -> None:
    for folder in (run_folder / FOLDER).glob(f"{name}/"):
        shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        (run_folder / FOLDER).rmdir()


class Feed:
    """One flight's side. `prepare` writes whatever else a page needs to show a snapshot."""

    def __init__(
        self,
        trace_folder: Path,
        episode_id: str,
        tracer: "Tracer",
        flown: Callable[[], Trajectory],
        prepare: Callable[[Trace], None],
    ) -> None:
        self.seconds = 0.0  # spent on snapshots, and paused
        self.paused_s = 0.0
        self._run_folder = trace_folder.parents[1]
        self._folder = self._run_folder / FOLDER / trace_folder.name
        self._episode_id = episode_id
        self._tracer = tracer
        self._flown = flown
        self._prepare = prepare
        self._control = read_control(self._run_folder)
        self._steps = self._control.steps if self._control else 0
        self._hold_at = 0  # decisions
        self._next_poll = self._next_snapshot = 0.0
        self._written: set[str] = set()

    def between_ticks(self) -> None:
        """Show the flight if it is watched, and hold it for as long as it is paused."""
        began = time.monotonic()
        if began >= self._next_poll:
            self._control, self._next_poll = read_control(self._run_folder), began + POLL_S
        if self._control is None:
            return
        if not self._control.paused:
            self._steps, self._hold_at = self._control.steps, 0
        if self._control.paused and self._tracer.decisions_so_far() >= self._hold_at:
            self._show()
            self._hold()
            self.paused_s += time.monotonic() - began
        elif began >= self._next_snapshot:
            self._show()
        self.seconds += time.monotonic() - began

    def _hold(self) -> None:
        while self._control and self._control.paused:
            if self._control.steps != self._steps:
                self._steps = self._control.steps
                self._hold_at = self._tracer.decisions_so_far() + 1
                return
            time.sleep(POLL_S)
            self._control = read_control(self._run_folder)

    def _show(self) -> None:
        began = time.monotonic()
        trace, jpegs = self._tracer.so_far()
        snapshot = {
            "episode_id": self._episode_id,
            "trajectory": self._flown().round(2).tolist(),
            "trace": trace_as_json(trace),
        }
        with suppress(OSError):  # the flight matters more than its picture
            self._folder.mkdir(parents=True, exist_ok=True)
            for file in jpegs.keys() - self._written:
                (self._folder / file).write_bytes(jpegs[file])
                self._written.add(file)
            self._prepare(trace)
            write_whole(self._folder / SNAPSHOT, json.dumps(snapshot))
        rest_s = max(QUICKEST_S, (time.monotonic() - began) / TIME_SHARE)
        self._next_snapshot = time.monotonic() + rest_s
