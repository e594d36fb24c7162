"""Tells the noun phrases that are stops from those that describe, locate or measure."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto

from citynav_bt.planning.landmarks import words
from citynav_bt.planning.landmarks.chunks import Chunk, Kind

# A detector reads only a short phrase, so a longer one loses its "with ...".
_MOST_WORDS = 7
_ONLY_DESCRIBES = re.compile(r"^(final|main|same)$|(ical|ular)$")
_ATTRIBUTE_LINKS = {"with", "featuring", "characterized by", "characterised by"}
_SEQUENCERS = frozenset({"then", "before", "after", "once", "when", "until", "till", "via", "but"})
_NEARNESS = frozenset({"next", "close", "closest", "nearest", "adjacent", "opposite", "near"})
_NOT_DESCRIBING = {("far", "as"), ("one", "with"), ("so", "that"), ("to", "where")} | {
    (preposition, "that") for preposition in words.PREPOSITIONS
}
_PLAIN_MODIFIERS = (
    words.OTHERNESS
    | words.ADJECTIVES
    | words.ADJECTIVE_ADVERBS
    | words.NOT_THINGS
    | {"main", "same", "final", "starting", "stopping", "few", "straight"}
)


class _Role(Enum):
    GOAL = auto()  # "to *the tower*"
    PASSED = auto()  # "over *the bridge*"
    DEED = auto()  # "do *the rounds*", or maybe "take *the ferry*": the model decides
    LOCATOR = auto()  # "the benches near *the fountain*"
    DESCRIPTION = auto()  # "a hall with *tall windows*"
    SHUNNED = auto()  # "avoid *the crane*"


_STOPS = {_Role.GOAL, _Role.PASSED, _Role.DEED}


@dataclass(frozen=True)
class Mention:
    """A noun phrase that the directions treat as somewhere to go."""

    noun: Chunk
    span: tuple[int, int]  # with what belongs to it: "stack of crates", "hall with a red roof"
    index: int  # among its sentence's chunks
    detail: tuple[str, ...] = ()  # the words of the next thing, where that describes or locates it


def stops_in(sentence: list[Chunk]) -> list[Mention]:
    """Return a sentence's stops, in the order of its words."""
    stops: list[Mention] = []
    role = _Role.DESCRIPTION if _only_describes(sentence) else None
    link: list[Chunk] = []  # all that stands between the last thing and this one
    for index, chunk in enumerate(sentence):
        if chunk.kind is not Kind.NOUN or not _names_a_thing(sentence, index):
            link.append(chunk)
            continue
        role = _role(chunk, link, role)
        if role in _STOPS:
            stops.append(Mention(chunk, chunk.span, index))
        elif stops and stops[-1].index == index - len(link) - 1 and role is not _Role.SHUNNED:
            stops[-1] = _with_detail(stops[-1], link, sentence[index : index + 3])
        link = []
    return stops


def _only_describes(sentence: list[Chunk]) -> bool:
    """Say whether a sentence adds to the one before, as "It is a tall tower" does."""
    first = sentence[0]
    return first.head in {"it", "it's", "this", "they"} or first.determiner in {"this", "these"}


def _names_a_thing(sentence: list[Chunk], index: int) -> bool:
    noun = sentence[index]
    head = words.singular(noun.head)
    is_bare = len(noun.words) == 1
    before_of = any(chunk.head == "of" for chunk in sentence[index + 1 : index + 2])
    if noun.words[-2:] in words.COMPOUNDS:
        return True
    if noun.determiner in {"your", "its"} or _is_adverb(sentence, index):
        return False
    if _is_abstract(noun) or _is_something_done(sentence, index):
        return False
    if is_bare and noun.determiner == "the" and head in words.THE_DRONE:
        return False
    if is_bare and _ONLY_DESCRIBES.search(noun.head):
        return False
    if head in words.MEASURES:
        counted = words.is_number(noun.words[0]) or noun.words[0] in {"few", "couple", "next"}
        return not counted and (not is_bare or before_of or noun.determiner == "the")
    if head in words.PARTS:
        return not is_bare and not before_of
    if head in words.VAGUE_PLACES:
        return not all(
            word in _PLAIN_MODIFIERS or words.is_number(word) for word in noun.words[:-1]
        )
    not_things = words.NOT_THINGS | words.ADJECTIVE_ADVERBS | words.ADJECTIVES - {"square", "light"}
    return not_things.isdisjoint({head, noun.head}) and not words.is_number(head)


def _is_abstract(noun: Chunk) -> bool:
    head = words.singular(noun.head)
    if head in words.THINGS_WITH_ABSTRACT_ENDINGS or not words.COLOURS.isdisjoint(noun.words):
        return False
    return head in words.ABSTRACT_NOUNS or head.endswith(words.ABSTRACT_ENDINGS)


def _is_something_done(sentence: list[Chunk], index: int) -> bool:
    """ "Make a ..." and "gain some ..." lead to no place, whatever the noun."""
    is_indefinite = sentence[index].determiner in {"a", "an", "some", "another"}
    if index == 0 or not is_indefinite:
        return False
    has_subject = index > 1 and sentence[index - 2].head in words.PRONOUNS  # "you have a ..."
    return not has_subject and words.is_form_of(sentence[index - 1].head, words.VERBS_OF_A_DEED)


def _is_adverb(sentence: list[Chunk], index: int) -> bool:
    """A bare word after "go" or "turn" says how, even where it is misspelt."""
    noun = sentence[index]
    if index == 0 or noun.determiner or len(noun.words) > 1:
        return False
    verb = sentence[index - 1].head
    return words.is_motion(verb) and not words.is_form_of(verb, words.VERBS_OF_A_PLACE)


def _role(noun: Chunk, link: list[Chunk], previous: _Role | None) -> _Role:
    if _is_shunned(link):
        return _Role.SHUNNED
    motion = _new_motion(link, previous)
    said = [chunk.head for chunk in link]
    if _describes(motion or link, follows_a_thing=previous is not None):
        return _Role.DESCRIPTION
    if motion or previous in {None, _Role.DEED} or _goes_on(link, previous):
        return _kind_of_stop(link)
    if previous is _Role.DESCRIPTION or said == ["or"]:
        return _Role.DESCRIPTION
    if said == [","] and previous is _Role.GOAL and noun.determiner in {"a", "an"}:
        return _Role.DESCRIPTION  # "to the span, a red bridge"
    if previous is not None and said and set(said) <= {",", "and"}:
        return _Role.PASSED if "," in said and previous is _Role.LOCATOR else previous
    return _Role.LOCATOR


def _kind_of_stop(link: list[Chunk]) -> _Role:
    word = link[-1].head if link else ""
    if words.is_form_of(word, words.VERBS_OF_A_DEED):
        return _Role.DEED
    if word in words.PATH_PREPOSITIONS or words.is_form_of(word, words.VERBS_OF_PASSING):
        return _Role.PASSED
    return _Role.GOAL


def _is_shunned(link: list[Chunk]) -> bool:
    """Look at the clause that ends in the noun for "do not cross", "away from" or "leave"."""
    shunned = negated = False
    for chunk in link:
        if chunk.head in words.NEGATIONS:
            negated = True
        elif chunk.head in _SEQUENCERS | {",", "and", "miss", "forget"}:
            shunned = negated = False
        elif chunk.kind is Kind.VERB:
            keeps_aside = chunk.head in {"keep", "keeping"} and chunk is link[-1]
            shunned = keeps_aside or words.is_form_of(chunk.head, words.SHUNNING_VERBS)
        elif chunk.head == "from":
            shunned = True
        elif chunk.head in words.PREPOSITIONS - {"of"} or chunk.head in {"there", "here"}:
            shunned = False
    return shunned or negated


def _new_motion(link: list[Chunk], previous: _Role | None) -> list[Chunk]:
    """Return the link from where its last new motion begins, or nothing if none does."""
    for index in reversed(range(len(link))):
        if _begins_motion(link, index, previous):
            return link[index:]
    return []


def _begins_motion(link: list[Chunk], index: int, previous: _Role | None) -> bool:
    word = link[index].head
    before = link[index - 1].head if index else ""
    if word in _SEQUENCERS or (before, word) == ("by", "way"):
        return True
    if link[index].kind is not Kind.VERB:
        return False
    is_perfect = any(chunk.head in {"having", "have", "you've"} for chunk in link[:index])
    if word in words.MOTION_VERBS or word == "followed" or (is_perfect and words.is_motion(word)):
        return True
    if word.endswith("ing"):
        # "The tower, passing the river" moves on; "the tower facing the river" does not.
        return words.is_motion(word) and word not in {"facing", "rising", "making", "looking"}
    is_imperative = not word.endswith("ed") and words.singular(word) == word
    return is_imperative and (previous is not _Role.DESCRIPTION or before in {",", "and"})


def _describes(link: list[Chunk], follows_a_thing: bool) -> bool:
    """Say whether a word such as "with" or "which" governs the noun."""
    describes = False
    for index, chunk in enumerate(link):
        before = link[index - 1] if index else None
        if before and (before.head, chunk.head) in _NOT_DESCRIBING:
            describes = False
        elif chunk.head in words.DESCRIBING_WORDS:
            describes = chunk.head != "as" or index > 0 or follows_a_thing  # not "As the mill ..."
        elif chunk.head in words.GOAL_PREPOSITIONS and before and before.kind is Kind.NOUN:
            describes = False  # "with a slight turn towards"
    return describes


def _goes_on(link: list[Chunk], previous: _Role | None) -> bool:
    """ "Over the bridge to the tower" goes on; "to the tower across the river" does not."""
    said = [chunk.head for chunk in link]
    if not said or not _NEARNESS.isdisjoint(said[-2:]):
        return False
    if any(chunk.kind is Kind.VERB for chunk in link):
        return False
    if said[-1] in words.GOAL_PREPOSITIONS - {"for"} or "far" in said[-2:]:
        return True
    is_new_leg = "," in said or "and" in said
    if previous is _Role.DESCRIPTION:
        return is_new_leg and said[-1] in words.PATH_PREPOSITIONS
    if is_new_leg:
        is_listed = set(said) <= {",", "and"}
        return not is_listed and said[-1] not in words.PLACE_PREPOSITIONS - {"at", "of"}
    return previous is _Role.PASSED and len(said) == 1 and said[0] in words.PATH_PREPOSITIONS


def _with_detail(stop: Mention, link: list[Chunk], rest: list[Chunk]) -> Mention:
    """Return the stop with the "of ..." or "with ..." that belongs to its name."""
    noun, *following = rest
    said = " ".join(chunk.head for chunk in link)
    length = len(stop.noun.words) + len(link) + bool(noun.determiner) + len(noun.words)
    runs_on = any(chunk.head == "of" or chunk.determiner == "your" for chunk in following)
    if said == "of" or (said in _ATTRIBUTE_LINKS and length <= _MOST_WORDS and not runs_on):
        return replace(stop, span=(stop.span[0], noun.span[1]), detail=noun.words)
    return replace(stop, detail=noun.words)
