import math

import pytest

from citynav_bt.geometry import Pose
from citynav_bt.perception.extent import Extent
from citynav_bt.perception.objects import Track
from citynav_bt.planning.search import best_pitch

HALF_FRAME = math.radians(45)


def test_a_low_camera_stays_level_and_so_does_one_that_has_seen_no_ground():
    assert best_pitch(Pose(0, 0, 90), ground_z=100) == best_pitch(Pose(0, 0, -80), None) == 0


@pytest.mark.parametrize("height_m", [30, 45, 90])
def test_a_high_camera_has_the_ground_25_m_ahead_in_its_frame(height_m):
    pitch = best_pitch(Pose(0, 0, -height_m), ground_z=0)
    assert pitch - HALF_FRAME < -math.atan2(height_m, 25) < pitch


def test_the_foot_of_a_near_object_is_framed():
    shed = Track("shed", Extent.at((10, 0, -2)))
    assert best_pitch(Pose(0, 0, -30), 0, shed) - HALF_FRAME < -math.atan2(30, 10)
