"""Leaves that give `LocateLandmarks` streets to propose hypotheses along."""

import math

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from citynav_bt.belief.findings import Findings, at_junctions
from citynav_bt.belief.guesses import Belief
from citynav_bt.belief.partial_map import Chart, MapOptions, chart_of
from citynav_bt.belief.score import Trust
from citynav_bt.belief.seen_streets import StreetOptions
from citynav_bt.belief.street_search import SearchOptions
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
from citynav_bt.memory.street_notes import StreetNotes
from citynav_bt.perception.signs import SeenSigns
from citynav_bt.perception.street_graph import StreetGraph
from citynav_bt.perception.streets import SeenStreets
from citynav_bt.planning.places import Place
from citynav_bt.tree.ports import Awaits


class ProposeStreets(Leaf):
    """Has `LocateLandmarks` propose hypotheses that set out along streets, beside the others.

    Steps along streets are then left to `FollowStreets`, so the tree must go on to chart them.
    """

    class Args(StreetSearchArgs):
        street_chance: float = Field(
            0.3, gt=0, lt=1, description="That a plan sets out along streets, whatever it says."
        )
        leaving_chance: float = Field(
            0.1, ge=0, lt=1, description="That it then leaves them for the air, before its end."
        )
        margin: NonNegativeFloat = Field(
            3, description="The log odds that it takes to change where the streets are left."
        )
        rivals: int = Field(3, ge=1, le=50, description="How many other such places are tried.")
        rival_depth: PositiveFloat = Field(
            12, description="How far behind one may be along the streets, and still be tried."
        )
        beam_depth: PositiveFloat = Field(
            8, description="How much less than the best a place in the beam may score."
        )
        name_odds: NonNegativeFloat = Field(
            20, description="The odds that a name in the plan is read, on the right route."
        )
        kind_odds: NonNegativeFloat = Field(1, description="The same for a thing with no name.")

    chart = Awaits(Chart)
    street_options = Writes(StreetOptions)

    def step(self, agent: Agent) -> Outcome:
        args = self.args
        search = options_of(args, SearchOptions, radius_m=math.inf)
        trust = options_of(args, Trust)
        self.street_options = options_of(args, StreetOptions, search=search, trust=trust)
        return SUCCESS


class MayGoByStreets(Condition):
    """Succeeds when the way on is likely enough to keep to streets, for a look at them."""

    class Args(LeafArgs):
        min_chance: float = Field(
            0.05, gt=0, le=1, description="By the words, and by how other hypotheses fare."
        )

    belief = Reads(Belief)
    progress = Reads(int)

    def step(self, agent: Agent) -> Outcome:
        chance = max(self.belief.street_chances[self.progress :], default=0.0)
        ending = success if chance >= self.args.min_chance else failure
        return ending(f"streets have a chance of {chance:.0%}")


class ChartStreets(Leaf):
    """Draws up the streets, names and lights that were seen or remembered, as a partial map.

    Past each frontier it has a made-up grid, so that a hypothesis may run on into the unseen.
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
        light_sightings: PositiveInt = Field(
            2, description="From how many places a light between junctions must be seen."
        )

    streets = Reads(SeenStreets | None, default=None)
    street_graph = Reads(StreetGraph)
    looked_from = Reads(tuple[Place, ...], default=())
    signs = Reads(SeenSigns | None, default=None)
    street_notes = Reads(tuple[StreetNotes, ...] | None, default=None)
    chart = Writes(Chart)

    def step(self, agent: Agent) -> Outcome:
        own = self._findings()
        layout = options_of(self.args, MapOptions)
        self.chart = chart = chart_of(own.with_notes(self.street_notes or ()), agent.start, layout)
        if chart.streets is not None:
            agent.street_notes = own.notes()
        return success(repr(chart))

    def _findings(self) -> Findings:
        signs = self.signs or SeenSigns()
        is_sure = signs.light_sightings >= self.args.light_sightings
        return Findings(
            self.street_graph,
            (*signs.places, *(self.streets.greens if self.streets else ())),
            signs.lights[is_sure | at_junctions(self.street_graph, signs.lights)],
            np.reshape([each.position[:2] for each in self.looked_from], (-1, 2)),
        )
