"""Decides whether an object is settled enough to fly to, or needs a second look first."""

import math
from dataclasses import dataclass

import numpy as np

from citynav_bt.belief.guesses import Guess, Suspect
from citynav_bt.belief.hypothesis import Placement, Spot
from citynav_bt.geometry import Pose, ground_distance
from citynav_bt.perception.object_map import ObjectMap
from citynav_bt.perception.objects import PLAIN, SECOND_PLACE_M, Track
from citynav_bt.planning.ways import Way, circling, cut, following, length_of, way_on

VANTAGE_M = 48.0  # near enough for a clear picture, far enough for a level camera to frame it
NEAREST_M = 40.0  # from nearer than this, a second place on the way would be too near
SIDESTEP = math.radians(30)  # round the object, for a second place at the same range
MOST_TRIES = 2  # at a second look; an object that stays out of sight is judged as it is
NEARBY_M = 90.0  # a look or two would not find a rival much further off
CERTAIN, FURTHER = 0.97, 1.4  # a thing so like its phrase is confirmed from that much further
LIKELY = 0.4  # the chance at which a thing is followed


@dataclass(frozen=True)
class Confirmation:
    """What it takes to confirm an object. One that is not plain must be seen from nearer."""

    places: int
    within_m: float

    def holds(self, track: Track) -> bool:
        reach = FURTHER if track.chance >= CERTAIN else 1 if track.chance >= PLAIN else 1 / FURTHER
        near_m = self.within_m * reach + track.width_m / 2
        seen_well = track.places_seen_from >= self.places and track.nearest_m <= near_m
        return seen_well or track.inspections >= MOST_TRIES


def doubt(guess: Guess, confirmation: Confirmation) -> float:
    """Return the chance that more looking turns up the landmark, against the best suspect's."""
    rivals = sum(each.chance for each in guess.suspects[1:] if not confirmation.holds(each.track))
    gaps_m = np.linalg.norm(guess.places - guess.suspects[0].track.position[:2], axis=1)
    reach_m = NEARBY_M * PLAIN / np.clip(guess.suspects[0].track.chance, PLAIN / 3, PLAIN)
    findable = float(guess.chances @ np.minimum(np.exp(1 - gaps_m / reach_m), 1))
    return (findable + rivals) / max(guess.best_chance, 1e-9)


def unconfirmed(guess: Guess, confirmation: Confirmation, min_chance: float) -> Suspect | None:
    """Return the likeliest suspect that is worth a closer look."""
    for suspect in guess.suspects:
        if suspect.chance >= min_chance and not confirmation.holds(suspect.track):
            return suspect
    return None


def likely_tracks(objects: ObjectMap, phrase: str | None, least: float = LIKELY) -> list[Track]:
    return [track for track in objects.tracks(phrase or "") if track.chance >= least]


def way_to_end(pose: Pose, guess: Guess, placement: Placement, objects: ObjectMap) -> Way:
    """Return the way to where a leg ends."""
    here, leg = (pose.x, pose.y), guess.leg
    if leg.aim == "paired":
        return [here, here]
    way = way_on(here, placement.path)
    if followed := likely_tracks(objects, leg.along):
        way = following(way, max(followed, key=lambda track: track.width_m).footprint)
    if leg.place.relation == "around" and guess.suspects:
        way = circling(way, guess.suspects[0].track.position[:2])
    return way


def way_to_vantage(pose: Pose, suspect: Suspect) -> Way:
    """Return the way to a new place from which an object should show well."""
    track, here = suspect.track, (pose.x, pose.y)
    range_m = min(max(VANTAGE_M, track.width_m), 2 * VANTAGE_M)
    way = way_on(here, (*suspect.placement.path[:-1], track.position[:2]))
    way = cut(way, length_of(way) - range_m)
    if math.dist(way[-1], here) >= 1.5 * SECOND_PLACE_M:
        return way
    if track.chance >= PLAIN and ground_distance(pose.position, track.position) > NEAREST_M:
        return cut([here, track.position[:2]], 1.3 * SECOND_PLACE_M)  # which is on the way
    return [here, _sidestep(track, pose, range_m)]


def _sidestep(track: Track, pose: Pose, range_m: float) -> Spot:
    centre = track.position
    outward = math.atan2(pose.y - centre[1], pose.x - centre[0])
    side = math.copysign(SIDESTEP, pose.bearing_to(centre))  # the side that needs less turning
    if ground_distance(pose.position, centre) > range_m:
        side /= 2
    there = Pose(centre[0], centre[1], pose.z, outward + side).moved(range_m)
    return there.x, there.y
