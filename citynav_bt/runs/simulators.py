"""Where a run flies: the simulators that URIs name, or one that the caller holds."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from citynav_bt.errors import InputError
from citynav_bt.models.frames import reusing_frames
from citynav_bt.models.safe_settings import digest_of
from citynav_bt.runs.equipment import Equipment
from citynav_bt.runs.options import MOST_WORKERS, RunOptions
from citynav_bt.sim import SimOptions, Simulator, simulator_from_client
from citynav_bt.sim.city import WORLDS, CitySimulator
from citynav_bt.sim.uri import DEFAULT_PORTS, query_of, scheme_of

_DRAWN_HERE = {"city", "osm"}


@dataclass(frozen=True)
class Simulators:
    """One or more URIs of the same kind of simulator, or else the caller's object."""

    uris: tuple[str, ...] = ()
    given: Any = None  # a `Simulator`, or a client from the airsim package
    reuse_frames: bool = False

    @classmethod
    def of(cls, sim: object, options: RunOptions) -> "Simulators":
        """Read the `sim` argument, and check that it can serve the run's workers."""
        if isinstance(sim, str):
            sim = [sim]
        if not isinstance(sim, Sequence):
            _check_object(sim, options)
            return cls(given=sim, reuse_frames=options.reuse_frames)
        _check_uris(sim, options)
        return cls(tuple(sim), reuse_frames=options.reuse_frames)

    @property
    def uri(self) -> str:
        """The first URI, which is empty for the caller's object."""
        return self.uris[0] if self.uris else ""

    @contextmanager
    def open(self, equipment: Equipment, options: SimOptions) -> Iterator[Simulator]:
        """Give the simulator for this process. A caller's object stays the caller's to close."""
        simulator: Simulator = self.given
        with ExitStack() as opened:
            if self.uris:
                simulator = opened.enter_context(
                    closing(equipment.open_simulator(self.uri, options))
                )
            elif _is_client(self.given):
                simulator = simulator_from_client(self.given, options)
            _check_city_world(simulator, options)
            if self.reuse_frames:
                simulator = opened.enter_context(reusing_frames(simulator, self.describe(options)))
            yield simulator

    def for_workers(self) -> tuple[str, ...]:
        """Return a URI for each worker that can be served. With no server, each makes its own."""
        return self.uris if _names_a_server(self.uri) else self.uris[:1] * MOST_WORKERS

    def describe(self, options: SimOptions) -> dict[str, Any]:
        """Return what decides the flights, for the record and as the key of recorded frames."""
        if self.uris:
            kind = _kind(self.uri)
        else:
            kind = "airsim" if _is_client(self.given) else type(self.given).__qualname__
        return {
            "kind": kind,
            "uri": _beyond_the_address(self.uri),
            "world": options.world,
            "vehicle": options.vehicle,
            "camera": options.camera,
            "depth": options.depth,
            "settings": _hash_settings(options),
            "reuse_frames": self.reuse_frames,
        }


def _check_city_world(simulator: Simulator, options: SimOptions) -> None:
    """A caller or a plug-in may have made the city without asking which world is wanted."""
    wanted = options.world
    if isinstance(simulator, CitySimulator) and wanted in WORLDS and wanted != simulator.world_name:
        raise InputError(
            f"These episodes are set in {wanted}, and the simulator shows {simulator.world_name}. "
            f"Make it with CitySimulator(world='{wanted}')."
        )


def _is_client(sim: object) -> bool:
    return hasattr(sim, "simGetImages")


def _names_a_server(uri: str) -> bool:
    return scheme_of(uri) not in _DRAWN_HERE and bool(urlsplit(uri).netloc)


def _kind(uri: str) -> str:
    scheme = scheme_of(uri)
    if scheme in DEFAULT_PORTS:
        return "airsim"
    if scheme == "osm":  # its file is known by the world's name, wherever it lies
        return f"osm?{query_of(uri)}".rstrip("?")
    return uri if scheme == "city" else scheme  # a plug-in's URI may hold a password


def _beyond_the_address(uri: str) -> str | None:
    """Return a digest of what a plug-in's URI says besides where its server is."""
    parts = urlsplit(uri)
    if scheme_of(uri) in (*_DRAWN_HERE, *DEFAULT_PORTS) or not (
        parts.query or parts.path.strip("/")
    ):
        return None
    return digest_of(f"{parts.path}?{parts.query}")


def _hash_settings(options: SimOptions) -> str | None:
    if options.settings is None:
        return None
    try:
        return hashlib.sha256(options.settings.read_bytes()).hexdigest()
    except OSError as error:
        raise InputError(
            f"{options.settings}: it cannot be read ({error.strerror}). Check --settings."
        ) from None


def _check_object(sim: object, options: RunOptions) -> None:
    if not (_is_client(sim) or all(hasattr(sim, name) for name in ("reset", "step", "look"))):
        raise InputError(
            f"A {type(sim).__name__} cannot be flown. "
            "Give a URI, a Simulator, or a client from the airsim package."
        )
    if not _is_client(sim):
        _refuse_airsim_options(options)
    if options.on_cluster:
        raise InputError("Workers cannot share a simulator object. Name simulators by URI.")


def _refuse_airsim_options(options: RunOptions) -> None:
    for name in ("settings", "vehicle", "camera", "depth"):
        if getattr(options, name) is not None:
            raise InputError(
                f"--{name} is for AirSim, and can have no effect on this simulator. "
                "Leave it out, or add --sim airsim://HOST:PORT"
            )


def _check_uris(uris: Sequence[str], options: RunOptions) -> None:
    if len({(_kind(uri), _beyond_the_address(uri)) for uri in uris}) != 1:
        raise InputError("A run flies in one kind of simulator. Give each --sim the same kind.")
    if scheme_of(uris[0]) in _DRAWN_HERE:
        if len(set(uris)) > 1:
            raise InputError("A run flies in one world. Give one --sim, whatever the workers.")
        _refuse_airsim_options(options)
    if len(uris) > 1 and not options.on_cluster:
        raise InputError(f"One process flies one simulator. Add --workers {len(uris)}.")
    if not _names_a_server(uris[0]):
        return
    if len(set(uris)) < len(uris):
        raise InputError("A simulator is listed twice, and it has one drone. List each once.")
    opens_copies = len(uris) == 1 and scheme_of(uris[0]) == "airvln"
    if options.workers > len(uris) and not opens_copies:
        raise InputError(
            f"{options.workers} workers need a simulator each, and --sim names {len(uris)}. "
            "Repeat --sim for each, or let the scene server open them: --sim airvln://HOST:PORT"
        )
