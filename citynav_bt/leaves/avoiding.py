"""The leaf that keeps routes away from what the plan says to avoid."""

from dataclasses import replace

from pydantic import Field, PositiveFloat

from citynav_bt.instruction.plan import Plan
from citynav_bt.leaves.leaf import SUCCESS, Agent, Leaf, LeafArgs, Outcome, Reads, Updates, success
from citynav_bt.perception import ObjectMap
from citynav_bt.planning.approach import likely_tracks
from citynav_bt.planning.route import Route
from citynav_bt.planning.ways import at_height, clear_of, ending_clear_of


class KeepClear(Leaf):
    """Bends the route round the things that the plan says to avoid.

    A route that only leads to a look also ends clear of them.
    """

    class Args(LeafArgs):
        margin_m: PositiveFloat = Field(30, description="How far from their edges to keep.")
        min_chance: float = Field(
            0.2, gt=0, le=1, description="How like its phrase an object must be, to be avoided."
        )

    plan = Reads(Plan)
    objects = Reads(ObjectMap)
    route = Updates(Route)

    def step(self, agent: Agent) -> Outcome:
        reached = {step.to.what for step in self.plan.steps if step.to}
        phrases = {thing.what for step in self.plan.steps for thing in step.avoiding} - reached
        way = first = [(x, y) for x, y, _ in (agent.pose.position, *self.route.waypoints)]
        for phrase in sorted(phrases) if self.route.waypoints else ():
            for track in likely_tracks(self.objects, phrase, self.args.min_chance):
                if not self.route.visits:
                    way = ending_clear_of(way, track.footprint, self.args.margin_m)
                way = clear_of(way, track.footprint, self.args.margin_m)
        if way == first:
            return SUCCESS
        z = min(z for _, _, z in self.route.waypoints)
        self.route = replace(self.route, waypoints=at_height(way, z))
        return success("round what is to be avoided")
