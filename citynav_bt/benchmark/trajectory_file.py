"""Reads flights, from this program or any other: a JSON object on each line."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, field_validator

from citynav_bt.benchmark.episode import Ending, Trajectory
from citynav_bt.benchmark.fields import Id, as_rows, distinct_ids, validated
from citynav_bt.benchmark.jsonfile import parse_json, read_text
from citynav_bt.errors import InputError

_LINE_END = re.compile(r"\r\n?|\n")  # `splitlines` would also break at U+2028 inside a string


@dataclass(frozen=True, eq=False)
class LoggedFlight:
    """One line of a trajectory file."""

    line: int
    episode_id: str
    trajectory: Trajectory
    ending: Ending


class _Line(BaseModel):
    episode_id: Id
    trajectory: Any
    ending: Ending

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
    """Return a file's flights. A repeated id `x` becomes `x#2`, as in episode files."""
    lines = {
        number: _read_line(text, path, number)
        for number, text in enumerate(_LINE_END.split(read_text(path)), start=1)
        if text.strip()
    }
    if not lines:
        raise InputError(f"{path}: it holds no flights.")
    ids = distinct_ids([line.episode_id for line in lines.values()])
    return [
        LoggedFlight(number, name, line.trajectory, line.ending)
        for (number, line), name in zip(lines.items(), ids, strict=True)
    ]


def _read_line(text: str, path: Path, number: int) -> _Line:
    if text.lstrip().startswith("[") or text.strip() == "{":
        raise InputError(
            f"{path}:{number}: each line should be one whole flight, such as "
            '{"episode_id": "7", "trajectory": [[0, 0, 0, 0]], "ending": "stop"}.'
        )
    return validated(_Line, parse_json(text, path, number), f"{path}:{number}")
