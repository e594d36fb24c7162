"""`citynav score` and `frequencies`, and the table of metrics."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from rich import box
from rich.table import Table

from citynav_bt.cli.terminal import out

commands = typer.Typer()

_HEADINGS = {"sr": "SR", "osr": "OSR", "spl": "SPL", "ndtw": "nDTW", "sdtw": "SDTW", "ne": "NE m"}


@commands.command()
def score(
    episodes: Annotated[Path, typer.Argument(help="An episode file.")],
    trajectories: Annotated[
        Path,
        typer.Argument(
            help="JSON lines with episode_id, trajectory and ending; or the "
            "output_data_N.json of CityNavAgent's program, or their folder."
        ),
    ],
    protocol: Annotated[
        str | None, typer.Option(help="aerialvln, citynav or strict.", show_default="the file's")
    ] = None,
    budget: Annotated[
        int | None, typer.Option(help="Actions allowed.", show_default="the protocol's")
    ] = None,
    scenes: Annotated[
        list[str] | None, typer.Option("--scene", metavar="ID", help="Only this scene. Repeatable.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Score trajectories from this program or any other."""
    from citynav_bt.api import scoring

    result = scoring.score(episodes, trajectories, protocol, budget, scenes or ())
    if as_json:
        out.print(json.dumps(result.to_dict(), indent=2))
        return
    out.print(f"Protocol {result.protocol.name}, budget {result.protocol.budget} actions.")
    print_summary(result.summary.to_dict())
    notes = {
        "Episodes with no flight, which fail": result.not_flown,
        "Flights that were cut where their budget ends": result.over_budget,
        "Flights that fail by beginning over 20 m from the start (is it NED?)": result.off_start,
    }
    for note, count in notes.items():
        if count:
            out.print(f"{note}: {count}")


@commands.command()
def frequencies(episodes: Annotated[Path, typer.Argument(help="A training file.")]) -> None:
    """Print the action-sampling baseline for a training file, as a tree."""
    from citynav_bt.api import action_frequencies

    counts = json.dumps(action_frequencies(episodes))
    out.print(f"version: 1\nextends: baselines/random\npatch:\n  sample:\n    set: {counts}")


def print_summary(summary: Mapping[str, Any]) -> None:
    """Print a summary's metrics and intervals, overall and by scene, difficulty and tag."""
    if summary["scored"]:
        out.print(_table(summary), soft_wrap=False)
    if unscored := summary["episodes"] - summary["scored"]:
        out.print(f"Episodes with no goal, and so no metrics: {unscored}")
    endings = ", ".join(f"{count} {ending}" for ending, count in summary["endings"].items())
    out.print(f"Endings: {endings or 'none'}")


def _table(summary: Mapping[str, Any]) -> Table:
    table = Table("", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in ("n", *_HEADINGS.values()):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_row("all", *_cells(summary), style="bold")
    if intervals := summary["intervals"]:
        spans = ["-".join(_figure(name, end, 0) for end in intervals[name]) for name in _HEADINGS]
        table.add_row("95% interval", "", *spans, style="dim")
    for grouping in ("difficulty", "scene", "tag"):
        groups = summary.get(f"by_{grouping}", {})
        for name, group in groups.items():
            if group["scored"] and (len(groups) > 1 or grouping == "tag"):
                label = f"scene {name}" if grouping == "scene" else name
                table.add_row(label, *_cells(group))
    return table


def _cells(summary: Mapping[str, Any]) -> list[str]:
    return [str(summary["scored"]), *(_figure(name, summary[name], 1) for name in _HEADINGS)]


def _figure(name: str, value: float, decimals: int) -> str:
    """Return metres for NE, and a percentage for the others."""
    return f"{value if name == 'ne' else 100 * value:.{decimals}f}"
