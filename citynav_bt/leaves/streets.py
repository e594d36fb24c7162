"""Leaves that look at streets, and follow them."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from citynav_bt.belief.findings import notes_near
from citynav_bt.belief.guesses import Belief
from citynav_bt.belief.hypothesis import Hypotheses
from citynav_bt.belief.plain_things import plain_things, spot_to_search
from citynav_bt.geometry import STEP_M, Position
from citynav_bt.instruction.heights import height_after
from citynav_bt.instruction.plan import Plan, Step
from citynav_bt.leaves.leaf import (
    SUCCESS,
    Agent,
    Leaf,
    LeafArgs,
    Outcome,
    Reads,
    Updates,
    Writes,
    failure,
    success,
)
from citynav_bt.leaves.signs import ReadSigns
from citynav_bt.memory.street_notes import StreetNotes
from citynav_bt.memory.streets import Floats
from citynav_bt.perception import ObjectMap
from citynav_bt.perception.street_graph import StreetGraph
from citynav_bt.perception.streets import SeenStreets
from citynav_bt.planning.landmark import Landmark, Landmarks
from citynav_bt.planning.places import Place
from citynav_bt.planning.route import Route, Visit
from citynav_bt.planning.search import Gaze
from citynav_bt.planning.street_looks import LookOptions, landmarks_passed, next_leg, step_at
from citynav_bt.sim.simulator import CannotTiltError

Notes = tuple[StreetNotes, ...]
Waypoints = tuple[Position, ...]

FORWARD_SHARE = 0.75  # of the actions on a route, as the rest are turns
LOWEST_M = 3.0


class RecallStreets(Leaf):
    """Takes up, once, the streets, names and lights that remembered flights found."""

    class Args(LeafArgs):
        radius_m: PositiveFloat = Field(600, description="How far from the start to recall.")

    streets = Updates(SeenStreets | None, default=None)
    street_notes = Updates(Notes | None, default=None)

    def step(self, agent: Agent) -> Outcome:
        if self.street_notes is None:
            start = (agent.start.x, agent.start.y)
            self.street_notes = tuple(notes_near(agent.memory.streets, start, self.args.radius_m))
            self.streets = streets = self.streets or SeenStreets(agent.start)
            for notes in self.street_notes:
                streets.remember([np.array(line) for line in notes.lines], notes.width_m)
        return success(f"those of {len(self.street_notes)} flights")


class SeeStreets(Leaf):
    """Looks at the ground, and works out the streets that have been seen so far."""

    class Args(LeafArgs):
        turns_deg: tuple[float, ...] = Field(
            (0, 90, 180, -90),
            min_length=1,
            max_length=24,
            description="The views, right of the heading.",
        )
        below: bool = Field(False, description="Whether to look down too, if the camera can tilt.")

    streets = Updates(SeenStreets | None, default=None)
    looked_from = Updates(tuple[Place, ...], default=())
    street_graph = Writes(StreetGraph)

    def step(self, agent: Agent) -> Outcome:
        self.streets = streets = self.streets or SeenStreets(agent.start)
        for view in agent.look([*map(math.radians, self.args.turns_deg)]):
            streets.add(view)
        if self.args.below:
            with suppress(CannotTiltError):
                streets.add(agent.drone.look_tilted([0.0], -math.pi / 2)[0])
        self.looked_from = (*self.looked_from, Place(agent.pose.position))
        oracle = getattr(agent.models, "streets", None)
        self.street_graph = oracle.graph_from(agent.pose.position) if oracle else streets.graph
        return success(repr(self.street_graph))


class ReadSignsOnTheWay(ReadSigns):
    """Reads signs every so often on a flight along streets. Put it in a `ReactiveSequence`."""

    class Args(ReadSigns.Args):
        turns_deg: tuple[float, ...] = Field(
            (-90, 90), min_length=1, max_length=24, description="The views, right of the heading."
        )
        every_m: PositiveFloat = Field(9, description="How far it must be from all earlier looks.")

    belief = Reads(Belief, default=Belief(()))
    progress = Reads(int, default=0)
    looked_from = Reads(tuple[Place, ...], default=())

    def __init__(self) -> None:
        self._read_from: list[Position] = []

    def step(self, agent: Agent) -> Outcome:
        here = agent.pose.position
        earlier = [*self._read_from, *(each.position for each in self.looked_from)]
        is_read = any(math.dist(here, at) < self.args.every_m for at in earlier)
        if is_read or not self.belief.keeps_to_streets(self.progress):
            return SUCCESS
        self._read_from.append(here)
        return super().step(agent)


class AimAlongStreets(Leaf):
    """Chooses views in which to seek the plain things that the plan stops or turns by.

    It fails unless one is still unfound, and the likeliest route has its stretch in sight.
    """

    class Args(LeafArgs):
        within_m: PositiveFloat = Field(70, description="How near that stretch must be.")
        every_m: PositiveFloat = Field(35, description="How far it must be from earlier looks.")
        turns_deg: tuple[float, ...] = Field(
            (-35, 35), min_length=1, max_length=24, description="The views, right of the stretch."
        )
        most_looks: PositiveInt = Field(6, description="In an episode.")

    plan = Reads(Plan)
    belief = Reads(Belief)
    objects = Reads(ObjectMap)
    plain_things = Writes(Landmarks)
    gaze = Writes(Gaze)

    def __init__(self) -> None:
        self._looked_from: list[Position] = []

    def step(self, agent: Agent) -> Outcome:
        args, belief, pose = self.args, self.belief.streets, agent.pose
        things = plain_things(self.plan)
        if belief is None or not things or len(self._looked_from) >= args.most_looks:
            return failure("no plain thing is to be sought")
        spot = spot_to_search(belief, self.objects, things, (pose.x, pose.y), args.within_m)
        is_new = all(math.dist(pose.position, at) >= args.every_m for at in self._looked_from)
        if spot is None or not is_new:
            return failure("none is expected in sight")
        self._looked_from.append(pose.position)
        heading = pose.yaw + pose.bearing_to((*spot, pose.z))
        self.gaze = Gaze(tuple(heading + math.radians(turn) for turn in args.turns_deg))
        phrases = dict.fromkeys(phrase for _, phrase in things)
        self.plain_things = tuple(map(Landmark, phrases))
        return success(", ".join(phrases))


class FollowStreets(Leaf):
    """Plans the way along the streets to the next look that is worth it, or to their last stop.

    It fails unless the likeliest hypotheses keep to streets from here. If they no longer do, the
    landmarks that it has come by count as reached.
    """

    class Args(LeafArgs):
        height_m: PositiveFloat = Field(8, description="Over the ground, unless the plan says.")
        min_chance: float = Field(
            0.1, gt=0, le=1, description="How likely the route must be to pass a place, for a look."
        )
        lost_chance: float = Field(
            0.01, gt=0, le=1, description="The same, while the goal's name has not been read."
        )
        doubling_m: PositiveFloat = Field(
            10, description="A look this far off is worth half of one right here."
        )
        most_looks: PositiveInt = Field(32, description="After so many it goes to the best stop.")
        actions: PositiveInt = Field(
            400, description="It takes no look that would put the stop past this many actions."
        )
        sure: float = Field(0.5, ge=0, le=1, description="A stop less likely counts as a guess.")
        passed_m: PositiveFloat = Field(25, description="A place that it came this near is passed.")

    plan = Reads(Plan)
    belief = Reads(Belief)
    streets = Reads(SeenStreets | None, default=None)
    progress = Updates(int)
    hypotheses = Writes(Hypotheses)
    route = Writes(Route)

    def __init__(self) -> None:
        self._tried: list[tuple[float, float]] = []
        self._following = 0  # how many legs its last route was a part of

    def step(self, agent: Agent) -> Outcome:
        args, whole, belief = self.args, self.belief, self.belief.streets
        if belief is None or self.streets is None or not whole.keeps_to_streets(self.progress):
            if self.progress < self._following:
                passed = landmarks_passed(whole, agent.drone.path, args.passed_m)
                self.progress = max(self.progress, passed)
            self._following = 0
            return failure("the way on is through the air")
        actions = min(args.actions - len(agent.drone.path), agent.drone.actions_left)
        range_m = FORWARD_SHARE * STEP_M * actions * (len(self._tried) < args.most_looks)
        least = args.lost_chance if belief.lacks_its_name(self.plan) else args.min_chance
        options = LookOptions(min_chance=least, doubling_m=args.doubling_m, range_m=range_m)
        leg = next_leg(belief, (agent.pose.x, agent.pose.y), np.array(self._tried), options)
        self._tried.append(tuple(leg.line[-1]))
        self._following = whole.street_legs

        # It keeps the height of the step that it is on, and takes up the last only at the stop.
        on = step_at(belief.stop if leg.is_last else belief.hypotheses[0], leg.line[-1])
        waypoints = self._over(self.streets, leg.line, self.plan.steps[: on + 1])
        if not leg.is_last:
            self.hypotheses, self.route = belief.hypotheses, Route(waypoints)
            return success(f"to look where the route passes with a chance of {leg.chance:.0%}")
        stop = self._over(self.streets, leg.line[-1:], self.plan.steps[: whole.street_steps])
        waypoints = waypoints if stop == waypoints[-1:] else waypoints + stop
        self.hypotheses = (belief.stop, *belief.hypotheses[1:])
        self.route = Route(waypoints, (Visit(whole.street_legs - 1, waypoints[-1]),))
        if whole.street_legs == len(whole.guesses):
            agent.note_guess(leg.chance < args.sure or belief.stop.unseen_goal is not None)
        aim = "stop" if whole.ends_on_streets else "leave the streets"
        return success(f"to {aim}, {belief.stop!r}")

    def _over(self, streets: SeenStreets, line: Floats, steps: Sequence[Step]) -> Waypoints:
        """Return a line at the height that some steps leave the drone at."""
        height_m = max(height_after(steps, self.args.height_m) or self.args.height_m, LOWEST_M)
        flown_z = streets.ground_at(line) - height_m
        return tuple((x, y, z) for x, y, z in np.column_stack([line, flown_z]).tolist())
