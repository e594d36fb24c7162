"""Grounding DINO reads all its phrases as one caption, and scores each box for each token."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from torch import Tensor

from citynav_bt.models.vision.boxes import Proposals, corners

MOST_TOKENS = 250  # it reads 256, and drops the rest without a word
_LONGEST_PHRASE = 100  # characters

Ask = Callable[[str], tuple[Tensor, Tensor]]  # a caption gives centred boxes, and token logits


def ground_in_groups(phrases: Sequence[str], tokenizer: Any, ask: Ask) -> Proposals:
    """Score boxes for phrases, in as many passes as their tokens need."""
    # A full stop or question mark would end a phrase early.
    texts = [phrase.replace(".", " ").replace("?", " ")[:_LONGEST_PHRASE] for phrase in phrases]
    texts = [text.removeprefix("a ") for text in texts]  # an article matches every box
    lengths = [len(tokenizer.tokenize(text)) for text in texts]
    boxes, scores = [], []
    for group in _groups(lengths):
        centred, logits = ask(" . ".join(texts[phrase] for phrase in group) + " .")
        by_token = logits.float().sigmoid().cpu().numpy()
        by_phrase = np.zeros((len(phrases), len(by_token)), dtype=np.float32)
        first = 1  # after [CLS]
        for phrase in group:
            by_phrase[phrase] = by_token[:, first : first + lengths[phrase]].max(axis=1, initial=0)
            first += lengths[phrase] + 1
        boxes.append(corners(centred.float().cpu().numpy()))
        scores.append(by_phrase)
    return Proposals(np.concatenate(boxes), np.concatenate(scores, axis=1))


def _groups(lengths: Sequence[int]) -> Iterator[list[int]]:
    group: list[int] = []
    for phrase, length in enumerate(lengths):
        if group and sum(lengths[each] + 1 for each in group) + length >= MOST_TOKENS:
            yield group
            group = []
        group.append(phrase)
    yield group
