"""A calibration file's description, which holds its named weights. Reading it loads no network."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from safetensors import SafetensorError, safe_open

from citynav_bt.errors import InputError
from citynav_bt.shipped import SHIPPED_CALIBRATION

FORMAT = 6  # of the features too: a change to them needs the next
KEY = "citynav_calibration"

Weights = Mapping[str, float]  # by feature


@dataclass(frozen=True, eq=False)
class Calibration:
    path: Path
    encoder: str  # the model whose likenesses its networks judge
    members: int
    named: Mapping[str, Weights]  # by part
    notes: Mapping[str, str]  # by part, what it was fitted on


def read_calibration(path: Path | None = None) -> Calibration:
    """Read a file of `citynav train calibration`, by default the shipped one."""
    path = path or SHIPPED_CALIBRATION
    try:
        return _read(path.resolve(), path.stat().st_mtime_ns)
    except (OSError, SafetensorError, KeyError, ValueError, TypeError):
        raise not_whole(path) from None


def not_whole(path: Path) -> InputError:
    return InputError(
        f"{path} is not a whole calibration. Make one with `citynav train calibration`."
    )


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
    if path != SHIPPED_CALIBRATION.resolve():
        for part, names in read_calibration().named.items():
            if not np.isfinite([named[part][name] for name in names]).all():
                raise not_whole(path)
    return Calibration(path, about["encoder"], about["members"], named, dict(about["notes"]))
