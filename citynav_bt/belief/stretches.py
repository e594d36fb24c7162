"""What the score is told of a stretch of street and of a turn, beside what the step asked for."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from citynav_bt.belief.moves import Survey
from citynav_bt.belief.stages import UNSAID, Stage, is_at_a_junction
from citynav_bt.belief.ways import Stand, Ways
from citynav_bt.instruction.plan import JUNCTION, Place, Step
from citynav_bt.memory.streets import Floats

Features = NDArray[np.float32]

BEND = math.radians(35)  # people may call a bend this sharp a turn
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
    joined, first = np.empty((rows, sum(block.shape[1] for block in blocks)), np.float32), 0
    for block in blocks:
        joined[:, first : (first := first + block.shape[1])] = block
    return joined


def stretch_features(stage: Stage, ends: Survey, lights_known: bool) -> Features:
    """Describe each of some stretches as the whole of a `go` step."""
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
    miscounts = hats(np.column_stack(counts) - expected, _MISCOUNTS).reshape(len(ends.flown_m), -1)

    offset_m = place.offset_m or PACE_M * (place.offset_paces or 0)
    gap_m = ends.until_m if place.relation == "before" else ends.since_m
    shares = ends.since_m / np.maximum(ends.since_m + ends.until_m, 1e-6)
    wants_light = place.signal and lights_known
    both_sides = ends.left * ends.right
    one_side = ends.left + ends.right - 2 * both_sides
    blocked, three_way = (np.maximum(it, ends.may_end) for it in (ends.blocked, ends.three_way))
    return columns(
        len(ends.flown_m),
        *(ends.junction, ends.light, ends.blocked, both_sides, one_side, ends.bend > BEND),
        hats(ends.counts[:, 0], (0, 1, 2, 3, 5)),
        hats(ends.counts[:, 2], (0, 1, 2, 4)),
        hats(ends.since_m, _GAPS_M),
        hats(ends.until_m, _GAPS_M),
        hats(shares, _SHARES),
        *(ends.light_behind, ends.light_ahead, ends.sharpest.clip(max=2)),
        *(ends.forked, ends.unsaid_turns),
        hats(ends.flown_m, _LENGTHS_M) * (step.distance_m is None),
        miscounts * bool(count) * np.repeat([1, 1, 0, 0, 1], len(_MISCOUNTS)) * (not wants_light),
        miscounts[:, : 4 * len(_MISCOUNTS)] * wants_light,
        hats(shares - share, _SHARE_ERRORS) * bool(share),
        hats(ends.flown_m - PACE_M * (step.paces or 0), _PACE_ERRORS_M) * bool(step.paces),
        hats(gap_m - offset_m, _PACE_ERRORS_M) * bool(offset_m and to_junction),
        ends.unsaid_turns * (not stage.turns_told),
        hats(ends.flown_m, _ERRANDS_M) * (not stage.turns_told and bool(stage.things)),
        *(blocked * place.tee, three_way * place.tee, blocked * step.to_end),
        [step is UNSAID, to_junction, wants_light, place.tee, step.to_end, count > 1, count > 3],
        [place is not _NO_PLACE and not to_junction, place.named, bool(share), bool(whole_blocks)],
        [to_junction and place.relation == each for each in ("before", "beyond")],
        [not to_junction and place.relation == each for each in ("before", "beyond")],
        [bool(step.paces), bool(step.near), bool(step.passing), bool(step.too_far)],
        [place.count == each and not to_junction for each in (1, 2, 3)],
        [lights_known, stage.turns_told, step.distance_m is not None, *_context(stage)],
    )


def _side_of(step: Step | None) -> float:
    return step.degrees or 0 if step and is_at_a_junction(step) else 0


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
