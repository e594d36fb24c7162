"""Which of the ground is street. Its look is learned from the street that the drone started in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial.distance import cdist

from citynav_bt.geometry import Pose
from citynav_bt.perception.ground import CELL_M, Floats, Mosaic, Raster
from citynav_bt.perception.rasters import blurred, gaps_to_m, larger_than, mean_round, most_round

SEED_M = 90.0  # how far the start's street is taken to run straight
BROAD_M = 24.0  # ground of one colour over such a square is a field or a yard
CORRIDOR_M = 45.0  # a shorter gap between walls is a yard
NARROWEST_M, WIDEST_M = 8.0, 32.0  # of a corridor
WALLED = 0.37  # the least cells of corridors' middles for each of wall
GUESSED_M = 4.5  # unseen ground this near to seen ground is taken to be like it
UNDERFOOT_M = 10.0  # and so is that round the start, which a level camera cannot see
SMALLEST_ISLAND_M2 = 90.0  # a smaller hole in a street is a car, a tree or a marking
SMALLEST_KERBED_M2 = 35.0  # unless it is bare ground, as between a slip road and a corner
VERGE_M = (2.0, 5.0)  # from the street's edge

_ISLAND_CELLS = SMALLEST_ISLAND_M2 / CELL_M**2
# Colours are binned by the logarithms of brightness, of red over green and of blue over green.
_BIN = np.array([0.06, 0.03, 0.03])
_LEAST = np.array([2.0, -0.9, -0.9])
_BINS = (60, 60, 60)
# What sun or shade may do to a colour. Shade is darker, and as blue or bluer.
_LIGHTS = np.array(
    [
        (brighter, brighter * tint, -brighter * 1.2 * tint)
        for brighter in np.linspace(-0.6, 0.6, 11)
        for tint in (0, 0.12, 0.3)
    ]
)
_SHADES = _LIGHTS[_LIGHTS[:, 0] < 0]


@dataclass(frozen=True, eq=False)
class Roadway:
    """The street's cells, on a mosaic's grid."""

    street: Raster
    known: Raster  # seen to be street or not, or so near to what was seen as to be guessed


def find_roadway(mosaic: Mosaic, start: Pose) -> Roadway:
    """Return the ground that looks like the start's street, in sun or in shade.

    The middles of corridors between walls speak for a colour. Fields, yards and the feet of
    walls speak against it, except in a corridor, since a shaded street may match a sunlit yard.
    What flanks the street, such as its pavement, speaks against it everywhere.
    """
    tones = _tones(mosaic.colours)
    bins = np.zeros(mosaic.seen.shape, dtype=np.intp)
    bins[mosaic.seen] = _bins(tones[mosaic.seen])
    walls = _walls(mosaic)
    by_walls = tones[mosaic.seen & ndimage.binary_dilation(walls)]
    broad = tones[_broad(mosaic, tones)]
    other = _density(by_walls) + _density(broad)
    seed = _seed(mosaic, tones, other[bins], start)
    relit = _density(_relit(seed, _LIGHTS))
    other_shaded = _density(_relit(_sunlit(np.concatenate([by_walls, broad])), _SHADES))
    middles, corridors = _corridors(mosaic, walls)
    own = _density(seed)
    lead = own + relit + 0.4 * _density(tones[middles]) - 0.02 * relit.max()
    against = 0.4 * (other + other_shaded)
    is_plain = (own > 0.05 * own.max()) | (lead > 1.5 * against + 0.1 * relit.max())
    lead -= 0.4 * _density(tones[_verges(mosaic, is_plain[bins])])
    alike = (lead > against)[bins] | (corridors & (lead > 0)[bins])
    return _tidied(mosaic, mosaic.seen & alike, walls, start)


def with_lines(
    mosaic: Mosaic, roadway: Roadway, lines: Sequence[tuple[Floats, float]]
) -> tuple[Mosaic, Roadway]:
    """Add streets that are given by their centre lines and widths, on a grid that holds them."""
    middles = [
        shapely.get_coordinates(shapely.LineString(line).segmentize(CELL_M / 2))
        for line, _ in lines
    ]
    half_m = float(np.median([width_m for _, width_m in lines])) / 2
    cells = np.floor((np.concatenate(middles) - mosaic.corner) / CELL_M).astype(np.intp)
    rim = math.ceil(half_m / CELL_M) + 8
    before, after = rim - cells.min(axis=0), cells.max(axis=0) + rim - mosaic.seen.shape
    added = np.column_stack([before, after]).clip(min=0)
    wider = Mosaic(
        mosaic.corner - added[:, 0] * CELL_M,
        np.pad(mosaic.colours, (*added, (0, 0))),
        np.pad(mosaic.seen, added),
        np.pad(mosaic.tall, added),
        np.pad(mosaic.heights_z, added),
    )
    middle = np.zeros_like(wider.seen)
    middle[tuple((cells + added[:, 0]).T)] = True
    given = gaps_to_m(middle) <= max(half_m - CELL_M / 2, CELL_M)
    street = ~larger_than(~(np.pad(roadway.street, added) | given), _ISLAND_CELLS)
    return wider, Roadway(street, np.pad(roadway.known, added) | street)


def _verges(mosaic: Mosaic, plainly_street: Raster) -> Raster:
    off_m = gaps_to_m(mosaic.seen & plainly_street)
    return np.asarray(mosaic.seen & (off_m > VERGE_M[0]) & (off_m < VERGE_M[1]))


def _sunlit(tones: NDArray[np.float32]) -> NDArray[np.float32]:
    """Keep the brightest, since the others may be in shade already."""
    return tones[tones[:, 0] > np.quantile(tones[:, 0], 0.95) - 0.3] if len(tones) else tones


def _relit(tones: NDArray[np.float32], lights: Floats) -> Floats:
    return (tones[:: 1 + len(tones) // 1000, None] + lights).reshape(-1, 3)


def _corridors(mosaic: Mosaic, walls: Raster) -> tuple[Raster, Raster]:
    """Return the middle lines of long corridors between walls, and the ground along those.

    Where most walls face no corridor, buildings stand apart, and the gaps between are not streets.
    """
    gaps_m = gaps_to_m(walls)
    ridge = mean_round(gaps_m, 3) < gaps_m - 0.15 * CELL_M
    middle = mosaic.seen & ridge & (gaps_m > NARROWEST_M / 2) & (gaps_m < WIDEST_M / 2)
    middle = larger_than(middle, CORRIDOR_M / CELL_M, connectivity=8)
    in_reach = most_round(mosaic.seen, round(WIDEST_M / CELL_M)) > 0
    if middle.sum() <= WALLED * (walls & in_reach).sum():
        return np.zeros_like(middle), np.zeros_like(middle)
    off_middle_m = gaps_to_m(middle)
    usual_m = np.median(gaps_m[middle])
    widest_m = most_round(gaps_m * mosaic.seen, 1 + 2 * round(usual_m / CELL_M))
    core = (gaps_m > 0.55 * usual_m) & (off_middle_m < 0.4 * usual_m) & (widest_m < 1.55 * usual_m)
    return middle, larger_than(mosaic.seen & core, 3 * CORRIDOR_M / CELL_M)


def _tones(colours: NDArray[np.float32]) -> NDArray[np.float32]:
    red, green, blue = np.moveaxis(np.log(colours + 8), -1, 0)
    return np.stack([(red + green + blue) / 3, red - green, blue - green], axis=-1)


def _bins(tones: NDArray[np.floating]) -> NDArray[np.intp]:
    indexes = ((tones - _LEAST) / _BIN).astype(np.intp)
    return np.asarray(np.ravel_multi_index(tuple(indexes.T), _BINS, mode="clip"))


def _density(tones: NDArray[np.floating]) -> NDArray[np.float32]:
    """Return how common each bin's colour is among some cells. A few cells say little."""
    bins = _bins(tones)
    counts = np.bincount(bins, minlength=math.prod(_BINS)).astype(np.float32) / (len(bins) + 10)
    by_two_axes = blurred(counts.reshape(_BINS), 0.9, (7, 7))
    return blurred(by_two_axes.reshape(-1, _BINS[2]), 0.9, (7, 1)).ravel()


def _walls(mosaic: Mosaic) -> Raster:
    """A pole or a tree may stand in the street, and ground is seen all round those."""
    hides = mean_round(~mosaic.seen, 5) > 0.25
    return np.asarray(mosaic.tall & hides)


def _broad(mosaic: Mosaic, tones: NDArray[np.float32]) -> Raster:
    side = round(BROAD_M / CELL_M)
    share = mean_round(mosaic.seen, side)
    spread = np.zeros_like(share)
    for tone, width in zip(np.moveaxis(tones, -1, 0), _BIN.astype(np.float32), strict=True):
        scaled = tone / width * mosaic.seen
        spread += mean_round(scaled**2, side) * share - mean_round(scaled, side) ** 2
    return np.asarray(mosaic.seen & (share > 0.8) & (spread < 4 * share**2))


def _seed(
    mosaic: Mosaic, tones: NDArray[np.float32], commonness: NDArray[np.float32], start: Pose
) -> NDArray[np.float32]:
    """Return the tones along the line from the start that is most like a street's middle.

    It is open for a long way, and of one colour, which fields and the feet of walls do not have.
    """
    turns = np.radians(np.arange(0, 360, 3))
    directions = np.column_stack([np.cos(start.yaw + turns), np.sin(start.yaw + turns)])
    ranges_m = np.arange(0, SEED_M, CELL_M)
    spots: Floats = np.array(start.position[:2]) + directions[:, None] * ranges_m[:, None]
    open_ = mosaic.at(mosaic.seen, spots) & (mosaic.at(mosaic.solid, spots).cumsum(axis=1) < 2)
    along = mosaic.at(tones, spots) / _BIN
    alike = np.array([cdist(line, line) < 2.5 for line in along])
    nearness = open_ / (1 + ranges_m / 40)
    rare = 1 / (1 + mosaic.at(commonness, spots) / (0.1 * commonness.max() + 1e-9))
    support = (alike * nearness[:, None]).sum(axis=2) * open_ * (0.3 + rare)
    ahead = 1 + 0.5 * np.exp(-(np.minimum(turns, math.tau - turns) ** 2) / 0.1)
    line, cell = np.unravel_index((support * ahead[:, None]).argmax(), support.shape)
    return mosaic.at(tones, spots[line, alike[line, cell] & open_[line]])


def _tidied(mosaic: Mosaic, alike: Raster, walls: Raster, start: Pose) -> Roadway:
    sure = mosaic.seen | mosaic.solid
    if not sure.any():
        return Roadway(alike, sure)
    nearest = ndimage.distance_transform_edt(~sure, return_distances=False, return_indices=True)
    known = gaps_to_m(sure) <= GUESSED_M
    north, east = (np.arange(size) for size in known.shape)
    row, column = mosaic.cells(np.array(start.position[:2]))
    known |= (north[:, None] - row) ** 2 + (east - column) ** 2 <= (UNDERFOOT_M / CELL_M) ** 2
    guessed = (alike & ~walls)[tuple(nearest)] & known
    street = blurred(guessed, 1.1, (9, 9)) > 0.5
    islands = larger_than(~street & mosaic.seen, SMALLEST_KERBED_M2 / CELL_M**2)
    street = larger_than(~(larger_than(~street, _ISLAND_CELLS) | islands), _ISLAND_CELLS)
    return Roadway(street, known | street)
