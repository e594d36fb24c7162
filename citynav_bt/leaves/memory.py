"""Leaves that use the global memory."""

import math
from pathlib import Path

from pydantic import Field, NonNegativeFloat, PositiveFloat

from citynav_bt.belief.hypothesis import Hypotheses
from citynav_bt.belief.score import Trust
from citynav_bt.belief.street_search import SearchOptions
from citynav_bt.belief.streets import lay_plan
from citynav_bt.geometry import Position, ground_distance
from citynav_bt.instruction.plan import NO_PLAN, Plan
from citynav_bt.leaves.leaf import (
    SUCCESS,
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
from citynav_bt.leaves.street_args import StreetSearchArgs, options_of
from citynav_bt.memory import Match, Objective, PlacePriors, Query, Recollection, WaypointId, recall
from citynav_bt.memory.streets import StreetMap
from citynav_bt.planning.landmark import Landmarks
from citynav_bt.planning.route import Route, Visit
from citynav_bt.planning.stated import strays_from
from citynav_bt.planning.street_route import waypoints_of
from citynav_bt.planning.waypoint import part_way

# The cosine objective's cost is the released code's.
_COST_AND_FLOOR = {"probability": (0.004, 0.1), "cosine": (0.0001, 0.01)}


class HasStreetMap(Condition):
    """Succeeds when the run gives a street map as the memory."""

    def step(self, agent: Agent) -> Outcome:
        return SUCCESS if isinstance(agent.memory, StreetMap) else failure("the run gives no map")


class MemoryLookup(Leaf):
    """Succeeds when a remembered waypoint lies within reach."""

    class Args(LeafArgs):
        radius_m: PositiveFloat = Field(20, description="How far the waypoint may be.")

    entry = Writes(WaypointId)

    def step(self, agent: Agent) -> Outcome:
        here = agent.pose.position
        nearest = agent.memory.nearest(here, within_m=self.args.radius_m)
        if nearest is None:
            return failure(f"nothing remembered within {self.args.radius_m:g} m")
        self.entry = nearest
        return success(f"a waypoint {math.dist(here, agent.memory.position(nearest)):.0f} m away")


class DijkstraTraverse(Leaf):
    """Plans the remembered route most likely to pass the remaining landmarks in order.

    On a street map it ranks whole routes against the whole plan, once.
    """

    class Args(StreetSearchArgs):
        objective: Objective = Field(
            "probability",
            description="What to sum: log probabilities of remembered objects, or, as the "
            "paper's released code does, raw cosines of whole views.",
        )
        cost_per_m: float | None = Field(
            None,
            gt=0,
            le=1,
            description="What a metre flown takes off the sum. Left out, it suits the objective.",
        )
        floor: float | None = Field(
            None,
            gt=0,
            le=1,
            description="The least probability, or cosine, at which memory holds a landmark. "
            "Left out, it suits the objective.",
        )
        skip: bool = Field(True, description="Whether to pass over landmarks that memory lacks.")
        last: bool = Field(True, description="False leaves the last landmark to other leaves.")
        radius_m: PositiveFloat = Field(600, description="The radius of the subgraph searched.")
        nms_m: PositiveFloat = Field(15, description="Candidates this close count as one.")
        standoff_m: PositiveFloat = Field(
            12, description="How near to a landmark counts as beside it."
        )
        approach_m: NonNegativeFloat = Field(
            30, description="How far the route may leave the graph to end beside its landmark."
        )
        calibration: str | None = Field(
            None,
            description="Street maps: a file from `citynav train calibration`, in place of ours.",
        )
        clearance_m: PositiveFloat = Field(
            3, description="Street maps: the least height over the ground, and over a building."
        )
        sure: float = Field(
            0.5, ge=0, le=1, description="Street maps: a route less likely is reported as a guess."
        )

    entry = Reads(WaypointId)
    landmarks = Reads(Landmarks)
    progress = Reads(int)
    priors = Reads(PlacePriors, default=PlacePriors())
    plan = Reads(Plan, default=NO_PLAN)
    route = Writes(Route)
    hypotheses = Writes(Hypotheses)

    def __init__(self) -> None:
        self._tried: list[tuple[int, Position]] = []  # the progress, and where its route led

    def step(self, agent: Agent) -> Outcome:
        if isinstance(agent.memory, StreetMap):
            return self._through_streets(agent, agent.memory)
        phrases = [landmark.phrase for landmark in self.landmarks[self.progress :]]
        phrases = phrases if self.args.last else phrases[:-1]
        priors = PlacePriors(self.priors.chances[self.progress :])
        embedder = agent.models.embedder
        found = recall(agent.memory, self.entry, phrases, embedder, self._query(), priors)
        if found is None:
            return failure("memory holds no confident route past the remaining landmarks")
        if self._was_tried(found.matches[-1].place):
            return failure("memory offers only a route that was already flown")
        self._tried.append((self.progress, found.matches[-1].place))
        self.route = self._route(found)
        self.hypotheses = ()
        return success(
            ", ".join(f"{phrases[each.landmark]} ({each.confidence:.2f})" for each in found.matches)
        )

    def _through_streets(self, agent: Agent, streets: StreetMap) -> Outcome:
        args = self.args
        if self._tried:
            return failure("the map offers only a route that was already flown")
        calibration = Path(args.calibration).expanduser() if args.calibration else None
        options, trust = options_of(args, SearchOptions), options_of(args, Trust)
        found = lay_plan(self.plan, streets, agent.start, options, calibration, trust)
        if not found:
            return failure("the plan goes nowhere")
        if strays_from(self.plan, agent.start, (*found[0].end, 0.0)):
            return failure("the streets do not lead where the plan's turns and lengths do")
        if found[0].chance < args.sure or found[0].unseen_goal:
            agent.count("best_guesses")
        waypoints = waypoints_of(found[0], self.plan, streets, agent.drone.path, args.clearance_m)
        self._tried.append((self.progress, waypoints[-1]))
        last = [Visit(len(self.landmarks) - 1, waypoints[-1])] if self.landmarks else []
        self.route = Route(waypoints, tuple(last), remembered=True)
        self.hypotheses = found
        return success(f"by the map, {found[0]!r}")

    def _query(self) -> Query:
        args = self.args
        usual_cost, usual_floor = _COST_AND_FLOOR[args.objective]
        return Query(
            objective=args.objective,
            cost_per_m=args.cost_per_m or usual_cost,
            floor=args.floor or usual_floor,
            skip=args.skip,
            radius_m=args.radius_m,
            nms_m=args.nms_m,
        )

    def _was_tried(self, end: Position) -> bool:
        return any(
            progress == self.progress and math.dist(end, earlier) <= self.args.nms_m
            for progress, earlier in self._tried
        )

    def _route(self, found: Recollection) -> Route:
        *passed, last = found.matches
        end = self._toward(last)
        nearest = [*((each, each.node) for each in passed), (last, end)]
        visits = tuple(self._visit(match, position) for match, position in nearest)
        approach = () if end == last.node else (end,)
        return Route(found.waypoints + approach, visits, remembered=True)

    def _toward(self, match: Match) -> Position:
        """Return the end of a level leg from the graph toward a landmark."""
        left_m = ground_distance(match.node, match.place) - self.args.standoff_m
        level = (match.place[0], match.place[1], match.node[2])
        return part_way(match.node, level, 1.0, max(0.0, min(left_m, self.args.approach_m)))

    def _visit(self, match: Match, nearest: Position) -> Visit:
        """Name the landmark's own place where the route stays far from it, for others to reach."""
        beside = round(ground_distance(nearest, match.place), 3) <= self.args.standoff_m
        return Visit(self.progress + match.landmark, nearest if beside else match.place)
