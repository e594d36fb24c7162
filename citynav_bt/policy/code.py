"""Hashes the code that flies a run: this package's, and what a plug-in imports of the user's."""

import ast
import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import ModuleType

import citynav_bt
from citynav_bt.errors import InputError
from citynav_bt.models.hub import weights_identity

_PACKAGE = Path(citynav_bt.__file__).resolve().parent
# Trees, prompts and profiles are on the record by themselves, and the rest flies nothing.
_NOT_FLOWN = {"__pycache__", "cli", "data", "experiments", "profiles", "report", "training"}
_STRAY_SUFFIXES = {"", ".bak", ".orig", ".rej", ".swp"}

_as_first_read: dict[Path, str] = {}  # Python runs a module once, whatever its file then becomes


def hash_code(files: Iterable[bytes]) -> str:
    """Hash code so that a checkout with Windows line endings counts as the same."""
    return hashlib.sha256(b"".join(files).replace(b"\r\n", b"\n")).hexdigest()


@cache
def package_hash() -> str:
    """Return the hash of this package's code and data, which a clone changes under one version."""
    files = sorted(file.relative_to(_PACKAGE).parts for file in _PACKAGE.rglob("*.*"))
    flown = [_PACKAGE.joinpath(*parts) for parts in files if _NOT_FLOWN.isdisjoint(parts)]
    return hash_code(map(_content_of, filter(_is_content, flown)))


def imported_code(module: ModuleType) -> dict[str, str]:
    """Return the hash of each of the user's modules that a plug-in imports, at any depth.

    Installed libraries are left out, but for the plug-in's own package.
    """
    own = module.__name__.partition(".")[0]
    hashes: dict[str, str] = {}
    waiting = [(Path(module.__file__), module.__package__ or "")] if module.__file__ else []
    while waiting:
        for name in sorted(set(_names_imported(*waiting.pop())) - hashes.keys()):
            file = _file_of(name)
            if file and (name.partition(".")[0] == own or not _is_library(file)):
                hashes[name] = hash_as_run(file)
                is_package = file.name == "__init__.py"
                waiting.append((file, name if is_package else name.rpartition(".")[0]))
    return dict(sorted(hashes.items()))


def hash_as_run(file: Path) -> str:
    """Return the hash of a module's file, unless this process holds older code of it."""
    now = hash_code([file.read_bytes()])
    if _as_first_read.setdefault(file, now) != now:
        raise InputError(f"{file} was edited after this process loaded it. Start Python again.")
    return now


def _content_of(file: Path) -> bytes:
    """Weights are large, and their models hash them anyway."""
    is_weights = file.suffix == ".safetensors"
    return weights_identity(str(file)).encode() if is_weights else file.read_bytes()


def _is_content(file: Path) -> bool:
    is_stray = file.suffix in _STRAY_SUFFIXES or file.name.endswith("~")
    return file.is_file() and not is_stray and not file.name.startswith(".")


def _names_imported(file: Path, package: str) -> Iterator[str]:
    """Yield what might be a module, from a function's imports too, and its parents."""
    try:
        statements = list(ast.walk(ast.parse(file.read_bytes())))
    except (SyntaxError, ValueError):
        return  # Python says so itself, if the module is ever imported
    for statement in statements:
        names = []
        if isinstance(statement, ast.Import):
            names = [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and _has_level(package, statement.level):
            source = resolve_name("." * statement.level + (statement.module or ""), package)
            names = [f"{source}.{alias.name}" for alias in statement.names]
        for parts in (name.split(".") for name in names):
            yield from (".".join(parts[:depth]) for depth in range(1, len(parts) + 1))


def _has_level(package: str, level: int) -> bool:
    return level <= len(package.split(".") if package else ())


def _file_of(name: str) -> Path | None:
    """Find a module's source without running it, or the packages that hold it."""
    top, *inner = name.split(".")
    spec = getattr(sys.modules[top], "__spec__", None) if top in sys.modules else find_spec(top)
    if spec is None:
        return None
    files = [Path(str(spec.origin))]
    if inner:
        places = [Path(each, *inner) for each in spec.submodule_search_locations or []]
        files = [place / "__init__.py" for place in places]
        files += [place.with_suffix(".py") for place in places]
    return next((file.resolve() for file in files if file.suffix == ".py" and file.is_file()), None)


def _is_library(file: Path) -> bool:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return any(map(file.is_relative_to, [_PACKAGE, *(Path(each).resolve() for each in folders)]))
