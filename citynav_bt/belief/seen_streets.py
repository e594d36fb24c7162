"""A plan laid along the streets seen so far, beside the same plan in a town that is all unseen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.special import softmax

from citynav_bt.belief.lattice import Layer, node_chances
from citynav_bt.belief.partial_map import MapOptions, StreetBelief, unseen_town
from citynav_bt.belief.place_clues import KnownPlaces
from citynav_bt.belief.score import Score, Trust
from citynav_bt.belief.sights import Sights
from citynav_bt.belief.street_search import SearchOptions, StreetSearch
from citynav_bt.belief.streets import best_of
from citynav_bt.calibration import Calibration
from citynav_bt.geometry import Pose
from citynav_bt.instruction.plan import Plan
from citynav_bt.memory.streets import PartialMap


@dataclass(frozen=True, kw_only=True)
class StreetOptions:
    """How hypotheses along streets are proposed."""

    street_chance: float = 0.3  # that a plan sets out along streets, whatever it says
    leaving_chance: float = 0.1  # that it then leaves them before its end
    margin: float = 3.0  # the log odds that it takes to change where they are left
    rivals: int = 3  # other places to leave them at, that are tried
    rival_depth: float = 12.0  # how far behind those may be, before their air legs are told
    search: SearchOptions = SearchOptions(radius_m=math.inf)  # noqa: RUF009 (both are frozen)
    trust: Trust = Trust()  # noqa: RUF009


class Laid:
    """A plan's hypotheses along streets.

    What they have gained is the log of their summed weights, less that with nothing seen.
    """

    def __init__(
        self,
        plan: Plan,
        start: Pose,
        streets: PartialMap,
        layout: MapOptions,
        score: Score,
        options: StreetOptions,
    ) -> None:
        self.search = StreetSearch(streets, start, score, options.search)
        self._streets = streets
        self._layers = self.search.layers(plan)
        has_lights = bool(streets.signals.any())
        self._unseen = _unseen(plan, start, score.calibration, layout, options, has_lights)

    def moves_in(self, steps: int) -> bool:
        """Say whether any of the plan's first steps goes or turns."""
        return any(0 <= layer.step < steps for layer in self._layers)

    def roughly_gained(self, steps: int) -> float:
        """Return what the plan's first steps have gained, if they go on along streets."""
        return _weight_by(self._layers, steps) - _weight_by(self._unseen.layers, steps)

    def ending_after(self, steps: int) -> tuple[list[Layer], float]:
        """Return the lattice of the plan's first steps alone, and what it has gained."""
        layers = self.search.ending_after(self._layers, steps)
        return layers, layers[-1].weight - self._unseen.weight_of(steps)

    def belief(self, layers: Sequence[Layer]) -> StreetBelief:
        ways, last = self.search.ways, layers[-1]
        is_real = np.array([ways.node(stand) < self._streets.real for stand in last.stands])
        on_seen = replace(last, forward=np.where(is_real, last.forward, last.forward - 1e3))
        (stop,) = best_of([*layers[:-1], on_seen], self.search, 1)
        stop = replace(stop, chance=stop.chance * float(softmax(last.forward) @ is_real))
        found = best_of(layers, self.search)
        return StreetBelief(self._streets, found, stop, node_chances(layers, ways))


class _Unseen:
    def __init__(
        self,
        plan: Plan,
        start: Pose,
        calibration: Calibration,
        layout: MapOptions,
        options: StreetOptions,
        has_lights: bool,
    ) -> None:
        town = unseen_town(start, layout, has_lights=has_lights)
        places = KnownPlaces((), start, calibration.encoder, whole=False)
        score = Score(calibration, Sights(places=places), trust=options.trust)
        self._search = StreetSearch(town, start, score, options.search)
        self._weights: dict[int, float] = {}
        self.layers = self._search.layers(plan)

    def weight_of(self, steps: int) -> float:
        if steps not in self._weights:
            self._weights[steps] = self._search.ending_after(self.layers, steps)[-1].weight
        return self._weights[steps]


_unseen = lru_cache(maxsize=2)(_Unseen)  # it is the same at every look


def _weight_by(layers: Sequence[Layer], steps: int) -> float:
    return [layer for layer in layers if layer.step < steps][-1].weight
