"""Where a plan lies on what the camera has seen."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

import numpy as np
from scipy.spatial.distance import cdist

from citynav_bt.belief.air_clues import PAIR_M, UNDETECTABLE, Known
from citynav_bt.belief.air_search import FEATURES, UNSEEN, AirSearch, Indexes, Told
from citynav_bt.belief.guesses import Belief, Guess, Suspect
from citynav_bt.belief.hypothesis import Hypothesis, Placement
from citynav_bt.belief.legs import Leg, keep_to_streets
from citynav_bt.belief.street_lines import ONE_JUNCTION_M, StreetLines, lines_of
from citynav_bt.belief.whereabouts import STORIES, Floats, Habits, dreamer_for, offsets
from citynav_bt.calibration import Weights
from citynav_bt.geometry import Pose
from citynav_bt.instruction.plan import JUNCTION
from citynav_bt.perception.coverage import Places
from citynav_bt.perception.extent import Extent
from citynav_bt.perception.object_map import ObjectMap
from citynav_bt.perception.objects import Track
from citynav_bt.perception.street_graph import StreetGraph
from citynav_bt.perception.streets import SeenStreets

MOST_TRACKS = 14  # for each phrase
LEAST_LIKENESS = 0.006  # no story would take an object that is less like its phrase
MOST_SUSPECTS = 8
MOST_HYPOTHESES = 3
TOGETHER_M = 18.0  # ends this near each other pool their chances
ONE_REGION_M = 60.0
MOSTLY_UNSEEN = 0.6
CLEARLY_SEEN_M = 100.0  # a suspect that was only seen from further off is still a place to search
BEARS_ON_M = 90.0  # a clue further from where a leg may end is not worth a check
_RING = offsets(np.linspace(0, 286, 120), np.linspace(25, PAIR_M, 120))  # an even spiral


@dataclass(eq=False)
class Sights:
    """The objects and junctions seen so far, and where the drone has looked for them."""

    objects: ObjectMap
    streets: SeenStreets | None = None
    ruled_out: Collection[Track] = ()
    _known: dict[str, Known] = field(default_factory=dict)

    @cached_property
    def lines(self) -> StreetLines:
        return lines_of(self.streets.graph if self.streets else StreetGraph())

    def known(self, phrase: str) -> Known:
        if phrase not in self._known:
            self._known[phrase] = self._junctions() if phrase == JUNCTION else self._things(phrase)
        return self._known[phrase]

    def missed(self, phrase: str, places: Places) -> Floats:
        if phrase != JUNCTION:
            return self.objects.coverage.chance_missed(places)
        return self.streets.unseen(places) if self.streets else np.ones(len(places))

    def off_street(self, places: Places) -> Floats:
        if self.streets is None:
            return np.zeros(len(places))
        return self.streets.is_off_street(places).astype(np.float64)

    def _things(self, phrase: str) -> Known:
        tracks = [track for track in self.objects.tracks(phrase) if track not in self.ruled_out]
        tracks = sorted(tracks, key=lambda track: track.chance, reverse=True)[:MOST_TRACKS]
        tracks = [track for track in tracks if track.chance >= LEAST_LIKENESS]
        return Known(tracks, np.array([track.chance for track in tracks]))

    def _junctions(self) -> Known:
        wrong = [it.position[:2] for it in self.ruled_out if it.phrase == JUNCTION]
        junctions = [
            node
            for node in self.lines.junctions
            if all(math.dist(node.spot, spot) >= ONE_JUNCTION_M for spot in wrong)
        ]
        ground_z = self.objects.coverage.ground_z or 0.0
        return Known(
            [Track(JUNCTION, Extent.at((*each.spot, ground_z))) for each in junctions],
            np.array([each.chance for each in junctions]),
            [each.arms for each in junctions],
        )


@dataclass(frozen=True)
class Scale:
    """The lengths that a tree fixes. The others come from what is seen."""

    block_m: float | None = None
    stretch_m: float | None = None


def air_search(
    legs: Sequence[Leg],
    start: Pose,
    sights: Sights,
    named: Mapping[str, Weights],
    scale: Scale,
    seed: int,
    stories: int = STORIES,
) -> AirSearch:
    habits = Habits(**named["habits"])
    seen_m = sights.streets.block_m if keep_to_streets(legs) and sights.streets else None
    # A few blocks, some of them wrongly seen, say only so much.
    block_m = scale.block_m or habits.block_m ** (1 / 3) * (seen_m or habits.block_m) ** (2 / 3)
    dreamer = dreamer_for(legs, start, habits, seed, block_m, scale.stretch_m, stories)
    return AirSearch(legs, sights, dreamer, named["air"])


def belief_of(search: AirSearch) -> Belief:
    """Return the belief about every leg, given all that has been seen."""
    told, support = search.weighed_stories()
    guesses = tuple(_guess(search, *each) for each in zip(search.legs, told, strict=True))
    if not told:
        return Belief(())
    hypotheses: list[Hypothesis] = []
    count, last = search.dreamer.stories, search.legs[-1]
    left = np.arange(count)
    while len(left) and len(hypotheses) < MOST_HYPOTHESES:
        stories = _crowd(told[-1].spots, left)
        is_unseen = last.is_a_thing and (told[-1].picks[stories] == UNSEEN).mean() > 0.5
        placements = [
            _placement(leg, each, _crowd(each.spots, stories))
            for leg, each in zip(search.legs, told, strict=True)
        ]
        unseen_goal = last.place.what if is_unseen else None
        hypotheses.append(Hypothesis(_by_step(placements), len(stories) / count, unseen_goal))
        left = np.setdiff1d(left, stories)
    return Belief(guesses, tuple(hypotheses), support)


def _guess(search: AirSearch, leg: Leg, told: Told) -> Guess:
    own, count = search.world.known(leg.place.what), search.dreamer.stories
    shares = np.bincount(told.picks[told.picks != UNSEEN], minlength=len(own.tracks)) / count
    suspects = []
    for pick in np.argsort(-shares, kind="stable")[: min(np.count_nonzero(shares), MOST_SUSPECTS)]:
        stories = _crowd(told.spots, np.flatnonzero(told.picks == pick))
        placement = _placement(leg, told, stories)
        suspects.append(Suspect(own.tracks[pick], float(shares[pick]), placement))
    unseen = told.things[told.picks == UNSEEN]
    findable = (1 - UNDETECTABLE) * search.world.missed(leg.place.what, unseen)
    chances = findable / (UNDETECTABLE + findable) / count
    if leg.aim == "stretch" and not leg.clues:
        chances = np.zeros(len(unseen))
    clues = _clues(search, leg, told)
    is_by_its_clue = bool(leg.near) and np.median(told.features[:, FEATURES.index("near")]) > 2
    for around, worth in _worth_a_look(leg, suspects, clues, bool(is_by_its_clue)):
        missed = search.world.missed(leg.place.what, around) / len(around)
        unseen, chances = np.vstack([unseen, around]), np.append(chances, worth * missed)
    for each in suspects[:3]:
        if each.track.glimpses and each.track.nearest_m > CLEARLY_SEEN_M:
            unseen = np.vstack([unseen, each.track.position[:2]])
            chances = np.append(chances, each.chance)
    # One place that was seen outweighs any one that was not, but not all of those together.
    region = _crowd(told.spots, np.arange(count), ONE_REGION_M)
    is_unseen = told.picks[region] == UNSEEN
    crowd = _crowd(told.spots, region[is_unseen == (is_unseen.mean() > MOSTLY_UNSEEN)])
    likeliest = _placement(leg, told, crowd)
    arriving = told.picks == shares.argmax() if leg.is_a_thing and suspects else crowd
    heading = float(np.angle(np.exp(1j * told.headings[arriving]).sum()))
    sureness = len(crowd) / count
    return Guess(leg, tuple(suspects), unseen, chances, likeliest, sureness, heading, clues)


def _worth_a_look(
    leg: Leg, suspects: Sequence[Suspect], clues: Sequence[Track], is_by_its_clue: bool
) -> Iterator[tuple[Places, float]]:
    """Yield the places where a rival, or a thing that tells two apart, would change the choice."""
    if leg.place.pick not in (None, "nearest") and suspects:
        yield suspects[0].track.position[:2] + _RING, suspects[0].chance
    if leg.near and leg.is_a_thing and suspects and not is_by_its_clue:
        yield suspects[0].track.position[:2] + _RING, suspects[0].chance
        for clue in [it for it in clues if it.phrase == leg.near[0].what.casefold()][:1]:
            yield clue.position[:2] + _RING / 2, 2 * clue.chance * suspects[0].chance
    if leg.near and leg.is_a_thing and len(suspects) > 1:
        for suspect in suspects[:2]:
            yield suspect.track.position[:2] + _RING / 2, 2 * suspects[1].chance


def _clues(search: AirSearch, leg: Leg, told: Told) -> tuple[Track, ...]:
    compared = [leg.place.what] if leg.is_a_thing and (leg.place.pick or leg.place.count) else []
    some = np.s_[:: search.dreamer.stories // 30]
    places = np.vstack([told.things[some], (told.things[some] + told.corners[some, -1]) / 2])
    tracks = []
    for phrase in (*leg.clues, *compared):
        known = search.world.known(phrase)
        near = (known.gaps_m(places) < BEARS_ON_M).mean(axis=0) >= 0.2
        if phrase in compared:  # the first of several shows the way to the rest
            near |= known.gaps_m(told.corners[some, -1]).min(axis=0) < 2 * BEARS_ON_M
        tracks += [track for track, is_near in zip(known.tracks, near, strict=True) if is_near]
    return tuple(sorted(tracks, key=lambda track: -track.chance))


def _crowd(spots: Places, stories: Indexes, within_m: float = TOGETHER_M) -> Indexes:
    """Return the largest group of some stories that end together."""
    some = spots[stories[:: 1 + len(stories) // 80]]
    around = cdist(some, some) <= within_m
    middle = _median(some[around[around.sum(axis=1).argmax()]])
    gaps_m = np.linalg.norm(spots[stories] - middle, axis=1)
    return np.asarray(stories[gaps_m <= max(within_m, gaps_m.min())])


def _median(rows: Floats) -> Floats:
    """Return each column's upper middle value. `np.median` takes ten times as long over so few."""
    return np.asarray(np.sort(rows, axis=0)[len(rows) // 2])


def _placement(leg: Leg, told: Told, stories: Indexes) -> Placement:
    path = np.vstack([_median(told.corners[stories]), _median(told.spots[stories])])
    spots = tuple((float(x), float(y)) for x, y in path)
    return Placement(leg.index, spots, float(told.scores[stories].mean()))


def _by_step(placements: Sequence[Placement]) -> tuple[Placement, ...]:
    """Join the legs of each step."""
    joined = []
    for step, grouped in groupby(placements, lambda each: each.step):
        legs = list(grouped)
        path = (*legs[0].path, *(spot for leg in legs[1:] for spot in leg.path[1:]))
        joined.append(Placement(step, path, sum(leg.score for leg in legs)))
    return tuple(joined)
