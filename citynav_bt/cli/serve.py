"""`citynav city serve`."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from citynav_bt.cli.terminal import out

Sim = Annotated[str, Option(metavar="URI", help="city, or osm:FILE for real streets.")]
OriginText = Annotated[
    str | None,
    Option(metavar="LAT,LON", help="Where x and y are 0.", show_default="the file's middle"),
]
WorldName = Annotated[
    str | None,
    Option(help="city@1 or city@2.", show_default="that of --episodes, or city@1"),
]


def serve(
    scene: Annotated[str, Option(metavar="ID", help="The scene to show.")] = "1",
    scene_server: Annotated[
        bool, Option("--scene-server", help="Be AerialVLN's scene server, and open any scene.")
    ] = False,
    host: Annotated[str, Option(help="The interface. There is no authentication.")] = "127.0.0.1",
    port: Annotated[
        int | None, Option(help="0 is any free one.", show_default="41451; scene server 30000")
    ] = None,
    size: Annotated[int, Option(help="Pixels on each side of an image.")] = 512,
    multirotor: Annotated[bool, Option("--multirotor", help="Take flight calls too.")] = False,
    settings: Annotated[
        Path | None, Option(help="A settings.json, for the mode, cameras and image sizes.")
    ] = None,
    lighting: Annotated[str | None, Option(help="In place of each scene's own.")] = None,
    sim: Sim = "city",
    origin: OriginText = None,
    episodes: Annotated[
        Path | None, Option(help="An episode file, for its world or its origin.")
    ] = None,
    world: WorldName = None,
) -> None:
    """Put the built-in city, or real streets, behind AirSim's wire protocol, until Ctrl-C."""
    from citynav_bt.api.serve import serve_city
    from citynav_bt.sim.uri import scheme_of

    serving = serve_city(
        None if scene_server else scene,
        host=host,
        port=port,
        size=size,
        multirotor=multirotor,
        settings=settings,
        lighting=lighting,
        sim=sim,
        origin=origin,
        episodes=episodes,
        world=world,
    )
    with suppress(KeyboardInterrupt), serving as uri:
        if scheme_of(sim) == "osm":
            from citynav_bt.osm import CREDIT

            what = f"{sim} ({CREDIT})"
        else:
            what = f"{'every scene' if scene_server else f'scene {scene}'} of the built-in city"
        out.print(f"Serving {what}. Fly it with --sim {uri}")
        while True:
            time.sleep(3600)
