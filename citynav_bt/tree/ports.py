"""A leaf's typed connections to its episode's blackboard."""

import numbers
import re
from collections.abc import Callable, Iterable, Mapping
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    ClassVar,
    Generic,
    Literal,
    NewType,
    Protocol,
    Self,
    TypeVar,
    Union,
    get_args,
    get_origin,
    overload,
)

T = TypeVar("T")

_NO_DEFAULT: Any = object()
# numpy's scalars are no subclasses of int and float, and an int will do for a float.
_NUMBERS = {int: numbers.Integral, float: numbers.Real}


class LeafError(RuntimeError):
    """A leaf broke the rules of a tick. Its code needs mending, and not the tree."""


class Wiring:
    """One leaf's access to a blackboard, by the keys that its ports are wired to."""

    def __init__(
        self,
        leaf: str,
        keys: Mapping[str, str],
        ports: Mapping[str, "Port[Any]"],
        blackboard: dict[str, object],
        on_write: Callable[[str, object], None],
    ) -> None:
        self.ports = ports
        self.written: set[str] = set()  # the ports written since the leaf last started
        self._leaf = leaf
        self._keys = keys
        self._blackboard = blackboard
        self._on_write = on_write

    def read(self, port: "Port[Any]") -> Any:
        key = self._keys[port.name]
        value = self._blackboard.get(key, port.default)
        if value is _NO_DEFAULT:
            raise LeafError(f"{self._leaf} read '{key}' before anything wrote it.")
        return value

    def write(self, port: "Port[Any]", value: object) -> None:
        if not port.writes:
            raise LeafError(f"{self._leaf} only reads '{port.name}'. Declare it with Updates.")
        if not _conforms(value, port.type):
            raise LeafError(
                f"{self._leaf} wrote a {type(value).__name__} to '{port.name}', "
                f"which it declares as {type_name(port.type)}."
            )
        key = self._keys[port.name]
        self._blackboard[key] = value
        self.written.add(port.name)
        self._on_write(key, value)


class _Wired(Protocol):
    _wiring: Wiring


class Port(Generic[T]):
    """An attribute of a leaf that lives on the blackboard, under the attribute's name."""

    reads: ClassVar[bool]
    writes: ClassVar[bool]
    name: str

    def __init__(self, of: object, default: object = _NO_DEFAULT) -> None:
        self.type = of
        self.default = default

    @property
    def required(self) -> bool:
        """Whether something must have written its key before the leaf runs."""
        return self.reads and self.default is _NO_DEFAULT

    @property
    def promised(self) -> bool:
        """Whether the leaf has written it whenever it succeeds."""
        return self.writes and not self.reads

    def called(self, name: str) -> Self:
        """Name a port that is no attribute: one that a node's arguments call for."""
        self.name = name
        return self

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, leaf: None, owner: type) -> Self: ...
    @overload
    def __get__(self, leaf: _Wired, owner: type) -> T: ...
    def __get__(self, leaf: _Wired | None, owner: type) -> Any:
        return self if leaf is None else leaf._wiring.read(self)

    def __set__(self, leaf: _Wired, value: T) -> None:
        leaf._wiring.write(self, value)


class Reads(Port[T]):
    """A key that the leaf reads. With a default, the tree need not write it first."""

    reads, writes = True, False

    @overload
    def __init__(self, of: type[T], *, default: T = ...) -> None: ...
    @overload
    def __init__(self: "Reads[Any]", of: object, *, default: object = ...) -> None: ...
    def __init__(self, of: object, *, default: object = _NO_DEFAULT) -> None:
        super().__init__(of, default)


class Writes(Port[T]):
    """A key that the leaf writes each time that it succeeds."""

    reads, writes = False, True

    @overload
    def __init__(self, of: type[T]) -> None: ...
    @overload
    def __init__(self: "Writes[Any]", of: object) -> None: ...
    def __init__(self, of: object) -> None:
        super().__init__(of)


class Updates(Port[T]):
    """A key that the leaf reads and may write. With a default, the tree need not write it first."""

    reads, writes = True, True

    @overload
    def __init__(self, of: type[T], *, default: T = ...) -> None: ...
    @overload
    def __init__(self: "Updates[Any]", of: object, *, default: object = ...) -> None: ...
    def __init__(self, of: object, *, default: object = _NO_DEFAULT) -> None:
        super().__init__(of, default)


class Awaits(Port[Any]):
    """A key that something in the tree must write, but not always first."""

    reads, writes = True, False

    def __init__(self, of: object) -> None:
        super().__init__(of, default=None)


class Compares(Awaits):
    """One that is compared with some values."""

    def __init__(self, *values: object) -> None:
        super().__init__(Any)
        self.values = values


class HasPorts:
    """A kind of node that uses the blackboard."""

    @classmethod
    def declared_ports(cls) -> dict[str, Port[Any]]:
        members = {name: item for base in cls.__mro__[::-1] for name, item in vars(base).items()}
        return {name: item for name, item in members.items() if isinstance(item, Port)}

    @classmethod
    def ports_for(cls, args: Any) -> Iterable[Port[Any]]:
        """Return the ports that some arguments add to the declared ones, or put in their place."""
        return ()

    @classmethod
    def has_further_ports(cls) -> bool:
        return any("ports_for" in vars(base) for base in cls.__mro__ if base is not HasPorts)


def can_hold(of: object, value: object) -> bool:
    """Whether a key of some type could ever equal a value from a tree file."""
    if isinstance(value, bool) != (of is bool) and of in (bool, int, float):
        return False
    return _conforms(value, float if of is int else of)


def accepts(reader: object, writer: object) -> bool:
    """Whether every value of the type written is also of the type read."""
    if Any in (reader, writer) or reader == writer:
        return True
    if _is_union(writer):
        return all(accepts(reader, option) for option in get_args(writer))
    if get_origin(writer) is Literal:
        return all(_conforms(value, reader) for value in get_args(writer))
    if _is_union(reader):
        return any(accepts(option, writer) for option in get_args(reader))
    if isinstance(writer, NewType):
        return accepts(reader, writer.__supertype__)
    written = get_origin(writer) or writer
    return isinstance(reader, type) and isinstance(written, type) and issubclass(written, reader)


def type_name(of: object) -> str:
    """Spell a type as its author would, without the modules."""
    if isinstance(of, type):
        return of.__name__
    if _is_union(of):
        return " | ".join("None" if part is NoneType else type_name(part) for part in get_args(of))
    return re.sub(r"(?:\w+\.)+(?=\w)", "", str(of))


def _is_union(of: object) -> bool:
    return get_origin(of) in (Union, UnionType)


def _conforms(value: object, of: Any) -> bool:
    """Check the outermost type only, which costs the same for a value of any size."""
    if _is_union(of):
        return any(_conforms(value, option) for option in get_args(of))
    if get_origin(of) is Literal:
        return value in get_args(of)
    if get_origin(of) is Annotated:
        return _conforms(value, get_args(of)[0])
    if isinstance(of, NewType):
        return _conforms(value, of.__supertype__)
    outer = get_origin(of) or of
    try:
        return isinstance(value, _NUMBERS.get(outer, outer))
    except TypeError:  # Any, a Protocol or a TypedDict, which only a type checker can judge
        return True
