"""Any simulator, episodes and protocol as a Gymnasium environment."""

import math
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from citynav_bt import option_groups as groups
from citynav_bt.benchmark import Episode, Trajectory, group_by_scene, score_flight
from citynav_bt.errors import InputError, did_you_mean
from citynav_bt.geometry import Action, Image, View
from citynav_bt.gym.sentences import MOST_CHARACTERS, Sentences
from citynav_bt.gym.teacher import Teacher
from citynav_bt.models.policies.observation import FARTHEST_M, Observation, observation_of
from citynav_bt.runs.assignment import Assignment
from citynav_bt.runs.flight import Flight
from citynav_bt.runs.options import RunOptions
from citynav_bt.runs.simulators import Simulators
from citynav_bt.sim import Simulator

_POSE_LIMITS = np.array([1e12, 1e12, 1e12, math.pi])  # Gymnasium's checker warns of infinite ones

Info = dict[str, Any]


@dataclass
class _Attempt:
    episode: Episode
    flight: Flight
    view: View
    teacher: Teacher | None = None  # until it is asked for
    taught: int = 0  # the actions that the teacher has been told of


class CityNavEnv(gymnasium.Env[Observation, Any]):
    """Flies episodes by the rules and the scoring of `citynav run`, whose options it takes.

    Each pass flies every episode once, a scene at a time, shuffled unless `shuffle` is false. The
    reward is 1 at the end of a successful flight, and otherwise 0.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 5}  # noqa: RUF012

    def __init__(
        self,
        sim: str | Simulator | Any = "city",
        episodes: str | Path | Sequence[Episode] | None = None,
        *,
        shuffle: bool = True,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        groups.ENVIRONMENT.check(options)
        chosen = RunOptions(**options)
        assignment = Assignment.of(episodes, Simulators.of(sim, chosen), chosen)
        _check_instructions(assignment.episodes)

        self.episodes = assignment.episodes
        self.protocol = assignment.options.rules
        self.render_mode = render_mode
        self.sim_identity = assignment.simulators.describe(assignment.sim_options)
        self._by_id = {episode.episode_id: episode for episode in self.episodes}
        self._shuffle = shuffle
        self._waiting: deque[Episode] = deque()
        self._attempt: _Attempt | None = None
        with ExitStack() as opened:
            self._simulator = opened.enter_context(assignment.open_simulator())
            self.frame_shape = self._begin(self.episodes[0]).view.depth.shape
            self._opened = opened.pop_all()

        self.action_space = spaces.Discrete(len(Action))
        self.observation_space = spaces.Dict(  # type: ignore[assignment]
            rgb=spaces.Box(0, 255, (*self.frame_shape, 3), np.uint8),
            depth=spaces.Box(0, FARTHEST_M, self.frame_shape, np.float32),
            pose=spaces.Box(-_POSE_LIMITS, _POSE_LIMITS, dtype=np.float64),
            instruction=Sentences(),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        """Begin the next episode, or `options["episode_id"]`. A seed begins a new pass."""
        super().reset(seed=seed)
        if seed is not None:
            self._waiting.clear()
        self._attempt = self._begin(self._named(options) if options else self._next())
        return self._observation(), self._info()

    def step(self, action: int) -> tuple[Observation, float, bool, bool, Info]:
        """Make an action. A flight that runs out of budget is truncated, and others terminate."""
        attempt = self._current
        flight = attempt.flight
        if flight.ending is not None:
            raise gymnasium.error.ResetNeeded(f"The flight ended ({flight.ending}). Call reset().")
        if action not in self.action_space:
            raise InputError(f"{action!r:.40} is no action. Give a whole number from 0 to 7.")
        flight.act(Action(int(action)))
        if action != Action.STOP:
            (attempt.view,) = flight.look([0.0])
        info = self._info()
        reward = info["metrics"]["sr"] if "metrics" in info else 0.0
        truncated = flight.ending == "budget"
        terminated = flight.ending is not None and not truncated
        return self._observation(), reward, terminated, truncated, info

    def render(self) -> Image | None:
        return self._current.view.rgb.copy() if self.render_mode else None

    def close(self) -> None:
        self._opened.close()

    @property
    def trajectory(self) -> Trajectory:
        """The flight so far: x, y, z and yaw at the start and after each action."""
        return self._current.flight.trajectory

    @property
    def teacher(self) -> Teacher:
        """This flight's teacher, which knows the reference path. For training only."""
        attempt = self._current
        attempt.teacher = attempt.teacher or Teacher(attempt.episode, self.protocol)
        for pose in attempt.flight.path[attempt.taught + 1 :]:
            attempt.teacher.moved_to(pose)
        attempt.taught = attempt.flight.actions
        return attempt.teacher

    def teacher_action(self) -> int:
        """Return the right action from here. For training only."""
        return int(self.teacher.action(self._current.view))

    @property
    def _current(self) -> _Attempt:
        if self._attempt is None:
            raise gymnasium.error.ResetNeeded("No episode has begun. Call reset().")
        return self._attempt

    def _begin(self, episode: Episode) -> _Attempt:
        self._simulator.reset(episode.scene_id, episode.start)
        flight = Flight(self._simulator, episode.start, self.protocol)
        return _Attempt(episode, flight, flight.look([0.0])[0])

    def _named(self, options: dict[str, Any]) -> Episode:
        for name in options.keys() - {"episode_id"}:
            raise InputError(
                f"reset() has no option '{name}'. {did_you_mean(name, ['episode_id'])}"
            )
        episode_id = str(options["episode_id"])
        if episode_id not in self._by_id:
            raise InputError(
                f"There is no episode '{episode_id:.100}'. See `episodes` for the ids."
            )
        return self._by_id[episode_id]

    def _next(self) -> Episode:
        if not self._waiting:
            scenes = list(group_by_scene(self.episodes).values())
            if self._shuffle:
                self.np_random.shuffle(scenes)
                for scene in scenes:
                    self.np_random.shuffle(scene)
            self._waiting.extend(episode for scene in scenes for episode in scene)
        return self._waiting.popleft()

    def _observation(self) -> Observation:
        attempt = self._current
        return observation_of(attempt.view, attempt.flight.path[-1], attempt.episode.instruction)

    def _info(self) -> Info:
        episode, flight = self._current.episode, self._current.flight
        info: Info = {"episode_id": episode.episode_id}
        if flight.ending is not None:
            info |= {"ending": flight.ending, "actions": flight.actions}
            if metrics := score_flight(episode, flight.trajectory, flight.ending, self.protocol):
                info["metrics"] = asdict(metrics)
        return info


def _check_instructions(episodes: Sequence[Episode]) -> None:
    for episode in episodes:
        if len(episode.instruction) > MOST_CHARACTERS:
            raise InputError(
                f"Episode '{episode.episode_id:.100}': its instruction has "
                f"{len(episode.instruction):,} characters. Shorten it to {MOST_CHARACTERS:,}."
            )
