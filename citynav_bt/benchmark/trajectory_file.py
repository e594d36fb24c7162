"""Reads flights, from this program or any other: JSON lines, or the authors' list."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, NonNegativeInt, field_validator

from citynav_bt.benchmark.authors_output import authors_flights, output_files
from citynav_bt.benchmark.episode import Ending, Trajectory
from citynav_bt.benchmark.fields import Id, as_rows, distinct_ids, validated
from citynav_bt.benchmark.jsonfile import parse_json, read_text
from citynav_bt.errors import InputError

_LINE_END = re.compile(r"\r\n?|\n")  # `splitlines` would also break at U+2028 inside a string


@dataclass(frozen=True, eq=False)
class LoggedFlight:
    """One flight of a trajectory file."""

    where: str
    episode_id: str
    trajectory: Trajectory
    ending: Ending | None  # the authors' program records none
    contacts: int = 0


class _Line(BaseModel):
    episode_id: Id
    trajectory: Any
    ending: Ending
    contacts: NonNegativeInt | None = None

    @field_validator("trajectory")
    @classmethod
    def _as_trajectory(cls, rows: object) -> Trajectory:
        table = as_rows(rows, widths=(3, 4), layout="x, y, z, yaw")
        return np.pad(table, [(0, 0), (0, 4 - table.shape[1])])

    @field_validator("ending", mode="before")
    @classmethod
    def _in_any_case(cls, ending: object) -> object:
        return ending.strip().lower() if isinstance(ending, str) else ending


def load_flights(path: Path) -> list[LoggedFlight]:
    """Return the flights of a file, or of a folder of the authors' program's output.

    A repeated id `x` becomes `x#2`, as in episode files.
    """
    files = output_files(path) if path.is_dir() else [path]
    flights = [flight for file in files for flight in _read(file)]
    if not flights:
        raise InputError(f"{path}: it holds no flights.")
    ids = distinct_ids([flight.episode_id for flight in flights])
    return [replace(flight, episode_id=name) for flight, name in zip(flights, ids, strict=True)]


def _read(path: Path) -> list[LoggedFlight]:
    text = read_text(path)
    if text.lstrip().startswith("[") and ('"pred_traj"' in text or text.strip() == "[]"):
        theirs = authors_flights(parse_json(text, path), path)
        return [LoggedFlight(at, it.episode_id, it.pred_traj, None) for at, it in theirs.items()]
    lines = {
        f"{path}:{number}": _read_line(line, path, number)
        for number, line in enumerate(_LINE_END.split(text), start=1)
        if line.strip()
    }
    return [
        LoggedFlight(at, it.episode_id, it.trajectory, it.ending, it.contacts or 0)
        for at, it in lines.items()
    ]


def _read_line(text: str, path: Path, number: int) -> _Line:
    if text.lstrip().startswith("[") or text.strip() == "{":
        raise InputError(
            f"{path}:{number}: each line should be one whole flight, such as "
            '{"episode_id": "7", "trajectory": [[0, 0, 0, 0]], "ending": "stop"}.'
        )
    return validated(_Line, parse_json(text, path, number), f"{path}:{number}")
