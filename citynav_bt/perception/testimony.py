"""What a language model has said of one object, as evidence."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

# Against an answer, the detector and the embedder count as no surer than this, either way.
# Their mistakes are confident ones, which no number of answers could otherwise undo.
SUREST = 0.9


def weight_of(reliability: float) -> float:
    """Return the log likelihood ratio of an answer that is right so often."""
    return math.log(reliability / (1 - reliability))


@dataclass
class Testimony:
    """Log likelihood ratios: that it fits its phrase, and that it is the one meant of its like."""

    fits: list[float] = field(default_factory=list)  # one for each answer, the latest last
    meant: dict[int, float] = field(default_factory=lambda: defaultdict(float))  # by landmark

    def revised(self, chance: float) -> float:
        """Return the chance that it fits its phrase, given that from all other evidence."""
        said = math.fsum(self.fits)
        if not said:
            return chance
        prior = max(chance, 1 - SUREST) if said > 0 else min(chance, SUREST)
        ratio = math.exp(min(said, 30))
        return prior * ratio / (prior * ratio + 1 - prior)

    def join(self, other: "Testimony") -> None:
        """Take in what was said of another part of the same object."""
        self.fits += other.fits
        for landmark, weight in other.meant.items():
            self.meant[landmark] += weight
