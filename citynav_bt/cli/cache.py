"""`citynav cache info` and `clear`."""

import sys
from contextlib import closing
from typing import Annotated

import typer

from citynav_bt.cli.terminal import out, plain
from citynav_bt.errors import InputError

commands = typer.Typer(help="Inspect or empty the cache of model calls.")


@commands.command()
def info() -> None:
    """Show where the cache is, and what it holds."""
    from citynav_bt.api import CallCache

    with closing(CallCache()) as cache:
        holdings = cache.holdings()
    used_mb = sum(each.bytes for each in holdings) / 1e6
    out.print(f"{cache.file}: {used_mb:.1f} of {cache.limit_bytes / 1e6:.0f} MB")
    for each in holdings:
        kind = each.worth.name.lower()
        out.print(f"  {each.role:10} {kind:9} {each.entries:8,} {each.bytes / 1e6:9.1f} MB")


@commands.command()
def clear(
    keep_paid: Annotated[
        bool, typer.Option("--keep-paid", help="Keep the replies of language models.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Remove those replies too, without asking.")
    ] = False,
) -> None:
    """Empty the cache. It asks before it removes the replies of language models."""
    from citynav_bt.api import CallCache

    if keep_paid and force:
        raise InputError("--force removes the replies that --keep-paid keeps. Give only one.")
    with closing(CallCache()) as cache:
        if not (keep_paid or force) and (replies := cache.paid_replies()):
            _confirm(f"{cache.file} holds {replies:,} replies of language models")
        out.print(f"Removed {cache.clear(keep_paid=keep_paid):,} entries from {cache.file}")


def _confirm(fact: str) -> None:
    fact = plain(f"{fact}, which --replay-only needs and which may have cost money.")
    if not (sys.stdin.isatty() and typer.confirm(f"{fact} Remove them?", err=True)):
        raise InputError(
            f"{fact} Nothing was removed. Add --keep-paid to spare them, or --force to lose them."
        )
