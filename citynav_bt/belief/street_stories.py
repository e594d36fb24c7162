"""Draws stories from the hypotheses along streets, so that later legs can go on from them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from citynav_bt.belief.lattice import Layer, drawn_moves
from citynav_bt.belief.object_clues import Lines
from citynav_bt.belief.score import Score
from citynav_bt.belief.stories import FEATURES, UNSEEN, Indexes, Told
from citynav_bt.belief.street_lines import ONE_JUNCTION_M
from citynav_bt.belief.ways import Ways
from citynav_bt.belief.whereabouts import Floats, bearings
from citynav_bt.perception.coverage import Places

SAME_STAND_M = 1.0


def street_stories(
    layers: Sequence[Layer],
    ways: Ways,
    score: Score,
    legs: int,
    stories: int,
    rng: np.random.Generator,
) -> list[Told]:
    """Return the first legs of the score's plan, which some layers hold."""
    drawn = list(zip(layers, drawn_moves(layers, stories, rng), strict=True))
    stands = [[layer.stands[at] for at in layer.targets[moves].tolist()] for layer, moves in drawn]
    spots = np.stack([ways.spots[list(map(ways.node, some))] for some in stands], axis=1)
    scores = np.column_stack([layer.scores[moves] for layer, moves in drawn])
    no_features = np.zeros((stories, len(FEATURES)))
    told: list[Told] = []
    begun = 0  # the layer at which the legs told so far end
    for step, grouped in groupby(range(legs), lambda number: score.legs[number].index):
        numbers = list(grouped)
        ended = sum(layer.step <= step or numbers[-1] + 1 == legs for layer in layers) - 1
        corners = spots[:, begun : max(ended, begun + 1)]
        headings = np.array(list(map(ways.heading, stands[ended])))
        shared = scores[:, begun + 1 : ended + 1].sum(axis=1) / len(numbers)
        for order, number in enumerate(numbers, 1):  # a step's legs lie evenly along it
            ends = corners[:, -1] + (spots[:, ended] - corners[:, -1]) * order / len(numbers)
            picks, things = _things(score, number, corners[:, -1], ends, rng)
            told.append(Told(picks, things, corners, ends, headings, shared, no_features))
        begun = ended
    return told


def with_hindsight(last: Layer, ways: Ways, before: Places, after: Places) -> Layer:
    """Weigh a layer's stands by how the stories that left them have fared, from their spots."""
    spots = ways.spots[[ways.node(stand) for stand in last.stands]]
    were, are = ((cdist(spots, each) < SAME_STAND_M).sum(axis=1) for each in (before, after))
    gains = np.log((are + 0.5) / (were + 0.5))
    return replace(last, scores=last.scores + gains[last.targets], forward=last.forward + gains)


def _things(
    score: Score, number: int, origins: Places, ends: Places, rng: np.random.Generator
) -> tuple[Indexes, Floats]:
    """Return the object or junction that each story takes for a leg's place, and its spot."""
    leg = score.legs[number]
    own = score.sights.known(leg.place.what)
    if not own.tracks:
        return np.full(len(ends), UNSEEN), ends
    if leg.aim == "junction":
        gaps_m = cdist(ends, own.middles)
        return np.where(gaps_m.min(axis=1) < ONE_JUNCTION_M, gaps_m.argmin(axis=1), UNSEEN), ends
    lines = Lines.to(origins, bearings(origins, ends), ends, own)
    chances = softmax(score.of_objects(number, leg, lines, own)[0], axis=1)
    columns = (chances.cumsum(axis=1)[:, :-1] < rng.random((len(ends), 1))).sum(axis=1)
    return columns + UNSEEN, lines.ends[np.arange(len(ends)), columns]
