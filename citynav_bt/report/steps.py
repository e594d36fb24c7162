"""A plan's steps as a person reads them: each with its words, and when it was done."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import Any

import numpy as np
from msgspec import Struct
from rapidfuzz import fuzz, utils

from citynav_bt.benchmark import SUCCESS_RADIUS_M, Episode, Trajectory
from citynav_bt.geometry import ground_distance
from citynav_bt.instruction.plan import JUNCTION, START
from citynav_bt.trace.choices import last_laid, left_streets, places_taken_for
from citynav_bt.trace.format import Span, Trace, TracedPlan
from citynav_bt.trace.truth import astray, is_on, meant_by

PASSED_WITHIN_M = 10.0  # of the place where a step was to end
JOINED_WITHIN = 40  # characters
ALIKE = 85  # of 100, for a board's words and a thing's

_NOT_SOUGHT = {
    "along": "the route only follows it",
    "passing": "the route only passes or crosses it",
    "near": "it only describes the place",
    "avoiding": "it is to be avoided",
    "too_far": "it means too far",
    "toward": "it is only faced",
    "level": "it only gives a height",
    "to": "it was not listed as a landmark",
}


class ShownStep(Struct):
    line: str
    spans: tuple[Span, ...]
    landmarks: tuple[int, ...]
    done_row: int | None = None  # of the trajectory: from where the agent counted it as done
    warning: str = ""  # why it may not truly have been done
    unsure: bool = False  # only a later step shows it done, and that one has a warning


def steps_of(episode: Episode, flown: Trajectory, trace: Trace, stopped: bool) -> list[ShownStep]:
    """Return the plan's steps. `stopped` says that the agent itself ended the flight."""
    plan = _plan(trace)
    spans = _joined(plan.spans or _spans_of_things(plan, episode.instruction), episode.instruction)
    steps = [ShownStep(*each) for each in zip(plan.lines, spans, _owned(plan, trace), strict=False)]
    if (laid := last_laid(trace)) is not None:
        accounted = _time_by_route(steps, trace, laid, flown)
    else:
        accounted = _time_by_landmarks(steps, trace)
        left = left_streets(trace)
        by_streets = set() if left is None else _time_by_route(steps, trace, left, flown)
        accounted |= by_streets
        _warn(steps[max(by_streets, default=-1) + 1 :], episode, trace)
    for each in trace.stated:
        if each.step < len(steps) and each.step not in accounted:
            steps[each.step].done_row = each.done_row
            accounted.add(each.step)
    _time_the_rest(steps, plan, flown, accounted, stopped)
    return steps


def not_sought(trace: Trace) -> list[tuple[str, str]]:
    """Return the things that the plan mentions and that are no landmarks, each with why."""
    if last_laid(trace) is not None:  # streets weigh them all
        return []
    sought = {landmark.phrase.casefold() for landmark in trace.landmarks}
    things = (thing for step in _plan(trace).steps for thing in things_of(step))
    left = {what: _NOT_SOUGHT[field] for field, what in things if what.casefold() not in sought}
    return list(left.items())


def names_like_the_plan(trace: Trace) -> list[str]:
    """Return the names read from boards that are like something which the plan mentions."""
    if not trace.findings:
        return []
    things = {what for step in _plan(trace).steps for _, what in things_of(step)}
    return [
        name
        for name in sorted({each.text for each in trace.findings if each.text})
        if any(
            fuzz.token_set_ratio(name, it, processor=utils.default_process) >= ALIKE
            for it in things
        )
    ]


def things_of(step: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield the field and the words of each thing that a step mentions."""
    for field in filter(step.__contains__, _NOT_SOUGHT):
        value = step[field]
        for thing in value if isinstance(value, list) else [value]:
            what = thing.get("what") if isinstance(thing, dict) else thing
            if isinstance(what, str) and what not in (JUNCTION, START):
                yield field, what


def _plan(trace: Trace) -> TracedPlan:
    """A tree of the user's own, or of the first release, may have only landmarks."""
    if trace.plan:
        return trace.plan
    phrases = [landmark.phrase for landmark in trace.landmarks]
    steps = tuple({"do": "go", "to": {"what": phrase}} for phrase in phrases)
    return TracedPlan(tuple(f"go to {phrase}" for phrase in phrases), steps)


def _spans_of_things(plan: TracedPlan, instruction: str) -> list[tuple[Span, ...]]:
    """Find each step's things in the sentence, at their first mention that is not yet taken."""
    taken: list[Span] = []
    spans = []
    for step in plan.steps:
        before = len(taken)
        for _, what in things_of(step):
            words = r"\W+".join(map(re.escape, re.findall(r"\w+", what))) or "(?!)"
            found = (each.span() for each in re.finditer(rf"\b{words}\b", instruction, re.I))
            taken += [(a, b) for a, b in found if all(b <= c or d <= a for c, d in taken)][:1]
        spans.append(tuple(taken[before:]))
    return spans


def _joined(spans: Sequence[Sequence[Span]], instruction: str) -> list[tuple[Span, ...]]:
    """Make one span of those of a step that follow each other within a sentence."""
    joined: list[list[Span]] = [[] for _ in spans]
    before, ended = None, 0
    for (start, end), step in sorted((it, n) for n, own in enumerate(spans) for it in own):
        between = instruction[ended:start]
        if step == before and len(between) <= JOINED_WITHIN and not set(between) & set(".!?;\n"):
            start = joined[step].pop()[0]
        joined[step].append((start, end))
        before, ended = step, end
    return list(map(tuple, joined))


def _owned(plan: TracedPlan, trace: Trace) -> Iterator[tuple[int, ...]]:
    """Yield the indices of the landmarks that each step meets."""
    landmarks = list(enumerate(trace.landmarks))
    left = {index: each.phrase.casefold() for index, each in landmarks if each.step is None}
    for number, step in enumerate(plan.steps):
        owned = [index for index, each in landmarks if each.step == number]
        for what in _things_met(step) if left and not owned else ():
            alike = (index for index, phrase in left.items() if phrase in what or what in phrase)
            if (index := next(alike, None)) is not None:
                owned.append(index)
                del left[index]
        yield tuple(owned)


def _things_met(step: dict[str, Any]) -> list[str]:
    things = [(field, what.casefold()) for field, what in things_of(step)]
    met = [what for field, what in things if field in ("passing", "to")]
    return met or [what for field, what in things if field == "near"]


def _time_by_route(
    steps: Sequence[ShownStep], trace: Trace, laid: int, flown: Trajectory
) -> set[int]:
    """Time the steps by where the last route lays them, and return those that it lays."""
    decision = trace.decisions[laid]
    route = decision.hypotheses[0]
    placements = [each for each in route.placements if each.step < len(steps)]
    row = 0 if decision.by_camera else decision.row
    for placement in placements:
        if decision.by_camera and placement is placements[-1]:
            if not (decision.route and decision.route.visits):  # it was only going to look
                steps[placement.step].done_row = None
                break
            row = max(row, decision.row)
            if route.unseen_goal:
                steps[placement.step].warning = f"it found nothing like '{route.unseen_goal}'"
        gaps_m = np.linalg.norm(flown[row:, :2] - placement.path[-1], axis=1)
        near = np.flatnonzero(gaps_m <= PASSED_WITHIN_M)
        if near.size:
            closing = np.diff(gaps_m[near[0] :], append=np.inf) < 0
            row += int(near[0] + np.argmin(closing))
        steps[placement.step].done_row = row if near.size else None
        if not near.size and not decision.by_camera:  # a search may come to the end another way
            break
    return {each.step for each in placements}


def _time_by_landmarks(steps: Sequence[ShownStep], trace: Trace) -> set[int]:
    """Time the steps that have landmarks, and return them. One that it goes back to is undone."""
    after = [*(decision.progress for decision in trace.decisions[1:]), trace.progress]
    for step in steps:
        for decision, count in zip(trace.decisions, after, strict=False) if step.landmarks else ():
            if (count or 0) <= max(step.landmarks):
                step.done_row = None
            elif step.done_row is None:
                step.done_row = decision.end_row
    return {index for index, step in enumerate(steps) if step.landmarks}


def _time_the_rest(
    steps: Sequence[ShownStep],
    plan: TracedPlan,
    flown: Trajectory,
    accounted: set[int],
    stopped: bool,
) -> None:
    """A step of which the agent keeps no account is done when the next step is."""
    finished = stopped and (not accounted or steps[max(accounted)].done_row is not None)
    row = len(flown) - 1 if finished and (accounted or len(flown) > 2) else None
    unsure = False
    for index, step in reversed(list(enumerate(steps))):
        if index in accounted:
            row, unsure = step.done_row, bool(step.warning)
        else:
            step.done_row, step.unsure = row, unsure
    if steps and 0 not in accounted and plan.steps[0].get("do") == "climb":
        moves = pairwise(flown[:, 2].tolist())
        if climbs := len(list(takewhile(lambda z: z[1] < z[0], moves))):
            steps[0].done_row, steps[0].unsure = climbs, False


def _warn(steps: Sequence[ShownStep], episode: Episode, trace: Trace) -> None:
    places, meant = places_taken_for(trace), meant_by(trace, episode.true_landmarks)
    for step in steps:
        warnings = []
        for index in step.landmarks:
            phrase, truth = trace.landmarks[index].phrase, meant.get(index)
            if not trace.landmarks[index].sought and index != step.landmarks[-1]:
                continue  # a miscount on the way matters only if the step ends wrongly
            if index not in places:
                if index < (trace.progress or 0):
                    warnings.append(f"'{phrase}' was passed over, never found")
                continue
            choice = places[index][1]
            if truth and not is_on(choice.position, truth):
                away_m = ground_distance(choice.position, truth.position)
                warnings.append(f"its '{phrase}' is {away_m:.0f} m from the real one")
            elif not trace.landmarks[index].sought and episode.reference is not None:
                away_m, where = astray(episode, trace, index, choice)
                if away_m > SUCCESS_RADIUS_M:
                    warnings.append(f"its {phrase} is {where}")
        step.warning = "; ".join(warnings)
