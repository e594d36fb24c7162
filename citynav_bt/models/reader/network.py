"""The trained network: a role for each word, qualities for each mark, an order for each pair.

It reads one sentence, in numpy. `training/reader_network.py` is the same network as it is fitted.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import softmax

from citynav_bt.models.layers import Floats, Layers, gelu
from citynav_bt.models.reader.encoder import Encoded
from citynav_bt.models.reader.marks import ROLES

ROLE_NAMES = tuple(ROLES)
TAGS = 1 + 2 * len(ROLES)  # filler, then each role's first word and its later ones
FARTHEST_PAIR = 8  # marks further apart than this count as this far
FARTHEST_CUE = 12  # and so do words that are further from a mark
WORD_HEADS = 6
CUE_HEADS = 4

Span = tuple[int, int, int]  # a mark's first word, its last, and its role's number


class ReaderNetwork:
    """One member of a reader's file."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._saved = Layers(weights)

    def words(self, sentence: Encoded) -> Floats:
        """Return a vector for each word."""
        saved = self._saved
        mixed = ((sentence.vectors - saved["mean"]) * (saved["mix"] / saved["spread"])).sum(axis=1)
        words = saved.linear("narrow.1", mixed) + saved["shape.weight"][sentence.shapes]
        words = words / 2 + saved.lstm("lower", saved.norm("norms.0", words))
        normed = saved.norm("norms.1", words)
        words = words + saved.attention("attention", normed, normed, WORD_HEADS)
        return words + saved.lstm("upper", saved.norm("norms.2", words))

    def tags(self, words: Floats) -> Floats:
        """Return each word's chance of each tag."""
        return np.asarray(softmax(self._saved.linear("tags", words), axis=-1))

    def marks(self, words: Floats, spans: Sequence[Span]) -> Floats:
        """Return a vector for each mark. They are in the order of their words."""
        saved = self._saved
        first, last, role = np.array(spans).T
        # A mark is known by its ends, and by the words round it: "behind the", "on".
        padded = np.pad(words, ((2, 1), (0, 0)))
        places = (first, first + 1, first + 2, last + 2, last + 3)
        ends = np.concatenate([padded[place] for place in places], axis=1)
        marks = gelu(saved.linear("mark", ends) + saved["role.weight"][role])
        # It also hears from any word: "the car, but stop a bit after it".
        offsets = (np.arange(len(words)) - first[:, None]).clip(-FARTHEST_CUE, FARTHEST_CUE)
        nearness = saved["nearness"][:, offsets + FARTHEST_CUE]
        marks = marks + saved.attention("cues", marks, words, CUE_HEADS, nearness)
        return marks + saved.lstm("neighbours", marks)

    def quality(self, name: str, marks: Floats) -> Floats:
        """Return each mark's chance of having no value of a quality, and then of each value."""
        return np.asarray(softmax(self._saved.linear(f"qualities.{name}", marks), axis=-1))

    def swaps(self, words: Floats, marks: Floats, spans: Sequence[Span]) -> Floats:
        """Return the log odds that a mark is flown after a later one."""
        saved = self._saved
        first, last, _ = np.array(spans).T
        # The mean of the words from one mark to another holds the "at" or "after" that joins them.
        sums = saved.linear("between", words).cumsum(axis=0)
        reach = (first - last[:, None]).clip(min=1).astype(np.float32)
        between = (sums[first] - sums[last][:, None]) / reach[..., None]
        numbers = np.arange(len(spans))
        apart = saved["apart.weight"][(numbers - numbers[:, None]).clip(0, FARTHEST_PAIR)]
        pairs = saved.linear("earlier", marks)[:, None] + saved.linear("later", marks) + between
        hidden = gelu(saved.linear("swap.1", gelu(pairs + apart)))
        return saved.linear("swap.3", hidden)[..., 0]
