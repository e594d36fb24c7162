"""Finds the thing that is meant by words which refer back: "the next one", "the first of those"."""

from collections.abc import Sequence

from citynav_bt.instruction import quantities
from citynav_bt.instruction.plan import JUNCTION, START
from citynav_bt.instruction.sources import Draft

_ONE = ("one", "ones")


def things_reached(steps: Sequence[Draft]) -> list[Draft]:
    places = [step["to"] for step in steps if "to" in step]
    return [place for place in places if place["what"] not in (JUNCTION, START)]


def counted(words: str, passed: list[Draft], reached: Sequence[Draft]) -> Draft:
    """Return the thing and the count in words that say which of its kind it is.

    In "past the first tank, to the second", the tank is taken out of what is `passed`.
    """
    place = _without_count(words)
    is_next = place.get("count", 1) == 1 and not quantities.is_ordinal(words)
    lacks_a_noun = _is_a_numeral(place["what"]) or words.split()[-1].casefold() in _ONE
    if passed and (is_next or _is_a_numeral(place["what"])):
        count = _without_count(passed[-1]["what"]).get("count", 1)
        while len(passed) > 1 and _is_a_numeral(passed[-1]["what"]):
            passed.pop()
        what = uncounted(passed.pop()["what"])
        return {"what": what, "count": max(place.get("count", 0), count + 1)}
    if reached and lacks_a_noun and (is_next or _is_a_numeral(place["what"])):
        return place | {"what": reached[-1]["what"]}
    return place


def uncounted(words: str) -> str:
    """Make "first bridge" a bridge."""
    return str(_without_count(words)["what"])


def with_a_noun(words: str, reached: Sequence[Draft]) -> str:
    """Make "the red one" the red thing that was reached, or else a red thing of the last kind."""
    *adjectives, noun = words.split()
    if not (adjectives and noun.casefold() in _ONE and reached):
        return words
    kept = [word for word in adjectives if not quantities.is_numeral(word)]
    earlier: list[str] = [place["what"] for place in reached]
    for what in reversed(earlier[:-1]):
        if kept and set(" ".join(kept).casefold().split()) <= set(what.casefold().split()):
            return what
    return " ".join([*kept, earlier[-1].split()[-1]])


def named_again(words: str, steps: Sequence[Draft]) -> Draft | None:
    """Return the thing that an ordinal counts to, or else the last that was left."""
    reached = things_reached(steps)
    count, is_ordinal = quantities.count_in(words)
    if not is_ordinal:
        moves = [step for step in steps if step["do"] == "go"]
        count = len(reached) - any(step.get("to") in reached for step in moves[-1:])
    if not 1 <= count <= len(reached):
        return None
    return {field: reached[count - 1].get(field) for field in ("what", "named")}


def _without_count(words: str) -> Draft:
    """Split `second warehouse`, `first two boats` or `pier 3` into the thing and its count."""
    numerals = [part for part in words.split() if quantities.is_numeral(part)]
    if not numerals:
        return {"what": words}
    rest = " ".join(part for part in words.split() if part not in numerals)
    return {"what": rest or words, "count": quantities.count_in(" ".join(numerals))[0]}


def _is_a_numeral(words: str) -> bool:
    return all(map(quantities.is_numeral, words.split()))
