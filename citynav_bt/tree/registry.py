"""The kinds of node that a tree may name. It feeds the loader, the schema and the reference."""

from collections.abc import Iterable, Iterator, Mapping
from inspect import cleandoc
from typing import Any

from citynav_bt.errors import InputError
from citynav_bt.tree.controls import CONTROLS, Control
from citynav_bt.tree.leaf import BaseLeaf, LeafArgs

LeafType = type[BaseLeaf[Any]]
NodeType = type[Control] | LeafType

RESERVED_KEYS = ("id", "ports", "until", "do", "repair")


class Registry(Mapping[str, NodeType]):
    """The control nodes, then the given kinds in alphabetical order, each by its class's name.

    `retired` says, for each node that is no more, what to write in its place.
    """

    def __init__(
        self, leaves: Iterable[NodeType], retired: Mapping[str, str] | None = None
    ) -> None:
        self.retired = retired or {}
        self._types: dict[str, NodeType] = dict(CONTROLS)
        for leaf in sorted(leaves, key=lambda leaf: leaf.__name__):
            _check_declaration(leaf)
            other = self._types.setdefault(leaf.__name__, leaf)
            if other is not leaf:
                raise InputError(
                    f"Both {other.__module__} and {leaf.__module__} define a node "
                    f"'{leaf.__name__}'. Rename yours."
                )

    def __getitem__(self, name: str) -> NodeType:
        return self._types[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._types)

    def __len__(self) -> int:
        return len(self._types)

    def writers_of(self, key: str) -> list[str]:
        """Return the leaves that write a key whenever they succeed."""
        return [
            name
            for name, kind in self.items()
            if any(port.name == key and port.promised for port in kind.declared_ports().values())
        ]


def description_of(kind: NodeType) -> str:
    return cleandoc(kind.__doc__ or "")


def _check_declaration(leaf: NodeType) -> None:
    name = f"{leaf.__module__}: {leaf.__name__}"
    if not (isinstance(leaf.Args, type) and issubclass(leaf.Args, LeafArgs)):
        raise InputError(f"{name}.Args is no LeafArgs. Declare it as: class Args(LeafArgs)")
    for argument in leaf.Args.model_fields:
        if argument in RESERVED_KEYS:
            raise InputError(f"{name} has an argument '{argument}', which trees use. Rename it.")
    for port in leaf.declared_ports():
        if hasattr(BaseLeaf, port):
            raise InputError(f"{name} has a port '{port}', which every leaf uses. Rename it.")
