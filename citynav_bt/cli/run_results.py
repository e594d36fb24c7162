"""Prints what a run came to: its cost, what went less well, and its metrics."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from rich import box
from rich.table import Table

from citynav_bt.api.running import Run
from citynav_bt.cli.metrics_table import print_summary
from citynav_bt.cli.terminal import out
from citynav_bt.errors import InputError
from citynav_bt.report.glossary import EVENTS
from citynav_bt.report.webpage import PAGE
from citynav_bt.runs.forecast import dollars
from citynav_bt.trace.format import read_trace

_FEW_EPISODES = 10


def print_run(run: Run) -> None:
    summary = run.summary()
    if summary["cost"]:
        out.print(_cost_table(summary["cost"]), soft_wrap=False)
    out.print(
        f"Tree {run.manifest['tree_name']}, protocol {summary['protocol']}, "
        f"budget {summary['budget']} actions, memory {summary['memory_source']}."
    )
    print_summary(summary)
    for note in _notes(summary):
        out.print(note)
    if len(run.episodes) <= _FEW_EPISODES:
        for line in _not_understood(run):
            out.print(line)
    out.print(f"Report: {run.path / PAGE}")


def _cost_table(costs: Mapping[str, Mapping[str, float]]) -> Table:
    table = Table("prompt or role", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in ("calls", "cached", "tokens", "seconds"):
        table.add_column(heading, justify="right")
    for name, cost in costs.items():
        counts = (cost["calls"], cost["cache_hits"], cost["input_tokens"] + cost["output_tokens"])
        cells = [f"{count:,}" for count in counts]
        table.add_row(name, *cells, f"{cost['seconds']:.1f}")
    return table


def _notes(summary: Mapping[str, Any]) -> list[str]:
    events = {EVENTS.get(name, name.replace("_", " ")): n for name, n in summary["events"].items()}
    counts = {
        "Causes of failure": ", ".join(f"{n} {kind}" for kind, n in summary["causes"].items()),
        "Episodes in which the drone touched something": summary["episodes_with_contacts"],
        "Spent, at the profile's prices": summary["dollars"] and dollars(summary["dollars"]),
        **{f"Flights that ended because {limit}": n for limit, n in summary["limits"].items()},
        "Unusable replies": summary["unusable_replies"],
        **{words.capitalize(): count for words, count in events.items()},
        "These are an oracle's results, with ground truth in": ", ".join(summary["oracle"]),
    }
    return [f"{what}: {value}" for what, value in counts.items() if value]


def _not_understood(run: Run) -> Iterator[str]:
    for result in run.results():
        if not result.events.get("words_not_understood"):
            continue
        with suppress(InputError):  # a trace that was deleted leaves only the count
            if plan := read_trace(run.trace_folder(result.episode_id)).plan:
                words = ", ".join(f"'{each}'" for each in plan.not_understood)
                yield f"Not understood in {result.episode_id}: {words}"
