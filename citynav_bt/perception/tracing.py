"""From the cells that are street to centre lines, and to the places where they meet or end."""

import cmath
import math
from itertools import combinations

import numpy as np
import shapely
from scipy import ndimage

from citynav_bt.perception.ground import CELL_M, Floats, Mosaic, Raster
from citynav_bt.perception.rasters import Values, gaps_to_m, near, thinned
from citynav_bt.perception.roadway import Roadway
from citynav_bt.perception.strands import (
    ARM_M,
    Spots,
    Strand,
    arms_of,
    as_pairs,
    joined,
    strands_of,
)
from citynav_bt.perception.street_graph import Kind, Link, Node, StreetGraph

STUB_M = 4.0  # a side street that leads into the unseen shows at least this far past the kerb
BAY_M = 14.0  # and one that is seen to end is a bay, unless it is longer than this
SLIVER_M = 32.0  # the same for one of under half the usual width, such as the shadow of a tower
LONGEST_GAP_M = 70.0  # of unseen ground between two ends that face each other
OPEN_WIDTHS = 3.2  # ground that is this many streets wide is an open place
SHALLOW = math.radians(45)  # streets that fork by less overlap for some way
LONGEST_OVERLAP_M = 36.0
LONGEST_ISLAND_M = 60.0

_FAN = [cmath.rect(1, turn) for turn in (0, -0.5, 0.5)]
_SMOOTHING = np.exp(-0.5 * (np.arange(-6, 7) / 1.5) ** 2)
_SMOOTHING /= _SMOOTHING.sum()


def trace_streets(mosaic: Mosaic, roadway: Roadway) -> StreetGraph:
    tracing = _Tracing(mosaic, roadway.street)
    bridged = tracing.bridged()
    if bridged is not None:
        tracing = _Tracing(mosaic, bridged)
    return tracing.graph()


class _Tracing:
    """A street's skeleton as lines between forks and ends, without the whiskers."""

    def __init__(self, mosaic: Mosaic, street: Raster) -> None:
        self._mosaic, self._street = mosaic, street
        self._corner = complex(*mosaic.corner)
        self._against = (mosaic.seen | mosaic.solid) & ~street
        self._half_widths_m = gaps_to_m(~street) - 0.25 * CELL_M
        skeleton = thinned(street)
        self._half_m = float(np.median(self._half_widths_m[skeleton])) if skeleton.any() else 0.0
        self._strands = strands_of(skeleton, mosaic)
        for _ in range(3):
            arms = arms_of(self._strands)
            kept = [each for each in self._strands if not self._is_whisker(each, arms)]
            if len(kept) == len(self._strands):
                break
            self._strands = joined(kept)

    def bridged(self) -> Raster | None:
        """Return the street carried across the unseen gaps between ends that face each other."""
        mosaic = self._mosaic
        tips = [arms[0] for arms in arms_of(self._strands).values() if len(arms) == 1]
        ends = [(it.start, it.heading(self._half_m)) for it in tips if it.length_m > 2 * STUB_M]
        middle = np.zeros_like(self._street)
        for (one, back), (other, onward) in combinations(ends, 2):
            gap_m, across = cmath.polar(other - one)
            if gap_m >= LONGEST_GAP_M:
                continue
            askew = max(_angle_between(back, across + math.pi), _angle_between(onward, across))
            if askew < math.radians(18) + math.atan2(self._half_m, gap_m):
                spots = np.linspace(_as_pair(one), _as_pair(other), 2 + int(2 * gap_m / CELL_M))
                if mosaic.at(self._against, spots).mean() * gap_m < 2 * self._half_m:
                    middle[mosaic.cells(spots)] = True
        return self._street | near(middle, self._half_m) if middle.any() else None

    def graph(self) -> StreetGraph:
        groups, strands = self._grouped()
        arms: dict[complex, list[Strand]] = {}
        for arm in (arm for strand in strands for arm in (strand, strand.reversed)):
            arms.setdefault(groups[arm.start], []).append(arm)
        in_order = sorted(arms, key=_as_pair)
        numbers = {group: number for number, group in enumerate(in_order)}
        nodes = tuple(self._node(arms[group]) for group in in_order)
        ends = [(numbers[groups[each.start]], numbers[groups[each.end]]) for each in strands]
        tied = [
            self._tied(strand, nodes[first], nodes[last])
            for strand, (first, last) in zip(strands, ends, strict=True)
        ]
        links = tuple(map(Link, ends, _simplified(tied)))
        return StreetGraph(nodes, links, 2 * self._half_m)

    def _value(self, raster: Raster | Values, spot: complex) -> float:
        """This is asked too often for `Mosaic.at`. Just past one rim lies the other."""
        cell = (spot - self._corner) / CELL_M
        rows, columns = raster.shape
        return float(raster.item(int(cell.real) % rows, int(cell.imag) % columns))

    def _half_width_m(self, spot: complex) -> float:
        return self._value(self._half_widths_m, spot)

    def _runs_on(self, arm: Strand) -> bool:
        """Say whether the street past the start of an arm meets the unseen before its own end."""
        ahead = cmath.rect(CELL_M / 2, arm.heading() + math.pi)
        steps = math.ceil(2 * (self._half_width_m(arm.start) / CELL_M + 3))
        strides = [ahead * turn for turn in _FAN]
        if all(self._value(self._mosaic.seen, arm.start + it * (steps - 1)) for it in strides):
            return False
        rays = ([arm.start + stride * step for step in range(steps)] for stride in strides)
        return not all(any(self._value(self._against, spot) for spot in ray) for ray in rays)

    def _is_whisker(self, strand: Strand, arms: dict[complex, list[Strand]]) -> bool:
        tip = strand if len(arms[strand.start]) == 1 else strand.reversed
        if len(arms[tip.start]) > 1:
            return False
        if len(arms[tip.end]) == 1:
            return tip.length_m < BAY_M
        past_kerb_m = tip.length_m - self._half_width_m(tip.end)
        if not STUB_M <= past_kerb_m < SLIVER_M:
            return past_kerb_m < STUB_M
        is_thin = self._half_width_m(tip.at(tip.length_m / 3)) < 0.45 * self._half_m
        return is_thin or (past_kerb_m < BAY_M and not self._runs_on(tip))

    def _grouped(self) -> tuple[dict[complex, complex], list[Strand]]:
        """Return one fork to stand for each few that are one junction, and the strands left."""
        arms = arms_of(self._strands)
        groups = {spot: spot for spot in arms}
        strands = []
        for strand in sorted(self._strands, key=lambda each: each.length_m):
            first, last = strand.start, strand.end
            forks = min(len(arms[first]), len(arms[last])) > 2
            reach_m = self._half_width_m(first) + self._half_width_m(last) + CELL_M
            if forks and strand.length_m < reach_m * (2 if groups[first] == groups[last] else 1):
                old, new = groups[last], groups[first]
                groups = {spot: new if group == old else group for spot, group in groups.items()}
            else:
                strands.append(strand)
        return groups, self._without_bypasses(groups, strands)

    def _without_bypasses(
        self, groups: dict[complex, complex], strands: list[Strand]
    ) -> list[Strand]:
        """Of the short ways between two forks, keep the widest. The others go round an island."""
        rivals: dict[frozenset[complex], list[Strand]] = {}
        for strand in strands:
            if strand.length_m < LONGEST_ISLAND_M:
                ends = frozenset((groups[strand.start], groups[strand.end]))
                rivals.setdefault(ends, []).append(strand)
        bypasses = set()
        for ways in rivals.values():
            if len(ways) > 1:
                ways.sort(key=lambda way: np.median(self._half_widths_along(way, way.reached_m)))
                bypasses.update(ways[:-1])
        return [strand for strand in strands if strand not in bypasses]

    def _node(self, arms: list[Strand]) -> Node:
        middle = sum(arm.start for arm in arms) / len(arms)
        half_m = max(self._half_width_m(arm.start) for arm in arms)
        headings = tuple(arm.heading(half_m) for arm in arms)
        if len(arms) == 1:
            kind: Kind = "frontier" if self._runs_on(arms[0]) else "dead end"
            return Node(kind, _as_pair(middle), headings, 1.0)
        if len(arms) == 2:
            return Node("bend", _as_pair(middle), headings, 1.0)
        third_m = sorted(arm.length_m for arm in arms)[-3] - half_m
        chance = 0.97 - 0.5 * math.exp(-max(0, third_m - STUB_M) / 5)
        if half_m > OPEN_WIDTHS * self._half_m:
            return Node("open place", _as_pair(middle), headings, chance / 2)
        spot = _meeting(middle, arms, headings, half_m)
        if len(arms) == 3 and (trunk := _trunk_of(headings)) is not None:
            overlap_m = self._overlap_m(arms[trunk], [*arms[:trunk], *arms[trunk + 1 :]])
            if overlap_m > LONGEST_OVERLAP_M:
                return Node("parting", _as_pair(middle), headings, chance)
            if overlap_m > half_m:
                spot = arms[trunk].at(overlap_m)
        return Node("junction", _as_pair(spot), headings, chance)

    def _overlap_m(self, trunk: Strand, branches: list[Strand]) -> float:
        """Return how far down a fork's trunk its branches still lie side by side."""
        outside_m = np.arange(ARM_M / 2, 1.5 * ARM_M, CELL_M)
        single_m = max(np.median(self._half_widths_along(each, outside_m)) for each in branches)
        down_m = np.arange(0, min(0.7 * trunk.length_m, 1.5 * LONGEST_OVERLAP_M), CELL_M)
        widths_m = ndimage.uniform_filter1d(self._half_widths_along(trunk, down_m), 3)
        is_single = np.append(widths_m[:-1] < 1.15 * single_m, True)
        return float(down_m[is_single.argmax()])

    def _half_widths_along(self, strand: Strand, distances_m: Floats) -> Floats:
        spots = as_pairs(strand.along(distances_m))
        return self._mosaic.at(self._half_widths_m, spots).astype(np.float64)

    def _tied(self, strand: Strand, first: Node, last: Node) -> Spots:
        """Return a line smoothed, and led straight into its junctions, where a skeleton sags."""
        length_m = strand.length_m
        from_m = min(length_m / 2, self._sag_m(strand, first))
        to_m = length_m - min(length_m / 2, self._sag_m(strand.reversed, last))
        start, end, reach = complex(*first.spot), complex(*last.spot), len(_SMOOTHING) // 2
        middle = strand.along(np.arange(from_m, to_m, CELL_M))
        padded = np.concatenate([[start] * (1 + reach), middle, [end] * (1 + reach)])
        spots = np.convolve(padded, _SMOOTHING, mode="valid")
        spots[0], spots[-1] = start, end
        return spots

    def _sag_m(self, arm: Strand, node: Node) -> float:
        """Return how much of an arm lies in its node, which may be some way down it."""
        if len(node.arms) == 1:
            return 0.0
        down_m = float(arm.reached_m[np.abs(arm.spots - complex(*node.spot)).argmin()])
        return max(1.5 * self._half_width_m(arm.start), down_m + CELL_M)


def _simplified(lines: list[Spots]) -> list[Floats]:
    if not lines:
        return []
    owners = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    whole = shapely.linestrings(as_pairs(np.concatenate(lines)), indices=owners)
    simple = shapely.simplify(np.asarray(whole), 0.6 * CELL_M, preserve_topology=False)
    firsts = shapely.get_num_coordinates(simple).cumsum()[:-1]
    return np.split(shapely.get_coordinates(simple), firsts)


def _trunk_of(headings: tuple[float, ...]) -> int | None:
    """Return which of three arms the other two fork from, if they do so at a shallow angle."""
    gaps = [_angle_between(headings[at - 1], headings[at - 2]) for at in range(3)]
    return gaps.index(min(gaps)) if min(gaps) < SHALLOW else None


def _meeting(
    middle: complex, arms: list[Strand], headings: tuple[float, ...], half_m: float
) -> complex:
    """Return the spot nearest to all the arms' lines, as they run outside the junction."""
    across = as_pairs(1j * np.exp(1j * np.array(headings)))
    outside = as_pairs(np.array([arm.at(2 * half_m) - middle for arm in arms]))
    weighted = across.T * [min(1, arm.length_m / ARM_M) ** 2 for arm in arms]
    normal, pull = 0.1 * np.eye(2) + weighted @ across, weighted @ (across * outside).sum(axis=1)
    shift = complex(*np.linalg.solve(normal, pull))
    return middle + shift * min(1, half_m / (abs(shift) + 1e-9))


def _angle_between(one: float, other: float) -> float:
    return abs(math.remainder(one - other, math.tau))


def _as_pair(spot: complex) -> tuple[float, float]:
    return spot.real, spot.imag
