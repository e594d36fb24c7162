"""Flies one episode: a fresh drone, agent and tree, ticked until the flight ends."""

import hashlib
import json
import time
import traceback
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np

from citynav_bt.benchmark import Ending, Episode, score_flight
from citynav_bt.errors import InputError, OutageError
from citynav_bt.leaves.agent import Agent, Drone
from citynav_bt.models import ModelSet
from citynav_bt.models.frames import ReusedFrames
from citynav_bt.models.measures import keeping_measures
from citynav_bt.models.roles import Call, Models
from citynav_bt.osm import Extract, read_extract
from citynav_bt.policy.needs import refuse_fixed_camera
from citynav_bt.runs.drawings import keeping_views
from citynav_bt.runs.flight import Flight
from citynav_bt.runs.folder import trace_folder
from citynav_bt.runs.limits import LimitWatch
from citynav_bt.runs.memory.use import RunMemory
from citynav_bt.runs.options import RunOptions
from citynav_bt.runs.oracle import Truth
from citynav_bt.runs.oracle.boards import true_boards
from citynav_bt.runs.oracle.streets import TrueStreets
from citynav_bt.runs.record import Record
from citynav_bt.runs.result import Cost, EpisodeResult, cost_of
from citynav_bt.runs.strict_causes import cause_under
from citynav_bt.runs.tasks import given_plan
from citynav_bt.runs.writer import saving
from citynav_bt.sim import Simulator
from citynav_bt.sim.city.simulator import RenderedSimulator
from citynav_bt.trace.format import Trace
from citynav_bt.trace.live import Feed
from citynav_bt.trace.streets import keep_streets
from citynav_bt.trace.tracer import KeepImages, Tracer
from citynav_bt.trace.truth import places_of
from citynav_bt.tree import NodeSpec, Outcome, Status, Tree, TreeSpec, Usage

LeafWatcher = Callable[[str], None]

_LONGEST_ERROR = 500  # characters; the trace has the rest


def episode_seed(run_seed: int, episode_id: str) -> int:
    """Return a seed that does not depend on when, or by which worker, an episode is flown."""
    digest = hashlib.sha256(json.dumps([run_seed, episode_id]).encode()).digest()
    return int.from_bytes(digest[:4]) >> 1  # model servers take a signed 32-bit seed


class _Recorder(Tracer):
    """Traces an episode, sums its cost, and tells a watcher which leaf is running."""

    def __init__(
        self,
        spec: TreeSpec,
        flight: Flight,
        keep_images: KeepImages,
        watch: LeafWatcher | None,
        models: Models,
    ) -> None:
        super().__init__(spec.root, lambda: flight.actions, keep_images)
        self.cost: defaultdict[str, Cost] = defaultdict(Cost)
        self.calls = 0
        self.leaf = spec.root.label
        self.limits = LimitWatch()
        self._watch = watch
        self._models = models

    def leaf_started(self, node: NodeSpec) -> None:
        super().leaf_started(node)
        self.leaf = node.label
        if self._watch:
            self._watch(node.label)

    def node_ticked(self, node: NodeSpec, outcome: Outcome) -> None:
        super().node_ticked(node, outcome)
        self.limits.node_ticked(node, outcome)

    def model_called(self, call: Call) -> None:
        super().model_called(call)
        self.calls += 1
        self.cost[call.prompt or call.role] += cost_of(call, self._models)


@dataclass(frozen=True)
class EpisodeLoop:
    """What all the episodes of a run share."""

    spec: TreeSpec
    models: Models
    memory: RunMemory
    options: RunOptions
    folder: Path
    record: Record
    extract: Path | None = None  # the OpenStreetMap file whose streets the report is to show
    _opened: list[Extract] = field(default_factory=list, init=False, repr=False)

    def __post_init__(self) -> None:
        if isinstance(self.models, ModelSet):
            self.models.report_facts_to(self.record.add_of_models)

    def fly(
        self, episode: Episode, simulator: Simulator, watch: LeafWatcher | None = None
    ) -> EpisodeResult:
        """Fly, score, trace and learn from an episode. An outage leaves it unfinished."""
        views_recur = isinstance(simulator, RenderedSimulator | ReusedFrames)
        with ExitStack() as kept:
            if self.options.cache and views_recur:
                kept.enter_context(keeping_views(simulator))
                kept.enter_context(keeping_measures())
            return self._fly(episode, simulator, watch)

    def _fly(
        self, episode: Episode, simulator: Simulator, watch: LeafWatcher | None
    ) -> EpisodeResult:
        began = time.perf_counter()
        protocol = self.options.rules
        simulator.reset(episode.scene_id, episode.start)
        refuse_fixed_camera(self.spec, self.models, simulator)
        flight = Flight(simulator, episode.start, protocol, self.record.add_camera)
        recorder = _Recorder(self.spec, flight, self.options.keep_images, watch, self.models)
        agent = self._agent(episode, flight, recorder)

        folder = trace_folder(self.folder, episode.episode_id)
        map_it = partial(self._keep_streets, episode, flight)
        feed = Feed(folder, episode.episode_id, recorder, lambda: flight.trajectory, map_it)

        ticking_began = time.perf_counter()
        tree = Tree(self.spec, agent, lambda: Usage(flight.actions, recorder.calls), recorder)
        error = _tick_to_the_end(tree, flight, feed)
        outside_leaves_s = time.perf_counter() - ticking_began - tree.leaf_seconds
        ticking_s = max(outside_leaves_s - recorder.seconds - feed.seconds, 0.0)

        ending: Ending = "error" if error else flight.ending or "gave_up"
        metrics = score_flight(episode, flight.trajectory, ending, protocol)
        succeeded = bool(metrics.sr) if metrics else None
        with saving(self.folder):
            trace = recorder.save(
                folder,
                succeeded=succeeded,
                traceback="".join(traceback.format_exception(error)) if error else None,
            )
            map_it(trace)
        if succeeded and self.memory.learns:
            self.memory.learn(
                episode, flight.trajectory, simulator, self.models, agent.street_notes
            )

        return EpisodeResult(
            episode_id=episode.episode_id,
            trajectory_id=episode.trajectory_id,
            scene_id=episode.scene_id,
            difficulty=episode.difficulty,
            tags=episode.tags,
            ending=ending,
            error=_in_one_line(error, recorder.leaf) if error else None,
            limit=recorder.limits.limit_behind(ending),
            metrics=metrics,
            actions=flight.actions,
            views=flight.views,
            contacts=flight.contacts,
            seconds=time.perf_counter() - began - feed.paused_s,
            ticking_seconds=ticking_s,
            tracing_seconds=recorder.seconds,
            events=dict(sorted(agent.events.items())),
            cost=dict(sorted(recorder.cost.items())),
            cause=cause_under(protocol, episode, flight.trajectory, ending, metrics, trace),
            trajectory=flight.trajectory.tolist(),
        )

    def _keep_streets(self, episode: Episode, flight: Flight, trace: Trace) -> None:
        if self.extract is not None:
            places = places_of(episode, flight.trajectory, trace)
            keep_streets(self.folder, self._streets(episode), places)

    def _streets(self, episode: Episode) -> Extract:
        assert self.extract is not None
        if not self._opened:  # once, so that a file which is saved again changes no run
            self._opened.append(read_extract(self.extract, episode.origin))
        return self._opened[0]

    def _agent(self, episode: Episode, flight: Flight, recorder: _Recorder) -> Agent:
        seed = episode_seed(self.options.seed, episode.episode_id)
        drone: Drone = flight
        if isinstance(self.models, ModelSet):
            self.models.begin_episode(seed, recorder.model_called)
            if self.models.profile.oracles:
                self.models.oracle.truth = truth = Truth(episode, flight)
                drone = cast(Drone, truth.drone)
            if "ocr" in self.models.profile.oracles:
                self.models.oracle.read_boards = partial(true_boards, self._streets(episode))
            if "streets" in self.models.profile.oracles:
                self.models.oracle.graph_from = TrueStreets(self._streets(episode))
        return Agent(
            instruction=episode.instruction,
            drone=drone,
            models=self.models,
            memory=self.memory.for_episode(episode),
            rng=np.random.default_rng(seed),
            given_landmarks=episode.landmarks,
            given_plan=given_plan(episode),
        )


def _tick_to_the_end(tree: Tree, flight: Flight, feed: Feed) -> BaseException | None:
    """Tick until the flight or the tree ends, and return what a leaf raised, if one did."""
    try:
        while flight.ending is None and tree.tick().status is Status.RUNNING:
            feed.between_ticks()
    except (InputError, OutageError):
        raise  # every other episode would meet it too, and it is not the policy's failure
    except (Exception, SystemExit) as error:
        return error
    finally:
        tree.close()
    return None


def _in_one_line(error: BaseException, leaf: str) -> str:
    message = " ".join(str(error).split())
    return f"{type(error).__name__} in {leaf}: {message}"[:_LONGEST_ERROR]
