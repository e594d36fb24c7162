"""Pairs runs by episode, to tell whether a change helped."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import ndiff
from statistics import fmean
from typing import Any

from citynav_bt.benchmark import METRIC_NAMES, Interval, Metrics, bootstrap_interval
from citynav_bt.errors import InputError, did_you_mean
from citynav_bt.report.tables import Cell, Table
from citynav_bt.runs.folder import Run
from citynav_bt.runs.manifest import changes, hash_episodes

HEADINGS = {"sr": "SR", "osr": "OSR", "spl": "SPL", "ndtw": "nDTW", "sdtw": "SDTW", "ne": "NE m"}
_SLOTS = ("until", "do", "repair")


@dataclass(frozen=True)
class Difference:
    """A run's mean less the first run's, with its 95% interval."""

    mean: float
    interval: Interval | None


@dataclass(frozen=True)
class ComparedRun:
    """One run, on the episodes that all share, against the first."""

    name: str
    memory_source: str
    means: dict[str, float]
    differences: dict[str, Difference]
    gained: tuple[str, ...]  # the episodes that succeed here and fail in the first
    lost: tuple[str, ...]
    changes: tuple[str, ...]  # in the tree, prompts, models, memory and the rest


@dataclass(frozen=True)
class Comparison:
    """Runs side by side. The first is the one that the others are measured against."""

    episodes: int
    runs: tuple[ComparedRun, ...]
    warnings: tuple[str, ...]

    def table(self, metric: str = "sr") -> Table:
        """Return a row for each run, with one metric's difference and the ends of its interval."""
        metric = check_metric(metric)
        difference = f"{HEADINGS[metric]} change"
        headings = ["run", "memory", "n", *HEADINGS.values(), difference, "95% from", "to"]
        rows: list[list[Cell]] = []
        for run in self.runs:
            change = run.differences[metric]
            ends = [change.mean, *(change.interval or (None, None))]
            rows.append([run.name, run.memory_source, self.episodes])
            rows[-1] += [_shown(name, run.means[name]) for name in HEADINGS]
            rows[-1] += [None if run is self.runs[0] else _shown(metric, end) for end in ends]
        return Table(headings, rows)


def check_metric(metric: str) -> str:
    """Return the name of a metric, or raise `InputError`."""
    if metric.lower() not in HEADINGS:
        raise InputError(f"There is no metric '{metric}'. {did_you_mean(metric, HEADINGS)}")
    return metric.lower()


def compare_runs(runs: Mapping[str, Run]) -> Comparison:
    """Compare runs, by name, on the episodes that each has finished and scored."""
    scores = {name: _scores(run) for name, run in runs.items()}
    (first_name, first), *_ = runs.items()
    shared = [key for key in scores[first_name] if all(key in each for each in scores.values())]
    if not shared:
        raise InputError(
            "These runs have no finished and scored episode in common. "
            "Fly each on the same --episodes, which must have goals."
        )
    episodes = [first.episodes[episode_id] for episode_id, _ in shared]
    trajectories = [(episode.scene_id, episode.trajectory_id) for episode in episodes]

    def compared(name: str) -> ComparedRun:
        pairs = [(scores[first_name][key], scores[name][key]) for key in shared]
        differences = {}
        for metric in METRIC_NAMES:
            gaps = [getattr(new, metric) - getattr(old, metric) for old, new in pairs]
            differences[metric] = Difference(fmean(gaps), bootstrap_interval(gaps, trajectories))
        flips = [(key[0], new.sr - old.sr) for key, (old, new) in zip(shared, pairs, strict=True)]
        return ComparedRun(
            name,
            runs[name].manifest["memory"]["source"],
            {each: fmean(getattr(new, each) for _, new in pairs) for each in METRIC_NAMES},
            differences,
            gained=tuple(episode_id for episode_id, flip in flips if flip > 0),
            lost=tuple(episode_id for episode_id, flip in flips if flip < 0),
            changes=tuple(_changes(first.manifest, runs[name].manifest)),
        )

    return Comparison(len(shared), tuple(map(compared, runs)), tuple(_warnings(runs, len(shared))))


def _scores(run: Run) -> dict[tuple[str, str], Metrics]:
    """Key each episode by its content too: two files may give one id to different episodes."""
    return {
        (result.episode_id, hash_episodes([run.episodes[result.episode_id]])): result.metrics
        for result in run.results()
        if result.metrics is not None
    }


def _shown(metric: str, value: float | None) -> float | None:
    return value if value is None or metric == "ne" else 100 * value


def _warnings(runs: Mapping[str, Run], shared: int) -> Iterator[str]:
    protocols = {f"{run.protocol.name} ({run.protocol.budget} actions)" for run in runs.values()}
    if len(protocols) > 1:
        yield f"The protocols differ, so figures do not compare: {', '.join(sorted(protocols))}."
    for name, run in runs.items():
        if len(run.episodes) > shared:
            yield (
                f"The episodes differ: {name} has {len(run.episodes)}, and only the {shared} that "
                "every run has finished are compared."
            )


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    old_nodes, new_nodes = (list(_node_lines(each["tree"]["do"])) for each in (old, new))
    for line in ndiff(old_nodes, new_nodes):
        if line[0] in "+-":
            yield f"tree {line}"
    yield from changes({**old, "tree": None}, {**new, "tree": None})


def _node_lines(nodes: Sequence[Any]) -> Iterator[str]:
    for node in nodes:
        spelt_out: dict[str, dict[str, Any]] = node if isinstance(node, dict) else {node: {}}
        [(kind, body)] = spelt_out.items()
        arguments = (f"{key}={json.dumps(body[key])}" for key in body if key not in _SLOTS)
        yield " ".join([kind, *arguments])
        for slot in _SLOTS:
            children = body.get(slot, [])
            yield from _node_lines(children if isinstance(children, list) else [children])
