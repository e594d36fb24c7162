"""What the score is told of a place that might be a thing which a step mentions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from citynav_bt import osm
from citynav_bt.belief.likeness import Gazetteer
from citynav_bt.belief.moves import Moves
from citynav_bt.belief.stages import Part, Stage
from citynav_bt.belief.stretches import PACE_M, Features, columns, hats
from citynav_bt.geometry import Pose
from citynav_bt.instruction.plan import JUNCTION, START, Place, Thing
from citynav_bt.memory.graph import Nodes
from citynav_bt.memory.streets import Floats, outline_points
from citynav_bt.models.phrases import phrase_encoder

KNOWN_LIKENESS = 0.65
FAIR_LIKENESS = 0.55
BESIDE_M = 55.0  # a place further from a way is not passed
AT_END_M = 110.0  # and one further from its end says nothing of where to stop
MATCHES_A_CLUE = 3

_AHEAD_M = (-60, -35, -20, -10, 0, 10, 20, 35, 60, 110)
_MIDDLE_AHEAD_M = (-60, -20, 0, 20, 60)
_DISTANCES_M = (0, 12, 22, 35, 55, 110)
_BACK_M = (0, 15, 40, 100, 250)
_SIDES = {"left": -1, "right": 1}


@dataclass(frozen=True, eq=False)
class Suspects:
    """The known places that might be one thing."""

    outlines: Sequence[Floats]
    likeness: Floats
    features: Features


class KnownPlaces:
    """The places of a map or of the boards that were read, as a plan's things may mean them."""

    def __init__(
        self, places: Sequence[osm.Place], start: Pose, encoder: str, *, whole: bool = True
    ) -> None:
        """They are `whole` if no more are to be found."""
        self.whole = whole
        self._places = places
        self._start = start
        self._embed = phrase_encoder(encoder)
        self._suspects: dict[tuple[str, bool], Suspects] = {}

    def suspects(self, thing: Thing) -> Suspects:
        key = (thing.what, thing.named)
        if key not in self._suspects:
            self._suspects[key] = self._home() if thing.what == START else self._look_up(*key)
        return self._suspects[key]

    def knows(self, thing: Thing) -> bool:
        """Say whether any of them is much like a thing."""
        return bool(self.suspects(thing).likeness.max(initial=0) >= KNOWN_LIKENESS)

    def likeliest(self, thing: Thing) -> Sequence[Floats]:
        """Return the outlines of those that are fairly like a thing, and nearly the most."""
        suspects = self.suspects(thing)
        least = max(FAIR_LIKENESS, suspects.likeness.max(initial=0) - 0.1)
        return suspects.outlines[: int((suspects.likeness >= least).sum())]

    def _look_up(self, phrase: str, named: bool) -> Suspects:
        found = self._gazetteer.candidates(phrase, named)
        outlines = [outline_points(self._places[each]) for each in found.places]
        return Suspects(outlines, found.likeness, found.features)

    def _home(self) -> Suspects:
        """The start is as sure a match as a place whose name is unique and spelt right."""
        spot = np.array([self._start.position[:2]])
        home = osm.Place(START, (START,), shapely.Point(spot[0]))
        found = Gazetteer([home], self._embed).candidates(START, named=True)
        return Suspects([spot], found.likeness, found.features)

    @cached_property
    def _gazetteer(self) -> Gazetteer:
        return Gazetteer(self._places, self._embed, self.whole)


@dataclass(frozen=True, eq=False)
class Matches:
    """A clue is one thing of one move, and a match is one place that might be that thing."""

    features: Features  # by match
    clues: Nodes  # by match
    moves: Nodes  # by clue
    signs: Floats  # by clue: -1 for a thing to avoid


def matches_of(stage: Stage, moves: Moves, places: KnownPlaces) -> Matches | None:
    """Return the matches of all that a step mentions, if there are any."""
    parts: list[list[np.ndarray]] = []
    clues = 0
    for part, thing in stage.things:
        if found := _match_features(stage, part, thing, places.suspects(thing), moves):
            owners, of_clue = np.unique(found[0], return_inverse=True)
            signs = np.full(len(owners), -1.0 if part == "avoiding" else 1.0)
            parts.append([found[1], of_clue + clues, owners, signs])
            clues += len(owners)
    return Matches(*map(np.concatenate, zip(*parts, strict=True))) if parts else None


def _match_features(
    stage: Stage, part: Part, thing: Thing, suspects: Suspects, moves: Moves
) -> tuple[Nodes, Features] | None:
    """Return each match's move, and the features of its place as seen from that move."""
    near = _within_reach(suspects, moves.spots)
    if not near:
        return None
    offsets = np.stack([_offsets(suspects.outlines[each], moves) for each in near], axis=1)
    grid = np.hypot(offsets[..., 0], offsets[..., 1])[moves.ways]  # way, column, place
    closest = np.minimum.accumulate(grid, axis=1)
    at = np.where(grid <= closest, moves.ways[..., None], -1)
    passed_at = np.maximum.accumulate(at, axis=1).reshape(-1, len(near))[moves.ends]
    gaps_m, closest_m = (each.reshape(-1, len(near))[moves.ends] for each in (grid, closest))

    is_passed = part != "to" and part != "too_far"
    counts = (gaps_m < AT_END_M) | (is_passed & (closest_m < BESIDE_M))
    worth = suspects.likeness[near] - (closest_m if part == "passing" else gaps_m) / 300
    cut = -np.sort(-np.where(counts, worth, -np.inf), axis=1)[:, :MATCHES_A_CLUE][:, -1:]
    end, place = np.nonzero(counts & (worth >= cut) & _is_nth(thing, suspects, near, closest_m))
    if not len(end):
        return None

    row, passed = moves.last_points[end], passed_at[end, place]
    ahead_m, right_m = offsets[row, place].T
    is_wide = np.array([len(suspects.outlines[each]) > 1 for each in near])
    middles = np.array([suspects.outlines[each].mean(axis=0) for each in near])
    heading = moves.headings[row]
    north, east = (middles[place] - moves.spots[row]).T
    middle_ahead_m = north * np.cos(heading) + east * np.sin(heading)
    relation, offset_m = _relation(thing)
    side, flown_m = _SIDES.get(thing.side or "", 0), moves.flown_m
    features = columns(
        len(end),
        suspects.features[np.array(near)[place]],
        hats(ahead_m - offset_m, _AHEAD_M),
        hats(np.abs(right_m), _DISTANCES_M),
        hats(middle_ahead_m, _MIDDLE_AHEAD_M) * is_wide[place, None],
        hats(closest_m[end, place], _DISTANCES_M),
        hats(flown_m[row] - flown_m[passed], _BACK_M),
        hats(offsets[passed, place, 0].clip(max=0) + flown_m[passed], (-25, 0, 25)),
        hats(side * right_m, (-6, 0, 6)),
        hats(side * offsets[passed, place, 1], (-6, 0, 6)),
        [part == "to", part == "near", part in ("passing", "avoiding"), part == "too_far"],
        [relation == each for each in ("before", "beyond", "between")],
        [stage.after is None, stage.after is not None and stage.after.do == "turn"],
        [stage.step.to is not None and stage.step.to.what == JUNCTION, stage.turns_told],
        [isinstance(thing, Place) and bool(thing.offset_paces), thing.crossed],
    )
    return end, features


def _within_reach(suspects: Suspects, spots: Floats) -> list[int]:
    if not suspects.outlines:
        return []
    starts = np.cumsum([0, *map(len, suspects.outlines[:-1])])
    gaps_m = cdist(np.concatenate(suspects.outlines), spots[::4]).min(axis=1)
    near: list[int] = np.flatnonzero(np.minimum.reduceat(gaps_m, starts) < AT_END_M).tolist()
    return near


def _offsets(outline: Floats, moves: Moves) -> Floats:
    """Return how far ahead and to the right a place's nearest point is, from each point."""
    if len(outline) > 1:
        outline = outline[cdist(moves.spots, outline).argmin(axis=1)]
    north, east = (outline - moves.spots).T
    cos, sin = np.cos(moves.headings), np.sin(moves.headings)
    return np.column_stack([north * cos + east * sin, east * cos - north * sin])


def _relation(thing: Thing) -> tuple[str | None, float]:
    """Return a place's relation, or in its stead how far ahead of the stop it should be."""
    if not isinstance(thing, Place):
        return None, 0.0
    relation = "beyond" if thing.relation == "behind" else thing.relation
    if thing.offset_m and thing.offset_m > PACE_M and relation in ("before", "beyond"):
        return None, thing.offset_m if relation == "before" else -thing.offset_m
    return relation, 0.0


def _is_nth(
    thing: Thing, suspects: Suspects, near: list[int], closest_m: Floats
) -> NDArray[np.bool_]:
    """For "the second bank", say which stretches have come by that many of the best matches."""
    count = thing.count if isinstance(thing, Place) and thing.count else 1
    best = suspects.likeness[near] >= suspects.likeness[0] - 0.1
    return np.asarray((count == 1) | (((closest_m < BESIDE_M) & best).sum(axis=1) >= count))[
        :, None
    ]
