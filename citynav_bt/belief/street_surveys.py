"""Moves along the arcs of a street map, with all that the map says lies along them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from citynav_bt.belief.moves import Moves, Survey, joined
from citynav_bt.belief.stretches import BEND, FAR_M
from citynav_bt.belief.ways import Way, Ways
from citynav_bt.memory.graph import Nodes
from citynav_bt.memory.streets import Floats, PartialMap

DOUBLE_M = 32.0  # junctions this close together are often counted as one
CORNER = np.radians(70)  # a bend this sharp ends a block


@dataclass(frozen=True, eq=False)
class Surveyed:
    """A way, with a row for its start and one for the head of each arc."""

    nodes: Nodes
    headings: Floats
    turnable: NDArray[np.bool_]
    survey: Survey


_surveyed: WeakKeyDictionary[Way, Surveyed] = WeakKeyDictionary()  # while a map keeps its way


def surveyed(ways: Ways, way: Way) -> Surveyed:
    """Return what lies along a way, whatever the step."""
    if way not in _surveyed:
        _surveyed[way] = _survey(ways, way)
    return _surveyed[way]


def moves_along(ways: Ways, some: Sequence[Way], *, to_a_turn: bool, lights_known: bool) -> Moves:
    """Return a move to each possible end of some ways. Its column is its number of arcs."""
    each = [surveyed(ways, way) for way in some]
    nodes = np.concatenate([it.nodes for it in each])
    sizes = np.array([len(it.nodes) for it in each])[:, None]
    lengths = np.arange(sizes.max())
    points = sizes.cumsum(axis=0) - sizes + np.minimum(lengths, sizes - 1)
    firsts = np.array([way.first_end for way in some])[:, None]
    lasts = np.array([way.last_end for way in some])[:, None]
    possible = (firsts <= lengths) & (lengths < sizes) & (lengths <= lasts)
    if to_a_turn:
        possible &= np.concatenate([it.turnable for it in each])[points] | (lengths == 0)
    streets, along = ways.streets, joined([it.survey for it in each])
    return Moves(
        ways=points,
        spots=ways.spots[nodes],
        headings=np.concatenate([it.headings for it in each]),
        flown_m=along.flown_m,
        unread=streets.unread[nodes] if isinstance(streets, PartialMap) else np.zeros(len(nodes)),
        ends=np.flatnonzero(possible),
        survey=along.only(points[possible]),
        lights_known=lights_known,
    )


def _survey(ways: Ways, way: Way) -> Surveyed:
    arcs = [way.start.arc, *way.arcs.tolist()]
    nodes = np.array([ways.node(way.start), *ways.heads[way.arcs]], dtype=np.int64)
    flown_m = np.concatenate([[0], ways.lengths_m[way.arcs].cumsum()])
    left, right, straight = ways.openings(arcs).T
    if way.start.facing:
        left[0], right[0], straight[0] = False, False, True
    lights = ways.streets.signals[nodes]
    bends = np.array([abs(arms[0][1]) if (arms := ways.arms(arc)) else 0.0 for arc in arcs])
    bends[0] *= not way.start.facing
    corners = (ways.degrees[nodes] > 2) | ~straight | (bends > CORNER)
    junctions = corners | lights  # a crossing's light ends a block, and is no corner to count
    turnable = junctions | (bends > BEND)

    met = [corners, _apart(corners, flown_m), lights, _apart(lights, flown_m)]
    met += [left, right, left & right]
    since_m, until_m = _gaps(junctions, flown_m)
    since_light_m, until_light_m = _gaps(lights, flown_m)
    nothing = np.zeros(len(nodes))
    survey = Survey(
        flown_m=flown_m,
        counts=np.cumsum(met, axis=1).T - np.array(met).T[0],
        off_street=nothing,
        sharpest=np.concatenate([[0], np.maximum.accumulate(bends[:-1])]),
        forked=nothing + (way.first_end > 0),
        unsaid_turns=nothing + way.unsaid_turns,
        junction=nothing + junctions,
        light=nothing + lights,
        left=nothing + left,
        right=nothing + right,
        blocked=nothing + ~straight,
        three_way=nothing + (ways.degrees[nodes] == 3),
        may_end=nothing,
        bend=bends,
        since_m=since_m,
        until_m=until_m,
        light_behind=nothing + (since_light_m <= since_m),
        light_ahead=nothing + (until_light_m <= until_m),
    )
    if isinstance(ways.streets, PartialMap):
        survey = replace(survey, may_end=nothing + (nodes >= ways.streets.real) * turnable)
    return Surveyed(nodes, ways.headings[arcs], turnable, survey)


def _apart(marked: NDArray[np.bool_], flown_m: Floats) -> NDArray[np.bool_]:
    """Keep the marked rows that do not closely follow another."""
    rows = np.flatnonzero(marked)
    kept = marked.copy()
    kept[rows[1:][np.diff(flown_m[rows]) < DOUBLE_M]] = False
    return kept


def _gaps(marked: NDArray[np.bool_], flown_m: Floats) -> tuple[Floats, Floats]:
    """Return the metres back to a marked row, this one included, and on to the next."""
    last = np.maximum.accumulate(np.where(marked, flown_m, 0))
    later = np.append(np.where(marked, flown_m, FAR_M)[1:], FAR_M)
    return flown_m - last, np.minimum.accumulate(later[::-1])[::-1] - flown_m
