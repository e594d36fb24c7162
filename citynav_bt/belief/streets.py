"""Where a plan lies on a street map."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import logsumexp, softmax

from citynav_bt.belief.hypothesis import Hypotheses
from citynav_bt.belief.lattice import best_hypotheses, node_chances
from citynav_bt.belief.partial_map import StreetBelief
from citynav_bt.belief.score import load_score
from citynav_bt.belief.stages import Stage
from citynav_bt.belief.street_search import SearchOptions, StreetSearch
from citynav_bt.geometry import Pose
from citynav_bt.instruction.plan import Plan
from citynav_bt.memory.streets import PartialMap, StreetMap
from citynav_bt.models.phrases import phrase_encoder

MOST_HYPOTHESES = 4


def lay_plan(
    plan: Plan,
    streets: StreetMap,
    start: Pose,
    options: SearchOptions,
    calibration: Path | None = None,
) -> Hypotheses:
    """Return the hypothesis to fly and its best rivals, or none for a plan that goes nowhere."""
    score = load_score(calibration)
    search = StreetSearch(streets, start, phrase_encoder(score.encoder), score, options)
    layers = search.layers(plan)
    if (stage := layers[-1].stage) is None:
        return ()
    found = best_hypotheses(layers, search.ways, options.within_m, MOST_HYPOTHESES)
    return _with_goal(found, stage, search)


def weigh_streets(
    plan: Plan,
    streets: PartialMap,
    start: Pose,
    options: SearchOptions,
    calibration: Path | None = None,
) -> StreetBelief | None:
    """Lay a plan on the streets seen so far, unless it goes nowhere."""
    score = load_score(calibration)
    search = StreetSearch(streets, start, phrase_encoder(score.encoder), score, options)
    *layers, last = search.layers(plan)
    if last.stage is None:
        return None
    ways = search.ways
    found = best_hypotheses([*layers, last], ways, options.within_m, MOST_HYPOTHESES)
    is_real = np.array([ways.node(stand) < streets.real for stand in last.stands])
    on_seen = replace(last, forward=np.where(is_real, last.forward, last.forward - 1e3))
    (stop,) = best_hypotheses([*layers, on_seen], ways, options.within_m, 1)
    stop = replace(stop, chance=stop.chance * float(softmax(last.forward) @ is_real))
    (stop,) = _with_goal((stop,), last.stage, search)
    chances = node_chances([*layers, last], ways)
    return StreetBelief(streets, found, stop, chances, float(logsumexp(last.forward)))


def _with_goal(found: Hypotheses, last: Stage, search: StreetSearch) -> Hypotheses:
    """Say of each hypothesis if nothing like the plan's goal is known."""
    goal = next((thing for part, thing in last.things if part == "to"), None)
    if goal is None or search.knows(goal):
        return found
    return tuple(replace(each, unseen_goal=goal.what) for each in found)
