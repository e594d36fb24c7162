"""Shows a run's progress: a line for each episode and, on a terminal, a live bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.progress import BarColumn, MofNCompleteColumn, SpinnerColumn, TextColumn
from rich.progress import Progress as Bar

from citynav_bt.api.running import EpisodeResult, Progress
from citynav_bt.cli.terminal import err, plain
from citynav_bt.report.outcome import outcome_of, stopped_on_a_guess


@contextmanager
def show_progress() -> Iterator[Callable[[Progress], None]]:
    """Give a watcher that writes to standard error."""
    bar = Bar(
        SpinnerColumn(),
        BarColumn(bar_width=16),
        MofNCompleteColumn(),
        TextColumn("{task.description}", markup=False),
        console=err,
        transient=True,
        refresh_per_second=4,
        disable=not err.is_terminal,
    )
    task = bar.add_task("", visible=False)

    def watch(progress: Progress) -> None:
        if progress.notice:
            err.print(progress.notice)
        if progress.finished:
            line = f"[{progress.done}/{progress.total}] {_how_it_went(progress.finished)}"
            if not err.is_terminal and (to_go := _to_go(progress)):
                line += f" ({to_go})"
            err.print(line)
        if not bar.disable:
            status = plain("  ".join(filter(None, [_to_go(progress), progress.running])))
            done, total = progress.done, progress.total
            bar.update(task, description=status, completed=done, total=total, visible=True)

    with bar:
        yield watch


def _how_it_went(result: EpisodeResult) -> str:
    facts = [result.error or outcome_of(result)]
    if stopped_on_a_guess(result):
        facts.append("on a guess")
    if result.limit:
        facts.append(f"ended because {result.limit}")
    if result.metrics:
        facts.append(f"{result.metrics.ne:.0f} m from the goal")
    facts += [f"{result.actions} actions", f"{result.seconds:.1f} s"]
    return f"{result.episode_id}: {', '.join(facts)}"


def _to_go(progress: Progress) -> str:
    if progress.seconds_to_go is None or progress.done == progress.total:
        return ""
    clock = timedelta(seconds=round(progress.seconds_to_go))
    tokens = f" and {progress.tokens_to_go:,} tokens" if progress.tokens_to_go else ""
    return f"{clock}{tokens} to go"
