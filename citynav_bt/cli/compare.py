"""`citynav compare` and `citynav sweep`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from citynav_bt.cli.flags import DryRun, Force, with_flags
from citynav_bt.cli.terminal import err, out
from citynav_bt.errors import InputError
from citynav_bt.files import write_output
from citynav_bt.option_groups import SWEEP

if TYPE_CHECKING:
    from citynav_bt.api.comparing import Comparison

commands = typer.Typer()

Form = Annotated[str, Option("--format", help="text, markdown, csv, latex or json.")]
Metric = Annotated[str, Option(help="The metric whose difference the table gives.")]
_MOST_LISTED = 12


@commands.command()
def compare(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders.")],
    form: Annotated[
        str, Option("--format", help="text, markdown, csv, latex, json or html.")
    ] = "text",
    metric: Metric = "sr",
    page: Annotated[
        Path | None,
        Option("--out", metavar="FILE", show_default="a pipe, or compare.html", help="For html."),
    ] = None,
    force: Force = False,
) -> None:
    """Pair runs by episode, and measure each against the first."""
    from citynav_bt.api import comparing

    form, metric = _checked(form, metric, "html")
    if form != "html":
        if page is not None:
            raise InputError("--out is where the page goes. Add --format html.")
        _print(comparing.compare(runs), form, metric, in_detail=True)
    elif page is None and not sys.stdout.isatty():
        typer.echo(comparing.comparison_page(runs, metric))
    else:
        content = comparing.comparison_page(runs, metric)
        written = write_output(page or "compare.html", content, command="compare", force=force)
        out.print(f"Wrote {written}")


@commands.command()
@with_flags(SWEEP)
def sweep(
    file: Annotated[str, typer.Argument(help="A sweep file, paper-table or paper-ablations.")],
    episodes: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Repeatable, for several splits.", rich_help_panel="Episodes"),
    ] = None,
    dry_run: DryRun = False,
    form: Form = "text",
    metric: Metric = "sr",
    **options: Any,
) -> None:
    """Fly a grid of trees, settings, models and seeds into one table. Run it again to resume."""
    from citynav_bt.api import comparing
    from citynav_bt.cli.run_progress import show_progress

    form, metric = _checked(form, metric)
    options |= {"episodes": episodes} if episodes else {}
    with show_progress() as watch:
        if dry_run:
            out.print(str(comparing.forecast_sweep(file, watch=watch, **options)))
            return
        splits = comparing.sweep_splits(file, watch=watch, **options)
    _print_splits(splits, form, metric)


def _print_splits(splits: "dict[str, Comparison]", form: str, metric: str) -> None:
    from citynav_bt.experiments.splits import table_of_splits

    if len(splits) == 1:
        _print(next(iter(splits.values())), form, metric, in_detail=False)
    elif form == "json":
        out.print(json.dumps({name: asdict(each) for name, each in splits.items()}, indent=2))
    else:
        out.print(table_of_splits(splits, metric).render(form))


def _checked(form: str, metric: str, *more: str) -> tuple[str, str]:
    from citynav_bt.experiments.comparison import check_metric
    from citynav_bt.experiments.tables import check_form

    return check_form(form, others=["json", *more]), check_metric(metric)


def _print(comparison: "Comparison", form: str, metric: str, in_detail: bool) -> None:
    if form == "json":
        out.print(json.dumps(asdict(comparison), indent=2))
    else:
        out.print(comparison.table(metric).render(form))
    for run in comparison.runs[1:] if in_detail and form == "text" else ():
        lines = [f"{run.name}, against {comparison.runs[0].name}:"]
        for what, ids in (("now succeed", run.gained), ("now fail", run.lost)):
            lines.append(f"{len(ids)} {what}{': ' * bool(ids)}{', '.join(_first_few(ids))}")
        lines += _first_few(tuple(each for each in run.changes if each not in run.setup))
        if not run.changes:
            lines.append("nothing differs in tree, simulator, models, prompts, plug-ins or memory")
        out.print("\n" + "\n  ".join(lines))
    for warning in comparison.warnings:
        err.print(f"Warning: {warning}")


def _first_few(items: tuple[str, ...]) -> list[str]:
    more = len(items) - _MOST_LISTED
    return [*items[:_MOST_LISTED], *[f"and {more} more (--format json)"] * (more > 0)]
