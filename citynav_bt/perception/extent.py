"""Where an object lies and how tall it is, from the patches that views show of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from statistics import fmean

import numpy as np
import scipy
import shapely
from numpy.typing import NDArray

from citynav_bt.geometry import Position
from citynav_bt.perception.patches import FINEST_M, MOST_SPOTS, Patch, Spots, median_of, thinned

DEEPEST_GUESS_M = 20.0  # a thing seen only from the front is as deep as it is wide, up to this
ROOF_SHOWS = math.radians(7)
ROOF_SHOWS_WELL = math.radians(25)
OTHER_SIDE = math.radians(50)
TOUCHING_M = 2.0
ROW_GAP_M = 10.0  # between the pieces of something that stands
SURFACE_GAP_M = 16.0  # a bridge or a building hides this much of a river
LIKE_COLOURS = 0.12
LIKE_HEIGHTS = 1.3
_SKETCH_SPOTS = 24
_LIKE_SHAPES = 0.5  # in slenderness


@dataclass(frozen=True, eq=False)
class Extent:
    """The space that an object takes up."""

    footprint: Spots
    top_z: float
    height_m: float = 0.0
    colour: NDArray[np.float64] | None = None  # None, where only its place is known
    flat: bool = False
    whole: bool = False
    cut: bool = False  # in every view, it may have gone on

    @classmethod
    def at(cls, position: Position) -> "Extent":
        return cls(np.array([position[:2]], dtype=np.float64), position[2])

    @property
    def is_measured(self) -> bool:
        return self.colour is not None

    @cached_property
    def middle(self) -> Position:
        """Its centre or, if it bends round that, its nearest point to the centre."""
        centre = self.footprint.mean(axis=0)
        gaps_m = np.hypot(*(self.footprint - centre).T)
        bends = gaps_m.min() > TOUCHING_M and gaps_m.min() > self.spacing_m
        x, y = self.footprint[gaps_m.argmin()] if bends else centre
        return (float(x), float(y), self.top_z + self.height_m / 2)

    @cached_property
    def sides_m(self) -> tuple[float, float]:
        """Its length and its breadth."""
        centred = self.footprint - self.footprint.mean(axis=0)
        breadth, length = np.ptp(centred @ np.linalg.eigh(centred.T @ centred)[1], axis=0)
        return float(max(length, breadth)), float(min(length, breadth))

    @property
    def slenderness(self) -> float:
        """The logarithm of its height over its length."""
        return math.log((self.height_m + 1) / (self.sides_m[0] + 1))

    @cached_property
    def spacing_m(self) -> float:
        if len(self.footprint) < 2:
            return 0.0
        squares_m2 = _squared_gaps(self.footprint, self.footprint)
        np.fill_diagonal(squares_m2, np.inf)
        return float(median_of(np.sqrt(squares_m2.min(axis=0))))

    @cached_property
    def bounds(self) -> tuple[list[float], list[float]]:
        """Its least x and y, and its greatest."""
        axes = self.footprint.T.copy()  # NumPy is slow over rows of two
        return axes.min(axis=1).tolist(), axes.max(axis=1).tolist()

    @cached_property
    def radius_m(self) -> float:
        return math.sqrt(_squared_gaps(np.array([self.middle[:2]]), self.footprint).max())

    @cached_property
    def sketch(self) -> Spots:
        """A few of its spots, and its middle."""
        some = self.footprint[:: 1 + len(self.footprint) // _SKETCH_SPOTS]
        return np.vstack([some, self.middle[:2]])

    @cached_property
    def mean_radius_m(self) -> float:
        return float(np.linalg.norm(self.sketch - self.middle[:2], axis=1).mean())

    def gaps_m(self, spots: Spots) -> NDArray[np.float64]:
        """Return how far each spot lies outside it."""
        gaps_m = np.sqrt(_squared_gaps(self.footprint, spots).min(axis=0))
        return np.asarray(np.maximum(gaps_m - self.spacing_m / 2, 0))


def _squared_gaps(some: Spots, others: Spots) -> NDArray[np.float64]:
    """For so few spots, a table of all pairs is quicker than a tree."""
    return np.asarray(scipy.spatial.distance.cdist(some, others, "sqeuclidean"))


def fused(patches: Sequence[Patch], weights: Sequence[float]) -> Extent:
    """Return the extent that some patches of one object agree on."""
    flat = bool(fmean([each.flat for each in patches], weights) > 0.5)
    alike = [index for index, each in enumerate(patches) if each.flat == flat]
    patches, votes = [patches[index] for index in alike], np.array(weights)[alike]
    if flat:
        footprint = thinned(np.vstack([each.spots for each in patches]))
    else:
        footprint = _filled(_agreed_spots(patches, votes), patches, patches[votes.argmax()])
    tops = np.array([each.top_z for each in patches])
    topped = np.array([each.topped for each in patches])
    top_z = _median(tops[topped], votes[topped]) if topped.any() else float(tops.min())
    ground_z = _median(np.array([each.ground_z for each in patches]), votes)
    return Extent(
        footprint,
        top_z,
        height_m=max(ground_z - top_z, 0.0),
        colour=votes / votes.sum() @ np.array([each.colour for each in patches]),
        flat=flat,
        whole=any(each.whole for each in patches),
        cut=all(each.cut for each in patches),
    )


def overlap(one: Extent, other: Extent) -> float:
    """Return how well two extents fit as one object: 0 if they do not, and at most 1."""
    if math.dist(one.middle[:2], other.middle[:2]) > one.radius_m + other.radius_m + TOUCHING_M:
        return 0.0
    if _gap_between_bounds_m(one, other) > TOUCHING_M + max(one.spacing_m, other.spacing_m) / 2:
        return 0.0
    return _shared(one, other)


def _gap_between_bounds_m(one: Extent, other: Extent) -> float:
    """No spot of one is nearer than this to a spot of the other."""
    (low, high), (other_low, other_high) = one.bounds, other.bounds
    gaps_m = [max(low[axis] - other_high[axis], other_low[axis] - high[axis], 0) for axis in (0, 1)]
    return math.hypot(*gaps_m)


@lru_cache(maxsize=256)  # a new extent is tried as a known object, and then as a piece of one
def _shared(one: Extent, other: Extent) -> float:
    squares_m2 = _squared_gaps(one.footprint, other.footprint)
    shares = []
    for axis, extent in enumerate((one, other)):
        is_near = (squares_m2 <= (TOUCHING_M + extent.spacing_m / 2) ** 2).any(axis=axis)
        shares.append(int(np.count_nonzero(is_near)) / is_near.size)
    less, more = sorted(shares)
    is_part = more >= 0.6 and one.flat == other.flat
    return (less + more) / 2 if less >= 0.35 or is_part else 0.0


def dwarfs(one: Extent, other: Extent) -> bool:
    """Tell whether either is far too long to be the other, which stands and was seen whole."""
    small, large = sorted((one, other), key=lambda each: each.radius_m)
    return small.whole and not small.flat and large.radius_m > 3 * small.radius_m + ROW_GAP_M / 2


def are_pieces(one: Extent, other: Extent) -> bool:
    """Tell whether two extents look like neighbouring pieces of one long or wide thing."""
    if one.colour is None or other.colour is None or one.flat != other.flat:
        return False
    reach_m = one.radius_m + other.radius_m + SURFACE_GAP_M
    if math.dist(one.middle[:2], other.middle[:2]) > reach_m:
        return False
    lower, higher = sorted((one.height_m, other.height_m))
    if not one.flat and higher > LIKE_HEIGHTS * lower + 1:
        return False
    widest_m = SURFACE_GAP_M if one.flat else ROW_GAP_M if one.cut and other.cut else TOUCHING_M
    if _gap_between_bounds_m(one, other) > widest_m + one.spacing_m / 2:
        return False
    if _colour_gap(one.colour, other.colour) > LIKE_COLOURS:
        return False
    gaps_m = one.gaps_m(other.footprint)
    if not (one.flat or one.cut or other.cut):
        return bool((gaps_m == 0).mean() >= 0.1)
    gap_m = float(gaps_m.min())
    return gap_m <= TOUCHING_M or (gap_m <= widest_m and _in_line(one, other))


def _in_line(one: Extent, other: Extent) -> bool:
    """Tell whether a long thing runs on into another, end to end."""
    length_m, breadth_m = max(one.sides_m, other.sides_m)
    both = Extent(np.vstack([one.footprint, other.footprint]), 0.0)
    is_open = one.cut or other.cut
    return is_open and length_m > 2 * breadth_m and both.sides_m[1] <= 1.5 * breadth_m + TOUCHING_M


def resemblance(one: Extent, other: Extent) -> float:
    """Return how alike two standing things are in colour and shape, from 0 to 1, at any size."""
    if one.colour is None or other.colour is None or one.flat or other.flat:
        return 0.0
    hue = _colour_gap(one.colour, other.colour) / LIKE_COLOURS
    shape = (one.slenderness - other.slenderness) / _LIKE_SHAPES
    return math.exp(-(hue**2 + shape**2) / 2)


def _colour_gap(one: NDArray[np.float64], other: NDArray[np.float64]) -> float:
    """Brightness counts for little, as one side may be in shade."""
    one, other = one + 0.05, other + 0.05
    hue = np.abs(one / one.sum() - other / other.sum()).sum()
    return float(hue + 0.1 * abs(math.log(one.sum() / other.sum())))


def _median(values: NDArray[np.float64], weights: NDArray[np.float64]) -> float:
    order = np.argsort(values)
    return float(values[order][np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)])


def _agreed_spots(patches: Sequence[Patch], votes: NDArray[np.float64]) -> Spots:
    """Drop the spots that better views, which had both of the object's edges, put beside it."""
    spots = np.vstack([each.spots for each in patches])
    if len(patches) == 1:
        return spots
    support = np.zeros(len(spots))
    owners = np.repeat(np.arange(len(patches)), [len(each.spots) for each in patches])
    for number, (patch, vote) in enumerate(zip(patches, votes, strict=True)):
        every = _across(patch, spots)
        own = every[owners == number]
        slack = TOUCHING_M / max(patch.range_m, 1.0)
        within = (every >= own.min() - slack) & (every <= own.max() + slack)
        support += vote * np.where(within, 1.0, -1.0 * patch.apart)
    return spots[support >= min(support.max(), 0)]


def _across(patch: Patch, spots: Spots) -> NDArray[np.float64]:
    """Return each spot's bearing from a patch's camera, against that of the patch."""
    eye = complex(*patch.camera[:2])
    ahead = complex(*patch.centre) - eye
    return np.asarray(np.angle((spots @ (1, 1j) - eye) * ahead.conjugate()))


def _filled(spots: Spots, patches: Sequence[Patch], best: Patch) -> Spots:
    """Return an even grid over a standing thing, with its hidden back."""
    from_above = any(each.whole and each.steepness > ROOF_SHOWS_WELL for each in patches)
    outline = spots if from_above else _with_back(spots, patches, best)
    hull = shapely.LineString(np.vstack([outline, outline[:1]])).convex_hull.buffer(
        FINEST_M / 2, quad_segs=1
    )
    cell_m = max(math.sqrt(hull.area / (0.8 * MOST_SPOTS)), FINEST_M)
    low, high = np.reshape(hull.bounds, (2, 2))
    steps = np.ceil((high - low) / 2 / cell_m)
    north, east = (np.arange(-count, count + 1) * cell_m for count in steps)
    grid = np.column_stack([np.tile(north, len(east)), east.repeat(len(north))]) + (low + high) / 2
    grid = grid[shapely.contains_xy(hull, *grid.T)]
    if from_above and len(grid):  # so a yard or the inside of an L would have shown as roof
        grid = grid[_squared_gaps(spots, grid).min(axis=0) <= max(1.5 * cell_m, TOUCHING_M) ** 2]
    return thinned(grid if len(grid) else spots)


def _with_back(spots: Spots, patches: Sequence[Patch], best: Patch) -> Spots:
    """Add the back of a thing, as its front turned half round."""
    centre = spots.mean(axis=0)
    bearings = np.angle([complex(*(centre - each.camera[:2])) for each in (best, *patches)])
    cos, sin = math.cos(bearings[0]), math.sin(bearings[0])
    frame = np.array([[cos, sin], [-sin, cos]])
    along, across = frame @ spots.T
    width_m, seen_m = float(np.ptp(across)), float(np.ptp(along))
    rim_m = 0.03 * width_m
    edges = (along[across <= across.min() + rim_m], along[across >= across.max() - rim_m])
    # Whatever its shape, the line between its left and right edges runs through its middle.
    deep_m = sum(float(edge.mean() - along.min()) for edge in edges)
    is_one_sided = np.cos(bearings - bearings[0]).min() > math.cos(OTHER_SIDE)
    roof_showed = any(each.steepness > ROOF_SHOWS for each in patches)
    if is_one_sided and not roof_showed:
        deep_m = max(deep_m, min(width_m, DEEPEST_GUESS_M, 2 * (best.ground_z - best.top_z)))
    if deep_m <= 1.1 * seen_m:
        return spots
    middle = np.array([along.min() + deep_m / 2, across.min() + width_m / 2]) @ frame
    return np.vstack([spots, 2 * middle - spots])
