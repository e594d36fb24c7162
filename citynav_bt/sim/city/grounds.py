"""Models of the wide, flat things that fill a block. Each lies within a given length and width."""

import math
from collections.abc import Callable

import numpy as np

from citynav_bt.sim.city import paints as p
from citynav_bt.sim.city.shapes import Paint, Shape, beam, box, hoop, join, patch

LAYER_M = 0.015  # flat things lie this far above one another, so that a ray tells them apart
SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


def pond(length: float, width: float) -> Shape:
    angles = np.arange(28) * math.tau / 28
    wobble = 0.93 + 0.07 * np.sin(3 * angles + length)
    rim = np.column_stack([length * np.cos(angles), width * np.sin(angles)]) * wobble[:, None] / 2
    bank, water = Paint(138, 124, 92, 0.15), Paint(52, 112, 150, 0.1)
    return join(patch(rim, 3 * LAYER_M, bank), patch(rim * 0.93, 4 * LAYER_M, water))


def swimming_pool(length: float, width: float) -> Shape:
    length, width = min(length, 54), min(width, 29)
    lanes = [
        _sheet(length - 8, 0.35, 4, p.BLUE.shaded(0.7)).at(y=y)
        for y in np.linspace(4 - width / 2, width / 2 - 4, 6)
    ]
    return join(_sheet(length, width, 2, p.WHITE), _sheet(length - 4, width - 4, 3, p.POOL), *lanes)


def football_pitch(length: float, width: float) -> Shape:
    width = min(width, 0.68 * length)
    turf = Paint(62, 150, 64, 0.06)
    stripes = [
        _sheet(length / 10, width, 2, turf.shaded(1 + 0.14 * (i % 2))).at((i - 4.5) * length / 10)
        for i in range(10)
    ]
    goal = join(
        *(beam((0, y, 0), (0, y, 2.4), 0.3, p.WHITE) for y in (-3.6, 3.6)),
        beam((0, -3.6, 2.4), (0, 3.6, 2.4), 0.3, p.WHITE),
    )
    half = join(
        _lines(length / 2 - 1, width - 2).at(length / 4 - 0.5),
        _lines(length * 0.15, width * 0.5).at(length * 0.425 - 1),
        goal.at(length / 2 - 1),
    )
    circle = hoop(width * 0.14, 0.5, p.WHITE).scaled((1, 1, 0.01)).at(z=4 * LAYER_M)
    return join(*stripes, half, half.turned(math.pi), circle)


def tennis_court(length: float, width: float) -> Shape:
    length, width = min(length, 44), min(width, 24)
    half = join(
        _lines(length * 0.38, width * 0.7).at(length * 0.19),
        *(_lines(length * 0.2, width * 0.27).at(length * 0.1, y * width) for y in (-0.135, 0.135)),
    )
    net = box(0.15, width * 0.76, 1.1, p.BLACK)
    return join(_sheet(length, width, 2, Paint(198, 98, 58)), half, half.turned(math.pi), net)


def _sheet(length: float, width: float, layer: int, paint: Paint) -> Shape:
    return patch(SQUARE * (length / 2, width / 2), layer * LAYER_M, paint)


def _lines(length: float, width: float) -> Shape:
    """Return a rectangle, painted in white lines."""
    sides = [_sheet(length, 0.5, 3, p.WHITE).at(y=side * width / 2) for side in (-1, 1)]
    ends = [_sheet(0.5, width, 3, p.WHITE).at(side * length / 2) for side in (-1, 1)]
    return join(*sides, *ends)


MODELS: dict[str, Callable[[float, float], Shape]] = {
    "pond": pond,
    "swimming pool": swimming_pool,
    "football pitch": football_pitch,
    "tennis court": tennis_court,
}
