"""A trained network's file: its tensors, its encoders' names, and what it was fitted on."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from citynav_bt.errors import InputError
from citynav_bt.models.policies.encoders import EncoderNames

FORMAT = 1  # of the networks' shapes and their features too: a change to them needs the next
MOST_BYTES = 200_000_000

_KEY = "citynav_policy"


class About(BaseModel):
    """What a file says of itself."""

    format: int = FORMAT
    network: str
    encoders: EncoderNames
    note: str = ""
    details: dict[str, Any] = {}  # a waypoint predictor's grid, or where a checkpoint stands


def to_bytes(tensors: Mapping[str, Tensor], about: About) -> bytes:
    stored = {name: each.detach().cpu().contiguous() for name, each in tensors.items()}
    return bytes(save(stored, {_KEY: about.model_dump_json()}))


@contextmanager
def reading(path: Path, remedy: str) -> Iterator[tuple[dict[str, Tensor], About]]:
    """Give a file's content. Whatever fails in making a network of it is put down to the file."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is over {MOST_BYTES // 10**6} MB, unlike ours. {remedy}")
        with safe_open(path, "pt") as file:
            said = json.loads((file.metadata() or {})[_KEY])
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        if said["format"] > FORMAT:
            raise InputError(f"{path} has format {said['format']}. Upgrade citynav-bt to read it.")
        if not all(each.isfinite().all() for each in tensors.values()):
            raise InputError(f"{path} holds weights that are not finite. {remedy}")
        yield tensors, About.model_validate(said)
    except (OSError, SafetensorError, LookupError, ValueError, TypeError, RuntimeError):
        raise InputError(f"{path} is damaged, or holds another kind of weights. {remedy}") from None
