"""Reads a trace that is only to be looked through, as the report does with thousands.

It is checked as `read_trace` checks it. msgspec builds its own structs in half the time of
dataclasses, so the parts are structs with the same fields, which `dataclasses.replace` refuses.
"""

import json
from contextlib import suppress
from dataclasses import MISSING, fields, is_dataclass
from functools import cache, lru_cache, reduce
from operator import or_
from pathlib import Path
from types import GenericAlias, UnionType
from typing import Any, cast

import msgspec

from citynav_bt.trace.format import FORMAT, TRACE_FILE, Trace, TracedNode, read_trace, trace_as_json


def skim_trace(folder: Path) -> tuple[Trace, bytes]:
    """Return an episode's trace, and its checked JSON, which is slow to make again."""
    with suppress(OSError, msgspec.DecodeError, UnicodeError, RecursionError):
        content = (folder / TRACE_FILE).read_bytes()
        skimmed = _DECODER.decode(content)
        if skimmed.format <= FORMAT:
            skimmed.nodes = _nodes(bytes(skimmed.nodes))
            return cast(Trace, skimmed), content
    trace = read_trace(folder)  # it names the fault, or forgives it
    return trace, json.dumps(trace_as_json(trace)).encode()


@lru_cache(maxsize=4)
def _nodes(tree: bytes) -> tuple[TracedNode, ...]:
    """The tree is half of a short trace, and the same in all of a run's. It is decoded once."""
    return msgspec.json.decode(tree, type=tuple[TracedNode, ...])


@cache
def _with_structs(kind: Any) -> Any:
    """Return a type, with a struct in the place of each of the trace's dataclasses."""
    if is_dataclass(kind) and kind.__module__ == Trace.__module__:
        return _struct_like(kind)
    if isinstance(kind, GenericAlias):
        return GenericAlias(kind.__origin__, tuple(map(_with_structs, kind.__args__)))
    if isinstance(kind, UnionType):
        return reduce(or_, map(_with_structs, kind.__args__))
    return kind


def _struct_like(kind: Any, **other_types: type) -> Any:
    parts = []
    for field in fields(kind):
        field_type = other_types.get(field.name) or _with_structs(field.type)
        default = msgspec.NODEFAULT if field.default is MISSING else field.default
        parts.append((field.name, field_type, default))
    return msgspec.defstruct(kind.__name__, parts, gc=False)  # JSON holds no cycles


_DECODER = msgspec.json.Decoder(_struct_like(Trace, nodes=msgspec.Raw))
