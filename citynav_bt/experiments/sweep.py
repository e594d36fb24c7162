"""A sweep file: a grid of trees, settings, models and seeds, each cell of which is a run."""

import hashlib
import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, create_model, model_validator

from citynav_bt import option_groups
from citynav_bt.errors import InputError, did_you_mean
from citynav_bt.option_groups import SWEEP, Option
from citynav_bt.runs.options import RunOptions
from citynav_bt.shipped import SHIPPED_SWEEPS
from citynav_bt.tree import shipped_trees
from citynav_bt.yamlfile import read_yaml

MOST_RUNS = 1000
Names = Annotated[list[str], Field(min_length=1)]


class _Grid(BaseModel):
    model_config = ConfigDict(extra="forbid")

    trees: Names
    set: dict[str, Annotated[list[JsonValue], Field(min_length=1)]] = {}
    models: Names | None = None
    llms: Names | None = None
    seeds: Annotated[list[int], Field(min_length=1)] | None = None
    if_trained: bool = False  # a run whose weights are missing is left out, with a notice

    @property
    def axes(self) -> list[list[Any]]:
        chosen: list[Any] = [self.trees, self.models, self.llms, self.seeds]
        return [*(axis or [None] for axis in chosen), *self.set.values()]

    @property
    def size(self) -> int:
        return math.prod([len(axis) for axis in self.axes])


class _Grids(_Grid):
    version: Literal[1]
    description: str = ""
    also: list[_Grid] = []

    @model_validator(mode="after")
    def _is_finite(self) -> Self:
        runs = self.size + sum(grid.size for grid in self.also)
        if runs > MOST_RUNS:
            raise ValueError(f"it has {runs} runs, and the limit is {MOST_RUNS}. Split it")
        return self


# An option that a grid varies under the same name is given as an axis.
_COMMON = [option for option in SWEEP if option.name not in _Grid.model_fields]
_WRITTEN_AS: dict[Any, Any] = {
    option_groups.File: str,
    option_groups.Names: list[str],
    str | option_groups.Names: str | list[str],
}
_KEYS: dict[str, Any] = {
    option.name: (_WRITTEN_AS.get(option.type, option.type) | None, None) for option in _COMMON
}
_KEYS["episodes"] = (str | Names | None, None)  # several are several splits
_SweepFile = create_model("_SweepFile", __base__=_Grids, **_KEYS)


@dataclass(frozen=True)
class Cell:
    """One run of a sweep."""

    name: str
    arguments: dict[str, Any]  # those of `run` that vary
    if_trained: bool = False

    @property
    def folder(self) -> str:
        digest = hashlib.sha256(self.name.encode()).hexdigest()
        return f"{re.sub(r'[^A-Za-z0-9.]+', '-', self.name)[:60].strip('-.')}-{digest[:6]}"


@dataclass(frozen=True)
class Sweep:
    """A sweep's runs, with paths that count from its file."""

    name: str
    cells: tuple[Cell, ...]
    common: dict[str, Any]  # the arguments of `run` that all share

    def runs(self, given: Mapping[str, Any]) -> list[dict[str, Any]]:
        """Return each cell's arguments. `given` replace the common ones, but never an axis."""
        common = self.common | dict(given)
        for name in ("models", "llm", "seed"):
            if name in common and all(name in cell.arguments for cell in self.cells):
                raise InputError(
                    f"'{name}' can have no effect on the sweep {self.name}, where every run has "
                    "its own. Leave it out, or edit the grid."
                )
        settings = RunOptions(set=common.pop("set", ())).set
        varied = {each.partition("=")[0] for cell in self.cells for each in cell.arguments["set"]}
        for key in varied.intersection(each.partition("=")[0].strip() for each in settings):
            raise InputError(f"The sweep {self.name} varies '{key}'. Leave it out of --set.")
        return [
            common | cell.arguments | {"set": [*settings, *cell.arguments["set"]]}
            for cell in self.cells
        ]


def load_sweep(source: str | Path) -> Sweep:
    """Read a sweep by its path, or a shipped one by its name."""
    shipped = {path.stem: path for path in SHIPPED_SWEEPS.glob("*.yaml")}
    path = shipped.get(str(source), Path(source).expanduser())
    if not path.exists():
        raise InputError(
            f"{source}: there is no such file or sweep. {did_you_mean(str(source), shipped)}"
        )
    file = read_yaml(path, _SweepFile)
    common = {
        option.name: _from_folder_of(path, option, value)
        for option in _COMMON
        if (value := getattr(file, option.name)) is not None
    }
    cells = {cell.name: cell for grid in (file, *file.also) for cell in _cells(grid, path)}
    return Sweep(path.stem, tuple(cells.values()), common)


def _from_folder_of(file: Path, option: Option, value: Any) -> Any:
    if option.name == "episodes" and isinstance(value, list):
        return [file.parent / Path(name).expanduser() for name in value]
    if option.type == option_groups.File:
        return file.parent / Path(value).expanduser()
    if option.name == "plugins":
        return [_beside(file, plugin) for plugin in value]
    if option.name == "sim":
        uris = [value] if isinstance(value, str) else value
        return [_world_beside(file, uri) for uri in uris]
    return value


def _world_beside(file: Path, uri: str) -> str:
    scheme, _, name = uri.partition(":")
    return f"osm:{file.parent / Path(name).expanduser()}" if scheme == "osm" and name else uri


def _cells(grid: _Grid, file: Path) -> list[Cell]:
    cells = []
    for tree, models, llm, seed, *values in product(*grid.axes):
        spelt = (json.dumps(value, ensure_ascii=False) for value in values)
        settings = [f"{key}={value}" for key, value in zip(grid.set, spelt, strict=True)]
        name = filter(None, [tree, *settings, models, llm, seed and f"seed {seed}"])
        arguments = {
            "tree": tree if tree in shipped_trees() else _beside(file, tree),
            "set": settings,
            "seed": seed,
            "models": models and _beside(file, models),
            "llm": llm,
        }
        chosen = {key: value for key, value in arguments.items() if value is not None}
        cells.append(Cell(" ".join(name).replace('"', ""), chosen, grid.if_trained))
    return cells


def _beside(file: Path, name: str) -> str:
    """Return a file's name as a path from the sweep's folder, and any other name as it is."""
    is_file = Path(name).suffix.lower() in (".yaml", ".yml", ".py")
    return str(file.parent / Path(name).expanduser()) if is_file else name
