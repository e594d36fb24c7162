"""How like a phrase each place on a map is: by its name's spelling, and by its kind's sense."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from rapidfuzz import fuzz, process
from scipy.sparse import csr_array

from citynav_bt.belief.stretches import Features, columns, hats
from citynav_bt.memory.streets import Floats
from citynav_bt.models.roles import Embeddings
from citynav_bt.osm import Place

MOST_CANDIDATES = 120
LEAST_LIKENESS = 0.4
ALIKE_SPELLING = 70  # percent; two words that are less alike have nothing to do with each other

# What a whole town's map would give: how like its place's kind a name is; and for a name and for a
# kind, the best match, and about how many places are as good as one of some likeness.
_NAME_TO_KIND = 0.4
_USUAL_BEST = {True: 0.9, False: 0.7}
_UNSEEN_RIVALS = {True: ((0.45, 0.65, 0.85), (60, 8, 0)), False: ((0.45, 0.7), (80, 15))}

Embed = Callable[[Sequence[str]], Embeddings]


@dataclass(frozen=True, eq=False)
class Candidates:
    """The places that a phrase might mean, likeliest first."""

    places: list[int]
    likeness: Floats  # a rough figure from 0 to 1, only for choosing which to judge
    features: Features


class Gazetteer:
    """The places within reach, nearest first, ready to be compared with phrases.

    If they are not `whole`, the best of them may be a poor one, and it has rivals unseen.
    """

    def __init__(self, places: Sequence[Place], embed: Embed, whole: bool = True) -> None:
        self._embed = embed
        self._whole = whole
        self._names = _Spellings([place.name for place in places])
        self._kind_words = _Spellings([" ".join(place.kinds) for place in places])
        kinds = sorted({kind for place in places for kind in place.kinds})
        number = {kind: index for index, kind in enumerate(kinds)}
        firsts = [(*place.kinds, *place.kinds, *place.kinds)[:3] for place in places]
        self._kinds = np.array([[number[kind] for kind in each] for each in firsts])
        self._senses = embed(kinds) if kinds else None
        self._wide = np.array([place.outline.geom_type != "Point" for place in places])
        self._named = np.array([bool(place.name) for place in places])

    def candidates(self, phrase: str, named: bool) -> Candidates:
        if self._senses is None:
            return Candidates([], np.zeros(0), np.zeros((0, 0), dtype=np.float32))
        of_phrase, of_name, whole = self._names.compare(phrase)
        of_kind = self._kind_words.compare(phrase)[0]
        senses = (self._senses @ self._embed([phrase])[0])[self._kinds].max(axis=1)
        if named and not self._whole:  # a board's kind is its own text, which must not count twice
            senses = senses.clip(max=_NAME_TO_KIND)
        by_name = np.maximum(0.7 * of_phrase + 0.3 * of_name, 2.5 * whole - 1.5)
        likeness = np.maximum(by_name, senses * (0.75 if named else 1))
        best = np.argsort(-likeness.round(2), kind="stable")[:MOST_CANDIDATES]
        best = best[likeness[best] >= LEAST_LIKENESS]
        rivals = (likeness[best][:, None] - 0.03 <= likeness[best]).sum(axis=1)
        top = likeness.max()
        if not self._whole:
            top = max(top, _USUAL_BEST[named])
            rivals = rivals + np.interp(likeness[best], *_UNSEEN_RIVALS[named])
        features = columns(
            len(best),
            hats(of_phrase[best], (0, 0.5, 0.8, 1)),
            hats(whole[best], (0.5, 0.8, 1)),
            hats(senses[best], (0.3, 0.5, 0.7, 1)),
            hats(top - likeness[best], (0, 0.1, 0.3, 0.6)),
            hats(np.log(rivals), (0, 1.5, 3, 4.8)),
            *(of_name[best], of_kind[best], likeness[best], self._wide[best], self._named[best]),
            [named],
        )
        return Candidates(best.tolist(), likeness[best], features)


class _Spellings:
    """Compares a phrase with many texts word by word. A rare word counts for more."""

    def __init__(self, texts: Sequence[str]) -> None:
        words = [_words(text) for text in texts]
        self._joined = ["".join(each) for each in words]
        self._vocabulary = sorted({word for each in words for word in each} | {""})
        number = {word: index for index, word in enumerate(self._vocabulary)}
        numbers = [number[word] for each in words for word in each or ("",)]
        starts = np.cumsum([0, *(len(each) or 1 for each in words)])
        self._uses = csr_array((np.ones(len(numbers)), numbers, starts), (len(texts), len(number)))
        self._rarity = 1 / np.log(2 + np.bincount(numbers, minlength=len(number)))

    def compare(self, phrase: str) -> tuple[Floats, Floats, Floats]:
        """Return the share of the phrase in each text, of each text in it, and their likeness."""
        words = _words(phrase) or ("?",)
        ratios = process.cdist(words, self._vocabulary, scorer=fuzz.ratio)
        alike = ((ratios - ALIKE_SPELLING) / (100 - ALIKE_SPELLING)).clip(min=0) ** 0.5
        weights = np.where(alike.any(axis=1), self._rarity[alike.argmax(axis=1)], 0.5)
        found = np.maximum.reduceat(alike[:, self._uses.indices], self._uses.indptr[:-1], axis=1)
        of_text = self._uses @ (alike.max(axis=0) * self._rarity) / (self._uses @ self._rarity)
        whole = process.cdist(["".join(words)], self._joined, scorer=fuzz.ratio)[0] / 100
        return weights @ found / weights.sum(), of_text, whole.astype(np.float64)


@lru_cache(maxsize=100_000)
def _words(text: str) -> tuple[str, ...]:
    """Return words without their case, accents or apostrophes."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    plain = "".join(each for each in letters if not unicodedata.combining(each))
    return tuple(re.findall(r"\w+", re.sub("['\u2019]", "", plain)))
