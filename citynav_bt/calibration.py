"""A calibration file: the fitted weights of the score and of sightings, and what they came from."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from citynav_bt.errors import InputError
from citynav_bt.shipped import SHIPPED_CALIBRATION

FORMAT = 7  # of the features too: a change to them needs the next
KEY = "citynav_calibration"

Weights = Mapping[str, float]  # by feature
Tensors = Mapping[str, NDArray[np.float32]]


@dataclass(frozen=True, eq=False)
class Calibration:
    encoder: str  # the model whose likenesses its networks judge
    networks: Tensors  # each has one hidden layer, as in `stretch.hidden.weight`
    named: Mapping[str, Weights]  # by part
    notes: Mapping[str, str]  # by part, what it was fitted on

    def judge(self, network: str, features: NDArray[np.float32]) -> NDArray[np.float64]:
        """Return the score that a network gives each row of its features."""
        tensors = self.networks
        hidden = features @ tensors[f"{network}.hidden.weight"].T
        hidden += tensors[f"{network}.hidden.bias"]
        scores = np.maximum(hidden, 0, out=hidden) @ tensors[f"{network}.output.weight"][0]
        return np.asarray(scores + tensors[f"{network}.output.bias"], dtype=np.float64)

    def to_bytes(self) -> bytes:
        about = {"format": FORMAT, "encoder": self.encoder, "named": self.named}
        return bytes(save(dict(self.networks), {KEY: json.dumps(about | {"notes": self.notes})}))


def read_calibration(path: Path | None = None) -> Calibration:
    """Read a file of `citynav train calibration`, by default the shipped one."""
    path = path or SHIPPED_CALIBRATION
    try:
        return _read(path.resolve(), path.stat().st_mtime_ns)
    except (OSError, SafetensorError, KeyError, IndexError, ValueError, TypeError):
        raise InputError(
            f"{path} is not a whole calibration. Make one with `citynav train calibration`."
        ) from None


def weigh(weights: Weights, features: Mapping[str, ArrayLike]) -> NDArray[np.float64]:
    """Return the score of each row of some named features."""
    return np.asarray(sum(weights[name] * np.asarray(it) for name, it in features.items()))


@lru_cache(maxsize=4)
def _read(path: Path, _version: int) -> Calibration:
    with safe_open(path, "np") as file:
        about = json.loads((file.metadata() or {})[KEY])
    if about["format"] > FORMAT:
        raise InputError(f"{path} has format {about['format']}. Upgrade citynav-bt to read it.")
    if about["format"] < FORMAT:
        raise InputError(f"{path} is an older calibration. Refit it: `citynav train calibration`.")
    named = {
        part: {name: float(weight) for name, weight in dict(weights).items()}
        for part, weights in dict(about["named"]).items()
    }
    calibration = Calibration(about["encoder"], load_file(path), named, dict(about["notes"]))
    if path != SHIPPED_CALIBRATION.resolve():
        _check(calibration, read_calibration())
    return calibration


def _check(calibration: Calibration, shipped: Calibration) -> None:
    """Raise `KeyError` or `ValueError` unless it gives a number wherever the shipped one does."""
    numbers = [calibration.named[part][it] for part, names in shipped.named.items() for it in names]
    for name, tensor in shipped.networks.items():
        if name.endswith(".hidden.weight"):
            numbers += calibration.judge(name.partition(".")[0], tensor[:1]).tolist()
    if not np.isfinite(numbers).all():
        raise ValueError("a weight is no number")
