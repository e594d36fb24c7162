"""`citynav table`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from citynav_bt.cli.flags import Force
from citynav_bt.cli.terminal import out
from citynav_bt.errors import InputError

commands = typer.Typer()


@commands.command()
def table(
    runs: Annotated[
        list[str],
        typer.Argument(metavar="[NAME=]RUN...", help="Run folders. A NAME is that of its row."),
    ],
    form: Annotated[str, Option("--format", help="text, markdown, csv or latex.")] = "text",
    metric: Annotated[
        list[str] | None, Option(show_default="all", help="A column. Repeat it for more.")
    ] = None,
    split: Annotated[
        list[str] | None, Option(metavar="NAME", help="Repeat it to name each set of episodes.")
    ] = None,
    by_difficulty: Annotated[
        bool, Option("--by-difficulty", help="Part each split into easy, normal and hard.")
    ] = False,
    causes: Annotated[bool, Option("--causes", help="Add the failures' causes, counted.")] = False,
    figure: Annotated[
        Path | None, Option(metavar="FILE.pdf|svg", help="Draw the trajectories instead.")
    ] = None,
    episode: Annotated[
        list[str] | None,
        Option(metavar="ID", show_default="the first six", help="One to draw. Repeat it for more."),
    ] = None,
    force: Force = False,
) -> None:
    """Make a paper's table, or its figure: methods as rows, splits as columns, seeds pooled."""
    from citynav_bt.api.tables import export_figure, results_table
    from citynav_bt.experiments.tables import check_form

    named = list(map(_named, runs))
    if figure is not None:
        if metric or split or by_difficulty or causes or form != "text":
            raise InputError("--figure prints no table, so it takes only --episode and --force.")
        out.print(f"Wrote {export_figure(named, figure, episode or (), force=force)}")
        return
    if episode:
        raise InputError("--episode names a flight to draw. Add --figure FILE.pdf")
    form = check_form(form)
    made = results_table(
        named, metrics=metric or (), splits=split or (), by_difficulty=by_difficulty, causes=causes
    )
    out.print(made.render(form))


def _named(argument: str) -> str | tuple[str, str]:
    name, equals, folder = argument.partition("=")
    return (name, folder) if equals and not Path(argument).is_dir() else argument
