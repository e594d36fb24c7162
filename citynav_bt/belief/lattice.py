"""Many hypotheses at once, as layers of moves between stands, and the best few of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, logsumexp, softmax

from citynav_bt.belief.hypothesis import Hypotheses, Hypothesis, Placement, Spot
from citynav_bt.belief.moves import Moves
from citynav_bt.belief.stages import Stage
from citynav_bt.belief.stretches import Features
from citynav_bt.belief.ways import Stand, Ways
from citynav_bt.memory.graph import Nodes
from citynav_bt.memory.streets import Floats

MOST_ENDS = 400
STOPPING_ERROR_M = 1.2  # how softly the edge of the radius is drawn, as actions are whole steps
LEAST_RIVAL = 0.002
LEAST_SHARE = 1e-4  # a move or an end that has less of the whole is left out of sums
_PULLED_BACK = np.array([0, 0.25, 0.5, 0.75])  # a stop may be this share of a link short of its end


@dataclass(frozen=True, eq=False)
class Layer:
    """The moves that could fly one stage. The first layer, with no stage, joins the streets."""

    stage: Stage | None
    sources: Nodes  # by move: a stand of the layer before
    targets: Nodes  # by move: a stand of this one
    arcs: Sequence[Nodes]  # by move, for stretches
    judged: Moves | Features  # the stretches, or the features of the turns
    scores: Floats  # by move
    stands: list[Stand]
    forward: Floats  # by stand: the log of the summed weights of all that leads there

    @property
    def step(self) -> int:
        """The index of the plan's step that it serves, or -1."""
        return -1 if self.stage is None else self.stage.index

    @property
    def weight(self) -> float:
        """The log of the summed weights of all hypotheses so far."""
        return float(logsumexp(self.forward))


def log_sums(values: Floats, groups: Nodes, count: int) -> Floats:
    """Return the log of the sum of the exponentials in each group."""
    sums = np.full(count, -np.inf)
    np.logaddexp.at(sums, groups, values)
    return sums


def node_chances(layers: Sequence[Layer], ways: Ways) -> Floats:
    """Return, for each node, the chance that the plan's route comes by it."""
    chances = np.zeros(len(ways.spots))
    total = layers[-1].weight
    ending = np.zeros(len(layers[-1].stands))
    for layer, weights in zip(layers[::-1], move_weights(layers, ending), strict=True):
        shares = np.exp(weights - total)
        for move in np.flatnonzero(shares > LEAST_SHARE).tolist() if layer.arcs else ():
            chances[ways.heads[layer.arcs[move]]] += shares[move]
    chances[ways.node(layers[0].stands[0])] = 1  # where every route sets out
    return chances.clip(max=1)


def move_weights(layers: Sequence[Layer], backward: Floats) -> Iterator[Floats]:
    """Yield the log weight of all hypotheses through each move, from the last layer back."""
    forwards = [np.zeros(1), *(layer.forward for layer in layers[:-1])]
    for layer, forward in zip(layers[::-1], forwards[::-1], strict=True):
        onward = layer.scores + backward[layer.targets]
        yield forward[layer.sources] + onward
        backward = log_sums(onward, layer.sources, len(forward))


def drawn_moves(layers: Sequence[Layer], count: int, rng: np.random.Generator) -> list[Nodes]:
    """Draw hypotheses in proportion to their weights, and return their moves in each layer."""
    marks = (np.arange(count) + rng.random()) / count
    stands = np.searchsorted(softmax(layers[-1].forward).cumsum()[:-1], marks)
    forwards = [np.zeros(1), *(layer.forward for layer in layers[:-1])]
    moves = []
    for layer, forward in zip(layers[::-1], forwards[::-1], strict=True):
        # The moves to each stand share a weight of 1, so the stand's number is where theirs begin.
        shares = np.exp(forward[layer.sources] + layer.scores - layer.forward[layer.targets])
        order = np.argsort(layer.targets, kind="stable")
        marks = stands + rng.uniform(1e-6, 1 - 1e-6, count)
        moves.append(order[np.searchsorted(shares[order].cumsum(), marks)])
        stands = layer.sources[moves[-1]]
    return moves[::-1]


def best_hypotheses(layers: Sequence[Layer], ways: Ways, within_m: float, most: int) -> Hypotheses:
    """Return the hypothesis likeliest to end within a radius of the plan's true end, then others.

    Many routes and stops that differ by a few metres pool their chances, so this is not always
    the one of highest score.
    """
    last = layers[-1]
    ends = np.argsort(-last.forward, kind="stable")[:MOST_ENDS]
    ends = ends[last.forward[ends] > last.forward.max() + np.log(LEAST_SHARE)]
    chances = softmax(last.forward)[ends]
    stands = [last.stands[end] for end in ends]
    spots = ways.spots[[ways.node(stand) for stand in stands]]
    tails = ways.spots[ways.tails[[stand.arc for stand in stands]]]
    stops = (spots[:, None] + _PULLED_BACK[:, None] * (tails - spots)[:, None]).reshape(-1, 2)
    gaps_m = cdist(stops, spots)
    reaches = expit((within_m - gaps_m) / STOPPING_ERROR_M)
    # Among stops that are as safe as each other, take a central one that is likely in itself.
    merits = reaches * (1 - 0.1 * np.minimum(gaps_m / within_m, 1) ** 2)
    own = np.repeat(1e-3 * np.log(chances + 1e-300), len(_PULLED_BACK))

    choices = _best_moves(layers)
    found: list[Hypothesis] = []
    while len(found) < most:
        stop = int((np.log(merits @ chances + 1e-300) + own).argmax())
        chance = float(reaches[stop] @ chances)
        if found and chance < LEAST_RIVAL:
            break
        end = int(ends[stop // len(_PULLED_BACK)])
        found.append(Hypothesis(_placements(layers, choices, ways, end, stops[stop]), chance))
        chances = chances * (gaps_m[stop] > 1.5 * within_m)
    return tuple(found)


def _best_moves(layers: Sequence[Layer]) -> list[Nodes]:
    """Return, for each stand, the last move of the best way there (Viterbi's algorithm)."""
    best, choices = np.zeros(1), []
    for layer in layers:
        totals = best[layer.sources] + layer.scores
        order = np.lexsort((-totals, layer.targets))
        firsts = order[np.unique(layer.targets[order], return_index=True)[1]]
        choices.append(firsts)
        best = totals[firsts]
    return choices


def _placements(
    layers: Sequence[Layer], choices: list[Nodes], ways: Ways, stand: int, stop: Floats
) -> tuple[Placement, ...]:
    moves: list[tuple[Layer, int]] = []
    for layer, firsts in zip(reversed(layers), reversed(choices), strict=True):
        moves.insert(0, (layer, int(firsts[stand])))
        stand = int(layer.sources[firsts[stand]])
    (first, entry), *moves = moves
    paths = [[ways.node(first.stands[first.targets[entry]])]]
    steps, scores = [], []
    for step, grouped in groupby(moves, lambda move: move[0].step):
        group = list(grouped)
        arcs = [arc for layer, move in group if layer.arcs for arc in layer.arcs[move]]
        paths.append([paths[-1][-1], *ways.heads[arcs].tolist()])
        steps.append(step)
        scores.append(sum(float(layer.scores[move]) for layer, move in group))
    scores[0] += float(first.scores[entry])
    spots = [[_spot(each) for each in ways.spots[path]] for path in paths[1:]]
    for path in reversed(spots):
        path[-1] = _spot(stop)
        if len(path) > 1:
            break
    return tuple(map(Placement, steps, map(tuple, spots), scores))


def _spot(point: Floats) -> Spot:
    return float(point[0]), float(point[1])
