"""One page of the episodes that flipped between runs: both flights, and where they part."""

import base64
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any
from urllib.parse import urlencode

import numpy as np

from citynav_bt.benchmark import Trajectory
from citynav_bt.errors import InputError
from citynav_bt.experiments.comparison import ComparedRun, Comparison
from citynav_bt.report.backdrop import city_jpeg
from citynav_bt.report.episode_data import city_file, map_data
from citynav_bt.report.glossary import glossary
from citynav_bt.report.ground import Ground
from citynav_bt.report.outcome import outcome_of
from citynav_bt.report.streets import RunStreets, credit_of
from citynav_bt.report.webpage import PAGE, render
from citynav_bt.runs.causes import cause_in
from citynav_bt.runs.folder import Run
from citynav_bt.runs.result import EpisodeResult
from citynav_bt.trace.format import read_trace
from citynav_bt.trace.truth import places_of

MOST_FLIPS = 200  # each way, for each run; the rest are only named
SAME_WITHIN = 0.05  # metres, and radians


def flips_page(runs: Mapping[str, Run], comparison: Comparison, metric: str) -> bytes:
    """Return a page that needs no other file."""
    first, *others = comparison.runs
    gatherer = _Gatherer(runs)
    pairs = [gatherer.pair(first.name, other) for other in others]
    data = {"pairs": pairs, "tiles": gatherer.tiles, "cities": gatherer.cities}
    head, *rows = comparison.table(metric).cells()
    return render(
        "compare",
        ("dom", "chart", "tree", "compare"),
        credit=max(map(credit_of, runs.values())),
        comparison=comparison,
        head=head,
        rows=rows,
        glossary=glossary(runs[first.name].protocol),
        data=json.loads(json.dumps(data, default=asdict)),
    )


def parting_row(one: Trajectory, other: Trajectory) -> int:
    """Return the first row at which two flights differ, or at which only one goes on."""
    shared = min(len(one), len(other))
    differs = (np.abs(one[:shared] - other[:shared]) > SAME_WITHIN).any(axis=1)
    return int(np.argmax(differs)) if differs.any() else shared


class _Gatherer:
    def __init__(self, runs: Mapping[str, Run]) -> None:
        self.tiles: dict[str, Any] = {}
        self.cities: dict[str, str] = {}  # each picture, by the name that a run's page gives it
        self._runs = runs
        self._streets = RunStreets(*runs.values())

    def pair(self, first: str, other: ComparedRun) -> dict[str, Any]:
        names = (first, other.name)
        shown = [*other.lost[:MOST_FLIPS], *other.gained[:MOST_FLIPS]]
        results = [
            {it.episode_id: it for it in self._runs[name].results() if it.episode_id in shown}
            for name in names
        ]
        return {
            "flips": [self._flip(names, [each[key] for each in results]) for key in shown],
            "more": [*other.lost[MOST_FLIPS:], *other.gained[MOST_FLIPS:]],
        }

    def _flip(self, names: Sequence[str], results: Sequence[EpisodeResult]) -> dict[str, Any]:
        episode = self._runs[names[0]].episodes[results[0].episode_id]
        one, other = (np.array(each.trajectory) for each in results)
        both = np.concatenate([one, other])
        ground = Ground.under(episode, places_of(episode, both, None), both, None, self._streets)
        self.tiles |= ground.tiles
        if ground.city is not None:
            jpeg = base64.b64encode(city_jpeg(ground.city)).decode()
            self.cities[city_file(ground.city)] = f"data:image/jpeg;base64,{jpeg}"
        row = parting_row(one, other)
        flights = [self._flight(*each, row) for each in zip(names, results, strict=True)]
        return map_data(episode, ground) | {"parting_row": row, "flights": flights}

    def _flight(self, name: str, result: EpisodeResult, row: int) -> dict[str, Any]:
        run = self._runs[name]
        cause = cause_in(run, result)
        flight: dict[str, Any] = {
            "run": name,
            "outcome": outcome_of(result),
            "cause": cause and f"{cause.label}. {cause.evidence}",
            "trajectory": np.round(result.trajectory, 2).tolist(),
        }
        address: dict[str, object] = {"episode": result.episode_id}
        with suppress(InputError):  # people delete traces to save room
            decisions = read_trace(run.trace_folder(result.episode_id)).decisions
            flying = (index for index, each in enumerate(decisions) if each.end_row >= row)
            if decisions:
                number = next(flying, len(decisions) - 1)
                address["decision"] = flight["decision"] = number + 1
                flight["ending"] = result.ending if number == len(decisions) - 1 else None
                leaves = decisions[number].leaves
                flight["leaves"] = [replace(leaf, calls=(), writes=()) for leaf in leaves]
        page = (run.path / PAGE).resolve().as_uri()
        return flight | {"link": f"{page}#{urlencode(address, errors='replace')}"}
