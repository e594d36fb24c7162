"""Groups the steps of leaves into decisions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise

from citynav_bt.trace.album import KeptScene
from citynav_bt.trace.findings import Findings, dated
from citynav_bt.trace.format import (
    Decision,
    LeafRun,
    NodeStatus,
    Target,
    TracedCall,
    TracedHypothesis,
    TracedRoute,
    TracedSighting,
    TracedSuspect,
    TracedView,
)
from citynav_bt.tree import Status


@dataclass
class Step:
    """One step of one leaf, and all that was heard until the next began."""

    node: int
    type: str
    row: int
    progress: int | None
    actions: int = 0
    statuses: dict[int, NodeStatus] = field(default_factory=dict)  # its own, and other nodes'
    outcome: NodeStatus | None = None
    calls: list[TracedCall] = field(default_factory=list)
    writes: dict[str, str] = field(default_factory=dict)
    scenes: list[KeptScene] = field(default_factory=list)
    oroi: Target | None = None
    route: TracedRoute | None = None
    hypotheses: tuple[TracedHypothesis, ...] = ()
    suspects: tuple[TracedSuspect, ...] | None = None
    inspected: Target | None = None
    by_camera: bool = False
    likeliest: TracedHypothesis | None = None
    findings: dict[str, Findings] = field(default_factory=dict)  # by the key that holds them

    @property
    def running(self) -> bool:
        return self.outcome is not None and self.outcome.status is Status.RUNNING

    @property
    def thinks(self) -> bool:
        """Whether it looked or asked a model. A board that is read in passing decides nothing."""
        return bool(self.scenes) or any(call.role != "ocr" for call in self.calls)


def decisions_of(steps: Sequence[Step]) -> tuple[tuple[Decision, ...], Findings]:
    """Return the decisions that an episode's steps make up, and what was found for them."""
    groups = split_after_flying(steps)
    for earlier, later in pairwise(groups):
        _return_bookkeeping(earlier, later)
    return tuple(map(_decision, groups)), tuple(dated(_known(groups)))


def _known(groups: list[list[Step]]) -> Iterator[Findings]:
    """Yield what each decision knew before it flew. The last also has what it met on its way."""
    latest: dict[str, Findings] = {}
    for group in groups:
        known = latest
        for step in group:
            if step.findings:
                latest = latest | step.findings
                known = latest if step.row == group[0].row or group is groups[-1] else known
        yield tuple(chain.from_iterable(known.values()))


def split_after_flying(steps: Sequence[Step]) -> list[list[Step]]:
    groups: list[list[Step]] = []
    flying: int | None = None  # the node that is running
    for step in steps:
        # A guard that is asked again at each action of a stretch makes no new decision.
        starts_work = flying is None or step.thinks or (step.actions and step.node != flying)
        if not groups or (starts_work and step.row > groups[-1][0].row):
            groups.append([])
        groups[-1].append(step)
        if step.running:
            flying = step.node
        if flying in step.statuses and step.statuses[flying].status is not Status.RUNNING:
            flying = None
    return groups


def _return_bookkeeping(earlier: list[Step], later: list[Step]) -> None:
    """Move what finishes a loop's pass after the flying, such as advancing, into that pass."""
    for count, (step, following) in enumerate(pairwise(later), start=1):
        if step.thinks or step.actions:
            return
        if following.node < step.node:
            earlier += later[:count]
            del later[:count]
            return


def _decision(steps: list[Step]) -> Decision:
    views, sightings = _merged([scene for step in steps for scene in step.scenes])
    orois = [step.oroi for step in steps if step.oroi]
    before_flying = [step for step in steps if step.row == steps[0].row]
    hypotheses = next((step.hypotheses for step in steps[::-1] if step.hypotheses), ())
    likeliest = next((step.likeliest for step in steps[::-1] if step.likeliest), None)
    return Decision(
        row=steps[0].row,
        end_row=steps[-1].row + steps[-1].actions,
        progress=before_flying[-1].progress,
        leaves=_leaf_runs(steps),
        statuses={node: status for step in steps for node, status in step.statuses.items()},
        views=views,
        sightings=sightings,
        oroi=orois[-1] if orois else None,
        route=_route(steps),
        hypotheses=hypotheses,
        suspects=next((step.suspects for step in steps[::-1] if step.suspects is not None), ()),
        inspected=next((step.inspected for step in steps[::-1] if step.inspected), None),
        by_camera=any(step.by_camera for step in steps),
        likeliest=None if hypotheses else likeliest,
    )


def _route(steps: list[Step]) -> TracedRoute | None:
    """Return the last route, with the visits of earlier ones that needed no flying to reach."""
    planned = [(step.route, step.progress or 0) for step in steps if step.route]
    if not planned:
        return None
    last, progress = planned[-1]
    visits = {it.landmark: it for route, _ in planned[:-1] for it in route.visits}
    reached = (visit for visit in visits.values() if visit.landmark < progress)
    return replace(last, visits=(*reached, *last.visits))


def _merged(scenes: list[KeptScene]) -> tuple[tuple[TracedView, ...], tuple[TracedSighting, ...]]:
    views = tuple(dict.fromkeys(view for scene in scenes for view in scene.views))
    sightings = (
        replace(sighting, view=views.index(scene.views[sighting.view]))
        for scene in scenes
        for sighting in scene.sightings
    )
    return views, tuple(dict.fromkeys(sightings))


def _leaf_runs(steps: list[Step]) -> tuple[LeafRun, ...]:
    """Join the steps of a running leaf, and those of a guard that keeps giving one answer."""
    runs: list[list[Step]] = []
    latest: dict[int, list[Step]] = {}
    for step in steps:
        run = latest.get(step.node)
        if run and (run[-1].running or _asked_again(run[-1], step)):
            run.append(step)
        else:
            latest[step.node] = [step]
            runs.append(latest[step.node])
    return tuple(_leaf_run(run) for run in runs)


def _asked_again(before: Step, step: Step) -> bool:
    if before.outcome is None or step.outcome is None:
        return False
    return step.row > before.row and step.outcome.status is before.outcome.status


def _leaf_run(steps: list[Step]) -> LeafRun:
    last = steps[-1]
    writes = {key: text for step in steps for key, text in step.writes.items()}
    return LeafRun(
        node=last.node,
        type=last.type,
        status=last.outcome.status if last.outcome else None,
        reason=last.outcome.reason if last.outcome else "",
        actions=sum(step.actions for step in steps),
        calls=tuple(call for step in steps for call in step.calls),
        writes=tuple(writes.items()),
    )
