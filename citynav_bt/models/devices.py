"""The device that a network is put on."""

import ctypes
import sys
from functools import cache
from importlib import metadata
from typing import Annotated

from pydantic import StringConstraints

from citynav_bt.errors import OutageError

Device = Annotated[str, StringConstraints(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")]


def device_for(setting: str) -> str:
    """Return the device named, or for `auto`, CUDA where it is present."""
    if setting != "auto":
        return setting
    return "cuda" if _may_have_gpu() and _count_gpus() else "cpu"


def pick_device(setting: str) -> str:
    """Return the device for a network that is about to load, once it is known to be there."""
    device = device_for(setting)
    kind, _, number = device.partition(":")
    if kind == "cuda" and int(number or 0) >= (count := _count_gpus()):
        raise OutageError(
            f"The profile asks for {device}, and torch finds {count or 'none'}. Set device: auto"
        )
    return device


def _count_gpus() -> int:
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0


@cache
def _may_have_gpu() -> bool:
    """Importing torch takes seconds, which a run that is all cached should not pay in vain."""
    build = metadata.version("torch").partition("+")[2]
    if build == "cpu" or build.startswith("rocm"):
        return build != "cpu"
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
