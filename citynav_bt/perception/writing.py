"""Lines of text with their places in the world, fused over views and joined into boards."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from citynav_bt.geometry import as_position
from citynav_bt.models.roles import Reading, Signboard

SAME_PLANE_M = 1.5
SHARPER = 1.2  # a second look is worth its time with this many times the pixels
LEGIBLE_PX = 16  # a line that is this high gains nothing from more
LEAST_SCORE, SURE_SCORE = 0.6, 0.95
SAME_GROUND = 45  # levels of colour
WIDEST_M = 30.0


@dataclass(frozen=True)
class Line:
    """Where a line of text stands, and how well one view showed it."""

    middle: complex  # north + east * 1j
    z: float
    right: complex  # a unit vector
    width_m: float
    height_m: float
    height_px: float  # as if it were no higher than it is sharp across
    is_cut: bool  # by the view's edge, or by something nearer
    ground: tuple[float, ...]  # the colour behind its letters

    def gaps_to(self, other: "Line") -> tuple[float, float]:
        """Return the level and the upright gap between two lines, below 0 where they overlap."""
        offset = (other.middle - self.middle) / self.right
        if abs(offset.imag) > SAME_PLANE_M or (other.right / self.right).real < 0.7:
            return (math.inf, math.inf)
        level_m = abs(offset.real) - (self.width_m + other.width_m) / 2
        return (level_m, abs(other.z - self.z) - (self.height_m + other.height_m) / 2)

    def is_same(self, other: "Line") -> bool:
        level_m, upright_m = self.gaps_to(other)
        in_row = -upright_m > 0.55 * min(self.height_m, other.height_m)
        return in_row and -level_m > 0.4 * min(self.width_m, other.width_m)

    def shares_board(self, other: "Line") -> bool:
        level_m, upright_m = self.gaps_to(other)
        height_m = min(self.height_m, other.height_m)
        stacked = upright_m < 0.6 * height_m and -level_m > 0.6 * min(self.width_m, other.width_m)
        abreast = -upright_m > 0.6 * height_m and level_m < 0.6 * height_m
        return (stacked or abreast) and math.dist(self.ground, other.ground) < SAME_GROUND


@dataclass(frozen=True)
class _Attempt:
    line: Line
    reading: Reading

    @property
    def is_text(self) -> bool:
        """Rows of windows read as one mark again and again, and a stump of a name tells nothing."""
        marks = {mark for mark in self.reading.text.casefold() if mark.isalnum()}
        return self.reading.score >= LEAST_SCORE and len(marks) > (3 if self.line.is_cut else 1)

    @property
    def worth(self) -> float:
        sharp = min(self.line.height_px / LEGIBLE_PX, 1)
        return self.reading.score**3 * sharp * self.line.width_m * (0.7 if self.line.is_cut else 1)

    def settles(self, line: Line) -> bool:
        """Whether another look at the same line would add nothing."""
        if line.width_m > self.line.width_m + line.height_m:
            return False
        if line.is_cut != self.line.is_cut:
            return line.is_cut
        is_sure = self.reading.score >= SURE_SCORE and self.line.height_px >= LEGIBLE_PX
        return is_sure or line.height_px < SHARPER * self.line.height_px


class Writing:
    """Every line that was read, of which the best reading of each is kept."""

    def __init__(self) -> None:
        self._attempts: list[_Attempt] = []
        self._best: list[_Attempt] = []

    def wants(self, line: Line) -> bool:
        near = (each for each in self._attempts if abs(each.line.middle - line.middle) < WIDEST_M)
        return not any(each.line.is_same(line) and each.settles(line) for each in near)

    def add(self, line: Line, reading: Reading) -> None:
        attempt = _Attempt(line, reading)
        self._attempts.append(attempt)
        rivals = [each for each in self._best if each.line.is_same(line)]
        if attempt.is_text and all(attempt.worth > each.worth for each in rivals):
            self._best = [*(each for each in self._best if each not in rivals), attempt]

    def boards(self) -> list[Signboard]:
        lines = [each.line for each in self._best]
        flat = np.array([(line.middle.real, line.middle.imag) for line in lines]).reshape(-1, 2)
        groups = DisjointSet(range(len(lines)))
        for one, other in sorted(KDTree(flat).query_pairs(WIDEST_M / 2)):
            if lines[one].shares_board(lines[other]):
                groups.merge(one, other)
        return [_board([self._best[at] for at in sorted(group)]) for group in groups.subsets()]


def _board(parts: Sequence[_Attempt]) -> Signboard:
    rows: list[list[_Attempt]] = []
    for part in sorted(parts, key=lambda part: part.line.z):
        if rows and part.line.z - rows[-1][0].line.z < 0.4 * part.line.height_m:
            rows[-1].append(part)
        else:
            rows.append([part])
    right = parts[0].line.right
    in_order = (sorted(row, key=lambda part: (part.line.middle / right).real) for row in rows)
    lines = tuple(" ".join(part.reading.text for part in row) for row in in_order)
    middles = [(part.line.middle.real, part.line.middle.imag, part.line.z) for part in parts]
    return Signboard(lines, as_position(np.mean(middles, axis=0)))
