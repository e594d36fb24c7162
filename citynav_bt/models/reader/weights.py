"""The reader's file: its networks, the name of their encoder, and what they were fitted on."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from citynav_bt.errors import InputError
from citynav_bt.models.arithmetic import ON_THE_CPU, Arithmetic
from citynav_bt.models.reader.encoder import Encoder
from citynav_bt.models.reader.network import ReaderNetwork

FORMAT = 4  # of the roles and the network's shape too: a change to them needs the next
MOST_MEMBERS = 64


@dataclass(frozen=True)
class Readers:
    """Networks that were fitted apart and vote, on one encoder."""

    encoder: Encoder
    members: Sequence[ReaderNetwork]


def to_bytes(members: Sequence[ReaderNetwork], base: str, note: str) -> bytes:
    """Return a safetensors file, in half precision."""
    tensors = {name: each.half() for name, each in nn.ModuleList(members).state_dict().items()}
    about = {"format": FORMAT, "base": base, "members": len(members), "note": note}
    return bytes(save(tensors, {"citynav_reader": json.dumps(about)}))


def load(path: Path, arithmetic: Arithmetic = ON_THE_CPU) -> Readers:
    try:
        with safe_open(path, "pt") as file:
            about = json.loads((file.metadata() or {})["citynav_reader"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if about["format"] > FORMAT:
            raise InputError(f"{path} has format {about['format']}. Upgrade citynav-bt to read it.")
        if about["format"] < FORMAT:
            raise InputError(f"{path} is an older reader. Refit it with `citynav train reader`.")
        size = tensors["0.mix"].shape[1]
        members = [ReaderNetwork(size) for _ in range(min(about["members"], MOST_MEMBERS))]
        nn.ModuleList(members).eval().load_state_dict(tensors)
    except (OSError, SafetensorError, KeyError, ValueError, TypeError, RuntimeError):
        raise InputError(
            f"{path} is not a whole reader's file. Make one with `citynav train reader`."
        ) from None
    return Readers(Encoder(about["base"], arithmetic), members)
