"""Errands to one of several like things, all of which are in sight from where the step begins."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from random import Random
from typing import Any

from citynav_bt.geometry import wrap_angle
from citynav_bt.sim.city.city import City
from citynav_bt.sim.city.errands import finding, following, places
from citynav_bt.sim.city.errands.errand import Errand, first, require
from citynav_bt.sim.city.errands.finding import Mention
from citynav_bt.sim.city.errands.visits import Variant, set_out
from citynav_bt.sim.city.streets import heading_of
from citynav_bt.sim.city.things import Thing
from citynav_bt.sim.city.wording import ORDINALS

DETOUR_CHANCE = 0.25
FARTHEST_M = 170.0
PLAINLY_FARTHER_M = 35.0
PLAINLY_ASIDE = math.radians(15)
IN_LINE = math.radians(25)
# Each pick's words for one of two, and for one of three.
_WORDS = {
    "tallest": ("taller", "tallest"),
    "lowest": ("shorter", "shortest"),
    "largest": ("bigger", "biggest"),
    "smallest": ("smaller", "smallest"),
    "nearest": ("nearer", "nearest"),
    "farthest": ("farther", "farthest"),
    "leftmost": ("left-hand", "leftmost"),
    "rightmost": ("right-hand", "rightmost"),
}


def _before_a_row(city: City, rng: Random) -> tuple[Errand, list[Thing]]:
    """Return an errand, and all the things of one kind, nearest first."""
    errand = set_out(city, rng, DETOUR_CHANCE)
    named = {mention.thing.kind for mention in errand.mentions}
    kinds = sorted({landmark.kind.name for landmark in city.landmarks} - named)

    def is_a_row_in_sight(row: list[Thing]) -> bool:
        return len({thing.top_m for thing in row}) > 1 and all(
            45 < thing.gap_m(errand.here) < FARTHEST_M
            and finding.share_in_sight(city, thing, errand.here) >= finding.LEAST_SHARE
            for thing in row
        )

    landmarks = city.things[: len(city.landmarks)]
    rows = ([it for it in landmarks if it.kind == kind] for kind in rng.sample(kinds, len(kinds)))
    row = first(filter(is_a_row_in_sight, rows))
    return errand, sorted(row, key=lambda thing: math.dist(thing.centre, errand.here))


def _go_to(
    errand: Errand, mention: Mention, which: str, to: dict[str, Any], **fields: Any
) -> Errand:
    others = finding.lookalikes(errand.city, mention)
    apart_m = min(other.footprint.distance(mention.thing.footprint) for other in others)
    errand.cruise_to(places.short_of(mention.thing, errand.here))
    errand.zones.append(places.at(errand.city, mention, min(places.AT_M, apart_m / 2)))
    errand.mentions.append(mention)
    errand.step("go", to={"what": mention.words, **to}, **fields)
    errand.say(*(f"{verb} the {which}" for verb in ("fly to", "go to", "stop at")))
    return errand


def _bearings(errand: Errand, row: list[Thing]) -> Callable[[Thing], float]:
    nearest = heading_of(row[0].centre - errand.here)
    return lambda thing: wrap_angle(heading_of(thing.centre - errand.here) - nearest)


def _require_plain_distances(errand: Errand, row: list[Thing]) -> None:
    ranges_m = [math.dist(thing.centre, errand.here) for thing in row]
    require(all(far - near > PLAINLY_FARTHER_M for near, far in pairwise(ranges_m)))


def _picked(city: City, rng: Random, *, pick: str) -> Errand:
    errand, row = _before_a_row(city, rng)
    if pick in ("nearest", "farthest"):
        _require_plain_distances(errand, row)
        ordered = row
    elif pick in ("leftmost", "rightmost"):
        bearing = _bearings(errand, row)
        ordered = sorted(row, key=bearing)
        require(all(bearing(b) - bearing(a) > PLAINLY_ASIDE for a, b in pairwise(ordered)))
        require(bearing(ordered[-1]) - bearing(ordered[0]) < math.pi / 2)
    else:
        ordered = sorted(row, key=lambda thing: thing.top_m)
    thing = ordered[-1 if pick in ("tallest", "largest", "farthest", "rightmost") else 0]
    # Flying to the nearest should seldom be right by luck.
    require(pick == "nearest" or thing is not row[0] or rng.random() < 0.2)
    mention = errand.mention(thing)
    return _go_to(errand, mention, f"{_WORDS[pick][len(row) > 2]} {mention.words}", {"pick": pick})


def _counted(city: City, rng: Random) -> Errand:
    errand, row = _before_a_row(city, rng)
    _require_plain_distances(errand, row)
    require(all(abs(bearing) < IN_LINE for bearing in map(_bearings(errand, row), row)))
    count = rng.choice([2, len(row)])
    mention = errand.mention(row[count - 1])
    which = f"{ORDINALS[count - 1]} {mention.words} that you come to"
    return _go_to(errand, mention, which, {"count": count})


def _by_something(city: City, rng: Random) -> Errand:
    errand, row = _before_a_row(city, rng)
    thing = rng.choice(row[1:])

    def marks_it(mark: Thing) -> bool:
        gap_m = mark.footprint.distance(thing.footprint)
        rest_m = (mark.footprint.distance(other.footprint) for other in row if other is not thing)
        return mark not in row and gap_m < 40 and min(rest_m) > 1.5 * gap_m + 20

    mark = first(
        mention
        for mention in errand.unmentioned(marks_it)
        if finding.is_in_sight(city, mention.thing, errand.here)
        and all(
            it.gap_m(one.centre) > 100 for it in finding.lookalikes(city, mention) for one in row
        )
    )
    errand.mentions.append(mark)
    mention = errand.mention(thing)
    which = f"{mention.words} {rng.choice(['by', 'next to', 'nearest to'])} the {mark.words}"
    return _go_to(errand, mention, which, {}, near=[{"what": mark.words}])


CHOICES: dict[str, Variant] = {
    "tallest": partial(_picked, pick="tallest"),
    "counted": _counted,
    "by": _by_something,
    "leftmost": partial(_picked, pick="leftmost"),
    "smallest": partial(_picked, pick="smallest"),
    "bridge": following.river_to_a_counted_bridge,
    "farthest": partial(_picked, pick="farthest"),
    "lowest": partial(_picked, pick="lowest"),
    "rightmost": partial(_picked, pick="rightmost"),
    "nearest": partial(_picked, pick="nearest"),
    "largest": partial(_picked, pick="largest"),
}
