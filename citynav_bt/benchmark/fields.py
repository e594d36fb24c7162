"""The field types that episode and trajectory files share, and the wording of their faults."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from citynav_bt.benchmark.episode import Trajectory
from citynav_bt.errors import InputError

MAX_ROWS = 100_000
MAX_COORDINATE = 1e9  # far past any scene, and short of overflow when squared

_Model = TypeVar("_Model", bound=BaseModel)


def _as_id(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # as a data frame writes a column of whole numbers
    if isinstance(value, bool) or not isinstance(value, str | int) or value == "":
        raise ValueError("it should be text or a whole number")
    return str(value)


Id = Annotated[str, BeforeValidator(_as_id)]
Coordinate = Annotated[float, Field(allow_inf_nan=False, ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Point = tuple[Coordinate, Coordinate, Coordinate]


def as_rows(rows: object, widths: Sequence[int], layout: str) -> Trajectory:
    """Return rows of finite numbers as an array, or raise a ValueError naming the faulty row."""
    if not isinstance(rows, list | np.ndarray) or len(rows) == 0:
        raise ValueError(f"it should be one or more rows of {layout}")
    if len(rows) > MAX_ROWS:
        raise ValueError(f"it has {len(rows):,} rows, and the limit is {MAX_ROWS:,}")
    table = as_table(rows)
    if table is None or table.shape[1] not in widths:
        raise ValueError(f"row {_first_misfit(rows, widths)} should be the numbers {layout}")
    finite = np.abs(table) <= MAX_COORDINATE
    if not finite.all():
        row, column = np.argwhere(~finite)[0]
        raise ValueError(
            f"row {row} holds {table[row, column]}, where a finite coordinate should be"
        )
    return table


def as_table(rows: Any) -> Trajectory | None:
    """Return equally long rows of numbers as an array, and None for anything else."""
    try:
        table = np.asarray(rows, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        return None
    return table if table.ndim == 2 else None


def _first_misfit(rows: Any, widths: Sequence[int]) -> int:
    for index, row in enumerate(rows):
        if as_table([rows[0], row]) is None or len(row) not in widths:
            return index
    return 0


def validated(model: type[_Model], data: object, where: str) -> _Model:
    """Return data as a model, or raise an InputError that names each faulty field."""
    if not isinstance(data, dict):
        raise InputError(f"{where}: it should be a JSON object, {{...}}.")
    try:
        return model.model_validate(data)
    except ValidationError as error:
        faults = [f"{where}: {_wording(fault)}" for fault in error.errors()[:5]]
        raise InputError("\n".join(faults)) from None


def _wording(fault: Any) -> str:
    steps = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in fault["loc"]]
    field = "".join(steps).removeprefix(".")
    match fault["type"]:
        case "missing":
            return f"'{field}' is missing. Add it."
        case "value_error":
            return f"'{field}' is wrong: {fault['ctx']['error']}."
        case "model_type":
            problem = "it should be a JSON object, {...}"
        case _:
            problem = fault["msg"].replace("Input", "it", 1)
    return f"'{field}' is {fault['input']!r:.60}, but {problem}."


def distinct_ids(ids: Sequence[str]) -> list[str]:
    """Return ids in which the second `x` is `x#2`, the third `x#3`, and so on."""
    taken = set(ids)
    seen: Counter[str] = Counter()
    distinct = []
    for name in ids:
        seen[name] += 1
        while seen[name] > 1 and f"{name}#{seen[name]}" in taken:
            seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
    return distinct
