"""What the page is told of an episode: its row of the list, and all that its own view shows."""

import hashlib
import json
from functools import lru_cache
from typing import Any

import msgspec

from citynav_bt.benchmark import SUCCESS_RADIUS_M, Ending, Episode, Trajectory
from citynav_bt.errors import InputError
from citynav_bt.report.backdrop import CityScene, city_edges
from citynav_bt.report.ground import Ground
from citynav_bt.report.outcome import outcome_of, stopped_on_a_guess
from citynav_bt.report.steps import names_like_the_plan, not_sought, steps_of
from citynav_bt.report.streets import RunStreets
from citynav_bt.runs.causes import cause_in
from citynav_bt.runs.folder import TRACES, Run, trace_name
from citynav_bt.runs.reflown import still_holds
from citynav_bt.runs.result import EpisodeResult
from citynav_bt.trace.causes import Cause
from citynav_bt.trace.choices import choices_of
from citynav_bt.trace.format import Trace
from citynav_bt.trace.skimming import skim_trace
from citynav_bt.trace.truth import places_of

FILES = "report"  # the folder of what the page loads on demand
LISTED_CHARACTERS = 1000  # of an instruction; the episode's own view has all of it


def _as_number(numpy_number: Any) -> object:
    return numpy_number.item()


_ENCODER = msgspec.json.Encoder(enc_hook=_as_number)


def script(function: str, *arguments: object) -> bytes:
    """Return a call to one of the page's functions: from a disk, it can load nothing else.

    An argument that is bytes is JSON already.
    """
    parts = [part for argument in arguments for part in (b",", _as_json(argument))]
    return b"".join([function.encode(), b"(", *parts[1:], b");\n"])


def _as_json(value: object) -> bytes:
    try:
        return value if isinstance(value, bytes) else _ENCODER.encode(value)
    except ValueError:  # half of a surrogate pair, which UTF-8 cannot hold
        return json.dumps(msgspec.to_builtins(value, enc_hook=_as_number)).encode()


def flight_data(
    episode: Episode,
    flown: Trajectory,
    ending: Ending | None,
    trace: Trace | None,
    streets: RunStreets,
) -> dict[str, Any]:
    """Return a flight with its map. One that is still going on has no ending."""
    ground = Ground.under(episode, places_of(episode, flown, trace), flown, trace, streets)
    data = map_data(episode, ground) | {"ending": ending, "trajectory": flown.round(2).tolist()}
    if trace is None:
        return data
    return data | {
        "steps": steps_of(episode, flown, trace, stopped=ending == "stop"),
        "not_sought": not_sought(trace),
        "names_wanted": names_like_the_plan(trace),
        "choices": choices_of(trace),
    }


def map_data(episode: Episode, ground: Ground) -> dict[str, Any]:
    """Return an episode's task, and what lies under its map."""
    reference, city = episode.reference, ground.city
    return {
        "id": episode.episode_id,
        "instruction": episode.instruction,
        "reference": None if reference is None else reference[:, :2].round(2).tolist(),
        "goal": episode.goal,
        "goal_radius_m": SUCCESS_RADIUS_M,
        "landmarks": episode.true_landmarks,
        "frame": ground.frame._asdict(),
        "city": None if city is None else {"file": city_file(city), **city_edges(city)},
        "tiles": list(ground.tiles),
        "labels": ground.labels,
    }


@lru_cache(maxsize=64)
def city_file(scene: CityScene) -> str:
    return f"{FILES}/city-{hashlib.sha256(json.dumps(scene).encode()).hexdigest()[:12]}.jpg"


def episode_file(episode_id: str) -> str:
    return f"{FILES}/{trace_name(episode_id)}.js"


def task_row(episode: Episode) -> dict[str, Any]:
    return {
        "id": episode.episode_id,
        "scene": episode.scene_id,
        "tags": episode.tags,
        "instruction": episode.instruction[:LISTED_CHARACTERS],
        "file": episode_file(episode.episode_id),
    }


def result_row(run: Run, result: EpisodeResult, cause: Cause | None) -> dict[str, Any]:
    listed = ("ne", "spl", "ndtw") if result.metrics else ()
    return task_row(run.episodes[result.episode_id]) | {
        "difficulty": result.difficulty,
        "outcome": outcome_of(result),
        "guessed": stopped_on_a_guess(result),
        "cause": cause and cause.label,
        "wrong": cause and cause.decision,
        **{name: round(getattr(result.metrics, name), 6) for name in listed},
        "actions": result.actions,
        "tokens": sum(cost.tokens for cost in result.cost.values()),
    }


def finished_data(
    run: Run, result: EpisodeResult, streets: RunStreets, earlier: Cause | None
) -> tuple[dict[str, Any], bytes | None]:
    """Return the arguments of the page's `episodeLoaded`: a flight, and its trace as JSON.

    `earlier` is the user's cause of a flight in whose place this one was flown.
    """
    episode, flown = run.episodes[result.episode_id], result.flown
    folder = run.trace_folder(result.episode_id)
    trace, trace_json, fault = None, None, None
    try:
        trace, trace_json = skim_trace(folder)
    except InputError as error:  # people delete traces to save room, and the rest still holds
        fault = str(error)
    data = flight_data(episode, flown, result.ending, trace, streets) | {
        "images": f"{TRACES}/{folder.name}",
        "error": result.error,
        "limit": result.limit,
        "cause": cause_in(run, result),
        "earlier_cause": None if earlier is None or still_holds(earlier, result) else earlier,
        "trace_fault": fault,
    }
    return data, trace_json
