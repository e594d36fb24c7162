"""A failure's cause under its protocol: `strict` adds the rule that the flight broke."""

from dataclasses import replace

from citynav_bt.benchmark import Ending, Episode, Metrics, Protocol, Trajectory
from citynav_bt.benchmark.strict import judge
from citynav_bt.trace.causes import Cause, cause_of
from citynav_bt.trace.format import Trace


def cause_under(
    protocol: Protocol,
    episode: Episode,
    flown: Trajectory,
    ending: Ending,
    metrics: Metrics | None,
    trace: Trace,
) -> Cause | None:
    """A drone that found its goal, or had nothing to find, failed by what it did."""
    is_strict = protocol.name == "strict"
    cause = cause_of(episode, flown, ending, metrics, trace, every_place=is_strict)
    if not is_strict or cause is None or cause.kind in ("error", "collision"):
        return cause
    verdict = judge(episode, flown)
    unstopped = f"It was at the goal, but its flight ended by '{ending}' and not by a stop."
    fault = verdict.fault or unstopped
    had_nothing_to_find = episode.course and not episode.true_landmarks and not trace.landmarks
    if cause.kind == "reasoning" and (verdict.ends_at_goal or had_nothing_to_find):
        return Cause("reasoning", fault, cause.decision)
    return replace(cause, evidence=f"{fault} {cause.evidence}")
