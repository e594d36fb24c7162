"""The pretrained text encoder that the reader looks through. It is never trained."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from citynav_bt.errors import InputError
from citynav_bt.models.arithmetic import ON_THE_CPU, Arithmetic
from citynav_bt.models.text_encoder import open_text_encoder

LAYERS = (1, 4, 7, 10)  # the words themselves, their grammar, and their sense
PIECES_A_WORD = 6
MOST_PIECES = 500  # the encoder reads no more at once
SHAPES = 4
_BATCH = 16


@dataclass(frozen=True, eq=False)
class Encoded:
    """A sentence, a word a row."""

    vectors: Tensor  # (words, layers, size), in half precision
    shapes: Tensor  # letter case, which the encoder may not see


class Encoder:
    def __init__(self, base: str, arithmetic: Arithmetic = ON_THE_CPU) -> None:
        int8 = arithmetic.precision == "int8"
        self._network = open_text_encoder(base, arithmetic.device, max(LAYERS), int8=int8)
        if self._network.depth < max(LAYERS):
            raise InputError(f"{base} has under {max(LAYERS)} layers. Give a deeper encoder.")
        self._arithmetic = arithmetic
        self.size = self._network.size

    def words_that_fit(self, words: Sequence[str]) -> int:
        lengths = torch.tensor([len(each) for each in self._pieces(words[:MOST_PIECES])])
        return int((lengths.cumsum(0) <= MOST_PIECES).sum())

    def encode(self, sentences: Sequence[Sequence[str]]) -> list[Encoded]:
        """Return sentences that fit, each word as the mean of its first and last pieces."""
        pieces = [self._pieces(words) for words in sentences]
        order = sorted(range(len(pieces)), key=lambda index: sum(map(len, pieces[index])))
        encoded: dict[int, Encoded] = {}
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            for index, hidden in zip(batch, self._hidden([pieces[i] for i in batch]), strict=True):
                lengths = torch.tensor([len(word) for word in pieces[index]])
                lasts = lengths.cumsum(0)
                vectors = (hidden[lasts - lengths + 1] + hidden[lasts]) / 2
                shapes = torch.tensor([_shape(word) for word in sentences[index]])
                encoded[index] = Encoded(vectors.half(), shapes)
        return [encoded[index] for index in range(len(pieces))]

    def _pieces(self, words: Sequence[str]) -> list[list[int]]:
        pieces = self._network.tokens_of([f" {word}" for word in words])
        return [each[:PIECES_A_WORD] or [self._network.unknown] for each in pieces]

    def _hidden(self, sentences: list[list[list[int]]]) -> Tensor:
        first, last = self._network.ends
        rows = [[first, *(piece for word in it for piece in word), last] for it in sentences]
        with torch.no_grad(), self._arithmetic.autocast():
            layers = self._network.layers(rows)
        return torch.stack([layers[each].float() for each in LAYERS], dim=2).cpu()


def _shape(word: str) -> int:
    return 0 if not word[0].isalpha() else 1 if word.islower() else 2 if word.isupper() else 3
