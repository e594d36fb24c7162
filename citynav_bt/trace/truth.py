"""Sets what an agent believed beside what its episode knows to be true."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from citynav_bt.benchmark import Episode, TrueLandmark
from citynav_bt.geometry import Position, ground_distance
from citynav_bt.trace.choices import Choice, last_laid
from citynav_bt.trace.format import Trace

PLACED_WITHIN_M = 15.0  # of an object's footprint
RIVAL_SHOWN_FROM = 0.03  # a less likely route may run off the map


def meant_by(trace: Trace, truths: Sequence[TrueLandmark]) -> dict[int, TrueLandmark]:
    """Return the true landmark behind each of the agent's that has one, most alike first."""
    pairs = [
        (_likeness(landmark.phrase, truth.phrase), index, place)
        for index, landmark in enumerate(trace.landmarks)
        for place, truth in enumerate(truths)
        if landmark.sought
    ]
    places: dict[int, int] = {}
    for likeness, index, place in sorted(pairs, key=lambda pair: -pair[0]):
        if likeness and index not in places and place not in places.values():
            places[index] = place
    return {index: truths[place] for index, place in places.items()}


def is_on(position: Position, truth: TrueLandmark, centre: Position | None = None) -> bool:
    """Tell whether a place is on a landmark, or on its like at another centre."""
    return ground_distance(position, centre or truth.position) <= truth.radius_m + PLACED_WITHIN_M


def gaps_m(places: ArrayLike, path: ArrayLike) -> NDArray[np.float64]:
    """Return how far over the ground each place is from a path."""
    spots = np.asarray(path)[:, :2]
    line = shapely.linestrings(np.vstack([spots[:1], spots]))
    return np.asarray(shapely.distance(shapely.points(np.atleast_2d(places)[:, :2]), line))


def ends_plan(trace: Trace, landmark: int) -> bool:
    """Tell whether a landmark is the last, with no return or stated stretch after it."""
    step = trace.landmarks[landmark].step
    later = trace.plan.steps[step + 1 :] if trace.plan and step is not None else ()
    return landmark == len(trace.landmarks) - 1 and all(each.get("do") != "go" for each in later)


def astray(episode: Episode, trace: Trace, landmark: int, choice: Choice) -> tuple[float, str]:
    """Return how far a landmark's spot is from where it should be, and that in words.

    A course tells which junction is meant. Otherwise any place on the reference path will do,
    but for the goal.
    """
    assert episode.reference is not None
    count = len(trace.landmarks)
    zones = [*episode.course.passing, episode.course.goal] if episode.course else []
    has_a_zone_each = zones and len(zones) == count + (not ends_plan(trace, count - 1))
    path: ArrayLike
    if has_a_zone_each and not trace.landmarks[landmark].sought:
        path, name = zones[landmark].outline, zones[landmark].name
    elif ends_plan(trace, landmark):
        path, name = episode.reference[-1:], "the goal"
    else:
        path, name = episode.reference, "the reference path"
    gap_m = float(gaps_m(choice.spot or choice.position, path)[0])
    return gap_m, f"{gap_m:.0f} m from {name}"


def places_of(episode: Episode, flown: ArrayLike, trace: Trace | None) -> NDArray[np.float64]:
    """Return x and y of all that a map of a flight should hold."""
    paths = [np.asarray(flown)]
    if episode.reference is not None:
        paths.append(episode.reference)
    paths += [np.array([landmark.position]) for landmark in episode.true_landmarks]
    # Earlier hypotheses run far into streets that were never seen.
    if trace and (laid := last_laid(trace)) is not None:
        decision = trace.decisions[laid]
        likely = [each for each in decision.hypotheses[1:] if each.chance >= RIVAL_SHOWN_FROM]
        routes = (*decision.hypotheses[:1], *likely)
        paths += [np.array(each.path) for route in routes for each in route.placements]
    return np.concatenate([path[:, :2] for path in paths])


@lru_cache(maxsize=4096)
def _likeness(phrase: str, true_phrase: str) -> float:
    """Return the share of their words in common, or 0 if they have only a describing word."""
    words, true_words = (re.findall(r"\w+", text.casefold()) for text in (phrase, true_phrase))
    common = set(words) & set(true_words)
    if not common & {*words[-1:], *true_words[-1:]}:
        return 0.0
    return len(common) / len({*words, *true_words})
