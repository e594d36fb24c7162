"""Opens the simulator that a URI names, and checks that episodes belong in it."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, get_type_hints
from urllib.parse import parse_qsl

from pydantic import TypeAdapter, ValidationError

from citynav_bt.benchmark import Episode
from citynav_bt.errors import InputError, did_you_mean
from citynav_bt.geometry import Pose
from citynav_bt.sim.airsim import open_server
from citynav_bt.sim.options import UNREAL, SimOptions
from citynav_bt.sim.simulator import Simulator
from citynav_bt.sim.uri import DEFAULT_PORTS, scheme_of

SimulatorFactory = Callable[[str, SimOptions], Simulator]


def open_simulator(
    uri: str = "city",
    options: SimOptions | None = None,
    schemes: Mapping[str, SimulatorFactory] | None = None,
) -> Simulator:
    """Return the simulator at a URI. `schemes` adds those of plug-ins."""
    factories = {
        **(schemes or {}),
        "city": _open_city,
        "airsim": open_server,
        "airvln": open_server,
    }
    scheme = scheme_of(uri)
    if scheme not in factories:
        raise InputError(f"There is no simulator '{uri}'. {did_you_mean(scheme, factories)}")
    return factories[scheme](uri, options or SimOptions())


def start_pose(uri: str, scene_id: str, options: SimOptions | None = None) -> Pose:
    """Return where a flight with no episode starts: on a server, where its vehicle is."""
    if scheme_of(uri) == "city":
        from citynav_bt.sim.city import default_start

        return default_start(scene_id)
    if scheme_of(uri) not in DEFAULT_PORTS:
        raise InputError(f"'{uri}' has no start of its own. Give one in a file, with --episodes.")
    with closing(open_server(uri, options or SimOptions())) as simulator:
        return replace(simulator.connect(scene_id).vehicle.pose(), pitch=0.0, roll=0.0)


def check_world(uri: str, episodes: Sequence[Episode]) -> str:
    """Refuse episodes that a simulator cannot hold, and return their world for `SimOptions`."""
    worlds = sorted({episode.world or UNREAL for episode in episodes})
    if len(worlds) > 1:
        raise InputError(f"These episodes are of several worlds ({', '.join(worlds)}). Split them.")
    world = worlds[0] if worlds else UNREAL
    scenes = list(dict.fromkeys(episode.scene_id for episode in episodes))
    if scheme_of(uri) == "city":
        _check_city(world)
    elif scheme_of(uri) == "airsim" and len(scenes) > 1:
        raise InputError(
            f"An AirSim server holds one scene, and these episodes are in {len(scenes)} "
            f"({', '.join(scenes):.200}). Choose the one that is open, as with --scene "
            f"{scenes[0]}, or let AerialVLN's scene server open each: --sim airvln://HOST:PORT"
        )
    return world


def _check_city(world: str) -> None:
    from citynav_bt.sim.city import WORLD

    if world == UNREAL:
        raise InputError(
            "These episodes are not set in the built-in city, so their scores there would mean "
            "nothing. Start their scenes and add --sim airvln://HOST:PORT or --sim "
            "airsim://HOST:PORT, or make episodes for the city: citynav city episodes"
        )
    if world != WORLD:
        raise InputError(
            f"These episodes are set in '{world}', and the built-in city is '{WORLD}'. "
            "Name their simulator with --sim, or make new ones: citynav city episodes"
        )


def _open_city(uri: str, options: SimOptions) -> Simulator:
    from citynav_bt.sim.city import CitySimulator

    names = inspect.signature(CitySimulator).parameters
    types = get_type_hints(CitySimulator.__init__, include_extras=True)
    arguments: dict[str, Any] = {}
    for name, text in parse_qsl(uri.partition("?")[2], keep_blank_values=True):
        if name not in names:
            raise InputError(f"{uri}: the city has no option '{name}'. {did_you_mean(name, names)}")
        try:
            arguments[name] = TypeAdapter(types[name]).validate_python(text)
        except ValidationError as error:
            raise InputError(f"{uri}: '{name}' is wrong. {error.errors()[0]['msg']}.") from None
    return CitySimulator(**arguments)
