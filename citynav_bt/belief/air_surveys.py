"""Straight moves, and what is known of the street that one to a junction follows.

They need no traced street. A junction counts as far as it lies on the line, and ground that has not
been seen is taken to hold those that the plan counts. From above the roofs a junction's further
arms are often hidden, so each is taken to be a crossroads unless it is asked whether it is a T.
"""

from dataclasses import replace

import numpy as np

from citynav_bt.belief.legs import Leg
from citynav_bt.belief.moves import Moves, Survey, joined
from citynav_bt.belief.object_clues import ON_IT_M, Lines
from citynav_bt.belief.sights import Sights
from citynav_bt.belief.whereabouts import Floats, bearings
from citynav_bt.instruction.plan import JUNCTION
from citynav_bt.perception.coverage import Places

POINTS = 7  # of each line
AT_IT_M = 1.5 * ON_IT_M  # a junction this near an end is not one on the way
AFTER_THE_THING = 0.25  # the chance that one on the way counts, where counting begins at a thing
_ON_THE_WAY = (0.3, 0.55, 0.8, 0.9, 1)


def straight_moves(origins: Places, ends: Places, sights: Sights) -> Moves:
    """Return a move along each line, which keeps to no street."""
    shares = np.linspace(0, 1, POINTS)
    spots = (origins[:, None] + shares[:, None] * (ends - origins)[:, None]).reshape(-1, 2)
    points = np.arange(len(spots)).reshape(-1, POINTS)
    return Moves(
        ways=points,
        spots=spots,
        headings=np.repeat(bearings(origins, ends), POINTS),
        flown_m=np.outer(np.linalg.norm(ends - origins, axis=1), shares).ravel(),
        unread=sights.chart.unread(spots) if sights.chart else np.ones(len(spots)),
        ends=points[:, -1],
    )


def to_junctions(moves: Moves, leg: Leg, sights: Sights, block_m: float) -> Moves:
    """Return straight moves to junctions twice over: as their streets were seen, and unseen."""
    origins, ends = moves.spots[moves.first_points], moves.spots[moves.last_points]
    lines = Lines(origins, moves.headings[moves.last_points], ends[:, None])
    spots = sights.known(JUNCTION).middles
    lit = np.zeros(len(spots))
    if sights.chart:
        lit += sights.chart.lights_at(spots)
    are_lit = bool(lit.any())
    unseen = _unseen(lines.lengths_m[:, 0], leg.place.count or 1, block_m, float(are_lit))
    surveys = joined([_seen(unseen, leg, lines, lit, sights), unseen])
    return replace(moves, ends=np.tile(moves.ends, 2), survey=surveys, lights_known=are_lit)


def _unseen(lengths_m: Floats, count: int, block_m: float, lit: float) -> Survey:
    no, yes = np.zeros(len(lengths_m)), np.ones(len(lengths_m))
    return Survey(
        flown_m=lengths_m,
        counts=np.outer(yes * count, [1, 1, lit, lit, 1, 1, 1]),
        until_m=yes * block_m,
        **dict.fromkeys(("off_street", "sharpest", "forked", "unsaid_turns"), no),
        **dict.fromkeys(("blocked", "three_way", "bend", "since_m"), no),
        **dict.fromkeys(("junction", "left", "right", "may_end"), yes),
        **dict.fromkeys(("light", "light_behind", "light_ahead"), yes * lit),
    )


def _seen(unseen: Survey, leg: Leg, lines: Lines, lit: Floats, sights: Sights) -> Survey:
    known = sights.known(JUNCTION)
    ahead_m, right_m = (each[:, 0] for each in lines.beside(known.middles))
    beyond_m = ahead_m - lines.lengths_m
    in_line = (2 - np.abs(right_m) / (ON_IT_M + 0.1 * np.abs(ahead_m))).clip(0, 1)
    passed = in_line * known.counts * (ahead_m > AT_IT_M) * (beyond_m < -AT_IT_M)
    passed *= AFTER_THE_THING if leg.counts_from_a_thing else 1
    at_end = np.hypot(beyond_m, right_m) < ON_IT_M
    is_new = 1 - at_end.sum(axis=1)  # the junction at its end has not been seen

    on_the_way = lines.part_way(*_ON_THE_WAY).reshape(-1, 2)
    missed = sights.missed(JUNCTION, on_the_way).reshape(len(_ON_THE_WAY), -1)[:3].mean(axis=0)
    hidden = missed * np.maximum(unseen.counts[:, 0] - 1 - passed.sum(axis=1), 0) + is_new
    met = (passed + at_end).sum(axis=1) + hidden
    lights = (passed + at_end) @ lit + hidden * unseen.light
    light = at_end @ lit + is_new * unseen.light
    return replace(
        unseen,
        counts=np.column_stack([met, met, lights, lights, met, met, met]),
        off_street=sights.off_street(on_the_way).reshape(len(_ON_THE_WAY), -1).mean(axis=0),
        light=light,
        light_behind=light,
        three_way=at_end @ np.array([len(arms) <= 3 for arms in known.arms], dtype=float),
        may_end=is_new,
    )
