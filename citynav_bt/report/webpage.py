"""Writes `report.html`, and in `report/` the files that it loads on demand."""

import json
from collections.abc import Iterator, Mapping
from importlib import resources
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from citynav_bt.benchmark import Episode
from citynav_bt.files import write_whole
from citynav_bt.report.backdrop import city_jpeg, city_scene, kept_city_jpeg
from citynav_bt.report.episode_data import (
    FILES,
    city_file,
    episode_file,
    finished_data,
    result_row,
    script,
)
from citynav_bt.report.glossary import EVENTS, METRICS, glossary, success_rule
from citynav_bt.report.stamps import Stamps, version_of
from citynav_bt.report.streets import COLOURS, RunStreets, credit_of
from citynav_bt.runs.causes import cause_in
from citynav_bt.runs.folder import Run
from citynav_bt.runs.reflown import read_reflown
from citynav_bt.runs.result import EpisodeResult
from citynav_bt.runs.summary import summarise_run
from citynav_bt.runs.writer import saving
from citynav_bt.trace.causes import Cause
from citynav_bt.trace.counting import counted
from citynav_bt.trace.format import TRACE_FILE
from citynav_bt.trace.streets import tiles_in

PAGE = "report.html"

_BATCH = 32  # episodes go through each stage together, which keeps its code in the CPU's cache
_SCRIPTS = (
    "dom",
    "list",
    "views",
    "chart",
    "found",
    "map",
    "plan",
    "belief",
    "tree",
    "episode",
    "main",
)


class _Stale(NamedTuple):
    """An episode whose script is to be written."""

    file: str
    sources: tuple[object, ...]
    result: EpisodeResult
    earlier: Cause | None


def write_report(run: Run, cache: bool = True) -> Path:
    """Write the report of a run's finished episodes, and return the page's path.

    With `cache`, the pictures of cities are kept in the call cache.
    """
    rows: list[dict[str, Any]] = []
    with saving(run.path):
        (run.path / FILES).mkdir(exist_ok=True)
        stamps, streets = Stamps(run.path), RunStreets(run)
        results = _write_episodes(run, stamps, streets, rows)
        summary = summarise_run(run.manifest, run.episodes, results)
        _write_ground(run, stamps, streets, [run.episodes[row["id"]] for row in rows], cache)
        stamps.save()
        write_whole(run.path / PAGE, render_report(run, summary, rows))
    return run.path / PAGE


def _write_episodes(
    run: Run, stamps: Stamps, streets: RunStreets, rows: list[dict[str, Any]]
) -> Iterator[EpisodeResult]:
    """Yield each result, once its script is written and its row is in `rows`."""
    reflown, results = read_reflown(run), run.results()
    while batch := list(islice(results, _BATCH)):
        rows += [result_row(run, result, cause_in(run, result)) for result in batch]
        _write_scripts(run, stamps, streets, batch, reflown)
        yield from batch


def _write_scripts(
    run: Run,
    stamps: Stamps,
    streets: RunStreets,
    results: list[EpisodeResult],
    reflown: Mapping[str, Cause | None],
) -> None:
    """Write the script of each episode that has changed."""
    stale = []
    for result in results:
        file, earlier = episode_file(result.episode_id), reflown.get(result.episode_id)
        trace = version_of(run.trace_folder(result.episode_id) / TRACE_FILE)
        sources = (trace, result.seconds, result.ending, result.error, result.cause, earlier)
        if not stamps.is_fresh(file, sources):
            stale.append(_Stale(file, sources, result, earlier))
    flights = [finished_data(run, each.result, streets, each.earlier) for each in stale]
    scripts = [script("episodeLoaded", *flight) for flight in flights]
    for each, content in zip(stale, scripts, strict=True):
        stamps.write(each.file, content, each.sources)


def _write_ground(
    run: Run, stamps: Stamps, streets: RunStreets, flown: list[Episode], cache: bool
) -> None:
    for scene in set(filter(None, map(city_scene, flown))):
        if not stamps.is_fresh(city_file(scene)):
            stamps.write(city_file(scene), kept_city_jpeg(scene) if cache else city_jpeg(scene))
    for name in tiles_in(run.path):
        if not stamps.is_fresh(file := f"{FILES}/streets_{name}.js"):
            stamps.write(file, script("tileLoaded", name, streets.tile(name)))


def render_report(
    run: Run, summary: dict[str, Any], rows: list[dict[str, Any]], *, served: bool = False
) -> bytes:
    """Return the page. One that is served also follows the run as it flies."""
    return render(
        "report",
        (*_SCRIPTS, "live") if served else _SCRIPTS,
        credit=credit_of(run),
        name=run.path.resolve().name,
        facts={
            "tree": run.manifest["tree_name"],
            "episodes": f"{summary['episodes']:,}",
            "protocol": f"{summary['protocol']}, {summary['budget']} actions",
            "memory": summary["memory_source"],
        },
        summary=summary,
        metrics=METRICS,
        events=EVENTS,
        success=success_rule(run.protocol),
        glossary=glossary(run.protocol),
        built_in=any(map(city_scene, run.episodes.values())),
        manifest=json.dumps(run.manifest, indent=2, ensure_ascii=False),
        rows=rows,
        served=served,
    )


def render(template: str, scripts: tuple[str, ...], credit: str, **values: Any) -> bytes:
    """Return a page that holds its own styles and scripts."""
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_source),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template(f"{template}.html.j2").render(
        styles=_source("style.css"),
        scripts="\n".join(_source(f"{name}.js") for name in scripts),
        settings={"credit": credit, "colours": COLOURS},
        counted=counted,
        **values,
    )
    return page.encode(errors="replace")


def _source(name: str) -> str:
    return (resources.files("citynav_bt.report") / "page" / name).read_text(encoding="utf-8")
