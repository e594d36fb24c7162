import math

import numpy as np
import pytest

from citynav_bt.geometry import Pose, View
from citynav_bt.perception.obstacles import Obstacles


@pytest.mark.parametrize("behind_m", [60, np.inf, np.nan])
@pytest.mark.parametrize("shape", [(64, 64), (250, 450)])
def test_one_near_pixel_is_an_obstacle_whatever_lies_round_it(behind_m, shape):
    height, width = shape
    depth = np.full(shape, behind_m, np.float32)
    depth[21, 46] = 10
    obstacles = Obstacles()
    obstacles.add(View(np.zeros((*shape, 3), np.uint8), depth, Pose(5, 0, -30), math.pi / 2))
    pixel_m = 20 / width
    speck = (15, (46.5 - width / 2) * pixel_m, -30 + (21.5 - height / 2) * pixel_m)
    gaps_m = obstacles.clearance(np.array([speck, (30, 0, -30)]), up_to_m=5)
    assert gaps_m == pytest.approx([0, 5], abs=1e-6)
