"""Reads episode files in every layout that we know, and writes AerialVLN's."""

import gzip
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from pydantic import BaseModel, Field

from citynav_bt.benchmark.aerialvln import AerialVlnEpisode, aerialvln_entry
from citynav_bt.benchmark.enriched import enriched_episodes, scene_files
from citynav_bt.benchmark.episode import Episode
from citynav_bt.benchmark.fields import as_table, distinct_ids, validated
from citynav_bt.benchmark.jsonfile import parse_json, read_text
from citynav_bt.benchmark.openfly import OpenFlyEpisode
from citynav_bt.benchmark.protocol import protocol_named
from citynav_bt.errors import InputError
from citynav_bt.files import write_whole
from citynav_bt.origin import Origin

FORMAT = 1


class _Origin(BaseModel):
    lat: float = Field(ge=-90, le=90)
    lon: float = Field(ge=-180, le=180)


class _Header(BaseModel):
    citynav_format: int = FORMAT
    world: str | None = None
    origin: _Origin | None = None
    protocol: str | None = None


def load_episodes(path: str | Path) -> list[Episode]:
    """Return the episodes of a file, or of a folder of AirVLN-Enriched's.

    A repeated id `x` becomes `x#2`.
    """
    path = Path(path).expanduser()
    files = scene_files(path) if path.is_dir() else [path]
    episodes = [episode for file in files for episode in _read(file)]
    if not episodes:
        raise InputError(f"{path}: it holds no episodes.")
    ids = distinct_ids([episode.episode_id for episode in episodes])
    named = zip(episodes, ids, strict=True)
    return [it if it.episode_id == name else replace(it, episode_id=name) for it, name in named]


def _read(path: Path) -> list[Episode]:
    document = _document(read_text(path), path)
    match document:
        case {"navigation_tasks": _} if "episodes" not in document:
            return enriched_episodes(document, str(path))
        case [{"navigation_tasks": _}, *_]:
            return [each for scene in document for each in enriched_episodes(scene, str(path))]
    entries = _entries(document, path)
    header = validated(_Header, document, str(path)) if isinstance(document, dict) else _Header()
    if header.citynav_format > FORMAT:
        raise InputError(
            f"{path}: it has format {header.citynav_format}, and this version reads up to "
            f"{FORMAT}. Upgrade citynav-bt."
        )
    episodes = []
    for number, entry in enumerate(entries, start=1):
        where = f"{path}: {_describe(entry, number)}"
        episodes.append(_in_its_layout(entry, where).to_episode(header.world))
    origin = Origin(header.origin.lat, header.origin.lon) if header.origin else None
    protocol = None if header.protocol is None else _protocol(header.protocol, path)
    if origin is None and protocol is None:
        return episodes
    return [replace(episode, origin=origin, protocol=protocol) for episode in episodes]


def _document(text: str, path: Path) -> Any:
    """msgspec is the quicker. What it refuses, such as NaN, `json` reads or names the fault of."""
    with suppress(msgspec.DecodeError, UnicodeError, KeyError, RecursionError):
        parts = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
        entries = msgspec.json.decode(parts.pop("episodes"), type=list[msgspec.Raw])
        episodes = [_packed(msgspec.json.decode(entry, type=dict)) for entry in entries]
        return {key: msgspec.json.decode(it) for key, it in parts.items()} | {"episodes": episodes}
    return parse_json(text, path, object_hook=_packed)


def _protocol(name: str, path: Path) -> str:
    try:
        return protocol_named(name.strip()).name
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def encode_episodes(episodes: Sequence[Episode], path: Path) -> bytes:
    """Return one world's episodes in AerialVLN's layout, gzipped where the name ends in `.gz`."""
    if len({(episode.world, episode.origin, episode.protocol) for episode in episodes}) != 1:
        raise InputError(
            f"{path}: a file holds one or more episodes, all of one world, origin and protocol."
        )
    document: dict[str, Any] = {"citynav_format": FORMAT, "world": episodes[0].world}
    entries = [aerialvln_entry(episode) for episode in episodes]
    for entry in entries:
        document |= {key: entry.pop(key) for key in ("origin", "protocol") if key in entry}
    content = json.dumps(document | {"episodes": entries}, allow_nan=False).encode() + b"\n"
    return gzip.compress(content, mtime=0) if path.suffix.lower() == ".gz" else content


def write_episodes(episodes: Sequence[Episode], path: str | Path) -> None:
    """Write one of the program's own episode files, over whatever is there."""
    path = Path(path)
    content = encode_episodes(episodes, path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, content)
    except OSError as error:
        raise InputError(f"{path}: it cannot be written ({error.strerror}).") from None


def _packed(entry: dict[str, Any]) -> dict[str, Any]:
    """Turn a path into an array as soon as it is parsed: as lists it takes six times the memory."""
    if (table := as_table(entry.get("reference_path"))) is not None:
        entry["reference_path"] = table
    return entry


def _entries(document: object, path: Path) -> list[Any]:
    match document:
        case {"episodes": list(entries)} | list(entries):
            return entries
    raise InputError(
        f'{path}: this is not an episode file. AerialVLN\'s hold {{"episodes": [...]}}, and '
        "OpenFly's a list. To make one, run: citynav city episodes"
    )


def _describe(entry: object, number: int) -> str:
    match entry:
        case {"episode_id": str(name) | int(name)} | {"image_path": str(name)}:
            return f"episode '{name!s:.100}' (number {number})"
    return f"episode number {number}"


def _in_its_layout(entry: object, where: str) -> AerialVlnEpisode | OpenFlyEpisode:
    if isinstance(entry, dict) and entry.keys() & {"gpt_instruction", "pos"}:
        return validated(OpenFlyEpisode, entry, where)
    return validated(AerialVlnEpisode, entry, where)
