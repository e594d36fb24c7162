"""What one flight found of the streets, as a memory file keeps it."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, FiniteFloat, TypeAdapter

Spot = tuple[FiniteFloat, FiniteFloat]


@dataclass(frozen=True)
class NotedBoard:
    name: str
    kinds: Annotated[tuple[str, ...], Field(min_length=1)]
    spot: Spot


@dataclass(frozen=True)
class StreetNotes:
    lines: tuple[Annotated[tuple[Spot, ...], Field(min_length=2)], ...]  # centre lines
    width_m: Annotated[FiniteFloat, Field(ge=0)]
    boards: tuple[NotedBoard, ...]
    lights: tuple[Spot, ...]
    read_from: tuple[Spot, ...]  # where it looked for boards

    def to_json(self) -> str:
        return _ADAPTER.dump_json(self).decode()

    @staticmethod
    def from_json(text: str) -> "StreetNotes":
        """Raises `ValueError` for text that is not such notes."""
        return _ADAPTER.validate_json(text)


_ADAPTER = TypeAdapter(StreetNotes)
