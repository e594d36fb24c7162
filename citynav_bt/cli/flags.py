"""Gives a command a flag for each option that it takes."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from citynav_bt.option_groups import File, Names, Offer, Option

Command = Callable[..., None]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Check everything, say what calls to expect, and stop.")
]

Force = Annotated[
    bool, typer.Option("--force", help="Replace a file that this command did not write.")
]
Seed = Annotated[int, typer.Option(metavar="N", help="Seeds the random choices.")]

_PARSED_AS: dict[Any, Any] = {
    bool: bool,
    int: int,
    int | None: int,
    float: float,
    float | None: float,
    File: Path,
    Names: list[str],
    str | Names: list[str],
}


def with_flags(offer: Offer) -> Callable[[Command], Command]:
    """Pass a command, as its `**options`, those that the user gave.

    A parameter of the command's own stands in for the option of its name.
    """

    def decorate(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        options = [each for each in offer if each.name not in {mine.name for mine in own}]

        @wraps(command)
        def flagged(**arguments: Any) -> None:
            for option in options:
                value = arguments.pop(option.name)
                if value is not None:
                    arguments[option.name] = not option.default if option.type is bool else value
            command(**arguments)

        parameters = [*own, *map(_parameter, options)]
        vars(flagged)["__signature__"] = inspect.Signature(parameters)
        flagged.__annotations__ = {each.name: each.annotation for each in parameters}
        return flagged

    return decorate


def _parameter(option: Option) -> inspect.Parameter:
    """Its default is None, so that a flag that was left out cannot override a sweep's file."""
    flag, parsed = option.flag, _PARSED_AS.get(option.type, str)
    shown = option.default not in (None, ()) and option.type is not bool
    described = typer.Option(
        flag.name,
        metavar=flag.metavar,
        help=f"{flag.help} Repeatable." if parsed == list[str] else flag.help,
        show_default=str(option.default) if shown else False,
        rich_help_panel=option.group,
    )
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[parsed | None, described],
    )
