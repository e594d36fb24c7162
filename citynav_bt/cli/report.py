"""`citynav report`."""

from pathlib import Path
from typing import Annotated

import typer

from citynav_bt.cli.flags import Force
from citynav_bt.cli.terminal import out
from citynav_bt.errors import InputError

commands = typer.Typer()


@commands.command()
def report(
    run: Annotated[Path, typer.Argument(help="A run's folder, finished or not.")],
    episode: Annotated[
        str | None,
        typer.Option(metavar="ID", help="The flight to export, where the run has several."),
    ] = None,
    animation: Annotated[
        Path | None, typer.Option(metavar="FILE.gif", help="Export the flight as an animation.")
    ] = None,
    cloud: Annotated[
        Path | None, typer.Option(metavar="FILE.ply", help="Export its semantic point cloud.")
    ] = None,
    extract: Annotated[
        Path | None,
        typer.Option("--map", metavar="FILE", help="Draw its maps on this OpenStreetMap file."),
    ] = None,
    failures: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Export its failures, to give causes.")
    ] = None,
    causes: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Take your own causes from this file.")
    ] = None,
    force: Force = False,
) -> None:
    """Write a run's report.html again, or export its failures or one of its flights."""
    from citynav_bt.api import report as reporting

    if episode is not None and animation is None and cloud is None:
        raise InputError("--episode names a flight to export. Add --animation or --cloud.")
    if extract is not None:
        reporting.add_streets(run, extract)
    if causes is not None:
        out.print(f"Causes that are now yours: {reporting.give_causes(run, causes)}")
    if extract or causes or not (animation or cloud or failures):
        out.print(f"Wrote {reporting.write_report(run)}")
    if failures is not None:
        out.print(f"Wrote {reporting.export_failures(run, failures, force=force)}")
    if animation is not None:
        out.print(f"Wrote {reporting.export_animation(run, animation, episode, force=force)}")
    if cloud is not None:
        out.print(f"Wrote {reporting.export_cloud(run, cloud, episode, force=force)}")
