"""Turns what is known of an object into the odds that it is what a phrase names.

Each source of evidence gives a few named features, of which more is always better. There is a
linear model for each set of sources that can occur, and `citynav train calibration` fits them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from citynav_bt.calibration import Weights, read_calibration
from citynav_bt.geometry import Position
from citynav_bt.models.roles import Rivalry
from citynav_bt.perception.extent import Extent, resemblance
from citynav_bt.perception.paint import colours_named
from citynav_bt.perception.patches import Patch

Features = dict[str, float]
Evidence = dict[str, Features]  # by source

SIGHTING = "sighting"  # the part of a calibration that holds the weights
BOXES, RIVALS, CROPS = "boxes", "rivals", "crops"
MODELS = (  # the fullest first
    (BOXES, RIVALS, CROPS),
    (BOXES, CROPS),
    (BOXES, RIVALS),
    (BOXES,),
    (CROPS,),
)
BIAS = "bias"
_OF_AN_OBJECT = ("build", "stands", "lies", "kin")  # which a crop that belongs to no object lacks

LEAST_SCORE = 0.002  # what a box that was too weak to keep counts as
_USUAL_LOG_SCORE = -4.0
_MOST_STANDING = 3.0
_MOST_BEHIND = 4.0
_MOST_COUNTED = 3  # misses, or finds: a detector repeats its own mistakes
_WELL_PAINTED = 0.45  # of a thing's pixels: the rest may be windows, a roof or shade
# Scales, so that the fit, which sees few such objects, need not find large weights.
_KIN, _WRONG_LIE = 3.0, 3.0
_SPECKS, _TRACES = 0.04, 0.15
_NOTICED_M, _BOUNDED_M = 18.0, 130.0
_SUREST_SEEN_ONCE = 0.9
_A_FAILURE_TO_FIND_AGAIN = 0.6  # a factor of the probability


@dataclass(frozen=True)
class Glimpse:
    """One sighting of an object, without its pixels."""

    camera: Position
    position: Position
    score: float
    weakest_score: float  # of the boxes kept for the same phrase in the same view
    rivalry: Rivalry | None
    width_m: float
    patch: Patch | None  # None beyond the depth sensor's range
    off_colour: bool = False  # it shows next to none of the colour that its phrase names

    @cached_property
    def range_m(self) -> float:
        return math.dist(self.camera, self.position)


@dataclass(frozen=True)
class Verdict:
    """What the embedder made of a crop."""

    features: Features
    tallness: float  # of what the phrase names, from -1 for flat to 1
    flatness: float  # from -1 for what stands to 1 for a part of the ground
    crop_px: float
    heading: float  # in which the camera saw it


def of_boxes(
    glimpses: Sequence[Glimpse], extent: Extent, misses: int, usual_score: float
) -> Features:
    """`usual_score` is that of the phrase's weakest box in a usual view of the episode."""

    def standing(glimpse: Glimpse) -> float:
        # In a view of several true things, even the weakest box is a good one.
        plain_score = min(glimpse.weakest_score, usual_score)
        return _log(glimpse.score) - _log(plain_score)

    return {
        "score": max(_log(each.score) for each in glimpses) - _USUAL_LOG_SCORE,
        "standing": min(max(map(standing, glimpses)), _MOST_STANDING),
        "never_missed": math.log((len(glimpses) + 0.5) / (len(glimpses) + misses + 0.5)),
        "found_again": math.log(min(len(glimpses), _MOST_COUNTED) / 2),
        "conspicuous": _conspicuousness(extent),
    }


def of_paint(glimpses: Sequence[Glimpse], phrase: str) -> Features:
    """Compare an object's pixels with the colours that its phrase names, and with the town's."""
    named = colours_named(phrase)
    patches = [each.patch for each in glimpses if each.patch]
    if not (named and patches):
        return {"painted": 0.0, "stands_out": 0.0}
    scores = [max(each.score, LEAST_SCORE) for each in glimpses if each.patch]
    share = fmean([each.paint.of(named) for each in patches], scores)
    usual = fmean([each.usual_paint.of(named) for each in patches], scores)
    return {
        "painted": math.log(min((share + _SPECKS) / _WELL_PAINTED, 1)),
        "stands_out": min(max(math.log((share + _SPECKS) / (usual + _SPECKS)), 0), 2) - 1,
    }


def is_off_colour(patch: Patch | None, phrase: str) -> bool:
    """Tell whether a sighting shows next to none of the colour that a phrase names."""
    named = colours_named(phrase)
    return bool(named and patch and patch.paint.of(named) < _TRACES)


def mean_rivalry(glimpses: Sequence[Glimpse]) -> Rivalry | None:
    """Return the rivalry of an object's boxes, in which the better ones count for more."""
    rivalries = [each.rivalry for each in glimpses if each.rivalry]
    if not rivalries:
        return None
    scores = [max(each.score, LEAST_SCORE) for each in glimpses if each.rivalry]
    return Rivalry(
        over_best=fmean([min(each.over_best, 0.0) for each in rivalries], scores),
        over_most=fmean([each.over_most for each in rivalries], scores),
    )


def of_rivals(own: Rivalry, best_lead: float) -> Features:
    """`best_lead` is the highest among the phrase's objects. Equals lose nothing by it."""
    return {"unbeaten": own.over_best, "near_best": max(own.over_most - best_lead, -_MOST_BEHIND)}


def of_crops(verdicts: Sequence[Verdict], extent: Extent, surer: Sequence[Extent] = ()) -> Features:
    """The best crop counts as much as the clearest, since one side may be hard to tell.

    `surer` are the objects that fit the phrase well, and better than this one does.
    """
    best = max(verdicts, key=lambda each: each.features["fit"])
    clearest = max(verdicts, key=lambda each: each.crop_px)
    features = {name: (it + clearest.features[name]) / 2 for name, it in best.features.items()}
    # A crop of a bridge is as good when its mask has slipped to the river, and so the reverse.
    return features | {
        "build": best.tallness * _slenderness(extent),
        "stands": _WRONG_LIE * min(best.flatness, 0.0) * extent.flat,
        "lies": -max(best.flatness, 0.0) * (extent.is_measured and not extent.flat),
        "kin": _KIN * max((resemblance(extent, each) for each in surer), default=0.0),
    }


def _log(score: float) -> float:
    return math.log(max(score, LEAST_SCORE))


def _conspicuousness(extent: Extent) -> float:
    """People steer by what is large enough to notice, and is not the whole countryside."""
    if not extent.is_measured:
        return 0.0
    length_m, breadth_m = extent.sides_m
    shares = (max(extent.height_m, length_m) / _NOTICED_M, _BOUNDED_M / (breadth_m + 1))
    return math.log(max(min(*shares, 1), 0.2))


def _slenderness(extent: Extent) -> float:
    """Return 0 for a thing a little wider than it is tall, less for flatter and more for taller."""
    if not extent.is_measured:
        return 0.0
    return min(max(extent.slenderness + 0.5, -2), 2)


def features_for(model: Sequence[str], evidence: Evidence) -> Features:
    """Return the features that a model weighs, under the names of their weights."""
    named = {name: value for source in model for name, value in evidence[source].items()}
    if BOXES not in model:
        named = {name: it for name, it in named.items() if name not in _OF_AN_OBJECT}
    prefix = "+".join(model)
    return {f"{prefix}.{name}": value for name, value in {BIAS: 1.0, **named}.items()}


def log_odds(evidence: Evidence, weights: Weights) -> float:
    """Weigh some evidence by the fullest model that it can feed."""
    model = next(each for each in MODELS if set(each) <= evidence.keys())
    return sum(weights[name] * value for name, value in features_for(model, evidence).items())


def probability(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def chance_if_seen_once(chance: float, failures: int) -> float:
    """Allow for a wrong depth, which puts the right thing in a place where later looks fail."""
    return min(chance, _SUREST_SEEN_ONCE) * _A_FAILURE_TO_FIND_AGAIN ** min(failures, _MOST_COUNTED)


def shipped_weights() -> Weights:
    return read_calibration().named[SIGHTING]
