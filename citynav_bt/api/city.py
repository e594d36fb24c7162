"""Episodes and maps of the built-in city, and of real streets."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from citynav_bt.benchmark import Episode, encode_episodes, load_episodes, select_episodes
from citynav_bt.benchmark.map2seq import read_map2seq
from citynav_bt.errors import InputError
from citynav_bt.files import check_output, write_output
from citynav_bt.geometry import Pose, Position, ground_distance
from citynav_bt.origin import Origin, parse_origin
from citynav_bt.osm import Extract, Start, check_start, parse_start, read_extract, street_start
from citynav_bt.runs.tasks import DEFAULT_SCENE
from citynav_bt.sim import check_world, origin_of
from citynav_bt.sim.city import (
    VARIED_WORLD,
    WORLD,
    build_city,
    draw_map,
    generate_episodes,
    varied_episodes,
    world_named,
)
from citynav_bt.sim.city.chart import labelled
from citynav_bt.sim.osm.chart import draw_street_map, frame_of, named_places
from citynav_bt.sim.uri import extract_path_of, query_of, scheme_of

__all__ = ["CityMap", "city_episodes", "city_map", "convert_map2seq"]

DEFAULT_COUNT = 30


@dataclass(frozen=True)
class CityMap:
    """What a map shows, for writing an instruction."""

    start: Pose  # of a flight that has an instruction but no episode
    landmarks: tuple[tuple[str, Position], ...]  # names and middles, nearest to the start first
    start_on_earth: str | None = None  # in real streets, as `--start` takes it
    world: str | None = None  # of the built-in city


def city_episodes(
    split: str = "val_unseen",
    count: int | None = None,
    *,
    world: str = WORLD,
    kinds: Sequence[str] = (),
    difficulties: Sequence[str] = (),
    scenes: Sequence[str] = (),
    seed: int = 0,
    out: str | Path | None = None,
    force: bool = False,
) -> list[Episode]:
    """Return episodes spread evenly over the scenes, and write them to `out`.

    Those of city@1 take the difficulties in turn, and those of city@2 the kinds of instruction.
    """
    path = None if out is None else Path(out).expanduser()
    if world_named(world) == WORLD:
        if kinds:
            raise InputError(f"{WORLD} has one kind of instruction. Add --world {VARIED_WORLD}")
        count = DEFAULT_COUNT if count is None else count
        episodes = generate_episodes(split, count, difficulties, seed, scenes)
    elif difficulties:
        raise InputError(f"The episodes of {VARIED_WORLD} go by --kind, and not by --difficulty.")
    else:
        episodes = varied_episodes(split, count, kinds, seed, scenes)
    if path is not None:
        write_output(path, encode_episodes(episodes, path), command="city episodes", force=force)
    return episodes


def convert_map2seq(
    split: str | Path,
    out: str | Path,
    *,
    nodes: str | Path | None = None,
    origin: Origin | str | None = None,
    force: bool = False,
) -> list[Episode]:
    """Write a split of map2seq's own download as an episode file, and return its episodes."""
    table = None if nodes is None else Path(nodes).expanduser()
    episodes = read_map2seq(Path(split).expanduser(), table, _as_origin(origin))
    path = Path(out).expanduser()
    write_output(path, encode_episodes(episodes, path), command="city convert-map2seq", force=force)
    return episodes


def city_map(
    scene_id: str | None,
    out: str | Path,
    episodes: str | Path | None = None,
    *,
    sim: str = "city",
    origin: Origin | str | None = None,
    start: str | None = None,
    world: str | None = None,
    force: bool = False,
) -> CityMap:
    """Draw a scene with its landmarks, and with the reference paths of an episode file.

    With `sim="osm:FILE"` it draws the streets round `start`, or round the episodes, or all.
    """
    path = Path(out).expanduser()
    check_output(path, command="city map", force=force)
    if scheme_of(sim) == "city":
        scene_id = scene_id or DEFAULT_SCENE
    shown = [] if episodes is None else load_episodes(episodes)
    if shown and scene_id is not None:
        shown = select_episodes(shown, scenes=[scene_id])
    extract, world = chosen_extract(sim, origin, shown), chosen_world(sim, world, shown)
    if extract:
        picture, listed = _street_map(extract, path, shown, start)
    elif start is not None:
        raise InputError("--start is a place in real streets. Add --sim osm:FILE")
    else:
        picture, listed = _built_in_map(scene_id or DEFAULT_SCENE, world, path, shown)
    write_output(path, picture, command="city map", force=force)
    return listed


def chosen_extract(
    sim: str, origin: Origin | str | None, episodes: Sequence[Episode]
) -> Extract | None:
    """Return the extract that `--sim`, `--origin` and `--episodes` choose: None for the city."""
    if scheme_of(sim) not in ("city", "osm") or query_of(sim):
        raise InputError(f"--sim is '{sim}'. Here it is city or osm:FILE, with no options.")
    if episodes:
        check_world(sim, episodes)
    given, theirs = _as_origin(origin), origin_of(episodes)
    if scheme_of(sim) == "city":
        if given:
            raise InputError("--origin places real streets. Add --sim osm:FILE")
        return None
    if given and theirs and given != theirs:
        raise InputError(f"--origin is {given}, and the episodes' is {theirs}. Leave --origin out.")
    return read_extract(extract_path_of(sim), given or theirs)


def chosen_world(sim: str, world: str | None, episodes: Sequence[Episode]) -> str:
    """Return the city's world that `--world` and `--episodes` choose."""
    if scheme_of(sim) != "city":
        if world is not None:
            raise InputError("--world chooses the built-in city. Leave it out, or leave out --sim.")
        return WORLD
    theirs = episodes[0].world if episodes else None
    chosen = world_named(world or theirs or WORLD)
    if theirs not in (None, chosen):
        raise InputError(f"--world is {chosen}, and the episodes' is {theirs}. Leave --world out.")
    return chosen


def _as_origin(origin: Origin | str | None) -> Origin | None:
    return parse_origin(origin) if isinstance(origin, str) else origin


def _built_in_map(
    scene_id: str, world: str, name: Path, episodes: Sequence[Episode]
) -> tuple[bytes, CityMap]:
    city = build_city(scene_id, world)
    start = city.default_start
    landmarks = [(it.name, city.above(it.centre, it.top_m / 2)) for it in labelled(city)]
    landmarks.sort(key=lambda landmark: ground_distance(start.position, landmark[1]))
    return draw_map(city, name, episodes), CityMap(start, tuple(landmarks), world=world)


def _street_map(
    extract: Extract, name: Path, episodes: Sequence[Episode], start_text: str | None
) -> tuple[bytes, CityMap]:
    if start_text is not None:
        start = parse_start(start_text).pose(extract.origin)
        check_start(extract, start)
        frame = frame_of([start])
    elif episodes:
        start = episodes[0].start
        frame = frame_of([episode.start for episode in episodes], episodes)
    else:
        start, frame = street_start(extract), extract.bounds.widened(50)
    places = named_places(extract, frame, start)
    listed = CityMap(start, tuple(places), str(Start.of(start, extract.origin)))
    return draw_street_map(extract, frame, name, start, places, episodes), listed
