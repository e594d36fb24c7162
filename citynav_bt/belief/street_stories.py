"""Draws stories from the hypotheses along streets, so that later legs can go on from them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from citynav_bt.belief.lattice import Layer, drawn_moves
from citynav_bt.belief.object_clues import NOTHING, Lines
from citynav_bt.belief.score import Score
from citynav_bt.belief.stories import FEATURES, UNSEEN, Told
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
    moves = drawn_moves(layers, stories, rng)
    stands = [
        [layer.stands[at] for at in layer.targets[chosen].tolist()]
        for layer, chosen in zip(layers, moves, strict=True)
    ]
    spots = np.stack([ways.spots[[ways.node(it) for it in some]] for some in stands], axis=1)
    scores = np.column_stack([it.scores[chosen] for it, chosen in zip(layers, moves, strict=True)])
    steps = np.array([layer.step for layer in layers])
    indexes = [leg.index for leg in score.legs[:legs]]
    told, first = [], 0
    for number, index in enumerate(indexes):
        last = max(first, int((steps <= index).sum()) - 1) if number + 1 < legs else len(layers) - 1
        corners, end = spots[:, first : max(last, first + 1)], spots[:, last]
        if later := indexes[number + 1 :].count(index):  # of one step, they lie evenly along it
            share = 1 - later / indexes.count(index)
            end = corners[:, -1] + share * (end - corners[:, -1])
        picks, things = _things(score, number, corners[:, -1], end, rng)
        headings = np.array([ways.heading(stand) for stand in stands[last]])
        own = scores[:, first + 1 : last + 1].sum(axis=1) * (not later)
        nothing = np.zeros((stories, len(FEATURES)))
        told.append(Told(picks, things, corners, end, headings, own, nothing, nothing[:, 0]))
        first = first if later else last
    return told


def with_hindsight(last: Layer, ways: Ways, before: Places, after: Places) -> Layer:
    """Weigh a layer's stands by how the stories that left them have fared, from their spots."""
    spots = ways.spots[[ways.node(stand) for stand in last.stands]]
    were, are = ((cdist(spots, each) < SAME_STAND_M).sum(axis=1) for each in (before, after))
    gains = np.log((are + 0.5) / (were + 0.5))
    return replace(last, scores=last.scores + gains[last.targets], forward=last.forward + gains)


def _things(
    score: Score, number: int, origins: Places, ends: Places, rng: np.random.Generator
) -> tuple[np.ndarray, Floats]:
    """Return the object that each story takes for a leg's thing, and where that stands."""
    leg = score.legs[number]
    own = score.sights.known(leg.place.what) if leg.is_a_thing else NOTHING
    if not own.tracks:
        return np.full(len(ends), UNSEEN), ends
    lines = Lines.to(origins, bearings(origins, ends), ends, own)
    chances = softmax(score.of_objects(number, leg, lines, own)[0], axis=1)
    columns = (chances.cumsum(axis=1)[:, :-1] < rng.random((len(ends), 1))).sum(axis=1)
    return columns + UNSEEN, lines.ends[np.arange(len(ends)), columns]
