"""`citynav city episodes`, `map` and `serve`."""

import math
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from citynav_bt.cli import terminal
from citynav_bt.cli.serve import serve
from citynav_bt.cli.terminal import plain
from citynav_bt.geometry import ground_distance

commands = typer.Typer(help="Make episodes and maps of the built-in city, or serve it.")

_NEAREST_LISTED = 8


@commands.command()
def episodes(
    split: Annotated[str, Option(help="train, val_seen or val_unseen.")] = "val_unseen",
    count: Annotated[int, Option(help="How many episodes in all.")] = 30,
    difficulty: Annotated[
        list[str] | None, Option(help="easy, normal or hard. Repeatable.", show_default="all")
    ] = None,
    scene: Annotated[
        list[str] | None, Option(metavar="ID", help="Repeatable.", show_default="the split's")
    ] = None,
    seed: Annotated[int, Option(help="Another seed gives other routes.")] = 0,
    out: Annotated[
        Path | None, Option(help="A .json or .json.gz file.", show_default="SPLIT.json")
    ] = None,
) -> None:
    """Write episodes in AerialVLN's format, spread evenly over difficulties and scenes."""
    from citynav_bt.api.city import city_episodes

    out = out or Path(f"{split}.json")
    made = city_episodes(
        split, count, difficulties=difficulty or (), scenes=scene or (), seed=seed, out=out
    )
    counts = Counter(episode.difficulty for episode in made)
    spread = ", ".join(f"{number} {name}" for name, number in counts.items())
    scenes = ", ".join(dict.fromkeys(episode.scene_id for episode in made))
    terminal.out.print(plain(f"Wrote {out}: {spread}. Scenes: {scenes}."))
    terminal.out.print(plain(f"Fly them with: citynav run --episodes {out}"))


@commands.command("map")
def draw(
    scene: Annotated[str, Option(metavar="ID", help="The id that seeds the city.")] = "1",
    episodes: Annotated[
        Path | None, Option(help="An episode file, whose paths in this scene are drawn.")
    ] = None,
    out: Annotated[
        Path | None, Option(help="A .png, .jpg, .svg or .pdf file.", show_default="city-ID.png")
    ] = None,
) -> None:
    """Draw a city with its landmarks, to write your own --instruction from."""
    from citynav_bt.api.city import city_map

    out = out or Path(f"city-{scene}.png")
    shown = city_map(scene, out, episodes)
    terminal.out.print(plain(f"Wrote {out}. Nearest to the start, and the turn to face each:"))
    for name, position in shown.landmarks[:_NEAREST_LISTED]:
        distance_m = ground_distance(shown.start.position, position)
        degrees = math.degrees(shown.start.bearing_to(position))
        side = "right" if degrees > 0 else "left"
        terminal.out.print(f"  {name:24}{distance_m:4.0f} m {abs(degrees):5.0f} degrees {side}")
    terminal.out.print(plain(f'Fly there with: citynav run --scene {scene} --instruction "..."'))


commands.command()(serve)
