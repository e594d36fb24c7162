"""Which of the city's things a sentence's own words fit. Only the evaluator has such lists."""

import re
from dataclasses import dataclass
from functools import lru_cache

from citynav_bt.sim.city.grounds import MODELS
from citynav_bt.sim.city.kinds import VARIED_KINDS
from citynav_bt.sim.city.things import Thing

_KINDS = (
    *(kind.name for kind in VARIED_KINDS),
    *MODELS,
    *("building", "bridge", "car", "lorry", "park", "river", "road", "tree", "row of trees"),
)
_OTHER_WORDS = {
    "airplane": "aeroplane, plane, aircraft, jet, airliner",
    "building": "block, house, office, flats, tower block",
    "bus": "double decker",
    "chimney": "smokestack, stack",
    "christmas tree": "xmas tree",
    "circus tent": "tent, big top",
    "clock tower": "clock, tower",
    "ferris wheel": "wheel",
    "football pitch": "pitch, field, football, soccer",
    "helicopter": "chopper",
    "hot air balloon": "balloon",
    "lorry": "truck, lorries",
    "palm tree": "palm",
    "pond": "lake",
    "radio tower": "mast, antenna, tower",
    "road": "street, avenue",
    "row of trees": "line of trees, tree line, trees",
    "sailboat": "boat, yacht",
    "satellite dish": "dish",
    "swimming pool": "pool",
    "tennis court": "court",
    "water tower": "water tank, tower",
    "windmill": "mill",
}
_COLOURS = {
    *("beige", "black", "blue", "brick", "brown", "green", "grey"),
    *("orange", "pink", "red", "silver", "white", "yellow"),
}
_DESCRIPTION = re.compile(r" (?:by|near|nearest|next|beside|behind|with|on|at|in) .*")


@dataclass(frozen=True)
class Meaning:
    """The kinds and colours that some words allow. An empty set says nothing."""

    kinds: frozenset[str]
    colours: frozenset[str]

    def has_colour_of(self, thing: Thing) -> bool:
        """A landmark whose colour goes unnamed is taken to have the one that is given."""
        if not self.colours or (not thing.colour and thing.sort != "ordinary" and self.kinds):
            return True
        return thing.colour in self.colours or (thing.colour == "brick" and "red" in self.colours)

    def fits(self, thing: Thing) -> bool:
        return thing.kind in self.kinds and self.has_colour_of(thing)


@lru_cache(maxsize=1024)
def meaning_of(phrase: str) -> Meaning:
    """Return what a phrase names, whatever it says of size, order or neighbours."""
    words = re.findall(r"\w+", phrase.casefold().replace("gray", "grey"))
    text = _DESCRIPTION.sub("", " ".join(words))
    # The name that ends last is the head, and of those the longest: "clock tower", not "tower".
    ranks = [
        ((found.end(), len(name)), kind)
        for kind in _KINDS
        for name in (kind, *filter(None, _OTHER_WORDS.get(kind, "").split(", ")))
        for found in re.finditer(rf"\b{name}(?:e?s)?\b", text)
    ]
    best = max((rank for rank, _ in ranks), default=None)
    kinds = frozenset(kind for rank, kind in ranks if rank == best)
    return Meaning(kinds, frozenset(text.split()) & _COLOURS)
