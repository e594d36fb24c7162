"""Prints a summary's metrics."""

from collections.abc import Mapping
from typing import Any

from rich import box
from rich.table import Table

from citynav_bt.cli.terminal import out
from citynav_bt.experiments.comparison import HEADINGS, shown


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
    for heading in ("n", *HEADINGS.values()):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_row("all", *_cells(summary), style="bold")
    if intervals := summary["intervals"]:
        spans = ["-".join(_figure(name, end, 0) for end in intervals[name]) for name in HEADINGS]
        table.add_row("95% interval", "", *spans, style="dim")
    for grouping in ("difficulty", "scene", "tag"):
        groups = summary.get(f"by_{grouping}", {})
        for name, group in groups.items():
            if group["scored"] and (len(groups) > 1 or grouping == "tag"):
                label = f"scene {name}" if grouping == "scene" else name
                table.add_row(label, *_cells(group))
    return table


def _cells(summary: Mapping[str, Any]) -> list[str]:
    return [str(summary["scored"]), *(_figure(name, summary[name], 1) for name in HEADINGS)]


def _figure(name: str, value: float, decimals: int) -> str:
    return f"{shown(name, value):.{decimals}f}"
