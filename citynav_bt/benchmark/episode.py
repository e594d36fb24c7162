"""One task of a benchmark, and one attempt at it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from citynav_bt.benchmark.course import Course
from citynav_bt.geometry import Action, Pose, Position
from citynav_bt.origin import Origin

Difficulty = Literal["easy", "normal", "hard"]
Ending = Literal["stop", "collision", "budget", "error", "gave_up"]
Trajectory = NDArray[np.float64]  # rows of x, y, z, yaw

EASY_BELOW_M = 200.0
HARD_ABOVE_M = 400.0


def path_length(path: Trajectory) -> float:
    """Return the metres along a path."""
    moves = path[1:, :3] - path[:-1, :3]
    return float(np.sqrt(np.square(moves).sum(axis=1)).sum())


@dataclass(frozen=True)
class TrueLandmark:
    """A landmark that the instruction means, where the world can tell. For the evaluator only."""

    phrase: str
    position: Position
    radius_m: float  # of its footprint
    lookalikes: tuple[Position, ...] = ()  # other objects that the phrase also fits


@dataclass(frozen=True, eq=False)
class Episode:
    """An instruction and a start. `goal` to `tags`, and the last two, are the evaluator's."""

    episode_id: str
    trajectory_id: str
    scene_id: str
    instruction: str
    start: Pose
    landmarks: tuple[str, ...] | None = None  # ready-made, used only when a tree asks for them
    world: str | None = None  # such as "city@1"; None in other people's files
    goal: Position | None = None
    reference: Trajectory | None = None
    actions: tuple[Action, ...] | None = None
    true_landmarks: tuple[TrueLandmark, ...] = ()
    tags: tuple[str, ...] = ()  # groups to report apart, such as "new_wording"
    origin: Origin | None = None  # of x and y on the Earth, with the ground at z = 0
    plan_json: str | None = None  # a ready-made plan, not yet validated
    protocol: str | None = None  # the one that its file names
    course: Course | None = None  # what the protocol `strict` judges by
    true_plan_json: str | None = None  # which only the oracle reader gives

    @cached_property
    def reference_m(self) -> float | None:
        return None if self.reference is None else path_length(self.reference)

    @property
    def difficulty(self) -> Difficulty | None:
        """The class of the reference path's length."""
        if (length_m := self.reference_m) is None:
            return None
        if length_m < EASY_BELOW_M:
            return "easy"
        return "hard" if length_m > HARD_ABOVE_M else "normal"
