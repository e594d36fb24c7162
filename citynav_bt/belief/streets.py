"""Where a plan lies on a street map."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from citynav_bt.belief.hypothesis import Hypotheses
from citynav_bt.belief.lattice import Layer, best_hypotheses
from citynav_bt.belief.place_clues import KnownPlaces
from citynav_bt.belief.score import Score, Trust
from citynav_bt.belief.sights import Sights
from citynav_bt.belief.street_search import SearchOptions, StreetSearch
from citynav_bt.calibration import Calibration, read_calibration
from citynav_bt.geometry import Pose
from citynav_bt.instruction.plan import Plan
from citynav_bt.memory.streets import StreetMap

MOST_HYPOTHESES = 4


def map_search(
    streets: StreetMap,
    start: Pose,
    options: SearchOptions,
    calibration: Calibration,
    trust: Trust = Trust(),  # noqa: B008 (it is frozen)
) -> StreetSearch:
    """Return the search of a whole map, which brings all its evidence before take-off."""
    near = [streets.places[it] for it in streets.places_within(start.position, options.radius_m)]
    sights = Sights(places=KnownPlaces(near, start, calibration.encoder))
    return StreetSearch(streets, start, Score(calibration, sights, trust=trust), options)


def lay_plan(
    plan: Plan,
    streets: StreetMap,
    start: Pose,
    options: SearchOptions,
    calibration: Path | None = None,
    trust: Trust = Trust(),  # noqa: B008
) -> Hypotheses:
    """Return the hypothesis to fly and its best rivals, or none for a plan that goes nowhere."""
    search = map_search(streets, start, options, read_calibration(calibration), trust)
    layers = search.layers(plan)
    return () if layers[-1].stage is None else best_of(layers, search)


def best_of(
    layers: Sequence[Layer], search: StreetSearch, most: int = MOST_HYPOTHESES
) -> Hypotheses:
    """Return the hypothesis to fly and its rivals. Each says if its goal is unknown."""
    found = best_hypotheses(layers, search.ways, search.options.within_m, most)
    things = layers[-1].stage.things if layers[-1].stage else []
    goal = next((thing for part, thing in things if part == "to"), None)
    if goal is None or search.score.sights.has_found(goal):
        return found
    return tuple(replace(each, unseen_goal=goal.what) for each in found)
