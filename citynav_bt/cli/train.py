"""`citynav train reader` and `calibration`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.progress import Progress
from typer import Option

from citynav_bt.cli.flags import Force, Seed, with_flags
from citynav_bt.cli.terminal import err, out
from citynav_bt.option_groups import CALIBRATION

commands = typer.Typer(help="Fit the reader, the calibration, or a trained policy.")


@commands.command()
def reader(
    to: Annotated[Path, Option("--out", metavar="FILE")] = Path("reader.safetensors"),
    sentences: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Marked sentences of yours. Repeatable.")
    ] = None,
    map2seq: Annotated[
        Path | None, Option(metavar="FILE", help="map2seq's episodes, for the shipped labels.")
    ] = None,
    start_from: Annotated[
        str | None, Option(metavar="FILE", help="A reader, or 'shipped', to add --sentences to.")
    ] = None,
    base: Annotated[str | None, Option(metavar="MODEL", help="Another text encoder.")] = None,
    epochs: Annotated[int | None, Option(metavar="N", min=1, help="Passes over them.")] = None,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Fit the reader. It takes half an hour on two cores, or minutes with --start-from."""
    from citynav_bt.api import training

    with _progress("fitting the reader") as watch:
        written = training.train_reader(
            to,
            sentences=sentences or (),
            map2seq=map2seq,
            start_from=start_from,
            base=base,
            epochs=epochs,
            seed=seed,
            force=force,
            watch=watch,
        )
    out.print(f"Wrote {written}. In a profile: reader: {{backend: trained, file: {written}}}")


@commands.command()
@with_flags(CALIBRATION)
def calibration(
    episodes: Annotated[
        list[Path],
        Option(metavar="FILE", help="Training episodes. Repeatable, as is --sim, without --map."),
    ],
    street_map: Annotated[
        Path | None, Option("--map", metavar="FILE", help="Fit the score's networks on this map.")
    ] = None,
    to: Annotated[Path, Option("--out", metavar="FILE")] = Path("calibration.safetensors"),
    start_from: Annotated[
        Path | None, Option(metavar="FILE", help="A calibration to go on from, if not the shipped.")
    ] = None,
    afresh: Annotated[
        bool, Option("--afresh", help="Do not hold the camera's weights near the earlier ones.")
    ] = False,
    credit: Annotated[str, Option(metavar="TEXT", help="The data's credit, for the file.")] = "",
    seed: Seed = 0,
    force: Force = False,
    **options: Any,
) -> None:
    """Fit how sightings are weighed in your scenes or, with --map, how routes are ranked."""
    from citynav_bt.api.training import train_calibration

    with _progress("fitting the score") as watch:
        written = train_calibration(
            episodes,
            street_map,
            to,
            start_from=start_from,
            afresh=afresh,
            credit=credit,
            seed=seed,
            force=force,
            watch=watch,
            **options,
        )
    node = "route" if street_map else "map"
    out.print(f"Wrote {written}. To fly by it: --set {node}.calibration={written}")


@contextmanager
def _progress(doing: str) -> Iterator[Callable[[float], None]]:
    with Progress(console=err, disable=not err.is_terminal, transient=True) as bar:
        task = bar.add_task(doing, total=1)
        yield lambda share_done: bar.update(task, completed=share_done)
