"""Serves the built-in city, or real streets, to AirSim clients."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from citynav_bt.api.city import chosen_extract, chosen_world
from citynav_bt.benchmark import load_episodes
from citynav_bt.origin import Origin
from citynav_bt.sim.airsim.settings import load_settings
from citynav_bt.sim.uri import DEFAULT_PORTS, Address

__all__ = ["serve_city"]


@contextmanager
def serve_city(
    scene_id: str | None,
    *,
    host: str = "127.0.0.1",
    port: int | None = None,
    size: int = 512,
    multirotor: bool = False,
    settings: str | Path | None = None,
    lighting: str | None = None,
    sim: str = "city",
    origin: Origin | str | None = None,
    episodes: str | Path | None = None,
    world: str | None = None,
) -> Iterator[str]:
    """Serve one scene as AirSim does, or with None every scene as AerialVLN's server does.

    Gives the URI to fly. Port 0 is any free one, and None the protocol's usual one. A
    settings.json, where given, decides the mode and the cameras in place of `size`.
    `sim="osm:FILE"` serves that file for every scene id, placed by `origin` or by `episodes`.
    The city's `world` is that of `episodes`, unless it is given.
    """
    from citynav_bt.sim.airsim.server import SceneHost, SceneServerHost, city_settings
    from citynav_bt.sim.osm import street_world

    chosen = load_settings(Path(settings)) if settings else city_settings(size, multirotor)
    if multirotor:
        chosen.sim_mode = "Multirotor"
    flown = load_episodes(episodes) if episodes else []
    extract, world = chosen_extract(sim, origin, flown), chosen_world(sim, world, flown)
    streets = street_world(extract) if extract else None
    usual_port = DEFAULT_PORTS["airvln" if scene_id is None else "airsim"]
    address = Address(host, usual_port if port is None else port)
    server: SceneHost | SceneServerHost
    if scene_id is None:
        server = SceneServerHost(address, chosen, lighting, streets, world)
    else:
        server = SceneHost(address, scene_id, chosen, lighting, streets, world)
    with closing(server):
        yield server.uri
