"""The pretrained text encoder that the reader looks through. It is never trained."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from citynav_bt.errors import InputError
from citynav_bt.models.arithmetic import ON_THE_CPU, Arithmetic
from citynav_bt.models.layers import Floats
from citynav_bt.models.text_encoder import open_text_encoder

LAYERS = (1, 4, 7, 10)  # the words themselves, their grammar, and their sense
PIECES_A_WORD = 6
MOST_PIECES = 500  # the encoder reads no more at once
SHAPES = 4
_BATCH = 16


@dataclass(frozen=True, eq=False)
class Encoded:
    """A sentence, a word a row."""

    vectors: NDArray[np.float16]  # (words, layers, size)
    shapes: NDArray[np.int64]  # letter case, which the encoder may not see


class Encoder:
    def __init__(self, base: str, arithmetic: Arithmetic = ON_THE_CPU) -> None:
        self._network = open_text_encoder(base, max(LAYERS), arithmetic)
        if self._network.depth < max(LAYERS):
            raise InputError(f"{base} has under {max(LAYERS)} layers. Give a deeper encoder.")
        self.size = self._network.size

    def words_that_fit(self, words: Sequence[str]) -> int:
        lengths = np.array([len(each) for each in self._pieces(words[:MOST_PIECES])])
        return int((lengths.cumsum() <= MOST_PIECES).sum())

    def encode(self, sentences: Sequence[Sequence[str]]) -> list[Encoded]:
        """Return sentences that fit, each word as the mean of its first and last pieces."""
        pieces = [self._pieces(words) for words in sentences]
        order = sorted(range(len(pieces)), key=lambda index: sum(map(len, pieces[index])))
        encoded: dict[int, Encoded] = {}
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            for index, hidden in zip(batch, self._hidden([pieces[i] for i in batch]), strict=True):
                lengths = np.array([len(word) for word in pieces[index]])
                lasts = lengths.cumsum()
                vectors = (hidden[lasts - lengths + 1] + hidden[lasts]) / 2
                shapes = np.array([_shape(word) for word in sentences[index]])
                encoded[index] = Encoded(vectors.astype(np.float16), shapes)
        return [encoded[index] for index in range(len(pieces))]

    def _pieces(self, words: Sequence[str]) -> list[list[int]]:
        pieces = self._network.tokens_of([f" {word}" for word in words])
        return [each[:PIECES_A_WORD] or [self._network.unknown] for each in pieces]

    def _hidden(self, sentences: list[list[list[int]]]) -> Floats:
        first, last = self._network.ends
        rows = [[first, *(piece for word in it for piece in word), last] for it in sentences]
        layers = self._network.layers(rows)
        return np.stack([layers[each] for each in LAYERS], axis=2)


def _shape(word: str) -> int:
    return 0 if not word[0].isalpha() else 1 if word.islower() else 2 if word.isupper() else 3
