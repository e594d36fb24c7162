"""Which of the ground is street. Its look is learned from the street that the drone started in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from scipy.spatial.distance import cdist

from citynav_bt.geometry import Pose
from citynav_bt.perception.ground import CELL_M, Floats, Mosaic, Raster
from citynav_bt.perception.palette import BIN, Choice, Palette, Tones
from citynav_bt.perception.rasters import (
    Values,
    blurred,
    gaps_to_m,
    holes_in,
    larger_than,
    mean_round,
    most_round,
    near,
    sunken,
)
from citynav_bt.perception.strands import as_pairs

SEED_M = 90.0  # how far the start's street is taken to run straight
BROAD_M = 24.0  # ground of one colour over such a square is a field or a yard
CORRIDOR_M = 45.0  # a shorter gap between walls is a yard
NARROWEST_M, WIDEST_M = 8.0, 32.0  # of a corridor
WALLED = 0.37  # the least cells of corridors' middles for each of wall
GUESSED_M = 4.5  # unseen ground this near to seen ground is taken to be like it
UNDERFOOT_M = 10.0  # and so is that round the start, which a level camera cannot see
SMALLEST_ISLAND_M2 = 90.0  # a smaller hole in a street is a car, a tree or a marking
SMALLEST_KERBED_M2 = 35.0  # unless it is bare ground, as between a slip road and a corner
LANE_CONTRAST = 4  # bins of brightness, or a quarter
SMALLEST_LANE_M2 = 135.0
BEYOND_DOUBT = 12.0  # the odds of a colour that is street wherever it lies
VERGE_M = (2.0, 5.0)  # from the street's edge

_ISLAND_CELLS = SMALLEST_ISLAND_M2 / CELL_M**2
# What sun or shade may do to a colour. Shade is darker, and as blue or bluer.
_LIGHTS = (
    np.array(
        [
            (brighter, brighter * tint, -brighter * 1.2 * tint)
            for brighter in np.linspace(-0.6, 0.6, 11)
            for tint in (0, 0.12, 0.3)
        ],
        dtype=np.float32,
    ).T
    / BIN
)


@dataclass(frozen=True, eq=False)
class Roadway:
    """The street's cells, on a mosaic's grid."""

    street: Raster
    known: Raster  # seen to be street or not, or so near to what was seen as to be guessed


def find_roadway(mosaic: Mosaic, start: Pose) -> Roadway:
    """Return the ground that looks like the start's street, in sun or in shade.

    Lanes, and the middles of corridors between walls, speak for a colour. Fields, yards and the
    feet of walls speak against it, except in a corridor. What flanks the street, such as its
    pavement, speaks against it everywhere. A sunlit street may match a shaded yard, so a colour
    that is in doubt counts only along lanes.
    """
    if not mosaic.seen.any():
        return _tidied(mosaic, mosaic.seen, mosaic.tall, start)
    palette, walls = Palette(mosaic), _walls(mosaic)
    by_walls, broad = palette.tones_of(near(walls, CELL_M)), _broad(mosaic, palette)
    other = palette.density(by_walls) + palette.density(broad)
    seed = _seed(mosaic, palette, other, start)
    own = palette.density(seed)
    relit = palette.density((seed[:, None] + _LIGHTS[..., None]).reshape(3, -1))
    is_own = own > 0.05 * own.max()
    lanes = _lanes(mosaic, palette, is_own, relit > 0.1 * relit.max())
    middles, corridors = _corridors(mosaic, walls)

    lead = own + relit - 0.02 * relit.max()
    lead += 0.6 * palette.density(palette.tones_of(lanes))
    lead += 0.4 * palette.density(palette.tones_of(middles))
    against = 0.4 * other
    is_plain = is_own | (lead > 1.5 * against + 0.1 * relit.max())
    lead -= 0.4 * palette.density(palette.tones_of(_verges(palette.cells_of(is_plain))))
    alike = palette.cells_of(lead > against)
    if lanes.any():
        alike &= near(lanes, 2 * CELL_M) | palette.cells_of(lead > BEYOND_DOUBT * against)
    return _tidied(mosaic, alike | (corridors & palette.cells_of(lead > 0)), walls, start)


def with_lines(
    mosaic: Mosaic, roadway: Roadway, lines: Sequence[tuple[Floats, float]]
) -> tuple[Mosaic, Roadway]:
    """Add streets that are given by their centre lines and widths, on a grid that holds them.

    They count only on ground that has not been seen. A line may be misplaced, or cut a corner into
    its junction, and would then join streets that are seen to be apart.
    """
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
        np.pad(mosaic.colours, ((0, 0), *added)),
        np.pad(mosaic.seen, added),
        np.pad(mosaic.tall, added),
        np.pad(mosaic.heights_z, added),
    )
    middle = np.zeros_like(wider.seen)
    middle[tuple((cells + added[:, 0]).T)] = True
    own = np.pad(roadway.street, added)
    given = near(middle, max(half_m - CELL_M / 2, CELL_M)) & ~near(wider.seen & ~own, CELL_M)
    street = own | larger_than(given & ~wider.seen, _ISLAND_CELLS)
    # Seams are closed, but not the islands that were there before.
    street |= holes_in(street, _ISLAND_CELLS) & ~holes_in(own, _ISLAND_CELLS)
    return wider, Roadway(street, np.pad(roadway.known, added) | street)


def _lanes(mosaic: Mosaic, palette: Palette, is_own: Choice, is_relit: Choice) -> Raster:
    """Return the insides of long strips that are darker than both their sides, in any light.

    They have a colour that the start's street could have. Where that is paler than its sides, so
    are they.
    """
    brightness, own = palette.brightness(), palette.cells_of(is_own)
    darkness = (brightness.max() + 1 - brightness) * mosaic.seen
    side = 1 + round(BROAD_M / CELL_M)
    darker, paler = (sunken(each, side) >= LANE_CONTRAST for each in (brightness, darkness))
    strips = max(darker, paler, key=lambda cells: np.count_nonzero(cells & own))
    strips &= palette.cells_of(is_relit)
    insides = strips & ~near(mosaic.seen & ~strips, CELL_M)
    return larger_than(insides, SMALLEST_LANE_M2 / CELL_M**2, connectivity=8)


def _verges(plainly_street: Raster) -> Raster:
    return near(plainly_street, VERGE_M[1]) & ~near(plainly_street, VERGE_M[0])


def _corridors(mosaic: Mosaic, walls: Raster) -> tuple[Raster, Raster]:
    """Return the middle lines of long corridors between walls, and the ground along those.

    Where most walls face no corridor, buildings stand apart, and the gaps between are not streets.
    """
    gaps_m = gaps_to_m(walls)
    ridge = mean_round(gaps_m, 3) < gaps_m - 0.15 * CELL_M
    middle = mosaic.seen & ridge & (gaps_m > NARROWEST_M / 2) & (gaps_m < WIDEST_M / 2)
    middle = larger_than(middle, CORRIDOR_M / CELL_M, connectivity=8)
    in_reach = most_round(mosaic.seen.view(np.uint8), round(WIDEST_M / CELL_M)) > 0
    if middle.sum() <= WALLED * (walls & in_reach).sum():
        return np.zeros_like(middle), np.zeros_like(middle)
    off_middle_m = gaps_to_m(middle)
    usual_m = np.median(gaps_m[middle])
    widest_m = most_round(gaps_m * mosaic.seen, 1 + 2 * round(usual_m / CELL_M))
    core = (gaps_m > 0.55 * usual_m) & (off_middle_m < 0.4 * usual_m) & (widest_m < 1.55 * usual_m)
    return middle, larger_than(mosaic.seen & core, 3 * CORRIDOR_M / CELL_M)


def _walls(mosaic: Mosaic) -> Raster:
    """A pole or a tree may stand in the street, and ground is seen all round those."""
    hides = mean_round(~mosaic.seen, 5) > 0.25
    return np.asarray(mosaic.tall & hides)


def _broad(mosaic: Mosaic, palette: Palette) -> Tones:
    """Return the tones of one in four of the cells that lie in a wide stretch of one colour."""
    some, side = np.s_[::2, ::2], round(BROAD_M / CELL_M / 2)
    seen = mosaic.seen[some]
    tones = palette.tones_at(some) * seen
    share = mean_round(seen, side)
    spread = mean_round((tones**2).sum(axis=0), side) * share
    for tone in tones:
        spread -= mean_round(tone, side) ** 2
    is_broad = seen & (share > 0.8) & (spread < 4 * share**2)
    return tones.reshape(3, -1).compress(is_broad.ravel(), axis=1)


def _seed(mosaic: Mosaic, palette: Palette, commonness: Values, start: Pose) -> Tones:
    """Return the tones along the line from the start that is most like a street's middle.

    It is open for a long way, and of one colour, which fields and the feet of walls do not have.
    """
    turns = np.radians(np.arange(0, 360, 3))
    ranges_m = np.arange(0, SEED_M, CELL_M)
    offsets = np.exp(1j * (start.yaw + turns))[:, None] * ranges_m
    cells = mosaic.cells(as_pairs(complex(start.x, start.y) + offsets))
    is_open = mosaic.seen[cells] & (mosaic.solid[cells].cumsum(axis=1) < 2)
    tones = palette.tones_at(cells)
    nearness = is_open / (1 + ranges_m / 40)
    rare = 1 / (1 + palette.values_at(commonness, cells) / (0.1 * commonness.max() + 1e-9))
    ahead = 1 + 0.5 * np.exp(-(np.minimum(turns, math.tau - turns) ** 2) / 0.1)
    worths = is_open * (0.3 + rare) * ahead[:, None]

    best, seed = 0.0, tones[:, 0, :0]
    at_most = nearness.sum(axis=1) * worths.max(axis=1)
    for line in np.argsort(-at_most, kind="stable"):
        if at_most[line] <= best:
            break
        alike = cdist(tones[:, line].T, tones[:, line].T) < 2.5
        supports = (alike @ nearness[line]) * worths[line]
        if supports.max() > best:
            best, seed = supports.max(), tones[:, line, alike[supports.argmax()] & is_open[line]]
    return seed


def _tidied(mosaic: Mosaic, alike: Raster, walls: Raster, start: Pose) -> Roadway:
    sure = mosaic.seen | mosaic.solid
    if not sure.any():
        return Roadway(alike, sure)
    known = near(sure, GUESSED_M)
    row, column = mosaic.cells(np.array(start.position[:2]))
    cv2.circle(known.view(np.uint8), (int(column), int(row)), int(UNDERFOOT_M / CELL_M), 1, -1)
    alike = alike & ~walls
    votes = 2 * alike.view(np.int8) - sure.view(np.int8)
    nearest_is_alike = blurred(votes, 1.0, (15, 15)) > 0  # so steep a blur lets the nearest decide
    guessed = alike | (known & ~sure & nearest_is_alike)
    street = blurred(guessed, 1.1, (9, 9)) > 0.5
    holes = holes_in(street, _ISLAND_CELLS)
    islands = larger_than(holes & mosaic.seen, SMALLEST_KERBED_M2 / CELL_M**2)
    street = larger_than(street | (holes & ~islands), _ISLAND_CELLS)
    return Roadway(street, known | street)
