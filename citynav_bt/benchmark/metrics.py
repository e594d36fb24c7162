"""The metrics of one flight."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace

import numpy as np

from citynav_bt.benchmark.dtw import warped_distance
from citynav_bt.benchmark.episode import Ending, Episode, Trajectory, path_length
from citynav_bt.benchmark.protocol import SUCCESS_RADIUS_M, Protocol
from citynav_bt.benchmark.strict import judge


@dataclass(frozen=True)
class Metrics:
    """One flight's scores, from 0 to 1, and its navigation error in metres."""

    sr: float
    osr: float
    spl: float
    ndtw: float
    sdtw: float
    ne: float


METRIC_NAMES = tuple(field.name for field in fields(Metrics))


def ndtw(trajectory: Trajectory, reference: Trajectory, protocol: str = "aerialvln") -> float:
    """Return how closely a flight followed a reference path, from 0 to 1."""
    flown = trajectory[:, :3]
    if protocol != "citynav":
        moved = np.diff(flown, axis=0).any(axis=1)
        distance_m = warped_distance(flown[np.r_[True, moved]], reference[:, :3], norm=2)
    else:
        distance_m = warped_distance(flown, reference[:, :3], norm=1)
    return math.exp(-distance_m / (SUCCESS_RADIUS_M * len(reference)))


def score_flight(
    episode: Episode, trajectory: Trajectory, ending: Ending, protocol: Protocol
) -> Metrics | None:
    """Return a flight's metrics, or None where the episode has no ground truth."""
    if episode.goal is None or episode.reference is None:
        return None
    if protocol.name == "strict":
        verdict = judge(episode, trajectory)
        arrived, reached, error_m = verdict.fault is None, verdict.reached, verdict.error_m
    else:
        distances_m = protocol.goal_distances(trajectory, episode.goal, episode.reference)
        error_m = float(distances_m[-1])
        arrived, reached = map(protocol.within_reach, (error_m, distances_m.min()))
    ended_well = ending == "stop" if protocol.must_stop else ending != "error"
    success = float(ended_well and arrived)
    fidelity = ndtw(trajectory, episode.reference, protocol.name)
    return Metrics(
        sr=success,
        osr=float(reached),
        spl=success * _efficiency(path_length(trajectory), path_length(episode.reference)),
        ndtw=fidelity,
        sdtw=success * fidelity,
        ne=error_m,
    )


def score_absence(episode: Episode, protocol: Protocol) -> Metrics | None:
    """Return the metrics of an episode with no valid flight: a failure, left at its start."""
    metrics = score_flight(episode, np.array([[*episode.start.position, 0.0]]), "error", protocol)
    return None if metrics is None else replace(metrics, osr=0.0, ndtw=0.0)


def ceilings(scores: Iterable[Metrics], episodes: Iterable[Episode]) -> dict[str, float]:
    """Return the most that each metric can be, for its interval.

    NE has no such limit, so twice the worst seen, or the longest route, stands for one.
    """
    routes_m = [each.reference_m or 0.0 for each in episodes]
    worst_m = max([SUCCESS_RADIUS_M, *routes_m, *(2 * each.ne for each in scores)])
    return dict.fromkeys(METRIC_NAMES, 1.0) | {"ne": worst_m}


def _efficiency(flown_m: float, reference_m: float) -> float:
    return 1.0 if flown_m <= reference_m else reference_m / flown_m
