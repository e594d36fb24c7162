import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from citynav_bt.geometry import Action, Pose, ground_distance
from citynav_bt.planning.pilot import Pilot
from citynav_bt.planning.waypoint import no_lower_than, part_way

coordinates = st.floats(-150, 150)
positions = st.tuples(coordinates, coordinates, st.floats(-60, 0))


def fly(start, waypoints):
    pilot, path, actions = Pilot(start.position, waypoints), [start], []
    while (action := pilot.next_action(path[-1])) is not None:
        assert len(actions) < 1000
        actions.append(action)
        path.append(path[-1].after(action))
    return path, actions


@given(st.lists(positions, min_size=1, max_size=3), st.floats(-math.pi, math.pi))
def test_every_waypoint_is_reached_in_any_direction(waypoints, yaw):
    path, _ = fly(Pose(0, 0, 0, yaw), waypoints)
    for waypoint in waypoints:
        assert min(ground_distance(pose.position, waypoint) for pose in path) <= 3
    assert abs(path[-1].z - waypoints[-1][2]) <= 1.001


@given(st.floats(-math.pi, math.pi))
def test_a_long_leg_is_flown_close_to_its_line_with_few_turns(bearing):
    direction = np.array([math.cos(bearing), math.sin(bearing)])
    path, actions = fly(Pose(0, 0, 0), [(*(200 * direction), 0)])
    assert max(abs(pose.x * direction[1] - pose.y * direction[0]) for pose in path) <= 2.2
    assert len(actions) <= 41 + 12 + 14  # the steps, a half turn, and corrections


def test_a_waypoint_straight_ahead_takes_only_steps():
    assert fly(Pose(0, 0, 0), [(20, 0, 0)])[1] == [Action.FORWARD] * 4


def test_the_drone_never_dips_below_a_sloping_leg():
    for rise in (-0.5, 0.5):
        path, _ = fly(Pose(0, 0, 0), [(60, 0, 60 * rise)])
        assert all(pose.z <= pose.x * rise + 1.001 for pose in path)


def test_a_waypoint_lies_part_of_the_way_and_within_the_limit():
    assert part_way((0, 0, 0), (-100, 0, -10), 0.6, 80) == (-60, 0, -6)
    assert part_way((0, 0, 0), (0, -400, 0), 0.6, 80) == (0, -80, 0)


def test_a_floor_raises_only_what_lies_below_it():
    assert no_lower_than((1, 2, 5), -10) == (1, 2, -10)
    assert no_lower_than((1, 2, -30), -10) == (1, 2, -30)
