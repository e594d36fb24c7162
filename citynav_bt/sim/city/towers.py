"""Models of the tall landmarks. Each stands on the origin and takes its main paint."""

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
    hoop,
    join,
    lathe,
    lattice,
    mirrored,
    slab,
)

QUARTER = math.pi / 2


def water_tower(paint: Paint) -> Shape:
    tank = [(0, 17.5), (4, 18.3), (6.2, 20.5), (6.2, 26), (6.6, 26), (0, 29.5)]
    return join(
        lattice(4.8, 3.8, 20, 3, p.GREY.shaded(0.7)),
        cylinder(0.7, 18, p.STEEL),
        lathe(tank, paint),
        hoop(6.6, 0.4, p.SLATE).at(z=20.6),
    )


def lighthouse(paint: Paint) -> Shape:
    shaft = [(4.4 - 0.34 * band, 4.6 * band) for band in range(6)]
    return join(
        lathe(shaft, paint, p.WHITE),
        cylinder(4, 0.6, p.BLACK).at(z=23),
        hoop(3.9, 0.2, p.BLACK).at(z=24.8),
        cylinder(2, 3.4, Paint(255, 240, 170)).at(z=23.6),
        around(box(0.3, 0.3, 3.4, p.BLACK).at(2.1, 0, 23.6), 8),
        lathe([(2.8, 27), (1.8, 28.6), (0.3, 29.4), (0, 31)], paint),
        around(join(*(box(0.4, 0.9, 1.4, p.BLACK).at(4.3 - z * 0.074, 0, z) for z in (6, 15))), 3),
    )


def windmill(paint: Paint) -> Shape:
    slats = [box(0.3, 2.8, 0.25, p.BROWN).at(0.1, 1.4, z) for z in range(3, 12)]
    sail = join(box(0.5, 0.5, 11.5, p.BROWN), box(0.15, 2.8, 8.5, p.WHITE).at(0, 1.4, 3), *slats)
    sails = join(*(sail.rolled(QUARTER * (i + 0.5)) for i in range(4)))
    return join(
        lathe([(5.4, 0), (3.1, 17)], paint, sides=8),
        lathe([(3.6, 17), (3, 19.3), (0, 21.5)], p.SLATE),
        cylinder(6.2, 0.4, p.BROWN, 8).at(z=5),
        around(box(0.5, 1.1, 1.7, p.BLACK).at(3.7, 0, 10), 4),
        beam((0, 0, 18), (5.2, 0, 18), 0.9, p.BROWN),
        sails.at(5, 0, 18),
    )


def ferris_wheel(paint: Paint) -> Shape:
    spokes = around(beam((0, 0, 0), (11.3, 0, 0), 0.25, p.WHITE), 14)
    wheel = join(hoop(11.3, 0.5, paint), hoop(8, 0.3, paint), spokes).rolled(QUARTER)
    cabins = []
    for i in range(14):
        colour = (p.RED, p.YELLOW, p.BLUE, p.GREEN)[i % 4]
        cabin = join(cylinder(1.1, 1.2, colour, 8), cone(1.3, 0.7, colour, 8).at(z=1.8))
        angle = math.tau * i / 14
        cabins.append(cabin.at(11.5 * math.cos(angle), 0, 13 + 11.5 * math.sin(angle)))
    legs = [beam((x, 3.5, 0), (0, 1.4, 15.3), 0.8, p.WHITE) for x in (-6, 6)]
    return join(mirrored(join(wheel.at(0, 1.1, 15.3), *legs)), *cabins)


def hot_air_balloon(paint: Paint) -> Shape:
    envelope = [(1.5, 11), (4, 14), (7.2, 18), (8.8, 21.5), (9, 24), (8.2, 27)]
    envelope += [(6.2, 29.6), (3.2, 31.3), (0, 31.8)]
    return join(
        lathe(envelope, paint, paint, p.WHITE, sides=24, gores=True),
        box(2.4, 2.4, 1.9, p.BROWN).at(z=6),
        around(beam((1.1, 1.1, 7.9), (1.2, 1.2, 11.3), 0.15, p.BLACK), 4),
        beam((0, 0, 0), (0, 0, 6), 0.1, p.BLACK),
    )


def clock_tower(paint: Paint) -> Shape:
    dial = join(
        cylinder(3.1, 0.15, p.BLACK, 24),
        cylinder(2.8, 0.25, p.WHITE, 24),
        around(box(0.6, 0.22, 0.3, p.BLACK).at(2.3), 12),
        beam((0, 0, 0.3), (-2.1, 0.7, 0.3), 0.3, p.BLACK),
        beam((0, 0, 0.3), (-0.6, -1.4, 0.3), 0.36, p.BLACK),
    )
    slits = [box(0.2, 0.8, 3, p.GLASS).at(3, y, z) for y in (-1.2, 1.2) for z in (5, 11)]
    return join(
        box(6, 6, 18, paint),
        box(7, 7, 7.4, paint).at(z=18),
        *(box(7.6, 7.6, 0.6, p.STONE).at(z=z) for z in (17.5, 25.2)),
        around(join(dial.tipped(QUARTER).at(3.5, 0, 21.7), *slits), 4),
        cone(5.2, 8, p.SLATE, 4).at(z=25.8),
    )


def crane(paint: Paint) -> Shape:
    return join(
        box(5, 5, 1, p.STONE),
        lattice(1, 1, 26, 9, paint).at(-5),
        lattice(0.7, 0.5, 24.5, 10, paint).tipped(QUARTER).at(-12, 0, 26.5),
        beam((-5, 0, 26), (-5, 0, 31.5), 0.7, paint),
        *(beam((-5, 0, 31.5), (x, 0, 27), 0.22, p.BLACK) for x in (-11.5, 8)),
        box(2.6, 1.8, 2.6, p.GREY).at(-10.8, 0, 23.6),
        box(2, 2, 2, p.WHITE).at(-3.2, 0.8, 23.6),
        beam((8, 0, 26), (8, 0, 16), 0.2, p.BLACK),
        box(1, 1, 1.3, p.RED).at(8, 0, 15),
    )


def radio_tower(paint: Paint) -> Shape:
    drum = cylinder(1.1, 0.8, p.WHITE).tipped(QUARTER)
    return join(
        lattice(3.4, 0.5, 32, 8, paint, p.WHITE),
        cylinder(0.22, 6, paint, 6).at(z=32),
        around(drum.at(1.4, 0, 23), 2),
        around(box(0.4, 0.7, 3, p.WHITE).at(1.4, 0, 28), 3),
    )


def rocket(paint: Paint) -> Shape:
    fin = slab([(2.3, 2.5), (5, 0), (5, 4), (2.3, 9.5)], 0.4, paint)
    porthole = cylinder(0.9, 0.3, p.GLASS).tipped(QUARTER).at(2.45, 0, 18)
    return join(
        lathe([(1.8, 0.5), (1.1, 2.5)], p.BLACK),
        lathe([(0, 2.5), (2.2, 2.5), (2.6, 8), (2.6, 19), (2.3, 22)], p.WHITE),
        lathe([(2.3, 22), (1.7, 25), (0.9, 27.5), (0, 29.5)], paint),
        cylinder(2.65, 1.2, paint, 20).at(z=12),
        around(join(fin, porthole), 4),
    )


def satellite_dish(paint: Paint) -> Shape:
    bowl = lathe([(r, r * r / 22) for r in (0, 2, 4, 6, 8)], paint, sides=24)
    feed = join(
        around(beam((7, 0, 2.3), (0, 0, 7.5), 0.3, p.SLATE), 3), ball(0.8, p.SLATE).at(z=7.5)
    )
    return join(
        box(5, 5, 2, p.STONE),
        lathe([(2, 2), (1, 11)], p.STEEL),
        join(bowl, feed).tipped(0.9).at(0.5, 0, 11.5),
    )


def lone_silo(paint: Paint) -> Shape:
    bands = [hoop(3.6, 0.2, p.SLATE).at(z=z) for z in range(3, 21, 3)]
    return join(cylinder(3.6, 20, paint), ball(3.6, p.STEEL).at(z=20), *bands)


def silo(paint: Paint) -> Shape:
    one = lone_silo(paint)
    return join(one.at(3.7), one.scaled((1, 1, 0.85)).at(-3.7))


def chimney(paint: Paint) -> Shape:
    return join(
        box(7, 7, 4, paint),
        lathe([(2.8, 4), (1.8, 30)], paint),
        lathe([(1.8, 30), (2.3, 30.6), (2.3, 32), (0, 32)], p.BLACK),
        *(hoop(2.9 - z * 0.035, 0.3, p.SLATE).at(z=z) for z in (11, 18, 25)),
    )
