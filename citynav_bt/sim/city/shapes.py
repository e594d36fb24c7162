"""Painted triangles, and the solids that everything in the city is made of. Here z is up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from citynav_bt.geometry import Position

Outline = Sequence[tuple[float, float]]


class Paint(NamedTuple):
    """A colour from 0 to 255, and how mottled it is from 0 to 1."""

    red: float
    green: float
    blue: float
    grain: float = 0.04

    def shaded(self, factor: float) -> "Paint":
        return Paint(self.red * factor, self.green * factor, self.blue * factor, self.grain)


@dataclass(frozen=True, eq=False)
class Shape:
    """Triangles, which look the same from both sides."""

    corners: NDArray[np.float64]  # (n, 3 corners, 3)
    paints: NDArray[np.float64]  # (n, 4)

    @property
    def radius_m(self) -> float:
        """How far it reaches from the z axis."""
        return float(np.hypot(self.corners[..., 0], self.corners[..., 1]).max())

    @property
    def height_m(self) -> float:
        return float(self.corners[..., 2].max())

    def at(self, x: float = 0, y: float = 0, z: float = 0) -> "Shape":
        return Shape(self.corners + np.array([x, y, z]), self.paints)

    def scaled(self, factor: float | Position) -> "Shape":
        return Shape(self.corners * np.array(factor), self.paints)

    def turned(self, angle: float) -> "Shape":
        """Return it turned about z, from x towards y."""
        return self._rotated(0, 1, angle)

    def tipped(self, angle: float) -> "Shape":
        """Return it turned about y, from z towards x."""
        return self._rotated(2, 0, angle)

    def rolled(self, angle: float) -> "Shape":
        """Return it turned about x, from z towards y."""
        return self._rotated(2, 1, angle)

    def _rotated(self, axis: int, towards: int, angle: float) -> "Shape":
        matrix = np.eye(3)
        matrix[axis, axis] = matrix[towards, towards] = math.cos(angle)
        matrix[axis, towards] = math.sin(angle)
        matrix[towards, axis] = -math.sin(angle)
        rotated = self.corners.reshape(-1, 3) @ matrix
        return Shape(rotated.reshape(-1, 3, 3), self.paints)


def join(*shapes: Shape) -> Shape:
    return Shape(
        np.concatenate([shape.corners for shape in shapes]),
        np.concatenate([shape.paints for shape in shapes]),
    )


def around(shape: Shape, count: int) -> Shape:
    """Return copies of a shape, spread evenly round the z axis."""
    return join(*(shape.turned(math.tau * i / count) for i in range(count)))


def mirrored(shape: Shape) -> Shape:
    """Return a shape with its mirror image across y = 0."""
    return join(shape, shape.scaled((1, -1, 1)))


def quads(corners: ArrayLike, paint: ArrayLike) -> Shape:
    """Return four-cornered faces, with one paint for all or one for each."""
    faces = np.asarray(corners, dtype=np.float64).reshape(-1, 4, 3)
    paints = np.empty((len(faces), 2, 4))
    paints[:] = np.asarray(paint).reshape(-1, 1, 4)
    return Shape(faces[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 3), paints.reshape(-1, 4))


def patch(outline: ArrayLike, z: float, paint: Paint) -> Shape:
    """Return a level convex polygon."""
    flat = np.asarray(outline, dtype=np.float64)
    points = np.column_stack([flat, np.full(len(flat), z)])
    fan = [(0, i, i + 1) for i in range(1, len(points) - 1)]
    return Shape(points[np.array(fan)], np.tile(paint, (len(fan), 1)))


_CUBE_CORNERS = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (0, 1)])
_CUBE = _CUBE_CORNERS[
    np.array([(0, 1, 3, 2), (4, 5, 7, 6), (0, 1, 5, 4), (2, 3, 7, 6), (0, 2, 6, 4), (1, 3, 7, 5)])
]


def box(length: float, width: float, height: float, paint: Paint) -> Shape:
    """Return a box that stands on the origin, with its length along x."""
    return quads(_CUBE * (length, width, height), paint)


def beam(start: Position, end: Position, width: float, paint: Paint) -> Shape:
    """Return a square bar between two points."""
    x, y, z = (b - a for a, b in zip(start, end, strict=True))
    bar = box(width, width, math.hypot(x, y, z), paint)
    return bar.tipped(math.atan2(math.hypot(x, y), z)).turned(math.atan2(y, x)).at(*start)


def lathe(profile: Outline, *paints: Paint, sides: int = 20, gores: bool = False) -> Shape:
    """Return a profile of (radius, z) spun round z. Paints take turns by band, or by gore."""
    radii, heights = np.array(profile, dtype=np.float64).T[:, :, None]
    angles = (np.arange(sides + 1) + 0.5) * math.tau / sides
    rings = np.stack(
        np.broadcast_arrays(radii * np.cos(angles), radii * np.sin(angles), heights), axis=-1
    )
    faces = np.stack([rings[:-1, :-1], rings[:-1, 1:], rings[1:, 1:], rings[1:, :-1]], axis=2)
    band, gore = np.indices(faces.shape[:2])
    return quads(faces, np.array(paints)[(gore if gores else band) % len(paints)])


def cylinder(radius: float, height: float, paint: Paint, sides: int = 16) -> Shape:
    return lathe([(0, 0), (radius, 0), (radius, height), (0, height)], paint, sides=sides)


def cone(radius: float, height: float, paint: Paint, sides: int = 16) -> Shape:
    return lathe([(0, 0), (radius, 0), (0, height)], paint, sides=sides)


def ball(radius: float, paint: Paint, sides: int = 16) -> Shape:
    """Return a sphere centred on the origin."""
    angles = np.linspace(0, math.pi, sides // 2 + 1)
    profile = [(radius * math.sin(angle), -radius * math.cos(angle)) for angle in angles]
    return lathe(profile, paint, sides=sides)


def slab(outline: Outline, thickness: float, paint: Paint) -> Shape:
    """Return an upright convex polygon of (x, z), with its thickness along y."""
    face = patch(outline, thickness / 2, paint).rolled(-math.pi / 2)
    half = thickness / 2
    rim = [
        [(x0, -half, z0), (x1, -half, z1), (x1, half, z1), (x0, half, z0)]
        for (x0, z0), (x1, z1) in zip(outline, [*outline[1:], outline[0]], strict=True)
    ]
    return join(mirrored(face), quads(rim, paint))


def gable(length: float, width: float, height: float, paint: Paint) -> Shape:
    """Return a pitched roof whose ridge runs along x."""
    return slab([(-width / 2, 0), (width / 2, 0), (0, height)], length, paint).turned(math.pi / 2)


def hoop(radius: float, width: float, paint: Paint) -> Shape:
    """Return a level ring centred on the origin."""
    inner, outer, half = radius - width / 2, radius + width / 2, width / 2
    profile = [(inner, -half), (outer, -half), (outer, half), (inner, half), (inner, -half)]
    return lathe(profile, paint, sides=28)


def lattice(base: float, top: float, height: float, bays: int, *paints: Paint) -> Shape:
    """Return a braced square mast, between two half widths. Paints take turns by bay."""
    bars = []
    levels = np.linspace((base, 0), (top, height), bays + 1)
    for bay in range(bays):
        (a, low), (b, high) = levels[bay : bay + 2]
        paint = paints[bay % len(paints)]
        bars += [
            beam((a, a, low), (b, b, high), 0.5, paint),
            beam((a, a, low), (b, -b, high), 0.28, paint),
            beam((a, -a, low), (b, b, high), 0.28, paint),
            beam((b, b, high), (b, -b, high), 0.28, paint),
        ]
    return around(join(*bars), 4)
