"""The streets, names and lights that a flight found. Each is kept once, however long it held."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import shapely
from numpy.typing import ArrayLike

from citynav_bt.memory.street_notes import StreetNotes
from citynav_bt.perception.signs import SeenSigns
from citynav_bt.perception.street_graph import StreetGraph
from citynav_bt.trace.format import Finding

LONGEST_NAME = 80
SIMPLIFIED_M = 1.0


Findings = tuple[Finding, ...]


def streets_in(graph: StreetGraph) -> Findings:
    lines = shapely.MultiLineString([link.line for link in graph.links])
    joined = shapely.get_parts(shapely.simplify(shapely.line_merge(lines), SIMPLIFIED_M))
    streets = [Finding("street", _metres(shapely.get_coordinates(line))) for line in joined]
    nodes = [
        Finding(it.kind, _metres([it.spot]))
        for it in graph.nodes
        if it.kind not in ("bend", "parting")
    ]
    return (*streets, *nodes)


def signs_in(signs: SeenSigns) -> Findings:
    names = [_name(it.name, it.outline.centroid.coords) for it in signs.places]
    lights = [
        Finding("light" if sightings > 1 else "light seen once", _metres([spot]))
        for spot, sightings in zip(signs.lights, signs.light_sightings, strict=True)
    ]
    return (*names, *lights)


def remembered_in(notes: Sequence[StreetNotes]) -> Findings:
    """Their streets are left out, as the flight's own graph takes those in."""
    names = [_name(board.name, [board.spot]) for each in notes for board in each.boards]
    lights = [Finding("light", _metres([spot])) for each in notes for spot in each.lights]
    return tuple(replace(each, remembered=True) for each in (*names, *lights))


def dated(known: Iterable[Iterable[Finding]]) -> Iterator[Finding]:
    """Given what each decision knew, yield each finding with the decisions that it spans."""
    since: dict[Finding, int] = {}
    for number, findings in enumerate(known):
        held = {each: since.pop(each, number) for each in dict.fromkeys(findings)}
        yield from (replace(each, since=first, until=number) for each, first in since.items())
        since = held
    yield from (replace(each, since=first) for each, first in since.items())


def _name(text: str, spots: ArrayLike) -> Finding:
    """Anyone can paint a board, so controls and marks that reorder text are dropped."""
    shown = "".join(filter(str.isprintable, " ".join(text.split())))
    return Finding("name", _metres(spots), shown[:LONGEST_NAME])


def _metres(spots: ArrayLike) -> tuple[tuple[int, int], ...]:
    return tuple((round(x), round(y)) for x, y in np.asarray(spots).tolist())
