"""Writes a run's report, and exports its flights."""

from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from citynav_bt import report
from citynav_bt.errors import InputError, did_you_mean
from citynav_bt.experiments.tables import Cell, Table
from citynav_bt.files import check_output, write_output
from citynav_bt.osm import read_extract
from citynav_bt.report.streets import credit_of
from citynav_bt.runs.causes import found_cause, read_causes
from citynav_bt.runs.folder import Run, open_run
from citynav_bt.runs.result import EpisodeResult
from citynav_bt.runs.writer import hold_run, saving
from citynav_bt.sim import origin_of
from citynav_bt.trace.causes import Cause
from citynav_bt.trace.format import read_trace
from citynav_bt.trace.streets import keep_streets
from citynav_bt.trace.truth import places_of

if TYPE_CHECKING:
    from citynav_bt.report.server import Viewer

__all__ = [
    "add_streets",
    "export_animation",
    "export_cloud",
    "export_failures",
    "give_causes",
    "serve_report",
    "write_report",
]

_MOST_IDS_LISTED = 10


def write_report(run: str | Path | Run) -> Path:
    """Write the report of a run's finished episodes, and return the page's path."""
    return report.write_report(open_run(run))


def serve_report(run: str | Path | Run, port: int = 0) -> AbstractContextManager["Viewer"]:
    """Serve a run's page on loopback, finished or flying, at the `url` of what this gives."""
    from citynav_bt.report.server import serving

    return serving(open_run(run), port)


def export_failures(run: str | Path | Run, out: str | Path, *, force: bool = False) -> Path:
    """Save a run's failures as a CSV file, whose `cause` column `give_causes` reads back."""
    run, out = open_run(run), _with_suffix(out, ".csv")
    rows: list[list[Cell]] = []
    for result in run.results():
        if result.failed:
            found = found_cause(run, result)
            given = result.cause if result.cause and result.cause.source == "user" else None
            rows.append([result.episode_id, *_cells(given), *_cells(found)])
    headings = ["episode_id", "cause", "decision", "note", "found", "found at", "evidence"]
    content = f"\ufeff{Table(headings, rows).render('csv')}\n"  # Excel needs the mark for UTF-8
    return write_output(out, content, command="report", force=force)


def _cells(cause: Cause | None) -> list[Cell]:
    if cause is None:
        return [None, None, None]
    kind = cause.kind if cause.source == "user" else cause.label
    return [kind, None if cause.decision is None else cause.decision + 1, cause.evidence]


def give_causes(run: str | Path | Run, file: str | Path) -> int:
    """Store a CSV file's causes in a run's results, as the user's. Return how many it gave."""
    run = open_run(run)
    with hold_run(run) as writer:
        causes = read_causes(Path(file).expanduser(), run)
        writer.replace_causes(causes)
    return sum(cause is not None and cause.source == "user" for cause in causes.values())


def add_streets(run: str | Path | Run, extract: str | Path) -> None:
    """Keep, in a run's folder, the streets round its flights from an OpenStreetMap file."""
    run = open_run(run)
    origin = origin_of(list(run.episodes.values()))
    if origin is None:
        raise InputError(f"{run.path}: its episodes have no origin, so no place in real streets.")
    streets = read_extract(extract, origin)
    for result in run.results():
        trace = None
        with suppress(InputError):  # people delete traces to save room
            trace = read_trace(run.trace_folder(result.episode_id))
        places = places_of(run.episodes[result.episode_id], result.trajectory, trace)
        with saving(run.path):
            keep_streets(run.path, streets, places)


def export_animation(
    run: str | Path | Run, out: str | Path, episode_id: str | None = None, *, force: bool = False
) -> Path:
    """Save a flight as a GIF. A run of one episode needs no id."""
    run, out = open_run(run), _with_suffix(out, ".gif")
    check_output(out, command="report", force=force)
    animation = report.animate(run, _flight(run, episode_id))
    return write_output(out, animation, command="report", force=force)


def export_cloud(
    run: str | Path | Run, out: str | Path, episode_id: str | None = None, *, force: bool = False
) -> Path:
    """Save the labelled points of all that a flight saw as PLY."""
    run, out = open_run(run), _with_suffix(out, ".ply")
    folder = run.trace_folder(_flight(run, episode_id).episode_id)
    cloud = report.cloud_as_ply(folder, credit_of(run))
    return write_output(out, cloud, command="report", force=force)


def _with_suffix(out: str | Path, suffix: str) -> Path:
    if Path(out).suffix.casefold() != suffix:
        raise InputError(f"{out}: this export is a {suffix} file. End its name with {suffix}")
    return Path(out)


def _flight(run: Run, episode_id: str | None) -> EpisodeResult:
    if episode_id is None and len(run.episodes) == 1:
        [episode_id] = run.episodes
    finished = []
    for result in run.results():
        if result.episode_id == episode_id:
            return result
        finished.append(result.episode_id)
    advice = did_you_mean(episode_id or "", finished[:_MOST_IDS_LISTED])
    if episode_id is None:
        raise InputError(f"{run.path}: name one of its flights with --episode. {advice}")
    if episode_id in run.episodes:
        raise InputError(f"{run.path}: '{episode_id}' is not flown yet. Finish it with --resume.")
    raise InputError(f"{run.path}: there is no episode '{episode_id}'. {advice}")
