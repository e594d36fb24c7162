"""Where signboards stand: on the wall that a place turns to a street, or else on posts."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, product
from random import Random

import numpy as np
import shapely
from numpy.typing import NDArray

from citynav_bt.osm import Extract, Place
from citynav_bt.sim.city import paints as p
from citynav_bt.sim.city.shapes import Shape, quads
from citynav_bt.sim.osm.wording import WIDEST_M, Wording, wording_of

FACES_M = 20.0  # a place faces the streets whose kerbs are this near
NEAREST_M = 60.0  # and failing those, the nearest within this
REPEAT_M = 80.0  # between two boards on one long side
BEHIND_M = 6.0  # how far behind a place its wall may be
PROUD_M = 0.25  # of a wall
KERB_M = 1.5  # kept free beside every carriageway, by a board on posts
GAP_M = 0.5  # between boards
ABREAST_M = 4.0  # a board hides one that is less far behind it
WALL_BASE_M, POSTS_BASE_M = (2.6, 5.2), (2.0, 2.8)
POSTS_TOP_M = 6.5
POST_M = 0.15
_SLIDES_M = sorted(range(-10, 11, 2), key=abs)
_RISES_M = (0, 1, 2, 3, 4, 5, 6, 7, 8)
_MOVES_M = sorted(product(_SLIDES_M, _RISES_M), key=lambda move: abs(move[0]) + 2 * move[1])

Flat = complex  # north + east * 1j, so that a product with 1j turns to the right


@dataclass(frozen=True)
class Board:
    """An upright rectangle with a place's name on its front."""

    place: Place
    wording: Wording
    middle: Flat
    facing: Flat  # a unit vector, from its front toward the street
    base_m: float
    on_posts: bool

    @property
    def top_m(self) -> float:
        return self.base_m + self.wording.height_m

    @property
    def ends(self) -> tuple[Flat, Flat]:
        """Its left and its right, to a reader."""
        half = self.facing * -1j * self.wording.width_m / 2
        return (self.middle - half, self.middle + half)

    @property
    def corners(self) -> NDArray[np.float64]:
        """Clockwise from the top left, in the world's frame."""
        return np.array(_upright(*self.ends, -self.base_m, -self.top_m))

    def crowds(self, other: "Board") -> bool:
        if self.base_m > other.top_m + GAP_M or other.base_m > self.top_m + GAP_M:
            return False
        ends = [(end - self.middle) / self.facing for end in other.ends]
        ahead, aside = sorted(end.real for end in ends), sorted(end.imag for end in ends)
        is_parallel = abs((other.facing / self.facing).real) > 0.7
        depth_m, half_m = ABREAST_M if is_parallel else 0.1, self.wording.width_m / 2 + GAP_M
        in_line = ahead[0] < depth_m and ahead[1] > -depth_m
        return in_line and aside[0] < half_m and aside[1] > -half_m


def boards_of(extract: Extract) -> tuple[Board, ...]:
    """Return a board for each named place on each street that it faces, where there is room."""
    site = _Site(extract)
    named = [place for place in extract.places if place.name]
    for place in sorted(named, key=lambda place: place.kinds == ("building",)):  # shops first
        x, y = place.outline.bounds[:2]
        rng = Random(f"{place.name} {x:.0f} {y:.0f}")
        if wording := wording_of(place, rng):
            for front in site.fronts_of(place):
                site.put_up(place, wording, front, rng)
    return tuple(site.boards)


def shape_of(board: Board) -> Shape:
    """Return a board with no text, and its posts. Here z is up."""
    left, right = board.ends
    faces = [_upright(left, right, board.base_m, board.top_m)]
    if board.on_posts:
        inward = (right - left) / abs(right - left) * POST_M
        faces += [_upright(foot, foot + inward, 0, board.base_m) for foot in (left, right - inward)]
    paints = [board.wording.ground._replace(grain=0), p.SLATE, p.SLATE]
    return quads(faces, paints[: len(faces)])


@dataclass(frozen=True)
class _Front:
    """Where a place faces a street."""

    spot: Flat  # of the place
    foot: Flat  # on the centre line
    facing: Flat
    kerb_m: float  # from the centre line


class _Site:
    """The streets, the buildings, and the boards put up so far."""

    def __init__(self, extract: Extract) -> None:
        self.boards: list[Board] = []
        self._extract = extract
        lines = extract.streets.nodes[extract.streets.links]
        self._ends = lines @ np.array([1, 1j])
        self._kerbs_m = extract.streets.widths_m / 2
        self._links = shapely.STRtree(np.asarray(shapely.linestrings(lines)))
        self._squares: defaultdict[tuple[float, float], list[Board]] = defaultdict(list)

    def fronts_of(self, place: Place) -> list[_Front]:
        links = np.sort(self._links.query(place.outline, "dwithin", NEAREST_M))
        links = links[self._ends[links, 0] != self._ends[links, 1]]
        starts, ends = self._ends[links].T
        spots = _spots_toward(place, (starts + ends) / 2)
        shares = ((spots - starts) / (ends - starts)).real
        feet = starts + shares.clip(0, 1) * (ends - starts)
        apart_m = abs(feet - spots)
        faced = (abs(shares - 0.5) <= 0.5) & (apart_m < FACES_M + self._kerbs_m[links])
        if len(links) and not faced.any():
            faced[apart_m.argmin()] = True
        centre = complex(*place.outline.centroid.coords[0])
        fronts: list[_Front] = []
        for at in sorted(np.flatnonzero(faced), key=lambda at: abs(feet[at] - centre)):
            square = (ends[at] - starts[at]) / abs(ends[at] - starts[at]) * 1j
            facing = square if ((feet[at] - spots[at]) / square).real >= 0 else -square
            front = _Front(spots[at], feet[at], complex(facing), self._kerbs_m[links[at]])
            if not any(_is_same_side(front, other) for other in fronts):
                fronts.append(front)
        return fronts

    def put_up(self, place: Place, wording: Wording, front: _Front, rng: Random) -> None:
        """Add a board as near its place as there is room for. Failing that, a smaller one."""
        level = rng.random()
        wall = self._wall_at(front)
        if wall and ((wall[0] - front.spot) / front.facing).real > FACES_M:
            return  # another building stands between
        mounts = [Board(place, wording, *wall, _part(WALL_BASE_M, level), False)] if wall else []
        back_m = np.clip(abs(front.foot - front.spot) - front.kerb_m, 3, 6) + front.kerb_m
        middle = complex(front.foot - front.facing * back_m)
        mounts.append(Board(place, wording, middle, front.facing, _part(POSTS_BASE_M, level), True))
        small = replace(wording, width_m=wording.width_m * 0.7, height_m=wording.height_m * 0.7)
        for mount, sized in product(mounts, (wording, small)):
            if board := next(self._with_room(replace(mount, wording=sized)), None):
                self.boards.append(board)
                self._squares[_square_of(board.middle)].append(board)
                return

    def _wall_at(self, front: _Front) -> tuple[Flat, Flat] | None:
        """Return a spot just before the first wall on the way to a place, and how it faces."""
        ray = -front.facing * (abs(front.foot - front.spot) + BEHIND_M)
        found = []
        for building in self._extract.footprints.query(_line(front.foot, front.foot + ray)):
            if self._extract.buildings[building].base_m:
                continue
            footprint = self._extract.buildings[building].footprint
            for ring in shapely.get_rings(shapely.get_parts(footprint)):
                corners = (shapely.get_coordinates(ring) @ np.array([1, 1j]) - front.foot) / ray
                for a, b in pairwise(corners.tolist()):
                    if (a.imag < 0) != (b.imag < 0):
                        share = a.real + (b - a).real * a.imag / (a - b).imag
                        along = (b - a) / abs(b - a) * (1 if b.imag > a.imag else -1)
                        found += [(share, along / 1j)] if 0 < share <= 1 else []
        if not found:
            return None
        share, turn = min(found, key=lambda each: each[0])
        facing = front.facing * turn if turn.real > 0.7 else front.facing
        return complex(front.foot + ray * share + facing * PROUD_M), facing

    def _with_room(self, board: Board) -> Iterator[Board]:
        """Yield the board wherever it fits, from the least moved."""
        row, column = _square_of(board.middle)
        squares = product((row - 1, row, row + 1), (column - 1, column, column + 1))
        others = [other for square in squares for other in self._squares.get(square, ())]
        tops_m: dict[float, float] = {}
        for slide_m, rise_m in _MOVES_M:
            middle = board.middle + board.facing * 1j * slide_m
            moved = replace(board, middle=middle, base_m=board.base_m + rise_m)
            if slide_m not in tops_m:
                tops_m[slide_m] = self._highest_top_m(moved)
            if moved.top_m <= tops_m[slide_m] and not any(map(moved.crowds, others)):
                yield moved

    def _highest_top_m(self, board: Board) -> float:
        """Return how high a board may reach where it is, which is 0 where it may not be."""
        line, footprints = _line(*board.ends), self._extract.footprints
        links = self._links.query(line, "dwithin", self._kerbs_m.max() + KERB_M)
        free_m = self._kerbs_m[links] + KERB_M if board.on_posts else KERB_M
        in_the_way = (shapely.distance(self._links.geometries[links], line) < free_m).any()
        if in_the_way or len(footprints.query(line, "intersects")):
            return 0
        if board.on_posts:
            return POSTS_TOP_M
        behind = [(end - board.facing * 1.5) for end in board.ends]
        points = shapely.points([(spot.real, spot.imag) for spot in behind])
        ends, buildings = footprints.query(points, "dwithin", 0.5)
        roofs_m = [self._extract.buildings[each].height_m for each in buildings]
        return min(roofs_m) + 1.5 if len(set(ends)) == 2 else 0


def _spots_toward(place: Place, targets: NDArray[np.complex128]) -> NDArray[np.complex128]:
    """Return the point of a place's edge that is nearest each target."""
    if isinstance(place.outline, shapely.Point):
        return np.full(len(targets), complex(*place.outline.coords[0]))
    edge = place.outline.boundary if place.outline.area else place.outline
    lines = shapely.shortest_line(edge, shapely.points(targets.real, targets.imag))
    return np.asarray(shapely.get_coordinates(lines)[::2] @ np.array([1, 1j]))


def _is_same_side(one: _Front, other: _Front) -> bool:
    return (one.facing / other.facing).real > 0.6 and abs(one.spot - other.spot) < REPEAT_M


def _part(span: tuple[float, float], share: float) -> float:
    return span[0] + share * (span[1] - span[0])


def _square_of(spot: Flat) -> tuple[float, float]:
    """Boards that are not in neighbouring squares cannot crowd, however they slide."""
    side_m = WIDEST_M + max(_SLIDES_M) + ABREAST_M
    return (spot.real // side_m, spot.imag // side_m)


def _line(start: Flat, end: Flat) -> shapely.LineString:
    return shapely.LineString([(start.real, start.imag), (end.real, end.imag)])


def _upright(left: Flat, right: Flat, base_m: float, top_m: float) -> list[list[float]]:
    corners = ((left, top_m), (right, top_m), (right, base_m), (left, base_m))
    return [[spot.real, spot.imag, z] for spot, z in corners]
