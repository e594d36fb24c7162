"""Fits the weights that turn an object's evidence into the chance that it fits its phrase."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import expit

from citynav_bt.benchmark import SUCCESS_RADIUS_M, Episode, TrueLandmark
from citynav_bt.instruction.landmarks import landmark_phrases
from citynav_bt.perception.evidence import BIAS, CROPS, MODELS, Evidence, features_for
from citynav_bt.perception.objects import Track
from citynav_bt.training.flights import Stop

ON_IT_M = 3.0  # beyond a true landmark's radius
UNCLEAR_M = 8.0  # an object up to this much farther is neither right nor wrong
MOST_A_PHRASE = 4  # right objects: a town's hundred grey buildings teach no more than a few
# The precision of a Gaussian prior: round 0 for a new weight, or round one fitted before.
NEW_STIFFNESS = 4.0
FITTED_STIFFNESS = 25.0


@dataclass(frozen=True)
class Example:
    """What was known of an object at one stop, and whether it truly fits its phrase."""

    episode: Episode
    phrase: str
    row: int  # of the reference path
    evidence: Evidence
    fits: bool
    share: float = 1.0  # so that an object counts once, at however many stops it was known


class Labeller:
    """Gathers examples from the stops of teacher flights."""

    def __init__(self) -> None:
        self._examples: list[Example] = []
        self._flight: defaultdict[Track, list[Example]] = defaultdict(list)

    def add(self, stop: Stop) -> None:
        if any(track.known_to is not stop.objects for track in self._flight):
            self._end_flight()
        for track, fits in _labels(stop):
            if track.evidence:
                example = Example(stop.episode, track.phrase, stop.row, track.evidence, fits)
                self._flight[track].append(example)

    def examples(self) -> list[Example]:
        self._end_flight()
        return self._examples

    def _end_flight(self) -> None:
        right = Counter(track.phrase for track, times in self._flight.items() if times[-1].fits)
        for track, times in self._flight.items():
            share = MOST_A_PHRASE / max(right[track.phrase], MOST_A_PHRASE) / len(times)
            self._examples += [replace(each, share=share) for each in times]
        self._flight.clear()


def _labels(stop: Stop) -> Iterator[tuple[Track, bool]]:
    by_phrase: defaultdict[str, list[TrueLandmark]] = defaultdict(list)
    for mark in stop.episode.true_landmarks:
        by_phrase[mark.phrase.casefold()].append(mark)
    for phrase, marks in by_phrase.items():
        for track in stop.objects.tracks(phrase):
            beyond_m = min(_beyond_m(track, mark) for mark in marks)
            too_broad = track.extent.sides_m[1] > 3 * max(it.radius_m for it in marks) + UNCLEAR_M
            if beyond_m > ON_IT_M + UNCLEAR_M or _runs_on_past(track, marks):
                yield track, False
            elif beyond_m <= ON_IT_M and not too_broad:
                yield track, True
    if not by_phrase:
        yield from _labels_by_goal(stop)


def _runs_on_past(track: Track, marks: Sequence[TrueLandmark]) -> bool:
    """Tell whether most of an object is far from all true ones, as the river under a bridge is."""
    centres = [centre[:2] for mark in marks for centre in (mark.position, *mark.lookalikes)]
    reach_m = max(mark.radius_m for mark in marks) + ON_IT_M + UNCLEAR_M
    return bool(np.median(cdist(track.footprint, centres).min(axis=1)) > reach_m)


def _beyond_m(track: Track, mark: TrueLandmark) -> float:
    centres = (mark.position, *mark.lookalikes)
    return min(math.dist(track.position[:2], centre[:2]) for centre in centres) - mark.radius_m


def _labels_by_goal(stop: Stop) -> Iterator[tuple[Track, bool]]:
    """Take the best box by the path's end for the last landmark, and those elsewhere for wrong."""
    if stop.episode.reference is None:
        return
    end = stop.episode.reference[-1:, :2]
    for phrase in landmark_phrases(stop.plan)[-1:]:
        tracks = stop.objects.tracks(phrase)
        near = [it for it in tracks if it.extent.gaps_m(end)[0] <= SUCCESS_RADIUS_M]
        if near:
            yield max(near, key=lambda track: track.best_score), True
        yield from ((track, False) for track in tracks if track not in near)


def fit_sightings(examples: Sequence[Example], start: Mapping[str, float]) -> dict[str, float]:
    """Return weights that stay near `start` wherever the examples say little.

    A weight that it lacks stays near the same feature's in a simpler model, or else near 0. Only
    likely objects have their crops judged, so those alone would hardly show what rules one out.
    """
    weights = dict(start)
    simpler: dict[str, float] = {}
    for model in reversed(MODELS):
        told = [each for each in examples if set(model) <= each.evidence.keys()]
        if len({each.fits for each in told}) < 2:
            continue
        rows = [features_for(model, each.evidence) for each in told]
        names = list(rows[0])
        features = [name.partition(".")[2] for name in names]
        priors = [
            start.get(it, simpler.get(own, 0.0)) for it, own in zip(names, features, strict=True)
        ]
        fitted = _logistic(
            np.array([list(row.values()) for row in rows]),
            np.array([each.fits for each in told], dtype=np.float64),
            np.array([each.share for each in told]),
            np.array(priors),
            np.array([FITTED_STIFFNESS if name in start else NEW_STIFFNESS for name in names]),
            np.array([name.endswith(BIAS) for name in names]),
        )
        weights |= {name: round(float(it), 4) for name, it in zip(names, fitted, strict=True)}
        if CROPS not in model:
            simpler = dict(zip(features, fitted.tolist(), strict=True))
    return weights


def _logistic(
    features: NDArray[np.float64],
    fits: NDArray[np.float64],
    shares: NDArray[np.float64],
    start: NDArray[np.float64],
    stiffness: NDArray[np.float64],
    is_bias: NDArray[np.bool_],
) -> NDArray[np.float64]:
    """More of a feature is never worse, so a weight below 0 could only be a quirk of the scenes."""
    stiffness = np.where(is_bias, stiffness / 20, stiffness)

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        log_odds, moved = features @ weights, weights - start
        misfit = shares @ (np.logaddexp(0, log_odds) - fits * log_odds)
        slope = features.T @ (shares * (expit(log_odds) - fits)) + stiffness * moved
        return float(misfit + stiffness @ moved**2 / 2), slope

    bounds = [(None if free else 0, None) for free in is_bias]
    return np.asarray(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x)
