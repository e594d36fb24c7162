"""Tells the evaluator whether a landmark could be seen."""

import math

from citynav_bt.benchmark.episode import TrueLandmark
from citynav_bt.geometry import Pose
from citynav_bt.sim.city.city import build_city

VISIBLE_SHARE = 0.3


def is_visible(scene_id: str, landmark: TrueLandmark, pose: Pose, fov: float = math.tau) -> bool:
    """Return whether a landmark lies within a horizontal field of view, and enough of it shows."""
    if abs(pose.bearing_to(landmark.position)) > fov / 2:
        return False
    city = build_city(scene_id)
    meant = min(city.landmarks, key=lambda each: math.dist(each.centre, landmark.position[:2]))
    return city.share_in_sight(meant, pose.position) >= VISIBLE_SHARE
