"""Turns drafts into specs: fills in parameters, checks arguments and ids, and wires ports."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import count
from typing import Any

from citynav_bt.errors import did_you_mean
from citynav_bt.tree.controls import Control, Sequence, Slot
from citynav_bt.tree.draft import Document, Draft, Parameters, parameter_named, parameters_in
from citynav_bt.tree.leaf import LeafArgs
from citynav_bt.tree.ports import Port
from citynav_bt.tree.registry import NodeType
from citynav_bt.tree.spec import NodeSpec, TreeSpec
from citynav_bt.yamlfile import Faults, Located, Where, check_model, unknown_key_hint

# Given a node's valid arguments, it yields (argument, fault) for what only its caller can judge.
ArgumentCheck = Callable[[LeafArgs], Iterable[tuple[str, str]]]
# Likewise, it gives the ports that only its caller can know of, such as a prompt's.
FurtherPorts = Callable[[LeafArgs], Iterable[Port[Any]]]


class Faulty(Control):
    """Stands for a node that could not be read, until the faults are raised."""


class Resolver:
    """Resolves one document."""

    def __init__(
        self, faults: Faults, check_arguments: ArgumentCheck, further_ports: FurtherPorts
    ) -> None:
        self._faults = faults
        self._check_arguments = check_arguments
        self._further_ports = further_ports
        self._indices = count()
        self._ids: dict[str, Where] = {}

    def tree(self, document: Document) -> TreeSpec:
        self._settle(document.parameters)
        params = {name: value.plain() for name, value in document.parameters.values.items()}
        root = self._node(document.root, "do", prefix="", renames={})
        return TreeSpec(document.name, document.description, params, root)

    def _node(self, draft: Draft, slot: Slot, prefix: str, renames: Mapping[str, str]) -> NodeSpec:
        index = next(self._indices)
        node_id = self._claim(prefix + draft.id, draft.where) if draft.id else None
        own = {port: draft.key_of(port) for port in draft.ports}
        renames = {**renames, **{port: renames.get(key, key) for port, key in own.items()}}
        kind = Sequence if draft.included else draft.kind or Faulty
        args = self._bind(draft, draft.included) if draft.included else self._args(draft)
        if args is None:
            args = LeafArgs()
            if kind.has_further_ports():
                kind = Faulty  # what it reads and writes cannot be known
            ports = kind.declared_ports()
        else:
            ports = self._ports(kind, args)
        draft.further_ports = set(ports)
        children = tuple(
            self._node(child, child_slot, draft.inner_prefix(prefix), renames)
            for child_slot, child in draft.children
        )
        if kind is not Faulty:
            self._check_ports(draft)
        return NodeSpec(
            index=index,
            kind=kind,
            id=node_id,
            args=args,
            ports=ports,
            keys={port: renames.get(port, port) for port in ports},
            slot=slot,
            children=children,
            where=draft.where,
            subtree=draft.included.name if draft.included else None,
            changes=(*draft.changes, *_changed_parameters(draft)),
        )

    def _ports(self, kind: NodeType, args: LeafArgs) -> dict[str, Port[Any]]:
        further = [*kind.ports_for(args), *self._further_ports(args)]
        return kind.declared_ports() | {port.name: port for port in further}

    def _claim(self, node_id: str, where: Where) -> str:
        if self._ids.get(node_id) == where:
            message = f"the id '{node_id}' comes in twice. Give each use of this subtree an id."
            self._faults.add(where, message)
        elif node_id in self._ids:
            message = f"the id '{node_id}' is also at {self._ids[node_id]}. Rename one."
            self._faults.add(where, message)
        self._ids[node_id] = where
        return node_id

    def _args(self, draft: Draft) -> LeafArgs | None:
        """Return the checked arguments or, after a fault, none."""
        if draft.kind is None:
            return None
        model = draft.kind.Args
        known = [field.alias or name for name, field in model.model_fields.items()]
        given = self._given(draft, known, f"{draft.type} has no argument")
        if given is None:
            return None
        data = Located(given, draft.where, draft.where)
        args = check_model(data, model, self._faults, draft.type, "argument")
        if args is None:
            return None
        for name, value in given.items():
            # pydantic would take true for 1.
            if isinstance(value.value, bool) and type(getattr(args, name, None)) in (int, float):
                self._faults.add(value.where, f"'{name}' should be a number, not true or false.")
        unfit = list(self._check_arguments(args))
        for name, message in unfit:
            self._faults.add(data.find([name]).where, message)
        return None if unfit else args

    def _bind(self, draft: Draft, included: Document) -> LeafArgs:
        """Give one use of a subtree its arguments as parameters."""
        parameters = included.parameters
        self._settle(parameters)
        given = self._given(draft, list(parameters.values), f"{included.name} has no parameter")
        parameters.values.update(given or {})
        return LeafArgs()

    def _given(self, draft: Draft, known: list[str], lacks: str) -> dict[str, Located] | None:
        """Return the known arguments with parameters filled in, or None if one cannot be."""
        given = {}
        for name, argument in draft.arguments.items():
            if name in known:
                given[name] = self._filled(argument.value, argument.parameters)
            else:
                near = unknown_key_hint(name, [*known, *draft.allowed_slots, "id", "ports"])
                self._faults.add(argument.value.key, f"{lacks} '{name}'. {near}")
        filled = {name: value for name, value in given.items() if value is not None}
        return filled if len(filled) == len(given) else None

    def _settle(self, parameters: Parameters) -> None:
        """Turn parameters' values as written into values to use."""
        for name, value in parameters.values.items():
            if any(True for _ in parameters_in(value)):
                message = "a parameter cannot refer to another. Give a value, or $$ for a $ sign."
                self._faults.add(value.where, message)
            else:
                parameters.values[name] = self._filled(value, parameters) or value

    def _filled(
        self, data: Located, parameters: Parameters, nested: bool = False
    ) -> Located | None:
        value: Any = data.value
        if isinstance(value, dict):
            value = {name: self._filled(item, parameters, True) for name, item in value.items()}
            return replace(data, value=value) if all(value.values()) else None
        if isinstance(value, list):
            value = [self._filled(item, parameters, True) for item in value]
            return replace(data, value=value) if all(value) else None
        if (name := parameter_named(value)) is not None:
            return self._parameter(name, data.where, parameters, nested)
        return replace(data, value=value.removeprefix("$")) if isinstance(value, str) else data

    def _parameter(
        self, name: str, where: Where, parameters: Parameters, nested: bool
    ) -> Located | None:
        found = parameters.values.get(name)
        if found is None:
            hint = did_you_mean(name, parameters.values) if parameters.values else ""
            if not name.replace("-", "_").isidentifier():
                hint = "A tree has no expressions: give a name alone."
            mend = hint or "Declare it under 'params:'."
            self._faults.add(where, f"there is no parameter '{name}'. {mend}")
        elif nested and isinstance(found.value, dict | list):
            # Lists of lists, handed down through subtrees, would grow without bound.
            message = f"${name} is {found.describe()}, so it can only be a whole argument."
            self._faults.add(where, message)
            return None
        return found

    def _check_ports(self, draft: Draft) -> None:
        if draft.kind is None or not draft.ports:
            return
        known = _names_wired(draft)
        for port in draft.ports.keys() - known:
            message = f"{draft.type} has no port '{port}'. {unknown_key_hint(port, list(known))}"
            self._faults.add(draft.ports[port].key, message)


def _names_wired(draft: Draft) -> set[str]:
    """Return what a node's `ports` can rename: a leaf's ports, or the keys used in a branch."""
    names = draft.further_ports | set(draft.kind.declared_ports() if draft.kind else ())
    for _, child in draft.children:
        names |= {child.key_of(name) for name in _names_wired(child)}
    return names


def _changed_parameters(draft: Draft) -> list[str]:
    return [
        f"${name} set by {argument.parameters.changed_by[name]}"
        for argument in draft.arguments.values()
        for name in parameters_in(argument.value)
        if name in argument.parameters.changed_by
    ]
