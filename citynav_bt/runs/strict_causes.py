"""Adds the rule that a flight broke under the protocol `strict` to the cause of its failure."""

from dataclasses import replace

from citynav_bt.benchmark import Ending, Episode, Protocol, Trajectory
from citynav_bt.benchmark.strict import judge
from citynav_bt.trace.causes import Cause


def with_broken_rule(
    cause: Cause | None, protocol: Protocol, episode: Episode, flown: Trajectory, ending: Ending
) -> Cause | None:
    """A drone that found its goal, or had nothing to find, failed by what it did."""
    if protocol.name != "strict" or cause is None or cause.kind in ("error", "collision"):
        return cause
    verdict = judge(episode, flown)
    unstopped = f"It was at the goal, but its flight ended by '{ending}' and not by a stop."
    fault = verdict.fault or unstopped
    if verdict.ends_at_goal or (episode.course is not None and not episode.true_landmarks):
        return Cause("reasoning", fault, cause.decision)
    return replace(cause, evidence=f"{fault} {cause.evidence}")
