"""Turns an object's sightings into the probability that it is what a phrase names."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from citynav_bt.geometry import Position
from citynav_bt.perception.patches import Patch

LEAST_SCORE = 0.002  # what a box that was too weak to keep counts as

# In log odds. A raw score says little, as it depends on the phrase: what counts is how far a box
# stands out from the phrase's other boxes in its view.
_PLAIN_BOX = -4.4
_A_STANDING = 1.5
_A_STANDING_ONCE_JUDGED = 0.7
_MOST_STANDING = 2.5
_A_FURTHER_SIGHTING = 0.3
_A_MISS = -0.7
_BEST_VERDICT_SHARE = 0.65  # the clearest crop has the rest: one side may be hard to tell
_SUREST_SEEN_ONCE = 0.9
_A_FAILURE_TO_FIND_AGAIN = 0.6  # a factor of the probability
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
    patch: Patch | None  # None beyond the depth sensor's range

    @cached_property
    def range_m(self) -> float:
        return math.dist(self.camera, self.position)

    @cached_property
    def standing(self) -> float:
        ratio = max(self.score, LEAST_SCORE) / max(self.weakest_score, LEAST_SCORE)
        return min(math.log(ratio), _MOST_STANDING)


@dataclass(frozen=True)
class Verdict:
    """What the embedder made of a crop."""

    log_odds: float
    crop_px: float
    heading: float | None = None  # in which the camera saw it; memory does not keep this


def chance_from_boxes(glimpses: Sequence[Glimpse], misses: int) -> float:
    """Return the probability that an object fits its phrase, by the detector alone."""
    log_odds = _PLAIN_BOX + _A_STANDING * _standing(glimpses) + _repeats(glimpses)
    return _probability(log_odds + _A_MISS * min(misses, _MOST_COUNTED))


def chance_from_crops(glimpses: Sequence[Glimpse], verdicts: Sequence[Verdict]) -> float:
    """Return the same, once the embedder has judged it. The boxes then count for less."""
    best = max(each.log_odds for each in verdicts)
    clearest = max(verdicts, key=lambda each: each.crop_px).log_odds
    log_odds = _BEST_VERDICT_SHARE * best + (1 - _BEST_VERDICT_SHARE) * clearest
    from_boxes = _A_STANDING_ONCE_JUDGED * (_standing(glimpses) - 1) if glimpses else 0.0
    return _probability(log_odds + from_boxes + _repeats(glimpses))


def chance_if_seen_once(chance: float, failures: int) -> float:
    """Allow for a wrong depth, which puts the right thing in a place where later looks fail."""
    return min(chance, _SUREST_SEEN_ONCE) * _A_FAILURE_TO_FIND_AGAIN ** min(failures, _MOST_COUNTED)


def _standing(glimpses: Sequence[Glimpse]) -> float:
    return max((each.standing for each in glimpses), default=0.0)


def _repeats(glimpses: Sequence[Glimpse]) -> float:
    return _A_FURTHER_SIGHTING * min(len(glimpses[1:]), _MOST_COUNTED)


def _probability(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2
