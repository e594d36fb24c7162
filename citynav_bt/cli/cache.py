"""`citynav cache info` and `clear`."""

from contextlib import closing
from typing import Annotated

import typer

from citynav_bt.cli.terminal import out, plain

commands = typer.Typer(help="Inspect or empty the cache of model calls.")


@commands.command()
def info() -> None:
    """Show where the cache is, and what it holds."""
    from citynav_bt.api import CallCache

    with closing(CallCache()) as cache:
        holdings = cache.holdings()
    used_mb = sum(each.bytes for each in holdings) / 1e6
    out.print(plain(f"{cache.file}: {used_mb:.1f} of {cache.limit_bytes / 1e6:.0f} MB"))
    for each in holdings:
        kind = each.worth.name.lower()
        out.print(f"  {each.role:10} {kind:9} {each.entries:8,} {each.bytes / 1e6:9.1f} MB")


@commands.command()
def clear(
    keep_paid: Annotated[
        bool, typer.Option("--keep-paid", help="Keep the replies of language models.")
    ] = False,
) -> None:
    """Empty the cache."""
    from citynav_bt.api import CallCache

    with closing(CallCache()) as cache:
        out.print(plain(f"Removed {cache.clear(keep_paid=keep_paid):,} entries from {cache.file}"))
