"""The score's networks as torch fits them, and what they are shown of a lattice's moves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from citynav_bt.belief.score import MOST_LOG_ODDS
from citynav_bt.calibration import Tensors

SIZES = {"stretch": (158, 48), "turn": (13, 16), "match": (79, 32)}  # features, and hidden units


@dataclass(frozen=True)
class Evidence:
    """What is known of some ways to fly a step, a row for each way."""

    judge: str  # "stretch" or "turn"
    features: Tensor
    stated: Tensor  # the log likelihood of a length that the step gives in metres
    matches: Tensor  # a row for each place that might be a thing which the step mentions
    match_clues: Tensor  # the clue that each match is for
    clue_rows: Tensor  # the way that each clue is about
    clue_signs: Tensor  # -1 for a thing to avoid


class _Network(nn.Module):
    def __init__(self, features: int, hidden: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(features, hidden)
        self.output = nn.Linear(hidden, 1)

    def forward(self, features: Tensor) -> Tensor:
        scores: Tensor = self.output(self.hidden(features.float()).relu())
        return scores[:, 0]


class Networks(nn.ModuleDict):
    """It gives a move what `Score` gives it on a map."""

    def __init__(self) -> None:
        super().__init__({name: _Network(*sizes) for name, sizes in SIZES.items()})

    def forward(self, evidence: Evidence) -> Tensor:
        scores: Tensor = self[evidence.judge](evidence.features) + evidence.stated
        if not len(evidence.matches):
            return scores
        odds = self["match"](evidence.matches).clamp(max=MOST_LOG_ODDS).exp()
        summed = torch.zeros(len(evidence.clue_rows)).index_add(0, evidence.match_clues, odds)
        return scores.index_add(0, evidence.clue_rows, evidence.clue_signs * summed.log1p())


def averaged(members: Sequence[Networks]) -> Tensors:
    """Return the weights of wider networks, each of which gives the mean of the members'."""
    tensors = {}
    for name in members[0].state_dict():
        parts = [member.state_dict()[name].numpy() for member in members]
        if name.endswith("output.bias"):
            tensors[name] = np.mean(parts, axis=0)
        elif name.endswith("output.weight"):
            tensors[name] = np.concatenate(parts, axis=1) / len(members)
        else:
            tensors[name] = np.concatenate(parts)
    return tensors
