"""Which of the ground is street. Its look is learned from the street that the drone started in."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from citynav_bt.geometry import Pose
from citynav_bt.perception.ground import CELL_M, Floats, Mosaic, Raster

SEED_M = 90.0  # how far the start's street is taken to run straight
BROAD_M = 24.0  # ground of one colour over such a square is a field or a yard
CORRIDOR_M = 45.0  # a shorter gap between walls is a yard
GUESSED_M = 4.5  # unseen ground this near to seen ground is taken to be like it
SMALLEST_ISLAND_M2 = 90.0  # a smaller hole in a street is a car, a tree or a marking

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
    walls speak against it.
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
    other_shaded = _density(_relit(np.concatenate([by_walls, broad]), _SHADES))
    for_street = _density(seed) + relit + 0.4 * _density(tones[_between_walls(mosaic, walls)])
    against = 0.4 * (other + other_shaded) + 0.02 * relit.max()
    return _tidied(mosaic, mosaic.seen & (for_street > against)[bins], walls)


def _relit(tones: NDArray[np.float32], lights: Floats) -> Floats:
    return (tones[:: 1 + len(tones) // 1000, None] + lights).reshape(-1, 3)


def _between_walls(mosaic: Mosaic, walls: Raster) -> Raster:
    """Return the ground midway between two walls that face each other across a street's width."""
    gaps_m = ndimage.distance_transform_edt(~walls) * CELL_M
    ridge = ndimage.uniform_filter(gaps_m, 3) < gaps_m - 0.35 * CELL_M
    middle = mosaic.seen & ridge & (gaps_m > 4) & (gaps_m < 16)
    return _larger_than(middle, CORRIDOR_M / CELL_M, connectivity=2)


def _larger_than(cells: Raster, count: float, connectivity: int = 1) -> Raster:
    """Keep the connected parts of more than some number of cells."""
    labels = ndimage.label(cells, ndimage.generate_binary_structure(2, connectivity))[0]
    return np.asarray(cells & (np.bincount(labels.ravel()) > count)[labels])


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
    return np.asarray(ndimage.gaussian_filter(counts.reshape(_BINS), 0.9, truncate=3).ravel())


def _walls(mosaic: Mosaic) -> Raster:
    """A pole or a tree may stand in the street, and ground is seen all round those."""
    hides = ndimage.uniform_filter((~mosaic.seen).astype(np.float32), 5) > 0.25
    return np.asarray(mosaic.tall & hides)


def _broad(mosaic: Mosaic, tones: NDArray[np.float32]) -> Raster:
    side = round(BROAD_M / CELL_M)
    seen = mosaic.seen.astype(np.float32)
    share = ndimage.uniform_filter(seen, side)
    scaled = tones / _BIN.astype(np.float32) * seen[..., None]
    means = ndimage.uniform_filter(scaled, (side, side, 1))
    squares = ndimage.uniform_filter((scaled**2).sum(axis=-1), side)
    spread = squares * share - (means**2).sum(axis=-1)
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
    alike = np.linalg.norm(along[:, :, None] - along[:, None], axis=-1) < 2.5
    nearness = open_ / (1 + ranges_m / 40)
    rare = 1 / (1 + mosaic.at(commonness, spots) / (0.1 * commonness.max() + 1e-9))
    support = (alike * nearness[:, None]).sum(axis=2) * open_ * (0.3 + rare)
    ahead = 1 + 0.5 * np.exp(-(np.minimum(turns, math.tau - turns) ** 2) / 0.1)
    line, cell = np.unravel_index((support * ahead[:, None]).argmax(), support.shape)
    return mosaic.at(tones, spots[line, alike[line, cell] & open_[line]])


def _tidied(mosaic: Mosaic, alike: Raster, walls: Raster) -> Roadway:
    sure = mosaic.seen | mosaic.solid
    if not sure.any():
        return Roadway(alike, sure)
    gaps, nearest = ndimage.distance_transform_edt(~sure, return_indices=True)
    known = gaps * CELL_M <= GUESSED_M
    guessed = (alike & ~walls)[tuple(nearest)] & known
    street = ndimage.gaussian_filter(guessed.astype(np.float32), 1.1) > 0.5
    island = SMALLEST_ISLAND_M2 / CELL_M**2
    street = _larger_than(~_larger_than(~street, island), island)
    return Roadway(street, known | street)
