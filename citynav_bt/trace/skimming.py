"""Reads a trace that is only to be looked through, as the report does with thousands.

It is checked as `read_trace` checks it. msgspec builds its own structs in half the time of
dataclasses, so the parts are structs with the same fields, which `dataclasses.replace` refuses.
"""

import json
from contextlib import suppress
from dataclasses import MISSING, fields, is_dataclass
from functools import reduce
from operator import or_
from pathlib import Path
from types import GenericAlias, UnionType
from typing import Any, cast, get_args, get_origin

import msgspec

from citynav_bt.trace.format import FORMAT, TRACE_FILE, Trace, TracedNode, read_trace, trace_as_json

_OPENING = b'{"format":%d,"nodes":' % FORMAT


def skim_trace(folder: Path) -> tuple[Trace, bytes]:
    """Return an episode's trace, and its checked JSON, which is slow to make again."""
    with suppress(OSError, msgspec.DecodeError, UnicodeError, RecursionError):
        content = (folder / TRACE_FILE).read_bytes()
        if (skimmed := _SKIMMER.decode(content)).format <= FORMAT:
            return skimmed, content
    trace = read_trace(folder)  # it names the fault, or forgives it
    return trace, json.dumps(trace_as_json(trace)).encode()


class _Skimmer:
    """The tree is half of a short trace, and the same in all of a run's. It is decoded once."""

    def __init__(self) -> None:
        self._decoder = msgspec.json.Decoder(_struct_like(Trace, nodes=msgspec.Raw))
        self._last: tuple[bytes, tuple[TracedNode, ...]] = (_OPENING + b"[]", ())

    def decode(self, content: bytes) -> Trace:
        opening, nodes = self._last
        if content.startswith(opening):
            skimmed = self._decoder.decode(b"%s[]%s" % (_OPENING, content[len(opening) :]))
            if bytes(skimmed.nodes) == b"[]":  # or it has a second tree, which is the one to count
                skimmed.nodes = nodes
                return cast(Trace, skimmed)
        skimmed = self._decoder.decode(content)
        tree = bytes(skimmed.nodes)
        skimmed.nodes = msgspec.json.decode(tree, type=tuple[TracedNode, ...])
        self._last = (_OPENING + tree, skimmed.nodes)
        return cast(Trace, skimmed)


def _with_structs(kind: Any) -> Any:
    """Return a type, with a struct in the place of each of the trace's dataclasses."""
    if is_dataclass(kind) and kind.__module__ == Trace.__module__:
        return _struct_like(kind)
    if isinstance(kind, GenericAlias):
        container: Any = get_origin(kind)
        return container[tuple(map(_with_structs, get_args(kind)))]
    if isinstance(kind, UnionType):
        return reduce(or_, map(_with_structs, get_args(kind)))
    return kind


def _struct_like(kind: Any, **other_types: type) -> Any:
    parts = []
    for field in fields(kind):
        field_type = other_types.get(field.name) or _with_structs(field.type)
        default = msgspec.NODEFAULT if field.default is MISSING else field.default
        parts.append((field.name, field_type, default))
    return msgspec.defstruct(kind.__name__, parts, gc=False)  # JSON holds no cycles


_SKIMMER = _Skimmer()
