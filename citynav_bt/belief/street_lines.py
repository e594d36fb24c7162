"""The streets that have been seen, as they guide the stories of a leg that follows one."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from citynav_bt.belief.whereabouts import Floats, Whereabouts, alike, bearings, offsets
from citynav_bt.perception.coverage import Places
from citynav_bt.perception.street_graph import Node, StreetGraph, along, length_of

STRAIGHT_WITHIN_M = 7.0
SHORTEST_ARM_M = 14.0
TRUE_ARM_M = 35.0  # a shorter one was seen round a corner, and may seem askew
STUB_TRUST = 0.3  # the share of its angle from the stated heading that the shortest is given
SHARP = math.radians(55)
HIDDEN_ARM = 0.65  # the chance that a sharp bend is a junction, or is taken for one
ONE_JUNCTION_M = 25.0  # streets that meet this near each other are counted once
CORNER_M = (32.0, 48.0)  # from a junction: a thing surely stands on its corner, and surely does not
SPACING_M = 10.0
ALIKE_M, ALIKE_ANGLE = 6.0, 0.12
AHEAD_M = 25.0  # where a story's street is sought, clear of the junction's own curves
ASIDE_M = 40.0  # the furthest that it may lie from there
ASKEW = math.radians(42)  # and the most by which it may differ from the heading that is said


@dataclass(frozen=True, eq=False)
class StreetLines:
    graph: StreetGraph

    @cached_property
    def junctions(self) -> list[Node]:
        """Where streets meet or may, likeliest first."""
        found = [*self.graph.junctions, *self._sharp_bends()]
        found.sort(key=lambda node: -node.chance)
        spots = np.reshape([node.spot for node in found], (-1, 2))
        is_double = np.tril(cdist(spots, spots) < ONE_JUNCTION_M, -1).any(axis=1)
        return [node for node, double in zip(found, is_double, strict=True) if not double]

    def corners_of(self, things: Places) -> tuple[Places, Floats]:
        """Return the junction nearest each thing, and the chance that it stands on that corner."""
        if not self.junctions:
            return things, np.zeros(len(things))
        spots = np.array([node.spot for node in self.junctions])
        gaps_m = cdist(things, spots)
        return spots[gaps_m.argmin(axis=1)], np.interp(gaps_m.min(axis=1), CORNER_M, (1, 0))

    def joined(self, here: Whereabouts, turn: float, wishing: NDArray[np.bool_]) -> Whereabouts:
        """Put on a street, facing along it after a turn, the `wishing` stories that have one."""
        spots, directions, trusts = self._samples
        if not len(spots):
            return here
        wanted = here.headings + turn
        probes = here.places + offsets(wanted, AHEAD_M)
        firsts, copies = alike(probes // ALIKE_M, wanted % math.pi // ALIKE_ANGLE)
        distinct, of_spot = np.unique(directions, return_inverse=True)
        askew = (_off_line(distinct - wanted[firsts, None]) / ASKEW) ** 2
        misfits = cdist(probes[firsts], spots, "sqeuclidean") / ASIDE_M**2
        misfits = np.maximum(misfits, askew[:, of_spot]) + misfits / 100  # nearness breaks ties
        best = misfits.argmin(axis=1)[copies]
        is_joined = (misfits.min(axis=1)[copies] <= 1) & wishing

        headings = wanted + trusts[best] * _off_line(directions[best] - wanted)
        right = offsets(headings + math.pi / 2, 1.0)
        aside = right * ((spots[best] - here.places) * right).sum(axis=1, keepdims=True)
        return Whereabouts(
            here.places + aside * is_joined[:, None],
            np.where(is_joined, headings - turn, here.headings),
            here.at_a_junction,
        )

    @cached_property
    def _straightened(self) -> list[Places]:
        lines = (shapely.LineString(link.line) for link in self.graph.links)
        return [shapely.get_coordinates(line.simplify(STRAIGHT_WITHIN_M)) for line in lines]

    @cached_property
    def _samples(self) -> tuple[Places, Floats, Floats]:
        """Spots along the straight parts of the streets, their headings, and the trust in those."""
        spots, headings, lengths_m = [np.zeros((0, 2))], [], []
        for line in self._straightened:
            for part in np.stack([line[:-1], line[1:]], axis=1):
                if (length_m := length_of(part)) >= SHORTEST_ARM_M:
                    spots.append(along(part, np.arange(SPACING_M / 2, length_m, SPACING_M)))
                    headings += [bearings(*part)] * len(spots[-1])
                    lengths_m += [length_m] * len(spots[-1])
        trusts = np.interp(lengths_m, (SHORTEST_ARM_M, TRUE_ARM_M), (STUB_TRUST, 1))
        return np.concatenate(spots), np.array(headings), trusts

    def _sharp_bends(self) -> Iterator[Node]:
        """From above the roofs, a junction's further arms are often hidden."""
        for line in self._straightened:
            for before, spot, after in zip(line, line[1:], line[2:], strict=False):
                back, on = float(bearings(spot, before)), float(bearings(spot, after))
                is_long = min(math.dist(spot, before), math.dist(spot, after)) >= SHORTEST_ARM_M
                if is_long and math.cos(on - back) > -math.cos(SHARP):
                    yield Node("bend", (spot[0], spot[1]), (back, on), HIDDEN_ARM)


lines_of = lru_cache(maxsize=1)(StreetLines)  # a graph is weighed again after its crops are checked


def _off_line(angles: Floats) -> Floats:
    """Return the least turn onto a line at each angle, whichever way along it."""
    return np.asarray((angles + math.pi / 2) % math.pi - math.pi / 2)
