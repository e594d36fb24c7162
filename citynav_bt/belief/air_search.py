"""Lays a plan on what the camera has seen, through the open air, for all its legs at once.

Each of over a thousand stories follows the plan from the start, and ends each leg at a thing that
was seen or at a place where it could have been missed. Stories are kept in proportion to their
scores (a particle smoother). So a later landmark can settle which of two like objects was meant,
and a fruitless search shifts belief back to the one that was passed over.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from citynav_bt.belief.air_clues import UNDETECTABLE, Known, Surroundings, Ways, clue_features
from citynav_bt.belief.legs import Leg, keep_to_streets
from citynav_bt.belief.relations import middles_of, spots_abreast, spots_by, spots_past
from citynav_bt.belief.whereabouts import Courses, Dreamer, Floats, Whereabouts, bearings
from citynav_bt.calibration import Weights, weigh
from citynav_bt.perception.coverage import Places
from citynav_bt.perception.objects import Track

BLUR_M = 14.0  # how far around itself a story speaks for
PAST_A_JUNCTION_M = 14.0
FLOWN_AT = 0.6  # the chance that a thing is flown straight at, in a plan that goes by streets too
ON_THAT_STREET = 0.95  # the chance that a street which fits the directions is the one meant
AT_THAT_CORNER = 0.2  # and that a turn "at the junction", straight after a thing, is made there
LOOP = 2  # how much worse it is to come round to a junction again than to count it twice
SUREST = 0.98
SUREST_OF_SEVERAL = 0.55
UNSEEN = -1
FEATURES = (
    *("course", "thing", "junction", "likeness", "sureness", "rivals", "several", "missed", "same"),
    *("too_many", "too_few", "picked", "side", "near", "aside", "too_far", "along"),
    *("off_street", "astray"),
)

Indexes = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Told:
    """One leg, as each story tells it."""

    picks: Indexes  # into the leg's known things, or UNSEEN
    things: Places  # where its thing stands
    corners: Floats
    spots: Places  # where it ends
    headings: Floats
    scores: Floats
    features: Floats  # a column for each of FEATURES, for fitting

    def only(self, stories: Indexes) -> "Told":
        return Told(*(getattr(self, field.name).take(stories, axis=0) for field in fields(self)))


@dataclass(frozen=True, eq=False)
class Options:
    """The ends that each story (row) could give a leg (column), and what the score is told."""

    courses: Courses
    ways: Ways
    features: dict[str, Floats]


@dataclass(frozen=True)
class AirSearch:
    """One plan's search."""

    legs: Sequence[Leg]
    world: Surroundings
    dreamer: Dreamer
    weights: Weights

    def stories(self) -> list[Told]:
        """Return equally likely stories, a leg at a time."""
        return self.weighed_stories()[0]

    def weighed_stories(self) -> tuple[list[Told], float]:
        """Return the stories, and the log of the summed weights that their things give them.

        Junctions are left out of that, since finding one does not speak for leaving the streets.
        """
        told: list[Told] = []
        support = 0.0
        for leg in self.legs:
            options = self._options(told)
            scores = weigh(self.weights, options.features) + self._said(len(told))
            weights = np.exp(scores - scores.max())
            if leg.aim != "junction":
                support += float(scores.max()) + math.log(weights.sum() / len(weights))
            stories, columns = _resample(weights, self.dreamer.rng)
            told = [each.only(stories) for each in told]
            told.append(self._telling(leg, options, stories, columns, told, scores))
        return told, support

    def _options(self, told: Sequence[Told]) -> Options:
        """Return the ends of the leg that follows some that have been told."""
        number = len(told)
        leg, before = self.legs[number], self.legs[number - 1] if told else None
        here = self._setting_out(told)
        courses = self.dreamer.courses(here, leg, before)
        own = self.world.known(leg.place.what)
        earlier = self._earlier(number)
        if earlier is not None:
            again = self._by_chance(self.dreamer.habits.again)
            ends = np.where(again[:, None], told[earlier].things, courses.ends)
            courses = replace(courses, ends=ends, astray=courses.astray & ~again)

        middles = np.broadcast_to(own.middles, (self.dreamer.stories, *own.middles.shape))
        ends = np.concatenate([courses.ends[:, None], middles], axis=1)
        origins, headings = courses.origins, courses.headings
        if not leg.moves:  # sides are then those of the heading that the drone has
            headings = here.headings
        counts_from = self._first_of_its_step(number)
        if leg.is_a_thing and leg.place.count and counts_from < number:
            origins = told[counts_from].corners[:, -1]
        ways = Ways(origins, headings, ends)
        features = self._own_features(leg, courses, own) | clue_features(leg, ways, own, self.world)
        if before and before.is_a_thing == leg.is_a_thing and earlier is None:
            features["same"] = _are_at(ends, told[-1].things)
        if leg.aim == "junction":  # or two turns the same way would close on a junction just seen
            left = zip(self.legs, told[:-1], strict=False)
            loops = sum(_are_at(ends, it.things) for each, it in left if each.aim == "junction")
            features["same"] = features.get("same", 0) + LOOP * np.asarray(loops)
        return Options(courses, ways, features)

    def _setting_out(self, told: Sequence[Told]) -> Whereabouts:
        """Return where each story begins the leg that follows some that have been told."""
        leg = self.legs[len(told)]
        here = Whereabouts.at(self.dreamer.start, self.dreamer.stories)
        follows = leg.is_by_street and not leg.is_along_a_thing
        if told:
            last, before = told[-1], self.legs[len(told) - 1]
            if before.aim == "paired":
                return Whereabouts(last.things, last.headings)
            here = Whereabouts(last.spots, last.headings, before.aim == "junction")
            follows |= before.is_by_street and (before.aim == "junction" or bool(before.then_turn))
            if follows and before.aim in ("reached", "passed"):
                here = self._from_its_corner(last, leg)
        if not follows or leg.first_turn is None:
            return here
        return self.world.lines.joined(here, leg.first_turn, self._by_chance(ON_THAT_STREET))

    def _from_its_corner(self, last: Told, leg: Leg) -> Whereabouts:
        """Move to its junction each story whose last thing stands on a corner.

        So in "turn left at the bank, and take the first right", the bank's junction is not counted.
        """
        corners, chances = self.world.lines.corners_of(last.things)
        may_mean_it = leg.aim == "junction" and leg.then_turn and not leg.first_turn
        chances = chances * (1 - AT_THAT_CORNER if may_mean_it else ON_THAT_STREET)
        is_moved = self._by_chance(chances)
        origins = last.corners[:, -1]
        came_far = is_moved & (np.linalg.norm(corners - origins, axis=1) > 2 * BLUR_M)
        headings = np.where(came_far, bearings(origins, corners), last.headings)
        return Whereabouts(np.where(is_moved[:, None], corners, last.spots), headings, is_moved)

    def _by_chance(self, chances: Floats | float) -> NDArray[np.bool_]:
        return self.dreamer.rng.random(self.dreamer.stories) < chances

    def _said(self, number: int) -> Floats:
        """Return what a model has said of which thing a leg means, for each of its ends."""
        tracks = self.world.known(self.legs[number].place.what).tracks
        return np.array([0.0, *(track.testimony.meant.get(number, 0.0) for track in tracks)])

    def _own_features(self, leg: Leg, courses: Courses, own: Known) -> dict[str, Floats]:
        seen = np.append(0.0, np.ones(len(own.tracks)))[None]
        missed = np.ones((self.dreamer.stories, 1))
        if leg.aim != "stretch":
            missed = self.world.missed(leg.place.what, courses.ends)[:, None]
        blurs_m2 = BLUR_M**2 + own.radii_m**2
        gaps_m = own.gaps_m(courses.ends)
        # Student's t, which is heavier in the tail than a Gaussian: no place is ruled out.
        is_junction = leg.aim == "junction"
        freedom = 12 if is_junction else 3
        tails = (1 + freedom / 2) * np.log1p(gaps_m**2 / (freedom * BLUR_M**2))
        densities = -np.log(math.tau * blurs_m2) - tails
        # Where the words tell like things apart, as with junctions, being of the kind says less.
        is_told_apart = leg.place.pick or leg.place.count or leg.too_far
        is_by_another = leg.near and not keep_to_streets(self.legs)  # where it only confirms
        is_one_of_several = leg.is_a_thing and bool(is_told_apart or is_by_another)
        surest_thing = SUREST_OF_SEVERAL if is_one_of_several else SUREST
        surest = 0 if is_junction else surest_thing
        rivals = 0.0 if is_junction else math.log(max(own.chances.sum(), 1))
        return {
            "course": np.column_stack([np.zeros(self.dreamer.stories), densities]),
            "junction" if is_junction else "thing": seen,
            "likeness": np.append(0, np.log(own.chances + 1e-9))[None],
            "sureness": np.append(0, -np.log1p(-own.chances.clip(max=surest)))[None],
            "astray": np.reshape(courses.astray, (-1, 1)) * 1.0,
            "rivals": seen * rivals,
            "several": seen * is_one_of_several,
            "missed": (1 - seen) * np.log(UNDETECTABLE + (1 - UNDETECTABLE) * missed),
        }

    def _telling(
        self,
        leg: Leg,
        options: Options,
        stories: Indexes,
        columns: Indexes,
        told: Sequence[Told],
        scores: Floats,
    ) -> Told:
        """Return a leg as some stories tell it, given the end that each has picked."""
        courses, picks = options.courses, columns + UNSEEN
        corners, headings = courses.corners[stories], courses.headings[stories]
        things = options.ways.ends[stories, columns]
        spots, origins = things.copy(), corners[:, -1]
        own = self.world.known(leg.place.what)
        for pick in np.unique(picks[picks != UNSEEN]) if leg.is_a_thing else ():
            rows, track = picks == pick, own.tracks[pick]
            things[rows] = middles_of(track, origins[rows])
            spots[rows] = spots_by(leg.place, track, origins[rows])
            if leg.aim == "passed":
                spots[rows] = things[rows] = spots_past(track, courses.ends[stories][rows])
            elif self._goes_by(leg):
                spots[rows] = spots_abreast(track, origins[rows], headings[rows])
            elif leg.place.relation == "between":
                spots[rows] = (things[rows] + _partner(track, own, origins[rows])) / 2

        is_faced = self._faces(leg, np.linalg.norm(things - origins, axis=1))
        headings = np.where(is_faced, bearings(origins, things), headings)
        if leg.aim == "junction" and leg.then_turn:  # a turn that is flown as stated counts from it
            here = Whereabouts(spots, headings)
            headings = self.world.lines.joined(here, leg.then_turn, picks != UNSEEN).headings
        if leg.aim == "junction" and leg is self.legs[-1] and not leg.then_turn:
            sign = {"before": -1, "beyond": 1}.get(leg.place.relation or "", 0)
            along = np.column_stack([np.cos(headings), np.sin(headings)])
            spots += sign * (leg.place.offset_m or PAST_A_JUNCTION_M) * along
        elif leg.aim in ("faced", "paired"):
            spots = origins
        elif told and self.legs[len(told) - 1].aim == "paired":
            spots, corners = (things + told[-1].things) / 2, told[-1].corners
            headings = bearings(corners[:, -1], spots)
        features = np.zeros((self.dreamer.stories, len(FEATURES)))
        for name, grid in options.features.items():
            whole = np.broadcast_to(grid, scores.shape)
            features[:, FEATURES.index(name)] = whole[stories, columns]
        return Told(picks, things, corners, spots, headings, scores[stories, columns], features)

    def _goes_by(self, leg: Leg) -> bool:
        """Say whether the drone keeps to its street at a leg's thing, as it has further to go."""
        is_beside = leg.aim == "reached" and leg.place.relation in (None, "beside", "beyond")
        return leg.is_by_street and is_beside and leg is not self.legs[-1]

    def _faces(self, leg: Leg, lengths_m: Floats) -> NDArray[np.bool_]:
        """Say which stories end a leg heading for its place. A street goes by what is beside it."""
        if leg.aim == "faced":
            return lengths_m > 0
        is_far = lengths_m > 2 * BLUR_M
        if not leg.is_a_thing or not keep_to_streets(self.legs):
            return is_far
        return is_far & self._by_chance(FLOWN_AT * (not leg.is_by_street))

    def _earlier(self, number: int) -> int | None:
        """Return an earlier leg whose thing this one names again, with others in between."""
        leg = self.legs[number]
        if not leg.is_a_thing or leg.place.count or leg.place.pick:
            return None
        for earlier in reversed(range(number)):
            other = self.legs[earlier]
            is_apart = earlier < number - 1 or not leg.moves or other.aim == "faced"
            if _words(leg) <= _words(other) and other.aim != "paired" and is_apart:
                return earlier if other.index != leg.index else None
        return None

    def _first_of_its_step(self, number: int) -> int:
        index = self.legs[number].index
        return next((at for at in range(number) if self.legs[at].index == index >= 0), number)


def _are_at(ends: Floats, places: Places) -> Floats:
    """Return 1 for each story's ends that are at its place, and else 0."""
    north, east = (ends[..., axis] - places[:, None, axis] for axis in range(2))
    return np.asarray(north**2 + east**2 < (BLUR_M / 2) ** 2, dtype=float)


def _words(leg: Leg) -> set[str]:
    return set(re.findall(r"\w+", leg.place.what.casefold()))


def _partner(track: Track, own: Known, origins: Places) -> Places:
    """ "Between" with one phrase means two like things or, where there is one, half the way."""
    others = [each is not track for each in own.tracks] & (own.chances > 0.5)
    gaps_m = np.where(others, cdist([track.position[:2]], own.middles)[0], np.inf)
    return own.middles[[gaps_m.argmin()]] if gaps_m.min() < 10 * BLUR_M else origins


def _resample(weights: Floats, rng: np.random.Generator) -> tuple[Indexes, Indexes]:
    """Draw (row, column) pairs in proportion to their weights, evenly spaced to cut the noise."""
    by_column = np.cumsum(weights.T.ravel())
    marks = (np.arange(len(weights)) + rng.random()) / len(weights) * by_column[-1]
    columns, rows = np.divmod(np.searchsorted(by_column, marks), len(weights))
    return rows, columns
