"""Plain moves. Each looks where it goes, and fails where there is no safe way."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from citynav_bt.geometry import STEP_M, TURN, ground_distance, wrap_angle
from citynav_bt.instruction.heights import height_after
from citynav_bt.instruction.plan import FARTHEST_M, HIGHEST_M, START, Step
from citynav_bt.leaves.leaf import (
    RUNNING,
    SUCCESS,
    Agent,
    Leaf,
    LeafArgs,
    Outcome,
    Reads,
    Updates,
    failure,
)
from citynav_bt.leaves.places import PLACES, PlaceName, place_named, place_ports
from citynav_bt.perception.obstacles import Obstacles
from citynav_bt.planning.manoeuvres import Actions, BlockedError, Manoeuvres
from citynav_bt.planning.places import Place, arc_round, retraced, row_behind, row_nearest, short_of
from citynav_bt.planning.stated import length_m
from citynav_bt.tree.leaf import PortName
from citynav_bt.tree.ports import Port

SMALLEST_ORBIT_M = 10.0

Degrees = Annotated[float, Field(ge=-3600, le=3600)]


class MotionArgs(LeafArgs):
    clearance_m: PositiveFloat = Field(2.0, description="The nearest a step may pass a thing.")

    alternatives: ClassVar[tuple[str, ...]] = ()  # the arguments that each say how far

    @model_validator(mode="after")
    def _says_it_once(self) -> Self:
        if len(given := self.given()) > 1:
            raise ValueError(f"'{given[0]}' and '{given[1]}' both say how far. Keep one")
        return self

    def given(self) -> list[str]:
        return [name for name in self.alternatives if getattr(self, name) is not None]


class Motion(Leaf):
    """Makes one action of a manoeuvre each tick."""

    is_motion = True

    obstacles = Updates(Obstacles, default=None)
    # The heading that was meant, which actions reach only to the nearest 15 degrees.
    course = Updates(float, default=None)

    @abstractmethod
    def actions(self, agent: Agent, move: Manoeuvres) -> Actions: ...

    def start(self, agent: Agent) -> None:
        obstacles = self.obstacles = self.obstacles or Obstacles()
        assert isinstance(self._args, MotionArgs)
        self._left = self.actions(agent, Manoeuvres(agent.drone, obstacles, self._args.clearance_m))

    def step(self, agent: Agent) -> Outcome:
        if agent.drone.actions_left <= 1:
            return failure("the last action is kept for the stop")
        try:
            action = next(self._left, None)
        except BlockedError as error:
            agent.count("unfinished_moves")
            return failure(str(error))
        if action is None:
            return SUCCESS
        agent.act(action)
        return RUNNING

    def _heading(self, agent: Agent) -> float:
        """Return the course, unless something else has turned the drone since it was set."""
        yaw = agent.pose.yaw
        astray = 0.0 if self.course is None else wrap_angle(self.course - yaw)
        return yaw + astray if abs(astray) <= TURN / 2 + 1e-6 else yaw

    def _place(self, name: str, agent: Agent) -> Place:
        if (place := place_named(name, self, agent)) is None:
            raise BlockedError(f"'{name}' has no place yet")
        return place

    def _amount(self, port: str, most: float) -> float:
        if not abs(amount := float(self.read_port(port))) <= most:
            raise BlockedError(f"'{port}' holds {amount:g}, which is beyond {most:g}")
        return amount


def _amount_ports(args: MotionArgs, port: str | None) -> Iterator[Port[Any]]:
    if port is not None:
        yield Reads(float | int).called(port)
    elif not args.given():
        yield Reads(Step).called("plan_step")


class Climb(Motion):
    """Climbs or descends. With no amount, it flies the step that `ForEachStep` has come to.

    It descends only through air that it has seen or flown through.
    """

    class Args(MotionArgs):
        by_m: float | None = Field(
            None, ge=-HIGHEST_M, le=HIGHEST_M, description="Down is negative."
        )
        to_m: float | None = Field(
            None, ge=-HIGHEST_M, le=HIGHEST_M, description="The height above the start."
        )
        port: PortName | None = Field(None, description="A port that holds `by_m`.")
        unstated_m: PositiveFloat = Field(10, description="For a step that gives no amount.")

        alternatives = ("by_m", "to_m", "port")

    ground_z = Reads(float | None, default=None)  # what a plan's heights count from

    @classmethod
    def ports_for(cls, args: Args) -> Iterator[Port[Any]]:
        return _amount_ports(args, args.port)

    def actions(self, agent: Agent, move: Manoeuvres) -> Actions:
        yield from move.climb_to(self._z(agent))

    def _z(self, agent: Agent) -> float:
        args, z = self.args, agent.pose.z
        if args.to_m is not None:
            return agent.start.z - args.to_m
        if args.given():
            return z - (self._amount(args.port, HIGHEST_M) if args.port else args.by_m or 0)
        step: Step = self.read_port("plan_step")
        ground_z = agent.start.z if self.ground_z is None else self.ground_z
        if (stated_m := height_after([step], ground_z - z)) is not None:
            return ground_z - stated_m
        agent.count("guessed_amounts")
        if step.down:  # a vague descent leaves room to fly on
            return z + min(args.unstated_m, max(ground_z - z, 0) / 2)
        return z - args.unstated_m


class Turn(Motion):
    """Turns on the spot. With no amount, it flies the step that `ForEachStep` has come to."""

    class Args(MotionArgs):
        degrees: Degrees | None = Field(None, description="To the right; left is negative.")
        heading_deg: Degrees | None = Field(None, description="By the compass, with north at 0.")
        toward: PortName | None = Field(None, description=f"A place to face: {PLACES}")
        port: PortName | None = Field(None, description="A port that holds `degrees`.")

        alternatives = ("degrees", "heading_deg", "toward", "port")

    @classmethod
    def ports_for(cls, args: Args) -> Iterator[Port[Any]]:
        yield from _amount_ports(args, args.port)
        yield from place_ports(args.toward)

    def actions(self, agent: Agent, move: Manoeuvres) -> Actions:
        angle = self._angle(agent)
        self.course = wrap_angle(agent.pose.yaw + angle)
        yield from move.turn(angle)

    def _angle(self, agent: Agent) -> float:
        args, yaw = self.args, agent.pose.yaw
        if args.toward:
            return agent.pose.bearing_to(self._place(args.toward, agent).position)
        said = args if args.given() else self.read_port("plan_step")
        if said.toward == START:
            return agent.pose.bearing_to(agent.start.position)
        if said.heading_deg is not None:
            return wrap_angle(math.radians(said.heading_deg) - yaw)
        degrees = self._amount(args.port, 3600) if args.port else said.degrees
        if degrees is None:
            agent.count("guessed_amounts")
        return self._heading(agent) + math.radians(degrees or 0) - yaw


class Forward(Motion):
    """Flies straight on. With no amount, it flies the step that `ForEachStep` has come to.

    It holds the line of the last `Turn`, and after a detour takes up its height and heading again.
    """

    class Args(MotionArgs):
        distance_m: float | None = Field(None, ge=0, le=FARTHEST_M, description="How far.")
        port: PortName | None = Field(None, description="A port that holds `distance_m`.")
        unstated_m: PositiveFloat = Field(75, description="For a step that gives no amount.")
        block_m: PositiveFloat = Field(90, description="For a step that counts blocks.")

        alternatives = ("distance_m", "port")

    @classmethod
    def ports_for(cls, args: Args) -> Iterator[Port[Any]]:
        return _amount_ports(args, args.port)

    def actions(self, agent: Agent, move: Manoeuvres) -> Actions:
        heading = self._heading(agent)
        distance_m = math.floor(self._distance_m(agent) / STEP_M + 0.5) * STEP_M
        yield from move.fly_level([agent.pose.moved(distance_m, heading - agent.pose.yaw).position])
        self.course = wrap_angle(heading)
        yield from move.face(heading)

    def _distance_m(self, agent: Agent) -> float:
        args = self.args
        if args.given():
            return self._amount(args.port, FARTHEST_M) if args.port else args.distance_m or 0
        step: Step = self.read_port("plan_step")
        if step.distance_m is None:
            agent.count("guessed_amounts")
        stated_m = length_m(step, args.block_m)
        return args.unstated_m if stated_m is None else stated_m


class FlyTo(Motion):
    """Flies to a mark, at the mark's height where there is room, or level toward a thing."""

    class Args(MotionArgs):
        place: PlaceName
        standoff_m: NonNegativeFloat = Field(8, description="How far short of a thing it stops.")

    @classmethod
    def ports_for(cls, args: Args) -> Iterator[Port[Any]]:
        return place_ports(args.place)

    def actions(self, agent: Agent, move: Manoeuvres) -> Actions:
        place = self._place(self.args.place, agent)
        if place.solid:
            yield from move.fly_level([short_of(agent.pose, place.position, self.args.standoff_m)])
        else:
            yield from move.fly_level([place.position], then_z=place.position[2])


class ReturnToStart(Motion):
    """Flies straight back to the start."""

    class Args(MotionArgs):
        descend: bool = Field(
            True, description="Whether to go down to it, as far as there is room."
        )

    def actions(self, agent: Agent, move: Manoeuvres) -> Actions:
        start = agent.start
        yield from move.fly_level([start.position], start.z if self.args.descend else None)


class Orbit(Motion):
    """Flies level round a place, and ends facing it."""

    class Args(MotionArgs):
        place: PlaceName
        degrees: Degrees = Field(
            360, description="Clockwise from above; negative for the other way."
        )
        radius_m: float | None = Field(
            None, ge=SMALLEST_ORBIT_M, le=FARTHEST_M, description="Left out, the present distance."
        )

    @classmethod
    def ports_for(cls, args: Args) -> Iterator[Port[Any]]:
        return place_ports(args.place)

    def actions(self, agent: Agent, move: Manoeuvres) -> Actions:
        centre = self._place(self.args.place, agent).position
        range_m = max(ground_distance(agent.pose.position, centre), SMALLEST_ORBIT_M)
        angle = math.radians(self.args.degrees)
        yield from move.fly_level(
            arc_round(agent.pose, centre, self.args.radius_m or range_m, angle)
        )
        yield from move.turn(agent.pose.bearing_to(centre))


class Backtrack(Motion):
    """Flies back along its own path: some way, to where it passed a place, or else all of it."""

    class Args(MotionArgs):
        distance_m: PositiveFloat | None = Field(None, description="How far, over the ground.")
        place: PortName | None = Field(None, description=PLACES)

        alternatives = ("distance_m", "place")

    @classmethod
    def ports_for(cls, args: Args) -> Iterator[Port[Any]]:
        return place_ports(args.place)

    def actions(self, agent: Agent, move: Manoeuvres) -> Actions:
        path = agent.drone.path
        if self.args.place:
            row = row_nearest(path, self._place(self.args.place, agent).position)
        else:
            row = row_behind(path, self.args.distance_m or math.inf)
        yield from move.fly(retraced(path, row))


class TouchDown(Motion):
    """Descends to just above whatever is below. It fails where it sees no clear way down.

    With a camera that cannot tilt, it steps aside to look under itself, and comes back.
    """

    class Args(MotionArgs):
        pass

    def actions(self, agent: Agent, move: Manoeuvres) -> Actions:
        yield from move.touch_down()
