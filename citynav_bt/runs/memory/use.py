"""A run's use of a memory file: what each episode may see, and what the run learns."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from citynav_bt.benchmark import Episode, Trajectory, group_by_scene
from citynav_bt.errors import InputError
from citynav_bt.memory import Flight, MemoryFile, SceneMemory, SurveyOptions
from citynav_bt.memory.street_notes import StreetNotes
from citynav_bt.memory.streets import street_map
from citynav_bt.models.roles import Models
from citynav_bt.origin import Origin
from citynav_bt.osm import read_extract
from citynav_bt.runs.memory.flights import episode_id_of, flight_of, gives_away, looks_along
from citynav_bt.sim import origin_of, world_name
from citynav_bt.sim.simulator import Simulator

MemorySource = Literal["none", "train", "online", "oracle", "map"]

LEARNED_FILE = "memory.sqlite"
FARTHEST_FROM_STREETS_M = 200.0


@dataclass(frozen=True)
class RunMemory:
    """The memory of one run. It is plain data, so a worker can be handed it."""

    source: MemorySource = "none"
    given: MemoryFile | None = None
    learned: MemoryFile | None = None  # the copy in the run's folder, which `begin` makes
    sha256: str | None = None  # of the given file
    unknown_scenes: tuple[str, ...] = ()  # the run's scenes that the given file lacks
    checked: int = 0  # the given file's flights; any added to it later are unchecked, and unused
    places: dict[str, int] = field(default_factory=dict)  # of each episode in the run, by its id
    map: tuple[Path, Origin] | None = None  # an OpenStreetMap file, and where it is placed
    _last_scene: dict[str, SceneMemory] = field(default_factory=dict, compare=False, repr=False)

    @property
    def learns(self) -> bool:
        return self.learned is not None

    def begin(self) -> None:
        """Make the file that the run learns into, unless it is there from before a resume."""
        if self.learned is None:
            return
        if self.given and not self.learned.path.exists():
            self.given.copy_to(self.learned.path)
        MemoryFile.open_or_create(self.learned.path, self.learned.embedder, self.learned.world)

    def for_episode(self, episode: Episode) -> SceneMemory:
        """Return what an episode may remember of its scene."""
        if self.map:
            extract = read_extract(*self.map)
            if extract.sha256 != self.sha256:
                raise InputError(f"{extract.path} has changed since the run began. Restore it.")
            return street_map(extract)
        if self.learned:
            flights = self.learned.flights()
            since = [each for each in flights[self.checked :] if self._may_see(episode, each)]
            return self.learned.scene(episode.scene_id, flights[: self.checked] + since)
        if self.given is None:
            return SceneMemory.empty()
        if episode.scene_id not in self._last_scene:
            self._last_scene.clear()
            flights = self.given.flights()[: self.checked]
            self._last_scene[episode.scene_id] = self.given.scene(episode.scene_id, flights)
        return self._last_scene[episode.scene_id]

    def _may_see(self, episode: Episode, flight: Flight) -> bool:
        """An episode that is flown again after an error must not see later ones' flights."""
        place = self.places.get(episode.episode_id, len(self.places))
        earlier = self.places.get(episode_id_of(flight), place) < place
        return earlier and not gives_away(flight, episode)

    def learn(
        self,
        episode: Episode,
        trajectory: Trajectory,
        simulator: Simulator,
        models: Models,
        streets: StreetNotes | None = None,
    ) -> None:
        """Merge a successful flight, unless this episode's was merged before a kill."""
        assert self.learned is not None
        flight = flight_of(episode, trajectory, "online", self.learned.path.parent.name)
        flight = replace(flight, streets=streets.to_json() if streets else "")
        if not self.learned.holds(flight):
            looks = looks_along(
                self.learned, flight, trajectory, simulator, models, SurveyOptions()
            )
            self.learned.add(flight, looks)


def open_map(path: str | Path, episodes: Sequence[Episode]) -> RunMemory:
    """Check that a street map holds the episodes' starts."""
    origin = origin_of(episodes)
    if origin is None:
        raise InputError(
            "--map needs to know where the flights are on the Earth. Give the episode file a "
            'top-level "origin": {"lat": ..., "lon": ...}, or add --start LAT,LON,HEADING.'
        )
    extract = read_extract(path, origin)
    streets = street_map(extract)
    for episode in episodes:
        if streets.nearest(episode.start.position, FARTHEST_FROM_STREETS_M) is None:
            raise InputError(
                f"{path}: episode '{episode.episode_id:.100}' starts over "
                f"{FARTHEST_FROM_STREETS_M:g} m from any of its streets. Give a map of that place."
            )
    return RunMemory("map", sha256=extract.sha256, map=(extract.path, origin))


def open_run_memory(
    path: Path | None,
    episodes: Sequence[Episode],
    *,
    sim: str,
    embedder: str,
    learn_in: Path | None = None,
    oracle: bool = False,
) -> RunMemory:
    """Check that a memory may serve some episodes. Nothing is written until `begin`."""
    world = world_name(sim, episodes)
    learned = MemoryFile(learn_in.resolve() / LEARNED_FILE, embedder, world) if learn_in else None
    places = {episode.episode_id: place for place, episode in enumerate(episodes) if learned}
    if path is None:
        return RunMemory("online" if learned else "none", learned=learned, places=places)

    MemoryFile.open(path).require(embedder, world)
    given = MemoryFile(path.resolve(), embedder, world)
    flights = given.flights()
    scenes = dict.fromkeys(episode.scene_id for episode in episodes)
    relevant = [flight for flight in flights if flight.scene_id in scenes]
    leaks = _leaks(relevant, episodes)
    if leaks and not oracle:
        raise InputError(_leak_message(path, leaks))
    remembered = {flight.scene_id for flight in relevant}
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    return RunMemory(
        source="oracle" if leaks else "online" if learned else _source_of(relevant),
        given=given,
        learned=learned,
        sha256=sha256,
        unknown_scenes=tuple(scene for scene in scenes if scene not in remembered),
        checked=len(flights),
        places=places,
    )


def _source_of(flights: Sequence[Flight]) -> MemorySource:
    if not flights:
        return "none"
    return "online" if any(flight.origin == "online" for flight in flights) else "train"


def _leaks(flights: Sequence[Flight], episodes: Sequence[Episode]) -> dict[Episode, Flight]:
    scenes = group_by_scene(episodes)
    return {
        episode: flight
        for flight in flights
        for episode in scenes[flight.scene_id]
        if gives_away(flight, episode)
    }


def _leak_message(path: Path, leaks: dict[Episode, Flight]) -> str:
    episode, flight = next(iter(leaks.items()))
    others = f" (and of {len(leaks) - 1} more)" if len(leaks) > 1 else ""
    return (
        f"{path}: this memory holds the reference path of episode '{episode.episode_id}'{others}, "
        f"as trajectory '{flight.trajectory_id}' from '{flight.source}'. Build the memory from "
        "other trajectories, or add --oracle to have the results labelled as an oracle's."
    )
