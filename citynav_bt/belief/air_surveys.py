"""Straight moves, with what is known of the street that each may follow.

They need no traced street. A junction counts as far as it lies on the line, and ground that has not
been seen is taken to hold one every block.
"""

import math
from dataclasses import replace

import numpy as np

from citynav_bt.belief.moves import Moves, Survey, joined
from citynav_bt.belief.object_clues import ON_IT_M, Known, Lines
from citynav_bt.belief.sights import Sights
from citynav_bt.belief.street_lines import HIDDEN_ARM
from citynav_bt.belief.ways import SIDEWAYS, STRAIGHT_ON
from citynav_bt.belief.whereabouts import Floats, bearings
from citynav_bt.instruction.plan import JUNCTION
from citynav_bt.perception.coverage import Places

POINTS = 7  # of each line
AT_IT_M = 1.5 * ON_IT_M  # a junction this near an end is not one on the way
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


def along_a_street(moves: Moves, sights: Sights, block_m: float, *, to_a_junction: bool) -> Moves:
    """Return straight moves twice over: along a street as it was seen, and as it was guessed."""
    origins, ends = moves.spots[moves.first_points], moves.spots[moves.last_points]
    lines = Lines(origins, moves.headings[moves.last_points], ends[:, None])
    junctions = sights.known(JUNCTION)
    lit = np.zeros(len(junctions.tracks))
    if sights.chart:
        lit += sights.chart.lights_at(junctions.middles)
    guessed = _guessed(lines.lengths_m[:, 0], block_m, to_a_junction, bool(lit.any()))
    seen = _seen(guessed, lines, junctions, lit, sights)
    ends_twice, surveys = np.tile(moves.ends, 2), joined([seen, guessed])
    return replace(moves, ends=ends_twice, survey=surveys, lights_known=bool(lit.any()))


def _guessed(lengths_m: Floats, block_m: float, to_a_junction: bool, are_lit: bool) -> Survey:
    nothing = np.zeros(len(lengths_m))
    at_it, lit = nothing + to_a_junction, nothing + are_lit
    passed = np.maximum(lengths_m / block_m - (1 if to_a_junction else 0.5), 0)
    return Survey(
        flown_m=lengths_m,
        counts=np.outer(passed + at_it, [1, 1, are_lit, are_lit, 1, 1, 1]),
        **dict.fromkeys(("off_street", "sharpest", "forked", "unsaid_turns"), nothing),
        **dict.fromkeys(("blocked", "three_way", "bend"), nothing),
        **dict.fromkeys(("junction", "left", "right", "may_end"), at_it),
        light=at_it * lit,
        since_m=(1 - at_it) * np.minimum(lengths_m, block_m / 2),
        until_m=(1 + at_it) * block_m / 2,
        light_behind=lit,
        light_ahead=lit,
    )


def _seen(guessed: Survey, lines: Lines, junctions: Known, lit: Floats, sights: Sights) -> Survey:
    ahead_m, right_m = (each[:, 0] for each in lines.beside(junctions.middles))
    beyond_m = ahead_m - lines.lengths_m
    in_line = (2 - np.abs(right_m) / (ON_IT_M + 0.1 * np.abs(ahead_m))).clip(0, 1)
    passed = in_line * junctions.counts * (ahead_m > AT_IT_M) * (beyond_m < -AT_IT_M)
    at_end = (np.hypot(beyond_m, right_m) < ON_IT_M) * 1.0
    is_new = guessed.junction * (1 - at_end.sum(axis=1).clip(max=1))  # it is still only guessed

    def of_the_end(by_junction: Floats, if_new: Floats | float) -> Floats:
        return np.asarray((at_end * by_junction).max(axis=1, initial=0) + is_new * if_new)

    on_the_way = lines.part_way(*_ON_THE_WAY).reshape(-1, 2)
    unseen = sights.missed(JUNCTION, on_the_way).reshape(len(_ON_THE_WAY), -1)[:3].mean(axis=0)
    left, right, straight = _openings(junctions, lines.headings)
    kinds = [1.0, 1.0, lit, lit, left, right, left * right]
    counts = np.column_stack([((passed + at_end) * kind).sum(axis=1) for kind in kinds])
    of_one = guessed.counts / np.maximum(guessed.counts[:, :1], 1e-6)
    hidden = unseen * (guessed.counts[:, 0] - guessed.junction) + is_new
    junction = of_the_end(np.ones(len(lit)), 1)
    return replace(
        guessed,
        counts=counts + hidden[:, None] * of_one,
        off_street=sights.off_street(on_the_way).reshape(len(_ON_THE_WAY), -1).mean(axis=0),
        junction=junction,
        light=of_the_end(lit, guessed.light),
        left=of_the_end(left, 1),
        right=of_the_end(right, 1),
        blocked=of_the_end(1 - straight, 0),
        three_way=of_the_end(np.array([len(arms) <= 3 for arms in junctions.arms]), 0),
        may_end=is_new,
        since_m=guessed.since_m * (1 - junction),
    )


def _openings(junctions: Known, headings: Floats) -> list[Floats]:
    """Return the chance that each junction has a street to the left, to the right and straight on.

    Each has a row for each heading that it is met on.
    """
    owners = np.repeat(np.eye(len(junctions.arms)), list(map(len, junctions.arms)), axis=0)
    arms = np.array([arm for own in junctions.arms for arm in own])
    ways = np.column_stack([np.cos(headings), np.sin(headings)])
    ahead, right = ways @ [np.cos(arms), np.sin(arms)], ways @ [np.sin(arms), -np.cos(arms)]
    sideways = math.sin(SIDEWAYS)
    found = (right < -sideways, right > sideways, ahead > math.cos(STRAIGHT_ON))
    return [np.where(each @ owners, 1.0, HIDDEN_ARM) for each in found]
