"""Leaves that mark places and ask about them, and how any leaf names one."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field, PositiveFloat, field_validator

from citynav_bt.belief.guesses import Belief, Suspect
from citynav_bt.geometry import ground_distance
from citynav_bt.leaves.leaf import (
    Agent,
    Condition,
    Leaf,
    LeafArgs,
    Outcome,
    Reads,
    Writes,
    failure,
    success,
)
from citynav_bt.planning.oroi import Oroi
from citynav_bt.planning.places import Place
from citynav_bt.tree.leaf import PortName
from citynav_bt.tree.ports import Port

_BELIEVED = ("next_landmark", "last_landmark")
_RESERVED = ("start", *_BELIEVED)
PLACES = "`start`, `next_landmark`, `last_landmark`, or a port such as a mark, `seen` or `oroi`."

PlaceName = Annotated[PortName, Field(description=PLACES)]


def place_ports(name: str | None) -> Iterator[Port[Any]]:
    """Yield the ports that a place's name calls for."""
    if name in _BELIEVED:
        yield Reads(Belief).called("belief")
        yield Reads(int, default=0).called("progress")
    elif name not in (None, "start"):
        yield Reads(Place | Oroi | Suspect | None).called(str(name))


def place_named(name: str, leaf: Leaf, agent: Agent) -> Place | None:
    """Return a place, or None while nothing is known of where it is."""
    if name == "start":
        return Place(agent.start.position)
    if name in _BELIEVED:
        belief: Belief = leaf.read_port("belief")
        ahead = belief.guesses[leaf.read_port("progress") :]
        guesses = ahead[:1] if name == "next_landmark" else belief.guesses[-1:]
        held = next((suspect for guess in guesses for suspect in guess.suspects), None)
    else:
        held = leaf.read_port(name)
    if isinstance(held, Suspect):
        return Place(held.track.position, solid=True)
    return held if held is None or isinstance(held, Place) else Place(held.position, solid=True)


class MarkPlace(Leaf):
    """Writes where the drone is, or another place, to a port of some name."""

    class Args(LeafArgs):
        name: PortName = Field(description="What `FlyTo` and others then call the place.")
        place: PortName | None = Field(None, description=f"Left out, here. Or {PLACES}")

        @field_validator("name")
        @classmethod
        def _is_free(cls, name: str) -> str:
            if name in _RESERVED:
                raise ValueError(f"'{name}' already names a place. Choose another name")
            return name

    @classmethod
    def ports_for(cls, args: Args) -> Iterator[Port[Any]]:
        yield from place_ports(args.place)
        yield Writes(Place).called(args.name)

    def step(self, agent: Agent) -> Outcome:
        named = self.args.place
        place = Place(agent.pose.position) if named is None else place_named(named, self, agent)
        if place is None:
            return failure(f"'{named}' has no place yet")
        self.write_port(self.args.name, place)
        return success(f"'{self.args.name}' is {place!r}")


class IsNear(Condition):
    """Succeeds when the drone is near a place, as seen from above."""

    class Args(LeafArgs):
        place: PlaceName
        within_m: PositiveFloat = Field(20, description="How near.")

    @classmethod
    def ports_for(cls, args: Args) -> Iterator[Port[Any]]:
        return place_ports(args.place)

    def step(self, agent: Agent) -> Outcome:
        place = place_named(self.args.place, self, agent)
        if place is None:
            return failure(f"'{self.args.place}' has no place yet")
        range_m = ground_distance(agent.pose.position, place.position)
        ending = success if range_m <= self.args.within_m else failure
        return ending(f"{range_m:.0f} m from '{self.args.place}'")
