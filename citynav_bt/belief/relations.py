"""The spot that a relation to a thing names, from the thing's extent and the way to it."""

import numpy as np
from scipy.spatial.distance import cdist

from citynav_bt.belief.whereabouts import Floats
from citynav_bt.instruction.plan import Place
from citynav_bt.perception.coverage import Places
from citynav_bt.perception.objects import Track

FLAT_M = 3.0  # a thing no higher is flown over, and landed on
EDGE_M = 4.0  # from the edge of a thing that is simply reached
AT_MOST_M = 16.0  # from its middle. A wider thing is reached from above
GAP_M = 10.0  # from its edge, for "beyond" and the like with no distance
ABREAST_M = 14.0  # at most, from the edge of a thing that a street goes by
LOCAL_M = 70.0  # of a river or the like, only this much about the nearest point counts

# Which way from the thing the spot lies: to the right of the way to it, or by the compass.
_TURNS_DEG = {
    **dict.fromkeys(("before", "front", "beside", "opposite", "around"), 180),
    **{"beyond": 0, "behind": 0, "left_of": -90, "right_of": 90},
}
_HEADINGS_DEG = {"north": 0, "east": 90, "south": 180, "west": 270}
_GAPS = {"beside": 0.7, "front": 0.7, "before": 0.8, "opposite": 2.0}  # as multiples of the usual


def middles_of(track: Track, origins: Places) -> Places:
    """Return a thing's middle, or that of the part of a long thing that is nearest each origin."""
    footprint, middle = track.footprint, np.array(track.position[:2])
    if np.linalg.norm(footprint - middle, axis=1).max() <= 1.5 * LOCAL_M:
        return np.tile(middle, (len(origins), 1))
    around = cdist(footprint, footprint) <= LOCAL_M / 2
    smoothed = around @ footprint / around.sum(axis=1, keepdims=True)
    return np.asarray(smoothed[cdist(origins, footprint).argmin(axis=1)])


def spots_by(place: Place, track: Track, origins: Places) -> Places:
    """Return where a step ends, for a drone that comes to its thing from each origin."""
    middles = middles_of(track, origins)
    if place.relation in ("over", "on", "under", "between"):
        return middles
    north, east = (middles - origins).T
    if place.side in _HEADINGS_DEG:
        headings = np.full(len(origins), np.radians(_HEADINGS_DEG[place.side or ""]))
    else:
        headings = np.arctan2(east, north) + np.radians(_TURNS_DEG.get(place.relation or "", 180))
    outward = np.column_stack([np.cos(headings), np.sin(headings)])
    footprint, across = (
        track.footprint[:: 1 + len(track.footprint) // 60],
        outward[:, ::-1] * (1, -1),
    )
    out_m, across_m = (  # either way, as a far side may be hidden
        np.abs(unit @ footprint.T - (unit * middles).sum(axis=1, keepdims=True))
        for unit in (outward, across)
    )
    edges_m = np.where((across_m <= LOCAL_M / 2) & (out_m <= 2 * LOCAL_M), out_m, 0).max(axis=1)
    return np.asarray(middles + outward * _from_middle_m(place, track, edges_m)[:, None])


def spots_past(track: Track, wanted: Places, within_m: float = 2 * EDGE_M) -> Places:
    """Return the spot by a thing that is nearest to each one where a way would pass it."""
    nearest = track.footprint[cdist(wanted, track.footprint).argmin(axis=1)]
    gaps_m = np.linalg.norm(wanted - nearest, axis=1, keepdims=True)
    return np.asarray(nearest + (wanted - nearest) * within_m / np.maximum(gaps_m, within_m))


def spots_abreast(track: Track, origins: Places, headings: Floats) -> Places:
    """Return where each straight way comes level with a thing, or the nearest that is by it."""
    ahead = np.column_stack([np.cos(headings), np.sin(headings)])
    ahead_m = ((middles_of(track, origins) - origins) * ahead).sum(axis=1, keepdims=True)
    return spots_past(track, origins + ahead * ahead_m, ABREAST_M)


def _from_middle_m(place: Place, track: Track, edges_m: Places) -> Places:
    is_flat = track.height_m <= FLAT_M and track.extent.radius_m > AT_MOST_M / 2
    if place.offset_m:
        # People measure from the middle of a small thing, and from the edge of a large one.
        stated_m = place.offset_m + edges_m - np.minimum(edges_m, AT_MOST_M) / 2
        return np.asarray(np.maximum(stated_m, edges_m + EDGE_M))
    if place.relation is None and place.side not in _HEADINGS_DEG:
        return np.where(is_flat | (edges_m + EDGE_M > AT_MOST_M), 0.0, edges_m + EDGE_M)
    return edges_m + (EDGE_M if is_flat else GAP_M * _GAPS.get(place.relation or "", 1))
