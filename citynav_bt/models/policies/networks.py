"""Seq2Seq, CMA and LingUNet, each small enough to fit on a CPU.

Each takes whole flights in training, and one step at a time, with its state, in flight.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu, normalize

from citynav_bt.geometry import Action
from citynav_bt.models.policies.encoders import DEPTH_SIZE, GRID
from citynav_bt.models.policies.odometry import ODOMETRY_SIZE
from citynav_bt.models.policies.reading import DROPOUT, WIDTH, InstructionReader, Reading

SENSE = 32  # of each sense's encoding
CELL = 16  # of a cell of colours, once projected
CELLS = GRID * GRID
OUTLINE_SIZE = 20  # of the route's shape, which training has the instruction alone predict

State = tuple[Tensor | None, ...] | None


@dataclass(frozen=True)
class Steps:
    """What a batch of flights sensed. Each begins with (batch, steps)."""

    colours: Tensor
    depths: Tensor
    odometry: Tensor


class PolicyNetwork(nn.Module, ABC):
    """What the three share: the reader, projections of the senses, and the heads."""

    def __init__(self, word_size: int, colour_size: int) -> None:
        super().__init__()
        self.read = InstructionReader(word_size)
        self.colour_cell = nn.Linear(colour_size, CELL)
        self.colour = _layer(CELLS * CELL, SENSE)
        self.depth = _layer(CELLS * DEPTH_SIZE, 2 * SENSE)
        self.odometry = _layer(ODOMETRY_SIZE, 2 * SENSE)
        self.dropout = nn.Dropout(DROPOUT)
        self.action = nn.Linear(WIDTH, len(Action))
        self.progress = nn.Linear(WIDTH, 1)
        self.outline = nn.Linear(WIDTH, OUTLINE_SIZE)

    def forward(
        self, reading: Reading, steps: Steps, state: State = None
    ) -> tuple[Tensor, Tensor, State]:
        """Return each step's scores for the actions, its share of the route, and the last state."""
        cells = self.colour_cell(steps.colours.float())
        projected = Steps(cells, steps.depths.float(), self.odometry(steps.odometry))
        hidden, state = self._recur(reading, projected, state)
        hidden = self.dropout(hidden)
        return self.action(hidden), self.progress(hidden)[..., 0], state

    @abstractmethod
    def _recur(self, reading: Reading, steps: Steps, state: State) -> tuple[Tensor, State]: ...

    def _senses(self, steps: Steps) -> Tensor:
        """Return (batch, steps, 5 * SENSE)."""
        seen = [self.colour(steps.colours.flatten(2)), self.depth(steps.depths.flatten(2))]
        return torch.cat([*seen, steps.odometry], dim=-1)


class Seq2Seq(PolicyNetwork):
    """One GRU over the senses and the instruction's summary (Krantz et al., 2020)."""

    def __init__(self, word_size: int, colour_size: int) -> None:
        super().__init__(word_size, colour_size)
        self.memory = nn.GRU(5 * SENSE + WIDTH, WIDTH, batch_first=True)

    def _recur(self, reading: Reading, steps: Steps, state: State) -> tuple[Tensor, State]:
        hidden, last = self.memory(_beside(self._senses(steps), reading.summary), *state or ())
        return hidden, (last,)


class CrossModalAttention(PolicyNetwork):
    """Two GRUs with attention between them (Krantz et al., 2020).

    The first follows the senses and the summary, and attends to the words. Those attend to the
    cells of colour and of depth. The second takes all that, and acts.
    """

    def __init__(self, word_size: int, colour_size: int) -> None:
        super().__init__(word_size, colour_size)
        self.watching = nn.GRU(5 * SENSE + WIDTH, WIDTH, batch_first=True)
        self.word_query = nn.Linear(WIDTH, WIDTH)
        self.colour_attention = _CellAttention(CELL)
        self.depth_attention = _CellAttention(DEPTH_SIZE)
        self.merge = _layer(2 * WIDTH + 2 * (CELL + DEPTH_SIZE) + 2 * SENSE, WIDTH)
        self.acting = nn.GRU(WIDTH, WIDTH, batch_first=True)

    def _recur(self, reading: Reading, steps: Steps, state: State) -> tuple[Tensor, State]:
        watching, acting = state or (None, None)
        watched, watching = self.watching(_beside(self._senses(steps), reading.summary), watching)
        likeness = self.word_query(watched) @ reading.words.mT / WIDTH**0.5
        attention = likeness.masked_fill(~reading.is_word[:, None], -torch.inf).softmax(-1)
        said = attention @ reading.words
        colour = self.colour_attention(said, steps.colours)
        depth = self.depth_attention(said, steps.depths)
        merged = self.merge(torch.cat([watched, said, colour, depth, steps.odometry], dim=-1))
        hidden, acting = self.acting(merged, acting)
        return hidden, (watching, acting)


class _CellAttention(nn.Module):
    """Picks the cells of a frame that fit some words. Each cell carries its place in the frame."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.places = nn.Parameter(torch.randn(CELLS, size))
        self.query = nn.Linear(WIDTH, 2 * size)

    def forward(self, said: Tensor, cells: Tensor) -> Tensor:
        placed = torch.cat([cells, self.places.expand_as(cells)], dim=-1)
        likeness = (placed * self.query(said)[..., None, :]).sum(-1) / placed.shape[-1] ** 0.5
        return torch.sum(likeness.softmax(-1)[..., None] * placed, dim=-2)


class LingUNet(PolicyNetwork):
    """A U-Net whose skip connections pass through kernels made of the words (Misra et al., 2018).

    The instruction reaches the actions only through those kernels. A GRU reads the map they make.
    """

    LEVELS = 2
    CHANNELS = 24

    def __init__(self, word_size: int, colour_size: int) -> None:
        super().__init__(word_size, colour_size)
        size = self.CHANNELS
        self.tiled = nn.Linear(2 * SENSE, CELL)
        self.down = nn.ModuleList(
            [nn.Conv2d(2 * CELL + DEPTH_SIZE, size, 2, stride=2), nn.Conv2d(size, size, 2)]
        )
        self.kernels = nn.ModuleList(
            nn.Linear(WIDTH // self.LEVELS, size * size) for _ in range(self.LEVELS)
        )
        self.up = nn.ModuleList(
            [nn.ConvTranspose2d(2 * size, 8, 2, stride=2), nn.ConvTranspose2d(size, size, 2)]
        )
        self.memory = nn.GRU(8 * CELLS + 5 * SENSE, WIDTH, batch_first=True)

    def _recur(self, reading: Reading, steps: Steps, state: State) -> tuple[Tensor, State]:
        flights = steps.odometry.shape[:2]
        tiled = self.tiled(steps.odometry)[:, :, None].expand_as(steps.colours)
        cells = torch.cat([steps.colours, steps.depths, tiled], dim=-1).flatten(0, 1)
        level = torch.unflatten(cells.mT, -1, (GRID, GRID))

        skips = []
        slices = torch.unflatten(reading.summary, -1, (-1, self.LEVELS)).unbind(-1)
        for down, kernel_of, said in zip(self.down, self.kernels, slices, strict=True):
            level = leaky_relu(down(level))
            kernel = normalize(kernel_of(said).unflatten(-1, (self.CHANNELS, -1)), dim=-1)
            filtered = torch.einsum("boi,btihw->btohw", kernel, torch.unflatten(level, 0, flights))
            skips.append(filtered.flatten(0, 1))

        rising: list[Tensor] = []
        for up, skip in zip(reversed(self.up), reversed(skips), strict=True):
            rising = [leaky_relu(up(torch.cat([*rising, skip], dim=1)))]
        goal_map = rising[0].reshape(*flights, -1)
        hidden, last = self.memory(torch.cat([goal_map, self._senses(steps)], -1), *state or ())
        return hidden, (last,)


NETWORKS: dict[str, type[PolicyNetwork]] = {
    "seq2seq": Seq2Seq,
    "cma": CrossModalAttention,
    "lingunet": LingUNet,
}


def _beside(senses: Tensor, summary: Tensor) -> Tensor:
    return torch.cat([senses, summary[:, None].expand(-1, senses.shape[1], -1)], dim=-1)


def _layer(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.ReLU())
