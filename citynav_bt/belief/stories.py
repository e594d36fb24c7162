"""Hypotheses as a crowd of equally likely stories, told a leg at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from citynav_bt.belief.whereabouts import Floats
from citynav_bt.perception.coverage import Places

UNSEEN = -1
FEATURES = (
    *("course", "thing", "junction", "likeness", "sureness", "rivals", "several", "missed", "same"),
    *("too_many", "too_few", "picked", "side", "near", "aside", "too_far", "along"),
    *("off_street", "astray"),
)

Indexes = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Told:
    """One leg, as each story tells it."""

    picks: Indexes  # into the leg's known things, or UNSEEN
    things: Places  # where its thing stands
    corners: Floats
    spots: Places  # where it ends
    headings: Floats
    scores: Floats
    features: Floats  # a column for each of FEATURES, for fitting

    def only(self, stories: Indexes) -> "Told":
        return Told(*(getattr(self, field.name).take(stories, axis=0) for field in fields(self)))


@dataclass(frozen=True, eq=False)
class Stories:
    told: Sequence[Told]  # by leg
    supports: Sequence[float]  # by leg: the log of what sights have added to their summed weights


def pooled(crowds: Sequence[Sequence[Told]], shares: Floats) -> list[Told]:
    """Return one crowd as large as each of several, with a share of each."""
    size = len(crowds[0][0].spots) if crowds[0] else 0
    counts = np.diff((shares.cumsum() * size).round().astype(int), prepend=0)
    kept = [np.arange(count) * size // max(count, 1) for count in counts]
    return [_joined(list(map(Told.only, legs, kept))) for legs in zip(*crowds, strict=True)]


def _joined(parts: Sequence[Told]) -> Told:
    """A way with fewer corners than another repeats its first."""
    parts = [each for each in parts if len(each.spots)]
    most = max(each.corners.shape[1] for each in parts)
    rows = [np.arange(each.corners.shape[1] - most, each.corners.shape[1]) for each in parts]
    parts = [
        replace(each, corners=each.corners[:, corners.clip(min=0)])
        for each, corners in zip(parts, rows, strict=True)
    ]
    names = [field.name for field in fields(Told)]
    return Told(*(np.concatenate([getattr(each, name) for each in parts]) for name in names))


def drawn(weights: Floats, rng: np.random.Generator) -> tuple[Indexes, Indexes]:
    """Draw (row, column) pairs in proportion to their weights, evenly spaced to cut the noise."""
    by_column = np.cumsum(weights.T.ravel())
    marks = (np.arange(len(weights)) + rng.random()) / len(weights) * by_column[-1]
    columns, rows = np.divmod(np.searchsorted(by_column, marks), len(weights))
    return rows, columns
