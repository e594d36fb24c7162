"""What the score is told of the objects that a leg mentions: a named feature for each clue.

Each feature is a log likelihood, with a row for each move and a column for each object that its own
thing may be. A clue's is the log of its chance of having been missed plus the odds of each object
that may be it. So what has not been seen rules nothing out, and each sighting can only support.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit

from citynav_bt.belief.legs import Leg
from citynav_bt.belief.whereabouts import Floats
from citynav_bt.instruction.plan import Thing
from citynav_bt.perception.coverage import Places
from citynav_bt.perception.objects import Track

UNDETECTABLE = 0.04  # the chance that a thing is missed however well the drone looks
NEAR_M = 35.0  # from a thing's edge, for "by the pond" and "on your left"
BY_M = 42.0  # the same, where that tells a thing from its like, which stand a little further off
PAIR_M = 90.0  # between like things that are compared
GROUP_M = 170.0  # and at most between any two of a group
ON_IT_M = 12.0  # from a thing that is followed, or from the street that a junction is on
BLUR_M = 14.0  # how far around its end a move speaks for
SUREST = 0.98
SUREST_OF_SEVERAL = 0.55
CLUE_ODDS = 25.0  # for a sure thing in just the right place, against one that is there by chance
ALONG_ODDS = 3.0  # less, since a thing that is followed goes on where it has not been seen
MISCOUNT = 0.01  # the likelihood of each thing counted wrongly
MISTAKE = 0.1  # and of the wrong side or shape
_COUNT_SLACK = 0.2  # as nothing is seen for sure

Fit = Callable[[Floats], Floats]


class Surroundings(Protocol):
    def known(self, phrase: str) -> "Known":
        """Return what may be a phrase's thing, likeliest first."""

    def missed(self, phrase: str, places: Places) -> Floats:
        """Return the chance that its thing would have gone unseen at each place."""


@dataclass(frozen=True, eq=False)
class Known:
    """The things seen that may be what one phrase names."""

    tracks: Sequence[Track]
    chances: Floats
    arms: Sequence[Sequence[float]] = ()  # of junctions: the headings of the streets that leave

    @cached_property
    def counts(self) -> Floats:
        """How far each counts as one. People mention what is plain, not what is doubtful."""
        return self.chances**2 / (self.chances**2 + (1 - self.chances) ** 2)

    @cached_property
    def seen(self) -> Floats:
        """A row with 0 for the one that may be unseen, and then 1 for each of these."""
        return np.append(0.0, np.ones(len(self.tracks)))[None]

    @cached_property
    def middles(self) -> Places:
        return np.array([track.position[:2] for track in self.tracks]).reshape(-1, 2)

    @cached_property
    def outlines(self) -> list[Places]:
        return [track.extent.sketch for track in self.tracks]

    @cached_property
    def radii_m(self) -> Floats:
        return np.array([track.extent.mean_radius_m for track in self.tracks])

    def gaps_m(self, places: Places) -> Floats:
        """Return the distance from each place (row) to the nearest part of each thing."""
        if self.arms:  # a junction is one point
            return np.asarray(cdist(self.middles, places).T)
        squares = [cdist(outline, places, "sqeuclidean").min(axis=0) for outline in self.outlines]
        return np.sqrt(np.reshape(squares, (-1, len(places)))).T

    def likeliest(self, most: int) -> "Known":
        return Known(self.tracks[:most], self.chances[:most])


NOTHING = Known((), np.zeros(0))


@dataclass(frozen=True, eq=False)
class Lines:
    """Straight ways from each move's origin (row) to each place (column) that its thing may be."""

    origins: Places
    headings: Floats  # in which each sets out
    ends: Floats  # (move, end, 2): first where its thing may be unseen, then each known one

    @classmethod
    def to(cls, origins: Places, headings: Floats, ends: Places, own: Known) -> "Lines":
        middles = np.broadcast_to(own.middles, (len(ends), *own.middles.shape))
        return cls(origins, headings, np.concatenate([ends[:, None], middles], axis=1))

    def from_headings(self) -> tuple[Floats, Floats]:
        """Return how far each end lies ahead, and to the right, as its move sets out."""
        north, east = np.moveaxis(self._spans, -1, 0)
        cos, sin = np.cos(self.headings[:, None]), np.sin(self.headings[:, None])
        return north * cos + east * sin, east * cos - north * sin

    @cached_property
    def lengths_m(self) -> Floats:
        return np.asarray(np.sqrt(self._spans[..., 0] ** 2 + self._spans[..., 1] ** 2))

    @cached_property
    def _spans(self) -> Floats:
        return self.ends - self.origins[:, None]

    @cached_property
    def _units(self) -> Floats:
        return self._spans / np.maximum(self.lengths_m, 1e-6)[..., None]

    def beside(self, places: Places) -> tuple[Floats, Floats]:
        """Return how far along each way, and to its right, each of some places is."""
        offsets = np.moveaxis(places - self.origins[:, None], -1, 0)
        north, east = offsets.astype(np.float32, order="C")[:, :, None]
        cos, sin = np.moveaxis(self._units, -1, 0).astype(np.float32, order="C")[..., None]
        return north * cos + east * sin, east * cos - north * sin

    def part_way(self, *shares: float) -> Floats:
        """Return, for each share, the place that far along each way."""
        return np.asarray(self.ends - np.multiply.outer(1 - np.array(shares), self._spans))


def _bell(errors: Floats) -> Floats:
    return np.asarray(np.exp(-np.square(errors) / 2))


def within(shares: Floats) -> Floats:
    """Return about 1 for a share of a reach that is under 1, and soon after that 0."""
    return np.asarray(1 / (1 + np.square(shares * shares * shares)))


def object_features(
    leg: Leg, lines: Lines, own: Known, world: Surroundings, by_streets: bool
) -> dict[str, Floats]:
    """Return the features of all the things of a leg. `by_streets` says how its plan goes."""
    features = _own_features(leg, lines, own, world, by_streets) if leg.is_a_thing else {}
    for name, values in _Clues(leg, lines, own, world).features():
        features[name] = features.get(name, 0) + values
    return features


def end_features(
    phrase: str, lines: Lines, own: Known, world: Surroundings, freedom: int
) -> dict[str, Floats]:
    """Return how well each known one of a kind fits each move's end, and how well one unseen does.

    The gap follows Student's t, which is heavier in the tail than a Gaussian: none is ruled out.
    """
    ends = lines.ends[:, 0]
    tails = (1 + freedom / 2) * np.log1p(own.gaps_m(ends) ** 2 / (freedom * BLUR_M**2))
    densities = -np.log(math.tau * (BLUR_M**2 + own.radii_m**2)) - tails
    missed = np.log(UNDETECTABLE + (1 - UNDETECTABLE) * world.missed(phrase, ends))
    return {
        "course": np.column_stack([np.zeros(len(ends)), densities]),
        "likeness": np.append(0, np.log(own.chances + 1e-9))[None],
        "missed": missed[:, None] * (1 - own.seen),
    }


def _own_features(
    leg: Leg, lines: Lines, own: Known, world: Surroundings, by_streets: bool
) -> dict[str, Floats]:
    # Where the words tell like things apart, being of the kind says less.
    is_by_another = leg.near and not by_streets  # along a street, that only confirms
    is_one_of_several = bool(leg.place.pick or leg.place.count or leg.too_far or is_by_another)
    surest = SUREST_OF_SEVERAL if is_one_of_several else SUREST
    return end_features(leg.place.what, lines, own, world, freedom=3) | {
        "thing": own.seen,
        "sureness": np.append(0, -np.log1p(-own.chances.clip(max=surest)))[None],
        "rivals": own.seen * math.log(max(own.chances.sum(), 1)),
        "several": own.seen * is_one_of_several,
    }


@dataclass(frozen=True, eq=False)
class _Clues:
    leg: Leg
    lines: Lines
    own: Known
    world: Surroundings

    def features(self) -> Iterator[tuple[str, Floats]]:
        leg, place = self.leg, self.leg.place
        if place.count and leg.is_a_thing:
            yield from self._counted(place.count)
        if place.pick:
            wins = self._wins(place.pick)
            yield "picked", self._unbeaten(wins) + self._has_a_lesser(place.pick, wins)
        elif place.side in ("left", "right") and leg.aim == "reached" and not leg.moves:
            # "The one on the left" may mean the leftmost.
            yield "picked", self._unbeaten(self._wins(f"{place.side}most")) / 2
        if place.side in ("left", "right") and leg.is_a_thing:
            yield "side", np.log(_side_fit(place.side, self.lines.from_headings()[1]))
        for thing in leg.near:
            reach_m, fit = (BY_M, within) if leg.is_a_thing else (NEAR_M, _bell)
            yield "near", self._near(thing.what, reach_m, fit=fit)
        for thing in leg.aside:
            yield "aside", self._aside(thing)
        for thing in leg.too_far:
            yield "too_far", self._overshot(thing.what)
        if leg.along:
            reach_m, odds = (ON_IT_M, CLUE_ODDS) if leg.aim == "stretch" else (NEAR_M, ALONG_ODDS)
            yield "along", self._near(leg.along, reach_m, odds)
            if leg.to_end:
                yield "along", self._at_the_end_of(leg.along)

    def _missed(self, phrase: str, places: Floats) -> Floats:
        missed = self.world.missed(phrase, places.reshape(-1, 2)).reshape(places.shape[:-1])
        return UNDETECTABLE + (1 - UNDETECTABLE) * missed

    def _near(
        self, phrase: str, reach_m: float, odds: float = CLUE_ODDS, fit: Fit = _bell
    ) -> Floats:
        """A known end is the same for every move, so it is judged once."""
        known, ends = self.world.known(phrase).likeliest(6), self.lines.ends
        places = np.vstack([ends[:, 0], ends[0, 1:]])
        fits = fit(known.gaps_m(places) / reach_m) @ known.counts
        unseen, seen = np.split(np.log(self._missed(phrase, places) + odds * fits), [len(ends)])
        return np.column_stack([unseen, np.tile(seen, (len(ends), 1))])

    def _aside(self, thing: Thing) -> Floats:
        known = self.world.known(thing.what).likeliest(4)
        ahead_m, right_m = self.lines.beside(known.middles)
        beyond_m = np.maximum(np.maximum(-ahead_m, ahead_m - self.lines.lengths_m[..., None]), 0)
        gaps_m = np.maximum(np.hypot(beyond_m, right_m) - 1.5 * known.radii_m, 0)
        fits = _bell(gaps_m / (ON_IT_M if thing.crossed else NEAR_M))
        if thing.side in ("left", "right"):
            fits = fits * _side_fit(thing.side, right_m)
        missed = self._missed(thing.what, self.lines.part_way(0.4, 0.8)).mean(axis=0)
        return np.asarray(np.log(missed + CLUE_ODDS / 2 * (fits @ known.counts)))

    def _overshot(self, phrase: str) -> Floats:
        """A way that gets to the thing has gone too far, and one that stops just short fits."""
        known = self.world.known(phrase).likeliest(4)
        ahead_m, right_m = self.lines.beside(known.middles)
        left_m = ahead_m - self.lines.lengths_m[..., None]
        in_line = _bell(np.maximum(np.abs(right_m) - known.radii_m, 0) / (1.5 * NEAR_M))
        in_line = in_line * (ahead_m > 0) * known.counts
        passed = (in_line * expit(-left_m / 5)).max(axis=2, initial=0)
        short = (in_line * (left_m > 0) * _bell(left_m / PAIR_M)).max(axis=2, initial=0)
        return np.asarray(np.log1p(-(1 - MISCOUNT) * passed) + np.log1p(2 * short))

    def _at_the_end_of(self, phrase: str) -> Floats:
        """The end of a thing is the part that is furthest from where the way begins."""
        known, lines = self.world.known(phrase).likeliest(4), self.lines
        fits = np.zeros(lines.lengths_m.shape)
        for outline, count in zip(known.outlines, known.counts, strict=True):
            ends = outline[cdist(lines.origins, outline).argmax(axis=1)]
            fits += count * _bell(np.linalg.norm(lines.ends - ends[:, None], axis=2) / NEAR_M * 2)
        return np.log1p(CLUE_ODDS**2 * fits)  # one place on it, of all those that are

    def _counted(self, count: int) -> Iterator[tuple[str, Floats]]:
        """Compare the like things on the way with the count. Too few may have been missed."""
        ahead_m, right_m = self.lines.beside(self.own.middles)
        margin_m, width_m = 5.0, NEAR_M + 0.2 * np.abs(ahead_m)
        between = (ahead_m > margin_m) & (ahead_m < self.lines.lengths_m[..., None] - margin_m)
        in_line = (2 - np.abs(right_m) / width_m).clip(0, 1)
        excess = (between * in_line) @ self.own.counts - (count - 1)
        missed = self._missed(self.leg.place.what, self.lines.part_way(0.3, 0.7)).mean(axis=0)
        errors = 1.3 * np.maximum(np.abs(excess) - _COUNT_SLACK, 0) / (1 - _COUNT_SLACK)
        # Like things are rare, so each that lies on a way speaks for it, as one passed does.
        yield "aside", np.minimum(excess + count - 1, count - 1) * np.log(CLUE_ODDS / 3)
        yield "too_many", (excess > 0) * errors * np.log(MISCOUNT)
        yield "too_few", (excess < 0) * errors * np.log(np.maximum(missed**3, MISCOUNT))

    def _unbeaten(self, wins: Floats) -> Floats:
        """No other of its group is more so than the one that is meant."""
        rivals = within(self._apart_m / GROUP_M) * self.own.counts
        return np.asarray(np.log1p(-(1 - UNDETECTABLE) * rivals * (1 - wins)).sum(2))

    def _has_a_lesser(self, pick: str, wins: Floats) -> Floats:
        """It was picked from others, which are near it if they have been seen."""
        beaten = (_bell(self._apart_m / PAIR_M) * wins) @ self.own.counts
        alone = 1.0 if pick == "nearest" else self._missed(self.leg.place.what, self.lines.ends)
        return np.asarray(np.log(alone + CLUE_ODDS * beaten))

    @cached_property
    def _apart_m(self) -> Floats:
        """From each end to each known thing. An end's own is taken to be far off."""
        ends = self.lines.ends
        gaps_m = cdist(ends.reshape(-1, 2), self.own.middles)
        gaps_m = gaps_m.reshape(*ends.shape[:2], len(self.own.tracks))
        return np.where(np.eye(ends.shape[1], len(self.own.tracks), -1), 100 * GROUP_M, gaps_m)

    def _wins(self, pick: str) -> Floats:
        sign = -1 if pick in ("lowest", "smallest", "nearest", "leftmost") else 1
        return np.asarray(expit(sign * self._leads(pick)))

    def _leads(self, pick: str) -> Floats:
        """Return how far each end exceeds each known thing, in units of the measure's error."""
        lines = self.lines
        if pick in ("nearest", "farthest"):
            return (lines.lengths_m[:, :, None] - lines.lengths_m[:, None, 1:]) / 3
        if pick in ("leftmost", "rightmost"):  # to one who faces them, whatever the heading
            ahead_m, right_m = lines.beside(self.own.middles)
            return np.asarray(-np.arctan2(right_m, np.abs(ahead_m)) / np.radians(1.5))
        heights_m = np.array([track.height_m for track in self.own.tracks])
        # A footprint may have taken in a neighbour, and a box may have been a loose one.
        boxed_m = np.array([track.width_m or np.inf for track in self.own.tracks])
        widths_m = np.minimum(3 * self.own.radii_m, boxed_m)
        sizes_m = heights_m if pick in ("tallest", "lowest") else heights_m + widths_m
        sizes = np.log1p(sizes_m) / 0.05
        unseen = np.zeros_like(sizes)  # it is as likely to be greater as less
        return np.vstack([unseen, sizes[:, None] - sizes])


def _side_fit(side: str, right_m: Floats) -> Floats:
    return np.asarray(MISTAKE + (1 - MISTAKE) * expit(right_m / (4 if side == "right" else -4)))
