"""Decides whether an object is settled enough to fly to, or needs a second look first."""

import math
from dataclasses import dataclass

from citynav_bt.geometry import Pose, Position, ground_distance
from citynav_bt.perception.objects import SECOND_PLACE_M, Track
from citynav_bt.planning.belief import Guess, Suspect

VANTAGE_M = 48.0  # near enough for a clear picture, far enough for a level camera to frame it
SIDESTEP = math.radians(30)  # round the object, for a second place at the same range
MOST_TRIES = 2  # at a second look; an object that stays out of sight is judged as it is


@dataclass(frozen=True)
class Confirmation:
    """What it takes to confirm an object."""

    places: int
    within_m: float

    def holds(self, track: Track) -> bool:
        seen_well = track.places_seen_from >= self.places and track.nearest_m <= self.within_m
        return seen_well or track.inspections >= MOST_TRIES


def doubt(guess: Guess, confirmation: Confirmation) -> float:
    """Return the chance that more looking turns up the landmark, against the best suspect's."""
    rivals = sum(each.chance for each in guess.suspects[1:] if not confirmation.holds(each.track))
    return (float(guess.chances.sum()) + rivals) / max(guess.best_chance, 1e-9)


def unconfirmed(guess: Guess, confirmation: Confirmation, min_chance: float) -> Suspect | None:
    """Return the likeliest suspect that is worth a closer look."""
    for suspect in guess.suspects:
        if suspect.chance >= min_chance and not confirmation.holds(suspect.track):
            return suspect
    return None


def beside(pose: Pose, track: Track, standoff_m: float) -> Pose:
    """Return the place short of an object, on the straight way to it."""
    left_m = ground_distance(pose.position, track.position) - standoff_m
    return pose.moved(max(left_m, 0.0), pose.bearing_to(track.position))


def vantage(pose: Pose, track: Track) -> Pose:
    """Return a new place from which an object should show well."""
    range_m = max(VANTAGE_M, track.width_m)
    place = beside(pose, track, range_m)
    if ground_distance(place.position, pose.position) >= 1.5 * SECOND_PLACE_M:
        return place
    return _around(track.position, pose, range_m)


def _around(centre: Position, pose: Pose, range_m: float) -> Pose:
    outward = math.atan2(pose.y - centre[1], pose.x - centre[0])
    side = math.copysign(SIDESTEP, pose.bearing_to(centre))  # the side that needs less turning
    return Pose(centre[0], centre[1], pose.z, outward + side).moved(range_m)
