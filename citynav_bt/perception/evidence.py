"""Turns an object's sightings into the probability that it is what a phrase names."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from citynav_bt.geometry import Position

LEAST_SCORE = 0.002  # what a view with no box counts as
USUAL_SCORE = 0.015  # of a phrase's best box in a view, until the episode shows otherwise
USUAL_WEIGHT = 3  # in views


@dataclass(frozen=True)
class Glimpse:
    """One sighting of an object, without its pixels."""

    camera: Position
    position: Position
    score: float
    best_score: float  # of the same phrase in the same view
    width_m: float
    height_m: float
    whole: bool  # the frame does not cut it off

    @property
    def range_m(self) -> float:
        return math.dist(self.camera, self.position)


@dataclass(frozen=True)
class Verdict:
    """What the embedder made of a crop."""

    margin: float  # how much better the phrase fits than its best rival, in their deviations
    crop_px: float


def chance_of_match(
    glimpses: Sequence[Glimpse],
    misses: int,
    best_scores: Sequence[float],
    verdict: Verdict | None,
    remembered: float | None,
) -> float:
    if not glimpses:
        return remembered or 0.0
    best = max(each.score for each in glimpses)
    logit = 1.2 * math.log(best / 0.06) + 0.5 * (len(glimpses) - 1) - misses
    logit += verdict.margin if verdict else 0.0
    return float(1 / (1 + np.exp(-logit)))
