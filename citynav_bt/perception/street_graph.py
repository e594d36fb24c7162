"""Streets as centre lines, and the places where they meet or end."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from citynav_bt.perception.ground import Floats

Kind = Literal["junction", "open place", "dead end", "frontier", "bend", "parting"]


@dataclass(frozen=True)
class Node:
    """Where streets meet or end. At a frontier, a street runs on into ground not yet seen.

    At a parting, two carriageways that ran side by side draw apart, and no street joins.
    """

    kind: Kind
    spot: tuple[float, float]
    arms: tuple[float, ...]  # compass headings, leading out
    chance: float  # that it is what it seems


@dataclass(frozen=True, eq=False)
class Link:
    """A street's centre line, from one node to another."""

    ends: tuple[int, int]
    line: Floats


@dataclass(frozen=True, eq=False)
class StreetGraph:
    nodes: tuple[Node, ...] = ()
    links: tuple[Link, ...] = ()
    width_m: float = 0.0  # of the usual street

    def of_kind(self, *kinds: Kind) -> tuple[Node, ...]:
        return tuple(node for node in self.nodes if node.kind in kinds)

    @property
    def junctions(self) -> tuple[Node, ...]:
        """Where three or more streets meet, open places included."""
        return self.of_kind("junction", "open place")

    def __repr__(self) -> str:
        length_m = sum(length_of(link.line) for link in self.links)
        junctions, frontiers = self.junctions, self.of_kind("frontier")
        return f"{length_m:.0f} m of street, {len(junctions)} junctions, {len(frontiers)} frontiers"


def length_of(line: Floats) -> float:
    return float(_steps_m(line).sum())


def _steps_m(line: Floats) -> Floats:
    return np.asarray(np.hypot(*(line[1:] - line[:-1]).T))


def along(line: Floats, distances_m: Floats) -> Floats:
    """Return the spots at some distances along a line, or its end."""
    reached_m = np.concatenate([[0.0], _steps_m(line).cumsum()])
    return np.array([np.interp(distances_m, reached_m, each) for each in line.T]).T
