"""Compares runs, and flies a grid of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from citynav_bt.errors import InputError, OutageError
from citynav_bt.experiments.comparison import Comparison, compare_runs
from citynav_bt.experiments.spending import Spending
from citynav_bt.experiments.splits import load_splits
from citynav_bt.experiments.sweep import load_sweep
from citynav_bt.option_groups import SWEEP
from citynav_bt.policy.trained import UntrainedError
from citynav_bt.report import write_report
from citynav_bt.report.flips import flips_page
from citynav_bt.runs import Run, open_run
from citynav_bt.runs.forecast import Forecast, dollars, forecast_rest
from citynav_bt.runs.options import RunOptions
from citynav_bt.runs.preparation import PreparedRun, prepare_run
from citynav_bt.runs.progress import Progress, Watcher
from citynav_bt.runs.runner import fly_run
from citynav_bt.runs.writer import DEFAULT_PARENT

__all__ = ["Comparison", "compare", "comparison_page", "forecast_sweep", "sweep", "sweep_splits"]


def compare(runs: Sequence[str | Path | Run]) -> Comparison:
    """Pair runs by episode, and measure each against the first."""
    return compare_runs(_by_name(runs))


def comparison_page(runs: Sequence[str | Path | Run], metric: str = "sr") -> bytes:
    """Return one HTML file that shows each episode which flipped, and where its flights part."""
    by_name = _by_name(runs)
    return flips_page(by_name, compare_runs(by_name), metric)


def _by_name(runs: Sequence[str | Path | Run]) -> dict[str, Run]:
    opened = list(map(open_run, runs))
    by_name = {run.path.resolve().name: run for run in opened}
    if len(by_name) < len(opened):
        by_name = {str(run.path): run for run in opened}
    if len(by_name) < 2:
        raise InputError("A comparison needs two or more runs. Name another run's folder.")
    return _oracles_named(by_name)


def sweep(
    file: str | Path, out: str | Path | None = None, *, watch: Watcher | None = None, **given: Any
) -> Comparison:
    """Fly each run of a sweep that `out` lacks, and compare them.

    `given` are arguments of `run` for all of them, and replace the file's common ones. Every run
    is checked before the first is flown, and a cap covers them all together.
    """
    planned = _plan(file, out, given)
    if len(planned.splits) > 1:
        raise InputError("Several episode files give a comparison each. Call sweep_splits().")
    (comparison,) = _fly(planned, watch).values()
    return comparison


def sweep_splits(
    file: str | Path, out: str | Path | None = None, *, watch: Watcher | None = None, **given: Any
) -> dict[str, Comparison]:
    """Fly a sweep as `sweep` does, where `episodes` may be a list of files, and compare on each."""
    return _fly(_plan(file, out, given), watch)


def forecast_sweep(
    file: str | Path, out: str | Path | None = None, *, watch: Watcher | None = None, **given: Any
) -> Forecast:
    """Check every run of a sweep, and return the hosted calls to expect. It makes none."""
    planned = _plan(file, out, given)
    planned.tell_left_out(watch)
    return planned.forecast()


@dataclass(frozen=True)
class _Planned:
    """A sweep's checked runs and their folders, by split and then by name."""

    folder: Path
    splits: dict[str, dict[str, tuple[PreparedRun, Path]]]
    left_out: dict[str, str]  # why, by name

    def tell_left_out(self, watch: Watcher | None) -> None:
        if watch:
            for name, why in self.left_out.items():
                watch(Progress(self.folder, 0, 0, notice=f"{name} is left out. {why}"))

    def forecast(self) -> Forecast:
        runs = [run for split in self.splits.values() for run in split.values()]
        return sum((forecast_rest(*run) for run in runs), Forecast())


def _plan(file: str | Path, out: str | Path | None, given: dict[str, Any]) -> _Planned:
    SWEEP.check(given)
    loaded = load_sweep(file)
    common = loaded.common | given
    folder = Path(out or common.get("out") or DEFAULT_PARENT / loaded.name).expanduser()
    splits = load_splits(common.get("episodes"))
    planned = _Planned(folder, {}, {})
    for split, episodes in splits.items():
        parent = folder / split if len(splits) > 1 else folder
        runs = zip(loaded.cells, loaded.runs(given | {"episodes": episodes}), strict=True)
        planned.splits[split] = {}
        for cell, arguments in runs:
            try:
                planned.splits[split][cell.name] = (_prepared(**arguments), parent / cell.folder)
            except UntrainedError as error:
                planned.left_out[cell.name] = str(error)
                if not cell.if_trained or len(planned.left_out) == len(loaded.cells):
                    raise
    return planned


def _fly(planned: _Planned, watch: Watcher | None) -> dict[str, Comparison]:
    spending = Spending()

    def count(progress: Progress) -> None:
        if progress.finished:
            spending.add(progress.finished)
        if watch:
            watch(progress)

    def fly(prepared: PreparedRun, folder: Path) -> Run:
        capped = replace(prepared, options=spending.left_of(prepared.options))
        before = f"Its earlier runs used {spending.calls} calls and {spending.tokens} tokens."
        try:
            return fly_run(capped, folder, count, write_report)
        except OutageError as error:
            advice = "A sweep needs no --resume: run it again."
            said = [str(error), advice, *[before] * prepared.options.is_capped]
            raise OutageError(" ".join(said)) from error

    planned.tell_left_out(watch)
    if forecast := planned.forecast():
        count(Progress(planned.folder, 0, 0, notice=str(forecast)))
    flown = {
        split: {name: fly(*run) for name, run in runs.items()}
        for split, runs in planned.splits.items()
    }
    if spending.dollars:
        spent = f"Spent, at the profile's prices: {dollars(spending.dollars)}"
        count(Progress(planned.folder, 0, 0, notice=spent))
    return {split: compare_runs(_oracles_named(runs)) for split, runs in flown.items()}


def _oracles_named(runs: dict[str, Run]) -> dict[str, Run]:
    """The table has a column for an oracle memory, and an oracle model goes in the run's name."""
    return {
        f"{name} (oracle)" if set(run.manifest["oracle"]) - {"memory"} else name: run
        for name, run in runs.items()
    }


def _prepared(
    tree: str, episodes: Any = None, sim: Any = "city", models: Any = "local", **options: Any
) -> PreparedRun:
    options.pop("out", None)  # the sweep's, and not the run's
    return prepare_run(tree, episodes, sim, models, RunOptions(**options, resume=True))
