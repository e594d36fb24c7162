"""`citynav train policy` and `waypoints`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.progress import Progress
from typer import Argument, Option

from citynav_bt.cli.flags import Force, Seed, with_flags
from citynav_bt.cli.terminal import err, out
from citynav_bt.option_groups import TRAIN_POLICY, TRAIN_WAYPOINTS
from citynav_bt.training.policies.schedule import Schedule

commands = typer.Typer()

Episodes = Annotated[Path, Option(metavar="FILE", help="Episodes with reference paths.")]
Sim = Annotated[str, Option(metavar="URI", help="As for `run`. city?size=64 is much faster.")]
Out = Annotated[
    Path | None, Option("--out", metavar="FILE", show_default="policies/NAME.safetensors")
]
ImageEncoder = Annotated[str | None, Option(metavar="MODEL", help="Another pretrained ResNet.")]
FramePx = Annotated[
    int | None, Option(metavar="N", show_default="64", help="The size that frames are shrunk to.")
]
Device = Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda or cuda:N.")]


@commands.command()
@with_flags(TRAIN_POLICY)
def policy(
    network: Annotated[str, Argument(metavar="NAME", help="seq2seq, cma or lingunet.")],
    episodes: Episodes,
    sim: Sim = "city",
    to: Out = None,
    epochs: Annotated[int, Option(metavar="N", help="Of teacher forcing.")] = Schedule.epochs,
    rounds: Annotated[int, Option(metavar="N", help="Of DAgger.")] = Schedule.rounds,
    round_flights: Annotated[
        int, Option(metavar="N", help="The learner's flights in a round.")
    ] = Schedule.round_flights,
    round_epochs: Annotated[
        int, Option(metavar="N", help="Passes over all flights in a round.")
    ] = Schedule.round_epochs,
    image_encoder: ImageEncoder = None,
    text_encoder: Annotated[str | None, Option(metavar="MODEL", help="Another BERT.")] = None,
    frame_px: FramePx = None,
    features: Annotated[
        Path | None,
        Option(metavar="DIR", show_default="features/ beside --out", help="Encoded flights."),
    ] = None,
    device: Device = "auto",
    seed: Seed = 0,
    resume: Annotated[bool, Option("--resume", help="Go on from the checkpoint.")] = False,
    force: Annotated[
        bool, Option("--force", help="Replace a checkpoint, or a file that this did not write.")
    ] = False,
    **options: Any,
) -> None:
    """Fit a policy by teacher forcing, and then by DAgger."""
    from citynav_bt.api.policies import train_policy

    with _stages() as watch:
        written = train_policy(
            network,
            episodes,
            to,
            sim=sim,
            epochs=epochs,
            rounds=rounds,
            round_flights=round_flights,
            round_epochs=round_epochs,
            image_encoder=image_encoder,
            text_encoder=text_encoder,
            frame_px=frame_px,
            features=features,
            device=device,
            seed=seed,
            resume=resume,
            force=force,
            watch=watch,
            **options,
        )
    tree = f"baselines/{network.casefold()}"
    out.print(f"Wrote {written}. To fly it: citynav run {tree} --set weights={written}")


@commands.command()
@with_flags(TRAIN_WAYPOINTS)
def waypoints(
    episodes: Episodes,
    sim: Sim = "city",
    to: Out = None,
    dimensions: Annotated[
        int | None, Option(metavar="2|3", show_default="3", help="With 2, it flies level.")
    ] = None,
    reach_m: Annotated[
        float | None, Option(metavar="METRES", show_default="48", help="Its farthest waypoint.")
    ] = None,
    panoramas: Annotated[int, Option(metavar="N", help="Taken along the paths.")] = 1000,
    epochs: Annotated[int, Option(metavar="N", help="Passes over them.")] = 12,
    image_encoder: ImageEncoder = None,
    frame_px: FramePx = None,
    device: Device = "auto",
    seed: Seed = 0,
    force: Force = False,
    **options: Any,
) -> None:
    """Fit the candidate waypoint predictor, for PredictWaypoint."""
    from citynav_bt.api.policies import train_waypoints

    with _stages() as watch:
        written = train_waypoints(
            episodes,
            to,
            sim=sim,
            dimensions=dimensions,
            reach_m=reach_m,
            panoramas=panoramas,
            epochs=epochs,
            image_encoder=image_encoder,
            frame_px=frame_px,
            device=device,
            seed=seed,
            force=force,
            watch=watch,
            **options,
        )
    out.print(f"Wrote {written}. In a tree: PredictWaypoint: {{weights: {written}}}")


@contextmanager
def _stages() -> Iterator[Callable[[str, float], None]]:
    """Show a bar for each stage or, in a log, a line as it begins."""
    tasks = {}
    with Progress(console=err, disable=not err.is_terminal, transient=True) as bars:

        def watch(stage: str, share_done: float) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=1)
                if not err.is_terminal:
                    err.print(stage)
            bars.update(tasks[stage], completed=share_done)

        yield watch
