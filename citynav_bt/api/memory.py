"""Builds, inspects, merges and draws memory files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from citynav_bt.benchmark import Episode, load_episodes
from citynav_bt.errors import InputError, OutageError, did_you_mean
from citynav_bt.files import check_output, write_output
from citynav_bt.memory import MemoryFile, MemoryInfo, SurveyOptions, describe, draw
from citynav_bt.models.roles import Models
from citynav_bt.option_groups import MEMORY_BUILD
from citynav_bt.runs.memory.backlog import BuildProgress, BuildWatcher
from citynav_bt.runs.memory.build import Build
from citynav_bt.runs.options import RunOptions
from citynav_bt.runs.tasks import select
from citynav_bt.sim import Simulator

__all__ = [
    "BuildProgress",
    "MemoryInfo",
    "SurveyOptions",
    "build_memory",
    "forecast_build",
    "memory_info",
    "merge_memories",
    "plot_memory",
]


def build_memory(
    episodes: str | Path | Sequence[Episode],
    out: str | Path,
    *,
    sim: str | Sequence[str] | Simulator = "city",
    models: str | Path | Models = "local",
    survey: SurveyOptions | None = None,
    force: bool = False,
    watch: BuildWatcher | None = None,
    **options: Any,
) -> MemoryInfo:
    """Fly training episodes' reference paths into a memory file, making or extending it.

    `options` are those of `run` that choose episodes, simulator, models and workers.
    """
    chosen, build = _planned(episodes, out, survey, force, options)
    try:
        build.fly(chosen, sim, models, watch)
    except OutageError as error:
        raise OutageError(f"{error} A build needs no --resume: run it again.") from error
    return memory_info(out)


def forecast_build(
    episodes: str | Path | Sequence[Episode],
    out: str | Path,
    *,
    sim: str | Sequence[str] | Simulator = "city",
    models: str | Path | Models = "local",
    survey: SurveyOptions | None = None,
    force: bool = False,
    **options: Any,
) -> BuildProgress:
    """Check the arguments of `build_memory`, and return what to expect of it. It flies nothing."""
    chosen, build = _planned(episodes, out, survey, force, options)
    told: list[BuildProgress] = []
    replace(build, dry_run=True).fly(chosen, sim, models, told.append)
    return told[0]


def _planned(
    episodes: str | Path | Sequence[Episode],
    out: str | Path,
    survey: SurveyOptions | None,
    force: bool,
    options: dict[str, Any],
) -> tuple[Sequence[Episode], Build]:
    MEMORY_BUILD.check(options)
    checked = RunOptions(**options)
    source = "episodes"
    if isinstance(episodes, str | Path):
        source, episodes = Path(episodes).name, load_episodes(episodes)
    build = Build(Path(out), source, survey or SurveyOptions(), checked, force)
    return select(episodes, checked), build


def memory_info(path: str | Path) -> MemoryInfo:
    """Return a memory's world and embedder, and each scene's size and flights."""
    return describe(MemoryFile.open(Path(path)))


def merge_memories(
    paths: Sequence[str | Path], out: str | Path, *, force: bool = False
) -> MemoryInfo:
    """Add the flights of some memories to a file, making it if need be. Each counts once."""
    if not paths:
        raise InputError("There is nothing to merge. Name one or more memory files.")
    files = [MemoryFile.open(Path(path)) for path in paths]
    for file in files:
        file.require(files[0].embedder, files[0].world)
    merged = MemoryFile.open_output(Path(out), files[0].embedder, files[0].world, force)
    for file in files:
        for flight in file.flights():
            merged.add(flight, file.looks(flight))
    return describe(merged)


def plot_memory(
    path: str | Path, out: str | Path, scenes: Sequence[str] = (), *, force: bool = False
) -> None:
    """Draw some of a memory's scenes, or all, from above. The suffix of `out` gives the format."""
    file = MemoryFile.open(Path(path))
    held = list(dict.fromkeys(flight.scene_id for flight in file.flights()))
    if not held:
        raise InputError(f"{path}: holds no flight yet. Fill it with: citynav memory build")
    for scene_id in scenes:
        if scene_id not in held:
            raise InputError(f"{path}: has no scene '{scene_id}'. {did_you_mean(scene_id, held)}")
    check_output(out, command="memory plot", force=force)
    picture = draw(file, scenes or held, Path(out))
    write_output(out, picture, command="memory plot", force=force)
