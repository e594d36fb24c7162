import math

import numpy as np
import pytest

from citynav_bt.belief.street_lines import StreetLines
from citynav_bt.belief.whereabouts import Whereabouts
from citynav_bt.perception.street_graph import Link, StreetGraph


def heading_after_a_right_turn(arm_m, arm_deg):
    end = arm_m * np.array([math.cos(math.radians(arm_deg)), math.sin(math.radians(arm_deg))])
    lines = StreetLines(StreetGraph(links=(Link((0, 1), np.array([(0, 0), end])),)))
    joined = lines.joined(Whereabouts(np.zeros((1, 2)), np.zeros(1)), math.pi / 2, np.array([True]))
    return math.degrees(joined.headings[0]) + 90


def test_a_turn_follows_a_long_street_but_not_a_stub_that_seems_askew():
    assert heading_after_a_right_turn(60, 110) == pytest.approx(110)
    assert 90 < heading_after_a_right_turn(15, 110) < 100
