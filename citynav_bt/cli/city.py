"""`citynav city episodes`, `map`, `serve` and `convert-map2seq`."""

import math
import shlex
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from citynav_bt.cli import terminal
from citynav_bt.cli.flags import Force
from citynav_bt.cli.serve import OriginText, Sim, WorldName, serve

commands = typer.Typer(help="Episodes, maps and a server, for the built-in city or real streets.")

_NEAREST_LISTED = 8


@commands.command()
def episodes(
    split: Annotated[str, Option(help="train, val_seen or val_unseen.")] = "val_unseen",
    count: Annotated[
        int | None, Option(help="How many episodes in all.", show_default="30; 84 in city@2")
    ] = None,
    world: Annotated[str, Option(help="city@1, or the varied city@2.")] = "city@1",
    kind: Annotated[
        list[str] | None,
        Option(
            help="In city@2: chain, motion, relative, return, junctions, choice or height. "
            "Repeatable.",
            show_default="all",
        ),
    ] = None,
    difficulty: Annotated[
        list[str] | None,
        Option(help="In city@1: easy, normal or hard. Repeatable.", show_default="all"),
    ] = None,
    scene: Annotated[
        list[str] | None, Option(metavar="ID", help="Repeatable.", show_default="the split's")
    ] = None,
    seed: Annotated[int, Option(help="Another seed gives other routes.")] = 0,
    out: Annotated[
        Path | None, Option(help="A .json or .json.gz file.", show_default="SPLIT.json")
    ] = None,
    force: Force = False,
) -> None:
    """Write episodes in AerialVLN's format, spread evenly over scenes and difficulties or kinds."""
    from citynav_bt.api.city import city_episodes

    out = out or Path(f"{split}.json")
    made = city_episodes(
        split,
        count,
        world=world,
        kinds=kind or (),
        difficulties=difficulty or (),
        scenes=scene or (),
        seed=seed,
        out=out,
        force=force,
    )
    counts = Counter(each.tags[0] if each.course else each.difficulty for each in made)
    spread = ", ".join(f"{number} {name}" for name, number in counts.items())
    scenes = ", ".join(dict.fromkeys(episode.scene_id for episode in made))
    terminal.out.print(f"Wrote {out}: {spread}. Scenes: {scenes}.")
    terminal.out.print(f"Fly them with: citynav run --episodes {out}")


@commands.command("map")
def draw(
    scene: Annotated[
        str | None, Option(metavar="ID", help="The id that seeds the city.", show_default="1")
    ] = None,
    episodes: Annotated[
        Path | None, Option(help="An episode file, whose paths in this scene are drawn.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(help="A .png, .jpg, .svg or .pdf file.", show_default="city-ID.png or streets.png"),
    ] = None,
    sim: Sim = "city",
    origin: OriginText = None,
    start: Annotated[
        str | None, Option(metavar="LAT,LON,HEADING", help="Draw the real streets round here.")
    ] = None,
    world: WorldName = None,
    force: Force = False,
) -> None:
    """Draw a city or real streets with their landmarks, to write your own --instruction from."""
    from citynav_bt.api.city import city_map
    from citynav_bt.geometry import ground_distance
    from citynav_bt.runs.tasks import DEFAULT_SCENE
    from citynav_bt.sim.city import WORLD
    from citynav_bt.sim.uri import extract_path_of, scheme_of

    city_scene = scene or DEFAULT_SCENE
    out = out or Path("streets.png" if scheme_of(sim) == "osm" else f"city-{city_scene}.png")
    shown = city_map(
        scene, out, episodes, sim=sim, origin=origin, start=start, world=world, force=force
    )
    terminal.out.print(f"Wrote {out}. Nearest to the start, and the turn to face each:")
    nearest = shown.landmarks[:_NEAREST_LISTED]
    width = max((len(name) for name, _ in nearest), default=0)
    for name, position in nearest:
        distance_m = ground_distance(shown.start.position, position)
        degrees = math.degrees(shown.start.bearing_to(position))
        side = "right" if degrees > 0 else "left"
        line = f"  {name:{width}} {distance_m:4.0f} m {abs(degrees):5.0f} degrees {side}"
        terminal.out.print(line)
    where = ["--scene", city_scene]
    if shown.world not in (None, WORLD):
        where = ["--sim", f"city?world={shown.world}", *where]
    if shown.start_on_earth:
        file = str(extract_path_of(sim))
        where = ["--sim", sim, "--map", file, "--start", shown.start_on_earth]
    command = f'citynav run {shlex.join(where)} --instruction "..."'
    terminal.out.print(f"Fly there with: {command}")


@commands.command("convert-map2seq")
def convert(
    split: Annotated[Path, Argument(help="A file in the download's splits/ folder.")],
    nodes: Annotated[
        Path | None, Option(help="Its table of nodes.", show_default="osm/graph/nodes.txt")
    ] = None,
    origin: OriginText = None,
    out: Annotated[
        Path | None, Option(help="A .json or .json.gz file.", show_default="map2seq-SPLIT.json")
    ] = None,
    force: Force = False,
) -> None:
    """Turn a split of map2seq, people's directions through Manhattan, into an episode file."""
    from citynav_bt.api.city import convert_map2seq

    out = out or Path(f"map2seq-{split.stem}.json")
    made = convert_map2seq(split, out, nodes=nodes, origin=origin, force=force)
    terminal.out.print(f"Wrote {out}: {len(made)} episodes, round {made[0].origin}.")
    command = f"citynav run --episodes {shlex.quote(str(out))} --sim osm:FILE --map FILE"
    terminal.out.print(f"Fly them in the download's .osm file: {command}")


commands.command()(serve)
