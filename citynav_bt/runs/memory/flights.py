"""Episodes as flights of a memory: recording them, and telling when one gives an episode away."""

import hashlib
import math
from collections.abc import Sequence

import numpy as np

from citynav_bt.benchmark import SUCCESS_RADIUS_M, Episode, Trajectory, ndtw, path_length
from citynav_bt.errors import InputError
from citynav_bt.geometry import Pose, View
from citynav_bt.memory import Flight, MemoryFile, Provenance, SurveyOptions, survey
from citynav_bt.memory.flight import Look
from citynav_bt.memory.polyline import resampled
from citynav_bt.models.roles import Models
from citynav_bt.sim.simulator import Simulator

SAME_ROUTE_NDTW = 0.9
_MOST_POINTS = 1000  # of a route, which is otherwise compared at every metre


def flight_of(episode: Episode, trajectory: Trajectory, origin: Provenance, source: str) -> Flight:
    """Return a flight, keyed so that a training trajectory, or an episode's success, counts once.

    The key holds the reference path too, since two files may use one id for different routes.
    """
    name = episode.trajectory_id if origin == "train" else episode.episode_id
    route = trajectory if episode.reference is None else episode.reference
    centimetres = np.rint(route[:, :3] * 100).astype("<i8")
    key = f"{origin}:{name}:{hashlib.sha256(centimetres.tobytes()).hexdigest()[:16]}"
    return Flight(key, episode.scene_id, episode.trajectory_id, origin, source, trajectory[:, :3])


def episode_id_of(flight: Flight) -> str:
    """Return the episode that an online flight was learnt from, which its key holds."""
    return flight.key.removeprefix("online:").rpartition(":")[0]


def reference_of(episode: Episode) -> Trajectory:
    if episode.reference is None:
        raise InputError(
            f"Episode '{episode.episode_id}' has no reference path to fly. "
            "Build a memory from a training file."
        )
    return episode.reference


def poses_of(trajectory: Trajectory) -> list[Pose]:
    return [Pose(*row) for row in trajectory.tolist()]


def looks_along(
    file: MemoryFile,
    flight: Flight,
    trajectory: Trajectory,
    simulator: Simulator,
    models: Models,
    options: SurveyOptions,
) -> list[Look]:
    """Look round along a flight's path, wherever a file has not yet looked."""

    def camera(pose: Pose, turns: Sequence[float]) -> list[View]:
        simulator.reset(flight.scene_id, pose)
        return simulator.look(turns)

    known = file.known_near(flight, options.spacing_m)
    return survey(poses_of(trajectory), camera, models, known, options)


def gives_away(flight: Flight, episode: Episode) -> bool:
    """Whether a flight is of an episode's own trajectory. Sharing streets with it is not."""
    if flight.scene_id != episode.scene_id:
        return False
    if flight.trajectory_id == episode.trajectory_id:
        return True
    reference = episode.reference
    if reference is None:
        return False
    if any(math.dist(flight.path[end], reference[end, :3]) > SUCCESS_RADIUS_M for end in (0, -1)):
        return False
    if len(np.unique(reference[:, :3], axis=0)) <= 2:
        return True  # such a reference gives only its ends, so any route between them may be meant
    # nDTW pairs rows, so one route would seem another if it were logged at another spacing.
    count = min(2 + int(path_length(reference)), _MOST_POINTS)
    flown, meant = resampled(flight.path, count), resampled(reference[:, :3], count)
    return ndtw(flown, meant) >= SAME_ROUTE_NDTW
