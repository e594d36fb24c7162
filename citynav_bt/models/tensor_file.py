"""Maps a safetensors file into memory. Its library does that for torch, and copies for numpy."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_TYPES = {"F16": "<f2", "F32": "<f4", "I64": "<i8"}
_LENGTH_BYTES = 8  # of the header's length, which the file opens with


@dataclass(frozen=True, eq=False)
class TensorFile:
    """Read-only arrays, of which only the parts that are used are ever read."""

    arrays: dict[str, NDArray[Any]]
    metadata: dict[str, str]


def map_tensors(path: Path) -> TensorFile:
    """Raise `OSError` for a missing file, and `ValueError` for one that is not understood."""
    content = np.asarray(np.memmap(path, np.uint8, "r"))
    header_bytes = int.from_bytes(content[:_LENGTH_BYTES].tobytes(), "little")
    body_start = _LENGTH_BYTES + header_bytes
    if body_start > len(content):
        raise ValueError(f"{path} is not a safetensors file")
    header = json.loads(content[_LENGTH_BYTES:body_start].tobytes())
    try:
        metadata = header.pop("__metadata__", {})
        arrays = {name: _array(content[body_start:], entry) for name, entry in header.items()}
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"{path} has a header that is not understood") from error
    return TensorFile(arrays, metadata)


def _array(body: NDArray[np.uint8], entry: dict[str, Any]) -> NDArray[Any]:
    start, end = entry["data_offsets"]
    array = body[start:end].view(_TYPES[entry["dtype"]]).reshape(entry["shape"])
    return np.require(array, requirements=["ALIGNED"])  # older files do not pad their header
