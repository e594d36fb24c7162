"""The space of instructions.

Gymnasium's `Text` will not do. Its alphabet is fixed, and `AsyncVectorEnv` decodes it from shared
memory only once, before the first reset, so every instruction would be the same blank.
"""

import multiprocessing
from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any

from gymnasium import Space
from gymnasium.spaces.utils import is_space_dtype_shape_equiv
from gymnasium.vector.utils import (
    create_shared_memory,
    read_from_shared_memory,
    write_to_shared_memory,
)

MOST_CHARACTERS = 100_000

_LENGTH_BYTES = 4
_SLOT_BYTES = _LENGTH_BYTES + 4 * MOST_CHARACTERS


class Sentences(Space[str]):
    """Any text of up to `MOST_CHARACTERS`."""

    def __init__(self) -> None:
        super().__init__(dtype=str)

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        return "".join(self.np_random.choice(list(ascii_lowercase), size=12))

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and len(x) <= MOST_CHARACTERS

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sentences)

    def __repr__(self) -> str:
        return "Sentences()"


class _SharedSentences(Sequence[str]):
    """What the workers last wrote. A copy is a plain tuple."""

    def __init__(self, slots: Sequence[Any]) -> None:
        self._slots = slots

    def __len__(self) -> int:
        return len(self._slots)

    def __getitem__(self, index: Any) -> Any:
        return tuple(map(_text_in, self._slots))[index]

    def __deepcopy__(self, memo: object) -> tuple[str, ...]:
        return tuple(map(_text_in, self._slots))


def _text_in(slot: Any) -> str:
    end = _LENGTH_BYTES + int.from_bytes(slot[:_LENGTH_BYTES])
    return bytes(slot[_LENGTH_BYTES:end]).decode(errors="surrogatepass")


@create_shared_memory.register(Sentences)
def _create(space: Sentences, n: int = 1, ctx: Any = multiprocessing) -> Any:
    return tuple(ctx.RawArray("c", _SLOT_BYTES) for _ in range(n))


@read_from_shared_memory.register(Sentences)
def _read(space: Sentences, shared_memory: Any, n: int = 1) -> Any:
    return _SharedSentences(shared_memory)


@write_to_shared_memory.register(Sentences)
def _write(space: Sentences, index: int, value: str, shared_memory: Any) -> None:
    text = value.encode(errors="surrogatepass")
    shared_memory[index][: _LENGTH_BYTES + len(text)] = len(text).to_bytes(_LENGTH_BYTES) + text


@is_space_dtype_shape_equiv.register(Sentences)
def _is_equivalent(space: Sentences, other: object) -> bool:
    return space == other
