"""Puts the stops of directions into flying order, each visit once."""

import re
from dataclasses import dataclass, field

from citynav_bt.planning.landmarks import words
from citynav_bt.planning.landmarks.chunks import Chunk, Kind, sentences
from citynav_bt.planning.landmarks.roles import Mention, stops_in

# Each is matched against a clause's words, with noun phrases cut down to their heads.
_LATER_THAN_NEXT = re.compile(
    r"(and |but |then |just )*(before (?!that|this|then|doing so)|prior to|(on|along) way to|"
    r"en route to|(in order )?to (reach|get|find|arrive))"
)
_EARLIER_IF_TRAILING = re.compile(
    r"(but |only |just |right )*(after (?!that|this|which|it\b)|once |when |having |"
    r"as soon as |via |by way of |"
    r"(by |while )?(first )?(passing|crossing|(flying|going) (over|past|by|through|across)))"
)
_EARLIER = re.compile(
    r"\b(but first|before (that|this|then|doing so)|beforehand|(on|along) way(?! to| back)|"
    r"en route(?! to)|to get there)\b"
)
_FINAL = re.compile(
    r"\b(destination|goal|(final|last) \w+) (is|will be)\b|\bis (destination|goal)\b|"
    r"\b(end up|ultimately)\b"
)
_SUBORDINATORS = frozenset({"before", "after", "once", "when", "having", "via", "while", "prior"})


@dataclass
class _Clause:
    chunks: list[Chunk] = field(default_factory=list)
    stops: list[Mention] = field(default_factory=list)

    @property
    def text(self) -> str:
        return " ".join(chunk.head for chunk in self.chunks) + " "

    @property
    def is_subordinate(self) -> bool:
        return bool(_LATER_THAN_NEXT.match(self.text) or _EARLIER_IF_TRAILING.match(self.text))

    @property
    def is_sequel(self) -> bool:
        return self.chunks[0].head in {"and", "then"}


def stops_in_flying_order(text: str) -> list[Mention]:
    """Return the noun phrases that the directions send a drone to, past or over."""
    steps: list[list[Mention]] = []
    final: list[Mention] = []
    for sentence in sentences(text):
        clauses = _clauses(sentence)
        if _FINAL.search("".join(clause.text for clause in clauses)) and not steps and not final:
            naming = next((clause for clause in clauses if clause.stops), _Clause())
            final, naming.stops = naming.stops, []
        _add_steps(clauses, steps)
    return _without_repeats([stop for step in [*steps, final] for stop in step])


def _clauses(sentence: list[Chunk]) -> list[_Clause]:
    stops = {stop.index: stop for stop in stops_in(sentence)}
    clauses = [_Clause()]
    for index, chunk in enumerate(sentence):
        if _opens_clause(sentence, index, clauses[-1]):
            clauses.append(_Clause())
        if chunk.head != ",":
            clauses[-1].chunks.append(chunk)
        if index in stops:
            clauses[-1].stops.append(stops[index])
    return [clause for clause in clauses if clause.chunks]


def _opens_clause(sentence: list[Chunk], index: int, current: _Clause) -> bool:
    chunk = sentence[index]
    following = sentence[index + 1 : index + 3]
    if not any(earlier.kind is not Kind.OTHER for earlier in current.chunks):
        return chunk.head == "," and current.is_subordinate
    if chunk.head == ",":
        return bool(following) and following[0].kind is not Kind.NOUN
    if chunk.head in {"and", "then"}:
        # "after passing the mill and the barn" is one clause.
        return not current.is_subordinate or any(map(_is_imperative, following))
    if chunk.head in _SUBORDINATORS | {"but"}:
        return True
    if [later.head for later in sentence[index : index + 3]] == ["by", "way", "of"]:
        return True
    if chunk.head in {"by", "passing"} and current.stops:
        return chunk.head == "passing" or any(later.kind is Kind.VERB for later in following[:1])
    return _is_imperative(chunk) and sentence[index - 1].kind is Kind.NOUN


def _is_imperative(chunk: Chunk) -> bool:
    return chunk.kind is Kind.VERB and chunk.head in words.MOTION_VERBS


def _add_steps(clauses: list[_Clause], steps: list[list[Mention]]) -> None:
    """Add a sentence's stops to the steps so far, each clause's where its wording puts them."""
    deferred: list[Mention] = []
    early_at: int | None = None  # where "on the way" and "but first" put the rest of the sentence
    for index, clause in enumerate(clauses):
        leads = _leads_its_main_clause(clauses, index)
        if leads and _LATER_THAN_NEXT.match(clause.text):
            deferred += clause.stops
            continue
        if clause.chunks[0].head == "then" or "then" in clause.text.split()[:2]:
            early_at = None
            if deferred and "before" in clauses[0].text:
                steps.append(deferred)
                deferred = []
        if _EARLIER.search(clause.text) and early_at is None:
            early_at = max(len(steps) - 1, 0)
        if not clause.stops:
            continue
        if early_at is not None:
            steps.insert(early_at, clause.stops)
            early_at += 1
        elif not leads and _precedes_its_main_clause(clauses, index):
            steps.insert(len(steps) - 1, clause.stops)
        else:
            steps.append(clause.stops)
    if deferred:
        steps.append(deferred)


def _leads_its_main_clause(clauses: list[_Clause], index: int) -> bool:
    """Tell "after the mill, turn left" from "turn left after the mill"."""
    if index == 0 or clauses[index].is_sequel:
        return True
    following = clauses[index + 1 : index + 2]
    return any(_is_imperative(clause.chunks[0]) for clause in following)


def _precedes_its_main_clause(clauses: list[_Clause], index: int) -> bool:
    """Say whether a trailing clause goes before the last stop: "go to Y after passing X"."""
    if not _EARLIER_IF_TRAILING.match(clauses[index].text):
        return False
    for clause in reversed(clauses[:index]):
        if clause.stops:
            return True
        if {"it", "there"}.isdisjoint(clause.text.split()):
            return False
    return False


def _without_repeats(stops: list[Mention]) -> list[Mention]:
    kept: list[Mention] = []
    for stop in stops:
        if not kept or not _names_again(stop, kept[-1]):
            kept.append(stop)
    return kept


def _names_again(stop: Mention, last: Mention) -> bool:
    """After "the red clock tower", "the tower" is that tower, and "another tower" is not."""
    if stop.noun.determiner in {"a", "an", "another"}:
        return False
    terms = _terms(stop.noun.words + stop.detail) - {"same"}
    return terms <= _terms(last.noun.words + last.detail) | words.GENERIC_NOUNS


def _terms(phrase: tuple[str, ...]) -> set[str]:
    return {words.singular(word) for word in phrase}
