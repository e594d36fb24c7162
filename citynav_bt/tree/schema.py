"""The JSON Schema of tree files, made from the registry, for editors to complete and check them."""

import json
from typing import Any

from citynav_bt.tree.controls import OPTIONAL_SLOTS, SINGLE_SLOTS, Control, Subtree
from citynav_bt.tree.reader import NAME
from citynav_bt.tree.registry import NodeType, Registry, description_of
from citynav_bt.tree.spec import VERSION

Schema = dict[str, Any]


def schema_text(registry: Registry) -> str:
    """Return the schema. What needs the whole tree, such as keys and ids, is the loader's job."""
    return json.dumps(_tree(registry), indent=1)


def _tree(registry: Registry) -> Schema:
    definitions: Schema = {
        "node": _node(registry),
        "nodes": {"type": "array", "items": _ref("node"), "minItems": 1},
        "patch": _patch(),
        "name": {"type": "string", "pattern": f"^{NAME.pattern}$"},
        "parameter": {"type": "string", "pattern": r"^\$[^$]"},
    }
    for name, kind in registry.items():
        definitions |= _definitions_of(name, kind)
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "citynav-bt tree",
        **_mapping(_top_level(), required=["version"]),
        "oneOf": [{"required": ["do"]}, {"required": ["extends"]}],
        "dependencies": {"patch": ["extends"]},
        "definitions": definitions,
    }


def _ref(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def _mapping(properties: Schema, required: list[str] | None = None) -> Schema:
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return {**schema, "required": required} if required else schema


def _top_level() -> Schema:
    return {
        "version": {"const": VERSION},
        "description": {"type": "string", "description": "The tree's policy, in a sentence."},
        "params": {"type": "object", "description": "Values that arguments name as $name."},
        "do": _ref("nodes"),
        "extends": {
            "type": "string",
            "description": "A shipped tree's name, or a path relative to this file.",
        },
        "patch": {"type": ["object", "null"], "additionalProperties": _ref("patch")},
    }


def _patch() -> Schema:
    some_nodes = {"anyOf": [_ref("node"), _ref("nodes")]}
    operations = {"set": {"type": "object"}}
    operations_on_nodes = dict.fromkeys(("replace", "before", "after"), some_nodes)
    return {"anyOf": [{"const": "remove"}, _mapping(operations | operations_on_nodes)]}


def _node(registry: Registry) -> Schema:
    bare = [
        {"const": name, "description": description_of(kind)}
        for name, kind in registry.items()
        if not _required(kind)
    ]
    keyed = _mapping({name: _ref(name) for name in registry})
    return {"anyOf": [*bare, {**keyed, "minProperties": 1, "maxProperties": 1}]}


def _definitions_of(name: str, kind: NodeType) -> Schema:
    """Return the definition of what follows a node's name, and those that its arguments need."""
    arguments = kind.Args.model_json_schema(ref_template=f"#/definitions/{name}.{{model}}")
    properties = {"id": _ref("name"), "ports": _ports(kind)}
    properties |= {key: _or_parameter(schema) for key, schema in arguments["properties"].items()}
    for slot in kind.slots if issubclass(kind, Control) else ():
        properties[slot] = _ref("node" if slot in SINGLE_SLOTS else "nodes")
    if "cases" in properties and issubclass(kind, Control):
        properties["cases"] = {"type": "object", "additionalProperties": _ref("nodes")}
    required = _required(kind)
    forms = [{**_mapping(properties, required), "additionalProperties": kind is Subtree}]
    if required == ["do"]:
        forms.append(_ref("nodes"))
    if not required:
        forms.append({"type": "null"})
    needed = {f"{name}.{model}": schema for model, schema in arguments.get("$defs", {}).items()}
    return {name: {"description": description_of(kind), "anyOf": forms}, **needed}


def _required(kind: NodeType) -> list[str]:
    fields = kind.Args.model_fields
    arguments = [field.alias or name for name, field in fields.items() if field.is_required()]
    slots = kind.slots if issubclass(kind, Control) else ()
    return arguments + [slot for slot in slots if slot not in OPTIONAL_SLOTS]


def _ports(kind: NodeType) -> Schema:
    if issubclass(kind, Control) or kind.has_further_ports():
        return {"type": "object", "additionalProperties": _ref("name")}
    return _mapping(dict.fromkeys(kind.declared_ports(), _ref("name")))


def _or_parameter(argument: Schema) -> Schema:
    notes: Schema = {key: argument[key] for key in ("description", "default") if key in argument}
    rules = {key: rule for key, rule in argument.items() if key not in (*notes, "title")}
    if isinstance(rules.get("items"), dict):
        rules["items"] = _or_parameter(rules["items"])
    return {**notes, "anyOf": [rules, _ref("parameter")]}
