"""Describes the nodes of a registry, for the terminal and for the manual."""

from collections.abc import Iterator
from typing import Any

from pydantic.fields import FieldInfo

from citynav_bt.leaves.leaf import Condition, PromptOffer
from citynav_bt.tree import Registry
from citynav_bt.tree.controls import Control
from citynav_bt.tree.drawing import spelt
from citynav_bt.tree.ports import Port, type_name
from citynav_bt.tree.registry import NodeType, description_of

_GROUPS = ("Control nodes", "Conditions", "Leaves")
_BOUNDS = {"exclusiveMinimum": ">", "minimum": ">=", "exclusiveMaximum": "<", "maximum": "<="}
_MANUAL_HEAD = """\
# Nodes

<!-- Made by `citynav nodes --markdown`. Edit the nodes' docstrings, not this page. -->

Every node also takes `id` and `ports`. [Trees](trees.md) gives the syntax, and
[Plug-ins](plugins.md) shows how to add a leaf. `citynav nodes NAME` prints one entry.
"""


def list_nodes(registry: Registry) -> str:
    """Return a line for each node, with the first paragraph of its description."""
    width = max(map(len, registry))
    lines = []
    for group in _GROUPS:
        lines += ["", group]
        for name, kind in _members(registry, group):
            lines.append(f"  {name:{width}}  {_paragraphs(kind)[0]}")
    return "\n".join(lines[1:])


def describe_node(kind: NodeType) -> str:
    """Return a node's description, arguments and ports."""
    lines = [kind.__name__, *(f"  {paragraph}" for paragraph in _paragraphs(kind))]
    for name, values, default, meaning in _arguments(kind):
        lines += [f"  {name}: {values} ({default})", f"      {meaning}".rstrip()]
    lines += [f"  {_port(port).replace('`', '')}" for port in kind.declared_ports().values()]
    return "\n".join(line for line in lines if line)


def node_manual(registry: Registry) -> str:
    """Return the manual's page on the nodes, in Markdown."""
    lines = [_MANUAL_HEAD]
    for group in _GROUPS:
        lines += [f"## {group}", ""]
        for name, kind in _members(registry, group):
            lines += [f"### {name}", "", description_of(kind), "", *_manual_entry(kind)]
    return "\n".join(lines).rstrip()


def _manual_entry(kind: NodeType) -> Iterator[str]:
    if arguments := list(_arguments(kind)):
        yield from ("| argument | values | default | meaning |", "|---|---|---|---|")
        for name, values, default, meaning in arguments:
            cells = (f"`{name}`", values, default, meaning)
            yield "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
        yield ""
    if ports := kind.declared_ports():
        yield from (f"- {_port(port)}" for port in ports.values())
        yield ""


def _members(registry: Registry, group: str) -> list[tuple[str, NodeType]]:
    return [(name, kind) for name, kind in registry.items() if _group_of(kind) == group]


def _group_of(kind: NodeType) -> str:
    if issubclass(kind, Control):
        return "Control nodes"
    return "Conditions" if issubclass(kind, Condition) else "Leaves"


def _paragraphs(kind: NodeType) -> list[str]:
    return [" ".join(paragraph.split()) for paragraph in description_of(kind).split("\n\n")]


def _arguments(kind: NodeType) -> Iterator[tuple[str, str, str, str]]:
    """Yield each argument's name, values, default and meaning."""
    schemas = kind.Args.model_json_schema()["properties"]
    for name, field in kind.Args.model_fields.items():
        key = field.alias or name
        schema = schemas[key]
        default = "required" if field.is_required() else spelt(schema.get("default"))
        yield key, _values(schema), default, _meaning(field)


def _values(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return " or ".join(map(_values, schema["anyOf"]))
    if "enum" in schema:
        return ", ".join(map(spelt, schema["enum"]))
    if "items" in schema:
        return f"list of {_values(schema['items'])}"
    bounds = [f"{sign} {schema[key]:g}" for key, sign in _BOUNDS.items() if key in schema]
    return f"{schema.get('type', 'any')} {' and '.join(bounds)}".rstrip()


def _meaning(field: FieldInfo) -> str:
    meaning = field.description or ""
    if offer := PromptOffer.of(field):
        variables = ", ".join(f"`{{{variable}}}`" for variable in offer.variables)
        meaning += f" Its variables: {variables or 'none'}"
        meaning += ", and any port." if offer.and_ports else "."
    return meaning.strip()


def _port(port: Port[Any]) -> str:
    verb = "updates" if port.reads and port.writes else "reads" if port.reads else "writes"
    optional = ", which need not have been written" if port.reads and not port.required else ""
    return f"{verb} `{port.name}` (`{type_name(port.type)}`){optional}"
