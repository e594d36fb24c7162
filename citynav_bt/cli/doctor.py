"""`citynav doctor`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from citynav_bt.cli.flags import with_flags
from citynav_bt.cli.terminal import out
from citynav_bt.option_groups import DOCTOR

commands = typer.Typer()


@commands.command()
@with_flags(DOCTOR)
def doctor(
    scene: Annotated[str, Option(metavar="ID", help="The scene to open.")] = "1",
    folder: Annotated[Path, Option("--out", metavar="DIR", help="For frames.")] = Path("doctor"),
    force: Annotated[bool, Option("--force", help="Replace others' files in --out.")] = False,
    **options: Any,
) -> None:
    """Measure the simulator's camera, save its frames, and try the key and each model."""
    from citynav_bt.api.doctor import diagnose

    healthy = True
    for finding in diagnose(scene_id=scene, out=folder, force=force, **options):
        out.print(f"{'ok  ' if finding.ok else 'FAIL'} {finding.subject}: {finding.detail}")
        healthy &= finding.ok
    raise typer.Exit(0 if healthy else 1)
