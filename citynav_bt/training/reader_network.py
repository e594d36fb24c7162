"""The reader's network as it is fitted: in torch, in batches and with dropout.

`models/reader/network.py` reads with its weights, and must change whenever this does.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from citynav_bt.models.layers import Floats
from citynav_bt.models.reader.encoder import LAYERS, SHAPES, Encoded
from citynav_bt.models.reader.marks import QUALITIES, ROLES
from citynav_bt.models.reader.network import (
    CUE_HEADS,
    FARTHEST_CUE,
    FARTHEST_PAIR,
    TAGS,
    WORD_HEADS,
    Span,
)

_WORD = 384
_MARK = 192


class LearningReader(nn.Module):
    """Reads an encoder's vectors of so many numbers."""

    mean: Tensor
    spread: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(len(LAYERS), size))
        self.register_buffer("spread", torch.ones(len(LAYERS), size))
        self.mix = nn.Parameter(torch.full((len(LAYERS), size), 0.5))
        self.narrow = nn.Sequential(nn.Dropout(0.25), nn.Linear(size, _WORD))
        self.shape = nn.Embedding(SHAPES, _WORD)
        self.dropout = nn.Dropout(0.15)
        self.norms = nn.ModuleList(nn.LayerNorm(_WORD) for _ in range(3))
        self.lower = nn.LSTM(_WORD, _WORD // 2, batch_first=True, bidirectional=True)
        self.attention = nn.MultiheadAttention(_WORD, WORD_HEADS, batch_first=True)
        self.upper = nn.LSTM(_WORD, _WORD // 2, batch_first=True, bidirectional=True)
        self.tags = nn.Linear(_WORD, TAGS)

        self.role = nn.Embedding(len(ROLES), _MARK)
        self.mark = nn.Linear(5 * _WORD, _MARK)
        self.cues = nn.MultiheadAttention(
            _MARK, CUE_HEADS, kdim=_WORD, vdim=_WORD, batch_first=True
        )
        self.nearness = nn.Parameter(torch.zeros(CUE_HEADS, 2 * FARTHEST_CUE + 1))
        self.neighbours = nn.LSTM(_MARK, _MARK // 2, batch_first=True, bidirectional=True)
        self.qualities = nn.ModuleDict(
            {name: nn.Linear(_MARK, 1 + len(values)) for name, values in QUALITIES.items()}
        )
        self.earlier = nn.Linear(_MARK, _MARK)
        self.later = nn.Linear(_MARK, _MARK)
        self.between = nn.Linear(_WORD, _MARK)
        self.apart = nn.Embedding(FARTHEST_PAIR + 1, _MARK)
        self.swap = nn.Sequential(
            nn.GELU(), nn.Linear(_MARK, _MARK // 2), nn.GELU(), nn.Linear(_MARK // 2, 1)
        )
        for embedding in (self.shape, self.role, self.apart):
            nn.init.normal_(embedding.weight, std=0.25)

    def weights(self) -> dict[str, Floats]:
        return {name: tensor.numpy() for name, tensor in self.state_dict().items()}

    def words(self, batch: Sequence[Encoded]) -> Tensor:
        """Return a vector for each word. Sentences are of like length, so padding is left in."""
        layers = pad_sequence([torch.from_numpy(each.vectors) for each in batch], True).float()
        shapes = pad_sequence([torch.from_numpy(each.shapes) for each in batch], True, -1)
        present = (shapes >= 0)[..., None]
        mixed = ((layers - self.mean) * (self.mix / self.spread)).sum(dim=2)
        words: Tensor = self.narrow(mixed) + self.shape(shapes.clamp(min=0))
        words = words / 2 + self.lower(self.dropout(self.norms[0](words)) * present)[0]
        normed = self.norms[1](words)
        heard = self.attention(normed, normed, normed, shapes < 0, need_weights=False)[0]
        words = words + self.dropout(heard)
        words = words + self.upper(self.dropout(self.norms[2](words)) * present)[0]
        return torch.where(present, words, 0)

    def marks(self, words: Tensor, spans: Sequence[Sequence[Span]]) -> tuple[Tensor, Tensor]:
        """Return a vector for each mark, and the log odds that a mark is flown after a later one.

        A sentence's marks are in the order of its words, and it has at least one.
        """
        first, last, role = _padded(spans).unbind(-1)
        row = torch.arange(len(spans))[:, None]
        # A mark is known by its ends, and by the words round it: "behind the", "on".
        padded = nn.functional.pad(words, (0, 0, 2, 1))
        places = (first, first + 1, first + 2, last + 2, last + 3)
        ends = torch.cat([padded[row, place] for place in places], dim=-1)
        marks = nn.functional.gelu(self.mark(self.dropout(ends)) + self.role(role))
        marks = marks + self.dropout(self._cued(marks, first, words))
        packed = pack_padded_sequence(marks, list(map(len, spans)), True, enforce_sorted=False)
        marks = marks + pad_packed_sequence(self.neighbours(packed)[0], batch_first=True)[0]

        # The mean of the words from one mark to another holds the "at" or "after" that joins them.
        sums = self.between(words).cumsum(dim=1)
        reach = (first[:, None, :] - last[:, :, None]).clamp(min=1)[..., None]
        between = (sums[row, first][:, None] - sums[row, last][:, :, None]) / reach
        numbers = torch.arange(marks.shape[1])
        apart = self.apart((numbers[None] - numbers[:, None]).clamp(0, FARTHEST_PAIR))
        pairs = self.earlier(marks)[:, :, None] + self.later(marks)[:, None] + between
        return marks, self.swap(pairs + apart)[..., 0]

    def _cued(self, marks: Tensor, first: Tensor, words: Tensor) -> Tensor:
        """Return what each mark hears from any word: "the car, but stop a bit after it"."""
        offsets = torch.arange(words.shape[1], device=words.device) - first[..., None]
        bias = self.nearness[:, offsets.clamp(-FARTHEST_CUE, FARTHEST_CUE) + FARTHEST_CUE]
        bias = bias.masked_fill(~words.any(dim=-1)[:, None], -torch.inf)
        mask = bias.transpose(0, 1).flatten(0, 1)
        cued: Tensor = self.cues(marks, words, words, attn_mask=mask, need_weights=False)[0]
        return cued


def _padded(rows: Sequence[Sequence[Any]]) -> Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True)
