"""The city's palette."""

from citynav_bt.sim.city.shapes import Paint

WHITE = Paint(242, 241, 236)
BLACK = Paint(32, 32, 36)
RED = Paint(205, 36, 32)
BLUE = Paint(36, 92, 205)
GREEN = Paint(34, 150, 72)
YELLOW = Paint(246, 204, 28)
ORANGE = Paint(243, 122, 24)
GREY = Paint(150, 152, 156)
BROWN = Paint(116, 78, 48, 0.1)

NAMED = {
    "white": WHITE,
    "red": RED,
    "blue": BLUE,
    "green": GREEN,
    "yellow": YELLOW,
    "orange": ORANGE,
    "brown": BROWN,
}

STONE = Paint(186, 180, 168, 0.14)
SANDSTONE = Paint(222, 188, 128, 0.12)
BRICK = Paint(160, 78, 56, 0.14)
SLATE = Paint(72, 76, 88, 0.08)
TILE = Paint(166, 84, 58, 0.1)
STEEL = Paint(198, 203, 208)
GOLD = Paint(226, 178, 52)
GLASS = Paint(48, 66, 88, 0)
POOL = Paint(52, 184, 230, 0.12)
SPRAY = Paint(222, 240, 252, 0.12)

GRASS = Paint(104, 142, 72, 0.12)
LEAF = Paint(58, 112, 48, 0.45)
RIVER = Paint(56, 110, 150, 0.08)
ASPHALT = Paint(78, 80, 85, 0.06)
PAVING = Paint(178, 174, 166, 0.05)
