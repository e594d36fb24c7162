"""The colours that the towns of city@2 are drawn from."""

from citynav_bt.sim.city import paints as p
from citynav_bt.sim.city.shapes import Paint
from citynav_bt.sim.city.style import Finish, Palette, Terrain


def _shades(name: str, *colours: tuple[int, int, int]) -> tuple[Finish, ...]:
    return tuple(Finish(name, Paint(*colour, 0.06)) for colour in colours)


_WHITE = Finish("white", Paint(250, 250, 248))
_BRICK = Finish("brick", Paint(166, 70, 48, 0.16))
_BLUE = Finish("blue", Paint(52, 108, 204))
_YELLOW = Finish("yellow", Paint(244, 208, 52))
_GREEN = Finish("green", Paint(58, 156, 92))
_PINK = Finish("pink", Paint(240, 140, 178))
_SMOKED_GLASS = (Paint(84, 90, 96, 0), Paint(104, 96, 84, 0))
_LEAD = Paint(120, 124, 128, 0.08)

PALETTES = (
    Palette(
        name="sandstone",
        walls=_shades("beige", (206, 184, 146), (196, 170, 130), (186, 168, 140), (176, 152, 116)),
        roofs=(p.TILE, p.TILE.shaded(1.15)),
        glass=_SMOKED_GLASS,
        accents=(_WHITE, _BLUE, _GREEN, _BRICK),
    ),
    Palette(
        name="brick",
        walls=(
            *_shades("brick", (160, 84, 62), (140, 72, 56), (172, 100, 74)),
            *_shades("brown", (116, 88, 68)),
        ),
        roofs=(p.SLATE, _LEAD),
        glass=_SMOKED_GLASS,
        accents=(_WHITE, _BLUE, _YELLOW, _GREEN),
    ),
    Palette(
        name="concrete",
        walls=_shades("grey", (150, 152, 156), (128, 130, 134), (160, 158, 152), (108, 112, 118)),
        roofs=(p.SLATE, _LEAD),
        glass=_SMOKED_GLASS,
        accents=(_WHITE, _BRICK, _YELLOW, _BLUE),
    ),
    Palette(
        name="mixed",
        walls=(
            *_shades("beige", (200, 180, 146), (184, 164, 132)),
            *_shades("grey", (146, 148, 152), (118, 122, 128)),
            *_shades("brown", (122, 98, 74)),
        ),
        roofs=(p.SLATE, p.TILE, p.BROWN),
        glass=_SMOKED_GLASS,
        accents=(_WHITE, _BRICK, _BLUE, _PINK),
    ),
    Palette(
        name="whitewash",
        walls=_shades("white", (240, 238, 230), (230, 228, 224), (236, 230, 216)),
        roofs=(Paint(204, 112, 62, 0.1), Paint(188, 124, 84, 0.1)),
        glass=_SMOKED_GLASS,
        accents=(_BRICK, _BLUE, _YELLOW, _PINK),
        held_out=True,
    ),
    Palette(
        name="basalt",
        walls=(
            *_shades("grey", (84, 86, 92), (98, 96, 98)),
            *_shades("brown", (96, 78, 64), (84, 70, 60)),
        ),
        roofs=(Paint(92, 132, 120, 0.08), p.SLATE.shaded(0.7)),
        glass=(Paint(150, 156, 160, 0),),
        accents=(_WHITE, _YELLOW, _PINK, _BLUE),
        held_out=True,
    ),
)

TERRAINS = (
    Terrain(
        name="meadow",
        fields=Paint(122, 140, 84, 0.12),
        lawn=Paint(92, 160, 66, 0.1),
        water=p.RIVER,
        road=p.ASPHALT,
        paving=p.PAVING,
    ),
    Terrain(
        name="steppe",
        fields=Paint(170, 158, 104, 0.14),
        lawn=Paint(104, 156, 70, 0.1),
        water=Paint(62, 122, 134, 0.08),
        road=Paint(112, 110, 108, 0.06),
        paving=Paint(198, 188, 168, 0.05),
    ),
    Terrain(
        name="moor",
        fields=Paint(112, 104, 78, 0.16),
        lawn=Paint(72, 140, 68, 0.1),
        water=Paint(44, 82, 128, 0.08),
        road=Paint(52, 54, 60, 0.05),
        paving=Paint(150, 150, 152, 0.06),
    ),
    Terrain(
        name="desert",
        fields=Paint(218, 186, 134, 0.1),
        lawn=Paint(110, 164, 76, 0.1),
        water=Paint(54, 142, 168, 0.08),
        road=Paint(126, 114, 104, 0.07),
        paving=Paint(216, 196, 168, 0.05),
        held_out=True,
    ),
    Terrain(
        name="red earth",
        fields=Paint(158, 106, 78, 0.14),
        lawn=Paint(84, 146, 60, 0.1),
        water=Paint(72, 116, 140, 0.08),
        road=Paint(92, 86, 88, 0.08),
        paving=Paint(184, 156, 140, 0.06),
        held_out=True,
    ),
)
