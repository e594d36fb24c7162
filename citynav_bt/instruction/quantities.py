"""Tables of numerals, units and compass points, and the amounts that marked words state."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import pairwise, takewhile
from typing import Literal

Unit = Literal["m", "blocks", "paces", "floors"]


def _numbered(names: str, first: int, step: int = 1) -> dict[str, float]:
    return {name: first + step * index for index, name in enumerate(names.split())}


_CARDINALS = {
    **_numbered("zero one two three four five six seven eight nine ten eleven twelve", 0),
    **_numbered("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 13),
    **_numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10),
    **{"once": 1, "single": 1, "twice": 2, "both": 2, "couple": 2, "pair": 2},
    **{"double": 2, "triple": 3, "thrice": 3, "few": 3, "several": 4},
}
_DIGITS = _numbered("zero one two three four five six seven eight nine", 0) | {"oh": 0, "niner": 9}
_ORDINALS = {
    **_numbered("first second third fourth fifth sixth seventh eighth ninth tenth", 1),
    **_numbered("eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth", 11),
    **_numbered("eighteenth nineteenth twentieth", 18),
    **_numbered("thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth", 30, 10),
}
_MULTIPLES = {"dozen": 12, "hundred": 100, "thousand": 1000}
_FRACTIONS = {
    **dict.fromkeys(("half", "halfway", "mid", "midway", "midblock", "midpoint", "middle"), 1 / 2),
    **dict.fromkeys(("centre", "center"), 1 / 2),
    **dict.fromkeys(("quarter", "quarters", "fourths"), 1 / 4),
    "thirds": 1 / 3,
}
_NUMERALS = {*_CARDINALS, *_ORDINALS, *_MULTIPLES, *_FRACTIONS}

_UNIT_NAMES: dict[str, tuple[Unit, float]] = {
    "m meter meters metre metres mtr mtrs": ("m", 1),
    "km kms k kilometer kilometers kilometre kilometres klick klicks click clicks": ("m", 1000),
    "ft foot feet '": ("m", 0.3048),
    "inch inches": ("m", 0.0254),
    "cm centimeter centimeters centimetre centimetres": ("m", 0.01),
    "yd yds yard yards": ("m", 0.9144),
    "fathom fathoms": ("m", 1.8288),
    "chain chains": ("m", 20.1168),
    "cable cables": ("m", 185.2),
    "furlong furlongs": ("m", 201.168),
    "mi mile miles": ("m", 1609.344),
    "nm nautical": ("m", 1852),
    "block blocks blk blks": ("blocks", 1),
    "step steps pace paces": ("paces", 1),
    "floor floors flr storey storeys story stories level levels": ("floors", 1),
}
_UNITS = {name: unit for names, unit in _UNIT_NAMES.items() for name in names.split()}
_TURNS_DEG = {"turn": 360, "turns": 360, "circle": 360, "rotation": 360, "revolution": 360}
_TURNS_DEG |= {"semicircle": 180, "angle": 90, "angles": 90}  # a right one
_POINTS = {"north": (1, 0), "east": (0, 1), "south": (-1, 0), "west": (0, -1)}
_INITIALS = {name[0]: way for name, way in _POINTS.items()}
_SHORT_POINTS = {"nor": (1, 0), "sou": (-1, 0)}  # nor'west

_TOKEN = re.compile(r"\d+/\d+|\d{1,3}(?:,\d{3})+(?!\d)|\d*[.,]\d+|\d+|[^\W\d]+|(?<=\d)'|%")
_ORDINAL_DIGITS = re.compile(r"\d(?:st|nd|rd|th)\b")


@dataclass(frozen=True)
class Amount:
    number: float
    unit: Unit


def amount_in(words: str, before: str = "", *, counts_too: bool = False) -> Amount | None:
    """Return a length or a height. With no number it is one unit.

    With no unit it is in the feet or yards of the amount `before` it, or else in metres.
    With `counts_too`, it may also go on counting its paces or, if it is under ten, its blocks.
    """
    number = number_in(words)
    units = [_UNITS[token] for token in _tokens(words) if token in _UNITS]
    earlier = [_UNITS[token] for token in _tokens(before) if token in _UNITS]
    if number is None and not units:
        return None
    carried = [each for each in earlier if each in (_UNITS["ft"], _UNITS["yd"])]
    counts = ("paces", "blocks") if (number or 0) < 10 else ("paces",)
    carried += [each for each in earlier if counts_too and each[0] in counts]
    unit, size = (*units, *carried, _UNITS["m"])[0]
    if size > 100 and is_ordinal(words):  # "a tenth of a mile"
        number = _share_in(words) or number
    return Amount(round((1 if number is None else number) * size, 2), unit)


def has_unit(words: str) -> bool:
    return any(token in _UNITS for token in _tokens(words))


def number_in(words: str) -> float | None:
    """Return the first number: `40`, `3rd`, `two hundred and fifty`, `one and a half`, `3/4`."""
    spoken = list(takewhile(_DIGITS.__contains__, _tokens(words)))
    if len(spoken) > 1 and _NUMERALS.isdisjoint(_tokens(words)[len(spoken) :]):
        return float("".join(f"{_DIGITS[it]:g}" for it in spoken))  # as pilots do: one five zero
    total: float | None = None
    room = math.inf  # a numeral below this still belongs to the number
    adding = False
    for before, token in pairwise(["", *_tokens(words)]):
        value = _value(token)
        if before == "point" and value is not None and value < 10:
            return (total or 0) + value / 10
        if token in _MULTIPLES:
            room = _MULTIPLES[token]
            under = (total or 0) % 1000 if room < 1000 else total or 0
            total = (total or 0) - under + (under or 1) * room
        elif token in _FRACTIONS:
            share = _FRACTIONS[token]
            if adding:  # "a mile and a half" has one whole mile
                return (total or 1) + share
            if total is None and "dozen" in _tokens(words):
                return share * _MULTIPLES["dozen"]
            return share if total is None else total * share
        elif value is not None and total is None:
            total, room = value, 10 if value >= 20 and token.isalpha() else 1
        elif value is not None and total is not None:
            if value >= room:
                if not _is_spoken_hundred(total, value, token):
                    return total
                total *= 100
            total, room = total + value, 10 if value >= 20 else 0
        adding = token == "and" or (adding and token == "a")
    return total


def fraction_in(words: str) -> float | None:
    """Return a share under 1: `halfway`, `3/4`, `a third`, `two thirds`, `80%`."""
    tokens = _tokens(words)
    ordinals = [_ORDINALS[token] for token in tokens if token in _ORDINALS]
    number = 1 / ordinals[0] if ordinals else number_in(words)
    if number is not None and {"%", "percent"} & set(tokens):
        number /= 100
    return round(number, 2) if number is not None and 0 < number < 1 else None


def ratio_in(words: str) -> float:
    """Return how many times another amount: `twice that`, `a third of it`. `The same` is 1."""
    return fraction_in(words) or number_in(words) or 1


def angle_in(words: str) -> float | None:
    """Return degrees: `45`, `ninety degrees`, `a quarter turn`, `a full circle`."""
    number = number_in(words)
    whole = next((_TURNS_DEG[token] for token in _tokens(words) if token in _TURNS_DEG), None)
    if number is None:
        return whole
    if whole and (share := _share_in(words)):
        return whole * share
    return number * (whole or 360) if number < 1 or (whole and number <= 2) else number


def hour_in(words: str) -> float | None:
    """Return a clock's hour: `4 o'clock`, `half past one`, `1:30`, `one thirty`."""
    tokens = _tokens(words)
    values = [value for token in tokens if (value := _value(token)) is not None]
    if not values:
        return None
    return values[0] + (0.5 if "half" in tokens or values[1:] == [30] else 0)


def heading_in(words: str) -> float | None:
    """Return a compass heading: `east`, `north-west`, `NNE`, `southbound`, `heading 270`."""
    tokens = _tokens(words)
    ways = [way for token in tokens for name, way in _POINTS.items() if name in token]
    ways += [_SHORT_POINTS[token] for token in tokens if token in _SHORT_POINTS]
    for token in tokens:
        if len(token) <= 3 and set(token) <= set(_INITIALS):
            ways += [_INITIALS[letter] for letter in token]
    if ways:
        north, east = (sum(axis) for axis in zip(*ways, strict=True))
        return round(math.degrees(math.atan2(east, north)) / 22.5) * 22.5 % 360
    digits = [value for token in tokens if (value := _value(token)) is not None]
    if len(digits) == 3 and max(digits) < 10:  # as pilots say it: two seven zero
        return 100 * digits[0] + 10 * digits[1] + digits[2]
    return number_in(words)


def count_in(words: str) -> tuple[int, bool]:
    """Return a count, and whether it is an ordinal. `First two` and `second one` are 2."""
    parts = words.split()
    for word, following in pairwise([*parts, ""]):
        if is_ordinal(word) and (number_in(following) or 1) == 1:
            return max(1, int(number_in(word) or 1)), True
    numerals = [word for word in parts if number_in(word)] or ["1"]
    return max(1, int(number_in(numerals[-1]) or 1)), is_ordinal(numerals[-1])


def is_numeral(word: str) -> bool:
    """Say whether a word is a number as it is spelt: `tent` is no slip for `tenth` here."""
    return word[0].isdecimal() or not _NUMERALS.isdisjoint(word.casefold().split("-")[:1])


def is_ordinal(words: str) -> bool:
    """Say whether a count is a place in a row, `third`, and not a number of things, `three`."""
    return bool(_ORDINAL_DIGITS.search(words.lower())) or any(
        token in _ORDINALS for token in _tokens(words)
    )


def _share_in(words: str) -> float | None:
    """Return the share that an ordinal names: `an eighth`, `three tenths`."""
    for before, token in pairwise(["", *_tokens(words)]):
        if _ORDINALS.get(token, 0) > 2:
            return _CARDINALS.get(before, 1) / _ORDINALS[token]
    return None


def _is_spoken_hundred(total: float, value: float, token: str) -> bool:
    return token.isalpha() and 1 <= total <= 9 and value >= 10  # one eighty


def _value(token: str) -> float | None:
    if token[0].isalpha() or token in ("'", "%", "_"):
        return _CARDINALS.get(token, _ORDINALS.get(token))
    if "/" in token:
        above, below = map(float, token.split("/"))
        return above / below if below else None
    thousands = re.fullmatch(r"\d{1,3}(?:,\d{3})+", token)
    return float(token.replace(",", "" if thousands else ".")) if token[-1].isdecimal() else None


def _tokens(words: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", words).casefold().replace("\u2044", "/")
    known = [*sorted(_NUMERALS), *_UNITS, *_POINTS]
    return [_respelt(token, known) for token in _TOKEN.findall(plain)]


def _respelt(token: str, known: Iterable[str]) -> str:
    """Return the table's word that a long word is a slip for, or the word itself."""
    if len(token) < 4 or not token.isalpha():
        return token
    alike = [word for word in known if word[0] == token[0]]
    return next(
        iter(get_close_matches(token, alike, n=1, cutoff=0.8 if len(token) > 4 else 0.85)), token
    )
