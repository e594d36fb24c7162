"""Records what the agent saw, asked and chose in one episode."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal, cast

from citynav_bt.belief.guesses import Belief, Suspect
from citynav_bt.belief.hypothesis import Hypotheses, Hypothesis
from citynav_bt.instruction.plan import Plan
from citynav_bt.instruction.plan import Step as PlanStep
from citynav_bt.memory.street_notes import StreetNotes
from citynav_bt.models.roles import Call
from citynav_bt.perception.scene import Scene
from citynav_bt.perception.signs import SeenSigns
from citynav_bt.perception.street_graph import StreetGraph
from citynav_bt.planning.landmark import Landmarks
from citynav_bt.planning.oroi import Oroi
from citynav_bt.planning.route import Route
from citynav_bt.trace.album import Album
from citynav_bt.trace.decisions import Step, decisions_of, split_after_flying
from citynav_bt.trace.findings import remembered_in, signs_in, streets_in
from citynav_bt.trace.format import (
    FORMAT,
    Decision,
    NodeStatus,
    StatedStep,
    Target,
    Trace,
    TracedLandmark,
    TracedNode,
    TracedPlan,
    write_trace,
)
from citynav_bt.trace.values import (
    is_landmarks,
    kept_call,
    kept_hypothesis,
    kept_plan,
    kept_route,
    kept_suspects,
    rounded,
    short_text,
)
from citynav_bt.tree import NodeSpec, Observer, Outcome, Status

KeepImages = Literal["all", "failures", "none"]


class Tracer(Observer):
    """The tree's observer and the models' listener, for one episode.

    `actions` gives the number of actions so far, which is the trajectory's current row.
    """

    def __init__(
        self, root: NodeSpec, actions: Callable[[], int], keep_images: KeepImages = "all"
    ) -> None:
        self.seconds = 0.0  # spent on tracing
        self._root = root
        self._actions = actions
        self._keep_images = keep_images
        self._album = Album(keeps_images=keep_images != "none")
        self._steps: list[Step] = []
        self._landmarks: tuple[TracedLandmark, ...] = ()
        self._plan: TracedPlan | None = None
        self._progress: int | None = None
        self._belief = Belief(())  # the latest
        self._plan_steps: tuple[PlanStep, ...] = ()
        self._stated: dict[int, int | None] = {}  # the row at which each of those was done
        self._stating: dict[int, int] = {}  # the one that each `ForEachStep` is at

    def leaf_started(self, node: NodeSpec) -> None:
        with self._timed():
            self._end_step()
            self._steps.append(Step(node.index, node.type, self._actions(), self._progress))

    def node_ticked(self, node: NodeSpec, outcome: Outcome) -> None:
        if not self._steps:  # a branch whose budget is spent can fail before any leaf runs
            return
        with self._timed():
            step = self._steps[-1]
            step.statuses[node.index] = NodeStatus(outcome.status, outcome.reason)
            if node.index == step.node and step.outcome is None:
                step.outcome = step.statuses[node.index]
            if outcome.status is not Status.RUNNING:
                self._end_stated(node, is_done=outcome.status is Status.SUCCESS)

    def wrote(self, node: NodeSpec, key: str, value: object) -> None:
        with self._timed():
            step = self._steps[-1]
            step.writes[key] = short_text(value)
            match value:
                case Scene():
                    step.scenes.append(self._album.add(value))
                case Oroi():
                    step.oroi = Target(value.phrase, rounded(value.position), value.landmark)
                case Belief():
                    step.suspects = kept_suspects(value)
                    self._take_belief(value)
                case StreetGraph():
                    step.findings[key] = streets_in(value)
                case SeenSigns():
                    step.findings[key] = signs_in(value)
                case (StreetNotes(), *_):
                    step.findings[key] = remembered_in(cast(tuple[StreetNotes, ...], value))
                case PlanStep() if node.children:
                    self._begin_stated(node, value)
                case Suspect(track=track):
                    step.inspected = Target(track.phrase, rounded(track.position))
                case Route():
                    step.route = kept_route(value)
                    step.likeliest = next(map(kept_hypothesis, self._belief.hypotheses), None)
                case Plan():
                    self._plan, self._plan_steps = kept_plan(value), value.steps
                case (Hypothesis(), *_):
                    step.hypotheses = tuple(map(kept_hypothesis, cast(Hypotheses, value)))
                    step.by_camera = self._belief.streets is not None
                case int() if key == "progress":
                    self._progress = value
                case tuple() if is_landmarks(value) and node.type != "AimAlongStreets":
                    self._landmarks = tuple(
                        TracedLandmark(it.phrase, it.span, it.sought)
                        for it in cast(Landmarks, value)
                    )

    def _take_belief(self, belief: Belief) -> None:
        self._belief = belief
        if len(belief.guesses) == len(self._landmarks):
            self._landmarks = tuple(
                replace(landmark, step=guess.leg.index if guess.leg.index >= 0 else None)
                for landmark, guess in zip(self._landmarks, belief.guesses, strict=True)
            )

    def _begin_stated(self, loop: NodeSpec, plan_step: PlanStep) -> None:
        self._end_stated(loop, is_done=True)
        for index, each in enumerate(self._plan_steps):
            if each is plan_step:
                self._stating[loop.index] = index
                self._stated.setdefault(index, None)

    def _end_stated(self, loop: NodeSpec, *, is_done: bool) -> None:
        index = self._stating.pop(loop.index, None)
        if index is not None and is_done:
            self._stated[index] = self._actions()

    def model_called(self, call: Call) -> None:
        """Put a call down to the leaf that is stepping."""
        if self._steps:
            self._steps[-1].calls.append(kept_call(call))

    def save(self, folder: Path, *, succeeded: bool | None, traceback: str | None = None) -> Trace:
        """Write the trace. `succeeded` is None without ground truth, which is not a success."""
        with self._timed():
            images = {"all": True, "failures": not succeeded, "none": False}[self._keep_images]
            trace = replace(self._trace(images), traceback=traceback)
            write_trace(folder, trace, self._album.files() if images else {})
        return trace

    def so_far(self) -> tuple[Trace, Mapping[str, bytes]]:
        """Return the trace of a flight that is still going on, and its views by file name."""
        return self._trace(images=self._keep_images != "none"), self._album.jpegs

    def decisions_so_far(self) -> int:
        self._end_step()
        return len(split_after_flying(self._steps))

    def _trace(self, images: bool) -> Trace:
        self._end_step()
        decisions, findings = decisions_of(self._steps)
        return Trace(
            format=FORMAT,
            nodes=tuple(_outline(self._root)),
            landmarks=self._landmarks,
            progress=self._progress,
            decisions=decisions if images else tuple(map(_without_masks, decisions)),
            images=images,
            phrases=tuple(self._album.phrases) if images else (),
            plan=self._plan,
            findings=findings,
            stated=tuple(StatedStep(*each) for each in self._stated.items()),
        )

    def _end_step(self) -> None:
        if self._steps:
            self._steps[-1].actions = self._actions() - self._steps[-1].row

    @contextmanager
    def _timed(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds += time.perf_counter() - started


def _outline(node: NodeSpec, depth: int = 0) -> Iterator[TracedNode]:
    yield TracedNode(node.type, node.id, depth, dict(node.arguments))
    for child in node.children:
        yield from _outline(child, depth + 1)


def _without_masks(decision: Decision) -> Decision:
    sightings = tuple(replace(each, mask=None) for each in decision.sightings)
    return replace(decision, sightings=sightings)
