"""AerialVLN's collision rule."""

import numpy as np

from citynav_bt.geometry import Depth

NEAR_M = 0.4
NEAR_SHARE = 0.1


def collided(depth: Depth) -> bool:
    """Return whether over a tenth of the front depth image is nearer than 0.4 m.

    The rule misses thin walls and contact from above or below.
    """
    return bool(np.count_nonzero(depth < NEAR_M) > NEAR_SHARE * depth.size)
