"""The kinds of landmark: what each is called, its model and the colours that it comes in."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from citynav_bt.sim.city import monuments, paints, towers, vehicles
from citynav_bt.sim.city.shapes import Paint, Shape


@dataclass(frozen=True)
class Kind:
    """A kind of landmark. It comes in named colours, or in one paint that goes unnamed."""

    name: str
    model: Callable[[Paint], Shape]
    finish: tuple[str, ...] | Paint
    held_out: bool = False  # of the training cities
    afloat: bool = False

    @property
    def colours(self) -> tuple[str, ...]:
        return ("",) if isinstance(self.finish, Paint) else self.finish


@cache
def model_of(kind: Kind, colour: str) -> Shape:
    return kind.model(kind.finish if isinstance(kind.finish, Paint) else paints.NAMED[colour])


KINDS = (
    Kind("water tower", towers.water_tower, ("white", "blue", "red", "green")),
    Kind("lighthouse", towers.lighthouse, ("red", "blue")),
    Kind("windmill", towers.windmill, ("brown", "red", "white")),
    Kind("ferris wheel", towers.ferris_wheel, paints.WHITE),
    Kind("hot air balloon", towers.hot_air_balloon, ("red", "blue", "green", "orange")),
    Kind("clock tower", towers.clock_tower, paints.BRICK),
    Kind("crane", towers.crane, ("yellow", "red")),
    Kind("radio tower", towers.radio_tower, paints.RED),
    Kind("rocket", towers.rocket, paints.RED, held_out=True),
    Kind("satellite dish", towers.satellite_dish, paints.WHITE),
    Kind("silo", towers.silo, paints.STEEL),
    Kind("church", monuments.church, paints.WHITE),
    Kind("castle", monuments.castle, paints.STONE, held_out=True),
    Kind("pagoda", monuments.pagoda, paints.RED, held_out=True),
    Kind("pyramid", monuments.pyramid, paints.SANDSTONE),
    Kind("obelisk", monuments.obelisk, paints.WHITE),
    Kind("circus tent", monuments.circus_tent, ("red", "blue")),
    Kind("fountain", monuments.fountain, paints.STONE),
    Kind("statue", monuments.statue, Paint(96, 168, 146, 0.15)),
    Kind("snowman", monuments.snowman, paints.WHITE, held_out=True),
    Kind("christmas tree", monuments.christmas_tree, paints.LEAF.shaded(0.8)),
    Kind("palm tree", monuments.palm_tree, paints.LEAF),
    Kind("barn", monuments.barn, paints.RED),
    Kind("bus", vehicles.bus, ("red", "yellow", "blue")),
    Kind("airplane", vehicles.airplane, paints.BLUE),
    Kind("helicopter", vehicles.helicopter, ("red", "yellow"), held_out=True),
    Kind("sailboat", vehicles.sailboat, paints.BLUE, afloat=True),
)
# In city@2 a silo stands alone, so that silos can be counted.
VARIED_KINDS = (
    *(kind for kind in KINDS if kind.name != "silo"),
    Kind("silo", towers.lone_silo, paints.STEEL),
    Kind("chimney", towers.chimney, paints.BRICK),
)
