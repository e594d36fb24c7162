"""Works out each measure of a view once: for all that ask for it, and for a later run too.

A measure is a function of a view, or of the ground that views make up, and of plain values, and of
nothing else. Those and its return type, which must be annotated, are made of arrays, dataclasses
and what MessagePack holds.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import astuple
from functools import cache
from pathlib import Path
from types import GenericAlias
from typing import Any, TypeVar, get_type_hints

import msgspec
import numpy as np
from xxhash import xxh3_128_hexdigest

from citynav_bt.geometry import View
from citynav_bt.models.cache import call_key
from citynav_bt.models.shelf import Shelf

Result = TypeVar("Result")

_ROLE = "measures"
_PACKAGE = Path(__file__).parents[1]
# All the code that a measure may run. It is read now, as a later edit is not what runs.
SOURCES = sorted(
    file
    for pattern in (
        "geometry.py",
        "models/measures.py",
        "models/vision/*.py",
        "perception/*.py",
        "trace/album.py",
    )
    for file in _PACKAGE.glob(pattern)
)
_CODE = xxh3_128_hexdigest(b"".join(map(Path.read_bytes, SOURCES)))

_SHELF: ContextVar[Shelf | None] = ContextVar("shelf of measures", default=None)


@contextmanager
def keeping_measures() -> Iterator[None]:
    """Keep measures in the call cache for the length of a block."""
    with closing(Shelf(_ROLE)) as shelf:
        token = _SHELF.set(shelf)
        try:
            yield
        finally:
            _SHELF.reset(token)


def measured(measure: Callable[..., Result], seen: object, *arguments: object) -> Result:
    """Return `measure(seen, *arguments)`."""
    return measured_each(measure, seen, [arguments])[0]


def measured_each(
    measure: Callable[..., Result], seen: object, cases: Iterable[tuple[object, ...]]
) -> list[Result]:
    """Return `measure(seen, *case)` for each case. Equal cases share one result."""
    named = [(_digest(case), case) for case in cases]
    distinct = dict(named)

    def work_out() -> list[Result]:
        return [measure(seen, *case) for case in distinct.values()]

    shelf = _SHELF.get()
    if shelf is None or not distinct:
        results = work_out()
    else:
        key = call_key(_CODE, measure.__module__, measure.__name__, _key_of(seen), list(distinct))
        results = _decoder_for(measure).decode(shelf.fetch(key, lambda: _encoded(work_out())))
    by_name = dict(zip(distinct, results, strict=True))
    return [by_name[name] for name, _ in named]


def _key_of(seen: object) -> str:
    """A leaf may edit a view in place, so its pixels are hashed at every call."""
    if not isinstance(seen, View):
        return _digest((seen,))
    images = map(np.ascontiguousarray, (seen.rgb, seen.depth))
    pixels = [(each.dtype.str, each.shape, xxh3_128_hexdigest(each.data)) for each in images]
    return _digest((pixels, [float(each) for each in (*astuple(seen.camera), seen.fov)]))


def _digest(case: tuple[object, ...]) -> str:
    return xxh3_128_hexdigest(_encoded(case))


def _encoded(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_plain)


@cache
def _decoder_for(measure: Callable[..., object]) -> msgspec.msgpack.Decoder[Any]:
    results = GenericAlias(list, get_type_hints(measure)["return"])
    return msgspec.msgpack.Decoder(results, dec_hook=_array)


def _plain(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    array = np.asarray(value)
    if array.dtype.hasobject:
        raise TypeError(f"a measure cannot take or give a {type(value).__name__}")
    content = np.packbits(array) if array.dtype == np.bool_ else array
    return (array.dtype.str, array.shape, content.tobytes())


def _array(_: type, plain: tuple[str, list[int], bytes]) -> object:
    dtype, shape, content = plain
    if np.dtype(dtype) == np.bool_:
        bits = np.unpackbits(np.frombuffer(content, np.uint8), count=math.prod(shape))
        return bits.view(np.bool_).reshape(shape)
    return np.frombuffer(content, dtype).reshape(shape).copy()
