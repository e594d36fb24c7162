"""What may differ from one town to the next."""

from dataclasses import dataclass
from typing import NamedTuple

from citynav_bt.sim.city.kinds import Kind
from citynav_bt.sim.city.lighting import Lighting
from citynav_bt.sim.city.shapes import Paint

Span = tuple[float, float]  # the least and the most

USUAL_BLOCK_M = 94.0


class Finish(NamedTuple):
    """A paint, and what people call it. The name is empty where it goes unnamed."""

    name: str
    paint: Paint


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The sizes of the street plan."""

    block_m: Span
    bend: float  # 0 is a straight grid
    road_half_m: float
    pavement_m: float
    river_half_m: float
    open_blocks: tuple[str, ...]  # what each block without buildings holds

    @property
    def scale(self) -> float:
        return sum(self.block_m) / 2 / USUAL_BLOCK_M

    @property
    def kerb_half_m(self) -> float:
        """From the middle of a street to the outer edge of its pavement."""
        return self.road_half_m + self.pavement_m

    @property
    def building_line_m(self) -> float:
        return self.kerb_half_m + 3.5


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """The sizes and shapes of ordinary buildings."""

    length_m: Span
    depth_m: Span
    storeys: Span
    downtown_storeys: float  # the most that are added in the middle of downtown
    pitched_share: float  # of the low buildings
    hipped: bool = False  # pitched roofs slope on all four sides
    stepped_share: float = 0.0  # of the flat roofs, which then carry a narrower tier


@dataclass(frozen=True, kw_only=True)
class Palette:
    """The colours of buildings."""

    name: str
    walls: tuple[Finish, ...]
    roofs: tuple[Paint, ...]
    glass: tuple[Paint, ...]
    accents: tuple[Finish, ...] = ()  # unlike any wall: two buildings have each
    held_out: bool = False  # of the training cities


@dataclass(frozen=True, kw_only=True)
class Terrain:
    """The colours of what lies flat."""

    name: str
    fields: Paint
    lawn: Paint
    water: Paint
    road: Paint
    paving: Paint
    paved_share: float = 1.0  # of the yards
    held_out: bool = False


@dataclass(frozen=True, kw_only=True)
class Sights:
    """The landmarks, and the plain things along the streets."""

    kinds: tuple[Kind, ...]
    square_m: float  # left open round a landmark
    bridges: tuple[Finish, ...]
    scale: float = 1.0
    stretch: float = 1.0  # of heights alone
    groups: tuple[int, ...] = ()  # how many like things stand together, in each group
    avenue_share: float = 0.0  # of the streets, which have trees on both sides
    tree_rows: int = 0
    parked: tuple[tuple[str, Finish], ...] = ()  # vehicles that stand out


@dataclass(frozen=True, kw_only=True)
class Style:
    """All that the builders need to know of a town, besides chance."""

    layout: Layout
    architecture: Architecture
    palette: Palette
    terrain: Terrain
    sights: Sights
    lighting: Lighting

    @property
    def held_out(self) -> bool:
        """Whether it has colours or light that no training city has."""
        return self.palette.held_out or self.terrain.held_out or self.lighting.held_out
