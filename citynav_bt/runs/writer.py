"""Writes a run's folder so that a kill or a full disk, at any moment, loses no finished episode."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from citynav_bt.benchmark import Episode, write_episodes
from citynav_bt.errors import InputError, OutageError
from citynav_bt.files import DRAFTS, drafting, write_whole
from citynav_bt.runs.folder import MANIFEST, RESULTS, SUMMARY, TASKS, Run, open_run, read_results
from citynav_bt.runs.manifest import differences
from citynav_bt.runs.reflown import carried_over, read_reflown, write_reflown
from citynav_bt.runs.result import EpisodeResult
from citynav_bt.trace.causes import Cause
from citynav_bt.trace.live import drop_snapshots

DEFAULT_PARENT = Path("runs")
_LOCK = ".lock"


class RunWriter:
    """The one process that holds a run's folder."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._reflown = read_reflown(run)

    def begin(self, *, drop_errors: bool) -> set[str]:
        """Return the ids of the finished episodes, and withdraw a summary that will be stale."""
        if drop_errors:  # the user's causes are safe before their lines go
            errors = (each for each in self.run.results() if each.ending == "error")
            self._keep({each.episode_id: _users(each.cause) for each in errors})
        done = self._tidy(drop_errors=drop_errors)
        with saving(self.run.path):
            (self.run.path / SUMMARY).unlink(missing_ok=True)
        drop_snapshots(self.run.path)
        return done

    def append(self, result: EpisodeResult) -> None:
        """Put a finished episode on the disk."""
        result = carried_over(self._reflown.get(result.episode_id), self.run, result)
        with saving(self.run.path), (self.run.path / RESULTS).open("ab") as file:
            file.write(_line(result))
            file.flush()
            os.fsync(file.fileno())
        drop_snapshots(self.run.path, self.run.trace_folder(result.episode_id).name)

    def replace_causes(self, causes: Mapping[str, Cause | None]) -> None:
        """Give some episodes other causes. Those of reflown ones may be of the earlier flight."""
        earlier = {name: causes[name] for name in self._reflown if _users(causes.get(name))}
        self._keep(earlier)

        def changed(result: EpisodeResult) -> EpisodeResult:
            if result.episode_id in earlier:
                return carried_over(earlier[result.episode_id], self.run, result)
            return result.model_copy(update={"cause": causes.get(result.episode_id, result.cause)})

        _replace(self.run.path / RESULTS, (_line(changed(each)) for each in self.run.results()))
        self.finish()

    def _keep(self, reflown: Mapping[str, Cause | None]) -> None:
        if reflown:
            self._reflown.update(reflown)
            with saving(self.run.path):
                write_reflown(self.run, self._reflown)

    def _tidy(self, *, drop_errors: bool = False) -> set[str]:
        """Put the results in the episodes' order, less any torn line, and return their ids."""
        path = self.run.path / RESULTS
        spans = {
            result.episode_id: (offset, length)
            for result, offset, length in read_results(path)
            if not (drop_errors and result.ending == "error")
        }
        order = {episode_id: place for place, episode_id in enumerate(self.run.episodes)}
        kept = sorted(spans, key=lambda episode_id: order.get(episode_id, len(order)))
        _replace(path, _lines_at(path, [spans[episode_id] for episode_id in kept]))
        return set(kept)

    def finish(self) -> None:
        """Order the results, and write the summary of those that there are."""
        drop_snapshots(self.run.path)
        self._tidy()
        _replace(self.run.path / SUMMARY, [_as_json(self.run.summary())])


@contextmanager
def saving(folder: Path) -> Iterator[None]:
    """Turn a failure to write into an outage, which leaves the run ready to resume."""
    try:
        yield
    except OSError as error:
        raise OutageError(
            f"{folder}: the run cannot be saved ({error.strerror or error}). "
            "Make room on the disk, or mend the folder, and --resume."
        ) from error


@contextmanager
def hold_folder(
    out: Path | None, manifest: dict[str, Any], episodes: Sequence[Episode], *, resume: bool
) -> Iterator[RunWriter]:
    """Make a run's folder, or take up the one that holds this same run, and lock it."""
    try:
        if out is None:
            out = _latest_like(manifest) if resume else _fresh_folder(manifest["tree_name"])
        _check_usable(out, manifest, resume)
        out.mkdir(parents=True, exist_ok=True)
        lock = FileLock(out / _LOCK).acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"{out}: another process is flying this run. Wait for it, or give another --out."
        ) from None
    except OSError as error:
        raise InputError(
            f"{out or DEFAULT_PARENT}: a run cannot be written there ({error.strerror}). "
            "Give another --out."
        ) from None
    with lock:
        _check_usable(out, manifest, resume)  # another process may have run since the first look
        yield RunWriter(_with_inputs(out, manifest, episodes))


@contextmanager
def hold_run(run: Run) -> Iterator[RunWriter]:
    """Lock a run's folder in order to amend it."""
    with saving(run.path):
        try:
            lock = FileLock(run.path / _LOCK).acquire(timeout=0)
        except Timeout:
            raise InputError(f"{run.path}: another process is flying it. Wait for that.") from None
    with lock:
        yield RunWriter(run)


def _users(cause: Cause | None) -> Cause | None:
    return cause if cause and cause.source == "user" else None


def _line(result: EpisodeResult) -> bytes:
    return json.dumps(result.model_dump()).encode() + b"\n"


def _check_usable(out: Path, manifest: dict[str, Any], resume: bool) -> None:
    if not (out / MANIFEST).exists():
        if out.exists() and {each.name for each in _all_but_drafts(out)} - {_LOCK}:
            raise InputError(f"{out}: it holds other files. Give a new or empty folder as --out.")
    elif not resume:
        raise InputError(
            f"{out}: it already holds a run, which is never overwritten. "
            "Add --resume to finish it, or give another --out."
        )
    elif changed := differences(open_run(out).manifest, manifest):
        raise InputError(
            f"{out}: it cannot be resumed, as these changes would affect its results: "
            f"{'; '.join(changed)}. Undo them, or start a new run with another --out."
        )


def _all_but_drafts(folder: Path) -> set[Path]:
    return set(folder.iterdir()) - set(folder.glob(DRAFTS))


def _with_inputs(out: Path, manifest: dict[str, Any], episodes: Sequence[Episode]) -> Run:
    # The manifest goes first: from then on the folder is known to be ours, and can be resumed.
    if not (out / MANIFEST).exists():
        _replace(out / MANIFEST, [_as_json(manifest)])
    run = open_run(out)
    if not _has_tasks(run):  # the manifest's hash has shown that these are the same episodes
        with saving(out), drafting(out / TASKS) as draft:
            write_episodes(episodes, draft)
    return run


def _has_tasks(run: Run) -> bool:
    try:
        return bool(run.episodes)
    except InputError:
        return False


def _fresh_folder(tree_name: str) -> Path:
    name = re.sub(r"[^\w-]+", "-", tree_name)[:60]
    stem = f"{datetime.now():%Y%m%d-%H%M%S}-{name}"
    DEFAULT_PARENT.mkdir(exist_ok=True)
    for attempt in count(1):
        folder = DEFAULT_PARENT / (stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


def _latest_like(manifest: dict[str, Any]) -> Path:
    for path in sorted(DEFAULT_PARENT.glob(f"*/{MANIFEST}"), key=os.path.getmtime, reverse=True):
        try:
            if not differences(open_run(path.parent).manifest, manifest):
                return path.parent
        except InputError:
            continue  # a folder that cannot be read is not the run that is meant
    raise InputError(
        f"No run in {DEFAULT_PARENT}/ was started with this tree, these episodes and these "
        "settings, so there is none to resume. Name its folder with --out to see what differs."
    )


def _replace(path: Path, pieces: Iterable[bytes]) -> None:
    with saving(path.parent):
        write_whole(path, pieces)


def _lines_at(path: Path, spans: Sequence[tuple[int, int]]) -> Iterator[bytes]:
    if not spans:
        return
    with path.open("rb") as file:
        for offset, length in spans:
            file.seek(offset)
            yield file.read(length).rstrip() + b"\n"


def _as_json(content: dict[str, Any]) -> bytes:
    return json.dumps(content, indent=2, allow_nan=False).encode() + b"\n"
