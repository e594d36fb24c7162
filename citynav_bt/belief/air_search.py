"""Proposes ways to fly a plan's legs straight through the air, and keeps those that score well.

Each of hundreds of stories follows the plan as people's habits have it, and ends each leg at a
thing that was seen or at a place where it could have been missed. Stories are kept in proportion to
their scores (a particle smoother). So a later landmark can settle which of two like objects was
meant, and a fruitless search shifts belief back to the one that was passed over.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.special import expit

from citynav_bt.belief.air_surveys import straight_moves, to_junctions
from citynav_bt.belief.legs import Leg, keep_to_streets
from citynav_bt.belief.object_clues import BLUR_M, MISTAKE, Known, Lines, end_features
from citynav_bt.belief.relations import middles_of, spots_abreast, spots_by, spots_past
from citynav_bt.belief.score import SIGHTS, Score, off_street_feature
from citynav_bt.belief.sights import Sights
from citynav_bt.belief.stages import stage_of
from citynav_bt.belief.stories import FEATURES, UNSEEN, Indexes, Stories, Told, drawn
from citynav_bt.belief.whereabouts import (
    STORIES,
    Courses,
    Dreamer,
    Floats,
    Habits,
    Whereabouts,
    alike,
    bearings,
    dreamer_for,
)
from citynav_bt.calibration import weigh
from citynav_bt.geometry import Pose
from citynav_bt.instruction.plan import JUNCTION
from citynav_bt.perception.coverage import Places
from citynav_bt.perception.objects import Track

PAST_A_JUNCTION_M = 14.0
ALIKE_M = 10.0  # moves whose ends are as near as this are judged as one
UNDERFOOT_M = 9.0  # a junction no further ahead is the one that the drone is at
FLOWN_AT = 0.6  # the chance that a thing is flown straight at, in a plan that goes by streets too
ON_THAT_STREET = 0.95  # the chance that a street which fits the directions is the one meant
AT_THAT_CORNER = 0.2  # and that a turn "at the junction", straight after a thing, is made there
LOOP = 2  # how much worse it is to come round to a junction again than to count it twice


@dataclass(frozen=True)
class Scale:
    """The lengths that a tree fixes. The others come from what is seen."""

    block_m: float | None = None
    stretch_m: float | None = None


@dataclass(frozen=True, eq=False)
class Options:
    """The ends that each story (row) could give a leg (column)."""

    courses: Courses
    lines: Lines
    scores: Floats
    features: dict[str, Floats]


def air_search(
    start: Pose, score: Score, scale: Scale, seed: int, stories: int = STORIES
) -> "AirSearch":
    habits, streets = Habits(**score.calibration.named["habits"]), score.sights.streets
    seen_m = streets.block_m if keep_to_streets(score.legs) and streets else None
    # A few blocks, some of them wrongly seen, say only so much.
    block_m = scale.block_m or habits.block_m ** (1 / 3) * (seen_m or habits.block_m) ** (2 / 3)
    dreamer = dreamer_for(score.legs, start, habits, seed, block_m, scale.stretch_m, stories)
    return AirSearch(dreamer, score)


@dataclass(frozen=True)
class AirSearch:
    """One plan's search."""

    dreamer: Dreamer
    score: Score

    @property
    def legs(self) -> Sequence[Leg]:
        return self.score.legs

    @property
    def world(self) -> Sights:
        return self.score.sights

    def stories(self, begun: Sequence[Told] = ()) -> Stories:
        """Return equally likely stories of every leg, going on from any that were begun."""
        told, supports = list(begun), [0.0] * len(begun)
        for leg in self.legs[len(begun) :]:
            options = self._options(told)
            stories, columns, support = self._drawn(options.scores)
            told = [each.only(stories) for each in told]
            told.append(self._telling(leg, options, stories, columns, told))
            if leg.aim == "junction":  # finding one is no reason to have left the traced streets
                support = min(support, 0.0)
            if judged := self._with_streets_and_places(told):
                stories, _, gained = self._drawn((judged.scores - told[-1].scores)[:, None])
                told = [each.only(stories) for each in (*told[:-1], judged)]
                support += gained
            supports.append(support)
        return Stories(told, supports)

    def _drawn(self, scores: Floats) -> tuple[Indexes, Indexes, float]:
        """Return the stories that go on, the end that each takes, and the log of a mean weight."""
        weights = np.exp(scores - scores.max())
        support = float(scores.max()) + math.log(weights.sum() / len(weights))
        return *drawn(weights, self.dreamer.rng), support

    def _with_streets_and_places(self, told: Sequence[Told]) -> Told | None:
        """Return the last leg with the score's other terms, if anything is known for them."""
        number, last, world = len(told) - 1, told[-1], self.world
        leg, is_a_junction = self.legs[number], self.legs[number].aim == "junction"
        is_surveyed = is_a_junction and bool(world.lines.graph.nodes or world.lines.graph.links)
        if leg.aim in ("faced", "paired") or not (is_surveyed or world.places):
            return None
        stage, ends = stage_of(self.legs, number), last.things if is_a_junction else last.spots
        firsts, copies = alike(last.corners[:, -1] // ALIKE_M, ends // ALIKE_M)
        moves = straight_moves(last.corners[firsts, -1], ends[firsts], world)
        scores = last.scores + self.score.of_places(stage, moves)[copies]
        features = last.features.copy()
        if is_surveyed:  # habits have already given what it would score with nothing seen
            twice = to_junctions(moves, leg, world, self.dreamer.block_m)
            seen, unseen = np.split(self.score.of_streets(stage, twice), 2)
            scores += (seen - unseen)[copies]
            assert twice.survey is not None
            features[:, FEATURES.index("off_street")] = off_street_feature(twice.survey)[copies]
        return replace(last, scores=scores, features=features)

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

        origins, headings = courses.origins, courses.headings
        if not leg.moves:  # sides are then those of the heading that the drone has
            headings = here.headings
        counts_from = self._first_of_its_step(number)
        if leg.is_a_thing and leg.place.count and counts_from < number:
            origins = told[counts_from].corners[:, -1]
        lines = Lines.to(origins, headings, courses.ends, own)

        habits: dict[str, Floats] = {"astray": np.reshape(courses.astray, (-1, 1)) * 1.0}
        if before and before.is_a_thing == leg.is_a_thing and earlier is None:
            habits["same"] = _are_at(lines.ends, told[-1].things)
        if leg.aim == "junction":
            habits |= self._to_a_junction(lines, own, told, habits.get("same", 0.0))
        scores, features = self.score.of_objects(number, leg, lines, own)
        scores = scores + weigh(self.score.calibration.named[SIGHTS], habits)
        return Options(courses, lines, scores, features | habits)

    def _to_a_junction(
        self, lines: Lines, junctions: Known, told: Sequence[Told], same: Floats | float
    ) -> dict[str, Floats]:
        """Return the features by which a story takes a junction that was seen for its end."""
        left = zip(self.legs, told[:-1], strict=False)
        # Without these, two turns the same way would close on a junction just seen.
        loops = sum(_are_at(lines.ends, it.things) for leg, it in left if leg.aim == "junction")
        is_ahead = expit((lines.from_headings()[0] - UNDERFOOT_M) / 1.5)
        return end_features(JUNCTION, lines, junctions, self.world, freedom=12) | {
            "junction": junctions.seen,
            "side": np.log(MISTAKE**3 + is_ahead),
            "same": same + LOOP * np.asarray(loops),
        }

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

    def _telling(
        self, leg: Leg, options: Options, stories: Indexes, columns: Indexes, told: Sequence[Told]
    ) -> Told:
        """Return a leg as some stories tell it, given the end that each has picked."""
        courses, picks = options.courses, columns + UNSEEN
        corners, headings = courses.corners[stories], courses.headings[stories]
        things = options.lines.ends[stories, columns]
        spots, origins = things.copy(), corners[:, -1]
        own = self.world.known(leg.place.what)
        for pick in np.unique(picks[picks != UNSEEN]) if leg.is_a_thing else ():
            rows, track = picks == pick, own.tracks[pick]
            things[rows] = middles_of(track, origins[rows])
            if leg.aim == "passed":
                spots[rows] = things[rows] = spots_past(track, courses.ends[stories][rows])
            elif self._goes_by(leg):
                spots[rows] = spots_abreast(track, origins[rows], headings[rows])
            elif leg.place.relation == "between":
                spots[rows] = (things[rows] + _partner(track, own, origins[rows])) / 2
            else:
                spots[rows] = spots_by(leg.place, track, origins[rows])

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
            whole = np.broadcast_to(grid, options.scores.shape)
            features[:, FEATURES.index(name)] = whole[stories, columns]
        scores = options.scores[stories, columns]
        return Told(picks, things, corners, spots, headings, scores, features)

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
