"""A labelled sentence as words, and the variations on it that the reader trains on."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from random import Random

from citynav_bt.instruction.assembly import assemble
from citynav_bt.models.reader.marks import Mark, word_spans
from citynav_bt.training.markup import Labelled

_THINGS = ("to", "pass", "near", "avoid", "toofar", "face")
_SWAPPED = (*_THINGS, "cross", "along", "by", "height", "dist", "compass", "clock")
_IN_THE_WORDS = frozenset({"name", "nth", "ratio"})  # qualities that a mark's own words give it
_PUNCTUATION = frozenset(".,;:!?()")
_FULL_STOPS = frozenset(".!")
SWAP_CHANCE = 0.6
SPLICE_CHANCE = 0.3
SLIP_CHANCE = 0.05


@dataclass(frozen=True)
class Chunk:
    """A word of filler, or the words of a mark."""

    words: tuple[str, ...]
    role: str | None = None
    values: frozenset[str] = frozenset()
    rank: int = 0  # a mark's place in flying order

    @property
    def kind(self) -> tuple[str, frozenset[str]] | None:
        """Marks of one kind can take each other's words."""
        if self.role not in _SWAPPED:
            return None
        return ("thing" if self.role in _THINGS else self.role, self.values & _IN_THE_WORDS)


Example = tuple[Chunk, ...]


def example_of(sentence: Labelled) -> Example:
    """Return a sentence's chunks, in the order of its words."""
    ranks = {mark: rank for rank, mark in enumerate(_plainest_order(sentence))}
    starting = {mark.start: mark for mark in sentence.marks}
    chunks: list[Chunk] = []
    marked_to = 0
    for start, end in word_spans(sentence.text):
        word = sentence.text[start:end]
        if mark := starting.get(start):
            chunks.append(Chunk((word,), mark.role, mark.values, ranks[mark]))
            marked_to = mark.end
        elif start < marked_to:
            chunks[-1] = replace(chunks[-1], words=(*chunks[-1].words, word))
        else:
            chunks.append(Chunk((word,)))
    return tuple(chunks)


def _plainest_order(sentence: Labelled) -> list[Mark]:
    """Bring marks back into the words' order wherever the plan stays the same.

    Labels that differ only in such places would otherwise teach two answers to one question.
    """
    marks, plan = list(sentence.marks), assemble(sentence.text, sentence.marks)
    place = 1
    while place < len(marks):
        tried = [*marks[: place - 1], marks[place], marks[place - 1], *marks[place + 1 :]]
        if marks[place - 1].start > marks[place].start and assemble(sentence.text, tried) == plan:
            marks, place = tried, max(place - 1, 1)
        else:
            place += 1
    return marks


class Variations:
    """Makes new sentences from a set: other things in them, spliced, misspelt, unpunctuated."""

    def __init__(self, examples: Sequence[Example], rng: Random) -> None:
        self._rng = rng
        self._endings = [each[cut:] for each in examples for cut in _clean_cuts(each)]
        self._words: defaultdict[object, list[tuple[str, ...]]] = defaultdict(list)
        for chunk in (chunk for example in examples for chunk in example):
            self._words[chunk.kind].append(chunk.words)

    def of(self, example: Example) -> Example:
        rng = self._rng
        if rng.random() < SPLICE_CHANCE and (cuts := _clean_cuts(example)):
            ending = [replace(each, rank=each.rank + 1000) for each in rng.choice(self._endings)]
            example = (*example[: rng.choice(cuts)], *ending)
        recurring = _recurring(example)
        chunks = [self._reworded(chunk, may_swap=chunk not in recurring) for chunk in example]
        if rng.random() < 0.3:
            chunks = [each for each in chunks if each.role or each.words[0] not in _PUNCTUATION]
        if (draw := rng.random()) < 0.35:
            case = str.upper if draw < 0.05 else str.lower
            chunks = [replace(each, words=tuple(map(case, each.words))) for each in chunks]
        return tuple(chunks) or example

    def _reworded(self, chunk: Chunk, *, may_swap: bool) -> Chunk:
        words = chunk.words
        if may_swap and chunk.kind and self._rng.random() < SWAP_CHANCE:
            words = self._rng.choice(self._words[chunk.kind])
        return replace(chunk, words=tuple(map(self._typed, words)))

    def _typed(self, word: str) -> str:
        if len(word) < 4 or self._rng.random() >= SLIP_CHANCE:
            return word
        at = self._rng.randrange(1, len(word) - 1)
        before, letter, after = word[:at], word[at], word[at + 1 :]
        slips = (after, letter + letter + after, after[0] + letter + after[1:])
        return before + self._rng.choice(slips)


def _recurring(example: Example) -> set[Chunk]:
    """Return the things whose noun is said twice, which other words would make two things."""
    said = Counter(word.casefold() for chunk in example for word in chunk.words)
    return {it for it in example if it.role in _THINGS and said[it.words[-1].casefold()] > 1}


def _clean_cuts(example: Example) -> list[int]:
    """Return the places after a full stop at which all that came before is also flown before."""
    latest = list(accumulate((each.rank if each.role else -1 for each in example), max))
    return [
        cut
        for cut in range(1, len(example))
        if example[cut - 1].words[-1] in _FULL_STOPS
        and all(each.rank > latest[cut - 1] for each in example[cut:] if each.role)
    ]
