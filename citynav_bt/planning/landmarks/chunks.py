"""Cuts English directions into noun phrases, verbs and function words, with no parser."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from citynav_bt.planning.landmarks import words

# A hyphen joins words even with spaces round it, as tokenised data sets have it: "high - rise".
_TOKEN = re.compile(
    r"\d+\.\d+|\w+(?:(?:['\u2019-]| - (?!(?:the|then|an?|and|it)\b))\w+)*|[.,;:!?\n(\u2013\u2014>-]"
)
_FULL_STOPS = frozenset(".;!?\n")
_FUNCTION_WORDS = (
    words.DETERMINERS
    | words.PREPOSITIONS
    | words.PRONOUNS
    | words.CONJUNCTIONS
    | words.ADVERBS
    | words.STATE_VERBS
    | words.NEGATIONS
    | words.DESCRIBING_WORDS
)
_CLAUSE_OPENERS = frozenset({",", "and", "then", "but", "please", "now", "first", "finally"})


class Kind(Enum):
    NOUN = auto()
    VERB = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Chunk:
    """A noun phrase without its determiner, or any one other word or comma."""

    kind: Kind
    words: tuple[str, ...]  # in lower case
    span: tuple[int, int]
    determiner: str = ""

    @property
    def head(self) -> str:
        return self.words[-1]


def sentences(text: str) -> list[list[Chunk]]:
    """Return the chunks of each sentence."""
    tokens: list[list[Chunk]] = [[]]
    for match in _TOKEN.finditer(text):
        word = match[0].lower().replace("\u2019", "'").replace(" - ", "-")
        if word in _FULL_STOPS:
            tokens.append([])
        else:
            tokens[-1].append(
                Chunk(Kind.OTHER, (word if word[0].isalnum() else ",",), match.span())
            )
    return [_Sentence(sentence).chunks() for sentence in tokens if sentence]


class _Sentence:
    def __init__(self, tokens: list[Chunk]) -> None:
        self._tokens = tokens

    def chunks(self) -> list[Chunk]:
        chunks = []
        index = 0
        while index < len(self._tokens):
            first = index + 1 if self._is_determiner(index) else index
            if first > index or self._opens_bare_phrase(index):
                end = self._phrase_end(first)
                chunks.append(self._phrase(index, first, end))
                index = end
            else:
                token = self._tokens[index]
                kind = Kind.VERB if self._is_verb(index) else Kind.OTHER
                chunks.append(Chunk(kind, token.words, token.span))
                index += 1
        return chunks

    def _word(self, index: int) -> str:
        return self._tokens[index].head if 0 <= index < len(self._tokens) else ""

    def _phrase(self, start: int, first: int, end: int) -> Chunk:
        phrase = tuple(self._word(index) for index in range(first, end))
        span = (self._tokens[first].span[0], self._tokens[end - 1].span[1])
        return Chunk(Kind.NOUN, phrase, span, self._word(start) if start < first else "")

    def _is_determiner(self, index: int) -> bool:
        word, following = self._word(index), self._word(index + 1)
        if word not in words.DETERMINERS or following in {"", ","} | words.DETERMINERS:
            return False
        if word in {"a", "an", "the", "your"}:
            return True
        if word == "that" and self._word(index - 1) not in {""} | words.PREPOSITIONS:
            return words.is_motion(self._word(index - 1))  # otherwise it opens a relative clause
        return self._is_content(index + 1) or following in words.ADJECTIVES

    def _is_content(self, index: int) -> bool:
        """Say whether a word can only be a noun, an adjective or a verb unknown to us."""
        word = self._word(index)
        return not (
            word in {"", ","}
            or word in _FUNCTION_WORDS
            or word in words.ADJECTIVE_ADVERBS
            or (word.endswith("ly") and len(word) > 5)
            or words.is_motion(word)
            or words.is_form_of(word, words.SHUNNING_VERBS)
        )

    def _is_verb(self, index: int) -> bool:
        word = self._word(index)
        if word == "left":
            return self._word(index - 1) in {"have", "you've", "having"}
        if words.is_motion(word) or words.is_form_of(word, words.SHUNNING_VERBS):
            return True
        return self._is_content(index) and self._is_unknown_verb(index)

    def _is_unknown_verb(self, index: int) -> bool:
        """An imperative opens its clause, and a participle has no noun after it."""
        word, before = self._word(index), self._word(index - 1)
        if word in words.ADJECTIVES | words.VERB_LIKE_NOUNS or words.is_number(word):
            return False
        if self._word(index + 1) in words.DETERMINERS and before not in words.PREPOSITIONS:
            return not self._precedes_a_complement(index)
        if before in {"which", "it", "you"}:
            return True
        if self._is_content(index + 1):
            return False
        if word.endswith(("ing", "ed")) and len(word) > 5:
            return True
        opens_clause = before in _CLAUSE_OPENERS or before.endswith("ly") or not before
        return opens_clause and self._word(index + 1) not in {"", ",", "and", "then"}

    def _precedes_a_complement(self, index: int) -> bool:
        """In "consider the fire station your goal", "station" ends the object and is no verb."""
        opener = index - 1
        while self._is_content(opener) or self._word(opener) in words.ADJECTIVES:
            opener -= 1
        is_definite = self._word(opener) in {"the", "this", "that"}
        return is_definite and words.is_form_of(self._word(opener - 1), words.VERBS_OF_NAMING)

    def _opens_bare_phrase(self, index: int) -> bool:
        word = self._word(index)
        if (word, self._word(index + 1)) in words.COMPOUNDS:
            return True
        if word in words.ADJECTIVES and self._is_content(index + 1):
            return self._word(index - 1) in words.PREPOSITIONS or self._is_content(index)
        return self._is_content(index) and not self._is_verb(index)

    def _phrase_end(self, first: int) -> int:
        end = first + 1
        while self._continues_phrase(end):
            end += 1
        return end

    def _continues_phrase(self, index: int) -> bool:
        word, before = self._word(index), self._word(index - 1)
        if (before, word) in words.COMPOUNDS or (word, self._word(index + 1)) in words.COMPOUNDS:
            return True
        if word in {",", "and", "or", "to"}:
            return self._is_modifier(index - 1) and self._opens_modifiers(index + 1)
        if before in {",", "and", "or", "to"}:
            return True
        if before in words.ADJECTIVES or before in {"very", "next", "first", "last"}:
            return bool(word) and (word not in _FUNCTION_WORDS or word in {"round", "one"})
        if word in words.ADJECTIVES:
            return self._is_content(index) or self._is_content(index + 1)
        return self._is_content(index) and not self._is_unknown_verb(index)

    def _is_modifier(self, index: int) -> bool:
        word = self._word(index)
        if word in words.ADJECTIVES or word.rpartition("-")[2] in words.ADJECTIVES:
            return True
        return len(word) > 4 and word.endswith(("ed", "ish", "ous", "ful", "ern", "cial", "ive"))

    def _opens_modifiers(self, index: int) -> bool:
        """After "tall and" comes "narrow tower"; after "square and" comes "turn left"."""
        word = self._word(index)
        if word in words.ADJECTIVES:
            return self._word(index + 1) not in words.DETERMINERS
        return self._is_content(index) and not self._is_verb(index)
