"""FastDTW (Salvador and Chan, 2007) at radius 1.

It only approximates dynamic time warping, but it is what the published figures use. Its windows
and its order of preference among equal costs are those of the `fastdtw` package.
"""

import math

import numpy as np

from citynav_bt.geometry import Points

RADIUS = 1

_Cell = tuple[int, int]


def warped_distance(a: Points, b: Points, norm: int) -> float:
    """Return the summed distance between two paths' aligned points, under the L1 or L2 norm."""
    return _align(a, b, norm)[0]


def _align(a: Points, b: Points, norm: int) -> tuple[float, list[_Cell]]:
    if min(len(a), len(b)) < RADIUS + 2:
        return _align_within([range(len(b))] * len(a), a, b, norm)
    _, coarse = _align(_halved(a), _halved(b), norm)
    return _align_within(_window(coarse, len(a), len(b)), a, b, norm)


def _halved(path: Points) -> Points:
    paired = len(path) - len(path) % 2
    return (path[0:paired:2] + path[1:paired:2]) / 2


def _window(coarse: list[_Cell], rows: int, columns: int) -> list[range]:
    """Return, for each row, the columns near an alignment made at half the resolution."""
    first, last = [columns] * rows, [0] * rows
    for i, j in coarse:
        for row in range(max(2 * (i - RADIUS), 0), min(2 * (i + RADIUS + 1), rows)):
            first[row] = min(first[row], 2 * (j - RADIUS))
            last[row] = max(last[row], 2 * (j + RADIUS + 1))
    return [range(max(lo, 0), min(hi, columns)) for lo, hi in zip(first, last, strict=True)]


def _align_within(
    window: list[range], a: Points, b: Points, norm: int
) -> tuple[float, list[_Cell]]:
    before_start = (-1, -1)
    totals = {before_start: 0.0}
    came_from: dict[_Cell, _Cell] = {}
    for i, columns in enumerate(window):
        gaps = np.linalg.norm(b[columns.start : columns.stop] - a[i], ord=norm, axis=1)
        for j, gap in zip(columns, gaps.tolist(), strict=True):
            sources = ((i - 1, j), (i, j - 1), (i - 1, j - 1))
            costs = [totals.get(source, math.inf) + gap for source in sources]
            totals[i, j] = min(costs)
            came_from[i, j] = sources[costs.index(totals[i, j])]

    end = (len(a) - 1, len(b) - 1)
    alignment = [end]
    while came_from[alignment[-1]] != before_start:
        alignment.append(came_from[alignment[-1]])
    return totals[end], alignment
