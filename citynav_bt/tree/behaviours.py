"""The py_trees behaviours that tick each kind of node."""

from abc import abstractmethod
from collections.abc import Generator, Iterator
from functools import partial
from time import perf_counter
from typing import Any

from py_trees import composites
from py_trees.behaviour import Behaviour
from py_trees.common import Status as Ticked

from citynav_bt.tree import controls
from citynav_bt.tree.leaf import BaseLeaf, Outcome, Resource, Status
from citynav_bt.tree.ports import LeafError, Wiring
from citynav_bt.tree.spec import NodeSpec
from citynav_bt.tree.supervisor import Supervisor

_TO_PY_TREES = {
    Status.SUCCESS: Ticked.SUCCESS,
    Status.FAILURE: Ticked.FAILURE,
    Status.RUNNING: Ticked.RUNNING,
}
_FROM_PY_TREES = {theirs: ours for ours, theirs in _TO_PY_TREES.items()}

Steps = Generator[Behaviour, None, Ticked]


class Node(Behaviour):
    """A behaviour that stands for a node of the spec, and tells the observer if it is halted."""

    spec: NodeSpec
    supervisor: Supervisor

    @property
    def outcome(self) -> Outcome:
        return Outcome(_FROM_PY_TREES[self.status], self.feedback_message)

    def initialise(self) -> None:
        # py_trees sets this after the tick, too late for a halt that comes in the middle of one.
        self.status = Ticked.RUNNING
        self.feedback_message = ""

    def terminate(self, new_status: Ticked) -> None:
        # py_trees also sends INVALID to nodes that have long finished.
        if new_status is Ticked.INVALID and self.status is Ticked.RUNNING:
            self.supervisor.observer.node_ticked(self.spec, Outcome(Status.HALTED))


class _Leaf(Node):
    def __init__(self, spec: NodeSpec, supervisor: Supervisor, budgets: list["_Budget"]) -> None:
        super().__init__(spec.label)
        assert issubclass(spec.kind, BaseLeaf)
        self._named = f"{spec.where}: {spec.label}"
        self._budgets = budgets
        self._entering = True
        self._promised = {
            name for name, port in spec.kind.declared_ports().items() if port.promised
        }
        on_write = partial(supervisor.wrote, spec)
        self._wiring = Wiring(self._named, spec.keys, supervisor.blackboard, on_write)
        self._leaf: BaseLeaf[Any] = spec.kind()
        self._leaf._args, self._leaf._wiring = spec.args, self._wiring

    def initialise(self) -> None:
        super().initialise()
        self._entering = True
        self._wiring.written.clear()

    def update(self) -> Ticked:
        supervisor = self.supervisor
        supervisor.observer.leaf_started(self.spec)
        before = supervisor.meters().actions
        outcome = self._step()
        actions = supervisor.meters().actions - before
        if broken := self._broken_rule(outcome, actions):
            raise LeafError(f"{self._named} {broken}")
        if actions:
            supervisor.acted()
        elif outcome.status is Status.RUNNING:
            supervisor.repeated(self.spec)
        self.feedback_message = outcome.reason
        return _TO_PY_TREES[outcome.status]

    def _step(self) -> Outcome:
        entering, self._entering = self._entering, False
        admit = self._admit if self._budgets else None
        began = perf_counter()
        try:
            return self._leaf._tick(self.supervisor.agent, entering, admit)
        finally:
            self.supervisor.leaf_seconds += perf_counter() - began

    def _admit(self, resource: Resource) -> None:
        for budget in self._budgets:
            budget.admit(resource, self.spec)

    def _broken_rule(self, outcome: object, actions: int) -> str | None:
        if not isinstance(outcome, Outcome) or outcome.status not in _TO_PY_TREES:
            return f"returned {outcome!r}. Return SUCCESS, RUNNING or failure(reason)."
        running = outcome.status is Status.RUNNING
        if self._leaf.is_condition and (actions or running):
            return "is a condition, so it must answer at once and make no action. Make it a Leaf."
        if actions > 1:
            return f"made {actions} actions in one tick. Make one, and return RUNNING."
        if actions and not running:
            return "acted and ended in one tick, which frees the next leaf to act. Return RUNNING."
        if outcome.status is Status.SUCCESS and (missing := self._promised - self._wiring.written):
            return f"succeeded without writing '{min(missing)}'. Write it, or fail."
        return None


class _Slot(composites.Sequence):
    """The children that a control node runs in order. The observer does not hear of it."""

    def initialise(self) -> None:
        self.status = Ticked.RUNNING  # as in Node


class _Sequence(Node, composites.Sequence):
    def terminate(self, new_status: Ticked) -> None:
        super().terminate(new_status)
        if new_status is Ticked.FAILURE:
            self.feedback_message = _why_it_failed(self)


class _Fallback(Node, composites.Selector):
    def terminate(self, new_status: Ticked) -> None:
        super().terminate(new_status)
        if new_status is Ticked.FAILURE:
            self.feedback_message = "every branch failed"


class _Control(Node, composites.Composite):
    """A node that runs each of its slots as a Sequence."""

    def __init__(self, spec: NodeSpec, supervisor: Supervisor, budgets: list["_Budget"]) -> None:
        super().__init__(spec.label)
        self._slots = {
            slot: _Slot(slot, True, [build(n, supervisor, budgets) for n in nodes])
            for slot in controls.SLOTS
            if (nodes := spec.under(slot))
        }
        self.add_children(list(self._slots.values()))

    def tick(self) -> Iterator[Behaviour]:
        if self.status is not Ticked.RUNNING:
            self.initialise()
        status = yield from self._decide()
        if status is not Ticked.RUNNING:
            self.stop(status)
        yield self

    @abstractmethod
    def _decide(self) -> Steps: ...

    def _run(self, slot: controls.Slot) -> Steps:
        sequence = self._slots[slot]
        yield from sequence.tick()
        return sequence.status

    def _is_running(self, slot: controls.Slot) -> bool:
        return self._slots[slot].status is Ticked.RUNNING

    def _end(self, status: Ticked, reason: str) -> Ticked:
        self.feedback_message = reason
        return status

    def _why(self, slot: controls.Slot) -> str:
        return _why_it_failed(self._slots[slot])


class _Invert(_Control):
    def _decide(self) -> Steps:
        status = yield from self._run("do")
        if status is Ticked.SUCCESS:
            return self._end(Ticked.FAILURE, "what it inverts succeeded")
        return Ticked.SUCCESS if status is Ticked.FAILURE else status


class _Loop(_Control):
    def initialise(self) -> None:
        super().initialise()
        self._passes = self._idle_passes = self._actions_before = 0

    def _decide(self) -> Steps:
        args = self.spec.args
        assert isinstance(args, controls.Loop.Args)
        while True:
            if not self._is_running("do"):
                if "until" in self._slots and (yield from self._run("until")) is Ticked.SUCCESS:
                    return self._end(Ticked.SUCCESS, f"its condition held after {self._so_far()}")
                if self._passes == args.limit:
                    status = Ticked.SUCCESS if args.on_limit == "succeed" else Ticked.FAILURE
                    return self._end(status, f"reached its limit of {self._so_far()}")
                self.supervisor.repeated(self.spec)
                self._actions_before = self.supervisor.meters().actions
            if (yield from self._run("do")) is Ticked.RUNNING:
                return Ticked.RUNNING
            self._passes += 1
            self._idle_passes += self.supervisor.meters().actions == self._actions_before

    def _so_far(self) -> str:
        idle = f", {self._idle_passes} with no action" if self._idle_passes else ""
        return f"{self._passes} {'pass' if self._passes == 1 else 'passes'}{idle}"


class _Retry(_Control):
    """Ticks Recovery too, which is a Retry with a repair before each further attempt."""

    def initialise(self) -> None:
        super().initialise()
        self._attempt = 1
        self._repairing = False

    def _decide(self) -> Steps:
        args = self.spec.args
        assert isinstance(args, controls.Retry.Args | controls.Recovery.Args)
        while True:
            if self._repairing:
                status = yield from self._run("repair")
                if status is Ticked.FAILURE:
                    return self._end(status, f"the repair failed: {self._why('repair')}")
                if status is Ticked.RUNNING:
                    return status
            self._repairing = False
            status = yield from self._run("do")
            if status is not Ticked.FAILURE:
                return status
            if self._attempt == args.attempts:
                return self._end(status, f"attempt {self._attempt} was the last: {self._why('do')}")
            self.supervisor.repeated(self.spec)
            self._attempt += 1
            self._repairing = "repair" in self._slots


class _Spent(BaseException):
    """Unwinds a leaf's step to the budget that refused it, past any `except Exception`."""

    def __init__(self, budget: "_Budget") -> None:
        self.budget = budget


class _Budget(_Control):
    def __init__(self, spec: NodeSpec, supervisor: Supervisor, budgets: list["_Budget"]) -> None:
        super().__init__(spec, supervisor, [*budgets, self])

    def initialise(self) -> None:
        super().initialise()
        self._at_entry = self.supervisor.meters()

    def admit(self, resource: Resource, leaf: NodeSpec) -> None:
        """Return if one more action or model call is within the budget."""
        allowed = getattr(self.spec.args, resource)
        used = getattr(self.supervisor.meters(), resource) - getattr(self._at_entry, resource)
        if allowed is not None and used >= allowed:
            spent = f"{self.spec.label} ({resource}: {allowed}) was spent"
            self.feedback_message = f"{spent} when {leaf.label} asked for more"
            raise _Spent(self)

    def _decide(self) -> Steps:
        try:
            status = yield from self._run("do")
        except _Spent as spent:
            if spent.budget is not self:
                raise
            self._slots["do"].stop(Ticked.INVALID)
            return Ticked.FAILURE
        return self._end(status, self._why("do")) if status is Ticked.FAILURE else status


_CONTROLS: dict[type, type[_Control]] = {
    controls.Loop: _Loop,
    controls.Retry: _Retry,
    controls.Recovery: _Retry,
    controls.Invert: _Invert,
    controls.Budget: _Budget,
}


def build(spec: NodeSpec, supervisor: Supervisor, budgets: list[_Budget]) -> Node:
    """Make the behaviours for a node and all below it, inside the given budgets."""
    node: Node
    if spec.is_leaf:
        node = _Leaf(spec, supervisor, budgets)
    elif spec.kind in _CONTROLS:
        node = _CONTROLS[spec.kind](spec, supervisor, budgets)
    else:
        children = [build(child, supervisor, budgets) for child in spec.children]
        remembers = spec.kind in (controls.Sequence, controls.Fallback)
        in_order = spec.kind in (controls.Sequence, controls.ReactiveSequence)
        node = (_Sequence if in_order else _Fallback)(spec.label, remembers, children)
    node.spec, node.supervisor = spec, supervisor
    return node


def _why_it_failed(sequence: composites.Sequence) -> str:
    """Pass up the reason of the child that failed, saying which leaf gave it."""
    child = sequence.current_child
    assert isinstance(child, Node)
    if child.spec.is_leaf:
        return f"{child.spec.label}: {child.feedback_message}"
    return child.feedback_message
