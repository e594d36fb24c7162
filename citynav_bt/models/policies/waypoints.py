"""The candidate waypoint predictor (Hong et al., 2022), at any scale, and in 2D or 3D.

It scores a polar grid round the drone from a panorama. It reads no instruction.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor, nn

from citynav_bt.geometry import Points, Pose, View
from citynav_bt.models.devices import pick_device
from citynav_bt.models.policies.encoders import DEPTH_SIZE, Encoders, nearnesses, open_encoders
from citynav_bt.models.policies.networks import CELL, CELLS
from citynav_bt.models.policies.observation import observation_of
from citynav_bt.models.policies.reading import DROPOUT, WIDTH
from citynav_bt.models.policies.weights import reading

NETWORK = "waypoints"
VIEWS = 12
TURNS = tuple(math.remainder(math.tau * view / VIEWS, math.tau) for view in range(VIEWS))
BEARINGS_A_VIEW = 10
RANGES = 12
LEVELS = 5  # in 3D, up to a third of the reach above and below
APART = 0.25  # of the reach: the least distance between two proposals


class Grid(BaseModel):
    """The places that can be proposed. As published for rooms, it is 2D and reaches 3 m."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    reach_m: float = Field(default=48, ge=1, le=1000)
    dimensions: Literal[2, 3] = 3

    def offsets(self) -> Points:
        """Return each place as metres ahead, right and down, the first view's places first."""
        count = VIEWS * BEARINGS_A_VIEW
        bearings = (np.arange(count) - (BEARINGS_A_VIEW - 1) / 2) * math.tau / count
        ranges = np.arange(1, RANGES + 1) / RANGES
        levels = np.linspace(-1, 1, LEVELS) / 3 if self.dimensions == 3 else np.zeros(1)
        bearing, far, down = np.meshgrid(bearings, ranges, levels, indexing="ij")
        places = np.stack([far * np.cos(bearing), far * np.sin(bearing), down], axis=-1)
        return np.asarray(self.reach_m * places.reshape(-1, 3))


class WaypointNetwork(nn.Module):
    """Two transformer layers, in which each view attends to itself and its two neighbours."""

    def __init__(self, colour_size: int, grid: Grid) -> None:
        super().__init__()
        self.colour_cell = nn.Linear(colour_size, CELL)
        self.merge = nn.Linear(CELLS * (CELL + DEPTH_SIZE), WIDTH)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(WIDTH, 4, 2 * WIDTH, DROPOUT, batch_first=True)
            for _ in range(2)
        )
        self.heat = nn.Linear(WIDTH, len(grid.offsets()) // VIEWS)

    def forward(self, colours: Tensor, depths: Tensor) -> Tensor:
        """Return (panoramas, places) from features of (panoramas, views, cells, channels)."""
        cells = torch.cat([self.colour_cell(colours.float()), depths.float()], dim=-1)
        views = self.merge(cells.flatten(2)).relu()
        numbers = torch.arange(VIEWS, device=views.device)
        is_far = (numbers[:, None] - numbers + 1) % VIEWS > 2
        for layer in self.layers:
            views = layer(views, is_far)
        scores: Tensor = self.heat(views)
        return scores.flatten(1)


def features_of(views: Sequence[View], encoders: Encoders) -> tuple[Tensor, Tensor]:
    """Return a panorama's colours and depths."""
    seen = [observation_of(view, view.camera, "") for view in views]
    colours = encoders.colours([each["rgb"] for each in seen])
    return colours, nearnesses([each["depth"] for each in seen])


@dataclass(frozen=True)
class WaypointPredictor:
    network: WaypointNetwork
    grid: Grid
    encoders: Encoders

    @torch.no_grad()
    def propose(self, pose: Pose, views: Sequence[View], count: int) -> Points:
        """Return the best places in the world, none near a better one, from views at `TURNS`."""
        colours, depths = features_of(views, self.encoders)
        scores = self.network(colours[None], depths[None])[0].numpy()
        left = self.grid.offsets()[np.argsort(-scores, kind="stable")]
        kept: list[Points] = []
        while len(left) and len(kept) < count:
            kept.append(left[0])
            left = left[np.linalg.norm(left - left[0], axis=1) >= APART * self.grid.reach_m]
        return np.array(kept) @ pose.rotation.T + pose.position


def load_predictor(path: Path, device: str = "auto") -> WaypointPredictor:
    """Return the predictor in a file. Its encoder loads at the first proposal."""
    with reading(path, "Make a predictor with `citynav train waypoints`.") as (tensors, about):
        grid = Grid.model_validate(about.details)
        network = WaypointNetwork(tensors["colour_cell.weight"].shape[1], grid)
        network.load_state_dict(tensors)
    return WaypointPredictor(
        network.eval(), grid, open_encoders(about.encoders, pick_device(device))
    )
