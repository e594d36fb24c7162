"""The one score: how well a way of flying a step fits all that has been seen.

Each step has a term for each kind of evidence, which both ways of proposing ask for:

- streets: its junctions and lights, along a traced street or straight to a junction;
- places: the boards or mapped places that might be what it mentions;
- objects: what the detector has seen of those things, and where it has looked in vain.

A thing that has not been sought rules nothing out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp

from citynav_bt.belief.legs import Leg, keep_to_streets
from citynav_bt.belief.moves import Moves, Survey
from citynav_bt.belief.object_clues import MISTAKE, NOTHING, Known, Lines, object_features, within
from citynav_bt.belief.place_clues import Matches, matches_of
from citynav_bt.belief.sights import Sights
from citynav_bt.belief.stages import UNSAID, Stage
from citynav_bt.belief.stretches import length_likelihood, stretch_features
from citynav_bt.belief.whereabouts import Floats, bearings
from citynav_bt.calibration import Calibration, weigh
from citynav_bt.instruction.plan import START

SIGHTS = "sights"  # the part of a calibration that weighs named features
ANOTHER_LIKE_IT = 0.3  # the chance that a thing is still to be found, once one like it is known
STOPS_BY_M = 28.0  # from the edge of the thing that a step goes to
MOST_LOG_ODDS = 30.0


@dataclass(frozen=True, kw_only=True)
class Trust:
    """How far what a step says is relied on."""

    length_spread: float = 0.08  # of the logarithm of a length that is given in metres
    # The odds that a thing which a step mentions is on a board along the right route. A stretch
    # that is unread is worth that much more than one that was read and lacks the thing.
    name_odds: float = 20.0
    kind_odds: float = 1.0


@dataclass(frozen=True)
class Score:
    calibration: Calibration
    sights: Sights
    legs: Sequence[Leg] = ()  # of the plan, whose things the detector is asked for
    trust: Trust = Trust()

    def __call__(self, stage: Stage, moves: Moves) -> Floats:
        """Return the score of each way to fly a `go`, whichever object it means."""
        scores = self.of_streets(stage, moves) + self.of_places(stage, moves)
        if sought := self._leg_of(stage):
            number, leg = sought
            origins, ends = moves.spots[moves.first_points], moves.spots[moves.last_points]
            own = self.sights.known(leg.place.what) if leg.is_a_thing else NOTHING
            lines = Lines.to(origins, bearings(origins, ends), ends, own)
            by_object = self.of_objects(number, leg, lines, own)[0]
            # These ends stay where they are, so an object further off is another move's.
            is_by = np.column_stack([np.ones(len(ends)), within(own.gaps_m(ends) / STOPS_BY_M)])
            scores = scores + logsumexp(by_object, b=is_by, axis=1)
        return scores

    def of_streets(self, stage: Stage, moves: Moves) -> Floats:
        if (survey := moves.survey) is None:
            return np.zeros(len(moves))
        features = stretch_features(stage, survey, moves.lights_known)
        scores = self.calibration.judge("stretch", features)
        scores += length_likelihood(stage.step, survey.flown_m, self.trust.length_spread)
        scores += self.calibration.named[SIGHTS]["off_street"] * off_street_feature(survey)
        return scores

    def of_places(self, stage: Stage, moves: Moves) -> Floats:
        """Each thing adds the log of 1 + the odds of every known place that might be it."""
        scores = self._of_reading_in_vain(stage, moves)
        if matches := self.matches(stage, moves):
            odds = np.exp(self.calibration.judge("match", matches.features).clip(max=MOST_LOG_ODDS))
            clues = matches.signs * np.log1p(np.bincount(matches.clues, odds))
            scores += np.bincount(matches.moves, clues, len(moves))
        return scores

    def matches(self, stage: Stage, moves: Moves) -> Matches | None:
        return matches_of(stage, moves, self.sights.places) if self.sights.places else None

    def of_objects(
        self, number: int, leg: Leg, lines: Lines, own: Known
    ) -> tuple[Floats, dict[str, Floats]]:
        """Return the score of each of the ends of each line, and the features that it weighs."""
        features = object_features(leg, lines, own, self.sights, keep_to_streets(self.legs))
        said = np.array([0.0, *(track.testimony.meant.get(number, 0.0) for track in own.tracks)])
        scores = weigh(self.calibration.named[SIGHTS], features) + said
        return np.broadcast_to(scores, lines.lengths_m.shape), features

    def _of_reading_in_vain(self, stage: Stage, moves: Moves) -> Floats:
        """Return what each move has lost of the hope that its things are still to be read."""
        losses, places = np.zeros(len(moves)), self.sights.places
        if places is None or places.whole:
            return losses
        at_end = moves.unread[moves.ways]
        on_the_way = at_end.cumsum(axis=1) / np.arange(1, at_end.shape[1] + 1)
        for part, thing in stage.things:
            if part != "avoiding" and thing.what not in (START, stage.step.along):
                odds = self.trust.name_odds if thing.named else self.trust.kind_odds
                share = (on_the_way if part == "passing" else at_end).ravel()[moves.ends]
                share = share * (ANOTHER_LIKE_IT if self.sights.has_found(thing) else 1)
                losses += np.log1p(odds * share) - np.log1p(odds)
        return losses

    def _leg_of(self, stage: Stage) -> tuple[int, Leg] | None:
        """Return a step as one leg, with its last leg's number, if any thing of it was sought."""
        own = [(at, leg) for at, leg in enumerate(self.legs) if leg.index == stage.index]
        own = [(at, leg) for at, leg in own if leg.aim != "faced" and stage.step is not UNSAID]
        if not own:
            return None
        *earlier, (number, last) = own
        passed = [leg.place for _, leg in earlier if leg.is_a_thing]
        leg = replace(last, aside=(*last.aside, *passed))
        is_sought = any(map(self.sights.was_sought, (leg.place.what, *leg.clues)))
        return (number, leg) if is_sought else None


def off_street_feature(survey: Survey) -> Floats:
    return np.asarray(survey.off_street * np.log(MISTAKE**2))
