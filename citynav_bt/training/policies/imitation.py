"""Fits a policy's network to stored lessons."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from random import Random

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import cross_entropy, mse_loss, pad
from torch.nn.utils.rnn import pad_sequence

from citynav_bt.geometry import Action
from citynav_bt.models.policies.networks import PolicyNetwork, Steps
from citynav_bt.models.policies.odometry import HEADING_AND_DISTANCE
from citynav_bt.models.policies.reading import Reading
from citynav_bt.training.policies.lessons import Lesson

FLIGHTS_A_BATCH = 16
RATE = 3e-3
DECAY = 0.1
WARM_UP = 0.02
# Most steps repeat the last action, which a network soon learns to copy. Few are stops.
INFLECTION_WEIGHT = 3.2
STOP_WEIGHT = 2.0
PROGRESS_WEIGHT = 2.0
OUTLINE_SHARES = (0.2, 0.35, 0.55, 0.75, 0.95)
COLOUR_BLIND = 0.5  # the share of flights shown with no colours, by which few cities are memorised

_PADDING = -100

Loss = Callable[[PolicyNetwork, Sequence[Lesson]], Tensor]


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
    loss_of: Loss, network: PolicyNetwork, lessons: Mapping[Path, int], rng: Random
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
        yield loss_of(network, loaded), (index + 0.5) / len(batches)


def imitation_loss(network: PolicyNetwork, lessons: Sequence[Lesson]) -> Tensor:
    """Return the inflection-weighted cross-entropy, plus the errors of progress and outline."""

    def padded(name: str, padding: float = 0) -> Tensor:
        return pad_sequence([each[name] for each in lessons], True, padding)

    colours, wanted = padded("colours"), padded("actions", _PADDING)
    if network.training:
        colours[torch.rand(len(lessons)) < COLOUR_BLIND] = 0
    steps = Steps(colours, padded("depths"), padded("odometry"))
    reading = network.read([each["words"] for each in lessons])
    scores, progress, _ = network(reading, steps)

    is_step = wanted != _PADDING
    last_made = steps.odometry[..., : len(Action)].argmax(-1)
    weights = torch.where(wanted == last_made, 1.0, INFLECTION_WEIGHT)
    weights = is_step * weights * torch.where(wanted == Action.STOP, STOP_WEIGHT, 1.0)
    choosing = (cross_entropy(scores.mT, wanted, reduction="none") * weights).sum() / weights.sum()
    monitoring = mse_loss(progress[is_step], padded("progress")[is_step])
    return choosing + PROGRESS_WEIGHT * monitoring + _outline_error(network, reading, lessons)


def reading_loss(network: PolicyNetwork, lessons: Sequence[Lesson]) -> Tensor:
    """Return the error of the route's outline alone, which costs little: no flight is replayed."""
    return _outline_error(network, network.read([each["words"] for each in lessons]), lessons)


def _outline_error(network: PolicyNetwork, reading: Reading, lessons: Sequence[Lesson]) -> Tensor:
    outlines = torch.stack([_outline(each) for each in lessons])
    is_known = outlines.isfinite()
    errors = network.outline(reading.summary)[is_known] - outlines[is_known]
    return torch.sum(errors.abs()) / outlines.numel()


def _outline(lesson: Lesson) -> Tensor:
    """Return the heading and the distance flown at some shares of the route: NaN if not reached."""
    progress = lesson["progress"]
    rows = torch.searchsorted(progress, progress.new_tensor(OUTLINE_SHARES))
    headings = lesson["odometry"][:, HEADING_AND_DISTANCE]
    return pad(headings, (0, 0, 0, 1), value=torch.nan)[rows].flatten()
