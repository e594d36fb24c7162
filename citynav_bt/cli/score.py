"""`citynav score` and `frequencies`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from citynav_bt.cli.terminal import out

commands = typer.Typer()


@commands.command()
def score(
    episodes: Annotated[Path, typer.Argument(help="An episode file.")],
    trajectories: Annotated[
        Path,
        typer.Argument(
            help="JSON lines with episode_id, trajectory and ending; or the "
            "output_data_N.json of CityNavAgent's program, or their folder."
        ),
    ],
    protocol: Annotated[
        str | None, typer.Option(help="aerialvln, citynav or strict.", show_default="the file's")
    ] = None,
    budget: Annotated[
        int | None, typer.Option(help="Actions allowed.", show_default="the protocol's")
    ] = None,
    scenes: Annotated[
        list[str] | None, typer.Option("--scene", metavar="ID", help="Only this scene. Repeatable.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Score trajectories from this program or any other."""
    from citynav_bt.api import scoring
    from citynav_bt.cli.metrics_table import print_summary

    result = scoring.score(episodes, trajectories, protocol, budget, scenes or ())
    if as_json:
        out.print(json.dumps(result.to_dict(), indent=2))
        return
    out.print(f"Protocol {result.protocol.name}, budget {result.protocol.budget} actions.")
    print_summary(result.summary.to_dict())
    notes = {
        "Episodes with no flight, which fail": result.not_flown,
        "Flights that were cut where their budget ends": result.over_budget,
        "Flights that fail by beginning over 20 m from the start (is it NED?)": result.off_start,
    }
    for note, count in notes.items():
        if count:
            out.print(f"{note}: {count}")


@commands.command()
def frequencies(episodes: Annotated[Path, typer.Argument(help="A training file.")]) -> None:
    """Print the action-sampling baseline for a training file, as a tree."""
    from citynav_bt.api.scoring import action_frequencies

    counts = json.dumps(action_frequencies(episodes))
    out.print(f"version: 1\nextends: baselines/random\npatch:\n  sample:\n    set: {counts}")
