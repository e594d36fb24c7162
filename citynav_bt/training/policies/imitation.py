"""Fits a policy's network to stored lessons."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from random import Random

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import cross_entropy, mse_loss
from torch.nn.utils.rnn import pad_sequence

from citynav_bt.geometry import Action
from citynav_bt.models.policies.networks import PolicyNetwork, Steps
from citynav_bt.training.policies.lessons import Lesson

FLIGHTS_A_BATCH = 16
RATE = 3e-3
DECAY = 0.1
WARM_UP = 0.02
# Most steps repeat the last action, which a network soon learns to copy. Few are stops.
INFLECTION_WEIGHT = 3.2
STOP_WEIGHT = 2.0
PROGRESS_WEIGHT = 2.0
COLOUR_BLIND = 0.5  # the share of flights shown with no colours, by which few cities are memorised

_PADDING = -100


def optimiser_for(network: torch.nn.Module) -> torch.optim.Optimizer:
    return torch.optim.AdamW(
        network.parameters(), RATE, (0.9, 0.98), weight_decay=DECAY, fused=True
    )


def descend(optimiser: torch.optim.Optimizer, loss: Tensor, share_done: float) -> None:
    """Make one step, at a rate that rises briefly and then falls to nothing."""
    (group,) = optimiser.param_groups
    group["lr"] = RATE * min(share_done / WARM_UP, 1 - share_done)
    optimiser.zero_grad()
    torch.autograd.backward(loss)
    torch.nn.utils.clip_grad_norm_(group["params"], 1.0, foreach=True)
    optimiser.step()


def epoch_of_losses(
    network: PolicyNetwork, lessons: Mapping[Path, int], rng: Random
) -> Iterator[tuple[Tensor, float]]:
    """Yield each batch's loss, and the share of the epoch at its middle.

    `lessons` has each file's steps. Files are read as needed, so a data set need not fit in memory.
    """
    by_length = sorted(lessons, key=lambda path: lessons[path] * rng.uniform(0.85, 1.15))
    starts = range(0, len(by_length), FLIGHTS_A_BATCH)
    batches = [by_length[start : start + FLIGHTS_A_BATCH] for start in starts]
    rng.shuffle(batches)
    device = str(network.action.weight.device)
    for index, batch in enumerate(batches):
        loaded = [load_file(path, device) for path in batch]
        yield imitation_loss(network, loaded), (index + 0.5) / len(batches)


def imitation_loss(network: PolicyNetwork, lessons: Sequence[Lesson]) -> Tensor:
    """Return the cross-entropy with inflection weighting, plus a progress monitor's error."""

    def padded(name: str, padding: float = 0) -> Tensor:
        return pad_sequence([each[name] for each in lessons], True, padding)

    colours, wanted = padded("colours"), padded("actions", _PADDING)
    if network.training:
        colours[torch.rand(len(lessons)) < COLOUR_BLIND] = 0
    steps = Steps(colours, padded("depths"), padded("odometry"))
    scores, progress, _ = network(network.read([each["words"] for each in lessons]), steps)

    is_step = wanted != _PADDING
    last_made = steps.odometry[..., : len(Action)].argmax(-1)
    weights = torch.where(wanted == last_made, 1.0, INFLECTION_WEIGHT)
    weights = is_step * weights * torch.where(wanted == Action.STOP, STOP_WEIGHT, 1.0)
    choosing = (cross_entropy(scores.mT, wanted, reduction="none") * weights).sum() / weights.sum()
    return choosing + PROGRESS_WEIGHT * mse_loss(progress[is_step], padded("progress")[is_step])
