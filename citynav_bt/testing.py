"""A harness for testing a leaf of your own, with no tree file, run or download."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from citynav_bt.benchmark import protocol_named
from citynav_bt.errors import InputError, did_you_mean
from citynav_bt.geometry import Pose
from citynav_bt.leaves.leaf import SUCCESS, Agent, Leaf, Outcome, Writes
from citynav_bt.memory import SceneMemory
from citynav_bt.models import ModelOptions, load_profile, open_models
from citynav_bt.models.prompts import PromptLibrary
from citynav_bt.models.roles import Models
from citynav_bt.policy.loading import load_with
from citynav_bt.runs.flight import Flight
from citynav_bt.sim import Simulator, open_simulator, start_pose
from citynav_bt.tree import NodeSpec, Observer, Registry, Status, Tree, Usage

__all__ = ["Status", "Trial", "try_leaf"]


@dataclass(frozen=True)
class Trial:
    """What came of running a leaf until it, or the flight, ended."""

    status: Status
    reason: str
    blackboard: dict[str, Any]
    path: tuple[Pose, ...]  # the start, and a pose for each action


def try_leaf(
    leaf: type[Leaf],
    args: Mapping[str, Any] | None = None,
    blackboard: Mapping[str, Any] | None = None,
    *,
    instruction: str = "",
    sim: Simulator | None = None,
    start: Pose | None = None,
    models: Models | None = None,
    memory: SceneMemory | None = None,
    prompts: str | Path | None = None,
    seed: int = 0,
) -> Trial:
    """Run a leaf under the checks of a real tree, with some values on its blackboard.

    It flies in scene 1 of the built-in city, and the local models load only if it calls them.
    """
    node = {leaf.__name__: dict(args or {})}
    library = PromptLibrary(prompts)
    registry = Registry([_given(leaf, blackboard), leaf])
    spec = load_with({"version": 1, "do": ["Given", node]}, registry, library)
    simulator = sim or open_simulator("city?size=128")
    start = start or start_pose("city", "1")
    simulator.reset("1", start)
    flight = Flight(simulator, start, protocol_named("aerialvln"))

    with closing(open_models(load_profile(), library, ModelOptions(cache=False))) as local:
        rng = np.random.default_rng(seed)
        agent = Agent(instruction, flight, models or local, memory or SceneMemory.empty(), rng)
        last = _LastOutcome()
        tree = Tree(spec, agent, lambda: Usage(flight.actions, 0), last)
        while flight.ending is None and tree.tick().status is Status.RUNNING:
            pass
    return Trial(last.outcome.status, last.outcome.reason, tree.blackboard, tuple(flight.path))


class _LastOutcome(Observer):
    outcome = SUCCESS

    def node_ticked(self, node: NodeSpec, outcome: Outcome) -> None:
        if node.is_leaf:
            self.outcome = outcome


def _given(leaf: type[Leaf], blackboard: Mapping[str, Any] | None) -> type[Leaf]:
    """Return a leaf that writes some values, each checked against the port that will read it."""
    values, ports = dict(blackboard or {}), leaf.declared_ports()
    for key in () if leaf.has_further_ports() else values.keys() - ports.keys():
        raise InputError(f"{leaf.__name__} has no port '{key}'. {did_you_mean(key, ports)}")

    def step(self: Leaf, agent: Agent) -> Outcome:
        for key, value in values.items():
            self.write_port(key, value)
        return SUCCESS

    types = {key: ports[key].type if key in ports else Any for key in values}
    writes = [Writes(of).called(key) for key, of in types.items()]
    return type("Given", (Leaf,), {"step": step, "ports_for": staticmethod(lambda _: writes)})
