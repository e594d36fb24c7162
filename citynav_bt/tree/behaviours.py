"""Builds a spec's py_trees behaviours: leaves, sequences, loops and budgets."""

from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any

from py_trees import composites
from py_trees.behaviour import Behaviour
from py_trees.common import Status as Ticked

from citynav_bt.tree import branching, controls
from citynav_bt.tree.leaf import BaseLeaf, Outcome, Resource, Status
from citynav_bt.tree.node import (
    TO_PY_TREES,
    Build,
    ControlNode,
    Node,
    SlotNode,
    Steps,
    why_it_failed,
    wiring_of,
)
from citynav_bt.tree.ports import LeafError
from citynav_bt.tree.spec import NodeSpec
from citynav_bt.tree.supervisor import Supervisor


class _Leaf(Node):
    def __init__(self, spec: NodeSpec, supervisor: Supervisor, budgets: list["_Budget"]) -> None:
        super().__init__(spec.label)
        assert issubclass(spec.kind, BaseLeaf)
        self._named = f"{spec.where}: {spec.label}"
        self._budgets = budgets
        self._entering = True
        self._promised = {name for name, port in spec.ports.items() if port.promised}
        self._wiring = wiring_of(spec, supervisor)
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
        return TO_PY_TREES[outcome.status]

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
        if not isinstance(outcome, Outcome) or outcome.status not in TO_PY_TREES:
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


class _Sequence(Node, composites.Sequence):
    def terminate(self, new_status: Ticked) -> None:
        super().terminate(new_status)
        if new_status is Ticked.FAILURE:
            self.feedback_message = why_it_failed(self)


class _Fallback(Node, composites.Selector):
    def terminate(self, new_status: Ticked) -> None:
        super().terminate(new_status)
        if new_status is Ticked.FAILURE:
            self.feedback_message = "every branch failed"


class _Invert(ControlNode):
    def _decide(self) -> Steps:
        status = yield from self._run("do")
        if status is Ticked.SUCCESS:
            return self._end(Ticked.FAILURE, "what it inverts succeeded")
        return Ticked.SUCCESS if status is Ticked.FAILURE else status


class _Loop(ControlNode):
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


class _Retry(ControlNode):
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


class _Budget(ControlNode):
    def __init__(self, spec: NodeSpec, supervisor: Supervisor, budgets: list["_Budget"]) -> None:
        super().__init__(spec, partial(build, supervisor=supervisor, budgets=[*budgets, self]))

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
            return (yield from self._run_to_end("do"))
        except _Spent as spent:
            if spent.budget is not self:
                raise
            self._slots["do"].stop(Ticked.INVALID)
            return Ticked.FAILURE


_DECORATORS: dict[type, Callable[[str, Behaviour], Node]] = {
    controls.Once: branching.Once,
    controls.ForceSuccess: branching.ForceSuccess,
    controls.ForceFailure: branching.ForceFailure,
}
_CONTROLS: dict[type, Callable[[NodeSpec, Build], Node]] = {
    controls.Parallel: branching.Parallel,
    controls.IfThenElse: branching.IfThenElse,
    controls.Switch: branching.Switch,
    controls.Every: branching.Every,
    controls.Loop: _Loop,
    controls.Retry: _Retry,
    controls.Recovery: _Retry,
    controls.Invert: _Invert,
}


def build(spec: NodeSpec, supervisor: Supervisor, budgets: list[_Budget]) -> Node:
    """Make the behaviours for a node and all below it, inside the given budgets."""
    node: Node
    build_child = partial(build, supervisor=supervisor, budgets=budgets)
    if spec.is_leaf:
        node = _Leaf(spec, supervisor, budgets)
    elif spec.kind is controls.Budget:
        node = _Budget(spec, supervisor, budgets)
    elif spec.kind in _CONTROLS:
        node = _CONTROLS[spec.kind](spec, build_child)
    elif issubclass(spec.kind, controls.ForEach):
        node = branching.ForEach(spec, build_child)
    elif spec.kind in _DECORATORS:
        body = SlotNode("do", True, [*map(build_child, spec.children)])
        node = _DECORATORS[spec.kind](spec.label, body)
    else:
        children = [*map(build_child, spec.children)]
        remembers = spec.kind in (controls.Sequence, controls.Fallback)
        in_order = spec.kind in (controls.Sequence, controls.ReactiveSequence)
        node = (_Sequence if in_order else _Fallback)(spec.label, remembers, children)
    node.spec, node.supervisor = spec, supervisor
    return node
