"""What the nodes of one episode's tree share: its blackboard, meters and observer."""

from collections import Counter
from collections.abc import Callable
from time import perf_counter
from typing import NamedTuple

from citynav_bt.tree.leaf import Outcome
from citynav_bt.tree.spec import NodeSpec

MAX_IDLE_REPEATS = 250


class Usage(NamedTuple):
    """What an episode has used so far. Cached calls count, so that a rerun flies alike."""

    actions: int
    model_calls: int


class StalledError(RuntimeError):
    """A tree goes round and round without acting."""


class Observer:
    """Hears what a tree does. A subclass does something about it."""

    def leaf_started(self, node: NodeSpec) -> None:
        """A leaf is about to make a step."""

    def node_ticked(self, node: NodeSpec, outcome: Outcome) -> None:
        """A node was ticked or halted. Children are heard of before their parents."""

    def wrote(self, node: NodeSpec, key: str, value: object) -> None:
        """A leaf wrote to the blackboard."""


class Supervisor:
    """Holds one episode's state, and stops a tree that repeats itself without acting."""

    def __init__(self, agent: object, meters: Callable[[], Usage], observer: Observer | None):
        self.agent = agent
        self.meters = meters
        self.observer = Observer() if observer is None else observer
        self.blackboard: dict[str, object] = {}
        self.leaf_seconds = 0.0
        self._idle_repeats: Counter[NodeSpec] = Counter()

    def wrote(self, node: NodeSpec, key: str, value: object) -> None:
        began = perf_counter()
        self.observer.wrote(node, key, value)
        self.leaf_seconds -= perf_counter() - began  # it falls inside a step, but is not the leaf's

    def acted(self) -> None:
        self._idle_repeats.clear()

    def repeated(self, node: NodeSpec) -> None:
        """Note that a node is about to go round again."""
        self._idle_repeats[node] += 1
        if self._idle_repeats.total() > MAX_IDLE_REPEATS:
            [(culprit, times)] = self._idle_repeats.most_common(1)
            mend = (
                "Return RUNNING only after acting."
                if culprit.is_leaf
                else "Add a fallback that acts."
            )
            raise StalledError(
                f"{culprit.where}: {culprit.label} went round {times} times with no action. {mend}"
            )
