"""A search's lattice as something to learn from: the chance that it gives to the goal."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import torch
from scipy.special import logsumexp
from torch import Tensor

from citynav_bt.belief.lattice import Layer, move_weights
from citynav_bt.belief.moves import Moves
from citynav_bt.belief.place_clues import Matches
from citynav_bt.belief.score import Score
from citynav_bt.belief.stretches import length_likelihood, stretch_features
from citynav_bt.memory.graph import Nodes
from citynav_bt.memory.streets import Floats
from citynav_bt.training.networks import Evidence, Networks

HOPELESS = 1e-3  # an episode that is misread or miswritten can cost no more than this chance does
MOVES_KEPT = 150  # of each layer, for each of: any hypothesis, and those that reach the goal


@dataclass(frozen=True, eq=False)
class Lattice:
    """The likely part of a search: each layer's moves, and how well each last stand does."""

    sources: list[Nodes]
    targets: list[Nodes]
    evidence: list[Evidence]
    rewards: Floats


@dataclass(frozen=True, eq=False)
class _Moves:
    depth: int
    sources: Nodes
    targets: Nodes
    evidence: Evidence


def pruned(layers: list[Layer], score: Score, rewards: Floats) -> Lattice:
    """Keep the moves that matter most, with the goal known and without."""
    wanted = [np.zeros(len(layer.scores), dtype=bool) for layer in layers]
    for ending in (rewards, np.zeros(len(rewards))):
        for kept, weights in zip(wanted[::-1], move_weights(layers, ending), strict=True):
            best = np.argsort(-weights)[:MOVES_KEPT]
            kept[best[weights[best] > logsumexp(weights) - 16]] = True
    return Lattice(
        [each.sources[kept] for each, kept in zip(layers, wanted, strict=True)],
        [each.targets[kept] for each, kept in zip(layers, wanted, strict=True)],
        [_evidence(each, kept, score) for each, kept in zip(layers, wanted, strict=True)],
        rewards,
    )


def _evidence(layer: Layer, wanted: np.ndarray, score: Score) -> Evidence:
    """Return what the networks were shown of some of a layer's moves."""
    if layer.stage and isinstance(layer.judged, Moves):
        moves = layer.judged.only(np.flatnonzero(wanted))
        assert moves.survey is not None
        judge, matches = "stretch", score.matches(layer.stage, moves)
        features = stretch_features(layer.stage, moves.survey, moves.lights_known)
        spread = score.trust.length_spread
        stated = length_likelihood(layer.stage.step, moves.survey.flown_m, spread)
    else:
        features = np.asarray(layer.judged)[wanted]
        judge, matches, stated = "turn", None, np.zeros(len(features))
    none = np.zeros(0, dtype=np.int64)
    matches = matches or Matches(np.zeros(0, np.float32), none, none, np.zeros(0))
    return Evidence(
        judge,
        torch.from_numpy(features).half(),
        torch.from_numpy(stated).float(),
        torch.from_numpy(matches.features).half(),
        torch.from_numpy(matches.clues),
        torch.from_numpy(matches.moves),
        torch.from_numpy(matches.signs).float(),
    )


class Batch:
    """Lattices side by side, so that the forward algorithm takes one step for all their layers."""

    def __init__(self, lattices: Sequence[Lattice]) -> None:
        self._count = len(lattices)
        self._stands = len(lattices)  # the first stands are the lattices' starts
        layers: list[_Moves] = []
        ends = [self._add(lattice, number, layers) for number, lattice in enumerate(lattices)]
        self._ends, self._owners, self._rewards = map(torch.cat, zip(*ends, strict=True))

        layers.sort(key=lambda layer: layer.evidence.judge)
        judged = groupby((layer.evidence for layer in layers), lambda evidence: evidence.judge)
        self._evidence = [_joined(list(parts)) for _, parts in judged]
        depths = np.concatenate([np.full(len(layer.sources), layer.depth) for layer in layers])
        sources = np.concatenate([layer.sources for layer in layers])
        targets = np.concatenate([layer.targets for layer in layers])
        self._depths = []
        for depth in range(depths.max() + 1):
            rows = np.flatnonzero(depths == depth)
            parts = (rows, sources[rows], *np.unique(targets[rows], return_inverse=True))
            self._depths.append([torch.from_numpy(part) for part in parts])

    def _add(self, lattice: Lattice, number: int, layers: list[_Moves]) -> list[Tensor]:
        """Number a lattice's stands on from the last one's. Return its ends, owner and rewards."""
        known, first = np.zeros(1, dtype=np.int64), number
        for depth, evidence in enumerate(lattice.evidence):
            found = np.isin(lattice.sources[depth], known)
            sources = np.where(found, first + np.searchsorted(known, lattice.sources[depth]), -1)
            known, targets = np.unique(lattice.targets[depth], return_inverse=True)
            first, self._stands = self._stands, self._stands + len(known)
            layers.append(_Moves(depth, sources, first + targets, evidence))
        rewards = torch.from_numpy(lattice.rewards[known]).float()
        return [torch.arange(first, self._stands), torch.full((len(known),), number), rewards]

    def loss(self, networks: Networks) -> Tensor:
        scores = torch.cat([networks(evidence) for evidence in self._evidence])
        # One stand more is never reached, and is the source of moves whose own was pruned.
        forward = torch.where(torch.arange(self._stands + 1) < self._count, 0.0, -1e4)
        for rows, sources, stands, targets in self._depths:
            reached = _log_sums(forward[sources] + scores[rows], targets, len(stands))
            forward = forward.index_copy(0, stands, reached)
        anywhere = _log_sums(forward[self._ends], self._owners, self._count)
        at_goal = _log_sums(forward[self._ends] + self._rewards, self._owners, self._count)
        return -((at_goal - anywhere).exp() + HOPELESS).log().mean()


def _log_sums(values: Tensor, groups: Tensor, count: int) -> Tensor:
    tops = torch.full((count,), -torch.inf).scatter_reduce(0, groups, values.detach(), "amax")
    return tops + torch.zeros(count).index_add(0, groups, (values - tops[groups]).exp()).log()


def _joined(parts: list[Evidence]) -> Evidence:
    rows = np.cumsum([0, *(len(each.features) for each in parts)])
    clues = np.cumsum([0, *(len(each.clue_rows) for each in parts)])
    return Evidence(
        parts[0].judge,
        torch.cat([each.features for each in parts]),
        torch.cat([each.stated for each in parts]),
        torch.cat([each.matches for each in parts]),
        torch.cat([each.match_clues + clues[index] for index, each in enumerate(parts)]),
        torch.cat([each.clue_rows + rows[index] for index, each in enumerate(parts)]),
        torch.cat([each.clue_signs for each in parts]),
    )
