"""What a place's signboard says, and in what style."""

import textwrap
import unicodedata
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

from citynav_bt.osm import Place
from citynav_bt.sim.city import paints as p
from citynav_bt.sim.city.shapes import Paint

EM_M = (0.6, 1.05)  # the type's size; a capital is about 0.7 of it
ROW = 1.25  # the height of a line, in ems
KIND_SIZE = 0.7  # of the line that gives the kind, against the name's
KIND_SHARE = 0.4  # of the boards
CAPITALS_SHARE = 0.45
WIDEST_M = 9.0
LINE_LETTERS, MOST_LINES = 22, 3
FULLEST_FONT = "DejaVuSans"
_FONTS = (
    *(FULLEST_FONT, "DejaVuSans-Bold", "DejaVuSans-BoldOblique", "DejaVuSansMono-Bold"),
    *("DejaVuSerif", "DejaVuSerif-Bold", "STIXGeneralBol", "STIXGeneralBolIta"),
)
_NAVY, _CREAM, _WINE = Paint(24, 40, 96), Paint(240, 228, 196), Paint(112, 24, 44)
_GROUNDS_AND_INKS = (
    *((ground, p.WHITE) for ground in (p.RED, p.BLUE, p.GREEN, p.BLACK, _NAVY)),
    *((p.WHITE, ink) for ink in (p.BLACK, p.RED, p.BLUE)),
    *((p.YELLOW, p.BLACK), (p.ORANGE, p.BLACK), (p.BLACK, p.GOLD), (_NAVY, p.YELLOW)),
    *((_CREAM, _WINE), (_WINE, _CREAM), (_CREAM, p.BROWN)),
)


@dataclass(frozen=True)
class Wording:
    """A board's text, with the size that it needs."""

    name: tuple[str, ...]  # line by line
    kind: str  # a smaller line under it, or ""
    font: str
    ground: Paint
    ink: Paint
    width_m: float
    height_m: float

    @property
    def lines(self) -> tuple[str, ...]:
        return (*self.name, self.kind) if self.kind else self.name


def wording_of(place: Place, rng: Random) -> Wording | None:
    """Return a place's board, unless no font can write any of its names."""
    names = (_tidy(name) for name in (place.name, *place.other_names))
    name = next((each for each in names if each and _can_write(FULLEST_FONT, each)), None)
    if name is None:
        return None
    kind = _tidy(place.kinds[0])[:LINE_LETTERS]
    says_kind = kind not in ("building", *name.casefold().split())
    if rng.random() >= KIND_SHARE or not says_kind or not _can_write(FULLEST_FONT, kind):
        kind = ""
    in_capitals = rng.random() < CAPITALS_SHARE
    name, kind = (name.upper(), kind.upper()) if in_capitals else (name, kind.title())
    lines = textwrap.wrap(name, LINE_LETTERS, max_lines=MOST_LINES, placeholder="")
    font = rng.choice(_FONTS)
    ground, ink = rng.choice(_GROUNDS_AND_INKS)

    letters = max(*map(len, lines), len(kind) * KIND_SIZE)
    ems_wide = letters * (0.7 if in_capitals else 0.6) + rng.uniform(0.8, 2)
    ems_high = ROW * (len(lines) + KIND_SIZE * bool(kind)) + 0.3
    em_m = min(rng.uniform(*EM_M), WIDEST_M / ems_wide)
    font = font if _can_write(font, name + kind) else FULLEST_FONT
    return Wording(tuple(lines), kind, font, ground, ink, ems_wide * em_m, ems_high * em_m)


def font_file(font: str) -> str:
    from matplotlib import get_data_path  # a flight in another world does not wait for it

    return str(Path(get_data_path(), "fonts", "ttf", f"{font}.ttf"))


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _can_write(font: str, text: str) -> bool:
    return _letters_of(font).issuperset(text)


@cache
def _letters_of(font: str) -> frozenset[str]:
    from matplotlib.ft2font import FT2Font

    return frozenset(map(chr, FT2Font(font_file(font)).get_charmap()))
