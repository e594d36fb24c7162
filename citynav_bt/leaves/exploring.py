"""The paper's planners for where memory does not reach."""

import math
from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat

from citynav_bt.geometry import ground_distance
from citynav_bt.leaves.agent import Agent
from citynav_bt.leaves.leaf import (
    Leaf,
    LeafArgs,
    Outcome,
    Reads,
    Writes,
    failure,
    prompt_with,
    success,
)
from citynav_bt.perception import Scene
from citynav_bt.planning.landmark import Landmarks
from citynav_bt.planning.oroi import OROI_VARIABLES, Oroi, best_of_each, choose_lead
from citynav_bt.planning.route import Route, Visit
from citynav_bt.planning.waypoint import no_lower_than, part_way


class SelectOROI(Leaf):
    """Picks the next landmark if it is in view, or else asks which object leads to it."""

    class Args(LeafArgs):
        prompt: Annotated[str, prompt_with(*OROI_VARIABLES)] = Field(
            "oroi@1", description="Chooses among the objects in view."
        )
        images: bool = Field(False, description="Whether the model is shown the views too.")
        min_score: float = Field(
            0.04, ge=0, le=1, description="The detector score at which a landmark is in view."
        )
        min_range_m: NonNegativeFloat = Field(
            25, description="Nearer objects lead nowhere, and are not offered."
        )

    scene = Reads(Scene)
    landmarks = Reads(Landmarks)
    progress = Reads(int)
    oroi = Writes(Oroi)

    def step(self, agent: Agent) -> Outcome:
        if self.progress >= len(self.landmarks):
            return failure("no landmark is left to find")
        phrase = self.landmarks[self.progress].phrase
        seen = self.scene.sightings_of(phrase)
        if seen and seen[0].score >= self.args.min_score:
            self.oroi = Oroi(phrase, seen[0].position, self.progress)
            return success(f"'{phrase}' is in view, scoring {seen[0].score:.2f}")

        # The landmarks were asked for, not captioned: a weak box does not put one in view.
        asked = {landmark.phrase.casefold() for landmark in self.landmarks}
        options = best_of_each(
            [
                each
                for each in self.scene.sightings
                if (each.phrase.casefold() not in asked or each.score >= self.args.min_score)
                and ground_distance(each.position, agent.pose.position) >= self.args.min_range_m
            ]
        )
        if not options:
            return failure(f"neither '{phrase}' nor anything to follow is in view")
        lead = choose_lead(
            agent.models.language,
            self.args.prompt,
            instruction=agent.instruction,
            landmark=phrase,
            scene=self.scene,
            options=options,
            with_images=self.args.images,
        )
        self.oroi = Oroi(lead.phrase, lead.position)
        return success(f"'{lead.phrase}' may lead to '{phrase}'")


class PlanWaypoint(Leaf):
    """Plans a route part of the way to the OROI."""

    class Args(LeafArgs):
        fraction: float = Field(0.6, gt=0, le=1, description="How much of the way to go.")
        max_m: PositiveFloat = Field(80, description="The farthest to go before looking again.")
        min_height_m: float = Field(10, description="The lowest to fly, above the start.")

    oroi = Reads(Oroi)
    route = Writes(Route)

    def step(self, agent: Agent) -> Outcome:
        oroi, here = self.oroi, agent.pose.position
        waypoint = part_way(here, oroi.position, self.args.fraction, self.args.max_m)
        waypoint = no_lower_than(waypoint, agent.start.z - self.args.min_height_m)
        visits = () if oroi.landmark is None else (Visit(oroi.landmark, oroi.position),)
        self.route = Route((waypoint,), visits)
        return success(f"{ground_distance(here, waypoint):.0f} m toward '{oroi.phrase}'")


class RandomWalk(Leaf):
    """Plans a level route in a random direction."""

    class Args(LeafArgs):
        distance_m: float = Field(20, ge=5, description="How far to go.")

    route = Writes(Route)

    def step(self, agent: Agent) -> Outcome:
        bearing = agent.rng.uniform(-math.pi, math.pi)
        self.route = Route((agent.pose.moved(self.args.distance_m, bearing).position,))
        return success(f"{self.args.distance_m:g} m at {math.degrees(bearing):.0f} degrees")
