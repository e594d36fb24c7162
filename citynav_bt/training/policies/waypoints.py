"""Fits the waypoint predictor to where reference flights went next, and measures proposals."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor
from torch.nn.functional import cross_entropy

from citynav_bt.benchmark import Episode
from citynav_bt.geometry import Points, Pose, as_position
from citynav_bt.models.policies.encoders import Encoders
from citynav_bt.models.policies.waypoints import RANGES, TURNS, Grid, WaypointNetwork, features_of
from citynav_bt.sim import Simulator
from citynav_bt.training.policies.imitation import descend, optimiser_for
from citynav_bt.training.policies.schedule import Watch

TARGETS = 3  # evenly along the reference path, out to the reach
PANORAMAS_A_BATCH = 32


@dataclass(frozen=True, eq=False)
class Station:
    """A place on a reference path, with a heading that gives away nothing of the way on."""

    episode: Episode
    pose: Pose
    onward: Points  # the rest of the path, from here

    def targets(self, reach_m: float) -> Points:
        """Return the target waypoints. Past the path's end, they are its end."""
        along_m = np.r_[0, np.linalg.norm(np.diff(self.onward, axis=0), axis=1).cumsum()]
        wanted_m = reach_m * np.arange(1, TARGETS + 1) / TARGETS
        return np.column_stack([np.interp(wanted_m, along_m, axis) for axis in self.onward.T])


def stations_on(episodes: Sequence[Episode], count: int, rng: Random) -> list[Station]:
    """Draw, in the episodes' order, up to so many places from which their paths move on."""
    places = [
        (episode, episode.reference[row:, :3])
        for episode in episodes
        if episode.reference is not None
        for row in np.flatnonzero(np.diff(episode.reference[:, :2], axis=0).any(axis=1))
    ]
    drawn = sorted(rng.sample(range(len(places)), min(count, len(places))))
    return [
        Station(episode, Pose(*as_position(onward[0]), rng.uniform(-math.pi, math.pi)), onward)
        for episode, onward in (places[index] for index in drawn)
    ]


def panoramas_at(
    stations: Sequence[Station], simulator: Simulator, encoders: Encoders, watch: Watch
) -> list[tuple[Tensor, Tensor]]:
    panoramas = []
    for index, station in enumerate(stations, 1):
        simulator.reset(station.episode.scene_id, station.pose)
        panoramas.append(features_of(simulator.look(TURNS), encoders))
        watch("taking panoramas", index / len(stations))
    return panoramas


def fit_predictor(
    stations: Sequence[Station],
    panoramas: Sequence[tuple[Tensor, Tensor]],
    grid: Grid,
    epochs: int,
    rng: Random,
    watch: Watch,
) -> WaypointNetwork:
    torch.manual_seed(rng.getrandbits(63))
    colours, depths = map(torch.stack, zip(*panoramas, strict=True))
    wanted = torch.stack([_heat(station, grid) for station in stations])
    network = WaypointNetwork(colours.shape[-1], grid)
    optimiser = optimiser_for(network)
    batches = list(_batches(len(stations), epochs))
    for index, batch in enumerate(batches):
        done = (index + 0.5) / len(batches)
        descend(
            optimiser, cross_entropy(network(colours[batch], depths[batch]), wanted[batch]), done
        )
        watch("fitting", done)
    return network.eval()


def chamfer_and_hausdorff(proposed: Points, targets: Points) -> tuple[float, float]:
    """Return the mean and the worst metres from a point of either set to the other set."""
    gaps_m = cdist(proposed, targets)
    outward, back = gaps_m.min(axis=1), gaps_m.min(axis=0)
    return float(outward.mean() + back.mean()) / 2, float(max(outward.max(), back.max()))


def _batches(count: int, epochs: int) -> Iterator[Tensor]:
    for _ in range(epochs):
        yield from torch.split(torch.randperm(count), PANORAMAS_A_BATCH)


def _heat(station: Station, grid: Grid) -> Tensor:
    """Return a chance for each of the grid's places: a bump, a cell wide, round each target."""
    offsets = (station.targets(grid.reach_m) - station.pose.position) @ station.pose.rotation
    gaps = cdist(offsets, grid.offsets()) / (grid.reach_m / RANGES)
    return torch.from_numpy(-(gaps**2) / 2).softmax(-1).mean(0).float()
