"""A paper's table of several runs, and its figure of their flights."""

from collections.abc import Sequence
from pathlib import Path

from citynav_bt.errors import InputError
from citynav_bt.experiments.methods import Method, sort_runs
from citynav_bt.experiments.paper_table import USUAL_METRICS, PaperTable, paper_table
from citynav_bt.files import check_output, write_output
from citynav_bt.report.figure import trajectory_figure
from citynav_bt.runs import Run, open_run

__all__ = ["export_figure", "results_table"]

Folder = str | Path | Run
Named = Folder | tuple[str, Folder]  # with the name of its method


def results_table(
    runs: Sequence[Named],
    *,
    metrics: Sequence[str] = (),
    splits: Sequence[str] = (),
    by_difficulty: bool = False,
    causes: bool = False,
) -> PaperTable:
    """Return a row for each method, and columns for each set of episodes, with seeds pooled."""
    methods, names = _sorted(runs, splits)
    return paper_table(
        methods, names, metrics or USUAL_METRICS, by_difficulty=by_difficulty, causes=causes
    )


def export_figure(
    runs: Sequence[Named], out: str | Path, episode_ids: Sequence[str] = (), *, force: bool = False
) -> Path:
    """Draw each method's flights of a few episodes, as PDF, SVG or PNG."""
    kind = Path(out).suffix.casefold().lstrip(".")
    if kind not in ("pdf", "svg", "png"):
        raise InputError(f"{out}: end the figure's name with .pdf, .svg or .png")
    check_output(out, command="table", force=force)
    figure = trajectory_figure(_sorted(runs)[0], episode_ids, kind)
    return write_output(out, figure, command="table", force=force)


def _sorted(runs: Sequence[Named], splits: Sequence[str] = ()) -> tuple[list[Method], list[str]]:
    if not runs:
        raise InputError("A table needs a run. Name its folder.")
    named = [each if isinstance(each, tuple) else (None, each) for each in runs]
    return sort_runs([(name, open_run(run)) for name, run in named], splits)
