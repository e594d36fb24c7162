"""Says in a few words how an episode came out."""

from typing import Literal

from citynav_bt.runs.result import EpisodeResult

Outcome = Literal[
    "success",
    "error",
    "collision",
    "failed to stop at the goal",
    "out of actions",
    "ended by a limit",
    "gave up",
    "stopped elsewhere",
    "unscored",
]


def stopped_on_a_guess(result: EpisodeResult) -> bool:
    return result.ending == "stop" and bool(result.events.get("best_guesses"))


def outcome_of(result: EpisodeResult) -> Outcome:
    """Return the first label that fits, in the order of `Outcome`."""
    if result.succeeded:
        return "success"
    if result.ending == "error" or result.ending == "collision":
        return result.ending
    if result.metrics is not None and result.metrics.osr:
        return "failed to stop at the goal"
    if result.ending == "budget":
        return "out of actions"
    if result.limit:
        return "ended by a limit"
    if result.ending == "gave_up":
        return "gave up"
    return "unscored" if result.metrics is None else "stopped elsewhere"
