"""Proposes every likely way to fly a plan along streets: a beam search, a layer for each stage."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from citynav_bt.belief.lattice import Layer, log_sums
from citynav_bt.belief.moves import Moves
from citynav_bt.belief.score import Score
from citynav_bt.belief.stages import Stage, is_at_a_junction, stages_of
from citynav_bt.belief.street_surveys import moves_along
from citynav_bt.belief.stretches import Features, turn_errors, turn_features, turn_options
from citynav_bt.belief.ways import STRAIGHT_ON, ShortestPaths, Stand, Way, ways_of
from citynav_bt.geometry import Pose, wrap_angle
from citynav_bt.instruction.plan import Plan, Thing
from citynav_bt.memory.graph import Nodes
from citynav_bt.memory.streets import Floats, PartialMap, StreetMap

REACH_M = 500.0  # of a stretch that gives no length, and 100 m for each junction that it counts
SHORTCUTS = 4  # shortest paths go to this many places, from this many stands
RUN_OUT = 5  # a shortest path may end this many waypoints before or after its place


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    radius_m: float = 1000.0  # places and shortest paths further from the start are left out
    beam: int = 40
    beam_depth: float = math.inf  # a stand that scores this much less than the best is dropped
    within_m: float = 20.0  # a stop this near the plan's true end is as good as one at it


class StreetSearch:
    """One plan's search, from one pose."""

    def __init__(
        self, streets: StreetMap, start: Pose, score: Score, options: SearchOptions
    ) -> None:
        self.ways = ways_of(streets)
        self.score = score
        self.options = options
        self._streets = streets
        self._start = start
        self._partial = streets if isinstance(streets, PartialMap) else None
        in_reach = streets.nodes_within(start.position, options.radius_m)
        real = in_reach[in_reach < self._partial.real] if self._partial else in_reach
        self._paths = ShortestPaths(self.ways, real)
        self._lights_known = bool(streets.signals[in_reach].any())

    def layers(self, plan: Plan, favoured: Collection[int] = ()) -> list[Layer]:
        """Return the lattice. Stands on `favoured` arcs get a beam of their own, for fitting."""
        layers = [self._setting_out(self._entry())]
        askew = min(abs(self._turn_onto(stand)) for stand in layers[0].stands) > STRAIGHT_ON
        for stage in stages_of(plan, facing_a_street=not askew):
            layers.append(self._onward(layers[-1], stage, favoured))
        return layers

    def ending_after(self, layers: Sequence[Layer], steps: int) -> list[Layer]:
        """Return the lattice of a plan's first steps, which may now end away from any turn."""
        *earlier, last = (layer for layer in layers if layer.step < steps)
        if last.stage and last.stage.after and isinstance(last.judged, Moves):
            last = self._onward(earlier[-1], replace(last.stage, after=None))
        return [*earlier, last]

    def _onward(self, last: Layer, stage: Stage, favoured: Collection[int] = ()) -> Layer:
        width = self.options.beam * (4 if stage.step.do == "turn" else 1)
        ranked = np.argsort(-last.forward, kind="stable").tolist()
        on_route = [each for each in ranked if last.stands[each].arc in favoured]
        least = last.forward.max() - self.options.beam_depth
        best = [each for each in ranked[:width] if last.forward[each] >= least]
        kept = list(dict.fromkeys(best + on_route[: width // 3]))
        expand = self._turn if stage.step.do == "turn" else self._go
        return expand(stage, last, kept)

    def _entry(self) -> int:
        if self._partial:
            return self._paths.nearest_node(np.array([self._start.position[:2]]))
        entry = self._streets.nearest(self._start.position)
        assert entry is not None
        return entry

    def _setting_out(self, entry: int) -> Layer:
        """The drone may have come to the nearest waypoint along any of its streets."""
        stands = [Stand(arc ^ 1) for arc in self.ways.leaving(entry)]
        turns, asked = np.array(list(map(self._turn_onto, stands))), np.zeros(len(stands))
        features = turn_features(turns, asked, np.abs(turns).min(keepdims=True), first=True)
        return self._layer(None, np.zeros(1), [0] * len(stands), stands, features)

    def _turn_onto(self, stand: Stand) -> float:
        return wrap_angle(self.ways.heading(stand) - self._start.yaw)

    def _turn(self, stage: Stage, last: Layer, kept: list[int]) -> Layer:
        rows = []
        for source in kept:
            options = turn_options(self.ways, last.stands[source])
            asked = self._turn_asked(stage, last.stands[source])
            least = turn_errors(np.array([turn for _, turn in options]), np.array(asked)).min()
            rows += [(source, stand, turn, asked, least) for stand, turn in options]
        sources, stands, *angles = zip(*rows, strict=True)
        turns, asked_for, least_errors = map(np.array, angles)
        features = turn_features(turns, asked_for, least_errors, first=False)
        return self._layer(stage, last.forward, sources, stands, features)

    def _turn_asked(self, stage: Stage, stand: Stand) -> float:
        step = stage.step
        heading = self._start.yaw if stage.before is None else self.ways.heading(stand)
        if step.heading_deg is not None:
            wanted = math.radians(step.heading_deg)
        elif step.degrees is not None or not step.toward:
            wanted = heading + math.radians(step.degrees or 0)
        elif outlines := self.score.sights.likeliest(Thing(what=step.toward)):
            north, east = outlines[0].mean(axis=0) - self.ways.spots[self.ways.node(stand)]
            wanted = math.atan2(east, north)
        else:
            wanted = heading
        return math.remainder(wanted - self.ways.heading(stand), math.tau)

    def _go(self, stage: Stage, last: Layer, kept: list[int]) -> Layer:
        step = stage.step
        counted = max((step.to and step.to.count) or 0, step.blocks or 0)
        reach_m = REACH_M * math.ceil(max(1, counted / 5, 1.3 * (step.distance_m or 0) / REACH_M))
        sourced = [
            (source, way)
            for rank, source in enumerate(kept)
            for way in self._ways_on(stage, last.stands[source], reach_m, rank < SHORTCUTS)
        ]
        moves = moves_along(
            self.ways,
            [way for _, way in sourced],
            to_a_turn=stage.after is not None and is_at_a_junction(stage.after),
            lights_known=self._lights_known,
        )
        way_numbers, lengths = np.divmod(moves.ends, moves.ways.shape[1])
        chosen = [(*sourced[way], length) for way, length in zip(way_numbers, lengths, strict=True)]
        stands = [Stand(int(way.arcs[n - 1])) if n else way.start for _, way, n in chosen]
        arcs = [way.arcs[:length] for _, way, length in chosen]
        sources = [source for source, _, _ in chosen]
        return self._layer(stage, last.forward, sources, stands, moves, arcs)

    def _ways_on(self, stage: Stage, stand: Stand, reach_m: float, shortcuts: bool) -> list[Way]:
        ways = list(self.ways.straight_on(stand, reach_m))
        if self._partial and shortcuts and ways[0].dead_end:
            ways += self._round_the_corner(ways[0])
        if not (shortcuts and stage.step.to and ("to", stage.step.to) in stage.things):
            return ways
        here = self.ways.spots[self.ways.node(stand)]
        likely = self.score.sights.likeliest(stage.step.to)
        nearest = sorted(likely, key=lambda outline: np.linalg.norm(outline - here, axis=1).min())
        targets = {self._paths.nearest_node(outline) for outline in nearest[:SHORTCUTS]}
        straight = [way.arcs.tolist() for way in ways]
        for arcs in self._paths.between(self.ways.node(stand), sorted(targets)):
            if not any(way[: len(arcs)] == arcs for way in straight):
                onward = self.ways.straight_on(Stand(arcs[-1]), REACH_M)[0].arcs
                whole = np.concatenate([arcs, onward[: 4 * RUN_OUT]])
                first_end = max(1, len(arcs) - RUN_OUT)
                ways.append(
                    Way(stand, whole, first_end, first_end + 2 * RUN_OUT, unsaid_turns=True)
                )
        return ways

    def _round_the_corner(self, way: Way) -> list[Way]:
        """Return the ways on from a T. A partial map may lack the place that would lead there."""
        last = int(way.arcs[-1]) if len(way.arcs) else way.start.arc
        onward = [
            self.ways.straight_on(Stand(arm, facing=True), REACH_M / 2)[0].arcs
            for arm, _ in self.ways.arms(last)
        ]
        return [
            Way(way.start, np.concatenate([way.arcs, arcs]), len(way.arcs) + 1, unsaid_turns=True)
            for arcs in onward
        ]

    def _layer(
        self,
        stage: Stage | None,
        forward: Floats,
        sources: Sequence[int],
        stands: Sequence[Stand],
        judged: Moves | Features,
        arcs: Sequence[Nodes] = (),
    ) -> Layer:
        numbers: dict[Stand, int] = {}
        targets = np.array([numbers.setdefault(stand, len(numbers)) for stand in stands])
        if isinstance(judged, Moves):
            assert stage is not None
            scores = self.score(stage, judged)
        else:
            scores = self.score.calibration.judge("turn", judged)
        starts = np.array(sources)
        reached = log_sums(forward[starts] + scores, targets, len(numbers))
        return Layer(stage, starts, targets, arcs, judged, scores, list(numbers), reached)
