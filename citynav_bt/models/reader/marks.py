"""What the trained reader says of a sentence: which words play which part, in flying order."""

import re
from dataclasses import dataclass

# A decimal, a fraction and a hyphenated word are each one word, and so is a punctuation mark.
_WORD = re.compile(r"\w+(?:(?:['\u2019-]|(?<=\d)[.,/](?=\d))\w+)*|[^\s\ufeff\u200b]")

# Each quality takes at most one of its values.
QUALITIES: dict[str, tuple[str, ...]] = {
    "side": ("left", "right", "north", "east", "south", "west"),
    "relation": (
        *("before", "beyond", "front", "behind", "beside", "over"),
        *("on", "under", "between", "opposite", "around", "left_of", "right_of"),
    ),
    "pick": (
        *("tallest", "lowest", "largest", "smallest"),
        *("nearest", "farthest", "leftmost", "rightmost"),
    ),
    "name": ("name",),
    "nth": ("nth",),
    "size": ("slight", "sharp"),
    "t": ("t",),
    "until": ("until",),
    "slide": ("slide",),
    "ratio": ("ratio",),
}

_OF_A_THING = ("side", "name")

# The parts that words can play, each with the qualities that it can have.
ROLES: dict[str, tuple[str, ...]] = {
    "up": (),
    "down": (),
    "by": ("ratio",),
    "height": (),
    "level": (),
    "land": (),
    "left": ("size", "slide"),
    "right": ("size", "slide"),
    "back": ("slide",),
    "angle": (),
    "clock": (),
    "compass": (),
    "face": (),
    "times": (),
    "go": (),
    "dist": ("until", "ratio"),
    "part": (),
    "gap": (),
    "along": (),
    "end": (),
    "junction": ("relation", "t"),
    "light": ("relation", "t"),
    "start": (),
    "to": (*_OF_A_THING, "relation", "nth", "pick"),
    "which": (),
    "again": (),
    "pass": _OF_A_THING,
    "cross": ("name",),
    "near": _OF_A_THING,
    "avoid": ("name",),
    "toofar": _OF_A_THING,
    "odd": (),
}


@dataclass(frozen=True)
class Mark:
    """Some words of a sentence, and the part that they play."""

    role: str
    start: int  # in characters
    end: int
    values: frozenset[str] = frozenset()

    def value(self, quality: str) -> str | None:
        return next((value for value in QUALITIES[quality] if value in self.values), None)


def word_spans(text: str) -> list[tuple[int, int]]:
    """Return where each word begins and ends."""
    return [match.span() for match in _WORD.finditer(text)]
