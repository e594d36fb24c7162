"""Fits the score, so that the plans of training episodes lead to their goals.

Which route a writer meant, and which words go with which stretch, are left open: the fit raises the
summed chance of all hypotheses that end at the goal. It searches, fits, and searches again.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from random import Random

import numpy as np
import torch

from citynav_bt.belief.stages import stages_of
from citynav_bt.belief.street_search import SearchOptions
from citynav_bt.belief.streets import map_search
from citynav_bt.belief.ways import ways_of
from citynav_bt.benchmark import Episode
from citynav_bt.calibration import Calibration
from citynav_bt.geometry import Pose
from citynav_bt.instruction.plan import JUNCTION, Plan, Step
from citynav_bt.memory.graph import spatial_index
from citynav_bt.memory.streets import Floats, StreetMap
from citynav_bt.training.lattices import Batch, Lattice, pruned
from citynav_bt.training.made_up_routes import made_up_errand, made_up_route
from citynav_bt.training.networks import Networks, averaged

# Further cases, as shares of the episodes.
BARE_GOALS = 0.3  # of those that end at a name, told by that name alone
WITHOUT_LIGHTS = 0.08
SAID_TWICE = 0.06  # a reader may take a junction's second mention for another
MADE_UP_ROUTES = 0.3
MADE_UP_ERRANDS = 0.1

GOAL_SPREAD_M = 7.0
ON_ROUTE_M = 8.0
BATCH = 24
EPOCHS = 12
RATE = 0.01
DECAY = 0.1
MEMBERS = 4  # networks that are fitted apart and averaged


@dataclass(frozen=True, eq=False)
class Case:
    """A plan, and the spots that it is known to lead through. The last is its goal."""

    start: Pose
    plan: Plan
    route: Floats
    lights_hidden: bool = False


def cases_of(
    episodes: Sequence[Episode], plans: Sequence[Plan], streets: StreetMap, rng: Random
) -> list[Case]:
    """Return each episode, and more cases for what other maps and other speakers give."""
    cases = []
    ways = ways_of(streets)
    for episode, plan in zip(episodes, plans, strict=True):
        if not stages_of(plan) or episode.reference is None or episode.goal is None:
            continue
        route = np.vstack([episode.reference[:, :2], episode.goal[:2]])
        cases.append(Case(episode.start, plan, route))
        goal = stages_of(plan)[-1].step.to
        if goal and goal.what != JUNCTION and goal.named and rng.random() < BARE_GOALS:
            cases.append(Case(episode.start, Plan(steps=(Step(do="go", to=goal),)), route))
        if rng.random() < WITHOUT_LIGHTS:
            cases.append(Case(episode.start, plan, route, lights_hidden=True))
        junctions = [at for at, it in enumerate(plan.steps) if it.to and it.to.what == JUNCTION]
        if junctions and rng.random() < SAID_TWICE:
            cases.append(Case(episode.start, _said_twice(plan, rng.choice(junctions)), route))
        node = streets.nearest(episode.start.position)
        for make, share in ((made_up_route, MADE_UP_ROUTES), (made_up_errand, MADE_UP_ERRANDS)):
            if node is not None and rng.random() < share and (made := make(ways, node, rng)):
                cases.append(Case(*made))
    return cases


def _said_twice(plan: Plan, index: int) -> Plan:
    step = plan.steps[index]
    again = Step(do="go", to=step.to and step.to.model_copy(update={"count": 1}))
    return Plan(steps=(*plan.steps[: index + 1], again, *plan.steps[index + 1 :]))


def fit_calibration(
    cases: Sequence[Case],
    streets: StreetMap,
    kept: Calibration,
    seed: int = 0,
    watch: Callable[[float], None] = lambda share_done: None,
) -> Calibration:
    """Return a calibration with its networks fitted afresh.

    Early rounds take few cases, and only steer the later searches.
    """
    torch.manual_seed(seed)
    rng = Random(seed)
    calibration = replace(kept, networks=averaged([Networks()]))
    rounds = [(min(len(cases), 120), 1), (min(len(cases), 300), 1), (len(cases), MEMBERS)]
    done, total = 0, sum(count for count, _ in rounds)
    for count, members in rounds:
        lattices = []
        for case in rng.sample(cases, count):
            lattices.append(search_case(case, streets, calibration))
            watch((done := done + 1) / total)
        networks = averaged([fitted(lattices, rng) for _ in range(members)])
        calibration = replace(calibration, networks=networks)
    return calibration


@lru_cache(maxsize=1)
def _without_lights(streets: StreetMap) -> StreetMap:
    return replace(streets, signals=np.zeros_like(streets.signals))


def search_case(case: Case, streets: StreetMap, calibration: Calibration) -> Lattice:
    streets = _without_lights(streets) if case.lights_hidden else streets
    search = map_search(streets, case.start, SearchOptions(beam=24), calibration)
    ways = search.ways
    nearby = streets.nodes_within(case.start.position, SearchOptions().radius_m)
    arcs = ways.leaving_all(nearby)
    route = spatial_index(case.route)
    gaps_m = route.query(ways.spots[ways.heads[arcs]], distance_upper_bound=ON_ROUTE_M)[0]
    layers = search.layers(case.plan, favoured=set(arcs[gaps_m < ON_ROUTE_M].tolist()))
    ends = ways.spots[[ways.node(stand) for stand in layers[-1].stands]]
    misses = np.linalg.norm(ends - case.route[-1], axis=1) / GOAL_SPREAD_M
    return pruned(layers, search.score, np.maximum(-(misses**2) / 2, -50))


def fitted(lattices: list[Lattice], rng: Random) -> Networks:
    lattices = rng.sample(lattices, len(lattices))
    batches = [Batch(lattices[at : at + BATCH]) for at in range(0, len(lattices), BATCH)]
    steps = max(EPOCHS * len(batches), 150)
    networks = Networks()
    optimiser = torch.optim.AdamW(networks.parameters(), RATE, weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, steps, pct_start=0.1)
    for step in range(steps):
        if step % len(batches) == 0:
            rng.shuffle(batches)
        optimiser.zero_grad()
        torch.autograd.backward(batches[step % len(batches)].loss(networks))
        optimiser.step()
        schedule.step()
    return networks
