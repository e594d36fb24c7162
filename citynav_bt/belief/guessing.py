"""What a crowd of stories says of each landmark, and of the whole plan."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

import numpy as np
from scipy.spatial.distance import cdist

from citynav_bt.belief.guesses import Belief, Guess, Suspect
from citynav_bt.belief.hypothesis import Hypotheses, Hypothesis, Placement, Spot
from citynav_bt.belief.legs import Leg
from citynav_bt.belief.object_clues import PAIR_M, UNDETECTABLE
from citynav_bt.belief.plain_things import BESIDE_M, is_known_by_looks
from citynav_bt.belief.score import Score
from citynav_bt.belief.sights import Sights
from citynav_bt.belief.stories import FEATURES, UNSEEN, Indexes, Told
from citynav_bt.belief.whereabouts import Floats, offsets
from citynav_bt.perception.coverage import Places
from citynav_bt.perception.objects import Track

MOST_SUSPECTS = 8
MOST_HYPOTHESES = 3
TOGETHER_M = 18.0  # ends this near each other pool their chances
ONE_REGION_M = 60.0
MOSTLY_UNSEEN = 0.6
BY_A_BOARD = 0.3  # the share of stories that must end together there
CLEARLY_SEEN_M = 100.0  # a suspect that was only seen from further off is still a place to search
BEARS_ON_M = 90.0  # a clue further from where a leg may end is not worth a check
_RING = offsets(np.linspace(0, 286, 120), np.linspace(25, PAIR_M, 120))  # an even spiral


def belief_of(score: Score, told: Sequence[Told]) -> Belief:
    """Return the belief that some stories of the score's legs hold."""
    if not told:
        return Belief(())
    guesses = tuple(_guess(score.sights, *each) for each in zip(score.legs, told, strict=True))
    return Belief(guesses, partial(_hypotheses, score.legs, told, guesses[-1].is_at_a_board))


def _hypotheses(legs: Sequence[Leg], told: Sequence[Told], ends_at_a_board: bool) -> Hypotheses:
    hypotheses: list[Hypothesis] = []
    count, last = len(told[-1].spots), legs[-1]
    left = np.arange(count)
    while len(left) and len(hypotheses) < MOST_HYPOTHESES:
        stories = _crowd(told[-1].spots, left)
        is_unseen = last.is_a_thing and (told[-1].picks[stories] == UNSEEN).mean() > 0.5
        is_unseen &= not ends_at_a_board
        placements = [_placement_by(*each, stories) for each in zip(legs, told, strict=True)]
        unseen_goal = last.place.what if is_unseen else None
        hypotheses.append(Hypothesis(_by_step(placements), len(stories) / count, unseen_goal))
        left = np.setdiff1d(left, stories)
    return tuple(hypotheses)


def _guess(sights: Sights, leg: Leg, told: Told) -> Guess:
    own, count = sights.known(leg.place.what), len(told.spots)
    shares = np.bincount(told.picks[told.picks != UNSEEN], minlength=len(own.tracks)) / count
    suspects = []
    for pick in np.argsort(-shares, kind="stable")[: min(np.count_nonzero(shares), MOST_SUSPECTS)]:
        place = partial(_placement_by, leg, told, np.flatnonzero(told.picks == pick))
        suspects.append(Suspect(own.tracks[pick], float(shares[pick]), place))
    unseen = told.things[told.picks == UNSEEN]
    findable = (1 - UNDETECTABLE) * sights.missed(leg.place.what, unseen)
    chances = findable / (UNDETECTABLE + findable) / count
    if leg.aim == "stretch" and not leg.clues:
        chances = np.zeros(len(unseen))
    clues = _clues(sights, leg, told)
    is_by_its_clue = bool(leg.near) and np.median(told.features[:, FEATURES.index("near")]) > 2
    for around, worth in _worth_a_look(leg, suspects, clues, bool(is_by_its_clue)):
        missed = sights.missed(leg.place.what, around) / len(around)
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
    is_at_a_board = sureness >= BY_A_BOARD and _is_read(sights, leg, likeliest.path[-1])
    return Guess(
        leg, tuple(suspects), unseen, chances, likeliest, sureness, heading, clues, is_at_a_board
    )


def _is_read(sights: Sights, leg: Leg, spot: Spot) -> bool:
    """Say whether a board that names a leg's thing stands by a spot."""
    place, places = leg.place, sights.places
    if not (leg.is_a_thing and places and places.knows(place)):
        return False
    is_by = any(cdist(board, [spot]).min() < BESIDE_M for board in places.likeliest(place))
    return is_by and (place.named or not is_known_by_looks(place.what))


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


def _clues(sights: Sights, leg: Leg, told: Told) -> tuple[Track, ...]:
    compared = [leg.place.what] if leg.is_a_thing and (leg.place.pick or leg.place.count) else []
    some = np.s_[:: len(told.spots) // 30]
    places = np.vstack([told.things[some], (told.things[some] + told.corners[some, -1]) / 2])
    tracks = []
    for phrase in (*leg.clues, *compared):
        known = sights.known(phrase)
        near = (known.gaps_m(places) < BEARS_ON_M).mean(axis=0) >= 0.2
        if phrase in compared:  # the first of several shows the way to the rest
            near |= known.gaps_m(told.corners[some, -1]).min(axis=0) < 2 * BEARS_ON_M
        tracks += [track for track, is_near in zip(known.tracks, near, strict=True) if is_near]
    return tuple(sorted(tracks, key=lambda track: -track.chance))


def _crowd(spots: Places, stories: Indexes, within_m: float = TOGETHER_M) -> Indexes:
    """Return the largest group of some stories that end together."""
    own = spots[stories]
    if math.hypot(np.ptp(own[:, 0]), np.ptp(own[:, 1])) <= within_m:
        return stories
    some = own[:: 1 + len(stories) // 80]
    around = cdist(some, some) <= within_m
    middle = _median(some[around[around.sum(axis=1).argmax()]])
    gaps_m = np.linalg.norm(own - middle, axis=1)
    return np.asarray(stories[gaps_m <= max(within_m, gaps_m.min())])


def _median(rows: Floats) -> Floats:
    """Return each column's upper middle value. `np.median` takes ten times as long over so few."""
    return np.asarray(np.sort(rows, axis=0)[len(rows) // 2])


def _placement_by(leg: Leg, told: Told, stories: Indexes) -> Placement:
    """Return where the most of some stories lay a leg."""
    return _placement(leg, told, _crowd(told.spots, stories))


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
