"""Lays a plan on a street map in every likely way: a beam search whose layers are its stages."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
import shapely
import torch

from citynav_bt.belief.clues import Passage, Suspects, match_features
from citynav_bt.belief.lattice import Layer, log_sums
from citynav_bt.belief.likeness import Embed, Gazetteer
from citynav_bt.belief.score import Evidence, Score
from citynav_bt.belief.stages import Stage, is_at_a_junction, stages_of
from citynav_bt.belief.stretches import (
    Features,
    Survey,
    length_likelihood,
    stretch_features,
    survey,
    turn_errors,
    turn_features,
    turn_options,
)
from citynav_bt.belief.ways import STRAIGHT_ON, ShortestPaths, Stand, Way, ways_of
from citynav_bt.geometry import Pose, wrap_angle
from citynav_bt.instruction.plan import START, Plan, Thing
from citynav_bt.memory.graph import Nodes
from citynav_bt.memory.streets import Floats, PartialMap, StreetMap
from citynav_bt.osm import Place

REACH_M = 500.0  # of a stretch that gives no length, and 100 m for each junction that it counts
SHORTCUTS = 4  # shortest paths go to this many places, from this many stands
SHORTCUT_LIKENESS = 0.55
KNOWN_LIKENESS = 0.65
ANOTHER_LIKE_IT = 0.3  # the chance that a thing is still to be found, once one like it is known
RUN_OUT = 5  # a shortest path may end this many waypoints before or after its place


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    radius_m: float = 1000.0  # places and shortest paths further from the start are left out
    beam: int = 40
    beam_depth: float = math.inf  # a stand that scores this much less than the best is dropped
    within_m: float = 20.0  # a stop this near the plan's true end is as good as one at it
    length_spread: float = 0.08  # of the logarithm of a length that is given in metres
    # The odds that a thing which a step mentions is seen on the right route. On a partial map, an
    # unread stretch is worth that much more than one that was read and lacks the thing.
    name_odds: float = 20.0
    kind_odds: float = 1.0


class StreetSearch:
    """One plan's search, from one pose."""

    def __init__(
        self, streets: StreetMap, start: Pose, embed: Embed, score: Score, options: SearchOptions
    ) -> None:
        self.ways = ways_of(streets)
        self._streets = streets
        self._start = start
        self._embed = embed
        self._score = score
        self._options = options
        self._partial = streets if isinstance(streets, PartialMap) else None
        in_reach = streets.nodes_within(start.position, options.radius_m)
        self._real = in_reach[in_reach < self._partial.real] if self._partial else in_reach
        self._paths = ShortestPaths(self.ways, self._real)
        self._lights_known = bool(streets.signals[in_reach].any())
        self._suspects: dict[tuple[str, bool], Suspects] = {}

    def layers(self, plan: Plan, favoured: Collection[int] = ()) -> list[Layer]:
        """Return the lattice. Stands on `favoured` arcs get a beam of their own, for fitting."""
        layers = [self._setting_out(self._entry())]
        askew = min(abs(self._turn_onto(stand)) for stand in layers[0].stands) > STRAIGHT_ON
        for stage in stages_of(plan, facing_a_street=not askew):
            width = self._options.beam * (4 if stage.step.do == "turn" else 1)
            last = layers[-1]
            ranked = np.argsort(-last.forward, kind="stable").tolist()
            on_route = [each for each in ranked if last.stands[each].arc in favoured]
            least = last.forward.max() - self._options.beam_depth
            best = [each for each in ranked[:width] if last.forward[each] >= least]
            kept = list(dict.fromkeys(best + on_route[: width // 3]))
            expand = self._turn if stage.step.do == "turn" else self._go
            layers.append(expand(stage, last, kept))
        return layers

    def knows(self, thing: Thing) -> bool:
        """Say whether any place within reach is much like a thing."""
        return bool(self._suspects_of(thing).likeness.max(initial=0) >= KNOWN_LIKENESS)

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
        return self._layer(None, np.zeros(1), [0] * len(stands), stands, _plain("turn", features))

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
        return self._layer(stage, last.forward, sources, stands, _plain("turn", features))

    def _turn_asked(self, stage: Stage, stand: Stand) -> float:
        step = stage.step
        heading = self._start.yaw if stage.before is None else self.ways.heading(stand)
        if step.heading_deg is not None:
            wanted = math.radians(step.heading_deg)
        elif step.degrees is not None or not step.toward:
            wanted = heading + math.radians(step.degrees or 0)
        elif outlines := self._suspects_of(Thing(what=step.toward)).outlines:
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
        passage, way_numbers, lengths = self._passage(stage, [way for _, way in sourced])
        flat = way_numbers * passage.rows.shape[1] + lengths
        ends = _rows_of(passage.along, passage.rows.ravel()[flat])
        stated = length_likelihood(step, ends.flown_m, self._options.length_spread)
        if self._partial:
            stated = stated + self._hopes(stage, self._partial.unread, passage, flat)
            may_end = (ends.nodes >= self._partial.real) & ends.turnable  # in a T, for all we know
            ends = replace(ends, blocked=ends.blocked | may_end, three_way=ends.three_way | may_end)
        features = stretch_features(stage, ends, self._lights_known)
        evidence = Evidence(
            "stretch", _tensor(features), _tensor(stated), *self._clues(stage, passage, flat)
        )
        chosen = [(*sourced[way], length) for way, length in zip(way_numbers, lengths, strict=True)]
        stands = [Stand(int(way.arcs[n - 1])) if n else way.start for _, way, n in chosen]
        arcs = [way.arcs[:length] for _, way, length in chosen]
        sources = [source for source, _, _ in chosen]
        return self._layer(stage, last.forward, sources, stands, evidence, arcs)

    def _hopes(self, stage: Stage, unread: Floats, passage: Passage, ends: Nodes) -> Floats:
        """Return what each stretch gains from the things that may yet be seen along it."""
        at_end = unread[passage.along.nodes[passage.rows]]
        on_the_way = at_end.cumsum(axis=1) / np.arange(1, at_end.shape[1] + 1)
        hopes = np.zeros(len(ends))
        for part, thing in stage.things:
            if part != "avoiding" and thing.what not in (START, stage.step.along):
                odds = self._options.name_odds if thing.named else self._options.kind_odds
                share = (on_the_way if part == "passing" else at_end).ravel()[ends]
                hopes += np.log1p(odds * share * (ANOTHER_LIKE_IT if self.knows(thing) else 1))
        return hopes

    def _ways_on(self, stage: Stage, stand: Stand, reach_m: float, shortcuts: bool) -> list[Way]:
        ways = list(self.ways.straight_on(stand, reach_m))
        if self._partial and shortcuts and ways[0].dead_end:
            ways += self._round_the_corner(ways[0])
        if not (shortcuts and stage.step.to and ("to", stage.step.to) in stage.things):
            return ways
        suspects = self._suspects_of(stage.step.to)
        least = max(SHORTCUT_LIKENESS, suspects.likeness.max(initial=0) - 0.1)
        here = self.ways.spots[self.ways.node(stand)]
        likely = suspects.outlines[: int((suspects.likeness >= least).sum())]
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

    def _passage(self, stage: Stage, ways: list[Way]) -> tuple[Passage, Nodes, Nodes]:
        """Return the ways side by side, and each possible end as a way and a number of arcs."""
        surveys = [survey(self.ways, way) for way in ways]
        names = [field.name for field in fields(Survey)]
        along = Survey(*(np.concatenate([getattr(s, name) for s in surveys]) for name in names))
        sizes = np.array([len(each.nodes) for each in surveys])[:, None]
        lengths = np.arange(sizes.max())
        rows = sizes.cumsum(axis=0) - sizes + np.minimum(lengths, sizes - 1)
        firsts = np.array([way.first_end for way in ways])[:, None]
        lasts = np.array([way.last_end for way in ways])
        possible = (firsts <= lengths) & (lengths < sizes) & (lengths <= lasts[:, None])
        if stage.after and stage.after.do == "turn" and is_at_a_junction(stage.after):
            possible &= along.turnable[rows] | (lengths == 0)
        way_numbers, arc_counts = np.nonzero(possible)
        return Passage(rows, along, self.ways.spots[along.nodes]), way_numbers, arc_counts

    def _clues(self, stage: Stage, passage: Passage, ends: Nodes) -> list[torch.Tensor]:
        """Return the matches, their clues, and those clues' rows and signs."""
        parts: list[list[np.ndarray]] = []
        clues = 0
        for part, thing in stage.things:
            found = match_features(stage, part, thing, self._suspects_of(thing), passage, ends)
            if found:
                rows, of_clue = np.unique(found[0], return_inverse=True)
                signs = np.full(len(rows), -1 if part == "avoiding" else 1, dtype=np.float32)
                parts.append([found[1], of_clue + clues, rows, signs])
                clues += len(rows)
        if not parts:
            return _no_clues()
        return [torch.from_numpy(np.concatenate(each)) for each in zip(*parts, strict=True)]

    def _suspects_of(self, thing: Thing) -> Suspects:
        key = (thing.what, thing.named)
        if key not in self._suspects:
            self._suspects[key] = self._home() if thing.what == START else self._look_up(*key)
        return self._suspects[key]

    def _look_up(self, phrase: str, named: bool) -> Suspects:
        numbers, gazetteer = self._gazetteer
        found = gazetteer.candidates(phrase, named)
        outlines = [self._streets.outline_points(numbers[each]) for each in found.places]
        return Suspects(outlines, found.likeness, found.features)

    def _home(self) -> Suspects:
        """The start is as sure a match as a place whose name is unique and spelt right."""
        spot = np.array([self._start.position[:2]])
        home = Place(START, (START,), shapely.Point(spot[0]))
        found = Gazetteer([home], self._embed).candidates(START, named=True)
        return Suspects([spot], found.likeness, found.features)

    @cached_property
    def _gazetteer(self) -> tuple[list[int], Gazetteer]:
        numbers = self._streets.places_within(self._start.position, self._options.radius_m)
        places = [self._streets.places[each] for each in numbers]
        return numbers, Gazetteer(places, self._embed, whole=self._partial is None)

    def _layer(
        self,
        stage: Stage | None,
        forward: Floats,
        sources: Sequence[int],
        stands: Sequence[Stand],
        evidence: Evidence,
        arcs: Sequence[Nodes] = (),
    ) -> Layer:
        numbers: dict[Stand, int] = {}
        targets = np.array([numbers.setdefault(stand, len(numbers)) for stand in stands])
        with torch.no_grad():
            scores = self._score(evidence).numpy().astype(np.float64)
        starts = np.array(sources)
        reached = log_sums(forward[starts] + scores, targets, len(numbers))
        return Layer(stage, starts, targets, arcs, evidence, scores, list(numbers), reached)


def _rows_of(along: Survey, rows: Nodes) -> Survey:
    return Survey(*(getattr(along, field.name)[rows] for field in fields(Survey)))


def _tensor(values: Features | Floats) -> torch.Tensor:
    return torch.from_numpy(values).float()


def _plain(judge: str, features: Features) -> Evidence:
    return Evidence(judge, _tensor(features), torch.zeros(len(features)), *_no_clues())


def _no_clues() -> list[torch.Tensor]:
    return [torch.zeros(0), *torch.zeros(2, 0, dtype=torch.long), torch.zeros(0)]
