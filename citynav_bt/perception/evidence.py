"""Turns an object's sightings into the probability that it is what a phrase names."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from citynav_bt.geometry import Position

LEAST_SCORE = 0.002  # what a box that was too weak to keep counts as

# In log odds. A raw score says little, as it depends on the phrase: what counts is how far a box
# stands out from the phrase's other boxes in its view.
_PLAIN_BOX = -2.6
_A_STANDING = 1.5
_A_STANDING_ONCE_JUDGED = 0.7
_MOST_STANDING = 2.5
_A_FURTHER_SIGHTING = 0.4
_A_MISS = -0.7
_MOST_COUNTED = 3  # sightings or misses: a detector repeats its own mistakes


@dataclass(frozen=True)
class Glimpse:
    """One sighting of an object, without its pixels."""

    camera: Position
    position: Position
    score: float
    weakest_score: float  # of the boxes kept for the same phrase in the same view
    width_m: float
    whole: bool  # the frame does not cut it off

    @property
    def range_m(self) -> float:
        return math.dist(self.camera, self.position)

    @property
    def standing(self) -> float:
        ratio = max(self.score, LEAST_SCORE) / max(self.weakest_score, LEAST_SCORE)
        return min(math.log(ratio), _MOST_STANDING)


@dataclass(frozen=True)
class Verdict:
    """What the embedder made of a crop."""

    log_odds: float
    crop_px: float


def chance_of_match(glimpses: Sequence[Glimpse], misses: int, verdict: Verdict | None) -> float:
    """Return the probability that an object fits its phrase, from its boxes and its crop."""
    standing = max((each.standing for each in glimpses), default=0.0)
    if verdict is None:
        log_odds = _PLAIN_BOX + _A_STANDING * standing
    else:
        log_odds = verdict.log_odds + _A_STANDING_ONCE_JUDGED * (standing - 0.5)
    log_odds += _A_FURTHER_SIGHTING * min(max(len(glimpses) - 1, 0), _MOST_COUNTED)
    log_odds += _A_MISS * min(misses, _MOST_COUNTED)
    return (1 + math.tanh(log_odds / 2)) / 2
