"""Reads a run's folder, finished or not."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from citynav_bt.benchmark import Episode, Protocol, load_episodes, protocol_named
from citynav_bt.errors import InputError
from citynav_bt.runs.manifest import read_manifest
from citynav_bt.runs.result import EpisodeResult
from citynav_bt.runs.summary import summarise_run

MANIFEST = "run.json"
TASKS = "tasks.json"
RESULTS = "episodes.jsonl"
SUMMARY = "summary.json"
TRACES = "traces"


@lru_cache(maxsize=256)
def trace_folder(run_folder: Path, episode_id: str) -> Path:
    """Return where an episode's trace is. No id can leave the run or clash with another."""
    return run_folder.joinpath(TRACES, trace_name(episode_id))


@lru_cache(maxsize=256)
def trace_name(episode_id: str) -> str:
    readable = re.sub(r"[^A-Za-z0-9]+", "-", episode_id)[:40].strip("-")
    digest = hashlib.sha256(episode_id.encode(errors="surrogatepass")).hexdigest()
    return f"{readable or 'episode'}-{digest[:12]}"


@dataclass(frozen=True)
class Run:
    """A run's folder."""

    path: Path
    manifest: dict[str, Any]  # run.json

    @property
    def protocol(self) -> Protocol:
        return protocol_named(**self.manifest["protocol"])

    @cached_property
    def episodes(self) -> dict[str, Episode]:
        """Every episode that the run is to fly, by id, with its ground truth."""
        try:
            return {episode.episode_id: episode for episode in load_episodes(self.path / TASKS)}
        except InputError as fault:
            raise InputError(
                f"{fault}\nAdd --resume to the command that flew this run: it writes {TASKS} "
                "again, and keeps every finished episode."
            ) from None

    def results(self) -> Iterator[EpisodeResult]:
        """Yield the finished episodes, one at a time."""
        for result, _, _ in read_results(self.path / RESULTS):
            if result.episode_id not in self.episodes:
                raise InputError(
                    f"{self.path / RESULTS}: the episode '{result.episode_id}' is not in {TASKS}, "
                    "so it belongs to another run. Remove its line."
                )
            yield result

    def summary(self) -> dict[str, Any]:
        """Return what `summary.json` holds, from the episodes finished so far."""
        return summarise_run(self.manifest, self.episodes, self.results())

    def trace_folder(self, episode_id: str) -> Path:
        return trace_folder(self.path, episode_id)


def open_run(path: str | Path | Run) -> Run:
    """Open the folder that `citynav run` wrote, unless it is open."""
    if isinstance(path, Run):
        return path
    path = Path(path)
    if not (path / MANIFEST).is_file():
        raise InputError(
            f"{path}: this is not a run's folder, as it holds no {MANIFEST}. "
            "Give a folder that `citynav run` wrote."
        )
    return Run(path, read_manifest(path / MANIFEST))


def read_results(path: Path) -> Iterator[tuple[EpisodeResult, int, int]]:
    """Yield each result with its line's offset and length, but for a last line cut short."""
    if not path.exists():
        return
    seen: set[str] = set()
    end = 0
    with path.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            end += len(line)
            if not line.strip():
                continue
            try:
                result = EpisodeResult.of_line(line)
            except (ValueError, RecursionError) as error:
                if not line.endswith(b"\n"):
                    return
                raise _bad_line(path, number, _fault(error)) from None
            if result.episode_id in seen:
                raise _bad_line(path, number, f"it repeats the episode '{result.episode_id}'")
            seen.add(result.episode_id)
            yield result, end - len(line), len(line)


def _fault(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc'])) or 'the line'}: {first['msg']}"
    return "it is not JSON"


def _bad_line(path: Path, number: int, fault: str) -> InputError:
    return InputError(
        f"{path}:{number}: {fault}. Remove the line, and --resume flies what is then missing."
    )
