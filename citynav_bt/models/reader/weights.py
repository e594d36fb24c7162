"""The reader's file: its networks, the name of their encoder, and what they were fitted on."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save

from citynav_bt.errors import InputError
from citynav_bt.models.arithmetic import ON_THE_CPU, Arithmetic
from citynav_bt.models.layers import Floats
from citynav_bt.models.reader.encoder import SHAPES, Encoded, Encoder
from citynav_bt.models.reader.marks import QUALITIES, ROLES
from citynav_bt.models.reader.network import TAGS, ReaderNetwork
from citynav_bt.models.tensor_file import map_tensors

FORMAT = 4  # of the roles and the network's shape too: a change to them needs the next
MOST_MEMBERS = 64
_KEY = "citynav_reader"


@dataclass(frozen=True)
class Readers:
    """Networks that were fitted apart and vote, on one encoder."""

    encoder: Encoder
    members: Sequence[ReaderNetwork]


@dataclass(frozen=True)
class Fitted:
    """What a file holds."""

    members: Sequence[Mapping[str, Floats]]
    base: str
    note: str


def to_bytes(members: Sequence[Mapping[str, Floats]], base: str, note: str) -> bytes:
    """Return a safetensors file of each member's weights, in half precision."""
    arrays = {
        f"{number}.{name}": array.astype(np.float16)
        for number, weights in enumerate(members)
        for name, array in weights.items()
    }
    about = {"format": FORMAT, "base": base, "members": len(members), "note": note}
    return bytes(save(arrays, {_KEY: json.dumps(about)}))


def load(path: Path, arithmetic: Arithmetic = ON_THE_CPU) -> Readers:
    fitted = read_fitted(path)
    return Readers(Encoder(fitted.base, arithmetic), [ReaderNetwork(it) for it in fitted.members])


def read_fitted(path: Path) -> Fitted:
    try:
        file = map_tensors(path)
        about = json.loads(file.metadata[_KEY])
        if about["format"] > FORMAT:
            raise InputError(f"{path} has format {about['format']}. Upgrade citynav-bt to read it.")
        if about["format"] < FORMAT:
            raise InputError(f"{path} is an older reader. Refit it with `citynav train reader`.")
        if not 1 <= about["members"] <= MOST_MEMBERS:
            raise ValueError("it has no members, or too many")
        members = [_member(file.arrays, f"{number}.") for number in range(about["members"])]
        return Fitted(members, about["base"], about.get("note", ""))
    except (OSError, LookupError, ValueError, TypeError):
        raise InputError(
            f"{path} is not a whole reader's file. Make one with `citynav train reader`."
        ) from None


def _member(arrays: Mapping[str, NDArray[Any]], prefix: str) -> dict[str, Floats]:
    """Return weights that have read a word, so that none is missing or out of shape."""
    weights = {
        name.removeprefix(prefix): array.astype(np.float32)
        for name, array in arrays.items()
        if name.startswith(prefix)
    }
    network = ReaderNetwork(weights)
    words = network.words(Encoded(weights["mean"][None].astype(np.float16), np.array([SHAPES - 1])))
    spans = [(0, 0, len(ROLES) - 1)]
    marks = network.marks(words, spans)
    network.swaps(words, marks, spans)
    choices = {name: network.quality(name, marks).size - 1 for name in QUALITIES}
    expected = {name: len(values) for name, values in QUALITIES.items()}
    if network.tags(words).size != TAGS or choices != expected:
        raise ValueError("it chooses among other roles or qualities")
    return weights
