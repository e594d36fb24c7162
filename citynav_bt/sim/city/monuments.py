"""Models of the landmarks that are buildings or ornaments. Each takes its main paint."""

import math

from citynav_bt.sim.city import paints as p
from citynav_bt.sim.city.shapes import (
    Paint,
    Shape,
    around,
    ball,
    beam,
    box,
    cone,
    cylinder,
    gable,
    hoop,
    join,
    lathe,
    mirrored,
    slab,
)


def _archway(width: float, height: float, paint: Paint) -> Shape:
    """Return a pointed door or window that faces along y."""
    half, spring = width / 2, height - width * 0.7
    outline = [(-half, 0), (half, 0), (half, spring), (half * 0.6, height - width * 0.25)]
    outline += [(0, height), (-half * 0.6, height - width * 0.25), (-half, spring)]
    return slab(outline, 0.3, paint)


def church(paint: Paint) -> Shape:
    cross = join(box(0.5, 0.5, 4, p.GOLD), around(box(2.4, 0.5, 0.5, p.GOLD).at(z=2.4), 4))
    steeple = join(
        box(5.5, 5.5, 17, paint),
        around(_archway(1.8, 3.8, p.BLACK).at(0, 2.75, 12), 4),
        around(_archway(2.4, 4.5, p.BROWN).at(0, 2.75), 4),
        cone(4.2, 10, p.SLATE, 4).at(z=17),
        cross.at(z=26.5),
    )
    windows = [_archway(1.6, 4.6, p.GLASS).at(x, 5, 2.2) for x in (-8, -4.5, -1, 2.5)]
    return join(
        join(box(16, 10, 8.5, paint), gable(16.4, 11, 5.5, p.SLATE).at(z=8.5)).at(-2.8),
        mirrored(join(*windows)),
        steeple.at(7.8),
    )


def castle(paint: Paint) -> Shape:
    slits = around(box(0.3, 0.6, 1.8, p.BLACK).at(2.5, 0, 10.5), 4)
    turret = join(cylinder(2.5, 15, paint), slits, cone(3.1, 6, p.BLUE.shaded(0.7)).at(z=15))
    merlons = [box(1, 0.8, 1.2, paint).at(x, 6.6, 9) for x in (-3.6, -1.8, 0, 1.8, 3.6)]
    side = join(turret.at(6.8, 6.8), _archway(3.4, 5.5, p.BLACK).at(0, 7), *merlons)
    return join(box(14, 14, 9, paint), around(side, 4), turret.scaled(1.3))


def pagoda(paint: Paint) -> Shape:
    storeys = []
    for i in range(5):
        side = 9 - 1.2 * i
        eaves = [(side * 0.6, 3), (side * 0.72 + 3, 3.3), (side * 0.72 + 1, 3.8), (side * 0.5, 5)]
        doors = around(box(0.2, side * 0.4, 2, p.GOLD).at(side / 2, 0, 0.6), 4)
        storey = join(box(side, side, 5, paint), doors, lathe(eaves, p.SLATE, sides=4))
        storeys.append(storey.at(z=4.8 * i))
    return join(*storeys, cone(0.7, 6, p.GOLD).at(z=24))


def pyramid(paint: Paint) -> Shape:
    courses = [(12.8 * (1 - i / 12), 16 * i / 12) for i in range(13)]
    return lathe(courses, paint, paint.shaded(0.92), sides=4)


def obelisk(paint: Paint) -> Shape:
    shaft = lathe([(2.5, 2.5), (1.6, 26), (0, 29)], paint, sides=4)
    return join(box(6.5, 6.5, 1, p.STONE), box(4.8, 4.8, 2.5, p.STONE), shaft)


def circus_tent(paint: Paint) -> Shape:
    canvas = [(11.5, 0), (11.5, 5), (12.2, 5), (7, 8), (3, 11.5), (0, 16)]
    return join(
        lathe(canvas, paint, p.WHITE, sides=28, gores=True),
        cylinder(0.15, 19.5, p.BLACK, 6),
        slab([(0, 17.3), (3.4, 18.4), (0, 19.5)], 0.1, p.YELLOW),
        around(_archway(3.5, 4.6, p.BLACK).at(0, 11.5), 2),
    )


def fountain(paint: Paint) -> Shape:
    arc = [(7.5 * t, 0.0, 11 + 11 * t - 21 * t * t) for t in (i / 7 for i in range(8))]
    jet = join(*(beam(arc[i], arc[i + 1], 0.3, p.SPRAY) for i in range(7)))
    stem = [(1.6, 0), (0.9, 3.5), (5, 5), (0.8, 5), (0.6, 7.5), (2.8, 8.6), (0.4, 8.6), (0.3, 11)]
    return join(
        hoop(10, 1.4, paint).at(z=0.7),
        cylinder(9.6, 1, p.POOL, 28),
        lathe(stem, paint),
        cylinder(4.5, 0.1, p.POOL).at(z=5),
        cone(0.6, 4.5, p.SPRAY).at(z=10.5),
        around(jet, 12),
    )


def statue(paint: Paint) -> Shape:
    robe = lathe([(2.4, 0), (1.9, 4), (1.5, 7.5), (2, 10), (0.6, 11), (0.5, 12)], paint, sides=10)
    figure = join(
        robe.scaled((0.8, 1, 1)),
        ball(1.15, paint).at(z=12.5),
        around(beam((0, 0, 13), (1.7, 0, 14.2), 0.22, paint), 7),
        beam((0, 1.6, 9.8), (0.3, 2.8, 15.5), 0.9, paint),
        ball(0.8, p.GOLD).at(0.3, 2.9, 16.3),
        beam((0, -1.7, 10), (0.4, -2.8, 7.4), 0.9, paint),
        beam((0.4, -2.8, 7.4), (1.5, -1.2, 7.8), 0.8, paint),
    )
    plinth = join(box(7, 7, 1.5, p.STONE), box(5, 5, 7, p.STONE), box(6, 6, 0.7, p.STONE).at(z=6.5))
    return join(plinth, figure.scaled(1.15).at(z=7.2))


def snowman(paint: Paint) -> Shape:
    coals = [(2.5, 1, 18.4), (2.5, -1, 18.4), (3.9, 0, 12.4), (4, 0, 10.6), (5.1, 0, 6.5)]
    face = join(
        *(ball(0.45, p.BLACK, 8).at(*coal) for coal in coals),
        cone(0.55, 2.8, p.ORANGE).tipped(math.pi / 2).at(2.6, 0, 17.4),
    )
    return join(
        *(ball(r, paint, 24).at(z=z) for r, z in ((5.4, 4.6), (4, 11.6), (2.9, 17.4))),
        around(face, 2),
        hoop(2.5, 1.1, p.RED).at(z=15.1),
        join(cylinder(3, 0.4, p.BLACK), cylinder(1.9, 3.4, p.BLACK)).at(z=19.6),
        mirrored(beam((0, 3.5, 12.5), (0, 8, 15.5), 0.45, p.BROWN)),
    )


def christmas_tree(paint: Paint) -> Shape:
    parts = [cylinder(1, 3, p.BROWN)]
    for tier in range(6):
        radius, z = 7.5 - 1.1 * tier, 2.5 + 3.3 * tier
        parts.append(cone(radius, 6.5 - 0.3 * tier, paint).at(z=z))
        for k, colour in enumerate((p.RED, p.GOLD, p.WHITE)):
            bauble = ball(0.55, colour, 8).at(radius * 0.9, 0, z + 0.9)
            parts.append(around(bauble, 4).turned(tier + k * math.tau / 12))
    ray = cone(0.6, 2, p.YELLOW, 4)
    return join(*parts, *(ray.tipped(math.tau * i / 5).at(z=25) for i in range(5)))


def palm_tree(paint: Paint) -> Shape:
    spine = [(0.004 * z * z, 0.0, float(z)) for z in range(0, 25, 4)]
    trunk = [beam(spine[i], spine[i + 1], 1.3 - 0.08 * i, p.BROWN) for i in range(6)]
    leaflets = []
    for i in range(1, 13):
        x, z = 0.65 * i, 0.7 * i - 0.07 * i * i
        reach = 1.5 * math.sin(i / 4.2) + 0.2
        leaflets.append(beam((x - 0.6, 0, z), (x + 0.4, reach, z - reach * 0.7), 0.36, paint))
    frond = mirrored(join(*leaflets))
    crown = join(around(frond.tipped(0.25), 7), around(frond.tipped(-0.45), 5))
    return join(*trunk, crown.at(*spine[-1]))


def barn(paint: Paint) -> Shape:
    end = [(-6.5, 0), (6.5, 0), (6.5, 7), (4.2, 11.5), (0, 13.7), (-4.2, 11.5), (-6.5, 7)]
    slopes = [
        [(7, 6.5), (4.4, 11.9), (4.2, 11.4)],
        [(4.4, 11.9), (0, 14.2), (0, 13.6), (4.2, 11.4)],
    ]
    frame = [(-3, 0), (-3, 5.5), (3, 5.5), (3, 0), (-3, 5.5), (-3, 0), (3, 5.5)]
    bars = [
        beam((frame[i][0], 9.1, frame[i][1]), (frame[i + 1][0], 9.1, frame[i + 1][1]), 0.4, p.WHITE)
        for i in range(6)
    ]
    windows = [box(0.3, 1.8, 1.8, p.WHITE).at(6.5, y, 3) for y in (-5.5, 0, 5.5)]
    loft = box(2.2, 0.3, 2.2, p.WHITE).at(0, 9, 8)
    half = join(*(slab(slope, 19, p.SLATE) for slope in slopes), *bars, *windows, loft)
    return join(slab(end, 18, paint), around(half, 2))
