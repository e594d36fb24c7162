"""Episodes, the simulator that holds them, and the rules that they are flown by."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from citynav_bt.benchmark import Episode
from citynav_bt.benchmark.protocol import protocol_of
from citynav_bt.models.prompts import PromptLibrary
from citynav_bt.policy.plugins import load_plugins
from citynav_bt.runs.equipment import Equipment
from citynav_bt.runs.options import RunOptions
from citynav_bt.runs.simulators import Simulators
from citynav_bt.runs.tasks import choose_episodes
from citynav_bt.sim import SimOptions, Simulator, check_starts, check_world, origin_of


@dataclass(frozen=True)
class Assignment:
    """What a run shares with the Gymnasium environment and with training."""

    episodes: Sequence[Episode]
    simulators: Simulators
    sim_options: SimOptions
    options: RunOptions  # which name the protocol

    @classmethod
    def of(
        cls,
        source: str | Path | Sequence[Episode] | None,
        simulators: Simulators,
        options: RunOptions,
    ) -> "Assignment":
        """Choose the episodes, and raise `InputError` unless the simulator can hold them."""
        episodes = choose_episodes(source, simulators.uri, options)
        options = replace(options, protocol=options.protocol or protocol_of(episodes))
        world = check_world(simulators.uri, episodes)
        check_starts(simulators.uri, episodes)
        return cls(episodes, simulators, options.sim_options(world, origin_of(episodes)), options)

    def open_simulator(self) -> AbstractContextManager[Simulator]:
        equipment = Equipment(PromptLibrary(), load_plugins(self.options.plugins))
        return self.simulators.open(equipment, self.sim_options)
