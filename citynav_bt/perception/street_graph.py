"""From the cells that are street to centre lines, and to the places where they meet or end."""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
import shapely
from scipy import ndimage

from citynav_bt.perception.ground import CELL_M, Floats, Mosaic, Raster
from citynav_bt.perception.rasters import gaps_to_m
from citynav_bt.perception.roadway import Roadway

Kind = Literal["junction", "open place", "dead end", "frontier", "bend", "parting"]

ARM_M = 20.0  # an arm's heading is taken over this length
STUB_M = 4.0  # a side street that leads into the unseen shows at least this far past the kerb
BAY_M = 14.0  # and one that is seen to end is a bay, unless it is longer than this
LONGEST_GAP_M = 70.0  # of unseen ground between two ends that face each other
OPEN_WIDTHS = 3.2  # ground that is this many streets wide is an open place
SHALLOW = math.radians(45)  # streets that fork by less overlap for some way
LONGEST_OVERLAP_M = 36.0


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

    def __repr__(self) -> str:
        length_m = sum(length_of(link.line) for link in self.links)
        junctions, frontiers = self.of_kind("junction", "open place"), self.of_kind("frontier")
        return f"{length_m:.0f} m of street, {len(junctions)} junctions, {len(frontiers)} frontiers"


def length_of(line: Floats) -> float:
    return float(_steps_m(line).sum())


def _steps_m(line: Floats) -> Floats:
    return np.asarray(np.hypot(*(line[1:] - line[:-1]).T))


def along(line: Floats, distances_m: Floats) -> Floats:
    """Return the spots at some distances along a line, or its end."""
    reached_m = np.concatenate([[0.0], _steps_m(line).cumsum()])
    return np.array([np.interp(distances_m, reached_m, each) for each in line.T]).T


def heading_of(line: Floats, from_m: float = 0.0) -> float:
    """Return the direction in which a line leaves its start."""
    from_m = min(from_m, length_of(line) / 3)
    first, last = along(line, np.array([from_m, from_m + ARM_M]))
    north, east = last - first
    return math.atan2(east, north)


def trace_streets(mosaic: Mosaic, roadway: Roadway) -> StreetGraph:
    tracing = _Tracing(mosaic, roadway.street, roadway.known)
    bridged = tracing.bridged()
    if bridged is not None:
        tracing = _Tracing(mosaic, bridged, roadway.known | bridged)
    return tracing.graph()


class _Tracing:
    """A street's skeleton as lines between forks and ends, without the whiskers."""

    def __init__(self, mosaic: Mosaic, street: Raster, known: Raster) -> None:
        from skimage.morphology import skeletonize

        self._mosaic, self._street, self._known = mosaic, street, known
        self._against = (mosaic.seen | mosaic.solid) & ~street
        self._half_widths_m = gaps_to_m(~street).astype(np.float64) - 0.25 * CELL_M
        skeleton = skeletonize(street)
        self._half_m = float(np.median(self._half_widths_m[skeleton])) if skeleton.any() else 0.0
        self._lines = _merged(list(mosaic.spots(_segments(skeleton))))
        for _ in range(3):
            kept = self._without_whiskers()
            if len(kept) == len(self._lines):
                break
            self._lines = _merged(kept)

    def bridged(self) -> Raster | None:
        """Return the street carried across the unseen gaps between ends that face each other."""
        mosaic = self._mosaic
        ends = [arms[0] for arms in _arms(self._lines).values() if len(arms) == 1]
        ends = [arm for arm in ends if length_of(arm) > 2 * STUB_M]
        pairs = []
        for one, other in combinations(ends, 2):
            north, east = other[0] - one[0]
            if (gap_m := math.hypot(north, east)) < LONGEST_GAP_M:
                across = math.atan2(east, north)
                askew = max(
                    abs(math.remainder(heading_of(arm, self._half_m) - way, math.tau))
                    for arm, way in ((one, across + math.pi), (other, across))
                )
                if askew < math.radians(18) + math.atan2(self._half_m, gap_m):
                    pairs.append(np.linspace(one[0], other[0], 2 + int(2 * gap_m / CELL_M)))
        middle = np.zeros_like(self._street)
        for spots in pairs:
            if mosaic.at(self._against, spots).mean() * length_of(spots) < 2 * self._half_m:
                middle[tuple(mosaic.cells(spots).T)] = True
        if not middle.any():
            return None
        near = gaps_to_m(middle) < self._half_m
        return np.asarray(self._street | near)

    def graph(self) -> StreetGraph:
        groups, lines = self._grouped()
        numbers = {group: number for number, group in enumerate(sorted(set(groups.values())))}
        ends = [[numbers[groups[_key(line[at])]] for at in (0, -1)] for line in lines]
        arms: list[list[Floats]] = [[] for _ in numbers]
        for line, (first, last) in zip(lines, ends, strict=True):
            arms[first].append(line)
            arms[last].append(line[::-1])
        used = [number for number, each in enumerate(arms) if each]
        nodes = {number: self._node(arms[number]) for number in used}
        links = [
            Link((used.index(first), used.index(last)), self._tied(line, nodes[first], nodes[last]))
            for line, (first, last) in zip(lines, ends, strict=True)
        ]
        return StreetGraph(tuple(nodes.values()), tuple(links), 2 * self._half_m)

    def _half_width_m(self, spot: Floats) -> float:
        """The spot must be on a line. This is asked too often for `Mosaic.at`."""
        row, column = (spot - self._mosaic.corner) / CELL_M
        return float(self._half_widths_m[int(row), int(column)])

    def _runs_on(self, arm: Floats) -> bool:
        """Say whether the street past the start of an arm meets the unseen before its own end."""
        heading = heading_of(arm) + math.pi
        ranges_m = np.arange(0, self._half_width_m(arm[0]) + 3 * CELL_M, CELL_M / 2)
        fan = heading + np.array([-0.5, 0, 0.5])
        spots = arm[0] + ranges_m[:, None, None] * np.column_stack([np.cos(fan), np.sin(fan)])
        mosaic = self._mosaic
        stopped = mosaic.at(self._against, spots).any(axis=0)
        return not stopped.all() and not mosaic.at(mosaic.seen, spots[-1]).all()

    def _without_whiskers(self) -> list[Floats]:
        arms = _arms(self._lines)
        whiskers: dict[tuple[float, float], list[tuple[float, int]]] = defaultdict(list)
        dropped = set()
        for number, line in enumerate(self._lines):
            tip, root = sorted((line, line[::-1]), key=lambda arm: len(arms[_key(arm[0])]))
            length_m = length_of(line)
            if len(arms[_key(root[0])]) == 1:
                dropped |= {number} if length_m < BAY_M else set()
            elif len(arms[_key(tip[0])]) == 1:
                past_kerb_m = length_m - self._half_width_m(root[0])
                is_thin = self._half_width_m(along(tip, np.array([length_m / 3]))[0]) < (
                    0.45 * self._half_m
                )
                if past_kerb_m < BAY_M and (
                    past_kerb_m < STUB_M or is_thin or not self._runs_on(tip)
                ):
                    whiskers[_key(root[0])].append((length_m, number))
        dropped |= {number for found in whiskers.values() for _, number in found}
        return [line for number, line in enumerate(self._lines) if number not in dropped]

    def _grouped(self) -> tuple[dict[tuple[float, float], tuple[float, float]], list[Floats]]:
        """Return one fork to stand for each few that are one junction, and the lines left."""
        arms = _arms(self._lines)
        groups = {key: key for key in arms}
        lines = []
        for line in sorted(self._lines, key=length_of):
            first, last = _key(line[0]), _key(line[-1])
            forks = min(len(arms[first]), len(arms[last])) > 2
            reach_m = self._half_width_m(line[0]) + self._half_width_m(line[-1]) + CELL_M
            if forks and length_of(line) < reach_m * (2 if groups[first] == groups[last] else 1):
                old, new = groups[last], groups[first]
                groups = {key: new if group == old else group for key, group in groups.items()}
            else:
                lines.append(line)
        return groups, lines

    def _node(self, arms: list[Floats]) -> Node:
        middle = np.mean([arm[0] for arm in arms], axis=0)
        half_m = max(self._half_width_m(arm[0]) for arm in arms)
        headings = tuple(heading_of(arm, half_m) for arm in arms)
        if len(arms) == 1:
            kind: Kind = "frontier" if self._runs_on(arms[0]) else "dead end"
            return Node(kind, _key(middle), headings, 1.0)
        if len(arms) == 2:
            return Node("bend", _key(middle), headings, 1.0)
        third_m = sorted(map(length_of, arms))[-3] - half_m
        chance = 0.97 - 0.5 * math.exp(-max(0, third_m - STUB_M) / 5)
        if half_m > OPEN_WIDTHS * self._half_m:
            return Node("open place", _key(middle), headings, chance / 2)
        spot = _meeting(arms, headings, half_m)
        if len(arms) == 3 and (trunk := _trunk_of(headings)) is not None:
            overlap_m = self._overlap_m(arms[trunk], [*arms[:trunk], *arms[trunk + 1 :]])
            if overlap_m > LONGEST_OVERLAP_M:
                return Node("parting", _key(middle), headings, chance)
            if overlap_m > half_m:
                spot = along(arms[trunk], np.array([overlap_m]))[0]
        return Node("junction", _key(spot), headings, chance)

    def _overlap_m(self, trunk: Floats, branches: list[Floats]) -> float:
        """Return how far down a fork's trunk its branches still lie side by side."""
        outside_m = np.arange(ARM_M / 2, 1.5 * ARM_M, CELL_M)
        single_m = max(np.median(self._half_widths_along(each, outside_m)) for each in branches)
        down_m = np.arange(0, min(0.7 * length_of(trunk), 1.5 * LONGEST_OVERLAP_M), CELL_M)
        widths_m = ndimage.uniform_filter1d(self._half_widths_along(trunk, down_m), 3)
        is_single = np.append(widths_m[:-1] < 1.15 * single_m, True)
        return float(down_m[is_single.argmax()])

    def _half_widths_along(self, line: Floats, distances_m: Floats) -> Floats:
        return self._mosaic.at(self._half_widths_m, along(line, distances_m))

    def _tied(self, line: Floats, first: Node, last: Node) -> Floats:
        """Return a line smoothed, and led straight into its junctions, where a skeleton sags."""
        length_m = length_of(line)
        skipped_m = [
            min(length_m / 2, self._sag_m(arm, node))
            for arm, node in ((line, first), (line[::-1], last))
        ]
        middle = along(line, np.arange(skipped_m[0], length_m - skipped_m[1], CELL_M))
        spots = np.vstack([first.spot, middle, last.spot])
        spots[1:-1] = ndimage.gaussian_filter1d(spots, 1.5, axis=0, mode="nearest")[1:-1]
        return np.asarray(shapely.get_coordinates(shapely.LineString(spots).simplify(0.6 * CELL_M)))

    def _sag_m(self, arm: Floats, node: Node) -> float:
        """Return how much of an arm lies in its node, which may be some way down it."""
        if len(node.arms) == 1:
            return 0.0
        down_m = shapely.LineString(arm).project(shapely.Point(node.spot))
        return max(1.5 * self._half_width_m(arm[0]), down_m + CELL_M)


def _trunk_of(headings: tuple[float, ...]) -> int | None:
    """Return which of three arms the other two fork from, if they do so at a shallow angle."""
    gaps = [abs(math.remainder(headings[at - 1] - headings[at - 2], math.tau)) for at in range(3)]
    return int(np.argmin(gaps)) if min(gaps) < SHALLOW else None


def _meeting(arms: list[Floats], headings: tuple[float, ...], half_m: float) -> Floats:
    """Return the spot nearest to all the arms' lines, as they run outside the junction."""
    middle = np.mean([arm[0] for arm in arms], axis=0)
    normal, pull = 0.1 * np.eye(2), np.zeros(2)
    for arm, heading in zip(arms, headings, strict=True):
        across = np.array([-math.sin(heading), math.cos(heading)])
        weighted = np.outer(across, across) * min(1, length_of(arm) / ARM_M) ** 2
        normal += weighted
        pull += weighted @ (along(arm, np.array([2 * half_m]))[0] - middle)
    shift = np.linalg.solve(normal, pull)
    return np.asarray(middle + shift * min(1, half_m / (np.linalg.norm(shift) + 1e-9)))


def _segments(skeleton: Raster) -> Floats:
    """Return each pair of neighbouring cells, but for diagonals that two others already join."""
    cells = np.argwhere(skeleton)
    padded = np.pad(skeleton, 1)

    def has(north: int, east: int) -> Raster:
        return np.asarray(padded[cells[:, 0] + 1 + north, cells[:, 1] + 1 + east])

    joined = {step: has(*step) for step in ((0, 1), (1, 0))}
    joined |= {(1, east): has(1, east) & ~has(1, 0) & ~has(0, east) for east in (-1, 1)}
    pairs = [np.stack([cells[it], cells[it] + step], axis=1) for step, it in joined.items()]
    return np.concatenate(pairs).astype(np.float64)


def _merged(lines: list[Floats]) -> list[Floats]:
    """Join the lines that meet two by two."""
    if not lines:
        return []
    owners = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    parts = shapely.linestrings(np.concatenate(lines), indices=owners)
    whole = shapely.multilinestrings(np.asarray(parts))
    return [shapely.get_coordinates(line) for line in shapely.get_parts(shapely.line_merge(whole))]


def _arms(lines: list[Floats]) -> dict[tuple[float, float], list[Floats]]:
    """Return the lines that leave each end."""
    arms = defaultdict(list)
    for line in lines:
        arms[_key(line[0])].append(line)
        arms[_key(line[-1])].append(line[::-1])
    return arms


def _key(spot: Floats) -> tuple[float, float]:
    return float(spot[0]), float(spot[1])
