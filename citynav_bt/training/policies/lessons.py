"""Flies episodes beside the teacher, and stores what was seen and what should have been done."""

from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from citynav_bt.benchmark import Episode
from citynav_bt.files import write_whole
from citynav_bt.geometry import Action, Pose
from citynav_bt.gym import CityNavEnv
from citynav_bt.models.hub import weights_identity
from citynav_bt.models.policies.encoders import Encoders, nearnesses
from citynav_bt.models.policies.observation import Observation
from citynav_bt.models.policies.odometry import Odometer
from citynav_bt.models.policies.trained import TrainedPolicy

FORMAT = 1  # of the teacher, the features and the odometry too: a change to them needs the next
LOST_M = 25.0  # from the path. Further off, nothing in the words or the view explains the teacher
PATIENCE = 1.5  # a learner's flight is cut at so many times the teacher's actions

# `words` has a row for each token. `colours`, `depths`, `odometry`, `actions` and `progress`
# have one for each step.
Lesson = dict[str, Tensor]


@dataclass(frozen=True)
class Learner:
    """A policy that flies a share of the steps. Only the teacher may end the lesson by a stop."""

    policy: TrainedPolicy
    share: float
    rng: Random
    most_actions: int


def setting_of(env: CityNavEnv, encoders: Encoders) -> dict[str, Any]:
    """Return all that decides the teacher's lesson, besides its episode."""
    names = encoders.names
    return {
        "lessons": FORMAT,
        "simulator": env.sim_identity,
        "frames": list(env.frame_shape),
        "protocol": [env.protocol.name, env.protocol.budget],
        "encoders": [weights_identity(names.image), weights_identity(names.text), names.frame_px],
    }


def fly_lesson(
    env: CityNavEnv, encoders: Encoders, episode: Episode, learner: Learner | None = None
) -> Lesson:
    """Fly an episode by the teacher, or partly by a learner until it is lost."""
    seen: list[Observation] = []
    colours, actions, progress = [], [], []
    observation, _ = env.reset(options={"episode_id": episode.episode_id})
    is_over = False
    while not is_over:
        action = env.teacher_action()
        seen.append(observation)
        actions.append(action)
        progress.append(env.teacher.progress)
        if learner:
            colours.append(encoders.colours([observation["rgb"]]))
            own = learner.policy.choose(observation, colours[-1])
            if own != Action.STOP and learner.rng.random() < learner.share:
                action = own
        observation, _, terminated, truncated, _ = env.step(action)
        is_over = terminated or truncated
        if learner and (env.teacher.astray_m > LOST_M or len(actions) >= learner.most_actions):
            break

    poses = [Pose(*each["pose"]) for each in seen]
    odometer = Odometer(poses[0])
    return {
        "words": encoders.words(episode.instruction),
        "colours": torch.cat(colours or [encoders.colours([each["rgb"] for each in seen])]),
        "depths": nearnesses([each["depth"] for each in seen]),
        "odometry": torch.from_numpy(np.array([odometer.read(pose) for pose in poses])),
        "actions": torch.tensor(actions),
        "progress": torch.tensor(progress),
    }


def save_lesson(path: Path, lesson: Lesson) -> None:
    write_whole(path, save(lesson))


def steps_in(path: Path) -> int:
    """Return the steps of a stored lesson: none where its file is missing or damaged."""
    try:
        with safe_open(path, "pt") as file:
            return int(file.get_slice("actions").get_shape()[0])
    except (OSError, SafetensorError):
        return 0
