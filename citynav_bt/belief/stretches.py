"""What the score is told of a stretch of street and of a turn, beside what the step asked for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from citynav_bt.belief.stages import UNSAID, Stage, is_at_a_junction
from citynav_bt.belief.ways import Stand, Way, Ways
from citynav_bt.instruction.plan import JUNCTION, Place, Step
from citynav_bt.memory.graph import Nodes
from citynav_bt.memory.streets import Floats

Features = NDArray[np.float32]

DOUBLE_M = 32.0  # junctions this close together are often counted as one
BEND = math.radians(35)  # people may call a bend this sharp a turn
CORNER = math.radians(70)  # and one this sharp ends a block
PACE_M = 10.0  # only the scale of a feature: what a pace means is learned
FAR_M = 1e4

_LENGTHS_M = (0, 10, 20, 35, 60, 100, 170, 300)
_GAPS_M = (0, 10, 20, 30, 45, 70, 120)
_MISCOUNTS = (-2, -1, 0, 1, 2, 4)
_SHARES = (0, 0.25, 0.5, 0.75, 1)
_SHARE_ERRORS = (-0.4, -0.15, 0, 0.15, 0.4)
_PACE_ERRORS_M = (-25, -10, 0, 10, 25, 60)
_TURN_ERRORS_DEG = (0, 15, 30, 50, 75, 110, 180)
_ERRANDS_M = (0, 200, 500, 2000)
_NO_PLACE = Place(what="-")


def hats(values: ArrayLike, knots: Sequence[float]) -> Features:
    """Share each value between the two knots that it lies between, so any curve can be learned."""
    place = np.interp(np.asarray(values, dtype=float), knots, np.arange(len(knots))).astype(
        np.float32
    )
    apart = np.abs(place[..., None] - np.arange(len(knots), dtype=np.float32))
    return np.asarray(np.maximum(1 - apart, 0))


def columns(rows: int, *parts: ArrayLike) -> Features:
    """Join blocks side by side. A list is the same in every row, and a flat array is one column."""
    blocks = [np.array([part]) if isinstance(part, list) else np.asarray(part) for part in parts]
    blocks = [block[:, None] if block.ndim == 1 else block for block in blocks]
    whole = [np.broadcast_to(block, (rows, block.shape[1])) for block in blocks]
    return np.concatenate(whole, axis=1, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Survey:
    """A way, with a row for its start and one for the head of each arc."""

    nodes: Nodes
    headings: Floats
    flown_m: Floats
    counts: Floats  # junctions; doubles as one; lights; doubles as one; lefts; rights; crossroads
    since_m: Floats  # from the last junction, or from the start
    until_m: Floats  # to the next
    turnable: NDArray[np.bool_]
    blocked: NDArray[np.bool_]  # nothing leads straight on
    three_way: NDArray[np.bool_]
    features: Features


_surveys: WeakKeyDictionary[Way, Survey] = (
    WeakKeyDictionary()
)  # kept as long as a map keeps its way


def survey(ways: Ways, way: Way) -> Survey:
    """Return what lies along a way, whatever the step."""
    if way not in _surveys:
        _surveys[way] = _survey(ways, way)
    return _surveys[way]


def _survey(ways: Ways, way: Way) -> Survey:
    arcs = [way.start.arc, *way.arcs.tolist()]
    nodes = np.array([ways.node(way.start), *ways.heads[way.arcs]], dtype=np.int64)
    flown_m = np.concatenate([[0], ways.lengths_m[way.arcs].cumsum()])
    left, right, straight = ways.openings(arcs).T
    left[0], right[0], straight[0] = (
        (False, False, True) if way.start.facing else (left[0], right[0], straight[0])
    )
    lights, junctions = ways.streets.signals[nodes], ways.degrees[nodes] > 2
    bends = np.array([abs(arms[0][1]) if (arms := ways.arms(arc)) else 0.0 for arc in arcs])
    bends[0] *= not way.start.facing
    corners = junctions | ~straight | (bends > CORNER)
    junctions = corners | lights  # a crossing's light ends a block, and is no corner to count

    met = [corners, _apart(corners, flown_m), lights, _apart(lights, flown_m)]
    met += [left, right, left & right]
    counts = np.cumsum(met, axis=1).T - np.array(met).T[0]
    since_m, until_m = _gaps(junctions, flown_m)
    since_light_m, until_light_m = _gaps(lights, flown_m)
    features = columns(
        len(nodes),
        *(junctions, lights, ~straight, left & right, left ^ right, bends > BEND),
        hats(counts[:, 0], (0, 1, 2, 3, 5)),
        hats(counts[:, 2], (0, 1, 2, 4)),
        hats(since_m, _GAPS_M),
        hats(until_m, _GAPS_M),
        hats(since_m / np.maximum(since_m + until_m, 1e-6), _SHARES),
        *(since_light_m <= since_m, until_light_m <= until_m),
        np.concatenate([[0], np.maximum.accumulate(bends[:-1])]).clip(max=2),
        [way.first_end > 0, way.unsaid_turns],
    )
    turnable = junctions | (bends > BEND)
    headings, three_way = ways.headings[arcs], ways.degrees[nodes] == 3
    return Survey(
        nodes, headings, flown_m, counts, since_m, until_m, turnable, ~straight, three_way, features
    )


def _apart(marked: NDArray[np.bool_], flown_m: Floats) -> NDArray[np.bool_]:
    """Keep the marked rows that do not closely follow another."""
    rows = np.flatnonzero(marked)
    kept = marked.copy()
    kept[rows[1:][np.diff(flown_m[rows]) < DOUBLE_M]] = False
    return kept


def _gaps(marked: NDArray[np.bool_], flown_m: Floats) -> tuple[Floats, Floats]:
    """Return the metres back to a marked row, this one included, and on to the next."""
    last = np.maximum.accumulate(np.where(marked, flown_m, 0))
    later = np.append(np.where(marked, flown_m, FAR_M)[1:], FAR_M)
    return flown_m - last, np.minimum.accumulate(later[::-1])[::-1] - flown_m


def stretch_features(stage: Stage, ends: Survey, lights_known: bool) -> Features:
    """Describe each end, which is a row of a survey, as the end of a `go` step."""
    step, place = stage.step, stage.step.to or _NO_PLACE
    to_junction = place.what == JUNCTION
    whole_blocks, share = divmod(step.blocks or 0, 1)
    count = whole_blocks or ((place.count or 1) if to_junction else 0)
    side = _side_of(stage.after)
    counts = [
        *ends.counts.T[:4],
        ends.counts[:, 5 if side > 0 else 4] if side else ends.counts[:, 6],
    ]
    # "Before the light" has it still ahead.
    expected = count - (to_junction and place.relation == "before")
    miscounts = hats(np.column_stack(counts) - expected, _MISCOUNTS).reshape(len(ends.nodes), -1)

    offset_m = place.offset_m or PACE_M * (place.offset_paces or 0)
    gap_m = ends.until_m if place.relation == "before" else ends.since_m
    shares = ends.since_m / np.maximum(ends.since_m + ends.until_m, 1e-6)
    wants_light = place.signal and lights_known
    return columns(
        len(ends.nodes),
        ends.features,
        hats(ends.flown_m, _LENGTHS_M) * (step.distance_m is None),
        miscounts * bool(count) * np.repeat([1, 1, 0, 0, 1], len(_MISCOUNTS)) * (not wants_light),
        miscounts[:, : 4 * len(_MISCOUNTS)] * wants_light,
        hats(shares - share, _SHARE_ERRORS) * bool(share),
        hats(ends.flown_m - PACE_M * (step.paces or 0), _PACE_ERRORS_M) * bool(step.paces),
        hats(gap_m - offset_m, _PACE_ERRORS_M) * bool(offset_m and to_junction),
        ends.features[:, -1] * (not stage.turns_told),
        hats(ends.flown_m, _ERRANDS_M) * (not stage.turns_told and bool(stage.things)),
        *(ends.blocked * place.tee, ends.three_way * place.tee, ends.blocked * step.to_end),
        [step is UNSAID, to_junction, wants_light, place.tee, step.to_end, count > 1, count > 3],
        [place is not _NO_PLACE and not to_junction, place.named, bool(share), bool(whole_blocks)],
        [to_junction and place.relation == each for each in ("before", "beyond")],
        [not to_junction and place.relation == each for each in ("before", "beyond")],
        [bool(step.paces), bool(step.near), bool(step.passing), bool(step.too_far)],
        [place.count == each and not to_junction for each in (1, 2, 3)],
        [lights_known, stage.turns_told, step.distance_m is not None, *_context(stage)],
    )


def _side_of(step: Step | None) -> float:
    return step.degrees or 0 if step and step.do == "turn" and is_at_a_junction(step) else 0


def _context(stage: Stage) -> list[bool]:
    before, after = stage.before, stage.after
    last_place = (before and before.to) or _NO_PLACE
    next_place = (after and after.to) or _NO_PLACE
    return [
        before is None,
        before is not None and before.do == "turn",
        last_place.what == JUNCTION,
        last_place.what == JUNCTION and last_place.relation == "beyond",
        after is None,
        bool(_side_of(after)),
        next_place.what == JUNCTION,
    ]


def length_likelihood(step: Step, flown_m: Floats, spread: float) -> Floats:
    """Return the log likelihood of each length, where the step gives one in metres.

    It is Student's t on the log of their ratio, with a tail that leaves room for a wrong guess.
    """
    if step.distance_m is None:
        return np.zeros(len(flown_m))
    error = np.log((flown_m + PACE_M) / (step.distance_m + PACE_M)) / spread
    return np.asarray(-4 * np.log1p(error**2 / 7))


def turn_options(ways: Ways, stand: Stand) -> list[tuple[Stand, float]]:
    """Return each street that the drone can face from where it is, and the turn that takes."""
    heading = ways.heading(stand)
    arcs = ways.leaving(ways.node(stand))
    return [
        (Stand(arc, True), math.remainder(ways.bearing(arc) - heading, math.tau)) for arc in arcs
    ]


def turn_features(turns: Floats, asked: Floats, least_errors: Floats, *, first: bool) -> Features:
    """Describe turns by their errors, so that sides and the compass are judged alike."""
    errors = turn_errors(turns, asked)
    ignored = (np.abs(turns) < BEND) & (errors > BEND)
    return columns(
        len(turns),
        hats(np.degrees(errors), _TURN_ERRORS_DEG),
        errors <= least_errors,
        ignored,
        ignored & (least_errors > BEND),
        (np.abs(turns) > 2.7) & (errors > BEND),
        (np.abs(turns + asked) < BEND) & (errors > BEND),  # left was said for right
        [first],
    )


def turn_errors(turns: Floats, asked: Floats) -> Floats:
    return np.asarray(np.abs((turns - asked + math.pi) % math.tau - math.pi))
