"""Gathers the commands, and turns failures into a message and an exit status."""

import gc
import io
import os
import sys
from traceback import format_exc
from typing import Annotated

import typer

from citynav_bt import __version__
from citynav_bt.cli import (
    cache,
    city,
    compare,
    doctor,
    memory,
    plan,
    prompts,
    report,
    run,
    score,
    table,
    train,
    train_policy,
    trees,
    view,
)
from citynav_bt.cli.terminal import err, libraries_made_plain, out
from citynav_bt.errors import CityNavError

TRACEBACK_VARIABLE = "CITYNAV_TRACEBACK"

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module in (run, plan, trees, score, compare, table, report, view, doctor):
    app.add_typer(module.commands)
app.add_typer(city.commands, name="city", no_args_is_help=True)
app.add_typer(memory.commands, name="memory", no_args_is_help=True)
app.add_typer(prompts.commands, name="prompts", no_args_is_help=True)
train.commands.add_typer(train_policy.commands)
app.add_typer(train.commands, name="train", no_args_is_help=True)
app.add_typer(cache.commands, name="cache", no_args_is_help=True)


def _print_version(asked: bool) -> None:
    if asked:
        out.print(f"citynav-bt {__version__}")
        raise typer.Exit


@app.callback()
def citynav(
    traceback: Annotated[
        bool, typer.Option("--traceback", help="Show the traceback of a failure.")
    ] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Fly a drone through a city from a sentence, by a YAML behaviour tree."""
    if traceback:
        os.environ[TRACEBACK_VARIABLE] = "1"


def main() -> None:
    """Run the command line. Exit status: 0 done, 2 bad input, 1 a failure while running."""
    usual_thresholds = gc.get_threshold()
    gc.set_threshold(50_000, 3)  # at the usual 700, collecting is a sixth of the start-up
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a pipe on Windows lacks the tree's lines
    try:
        with libraries_made_plain():
            app(prog_name="citynav")
    except Exception as error:
        if os.environ.get(TRACEBACK_VARIABLE):
            err.print(format_exc(), end="")
            sys.exit(1)
        if isinstance(error, CityNavError):
            err.print(str(error))
            sys.exit(error.exit_status)
        err.print(f"{type(error).__name__}: {error}. For more, run: citynav --traceback ...")
        sys.exit(1)
    finally:
        gc.set_threshold(*usual_thresholds)
