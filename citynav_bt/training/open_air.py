"""Fits what lays a plan through the open air: people's habits of speech, and the clues' weights.

The fit raises the summed chance of the hypotheses that place each leg rightly. Both parts
stay near the values that they start from, since a few scenes say little of other towns.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import expit, logit, logsumexp, softmax

from citynav_bt.belief.air_search import Scale, air_search
from citynav_bt.belief.legs import Leg, legs_of
from citynav_bt.belief.roads import is_road
from citynav_bt.belief.score import Score
from citynav_bt.belief.sights import Sights
from citynav_bt.belief.stories import FEATURES
from citynav_bt.belief.whereabouts import Floats, Habits, Whereabouts, dreamer_for
from citynav_bt.benchmark import Episode
from citynav_bt.calibration import Calibration
from citynav_bt.instruction.agreement import same_phrase
from citynav_bt.instruction.plan import Plan
from citynav_bt.planning.stated import steps_due
from citynav_bt.training.flights import Stop

GOAL_SPREAD_M = 14.0
PATH_SPREAD_M = 20.0
LEAST_FIT = 1e-3  # some plans are misread
WEIGHT_STIFFNESS = 8.0  # the precisions of Gaussian priors
LEVEL_STIFFNESS = 1.0  # for the features that only say that something was seen
HABIT_STIFFNESS = 60.0  # on logarithms, and on log odds
_LEVELS = ("thing", "junction", "several", "same", "astray")
_FITTED_HABITS = (
    *("block_m", "stretch_blocks", "open_blocks", "guided_reach"),
    *("stretch_spread", "heading_spread"),
)
_FITTED_CHANCES = ("astray", "astray_untold", "astray_unguided")


@dataclass(frozen=True, eq=False)
class Stories:
    """Stories drawn at one stop."""

    features: Floats  # summed over each story's legs
    fits: Floats  # the log of how right each story (column) is about each leg


def stories_at(stop: Stop, calibration: Calibration) -> Stories | None:
    """Return the belief's stories at a stop of a teacher flight, if its plan has a leg."""
    episode, legs = stop.episode, legs_of(stop.plan, is_road)
    if not legs or episode.reference is None:
        return None
    score = Score(calibration, Sights(stop.objects, stop.streets), legs)
    told = air_search(episode.start, score, Scale(), 0).stories().told
    ends, fits = _true_ends(episode, legs, stop.plan), []
    for number, leg in enumerate(told):
        if number in ends:
            gaps_m = cdist([ends[number]], leg.things)[0], cdist([ends[number]], leg.spots)[0]
            errors = np.minimum(*gaps_m) / GOAL_SPREAD_M
        else:
            errors = cdist(episode.reference[:, :2], leg.spots).min(axis=0) / PATH_SPREAD_M
        fits.append(np.logaddexp(-(errors**2) / 2, math.log(LEAST_FIT)))
    return Stories(np.sum([leg.features for leg in told], axis=0), np.array(fits))


def fit_weights(cases: Sequence[Stories], start: Mapping[str, float]) -> dict[str, float]:
    """Return the weights under which the stories that were drawn by `start` fit best."""
    stiffness = np.array(
        [LEVEL_STIFFNESS if it in _LEVELS else WEIGHT_STIFFNESS for it in FEATURES]
    )
    is_free = np.array([name != "course" for name in FEATURES])  # it sets the scale of the rest

    def loss(change: Floats) -> tuple[float, Floats]:
        total, slope = stiffness @ change**2 / 2, stiffness * change
        for case in cases:
            scores = case.features @ change
            total += logsumexp(scores) - logsumexp(scores + case.fits, axis=1).mean()
            right = softmax(scores + case.fits, axis=1).mean(axis=0)
            slope = slope + (softmax(scores) - right) @ case.features
        return float(total), slope * is_free

    changes = minimize(loss, np.zeros(len(FEATURES)), jac=True, method="L-BFGS-B").x
    return {name: round(start[name] + it, 3) for name, it in zip(FEATURES, changes, strict=True)}


def fit_habits(
    flights: Iterable[tuple[Episode, Plan]], start: Mapping[str, float]
) -> dict[str, float]:
    """Return the habits under which plans alone lead nearest to their landmarks and goals."""
    cases = [(episode, legs_of(plan, is_road), plan) for episode, plan in flights]
    ends = [_true_ends(*case) for case in cases]

    def habits_by(change: Floats) -> Habits:
        changes = dict(zip((*_FITTED_HABITS, *_FITTED_CHANCES), change.tolist(), strict=True))
        values = {name: start[name] * math.exp(changes[name]) for name in _FITTED_HABITS}
        values |= {name: expit(logit(start[name]) + changes[name]) for name in _FITTED_CHANCES}
        return Habits(**{**start, **values})

    def loss(change: Floats) -> float:
        pairs = zip(cases, ends, strict=True)
        fits = (_fit_of(habits_by(change), case[0], case[1], spots) for case, spots in pairs)
        return float(HABIT_STIFFNESS * change @ change / 2 - sum(fits))

    size = len(_FITTED_HABITS) + len(_FITTED_CHANCES)
    options = {"eps": 0.05, "maxiter": 6}  # a wide step, since the loss is a sample's
    best = minimize(loss, np.zeros(size), method="L-BFGS-B", options=options).x
    return {name: round(float(value), 3) for name, value in asdict(habits_by(best)).items()}


def _ends_at_its_last_leg(plan: Plan, legs: Sequence[Leg]) -> bool:
    return all(step.do != "go" for step in steps_due(plan, legs, len(legs)))


def _true_ends(episode: Episode, legs: Sequence[Leg], plan: Plan) -> dict[int, Floats]:
    """Return where some legs are known to end: at true landmarks, or else at the goal."""
    ends, truths = {}, list(episode.true_landmarks)
    for number, leg in enumerate(legs):
        named = [it for it in truths if leg.is_a_thing and same_phrase(it.phrase, leg.place.what)]
        if named:
            ends[number] = np.array(named[0].position[:2])
            truths.remove(named[0])
    if legs and episode.goal is not None and _ends_at_its_last_leg(plan, legs):
        ends.setdefault(len(legs) - 1, np.array(episode.goal[:2]))
    return ends


def _fit_of(
    habits: Habits, episode: Episode, legs: Sequence[Leg], ends: dict[int, Floats]
) -> float:
    """Return the log density of the known ends, each given the one before."""
    dreamer = dreamer_for(legs, episode.start, habits, 0)
    here, total = Whereabouts.at(episode.start, dreamer.stories), 0.0
    for number, leg in enumerate(legs[: max(ends, default=-1) + 1]):
        courses = dreamer.courses(here, leg, legs[number - 1] if number else None)
        here = Whereabouts(courses.ends, courses.headings, leg.aim == "junction")
        if number in ends:
            gaps = np.linalg.norm(courses.ends - ends[number], axis=1) / GOAL_SPREAD_M
            weights = (1 + gaps**2 / 3) ** -2.5
            total += math.log(weights.mean() + LEAST_FIT)
            heading = np.angle(weights @ np.exp(1j * courses.headings))
            places = np.broadcast_to(ends[number], courses.ends.shape)
            here = Whereabouts(places, np.full(len(places), heading))
    return total
