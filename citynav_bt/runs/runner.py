"""Flies the episodes that a run's folder lacks."""

import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from citynav_bt.benchmark import Episode
from citynav_bt.errors import InputError, OutageError
from citynav_bt.files import write_whole
from citynav_bt.models import Profile
from citynav_bt.runs.cluster.run_job import Flown, RunJob
from citynav_bt.runs.episode_loop import EpisodeLoop
from citynav_bt.runs.folder import MANIFEST, Run
from citynav_bt.runs.memory.use import LEARNED_FILE, RunMemory
from citynav_bt.runs.preparation import PreparedRun
from citynav_bt.runs.progress import Tracker, Watcher
from citynav_bt.runs.record import Record
from citynav_bt.runs.result import EpisodeResult
from citynav_bt.runs.writer import RunWriter, hold_folder, saving
from citynav_bt.sim.uri import extract_path_of, scheme_of


@dataclass(frozen=True)
class _Log:
    """Where all that comes of flying is put."""

    writer: RunWriter
    record: Record
    tracker: Tracker

    @property
    def folder(self) -> Path:
        return self.writer.run.path

    def save(self, result: EpisodeResult) -> None:
        self.writer.append(result)
        self.tracker.finished(result)


def fly_run(
    prepared: PreparedRun,
    out: Path | None,
    watch: Watcher | None,
    write_report: Callable[[Run, bool], object],  # told whether it may use the call cache
) -> Run:
    """Fly a run into a folder. A run that an outage stops still gets its summary and report."""
    options = prepared.options
    manifest = prepared.manifest()
    with hold_folder(out, manifest, prepared.episodes, resume=options.resume) as writer:
        run = writer.run
        done = writer.begin(drop_errors=options.refly_errors)
        tracker = Tracker(watch, run.path, len(done), len(prepared.episodes))

        record = Record(dict(run.manifest), partial(_rewrite_manifest, run))
        try:
            if waiting := [each for each in prepared.episodes if each.episode_id not in done]:
                # A run that version 0.1.0 began has less of these on its record.
                record.add({key: manifest[key] for key in ("code", "plugins", "sim")})
                _fly(prepared, waiting, _Log(writer, record, tracker))
        except (InputError, OutageError) as error:
            with suppress(OutageError):  # the disk may be what failed
                writer.finish()
                write_report(run, options.cache)
            if isinstance(error, InputError):
                raise
            cause = str(error).removesuffix(".")
            raise OutageError(f"{cause}. {_how_to_go_on(tracker)}") from error
        except KeyboardInterrupt:
            tracker.notice(f"Stopped. {_how_to_go_on(tracker)}")
            raise
        tracker.running("writing the report")
        writer.finish()
        write_report(run, options.cache)
    return run


def _rewrite_manifest(run: Run, manifest: dict[str, Any]) -> None:
    with saving(run.path):
        write_whole(run.path / MANIFEST, json.dumps(manifest, indent=2) + "\n")
    run.manifest.update(manifest)


def _how_to_go_on(tracker: Tracker) -> str:
    state = tracker.state
    return f"Saved in {state.folder}: {state.done} of {state.total} episodes. --resume goes on."


def _fly(prepared: PreparedRun, episodes: Sequence[Episode], log: _Log) -> None:
    prepared = replace(prepared, memory=_learning_in(log.folder, prepared.memory))
    prepared.memory.begin()
    if unknown := prepared.memory.unknown_scenes:
        scenes = ", ".join(unknown)
        log.tracker.notice(f"The memory lacks these scenes, which are explored: {scenes}")
    fly = _fly_on_workers if prepared.options.on_cluster else _fly_here
    fly(prepared, episodes, log)


def _learning_in(folder: Path, memory: RunMemory) -> RunMemory:
    if memory.learned is None:
        return memory
    return replace(memory, learned=replace(memory.learned, path=folder.resolve() / LEARNED_FILE))


def _extract(prepared: PreparedRun) -> Path | None:
    """Return the file of the agent's map or, failing that, of the world."""
    if prepared.memory.map:
        return prepared.memory.map[0].resolve()
    uri = prepared.simulators.uri
    return extract_path_of(uri).expanduser().resolve() if scheme_of(uri) == "osm" else None


def _fly_here(prepared: PreparedRun, episodes: Sequence[Episode], log: _Log) -> None:
    policy, models = prepared.policy, prepared.models
    with ExitStack() as opened:
        if isinstance(models, Profile):
            models = opened.enter_context(closing(policy.open_models(models, prepared.options)))
        simulator = opened.enter_context(prepared.simulators.open(policy, prepared.sim_options))
        loop = EpisodeLoop(
            policy.spec,
            models,
            prepared.memory,
            prepared.options,
            log.folder,
            log.record,
            _extract(prepared),
        )
        for episode in episodes:
            log.save(loop.fly(episode, simulator, log.tracker.running))


def _fly_on_workers(prepared: PreparedRun, episodes: Sequence[Episode], log: _Log) -> None:
    from citynav_bt.runs.cluster.coordinator import Dispatch, fly_on_cluster  # slow to import

    def land(_: Episode, flown: Flown) -> None:
        result, facts = flown
        log.record.add(facts)
        log.save(result)

    def may_start(episode: Episode, flying: Sequence[Episode]) -> bool:
        shares_a_scene = any(each.scene_id == episode.scene_id for each in flying)
        return not (prepared.options.learn and shares_a_scene)

    assert isinstance(prepared.models, Profile)
    job = RunJob(
        # A worker reads the tree in run.json, where --set is already applied.
        options=replace(prepared.policy.for_workers(prepared.options), set=()),
        profile=prepared.models,
        sim_options=prepared.sim_options,
        sim_identity=prepared.simulators.describe(prepared.sim_options),
        folder=log.folder.resolve(),
        memory=prepared.memory,
        extract=_extract(prepared),
    )
    dispatch = Dispatch(land, log.tracker.notice, log.tracker.running, may_start)
    fly_on_cluster(job, episodes, prepared.simulators.for_workers(), dispatch)
