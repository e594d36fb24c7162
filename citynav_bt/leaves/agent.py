"""All that a leaf can reach: the instruction, the drone, the models and the memory."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from citynav_bt.geometry import Action, Pose, View
from citynav_bt.instruction.plan import Plan
from citynav_bt.memory import SceneMemory
from citynav_bt.memory.street_notes import StreetNotes
from citynav_bt.models.roles import Models
from citynav_bt.tree.leaf import Admit


class Drone(Protocol):
    """The controls and senses of one flight."""

    admit: Admit | None  # asked before each action, while a leaf under a budget steps

    @property
    def path(self) -> Sequence[Pose]:
        """The start pose, and one more for each action made."""

    @property
    def actions_left(self) -> int:
        """What the protocol's budget still allows."""

    def act(self, action: Action) -> None: ...

    def look(self, turns: Sequence[float]) -> list[View]: ...

    def look_tilted(self, turns: Sequence[float], pitch: float) -> list[View]:
        """Look at an angle above the horizon, or raise `CannotTiltError`."""


@dataclass(eq=False)
class Agent:
    """One episode's agent. It holds nothing that a real drone would not know."""

    instruction: str
    drone: Drone
    models: Models
    memory: SceneMemory
    rng: np.random.Generator
    given_landmarks: tuple[str, ...] | None = None  # from the episode file, where it has them
    given_plan: Plan | None = None  # likewise
    events: Counter[str] = field(default_factory=Counter)  # summed in the run's summary
    street_notes: StreetNotes | None = None  # for the memory, if the run learns from this flight

    @property
    def pose(self) -> Pose:
        return self.drone.path[-1]

    @property
    def start(self) -> Pose:
        return self.drone.path[0]

    def act(self, action: Action) -> None:
        """Make this tick's one action. The leaf then returns RUNNING."""
        self.drone.act(action)

    def look(self, turns: Sequence[float] = (0.0,)) -> list[View]:
        """Return a view at each angle to the right of the heading. It costs no action."""
        return self.drone.look(turns)

    def count(self, event: str) -> None:
        """Report something that went less well than it should, such as `no_landmarks`."""
        self.events[event] += 1

    def note_guess(self, is_a_guess: bool) -> None:
        """Say whether a stop is a guess. Only the last choice of where to stop counts."""
        self.events.pop("best_guesses", None)
        if is_a_guess:
            self.count("best_guesses")
