"""Models of vehicles, with their noses along x. Each takes its main paint."""

import math

from citynav_bt.sim.city import paints as p
from citynav_bt.sim.city.shapes import (
    Paint,
    Shape,
    around,
    ball,
    beam,
    box,
    cylinder,
    join,
    lathe,
    mirrored,
    patch,
    slab,
)

QUARTER = math.pi / 2


def _wheels(radius: float, half_track: float, *axles: float) -> Shape:
    wheel = cylinder(radius, radius * 0.7, p.BLACK, 8).rolled(-QUARTER)
    return mirrored(join(*(wheel.at(x, half_track, radius) for x in axles)))


def car(paint: Paint) -> Shape:
    body = slab([(-2.2, 0.3), (2.2, 0.3), (2.15, 0.8), (1.1, 1), (-2.15, 1)], 1.8, paint)
    cabin = slab([(-1.7, 1), (1.1, 1), (0.4, 1.5), (-1.2, 1.5)], 1.6, p.GLASS)
    roof = box(1.7, 1.6, 0.06, paint).at(-0.4, 0, 1.5)
    return join(body, cabin, roof, _wheels(0.36, 0.95, -1.35, 1.35))


def lorry(paint: Paint) -> Shape:
    cab = join(box(2.4, 2.5, 2.6, paint), box(1.4, 2.56, 0.9, p.GLASS).at(0.55, 0, 1.4))
    return join(
        cab.at(4.8, 0, 0.6),
        box(9.2, 2.6, 3, paint).at(-1.4, 0, 1.1),
        box(11, 2, 0.5, p.BLACK).at(z=0.6),
        _wheels(0.55, 1.32, -4.6, -3.3, 2, 4.8),
    )


def bus(paint: Paint) -> Shape:
    """Return a double-decker, larger than life so that it shows from a street away."""
    decks = (1.6, 3.1)
    panes = [box(1.15, 2.66, 0.85, p.GLASS).at(x * 1.4, 0, z) for x in range(-3, 4) for z in decks]
    screens = [box(10.56, 2.2, 0.9, p.GLASS).at(z=z) for z in decks]
    body = box(10.5, 2.6, 3.9, paint).at(z=0.4)
    return join(body, *panes, *screens, _wheels(0.58, 1.38, -3.2, 3.4)).scaled(2)


def airplane(paint: Paint) -> Shape:
    hull = [(0, -12.3), (0.7, -11), (1.6, -6), (1.6, 8), (1.2, 10.4), (0.6, 11.8), (0, 12.3)]
    wing = patch([(3.5, 0), (-3, 12), (-4.6, 12), (-2, 0)], 0, p.STEEL)
    side = join(
        wing.rolled(-0.12).at(z=-0.7),
        patch([(-8.5, 0), (-11, 4.6), (-12, 4.6), (-11.4, 0)], 0.4, paint),
        cylinder(0.85, 3, paint).tipped(QUARTER).at(0, 4.4, -1.3),
        *(box(0.5, 0.2, 0.5, p.GLASS).at(x, 1.5, 0.2) for x in range(-5, 9)),
        box(14, 0.2, 0.4, paint).at(1, 1.52, -0.5),
    )
    plane = join(
        lathe(hull, p.WHITE).tipped(QUARTER),
        mirrored(side),
        slab([(-7, 1), (-11.3, 0.4), (-12.4, 6.2), (-10.8, 6.2)], 0.35, paint),
        box(1, 1.8, 0.5, p.GLASS).at(10.2, 0, 0.6),
    )
    return join(plane.tipped(-0.15).at(z=10), lathe([(1.2, 0), (0.5, 9)], p.GREY))


def helicopter(paint: Paint) -> Shape:
    skid = join(
        beam((-2.5, 2, 0.2), (5, 2, 0.2), 0.3, p.BLACK),
        *(beam((x, 2, 0.2), (x, 1.2, 2), 0.25, p.BLACK) for x in (-1, 3)),
    )
    craft = join(
        ball(2.2, paint).scaled((2, 1, 1)).at(1, 0, 3.4),
        ball(1.8, p.GLASS).scaled((1.4, 1.05, 0.9)).at(3.2, 0, 3.9),
        lathe([(1.1, 0), (0.35, 9)], paint).tipped(-QUARTER).at(-2, 0, 3.9),
        slab([(-10, 3.9), (-11, 3), (-12, 7), (-11.3, 7)], 0.3, paint),
        cylinder(0.35, 1.6, p.BLACK).at(0.8, 0, 5.3),
        around(box(9.5, 0.8, 0.25, p.BLACK).at(4.75), 4).turned(0.6).at(0.8, 0, 6.8),
        mirrored(skid),
    )
    return join(cylinder(2, 5, p.GREY), cylinder(7, 0.5, p.SLATE, 24).at(z=5), craft.at(z=5.5))


def sailboat(paint: Paint) -> Shape:
    hull = lathe([(0, 0), (8, 0), (10.5, 2.6)], paint).scaled((1, 0.28, 1))
    deck = cylinder(10.3, 0.1, p.SANDSTONE, 20).scaled((1, 0.28, 1)).at(z=2.4)
    return join(
        hull,
        deck,
        box(5, 2.6, 1.2, p.WHITE).at(-2, 0, 2.5),
        cylinder(0.25, 25, p.BROWN, 6).at(1),
        slab([(-0.4, 4.8), (-0.4, 24.5), (-10, 5)], 0.1, p.WHITE).turned(0.35).at(1),
        slab([(0.5, 4), (9, 3.6), (0.4, 22)], 0.1, p.WHITE).turned(-0.2).at(1),
    )
