"""Where to look next."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Gaze:
    """The compass headings in which to take views."""

    headings: tuple[float, ...]
