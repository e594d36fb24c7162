"""Loads users' own modules of leaves, simulators, model back ends and policies."""

import sys
import traceback
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import entry_points
from inspect import isabstract
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, get_args

from citynav_bt.errors import InputError
from citynav_bt.leaves.leaf import Leaf
from citynav_bt.policy.code import hash_as_run, hash_code, imported_code

ENTRY_POINT_GROUP = "citynav_bt.plugins"

Table = Literal["SIMULATORS", "BACKENDS", "POLICIES"]


@dataclass(frozen=True)
class Plugin:
    """A loaded plug-in."""

    name: str
    source: str  # an absolute path or a module's name, by which another process can load it
    module: ModuleType
    sha256: str  # of its code


def load_plugins(plugins: Sequence[str | Path] = ()) -> tuple[Plugin, ...]:
    """Load the installed plug-ins, then the given files and modules. Each runs once a process."""
    installed = sorted(point.module for point in entry_points(group=ENTRY_POINT_GROUP))
    loaded = [_load(str(source)) for source in (*installed, *plugins)]
    return tuple({plugin.source: plugin for plugin in loaded}.values())


def plugin_hashes(plugins: Sequence[Plugin]) -> dict[str, str]:
    """Return the hash of each plug-in and of each module that it imports, by distinct names."""
    hashes = {}
    for place, plugin in enumerate(plugins, start=1):
        has_namesake = any(later.name == plugin.name for later in plugins[place:])
        hashes[f"{plugin.name} ({place})" if has_namesake else plugin.name] = plugin.sha256
        for name, sha256 in imported_code(plugin.module).items():
            hashes[f"{name} (imported)"] = sha256
    return hashes


def leaves_in(module: ModuleType) -> list[type[Leaf]]:
    """Return the leaves that a module defines or imports, but for its private and abstract ones."""
    classes = [item for item in vars(module).values() if isinstance(item, type)]
    leaves = [item for item in classes if issubclass(item, Leaf) and not isabstract(item)]
    return [leaf for leaf in leaves if not leaf.__name__.startswith("_")]


def plugged_in(plugins: Iterable[Plugin], table: Table) -> dict[str, Any]:
    """Merge the plug-ins' tables: simulators by URI scheme, and the others by name."""
    merged: dict[str, Any] = {}
    for plugin in plugins:
        entries = getattr(plugin.module, table, {})
        if not isinstance(entries, dict):
            raise InputError(f"{plugin.source}: {table} should be a dict, by name.")
        for name, entry in entries.items():
            if merged.setdefault(name, entry) is not entry:
                raise InputError(
                    f"{plugin.source}: another plug-in has '{name}' in its {table}. Rename one."
                )
    return merged


def _load(source: str) -> Plugin:
    path = Path(source).expanduser()
    is_file = path.suffix == ".py" or path.name != source
    if is_file and not path.is_file():
        raise InputError(f"{source}: there is no such plug-in file. Check the path.")
    try:
        plugin = _load_file(path.resolve()) if is_file else _load_module(source)
    except InputError:
        raise
    except Exception as error:
        raise InputError(_why_it_failed(source, error)) from error
    module = plugin.module
    if not (leaves_in(module) or any(hasattr(module, table) for table in get_args(Table))):
        raise InputError(
            f"{source}: this plug-in adds nothing. "
            "Define a subclass of Leaf with a step method, SIMULATORS, BACKENDS or POLICIES."
        )
    return plugin


def _load_file(path: Path) -> Plugin:
    code = path.read_bytes()
    sha256 = hash_code([code])
    # Named for its code, so that it shadows no other module and an edit is loaded afresh.
    name = f"{path.stem}_{sha256[:8]}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(code, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return Plugin(path.name, str(path), sys.modules[name], sha256)


def _load_module(name: str) -> Plugin:
    module = import_module(name)
    folders = getattr(module, "__path__", ())
    files = [file for folder in folders for file in sorted(Path(folder).rglob("*.py"))]
    files = files or [Path(str(module.__file__))]
    for file in files:
        hash_as_run(file.resolve())
    return Plugin(name, name, module, hash_code(file.read_bytes() for file in files))


def _why_it_failed(source: str, error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError) and f"{source}.".startswith(f"{error.name}."):
        return f"There is no plug-in module '{source}'. Install it, or give a .py file's path."
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f"{frame.filename}:{frame.lineno}" for frame in frames if frame.name == "<module>"]
    if isinstance(error, SyntaxError):
        where, problem = f"{error.filename}:{error.lineno}", error.msg
    else:
        where, problem = lines[0] if lines else source, f"{type(error).__name__}: {error}"
    return f"{where}: the plug-in does not load: {problem}"
