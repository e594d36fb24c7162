"""Everything between the buildings: the ground, the roads and their signals. Here z is up.

Flat things lie in thin layers just under z = 0, so that a ray tells them apart. A bridge is its
road, laid over the water.
"""

import math
from itertools import cycle

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from citynav_bt.osm import Cover, Extract, Streets
from citynav_bt.sim.city import paints as p
from citynav_bt.sim.city.scenery import HORIZON_M
from citynav_bt.sim.city.shapes import Paint, Shape, box, join, patch, quads

Array = NDArray[np.float64]

LAYER_M = 0.005
MOST_AREA_LAYERS = 12
MARKINGS_M, ROADS_M, PAVEMENTS_M = -LAYER_M, -2 * LAYER_M, -3 * LAYER_M
BEDROCK_M = PAVEMENTS_M - (MOST_AREA_LAYERS + 1) * LAYER_M
PAVEMENT_M = 2.5
DASH_M, DASH_EVERY_M = 3.0, 9.0
MARKED_FROM_M = 6.4  # a narrower road has no centre line
POLE_M = 3.2
LAMP_M = 0.5
# From the lowest up. They are brighter than any paint, so that they glow in the shade too.
LAMPS = (Paint(30, 330, 130, 0), Paint(360, 240, 20, 0), Paint(360, 40, 30, 0))
LIT_IN_TURN = (2, 0, 2, 0, 2, 0, 1)
LAND = Paint(160, 158, 146, 0.07)
COVERS: dict[Cover, Paint] = {
    "grass": p.GRASS,
    "wood": p.LEAF,
    "water": p.RIVER,
    "sand": p.SANDSTONE,
    "pitch": Paint(86, 150, 104),
    "paving": p.PAVING,
    "parking": p.ASPHALT.shaded(1.35),
}


def level(
    outlines: NDArray[np.object_], heights: Array, paints: Array
) -> tuple[Shape, NDArray[np.intp]]:
    """Return polygons laid flat, and the polygon that each triangle belongs to."""
    tiled = shapely.constrained_delaunay_triangles(outlines)
    triangles, owners = shapely.get_parts(tiled, return_index=True)
    corners = np.empty((len(triangles), 3, 3))
    corners[..., :2] = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]
    corners[..., 2] = heights[owners, None]
    return Shape(corners, paints.reshape(-1, 4)[owners]), owners


def ground(extract: Extract) -> Shape:
    """Return bare land to the horizon, and each area one layer above those that it lies on."""
    outlines = np.array([area.outline for area in extract.areas], dtype=object)
    layers = np.ones(len(outlines))
    index = shapely.STRtree(outlines)
    for upper, outline in enumerate(outlines):
        under = [layers[each] for each in index.query(outline, "intersects") if each < upper]
        layers[upper] = min(max(under, default=0) + 1, MOST_AREA_LAYERS)
    paints = np.array([COVERS[area.cover] for area in extract.areas])
    areas, _ = level(outlines, BEDROCK_M + layers * LAYER_M, paints)
    horizon = shapely.box(*extract.bounds.widened(HORIZON_M))
    return join(patch(horizon.exterior.coords[:4], BEDROCK_M, LAND), areas)


def roads(streets: Streets) -> Shape:
    lines, half_m = streets.nodes[streets.links], streets.widths_m / 2
    driven = np.array(streets.kinds) != "pedestrian"
    return join(
        _strips(lines, half_m + PAVEMENT_M, PAVEMENTS_M, p.PAVING),
        _strips(lines[driven], half_m[driven], ROADS_M, p.ASPHALT),
        _dashes(lines[driven & (streets.widths_m >= MARKED_FROM_M)]),
    )


def signals(streets: Streets) -> list[Shape]:
    """Return lights on poles, on up to two sides of each signal, and off every carriageway."""
    shapes = cycle([_signal(lit) for lit in LIT_IN_TURN])
    angles = np.arange(16) * math.tau / 16
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    lines = shapely.linestrings(streets.nodes[streets.links])
    carriageways = shapely.STRtree(shapely.buffer(lines, streets.widths_m / 2 + 0.5, quad_segs=2))
    poles = []
    for node in streets.nodes[streets.signals]:
        for reach_m in (3, 5, 7, 9, 12, 16):
            spots = node + ring * reach_m
            taken = carriageways.query(shapely.points(spots), "within")[0]
            if len(free := np.delete(spots, taken, axis=0)):
                poles += [next(shapes).at(*free[at]) for at in sorted({0, len(free) // 2})]
                break
    return poles


def _signal(lit: int) -> Shape:
    """Return a pole with three lamps that show on every side, of which one is lit."""
    paints = [paint if row == lit else paint.shaded(0.15) for row, paint in enumerate(LAMPS)]
    lamps = [
        box(LAMP_M + 0.1, LAMP_M + 0.1, LAMP_M, paint).at(z=POLE_M + 0.1 + 0.6 * row)
        for row, paint in enumerate(paints)
    ]
    head = box(LAMP_M, LAMP_M, 1.9, p.BLACK).at(z=POLE_M)
    return join(box(0.2, 0.2, POLE_M, p.SLATE), head, *lamps)


def _strips(lines: Array, half_m: Array, z: float, paint: Paint) -> Shape:
    """Return a strip along each line. Its pointed ends fill the gaps at bends and junctions."""
    along = _directions(lines) * half_m[:, None]
    right = along[:, ::-1] * (-1, 1)
    start, end = lines[:, 0], lines[:, 1]
    halves = [[start - along, start + side, end + side, end + along] for side in (right, -right)]
    return _flat(np.transpose(halves, (2, 0, 1, 3)), z, paint)


def _dashes(lines: Array) -> Shape:
    lengths_m = np.linalg.norm(lines[:, 1] - lines[:, 0], axis=1)
    counts = np.rint(lengths_m / DASH_EVERY_M).astype(int)
    owners = np.repeat(np.arange(len(lines)), counts)
    numbers = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
    along = _directions(lines)[owners]
    middles = (
        lines[owners, 0] + along * ((numbers + 0.5) / counts[owners] * lengths_m[owners])[:, None]
    )
    ahead, right = along * DASH_M / 2, along[:, ::-1] * (-0.08, 0.08)
    offsets = np.stack([-ahead - right, ahead - right, ahead + right, -ahead + right], axis=1)
    return _flat(middles[:, None] + offsets, MARKINGS_M, p.WHITE)


def _directions(lines: Array) -> Array:
    spans = lines[:, 1] - lines[:, 0]
    return np.asarray(spans / np.linalg.norm(spans, axis=1, keepdims=True).clip(1e-9))


def _flat(corners: ArrayLike, z: float, paint: Paint) -> Shape:
    flat = np.reshape(corners, (-1, 2))
    return quads(np.column_stack([flat, np.full(len(flat), z)]), paint)
