"""Opens the simulator that a URI names."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any, get_type_hints
from urllib.parse import parse_qsl

from pydantic import TypeAdapter, ValidationError

from citynav_bt.errors import InputError, did_you_mean
from citynav_bt.geometry import Pose
from citynav_bt.sim.airsim import open_server
from citynav_bt.sim.options import SimOptions
from citynav_bt.sim.simulator import Simulator
from citynav_bt.sim.uri import DEFAULT_PORTS, extract_path_of, query_of, scheme_of
from citynav_bt.sim.worlds import city_world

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
        "osm": _open_osm,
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

        return default_start(scene_id, city_world(uri, (options or SimOptions()).world))
    if scheme_of(uri) == "osm":
        from citynav_bt.osm import read_extract, street_start

        return street_start(read_extract(extract_path_of(uri), (options or SimOptions()).origin))
    if scheme_of(uri) not in DEFAULT_PORTS:
        raise InputError(f"'{uri}' has no start of its own. Give one in a file, with --episodes.")
    with closing(open_server(uri, options or SimOptions())) as simulator:
        return replace(simulator.connect(scene_id).vehicle.pose(), pitch=0.0, roll=0.0)


def _open_city(uri: str, options: SimOptions) -> Simulator:
    from citynav_bt.sim.city import CitySimulator

    arguments = _options_for(CitySimulator, uri)
    arguments["world"] = city_world(uri, options.world)
    return CitySimulator(**arguments)


def _open_osm(uri: str, options: SimOptions) -> Simulator:
    from citynav_bt.sim.city.simulator import RenderedSimulator
    from citynav_bt.sim.osm import OsmSimulator

    return OsmSimulator(
        extract_path_of(uri), options.origin, **_options_for(RenderedSimulator, uri)
    )


def _options_for(simulator: type[object], uri: str) -> dict[str, Any]:
    names = inspect.signature(simulator).parameters
    types = get_type_hints(simulator.__init__, include_extras=True)
    arguments: dict[str, Any] = {}
    for name, text in parse_qsl(query_of(uri), keep_blank_values=True):
        if name not in names:
            raise InputError(f"{uri}: there is no option '{name}'. {did_you_mean(name, names)}")
        try:
            arguments[name] = TypeAdapter(types[name]).validate_python(text)
        except ValidationError as error:
            raise InputError(f"{uri}: '{name}' is wrong. {error.errors()[0]['msg']}.") from None
    return arguments
