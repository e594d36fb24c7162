"""Where to look and where to fly, so as to see the most of where a landmark may be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import STEP_M, TURN, Pose, Position, ground_distance
from citynav_bt.perception.coverage import Places, spotting_chance
from citynav_bt.perception.objects import Track

HALF_VIEW = math.radians(40)  # a little under half of the usual 90 degrees, so that views overlap
HEADINGS = np.arange(24) * TURN
HOPS_M = (45, 70, 100, 130)  # a longer one could pass a small thing unseen
MOST_PLACES = 1500
ANYWAY = 0.3  # what a metre toward the places costs, against one out of the way
LOOK_COST = 28  # in actions: what a stop to look around is taken to be worth
UNDERFOOT_M = 25.0  # the ground nearer than this is left out of the frame
FOOT_BELOW = math.radians(35)  # how far under a view's middle that ground is to show
TILT_STEP = math.radians(5)
LEAST_TILT = math.radians(12)  # a detector does best in level views
LATER = 0.4  # what finding a landmark is worth, against finding the one before it


@dataclass(frozen=True)
class Gaze:
    """The compass headings in which to take views."""

    headings: tuple[float, ...]
    pitch: float = 0.0  # above the horizon, for a camera that can tilt

    def __repr__(self) -> str:
        headings = ", ".join(f"{math.degrees(each) % 360:.0f}°" for each in self.headings)
        return f"{headings}, {-math.degrees(self.pitch):.0f}° down" if self.pitch else headings


def best_gaze(
    pose: Pose,
    places: Places,
    chances: NDArray[np.float64],
    first: Sequence[float],
    min_gain: float,
) -> Gaze:
    """After the `first` headings, add those that each uncover enough of the chances."""
    offsets = places - (pose.x, pose.y)
    bearings = np.arctan2(offsets[:, 1], offsets[:, 0])
    gains = chances * _spotting(_ranges_m(offsets))

    @cache
    def framed(heading: float) -> NDArray[np.bool_]:
        return np.asarray(np.cos(bearings - heading) >= math.cos(HALF_VIEW))

    min_gain *= min(1.0, 3 * chances.sum()) ** 0.5  # the less is left to find, the less will do
    headings = list(first)
    for heading in headings:
        gains = gains * ~framed(heading)
    while len(headings) < math.tau / (2 * HALF_VIEW):
        heading = float(max(pose.yaw + HEADINGS, key=lambda each: gains @ framed(each)))
        if headings and gains @ framed(heading) <= min_gain:
            break
        headings.append(heading)
        gains = gains * ~framed(heading)
    return Gaze(tuple(headings))


def best_pitch(pose: Pose, ground_z: float | None, inspected: Track | None = None) -> float:
    """Return the tilt that frames the ground near the drone, and an object's foot."""
    if ground_z is None:
        return 0.0
    range_m = UNDERFOOT_M
    if inspected is not None:
        range_m = min(range_m, float(inspected.extent.gaps_m(np.array([[pose.x, pose.y]]))[0]))
    tilt = math.atan2(ground_z - pose.z, range_m) - FOOT_BELOW
    tilt = round(tilt / TILT_STEP) * TILT_STEP
    return -tilt if tilt > LEAST_TILT else 0.0


def best_viewpoint(
    pose: Pose,
    places: Places,
    chances: NDArray[np.float64],
    tried: Sequence[Position] = (),
    most_m: float = math.inf,
) -> Pose:
    """Return the new place to look from that uncovers the most chance for the actions spent."""
    thinned = np.s_[:: 1 + len(places) // MOST_PLACES]
    places, chances = places[thinned], chances[thinned]

    shares = chances / max(chances.sum(), 1e-12)
    direct_m = float(shares @ _ranges_m(places - (pose.x, pose.y)))

    def worth(hop: tuple[float, float]) -> float:
        bearing, distance_m = hop
        there = pose.moved(distance_m, bearing)
        if any(ground_distance(there.position, each) < min(HOPS_M) for each in tried):
            return 0.0
        # A flight toward the places would have had to be made anyway.
        ranges_m = _ranges_m(places - (there.x, there.y))
        onward_m = float(shares @ ranges_m)
        detour_m = distance_m + (1 - ANYWAY) * (onward_m - direct_m)
        actions = LOOK_COST + abs(bearing) / TURN + detour_m / STEP_M
        return float(chances @ _spotting(ranges_m, 1.5)) / actions

    lengths_m = [each for each in HOPS_M if each <= most_m]
    hops = [(turns * TURN, distance_m) for turns in range(-11, 13) for distance_m in lengths_m]
    bearing, distance_m = max(hops, key=worth)
    return pose.moved(distance_m, bearing)


def _ranges_m(offsets: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(np.sqrt(offsets[:, 0] ** 2 + offsets[:, 1] ** 2))


def _spotting(range_m: NDArray[np.float64], clutter: float = 1.0) -> NDArray[np.float64]:
    """`clutter` shortens the range, for buildings that hide what is far from an unseen place."""
    in_frame = np.minimum(range_m / UNDERFOOT_M, 1) ** 2
    return np.asarray(spotting_chance(clutter * range_m) * in_frame)
