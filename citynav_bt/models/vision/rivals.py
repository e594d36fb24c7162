"""What else a box or a crop may show: the general kinds that a phrase has to beat."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from citynav_bt.models.roles import Embedder, Embeddings, Mask

_FOLDER = Path(__file__).parent
SHIPPED_VOCABULARY = _FOLDER / "vocabulary.txt"
SHIPPED_VECTORS = _FOLDER / "rivals.npz"  # from `python -m benchmarks rival-vectors`
SHIPPED_USUAL_CROP = _FOLDER / "usual-crop.npz"  # from `python -m benchmarks usual-crop`
BACKGROUNDS = ("sky", "ground", "shadow", "city", "city street", "windows")
_GROUNDS = (
    *("road", "street", "highway", "intersection", "roundabout", "crosswalk", "sidewalk"),
    *("footpath", "alley", "parking lot", "plaza", "railway track", "runway", "helipad"),
    *("playground", "swimming pool", "tennis court", "basketball court", "football field"),
    *("running track", "cemetery", "river", "canal", "lake", "pond", "sea", "beach", "harbour"),
    *("flower bed", "lawn", "park", "field", "ground", "city street"),
)


@cache
def rival_names() -> tuple[str, ...]:
    """Return the names of the shipped vocabulary, and of what lies behind things."""
    lines = SHIPPED_VOCABULARY.read_text(encoding="utf-8").splitlines()
    return (*(line for line in lines if line and not line.startswith("#")), *BACKGROUNDS)


@cache
def are_grounds() -> Mask:
    """Tell which of those names are of a part of the ground."""
    return np.isin(rival_names(), _GROUNDS)


def rival_vectors(embedder: Embedder) -> Embeddings:
    """Return each name's vector in an embedder's space."""
    vectors = shipped_vectors().get(embedder.name)
    return embedder.embed_texts(rival_names()) if vectors is None else vectors


@cache
def shipped_vectors() -> dict[str, Embeddings]:
    """Return the names' vectors by model, for the default ones, which take 40 s to make them."""
    with np.load(SHIPPED_VECTORS) as file:
        return {model: file[model].astype(np.float32) for model in file.files}


@cache
def shipped_usual_crop(embedder_name: str) -> Embeddings | float:
    """Return the mean vector of a drone's crops, or 0 for any but the default embedder."""
    with np.load(SHIPPED_USUAL_CROP) as file:
        return file[embedder_name].astype(np.float32) if embedder_name in file.files else 0.0


def sorts_of(phrase: str, names: Sequence[str]) -> Mask:
    """Tell which names hold all of a phrase's words, as "water tower" does for "tower"."""
    return np.fromiter(map(_words(phrase).issubset, map(_words, names)), np.bool_)


def kinds_of(phrase: str, names: Sequence[str]) -> Mask:
    """Tell which names have only words of a phrase, as "tower" has for "water tower"."""
    return np.fromiter(map(_words(phrase).issuperset, map(_words, names)), np.bool_)


@cache
def _words(text: str) -> frozenset[str]:
    """The first letters stand for a word, so that a plural is the same word."""
    return frozenset(word.removesuffix("s")[:5] for word in re.findall(r"\w+", text.casefold()))
