"""From the networks' scores to the likeliest marks, in their likeliest order."""

import unicodedata
from collections.abc import Iterable

import numpy as np

from citynav_bt.models.layers import Floats
from citynav_bt.models.reader.marks import QUALITIES, ROLES, Mark, word_spans
from citynav_bt.models.reader.network import ROLE_NAMES, TAGS, Span
from citynav_bt.models.reader.weights import Readers

DOUBT = 0.4  # a word that is taken for filler with less than this chance is called `odd`
_SENTENCE_ENDS = (".", "!", "?", ";")


def mark_text(readers: Readers, text: str) -> list[Mark]:
    """Return the marks of a text, in flying order."""
    spans, marks = word_spans(text), []
    if not any(_is_latin(letter) for letter in text):
        return []
    while spans:
        words = [text[start:end] for start, end in spans]
        count = _words_at_once(readers, words)
        marks += _marks(readers, words[:count], spans[:count])
        spans = spans[count:]
    return marks


def _is_latin(letter: str) -> bool:
    return unicodedata.name(letter, "").startswith("LATIN")


def _words_at_once(readers: Readers, words: list[str]) -> int:
    """Return how many words the encoder takes, in whole sentences where it cannot take all."""
    fitting = readers.encoder.words_that_fit(words)
    ends = [index + 1 for index in range(fitting) if words[index] in _SENTENCE_ENDS]
    return fitting if fitting == len(words) or not ends else ends[-1]


def _marks(readers: Readers, words: list[str], places: list[tuple[int, int]]) -> list[Mark]:
    (encoded,) = readers.encoder.encode([words])
    vectors = {member: member.words(encoded) for member in readers.members}
    scores = np.log(_mean(it.tags(vectors[it]) for it in readers.members) + 1e-9)
    tags = best_tags(scores)
    doubted = [
        Mark("odd", *place)
        for place, word, tag, filler in zip(places, words, tags, scores[:, 0], strict=True)
        if not tag and word[0].isalpha() and (filler < np.log(DOUBT) or not _is_latin(word[0]))
    ]
    spans = _spans(tags)
    if not spans:
        return doubted
    judged = {member: member.marks(vectors[member], spans) for member in readers.members}
    picks = {
        name: _mean(it.quality(name, judged[it]) for it in judged).argmax(-1) for name in QUALITIES
    }
    marks = []
    for index, (first, last, number) in enumerate(spans):
        role = ROLE_NAMES[number]
        chosen = [(name, int(picks[name][index])) for name in ROLES[role]]
        values = frozenset(QUALITIES[name][pick - 1] for name, pick in chosen if pick)
        marks.append(Mark(role, places[first][0], places[last][1], values))
    order = best_order(_mean(it.swaps(vectors[it], judged[it], spans) for it in judged))
    return [marks[index] for index in order] + doubted


def _mean(votes: Iterable[Floats]) -> Floats:
    return np.asarray(np.mean(list(votes), axis=0))


def best_tags(scores: Floats) -> list[int]:
    """Return the likeliest tags in which every mark has a first word (Viterbi's algorithm)."""
    allowed = np.zeros((TAGS, TAGS))
    for later in range(2, TAGS, 2):
        allowed[:, later] = -np.inf
        allowed[later - 1 : later + 1, later] = 0
    best = scores[0] + allowed[0]
    came_from = []
    for word in scores[1:]:
        options = best[:, None] + allowed
        came_from.append(options.argmax(axis=0))
        best = options.max(axis=0) + word
    tags = [int(best.argmax())]
    for choices in reversed(came_from):
        tags.append(int(choices[tags[-1]]))
    return tags[::-1]


def _spans(tags: list[int]) -> list[Span]:
    spans: list[Span] = []
    for word, tag in enumerate(tags):
        if tag % 2:
            spans.append((word, word, tag // 2))
        elif tag:
            spans[-1] = (spans[-1][0], word, spans[-1][2])
    return spans


def best_order(swaps: Floats) -> list[int]:
    """Return an order that no move of one run of marks improves.

    `swaps[i, j]`, for i < j, is what is gained by flying j before i.
    """
    upper = np.triu(swaps, 1)
    gains = upper - upper.T
    order = list(range(len(swaps)))
    while True:
        # Exchanging two neighbouring runs gains the sum of a block of the matrix.
        sums = np.pad(gains[np.ix_(order, order)].cumsum(0).cumsum(1), ((1, 0), (1, 0)))
        best, cuts = 1e-4, None
        for middle in range(1, len(order)):
            above = sums[middle] - sums[:middle]
            blocks = above[:, middle + 1 :] - above[:, middle, None]
            start, end = np.unravel_index(blocks.argmax(), blocks.shape)
            if blocks[start, end] > best:
                best, cuts = blocks[start, end], (int(start), middle, middle + 1 + int(end))
        if cuts is None:
            return order
        order[cuts[0] : cuts[2]] = order[cuts[1] : cuts[2]] + order[cuts[0] : cuts[1]]
