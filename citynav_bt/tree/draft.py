"""A tree as it was written: still open to patches, and with its arguments not yet checked."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from citynav_bt.tree.controls import CASE, SLOTS, Control, Slot, Subtree
from citynav_bt.tree.registry import NodeType
from citynav_bt.yamlfile import Located, Where


@dataclass(eq=False)
class Parameters:
    """The parameters that a tree shares with its overlays. Each use of a subtree has its own."""

    values: dict[str, Located] = field(default_factory=dict)
    changed_by: dict[str, str] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Source:
    """The file or flag being read, which gives relative paths and `$name` their meaning."""

    name: str
    folder: Path
    parameters: Parameters
    within: tuple[Path, ...] = ()  # the files being read, outermost first, ending with this one


@dataclass(frozen=True)
class Argument:
    value: Located
    parameters: Parameters  # those of the file that gave it, which a patch may have come from


@dataclass(eq=False)
class Draft:
    """A node as it was written."""

    kind: NodeType | None  # None after a fault that leaves its kind unknown
    where: Where
    depth: int
    id: str | None = None
    arguments: dict[str, Argument] = field(default_factory=dict)
    ports: dict[str, Located] = field(default_factory=dict)
    slots: dict[Slot, list["Draft"]] = field(default_factory=dict)
    included: "Document | None" = None  # what a Subtree runs
    further_ports: set[str] = field(default_factory=set)  # known once its arguments are
    changes: list[str] = field(default_factory=list)

    @property
    def type(self) -> str:
        return self.kind.__name__ if self.kind else "a faulty node"

    @property
    def label(self) -> str:
        return f"'{self.id}'" if self.id else self.type

    @property
    def allowed_slots(self) -> tuple[Slot, ...]:
        return self.kind.slots if self.kind and issubclass(self.kind, Control) else ()

    @property
    def children(self) -> list[tuple[Slot, "Draft"]]:
        slots = sorted(self.slots, key=lambda it: SLOTS.index("cases" if CASE in it else it))
        return [(slot, child) for slot in slots for child in self.slots[slot]]

    def inner_prefix(self, prefix: str) -> str:
        """Return what goes before the ids below this node. A subtree's id keeps its uses apart."""
        return f"{prefix}{self.id}/" if self.kind is Subtree and self.id else prefix

    def places(self, prefix: str = "") -> Iterator["Place"]:
        """Yield every node below this one."""
        prefix = self.inner_prefix(prefix)
        for slot, child in self.children:
            yield Place(child, prefix + child.id if child.id else None, self, slot)
            yield from child.places(prefix)

    def key_of(self, port: str) -> str:
        return str(self.ports[port].value) if port in self.ports else port

    def keys_written(self) -> set[str]:
        """Return the keys that this node, or any below it, writes on success."""
        ports = self.kind.declared_ports().values() if self.kind else ()
        names = {port.name for port in ports if port.promised}
        names = names.union(*(child.keys_written() for _, child in self.children))
        return {self.key_of(name) for name in names}


@dataclass(frozen=True)
class Place:
    """A node, its id as seen from the root, and what holds it."""

    node: Draft
    id: str | None
    parent: Draft
    slot: Slot


@dataclass(frozen=True)
class Document:
    """A tree file, on top of all that it extends."""

    name: str
    description: str
    parameters: Parameters
    root: Draft


def parameter_named(value: object) -> str | None:
    """Return `name` for `$name`. Text that really starts with a dollar sign doubles it."""
    if isinstance(value, str) and value.startswith("$") and not value.startswith("$$"):
        return value[1:]
    return None


def parameters_in(data: Located) -> Iterator[str]:
    if isinstance(data.value, dict | list):
        for item in data.value.values() if isinstance(data.value, dict) else data.value:
            yield from parameters_in(item)
    elif (name := parameter_named(data.value)) is not None:
        yield name
