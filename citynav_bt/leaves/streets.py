"""Leaves that lay a plan along the streets that the camera has shown, and follow them."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from citynav_bt.belief.findings import Findings, at_junctions, notes_near
from citynav_bt.belief.hypothesis import Hypotheses
from citynav_bt.belief.partial_map import MapOptions, StreetBelief, partial_map, unseen_town
from citynav_bt.belief.plain_things import as_places, plain_things, spot_to_search
from citynav_bt.geometry import STEP_M, Pose, Position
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
from citynav_bt.leaves.street_args import StreetSearchArgs
from citynav_bt.memory.street_notes import StreetNotes
from citynav_bt.memory.streets import Floats, PartialMap
from citynav_bt.perception import ObjectMap
from citynav_bt.perception.signs import SeenSigns
from citynav_bt.perception.street_graph import StreetGraph
from citynav_bt.perception.streets import SeenStreets
from citynav_bt.planning.landmark import Landmark, Landmarks
from citynav_bt.planning.places import Place
from citynav_bt.planning.route import Route, Visit
from citynav_bt.planning.search import Gaze
from citynav_bt.planning.street_looks import LookOptions, next_leg, step_at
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

    by_streets = Reads(bool, default=False)
    looked_from = Reads(tuple[Place, ...], default=())

    def __init__(self) -> None:
        self._read_from: list[Position] = []

    def step(self, agent: Agent) -> Outcome:
        here = agent.pose.position
        earlier = [*self._read_from, *(each.position for each in self.looked_from)]
        if not self.by_streets or any(math.dist(here, at) < self.args.every_m for at in earlier):
            return SUCCESS
        self._read_from.append(here)
        return super().step(agent)


class LayOnStreets(Leaf):
    """Weighs the whole plan against the streets, names, lights and things seen so far.

    A hypothesis may run on into streets not yet seen. It fails where the start is in no street.
    """

    class Args(StreetSearchArgs):
        start_within_m: PositiveFloat = Field(
            15, description="How far the start may be from the middle of a street."
        )
        block_m: PositiveFloat = Field(
            80, description="The length of a block in streets that have not been seen."
        )
        read_m: PositiveFloat = Field(
            24, description="Boards this far from every look are unread, so it sets their spacing."
        )
        name_odds: NonNegativeFloat = Field(
            20, description="The odds that a name in the plan is read, on the right route."
        )
        kind_odds: NonNegativeFloat = Field(1, description="The same for a thing with no name.")
        light_sightings: PositiveInt = Field(
            2, description="From how many places a light between junctions must be seen."
        )
        beam_depth: PositiveFloat = Field(8, description="How much less than the best they score.")
        thing_chance: float = Field(
            0.5, gt=0, le=1, description="How like its phrase a detected thing must be, to count."
        )

    plan = Reads(Plan)
    streets = Reads(SeenStreets | None, default=None)
    street_graph = Reads(StreetGraph)
    looked_from = Reads(tuple[Place, ...], default=())
    signs = Reads(SeenSigns | None, default=None)
    street_notes = Reads(Notes | None, default=None)
    calibration = Reads(Path | None, default=None)
    objects = Reads(ObjectMap | None, default=None)
    street_belief = Writes(StreetBelief | None)

    def __init__(self) -> None:
        self._unseen_support: dict[bool, float] = {}  # by whether the town has lights

    def step(self, agent: Agent) -> Outcome:
        own, self.street_belief = self._findings(), None
        layout = MapOptions(**self.args.model_dump(include={"block_m", "read_m", "start_within_m"}))
        streets = partial_map(own.with_notes(self.street_notes or ()), agent.start, layout)
        belief = None if streets is None else self._weighed(streets, agent.start)
        if belief is None:
            return failure("the start is in no street" if streets is None else "it goes nowhere")
        has_lights = bool(belief.streets.signals.any())
        if has_lights not in self._unseen_support:
            town = unseen_town(agent.start, layout, has_lights=has_lights)
            self._unseen_support[has_lights] = (self._weighed(town, agent.start) or belief).support
        support = belief.support - self._unseen_support[has_lights]
        self.street_belief = replace(belief, support=support)
        agent.street_notes = own.notes()
        return success(repr(belief))

    def _weighed(self, streets: PartialMap, start: Pose) -> StreetBelief | None:
        from citynav_bt.belief.streets import weigh_streets  # it imports torch

        options = replace(self.args.search_options(), radius_m=math.inf)
        return weigh_streets(self.plan, streets, start, options, self.calibration)

    def _findings(self) -> Findings:
        signs = self.signs or SeenSigns()
        is_sure = signs.light_sightings >= self.args.light_sightings
        things = as_places(self.objects, self.args.thing_chance) if self.objects else ()
        return Findings(
            self.street_graph,
            (*signs.places, *things, *(self.streets.greens if self.streets else ())),
            signs.lights[is_sure | at_junctions(self.street_graph, signs.lights)],
            np.reshape([each.position[:2] for each in self.looked_from], (-1, 2)),
        )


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
    street_belief = Reads(StreetBelief | None)
    plain_things = Writes(Landmarks)
    gaze = Writes(Gaze)

    def __init__(self) -> None:
        self._looked_from: list[Position] = []

    def step(self, agent: Agent) -> Outcome:
        args, belief, pose = self.args, self.street_belief, agent.pose
        things = plain_things(self.plan)
        if belief is None or not things or len(self._looked_from) >= args.most_looks:
            return failure("no plain thing is to be sought")
        spot = spot_to_search(belief, things, (pose.x, pose.y), args.within_m)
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
    """Plans the way along the streets to the next look that is worth it, or else to the stop."""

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

    plan = Reads(Plan)
    landmarks = Reads(Landmarks)
    streets = Reads(SeenStreets | None, default=None)
    street_belief = Reads(StreetBelief | None, default=None)
    hypotheses = Writes(Hypotheses)
    route = Writes(Route)

    def __init__(self) -> None:
        self._tried: list[tuple[float, float]] = []

    def step(self, agent: Agent) -> Outcome:
        args, belief = self.args, self.street_belief
        if belief is None or self.streets is None:
            return failure("the plan is not laid along streets")
        actions = min(args.actions - len(agent.drone.path), agent.drone.actions_left)
        range_m = FORWARD_SHARE * STEP_M * actions * (len(self._tried) < args.most_looks)
        least = args.lost_chance if belief.lacks_its_name(self.plan) else args.min_chance
        options = LookOptions(min_chance=least, doubling_m=args.doubling_m, range_m=range_m)
        leg = next_leg(belief, (agent.pose.x, agent.pose.y), np.array(self._tried), options)
        self._tried.append(tuple(leg.line[-1]))

        # It keeps the height of the step that it is on, and takes up the last only at the stop.
        on = step_at(belief.stop if leg.is_last else belief.hypotheses[0], leg.line[-1])
        waypoints = self._over(self.streets, leg.line, self.plan.steps[: on + 1])
        if leg.is_last:
            stop = self._over(self.streets, leg.line[-1:], self.plan.steps)
            waypoints = waypoints if stop == waypoints[-1:] else waypoints + stop
        self.hypotheses = (
            (belief.stop, *belief.hypotheses[1:]) if leg.is_last else belief.hypotheses
        )
        if not leg.is_last:
            self.route = Route(waypoints)
            return success(f"to look where the route passes with a chance of {leg.chance:.0%}")
        agent.note_guess(leg.chance < args.sure or belief.stop.unseen_goal is not None)
        last = [Visit(len(self.landmarks) - 1, waypoints[-1])] if self.landmarks else []
        self.route = Route(waypoints, tuple(last))
        return success(f"to stop, {belief.stop!r}")

    def _over(self, streets: SeenStreets, line: Floats, steps: Sequence[Step]) -> Waypoints:
        """Return a line at the height that some steps leave the drone at."""
        height_m = max(height_after(steps, self.args.height_m) or self.args.height_m, LOWEST_M)
        flown_z = streets.ground_at(line) - height_m
        return tuple((x, y, z) for x, y, z in np.column_stack([line, flown_z]).tolist())
