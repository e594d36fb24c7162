"""Reads users' YAML, keeping each value's place so that a fault can point at it."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.reader import ReaderError

from citynav_bt.errors import InputError, did_you_mean

MAX_BYTES = 256_000
MAX_DEPTH = 100
MAX_FAULTS_SHOWN = 50

Model = TypeVar("Model", bound=BaseModel)

# YAML would also make dates and merge keys of plain text. Here those stay text.
_TYPED_SCALARS = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}
_KEY_WITHOUT_SPACE = re.compile(r"[\w.-]+:\S+")


@dataclass(frozen=True, order=True)
class Where:
    """A place in a file, counted from 1, or (with no line) a whole file or a flag."""

    source: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return f"{self.source}:{self.line}:{self.column}" if self.line else self.source


class Faults:
    """Gathers what is wrong with an input, so that the user hears all of it at once."""

    def __init__(self) -> None:
        self._found: set[tuple[Where, str]] = set()

    def add(self, where: Where, message: str) -> None:
        self._found.add((where, message))

    def stop(self, where: Where, message: str) -> InputError:
        """Add a fault after which nothing more can be checked, and return the error to raise."""
        self.add(where, message)
        return self.error()

    def raise_any(self) -> None:
        if self._found:
            raise self.error()

    def error(self) -> InputError:
        lines = [f"{where}: {message}" for where, message in sorted(self._found)]
        if len(lines) > MAX_FAULTS_SHOWN:
            lines[MAX_FAULTS_SHOWN:] = [f"... and {len(lines) - MAX_FAULTS_SHOWN} more."]
        return InputError("\n".join(lines))


@dataclass(frozen=True)
class Located:
    """A scalar, a list of `Located` or a dict of them by name, and where it was written."""

    value: Any
    where: Where
    key: Where  # where its key is, if it is in a mapping; otherwise the same as `where`

    @classmethod
    def of(cls, data: object, where: Where) -> "Located":
        """Wrap plain data, all of which comes from one place."""
        if isinstance(data, Mapping):
            data = {str(name): cls.of(item, where) for name, item in data.items()}
        elif isinstance(data, list | tuple):
            data = [cls.of(item, where) for item in data]
        return cls(data, where, where)

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {name: item.plain() for name, item in self.value.items()}
        if isinstance(self.value, list):
            return [item.plain() for item in self.value]
        return self.value

    def find(self, path: Sequence[str | int]) -> "Located":
        """Follow a pydantic error's location, skipping the steps that name no part of the data."""
        found = self
        for step in path:
            if isinstance(found.value, dict) and step in found.value:
                found = found.value[step]
            elif isinstance(found.value, list) and step in range(len(found.value)):
                found = found.value[int(step)]
        return found

    def describe(self) -> str:
        """Say briefly what this is, for a message."""
        if isinstance(self.value, dict):
            return "a mapping"
        if isinstance(self.value, list):
            return "a list"
        if self.value is None:
            return "nothing"
        text = repr(self.value)
        return text if len(text) <= 60 else f"{text[:57]}..."


def read_yaml(path: Path, model: type[Model]) -> Model:
    """Read a file into a model, or raise an `InputError` that locates every fault."""
    faults = Faults()
    checked = check_model(read_located(path, faults), model, faults, "This file")
    faults.raise_any()
    assert checked is not None
    return checked


def read_located(path: Path, faults: Faults) -> Located:
    """Read a file. A fault that leaves it unreadable is raised at once."""
    whole = Where(str(path))
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise faults.stop(whole, f"cannot be read: {error.strerror}. Check the path.") from None
    if len(content) > MAX_BYTES:
        raise faults.stop(whole, f"is over the limit of {MAX_BYTES // 1000} kB for a YAML file.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        where = _after(content[: error.start].decode("utf-8", "replace"), str(path))
        raise faults.stop(where, "this is not UTF-8 text. Save the file as UTF-8.") from None
    return parse_located(text, str(path), faults)


def parse_located(text: str, source: str, faults: Faults) -> Located:
    """Parse YAML text. A fault that leaves it unreadable is raised at once."""
    parser = _Parser(text, source, faults)
    try:
        return parser.document()
    except ReaderError as error:
        where = _after(text[: error.position], source)
        message = f"YAML allows no character U+{error.character:04X}. Save the file as UTF-8 text."
        raise faults.stop(where, message) from None
    except MarkedYAMLError as error:
        raise faults.stop(*_syntax_fault(error, text, source)) from None
    except (AssertionError, OverflowError, ValueError):  # how ruamel.yaml refuses these two
        message = "an escape such as \\u, or a %YAML line, is not valid here. Remove it."
        raise faults.stop(parser.reached(), message) from None


def check_model(
    data: Located, model: type[Model], faults: Faults, owner: str, noun: str = "key"
) -> Model | None:
    """Validate data against a model. Faults read like `{owner} has no {noun} 'x'`."""
    try:
        return model.model_validate(data.plain())
    except ValidationError as error:
        for detail in error.errors():
            faults.add(*_model_fault(detail, data, model, owner, noun))
        return None


def unknown_key_hint(name: str, known: Sequence[str]) -> str:
    """Say how to mend a key that is not one of the known ones."""
    if _KEY_WITHOUT_SPACE.fullmatch(name):
        return f"Put a space after the colon: '{name.replace(':', ': ', 1)}'."
    return did_you_mean(name, known)


class _Parser:
    """Builds values from the parser's events, so that an alias is never expanded."""

    def __init__(self, text: str, source: str, faults: Faults) -> None:
        self._yaml = YAML(typ="safe", pure=True)
        self._events: Iterator[Any] = self._yaml.parse(text)
        self._source = source
        self._faults = faults

    def document(self) -> Located:
        documents: list[Located] = []
        for event in self._events:
            if isinstance(event, events.DocumentStartEvent):
                if documents:
                    message = "a second document starts here. Keep one to a file."
                    raise self._faults.stop(self._where(event), message)
                documents.append(self._value(next(self._events), depth=0))
        return documents[0] if documents else Located.of(None, Where(self._source, 1, 1))

    def reached(self) -> Where:
        return Where(self._source, self._yaml.reader.line + 1, self._yaml.reader.column + 1)

    def _where(self, event: Any) -> Where:
        return Where(self._source, event.start_mark.line + 1, event.start_mark.column + 1)

    def _value(self, event: Any, depth: int) -> Located:
        where = self._where(event)
        if event.anchor is not None:
            message = "anchors and aliases (& and *) are not supported. Write the value out."
            raise self._faults.stop(where, message)
        if event.tag is not None:
            raise self._faults.stop(where, "tags (!) are not supported. Put the text in quotes.")
        if depth > MAX_DEPTH:
            raise self._faults.stop(where, f"this is nested over {MAX_DEPTH} deep. Flatten it.")
        if isinstance(event, events.MappingStartEvent):
            return Located(self._mapping(depth + 1), where, where)
        if isinstance(event, events.SequenceStartEvent):
            return Located([self._value(item, depth + 1) for item in self._items()], where, where)
        return Located(self._scalar(event, where), where, where)

    def _items(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), events.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int) -> dict[str, Located]:
        mapping: dict[str, Located] = {}
        for event in self._items():
            key = self._value(event, depth).where
            if not isinstance(event, events.ScalarEvent):
                message = "a key must be a name. If this is text with braces, put it in quotes."
                raise self._faults.stop(key, message)
            item = self._value(next(self._events), depth)
            if event.value in mapping:
                first = mapping[event.value].key.line
                self._faults.add(
                    key, f"duplicate key '{event.value}' (see line {first}). Keep one."
                )
                continue
            # The parser puts an empty value at whatever follows it, which may be lines away.
            where = key if item.value is None else item.where
            mapping[event.value] = replace(item, where=where, key=key)
        return mapping

    def _scalar(self, event: Any, where: Where) -> object:
        tag = self._yaml.resolver.resolve(ScalarNode, event.value, event.implicit)
        if str(tag) not in _TYPED_SCALARS:
            # This joins escaped surrogate pairs, and refuses half of one, which cannot be printed.
            return event.value.encode("utf-16", "surrogatepass").decode("utf-16")
        try:
            value = self._yaml.constructor.construct_object(ScalarNode(tag, event.value))
            if value is None or math.isfinite(value):
                return value
        except (ValueError, OverflowError):
            pass
        message = f"'{event.value[:20]}' is not a finite number. Give one, or put text in quotes."
        raise self._faults.stop(where, message)


def _after(text: str, source: str) -> Where:
    return Where(source, text.count("\n") + 1, len(text) - text.rfind("\n"))


def _syntax_fault(error: MarkedYAMLError, text: str, source: str) -> tuple[Where, str]:
    mark = error.problem_mark or error.context_mark
    where = Where(source, mark.line + 1, mark.column + 1)
    if text[mark.index : mark.index + 1] == "\t":
        return where, "YAML allows no tab here. Use spaces."
    if text.startswith("```", mark.index):
        return where, "this is a Markdown fence, and not YAML. Remove the ``` lines."
    if (pasted := text.find(":\N{NO-BREAK SPACE}", 0, mark.index)) >= 0:
        return _after(text[: pasted + 1], source), "this is a no-break space. Type a plain one."
    problem = error.problem
    if error.context and error.context_mark:
        problem = f"{problem}, {error.context} from line {error.context_mark.line + 1}"
    mend = "Check the indentation, and put quotes round text that holds ': ' or braces."
    return where, f"this is not valid YAML: {problem}. {mend}"


def _model_fault(
    detail: ErrorDetails, data: Located, model: type[BaseModel], owner: str, noun: str
) -> tuple[Where, str]:
    path = detail["loc"]
    found = data.find(path)
    parent = _subject(path[:-1], owner)
    if detail["type"] == "extra_forbidden":
        hint = unknown_key_hint(str(path[-1]), _keys_at(model, path[:-1]))
        return found.key, f"{parent} has no {noun} '{path[-1]}'. {hint}"
    if detail["type"] == "missing":
        return found.key, f"{parent} needs the {noun} '{path[-1]}'. Add it."
    subject = _subject(path, owner)
    if detail["type"] in ("model_type", "dict_type"):
        return found.where, f"{subject} should hold 'key: value' lines, not {found.describe()}."
    message = detail["msg"].removeprefix("Value error, ").rstrip(".")
    if message.startswith("Input should"):
        return found.where, f"{subject}{message.removeprefix('Input')}, not {found.describe()}."
    stop = "" if message.endswith("?") else "."
    return found.where, f"{subject}: {message}{stop}" if path else f"{message}{stop}"


def _subject(path: Sequence[str | int], owner: str) -> str:
    return f"'{'.'.join(map(str, path))}'" if path else owner


def _keys_at(model: type[BaseModel], path: Sequence[str | int]) -> list[str]:
    """Return the keys of the model that is nested at a path."""
    for step in path:
        if isinstance(step, str) and step in model.model_fields:
            model = next(_models_in(model.model_fields[step].annotation), model)
    return [field.alias or name for name, field in model.model_fields.items()]


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for part in get_args(annotation):
        yield from _models_in(part)
