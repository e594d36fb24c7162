"""Where to fly next along the streets seen so far: to a look that is worth it, or to the stop."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from citynav_bt.belief.guesses import Belief
from citynav_bt.belief.hypothesis import Hypothesis, Spot
from citynav_bt.belief.partial_map import StreetBelief
from citynav_bt.geometry import Pose
from citynav_bt.memory.streets import SPACING_M, Floats, PartialMap

STRAIGHT_WITHIN_M = 1.5
AT_A_JUNCTION_M = 14.0  # a look from further off may miss an arm
TRIED_M = 8.0


@dataclass(frozen=True)
class StreetLeg:
    line: Floats  # the spots to fly through
    chance: float  # that the plan's route comes by its end, or for the last leg that it ends there
    is_last: bool


@dataclass(frozen=True, kw_only=True)
class LookOptions:
    min_chance: float = 0.1  # of the route's coming by a place, for a look there
    doubling_m: float = 10.0  # a look this far off is worth half of one right here
    range_m: float = np.inf  # what is left to fly, the way back to the stop included


def next_leg(belief: StreetBelief, here: Spot, tried: Floats, options: LookOptions) -> StreetLeg:
    """Return the way to the unread place that the route likeliest passes, for what it costs.

    With none worth a look, return the way to the best stop. Places once `tried` are left alone.
    """
    streets = belief.streets
    spots = streets.positions[: streets.real, :2]
    is_real = (streets.edges < streets.real).all(axis=1)
    lengths_m = streets.lengths_m[is_real] + 1e-6
    links = coo_array((lengths_m, tuple(streets.edges[is_real].T)), shape=(len(spots),) * 2)
    ends = cdist([here, belief.stop.end], spots).argmin(axis=1)
    (away_m, back_m), (previous, _) = dijkstra(links, False, ends, return_predecessors=True)

    tried_m = cdist(spots, tried.reshape(-1, 2)).min(axis=1, initial=np.inf)
    is_junction = np.bincount(streets.edges.ravel())[: streets.real] > 2
    has_hidden_arms = is_junction & (streets.looked_m > AT_A_JUNCTION_M)
    news = (streets.unread[: streets.real] > 0.6) | has_hidden_arms
    leading_on = streets.edges[~is_real].min(axis=1)
    news[leading_on[leading_on < streets.real]] = True
    news &= tried_m > TRIED_M
    chances = belief.chances[: streets.real]
    news &= (chances >= options.min_chance) & (away_m + back_m < options.range_m)
    # The root keeps it going on a little where the score, fitted on other routes, is too sure.
    worth = np.sqrt(chances) * news / (1 + away_m / options.doubling_m)
    is_last = not news.any()
    path = [ends[1] if is_last else worth.argmax()]
    while previous[path[0]] >= 0:
        path.insert(0, previous[path[0]])
    onward = [at for at in _next_to(streets, path[-1]) if news[at] and is_junction[at]]
    if onward and not is_last and not is_junction[path[-1]]:  # one look will do for both
        path.append(onward[0])
    line = spots[path]
    if is_last and math.dist(line[-1], belief.stop.end) < SPACING_M:
        line[-1] = belief.stop.end
    chance = belief.stop.chance if is_last else float(chances[path[-1]])
    return StreetLeg(_joined(here, line), chance, bool(is_last))


def way_toward(belief: StreetBelief, here: Spot, hypothesis: Hypothesis) -> list[Spot]:
    """Return the way to a hypothesis's end: along the streets seen, and then straight on."""
    no_looks = LookOptions(range_m=0)
    line = next_leg(replace(belief, stop=hypothesis), here, np.zeros((0, 2)), no_looks).line
    return [*((x, y) for x, y in line.tolist()), hypothesis.end]


def step_at(hypothesis: Hypothesis, spot: Floats) -> int:
    """Return the first step whose path comes nearest to a spot."""
    return min(hypothesis.placements, key=lambda each: cdist(each.path, [spot]).min()).step


def landmarks_passed(belief: Belief, path: Sequence[Pose], within_m: float) -> int:
    """Return how many landmarks a path has come by in order, where each is likeliest to be.

    The last is never counted, since the drone has yet to stop there.
    """
    flown = np.array([pose.position[:2] for pose in path])
    for passed, guess in enumerate(belief.guesses[:-1]):
        is_near = cdist(flown, [guess.likeliest.path[-1]])[:, 0] <= within_m
        if not is_near.any():
            return passed
        flown = flown[is_near.argmax() :]
    return max(len(belief.guesses) - 1, 0)


def _next_to(streets: PartialMap, node: int) -> list[int]:
    ends = streets.edges[(streets.edges == node).any(axis=1)].ravel().tolist()
    return [each for each in ends if each != node and each < streets.real]


def _joined(here: Spot, line: Floats) -> Floats:
    """Return a line's bends and its end, with no step back to its first spot."""
    if len(line) > 1 and np.dot(line[0] - here, line[1] - line[0]) < 0:
        line = line[1:]
    straight = shapely.LineString([here, *line]).simplify(STRAIGHT_WITHIN_M)
    return np.asarray(shapely.get_coordinates(straight)[1:])
