"""Checks a whole tree: that each key is written before it is read, with one type, and its loops."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from citynav_bt.errors import did_you_mean
from citynav_bt.tree.controls import (
    CASE,
    Fallback,
    ForceFailure,
    ForceSuccess,
    ForEach,
    IfThenElse,
    Invert,
    Loop,
    Parallel,
    ReactiveFallback,
    Switch,
    case_of,
)
from citynav_bt.tree.leaf import BaseLeaf
from citynav_bt.tree.patches import LostWriter
from citynav_bt.tree.ports import Awaits, Compares, Port, accepts, can_hold, type_name
from citynav_bt.tree.registry import Registry
from citynav_bt.tree.resolver import Faulty
from citynav_bt.tree.spec import NodeSpec
from citynav_bt.yamlfile import Faults

# These can succeed although what they hold did not run, or failed.
_UNSURE = (Loop, Invert, ForceSuccess, ForEach, IfThenElse, Switch)


@dataclass(frozen=True)
class _Written:
    """The keys that are surely on the blackboard at some point of the tree."""

    sure: frozenset[str]
    gaps: Mapping[str, NodeSpec]  # for a key that only may be there, the node that lets it down


class KeyCheck:
    """Checks that every required read has a writer on each path to it."""

    def __init__(
        self, registry: Registry, lost_writers: Mapping[str, LostWriter], faults: Faults
    ) -> None:
        self._registry = registry
        self._lost_writers = lost_writers
        self._faults = faults
        self._every_key: frozenset[str] = frozenset()
        self._written: set[str] = set()

    def check(self, root: NodeSpec) -> None:
        self._every_key = frozenset(key for _, _, key in _ports_below(root))
        self._written = {key for _, port, key in _ports_below(root) if port.writes}
        self._after(root, _Written(frozenset(), {}))

    def _after(self, node: NodeSpec, before: _Written) -> _Written:
        """Check a node's reads, and return what is written once it has succeeded."""
        if node.kind is Faulty:  # it might have written anything, and one fault is enough
            return _Written(self._every_key, {})
        if node.is_leaf:
            return self._after_leaf(node, before)
        if node.kind in (Fallback, ReactiveFallback):
            return _any_of([(it, self._after(it, before)) for it in node.children], before)
        if node.kind is Parallel:
            return self._after_parallel(node, before)
        if node.kind in (IfThenElse, Switch):
            return self._after_choice(node, before)
        self._after_all(node.under("until"), before)
        self._after_all(node.under("repair"), before)
        after = self._after_all(node.under("do"), self._after_leaf(node, before))
        if node.kind is ForceFailure:  # it never succeeds
            return _Written(self._every_key, {})
        if issubclass(node.kind, _UNSURE):
            unsure = dict.fromkeys(after.sure - before.sure, node)
            return _Written(before.sure, {**after.gaps, **unsure})
        return after

    def _after_all(self, nodes: list[NodeSpec], written: _Written) -> _Written:
        for node in nodes:
            written = self._after(node, written)
        return written

    def _after_parallel(self, node: NodeSpec, before: _Written) -> _Written:
        branches = [(child, self._after(child, before)) for child in node.children]
        if node.arguments.get("succeed") == "any":
            return _any_of(branches, before)
        return _Written(before.sure.union(*(after.sure for _, after in branches)), before.gaps)

    def _after_choice(self, node: NodeSpec, before: _Written) -> _Written:
        held = self._after_all(node.under("if"), before)
        branches = [
            (nodes[0], self._after_all(nodes, held if slot == "then" else before))
            for slot in node.slots
            if slot != "if" and (nodes := node.under(slot))
        ]
        return _any_of(branches if "else" in node.slots else [*branches, (node, before)], before)

    def _after_leaf(self, leaf: NodeSpec, before: _Written) -> _Written:
        sure = set(before.sure)
        for name, port in leaf.ports.items():
            key = leaf.keys[name]
            if port.required and key not in before.sure:
                self._report(leaf, port, key, before.gaps.get(key))
            if port.promised:
                sure.add(key)
        return _Written(frozenset(sure), before.gaps)

    def _report(self, leaf: NodeSpec, port: Port[Any], key: str, gap: NodeSpec | None) -> None:
        writer = " or ".join(self._registry.writers_of(port.name)) or "a leaf that writes it"
        if key != port.name:
            writer = f"{writer}, with ports: {{{port.name}: {key}}},"
        if gap is None:
            problem = f"which nothing before it writes. Add {writer} before it."
            if not self._registry.writers_of(port.name) and self._written - {key}:
                problem += f" {did_you_mean(key, sorted(self._written - {key}))}"
        elif issubclass(gap.kind, _UNSURE):
            problem = f"which is written only inside {_named(gap)}, where no write is sure."
            problem += f" Add {writer} outside it."
        else:
            mend = f"Put it in a Sequence with {writer}" if gap.is_leaf else f"Add {writer} to it"
            problem = f"which the branch {_named(gap)} never writes. {mend.rstrip(',')}."
        if lost := self._lost_writers.get(key):
            reader = f"{leaf.type} ({leaf.where}) reads '{key}'"
            self._faults.add(lost.where, f"after this change to {lost.label}, {reader}, {problem}")
        else:
            self._faults.add(leaf.where, f"{leaf.type} reads '{key}', {problem}")


def _any_of(branches: list[tuple[NodeSpec, _Written]], before: _Written) -> _Written:
    """Return what is written whichever of some branches has succeeded."""
    somewhere = frozenset().union(*(after.sure for _, after in branches))
    gaps = dict(before.gaps)
    for branch, after in branches:
        gaps |= dict.fromkeys(somewhere - after.sure, branch)
        gaps |= {key: gap for key, gap in after.gaps.items() if key not in before.gaps}
    return _Written(somewhere.intersection(*(after.sure for _, after in branches)), gaps)


def check_port_types(root: NodeSpec, faults: Faults) -> None:
    """Check that whatever any leaf writes to a key suits every leaf that reads it."""
    writers: dict[str, dict[Port[Any], NodeSpec]] = {}
    for leaf, port, key in _ports_below(root):
        if port.writes:
            writers.setdefault(key, {}).setdefault(port, leaf)
    for leaf, port, key in _ports_below(root):
        for written, writer in writers.get(key, {}).items():
            if port.reads and not accepts(port.type, written.type):
                faults.add(
                    leaf.where,
                    f"{leaf.type} reads '{key}' as {type_name(port.type)}, but {writer.type} "
                    f"({writer.where}) writes it as {type_name(written.type)}. "
                    "Give one of them another key with 'ports'.",
                )


def check_comparisons(root: NodeSpec, faults: Faults) -> None:
    """Check that something writes each key that is awaited, and could write what is compared."""
    if any(node.kind is Faulty for node in root.walk()):
        return
    types: dict[str, list[object]] = {}
    for _, port, key in _ports_below(root):
        if port.writes:
            types.setdefault(key, []).append(port.type)
    for node, port, key in _ports_below(root):
        if not isinstance(port, Awaits):
            continue
        if key not in types:
            hint = did_you_mean(key, types) if types else "Add a leaf that does."
            if not isinstance(port, Compares):
                hint = f"Add a leaf that does, or remove {node.type}."
            faults.add(node.where, f"{node.type} reads '{key}', which nothing writes. {hint}")
            continue
        values = port.values if isinstance(port, Compares) else ()
        never = [repr(it) for it in values if not any(can_hold(of, it) for of in types[key])]
        never += [
            repr(slot.removeprefix(CASE))
            for slot in node.slots
            if slot.startswith(CASE) and not any(_can_choose(of, slot) for of in types[key])
        ]
        for value in never:
            written = " or ".join(dict.fromkeys(map(type_name, types[key])))
            faults.add(
                node.where, f"'{key}' is never {value}: it holds {written}. Use such a value."
            )


def _can_choose(of: object, case: str) -> bool:
    if of is bool or get_origin(of) is Literal:
        return case in map(case_of, get_args(of) or (True, False))
    if of is int or of is float:
        return case.removeprefix(CASE).removeprefix("-").replace(".", "", 1).isdecimal()
    return can_hold(of, "")


def check_loops(root: NodeSpec, faults: Faults) -> None:
    """Check that a loop's `until` only asks, and that its body does more than ask."""
    for loop in root.walk():
        if loop.kind is not Loop:
            continue
        for until in loop.under("until"):
            for node in until.walk():
                if node.is_leaf and not _is_condition(node):
                    message = f"{node.type} is no condition, so it cannot be in 'until'."
                    faults.add(node.where, f"{message} Move it to 'do'.")
        ends = [node for child in loop.under("do") for node in child.walk() if not node.children]
        if all(map(_is_condition, ends)):
            message = f"{loop.label} holds only conditions, so it would spin without acting."
            faults.add(loop.where, f"{message} Add a leaf that acts.")


def _is_condition(node: NodeSpec) -> bool:
    return issubclass(node.kind, BaseLeaf) and node.kind.is_condition


def _ports_below(root: NodeSpec) -> Iterator[tuple[NodeSpec, Port[Any], str]]:
    for node in root.walk():
        for name, port in node.ports.items():
            yield node, port, node.keys[name]


def _named(node: NodeSpec) -> str:
    return f"'{node.id}'" if node.id else f"{node.type} at line {node.where.line}"
