"""Leaves that lay a plan along the streets that the camera has shown, and follow them."""

import math
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field, FiniteFloat, NonNegativeFloat, PositiveFloat, PositiveInt

from citynav_bt.belief.findings import Findings, at_junctions, notes_near
from citynav_bt.belief.hypothesis import Hypotheses
from citynav_bt.belief.partial_map import MapOptions, StreetBelief, partial_map
from citynav_bt.belief.stages import stages_of
from citynav_bt.belief.street_plans import clue_counts
from citynav_bt.geometry import STEP_M, Position
from citynav_bt.instruction.heights import height_after
from citynav_bt.instruction.plan import Plan
from citynav_bt.leaves.leaf import (
    SUCCESS,
    Agent,
    Condition,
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
from citynav_bt.perception.signs import SeenSigns
from citynav_bt.perception.street_graph import StreetGraph
from citynav_bt.perception.streets import SeenStreets
from citynav_bt.planning.landmark import Landmarks
from citynav_bt.planning.places import Place
from citynav_bt.planning.route import Route, Visit
from citynav_bt.planning.street_looks import LookOptions, next_leg

Clue = Literal["lights", "names", "junctions", "things", "heights"]
Notes = tuple[StreetNotes, ...]

FORWARD_SHARE = 0.75  # of the actions on a route, as the rest are turns
LOWEST_M = 3.0


class WeighClues(Leaf):
    """Finds whether the plan goes by streets, or to things that stand about."""

    class Args(LeafArgs):
        weights: dict[Clue, FiniteFloat] = Field(
            {"lights": 3, "names": 1.5, "junctions": 0.6, "things": -0.6, "heights": -3},
            description="What each counts for: a light, a proper name or a junction that the plan "
            "mentions, a nameless thing that it goes to, and a climb or landing.",
        )
        least: FiniteFloat = Field(2, description="The least sum.")

    plan = Reads(Plan)
    by_streets = Writes(bool)

    def step(self, agent: Agent) -> Outcome:
        counts = clue_counts(self.plan)
        total = sum(weight * counts[clue] for clue, weight in self.args.weights.items())
        self.by_streets = total >= self.args.least and bool(stages_of(self.plan))
        return success(f"they weigh {total:g} for streets")


class GoesByStreets(Condition):
    """Succeeds when `WeighClues` has found that the plan goes by streets."""

    by_streets = Reads(bool, default=False)

    def step(self, agent: Agent) -> Outcome:
        return SUCCESS if self.by_streets else failure("the plan does not go by streets")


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

    streets = Updates(SeenStreets | None, default=None)
    looked_from = Updates(tuple[Place, ...], default=())
    street_graph = Writes(StreetGraph)

    def step(self, agent: Agent) -> Outcome:
        self.streets = streets = self.streets or SeenStreets(agent.start)
        for view in agent.look([*map(math.radians, self.args.turns_deg)]):
            streets.add(view)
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

    street_belief = Reads(StreetBelief | None, default=None)
    looked_from = Reads(tuple[Place, ...], default=())

    def __init__(self) -> None:
        self._read_from: list[Position] = []

    def step(self, agent: Agent) -> Outcome:
        here = agent.pose.position
        earlier = [*self._read_from, *(each.position for each in self.looked_from)]
        if not self.street_belief or any(math.dist(here, at) < self.args.every_m for at in earlier):
            return SUCCESS
        self._read_from.append(here)
        return super().step(agent)


class LayOnStreets(Leaf):
    """Weighs the whole plan against the streets, names and lights seen so far.

    A hypothesis may run on into streets not yet seen. It fails where the start is in no street.
    """

    class Args(LeafArgs):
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
        beam: int = Field(24, ge=1, le=1000, description="Places kept at each step.")
        beam_depth: PositiveFloat = Field(8, description="How much less than the best they score.")
        within_m: PositiveFloat = Field(
            20, description="It stops where the goal is likeliest to be this near."
        )

    plan = Reads(Plan)
    streets = Reads(SeenStreets | None, default=None)
    street_graph = Reads(StreetGraph)
    looked_from = Reads(tuple[Place, ...], default=())
    signs = Reads(SeenSigns | None, default=None)
    street_notes = Reads(Notes | None, default=None)
    calibration = Reads(Path | None, default=None)
    street_belief = Writes(StreetBelief | None)
    hypotheses = Writes(Hypotheses)

    def step(self, agent: Agent) -> Outcome:
        from citynav_bt.belief.street_search import SearchOptions  # it imports torch
        from citynav_bt.belief.streets import weigh_streets

        args, own = self.args, self._findings()
        self.street_belief, self.hypotheses = None, ()
        layout = MapOptions(**args.model_dump(include={"block_m", "read_m", "start_within_m"}))
        streets = partial_map(own.with_notes(self.street_notes or ()), agent.start, layout)
        if streets is None or not stages_of(self.plan):
            return failure("the plan goes nowhere" if streets else "the start is in no street")
        searching = {"name_odds", "kind_odds", "beam", "beam_depth", "within_m"}
        options = SearchOptions(radius_m=math.inf, **args.model_dump(include=searching))
        belief = weigh_streets(self.plan, streets, agent.start, options, self.calibration)
        self.street_belief, self.hypotheses = belief, belief.hypotheses
        agent.street_notes = own.notes()
        return success(repr(belief))

    def _findings(self) -> Findings:
        signs = self.signs or SeenSigns()
        is_sure = signs.light_sightings >= self.args.light_sightings
        return Findings(
            self.street_graph,
            (*signs.places, *(self.streets.greens if self.streets else ())),
            signs.lights[is_sure | at_junctions(self.street_graph, signs.lights)],
            np.reshape([each.position[:2] for each in self.looked_from], (-1, 2)),
        )


class IsOnStreets(Condition):
    """Succeeds when the plan has been laid along streets, which then hold all its steps."""

    street_belief = Reads(StreetBelief | None, default=None)

    def step(self, agent: Agent) -> Outcome:
        return SUCCESS if self.street_belief else failure("the plan is not laid along streets")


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
    street_belief = Reads(StreetBelief | None)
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

        height_m = max(height_after(self.plan.steps, args.height_m) or args.height_m, LOWEST_M)
        flown_z = self.streets.ground_at(leg.line) - height_m
        waypoints = tuple((x, y, z) for x, y, z in np.column_stack([leg.line, flown_z]).tolist())
        self.hypotheses = (
            (belief.stop, *belief.hypotheses[1:]) if leg.is_last else belief.hypotheses
        )
        if not leg.is_last:
            self.route = Route(waypoints)
            return success(f"to look where the route passes with a chance of {leg.chance:.0%}")
        if leg.chance < args.sure or belief.stop.unseen_goal:
            agent.events["best_guesses"] = 1
        self.route = Route(waypoints, (Visit(len(self.landmarks) - 1, waypoints[-1]),))
        return success(f"to stop, {belief.stop!r}")
