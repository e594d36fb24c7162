"""`run.json`: what a run was made of, and which changes to that would affect its results."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from citynav_bt import __version__
from citynav_bt.benchmark import Episode
from citynav_bt.benchmark.aerialvln import aerialvln_entry
from citynav_bt.errors import InputError
from citynav_bt.models.safe_settings import safe_settings

FORMAT = 1  # of run.json, episodes.jsonl and summary.json together

_LIBRARIES = ("numpy", "torch", "transformers", "langchain-core", "py_trees", "igraph")
# Addresses, workers, time-outs, caps and the cache are left out: a resumed run may change them.
_AFFECT_RESULTS = (
    "tree",
    "prompts",
    "plugins",
    "weights",
    "code",
    "episodes",
    "memory",
    "models",
    "sim",
    "protocol",
    "seed",
)
# Found only in flight, or not recorded by version 0.1.0. Where one is absent, nothing is known.
_MODEL_FACTS = {"listed_as", "answers_as", "sampled", "computed_in"}
_SIM_FACTS = {"views", "uri", "reuse_frames"}
_MODEL_ACCESS = {"base_url", "key_variable", "retries"}  # where a model is, and not what it is
_MOST_DIFFERENCES = 8


class _Protocol(BaseModel):
    name: str
    budget: int


class _Memory(BaseModel):
    source: str


class _Manifest(BaseModel):
    """The part that every reader relies on."""

    format: int
    tree_name: str
    tree: dict[str, Any]
    protocol: _Protocol
    memory: _Memory
    models: dict[str, Any]
    oracle: list[str]
    versions: dict[str, str]


def read_manifest(path: Path) -> dict[str, Any]:
    """Return the content of a `run.json` that this version can read."""
    try:
        manifest = json.loads(path.read_bytes())
        match manifest:
            case {"format": int(number)} if number > FORMAT:
                raise InputError(
                    f"{path}: it has format {number}, and this version reads up to {FORMAT}. "
                    "Upgrade citynav-bt."
                )
        _Manifest.model_validate(manifest)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"])) or "format"
        fault = f"'{field}' is missing or wrong"
    except (ValueError, RecursionError):
        fault = "it is not JSON"
    except OSError as error:
        fault = f"it cannot be read ({error.strerror})"
    else:
        # Version 0.1.0 stored secrets, which must not reach a report or a comparison.
        return dict(manifest) | {"models": _for_each_role(manifest["models"], safe_settings)}
    raise InputError(f"{path}: {fault}. Restore the file that `citynav run` wrote.")


def hash_episodes(episodes: Sequence[Episode]) -> str:
    """Return the hash of what episodes hold, whatever file or layout they came from."""
    digest = hashlib.sha256()
    for episode in episodes:
        digest.update(json.dumps([episode.world, aerialvln_entry(episode)]).encode())
    return digest.hexdigest()


def versions() -> dict[str, str]:
    return {"citynav-bt": __version__} | {name: metadata.version(name) for name in _LIBRARIES}


def merged(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """Return nested mappings joined, with the new one's values winning."""
    joined = {**old, **new}
    for key in old.keys() & new.keys():
        if isinstance(old[key], dict) and isinstance(new[key], dict):
            joined[key] = merged(old[key], new[key])
    return joined


def with_facts(manifest: Mapping[str, Any], facts: Mapping[str, Any]) -> dict[str, Any]:
    """Return a manifest with facts that are laid out as it is."""
    amended = merged(manifest, facts)
    if "models" in facts:
        amended["models"] = _for_each_role(amended["models"], _as_run)
    return amended


def changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """Return each change between two manifests that would affect results."""
    old, new = _deciding(old), _deciding(new)
    _forget_the_unknown(old, new)
    _forget_the_unknown(new, old)
    return list(_changes("", old, new))


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """Return the first few of those changes."""
    found = changes(old, new)
    if len(found) > _MOST_DIFFERENCES:
        return [*found[:_MOST_DIFFERENCES], f"{len(found) - _MOST_DIFFERENCES} more"]
    return found


def _deciding(manifest: Mapping[str, Any]) -> Any:
    deciding = {key: manifest.get(key) for key in _AFFECT_RESULTS}
    deciding["models"] = _for_each_role(manifest["models"], _as_asked)
    deciding["citynav-bt"] = manifest["versions"].get("citynav-bt")
    return json.loads(json.dumps(deciding))  # so that tuples equal the lists that were stored


def _for_each_role(
    models: Mapping[str, Any], change: Callable[[dict[str, Any]], dict[str, Any]]
) -> dict[str, Any]:
    return {role: change(each) if isinstance(each, dict) else each for role, each in models.items()}


def _as_run(settings: dict[str, Any]) -> dict[str, Any]:
    """Show a temperature that no request carried as null, beside the one that was asked for."""
    if settings.get("sampled") and settings.get("temperature") == 0:
        settings = settings | {"temperature": None, "asked_temperature": 0}
    return safe_settings(settings)


def _as_asked(settings: dict[str, Any]) -> dict[str, Any]:
    asked = {name: value for name, value in settings.items() if name not in _MODEL_ACCESS}
    if "asked_temperature" in asked:
        asked["temperature"] = asked.pop("asked_temperature")
    return asked


def _forget_the_unknown(one: dict[str, Any], other: dict[str, Any]) -> None:
    """Take out of one manifest what the other has no word on."""
    if other["code"] is None:
        one["code"] = None
        plugins = one["plugins"] or {}  # nor were namesakes and imports hashed, before the code was
        one["plugins"] = {name: sha for name, sha in plugins.items() if not name.endswith(")")}
    parts = [(one["sim"], other["sim"], _SIM_FACTS)]
    parts += [
        (each, other["models"].get(role), _MODEL_FACTS) for role, each in one["models"].items()
    ]
    for ours, theirs, facts in parts:
        if isinstance(ours, dict) and isinstance(theirs, dict):
            for name in facts - theirs.keys():
                ours.pop(name, None)


def _changes(where: str, old: object, new: object) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changes(f"{where}.{key}".lstrip("."), old.get(key), new.get(key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _changes(f"{where}[{index}]", *pair)
    elif old != new:
        yield f"{where} was {_brief(old)} and is now {_brief(new)}"


def _brief(value: object) -> str:
    text = "absent" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 48 else f"{text[:12]}...{text[-30:]}"
