"""The causes of a run's failures: those that were found, and those that a user gives in a CSV."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import get_args

from citynav_bt.errors import InputError, did_you_mean
from citynav_bt.runs.folder import Run
from citynav_bt.runs.reflown import read_reflown
from citynav_bt.runs.result import EpisodeResult
from citynav_bt.runs.strict_causes import cause_under
from citynav_bt.trace.causes import Cause, Kind
from citynav_bt.trace.format import read_trace

KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}
LARGEST_BYTES = 50_000_000
LONGEST_NOTE = 2000


def cause_in(run: Run, result: EpisodeResult) -> Cause | None:
    """Return a failure's cause. Version 0.1.0 stored none, so its traces are asked."""
    return result.cause or found_cause(run, result)


def found_cause(run: Run, result: EpisodeResult) -> Cause | None:
    if result.failed:
        with suppress(InputError):  # people delete traces to save room
            trace = read_trace(run.trace_folder(result.episode_id))
            episode, flown = run.episodes[result.episode_id], result.flown
            return cause_under(run.protocol, episode, flown, result.ending, result.metrics, trace)
    return None


def read_causes(path: Path, run: Run) -> dict[str, Cause | None]:
    """Return the cause of each episode in a user's file. A blank one is the cause found."""
    rows = {}
    for line, row in _rows(path):
        if row["episode_id"] in rows:
            raise InputError(f"{path}:{line}: '{row['episode_id']:.100}' is listed twice.")
        rows[row["episode_id"]] = (f"{path}:{line}", row)

    def take(episode_id: str) -> tuple[str, dict[str, str]] | None:
        # A spreadsheet's guard against formulas, which our own export adds.
        return rows.pop(episode_id, None) or rows.pop(f"'{episode_id}", None)

    causes, reflown = {}, read_reflown(run)
    for result in run.results():
        if listed := take(result.episode_id):
            causes[result.episode_id] = _cause(*listed, run, result, result.episode_id in reflown)
    for episode_id in reflown:  # those that are still to be flown again
        if (listed := take(episode_id)) and (given := _given(*listed)):
            causes[episode_id] = given
    for episode_id, (where, _) in rows.items():
        advice = did_you_mean(episode_id, list(run.episodes)[:10])
        raise InputError(f"{where}: the run has no finished episode '{episode_id:.100}'. {advice}")
    return causes


def _cause(
    where: str, row: dict[str, str], run: Run, result: EpisodeResult, is_reflown: bool
) -> Cause | None:
    given, found = _given(where, row), found_cause(run, result)
    if given is None:
        return found
    if result.succeeded and not is_reflown:
        raise InputError(f"{where}: '{result.episode_id}' succeeded, so it has no cause.")
    if given.decision is None:
        return replace(given, decision=found.decision if found else None)
    if not is_reflown:  # or else the row may tell of the earlier flight, whose trace is gone
        count = len(read_trace(run.trace_folder(result.episode_id)).decisions)
        if given.decision >= count:
            raise InputError(f"{where}: the decision is '{row['decision']}'. Give 1 to {count}.")
    return given


def _given(where: str, row: dict[str, str]) -> Cause | None:
    kind = " ".join(row["cause"].casefold().replace("_", " ").split())
    if not kind:
        return None
    if kind not in KINDS:
        raise InputError(f"{where}: '{kind:.100}' is not a cause. {did_you_mean(kind, KINDS)}")
    number = row.get("decision")
    if number and not re.fullmatch(r"[1-9][0-9]{0,8}", number):
        raise InputError(f"{where}: the decision is '{number:.20}'. Give a whole number from 1.")
    decision = int(number) - 1 if number else None
    return Cause(KINDS[kind], row.get("note", "")[:LONGEST_NOTE], decision, "user")


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    text = _text(path).lstrip()
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    try:
        names = ["_".join(name.casefold().split()) for name in next(reader, [])]
        if not {"episode_id", "cause"} <= set(names):
            raise InputError(
                f"{path}:1: the first line must name the columns episode_id and cause. "
                "Start from: citynav report RUN --failures FILE.csv"
            )
        for cells in reader:
            if any(map(str.strip, cells)):
                filled = [*map(str.strip, cells), *[""] * len(names)]
                yield reader.line_num, dict(zip(names, filled, strict=False))
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num}: this is not CSV ({error}).") from None


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: it cannot be read ({error.strerror}).") from None
    if len(content) > LARGEST_BYTES:
        raise InputError(f"{path}: it is over the limit of {LARGEST_BYTES // 10**6} MB.")
    if content[:2] in (b"\xff\xfe", b"\xfe\xff"):
        return content.decode("utf-16", errors="replace")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:  # as Excel saves plain CSV on Windows
        return content.decode("cp1252", errors="replace")
