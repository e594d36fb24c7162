"""Picks a level place to come down on, from a view straight down."""

import numpy as np
from scipy.spatial.distance import cdist

from citynav_bt.geometry import STEP_M, TURN, Pose, View

PAD_M = 3.0  # the radius that must be level
LEVEL_M = 0.8  # what stands lower than this is no obstacle
OTHER_SURFACE_M = 2.5  # a roof is at least this far above the ground
SAMPLES = 96  # along each side of the view
RIM_SEEN = 0.75  # the share of a pad's rim that must show


def landing_place(below: View, pose: Pose, within_m: float, surface_z: float | None) -> Pose:
    """Return the nearest place that actions lead to which is seen to be level.

    One at `surface_z` comes first. Where there is none at all, it is the drone's own.
    """
    step = 1 + below.depth.shape[1] // SAMPLES
    rows, columns = np.indices(below.depth.shape)[:, ::step, ::step]
    points = below.lift(rows.ravel(), columns.ravel())
    turns = sorted(range(-11, 13), key=abs)
    hops_m = np.arange(STEP_M, within_m + 1e-6, STEP_M)
    places = [pose, *(pose.moved(hop_m, turn * TURN) for hop_m in hops_m for turn in turns)]
    are_under = cdist([(place.x, place.y) for place in places], points[:, :2]) <= PAD_M
    levels_z = {
        place: float(points[under, 2].mean())
        for place, under in zip(places, are_under, strict=True)
        if under.any() and np.ptp(points[under, 2]) <= LEVEL_M
    }
    levels_z = {place: z for place, z in levels_z.items() if _shows_pad(below, place, z)}
    meant = (
        place
        for place, z in levels_z.items()
        if surface_z is None or abs(z - surface_z) <= OTHER_SURFACE_M
    )
    return next(meant, next(iter(levels_z), pose))


def _shows_pad(below: View, place: Pose, z: float) -> bool:
    """Tell whether enough of a pad is inside the frame, and hidden by nothing."""
    rim = [place.moved(PAD_M, turn * TURN) for turn in range(24)]
    rows, columns, depths = below.project(np.array([(it.x, it.y, z) for it in rim])).T
    rows, columns = rows.round().astype(int), columns.round().astype(int)
    height, width = below.depth.shape
    framed = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    shown = below.depth[rows[framed], columns[framed]] >= depths[framed] - LEVEL_M
    return bool(shown.sum() >= RIM_SEEN * len(rim))
