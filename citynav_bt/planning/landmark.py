"""A landmark of an instruction."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Landmark:
    """A thing to fly to, in the instruction's own words."""

    phrase: str  # as a detector would be asked for it: "white warehouse"
    span: tuple[int, int] | None = None  # where the instruction names it, if it does word for word


Landmarks = tuple[Landmark, ...]
