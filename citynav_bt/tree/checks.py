"""Checks a whole tree: that each key is written before it is read, with one type, and its loops."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from citynav_bt.tree.controls import Fallback, Invert, Loop, ReactiveFallback
from citynav_bt.tree.leaf import BaseLeaf
from citynav_bt.tree.patches import LostWriter
from citynav_bt.tree.ports import Port, accepts, type_name
from citynav_bt.tree.registry import Registry, ports_of
from citynav_bt.tree.resolver import Faulty
from citynav_bt.tree.spec import NodeSpec
from citynav_bt.yamlfile import Faults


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

    def check(self, root: NodeSpec) -> None:
        self._every_key = frozenset(key for _, _, key in _ports_below(root))
        self._after(root, _Written(frozenset(), {}))

    def _after(self, node: NodeSpec, before: _Written) -> _Written:
        """Check a node's reads, and return what is written once it has succeeded."""
        if node.kind is Faulty:  # it might have written anything, and one fault is enough
            return _Written(self._every_key, {})
        if node.is_leaf:
            return self._after_leaf(node, before)
        if node.kind in (Fallback, ReactiveFallback):
            return self._after_any(node.children, before)
        self._after_all(node.under("until"), before)
        self._after_all(node.under("repair"), before)
        after = self._after_all(node.under("do"), before)
        if node.kind in (Loop, Invert):
            unsure = dict.fromkeys(after.sure - before.sure, node)
            return _Written(before.sure, {**after.gaps, **unsure})
        return after

    def _after_all(self, nodes: list[NodeSpec], written: _Written) -> _Written:
        for node in nodes:
            written = self._after(node, written)
        return written

    def _after_any(self, branches: tuple[NodeSpec, ...], before: _Written) -> _Written:
        afters = [self._after(branch, before) for branch in branches]
        somewhere = frozenset().union(*(after.sure for after in afters))
        gaps = dict(before.gaps)
        for branch, after in zip(branches, afters, strict=True):
            gaps |= dict.fromkeys(somewhere - after.sure, branch)
            gaps |= {key: gap for key, gap in after.gaps.items() if key not in before.gaps}
        return _Written(somewhere.intersection(*(after.sure for after in afters)), gaps)

    def _after_leaf(self, leaf: NodeSpec, before: _Written) -> _Written:
        sure = set(before.sure)
        for _, port, key in _ports_below(leaf):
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
        elif gap.kind in (Loop, Invert):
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
        for name, port in ports_of(node.kind).items():
            yield node, port, node.keys[name]


def _named(node: NodeSpec) -> str:
    return f"'{node.id}'" if node.id else f"{node.type} at line {node.where.line}"
