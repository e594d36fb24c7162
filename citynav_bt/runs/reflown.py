"""Keeps a user's causes of the errors that `--refly-errors` takes out of a run's results."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Literal

from pydantic import BaseModel

from citynav_bt.errors import InputError
from citynav_bt.files import write_whole
from citynav_bt.runs.folder import Run
from citynav_bt.runs.result import EpisodeResult
from citynav_bt.trace.causes import Cause
from citynav_bt.trace.format import read_trace

FILE = "reflown.json"


class _Reflown(BaseModel):
    format: Literal[1]
    causes: dict[str, Cause | None]


def read_reflown(run: Run) -> dict[str, Cause | None]:
    """Return each episode that was taken out to be flown again, with the user's cause, if any."""
    path = run.path / FILE
    try:
        return _Reflown.model_validate(json.loads(path.read_bytes())).causes
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError):
        raise InputError(
            f"{path}: it is damaged, or from a newer citynav-bt. It holds your causes of the "
            "errors that were flown again: restore it, or move it away to go on without them."
        ) from None


def write_reflown(run: Run, causes: Mapping[str, Cause | None]) -> None:
    plain = {episode_id: cause and asdict(cause) for episode_id, cause in causes.items()}
    write_whole(run.path / FILE, json.dumps({"format": 1, "causes": plain}, indent=2) + "\n")


def still_holds(cause: Cause, result: EpisodeResult) -> bool:
    """Tell whether the cause of a flight that ended in error can be that of its next flight."""
    return result.failed and (cause.kind != "error" or result.ending == "error")


def carried_over(cause: Cause | None, run: Run, result: EpisodeResult) -> EpisodeResult:
    """Return a new flight's result, with the user's cause of the earlier one if that holds."""
    if cause is None or not still_holds(cause, result):
        return result
    with suppress(InputError):  # people delete traces to save room
        decisions = read_trace(run.trace_folder(result.episode_id)).decisions
        if cause.decision not in range(len(decisions)):
            cause = replace(cause, decision=len(decisions) - 1 if decisions else None)
    return result.model_copy(update={"cause": cause})
