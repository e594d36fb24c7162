"""What each simulator's world is called, and which episodes belong in it."""

from collections.abc import Callable, Sequence
from functools import partial
from urllib.parse import parse_qsl

from citynav_bt.benchmark import Episode
from citynav_bt.errors import InputError
from citynav_bt.geometry import Pose
from citynav_bt.origin import Origin
from citynav_bt.sim.options import UNREAL
from citynav_bt.sim.uri import extract_path_of, query_of, scheme_of


def origin_of(episodes: Sequence[Episode]) -> Origin | None:
    """Return the origin that some episodes share, for `SimOptions`."""
    origins = {episode.origin for episode in episodes}
    if len(origins) > 1:
        listed = "; ".join(sorted(str(origin or "none") for origin in origins))
        raise InputError(f"These episodes have several origins ({listed:.200}). Split them.")
    return origins.pop() if origins else None


def city_world(uri: str, wanted: str | None = None) -> str:
    """Return the city's world: the one that a URI names, or else the one wanted if it is one."""
    from citynav_bt.sim.city import WORLD, WORLDS, world_named

    usual = wanted if wanted is not None and wanted in WORLDS else WORLD
    return world_named(dict(parse_qsl(query_of(uri), keep_blank_values=True)).get("world", usual))


def world_name(uri: str, episodes: Sequence[Episode]) -> str:
    """Return what a simulator's world is called in a run's record and in memory files.

    Our own worlds name themselves. Any other is called after the place or the world of its
    episodes.
    """
    origin = origin_of(episodes)
    if scheme_of(uri) == "city":
        return city_world(uri, _world_of(episodes))
    if scheme_of(uri) == "osm":
        from citynav_bt.osm import read_extract
        from citynav_bt.sim.osm import name_of

        return name_of(read_extract(extract_path_of(uri), origin))
    return f"earth:{origin}" if origin else _world_of(episodes)


def check_world(uri: str, episodes: Sequence[Episode]) -> str:
    """Refuse episodes that a simulator cannot hold, and return their world for `SimOptions`."""
    origin = origin_of(episodes)
    scenes = list(dict.fromkeys(episode.scene_id for episode in episodes))
    if scheme_of(uri) == "city":
        _check_city(uri, episodes, origin)
    elif scheme_of(uri) == "osm" and episodes and origin is None:
        raise InputError(
            "These episodes have no origin, so they have no place in real streets. Use a file with "
            'a top-level "origin": {"lat": ..., "lon": ...}, or fly a sentence of your own: '
            '--start LAT,LON,HEADING --instruction "..."'
        )
    elif scheme_of(uri) == "airsim" and len(scenes) > 1:
        raise InputError(
            f"An AirSim server holds one scene, and these episodes are in {len(scenes)} "
            f"({', '.join(scenes):.200}). Choose the one that is open, as with --scene "
            f"{scenes[0]}, or let AerialVLN's scene server open each: --sim airvln://HOST:PORT"
        )
    return world_name(uri, episodes)


def check_starts(uri: str, episodes: Sequence[Episode]) -> None:
    """Refuse an episode that starts inside a building of our own worlds, or off their map."""
    check: Callable[[Pose], None]
    for episode in sorted(episodes, key=lambda episode: episode.scene_id):
        if scheme_of(uri) == "city":
            from citynav_bt.sim.city.city import check_city_start

            check = partial(check_city_start, episode.scene_id, city_world(uri, episode.world))
        elif scheme_of(uri) == "osm":
            from citynav_bt.osm import check_start, read_extract

            check = partial(check_start, read_extract(extract_path_of(uri), episode.origin))
        else:
            return
        try:
            check(episode.start)
        except InputError as error:
            raise InputError(f"Episode '{episode.episode_id:.100}': {error}") from None


def _world_of(episodes: Sequence[Episode]) -> str:
    worlds = sorted({episode.world or UNREAL for episode in episodes})
    if len(worlds) > 1:
        raise InputError(f"These episodes are of several worlds ({', '.join(worlds)}). Split them.")
    return worlds[0] if worlds else UNREAL


def _check_city(uri: str, episodes: Sequence[Episode], origin: Origin | None) -> None:
    if origin is not None:
        raise InputError(
            f"These episodes are set in real streets round {origin}, and not in the built-in "
            "city. Name an OpenStreetMap extract of that place: --sim osm:FILE"
        )
    world = _world_of(episodes)
    if world == UNREAL:
        raise InputError(
            "These episodes are not set in the built-in city, so their scores there would mean "
            "nothing. Start their scenes and add --sim airvln://HOST:PORT or --sim "
            "airsim://HOST:PORT, or make episodes for the city: citynav city episodes"
        )
    if world != (ours := city_world(uri, world)):
        raise InputError(
            f"These episodes are set in '{world}', and the built-in city is '{ours}'. "
            "Name their simulator with --sim, or make new ones: citynav city episodes"
        )
