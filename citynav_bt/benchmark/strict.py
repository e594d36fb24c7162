"""Judges a path under the protocol `strict`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from citynav_bt.benchmark.course import Zone
from citynav_bt.benchmark.episode import Episode, Trajectory
from citynav_bt.benchmark.protocol import SUCCESS_RADIUS_M
from citynav_bt.geometry import Position, as_position

LEAST_REACH_M = 1.0  # half of a climb, so that every height can be reached


@dataclass(frozen=True)
class Verdict:
    """What a path did of all that was asked."""

    fault: str | None  # the first rule that it broke, in a sentence; None if it broke none
    ends_at_goal: bool  # as seen from above, so that any fault is of the way or of the height
    reached: bool  # it passed every place in order, and was then at the goal at some time
    error_m: float  # from its end to the goal


@dataclass(frozen=True)
class _Ball:
    """A place in an episode that has no course."""

    name: str
    centre: Position
    radius_m: float

    def distances_m(self, rows: Trajectory) -> NDArray[np.float64]:
        return np.asarray(np.linalg.norm(rows[:, :3] - self.centre, axis=1))

    def holds(self, rows: Trajectory) -> NDArray[np.bool_]:
        return self.distances_m(rows) <= self.radius_m

    def covers(self, rows: Trajectory) -> NDArray[np.bool_]:
        return np.asarray(np.linalg.norm(rows[:, :2] - self.centre[:2], axis=1) <= self.radius_m)

    def too_high_m(self, rows: Trajectory) -> NDArray[np.float64]:
        return self.centre[2] - rows[:, 2]


_Place = Zone | _Ball


def judge(episode: Episode, flown: Trajectory) -> Verdict:
    """Return the verdict on a path, in an episode that has ground truth."""
    *passing, goal = _places(episode)
    rest, fault = _after(passing, flown)
    end = flown[-1:]
    reached = fault is None and bool(goal.holds(rest).any())
    for zone in episode.course.avoiding if episode.course else ():
        if zone.holds(flown).any():
            fault = fault or f"It flew over {zone.name}, which it was to avoid."
    error_m, ends_at_goal = float(goal.distances_m(end)[0]), bool(goal.covers(end)[0])
    if not ends_at_goal:
        fault = fault or f"It did not end at {goal.name}."
    elif not goal.holds(end)[0]:
        fault = fault or f"It ended at {goal.name}, but {_off(goal, end)}."
    if (flown == flown[0]).all():
        fault, reached = "It made no move.", False
    return Verdict(fault, ends_at_goal, reached, error_m)


def _places(episode: Episode) -> list[_Place]:
    """Return the places to be at in order, with the goal last."""
    if episode.course is not None:
        return [*episode.course.passing, episode.course.goal]
    assert episode.goal is not None
    assert episode.reference is not None
    if math.dist(episode.start.position, episode.goal) > SUCCESS_RADIUS_M:
        return [_Ball("the goal", episode.goal, SUCCESS_RADIUS_M)]
    # A short climb or a round trip: the start itself would count as arrival.
    away_m = np.linalg.norm(episode.reference[:, :3] - episode.start.position, axis=1)
    radius_m = float(np.clip(away_m.max() / 3, LEAST_REACH_M, SUCCESS_RADIUS_M))
    farthest = as_position(episode.reference[away_m.argmax()])
    return [
        _Ball("the farthest point of the reference path", farthest, radius_m),
        _Ball("the goal", episode.goal, radius_m),
    ]


def _after(places: Sequence[_Place], flown: Trajectory) -> tuple[Trajectory, str | None]:
    """Return the path from where it has passed some places in order, or why it never has."""
    rest = flown
    for place in places:
        inside = place.holds(rest)
        if inside.any():
            rest = rest[inside.argmax() :]
        elif (over := place.covers(rest)).any():
            return rest, f"It passed {place.name}, but {_off(place, rest[over])}."
        elif place.holds(flown).any():
            return rest, f"It passed {place.name} out of order."
        else:
            return rest, f"It never passed {place.name}."
    return rest, None


def _off(place: _Place, rows: Trajectory) -> str:
    off_m = min(place.too_high_m(rows), key=abs)
    return f"{abs(off_m):.1f} m too {'high' if off_m > 0 else 'low'}"
