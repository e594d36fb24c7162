"""The one score: how well a step fits a way of flying it. A hypothesis has the sum over its steps.

A step's score is a learned judgement of its stretch or its turn, plus a term for each thing that
it mentions: the log of 1 + the odds of each known place that might be that thing. So a thing that
has not been seen adds nothing and rules nothing out, and each sighting can only support it.
Streets are judged by small networks. The open air and the camera's sightings, which have less data
behind them, are judged by a weighted sum of a few named features, from the same file.
"""

import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from citynav_bt.calibration import FORMAT, KEY, Calibration, not_whole, read_calibration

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


class Score(nn.Module):
    """A small network for each kind of evidence."""

    def __init__(self, encoder: str, members: int = 1) -> None:
        """`encoder` names the model whose likenesses it judges. An average is `members` as wide."""
        super().__init__()
        self.encoder = encoder
        self.named: dict[str, dict[str, float]] = {}  # by part, the weight of each feature
        self.notes: dict[str, str] = {}  # by part, what it was fitted on
        self._members = members
        self.judges = nn.ModuleDict(
            {name: _Judge(features, members * hidden) for name, (features, hidden) in SIZES.items()}
        )

    def forward(self, evidence: Evidence) -> Tensor:
        scores: Tensor = self.judges[evidence.judge](evidence.features) + evidence.stated
        if not len(evidence.matches):
            return scores
        odds = self.judges["match"](evidence.matches).clamp(max=30).exp()
        summed = torch.zeros(len(evidence.clue_rows)).index_add(0, evidence.match_clues, odds)
        return scores.index_add(0, evidence.clue_rows, evidence.clue_signs * summed.log1p())

    def to_bytes(self) -> bytes:
        """Return a safetensors file that says what the weights were fitted on."""
        about = {"format": FORMAT, "encoder": self.encoder, "members": self._members}
        about |= {"named": self.named, "notes": self.notes}
        return bytes(save(self.state_dict(), {KEY: json.dumps(about)}))


class _Judge(nn.Module):
    def __init__(self, features: int, hidden: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(features, hidden)
        self.output = nn.Linear(hidden, 1)

    def forward(self, features: Tensor) -> Tensor:
        scores: Tensor = self.output(self.hidden(features.float()).relu())
        return scores[:, 0]


def load_score(path: Path | None = None) -> Score:
    """Return the score in a file of `citynav train calibration`, by default the shipped one.

    It is shared, so copy it before you change it.
    """
    return _load(read_calibration(path))


@lru_cache(maxsize=2)
def _load(calibration: Calibration) -> Score:
    try:
        score = Score(calibration.encoder, calibration.members)
        score.load_state_dict(load_file(calibration.path))
    except (SafetensorError, TypeError, RuntimeError):
        raise not_whole(calibration.path) from None
    score.named = {part: dict(weights) for part, weights in calibration.named.items()}
    score.notes = dict(calibration.notes)
    return score.requires_grad_(False)
