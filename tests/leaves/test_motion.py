import math

import numpy as np
import pytest

from citynav_bt import api
from citynav_bt.geometry import Pose
from citynav_bt.leaves.motion import Climb, Forward
from citynav_bt.testing import Status, try_leaf
from tests.doubles import START, FakeSimulator, TiltingSimulator, Tower, fake_episode
from tests.leaves.writing import Flown, write

OUT_AND_RIGHT = "Forward: {distance_m: 30}, Turn: {degrees: 90}, Forward: {distance_m: 30}"


@pytest.mark.parametrize(
    ("nodes", "end"),
    [
        ("Climb: {by_m: 7.5}, Climb: {by_m: -4}", (0, 0, -14)),
        ("Climb: {by_m: 6}, Climb: {to_m: 20}", (0, 0, -30)),
        ("Forward: {distance_m: 8}", (10, 0, -10)),
        ("Turn: {heading_deg: 270}, Forward: {distance_m: 20}", (0, -20, -10)),
        (", ".join(["Turn: {degrees: 20}"] * 9) + ", Forward: {distance_m: 20}", (-20, 0, -10)),
        (f"Climb: {{by_m: 10}}, {OUT_AND_RIGHT}, ReturnToStart", (0, 0, -10)),
        (f"Climb: {{by_m: 10}}, {OUT_AND_RIGHT}, ReturnToStart: {{descend: false}}", (0, 0, -20)),
        (f"{OUT_AND_RIGHT}, Backtrack: {{distance_m: 40}}", (20, 0, -10)),
        (
            f"MarkPlace: {{name: a}}, Climb: {{by_m: 8}}, {OUT_AND_RIGHT}, FlyTo: {{place: a}}",
            (0, 0, -10),
        ),
        ("IsSeen: {what: red tower}, FlyTo: {place: seen, standoff_m: 16}", (40, 0, -10)),
        ("Climb: {by_m: 30}, Forward: {distance_m: 20}, TouchDown", (20, 0, -2)),
    ],
)
def test_a_move_ends_where_it_says(tmp_path, nodes, end):
    flown = Flown(tmp_path, write(tmp_path, nodes))
    assert (flown.line["ending"], flown.line["contacts"]) == ("stop", 0)
    assert math.dist(flown.path[-1, :2], end[:2]) <= 3
    assert flown.path[-1, 2] == pytest.approx(end[2], abs=2 if "Touch" in nodes else 0)


def test_forward_goes_round_a_tower_and_takes_up_its_line_again():
    sim = FakeSimulator([Tower("red", 30, 0, height_m=99)], size=96)
    trial = try_leaf(Forward, {"distance_m": 60}, sim=sim, start=START)
    assert min(math.hypot(pose.x - 30, pose.y) for pose in trial.path) > 5
    assert (*trial.path[-1].position, trial.path[-1].yaw) == pytest.approx((60, 0, -10, 0), abs=3)


def test_a_descent_stops_above_the_ground_and_is_never_blind():
    seeing = try_leaf(Climb, {"by_m": -40}, sim=TiltingSimulator(), start=START)
    assert (seeing.status, -4 <= seeing.path[-1].z <= -2) == (Status.FAILURE, True)
    blind = try_leaf(Climb, {"by_m": -40}, sim=FakeSimulator(), start=Pose(0, 0, -50))
    assert (blind.reason, len(blind.path)) == ("nothing below has been seen", 1)


def test_backtracking_keeps_to_the_way_that_was_flown(tmp_path):
    path = Flown(tmp_path, write(tmp_path, f"{OUT_AND_RIGHT}, Backtrack")).path
    assert np.minimum(abs(path[:, 1]), abs(path[:, 0] - 30)).max() < 2
    assert math.hypot(*path[-1, :2]) <= 3


@pytest.mark.parametrize(
    ("condition", "metres"),
    [
        ("Invert: [IsNear: {place: start, within_m: 22}]", 25),
        ("Invert: [HasActionsLeft: {at_least: 497}]", 20),
        ("IsAtHeight: {below_m: 1}", 0),
        ("IsAtHeight: {above_m: 1}", 40),
        ("IsSeen: {what: green tower}", 40),
        ("IsSeen: {what: green tower, turns_deg: [-135]}", 0),
    ],
)
def test_a_condition_beside_a_move_ends_it(tmp_path, condition, metres):
    nodes = f"Parallel: {{succeed: any, do: [Forward: {{distance_m: 40}}, {condition}]}}"
    assert Flown(tmp_path, write(tmp_path, nodes)).path[-1, 0] == metres


def test_each_landmark_is_looked_for_in_turn(tmp_path):
    body = "IsSeen: {turns_deg: [0, 90, 180, -90]}, FlyTo: {place: seen}"
    episode = fake_episode(instruction="The red tower, then the blue tower.")
    tree = write(tmp_path, f"ExtractLandmarks, ForEachLandmark: [{body}]")
    path = Flown(tmp_path, tree, episode=episode).path
    assert np.hypot(path[:, 0] - 60, path[:, 1]).min() < 16 > math.dist(path[-1, :2], (60, 70))


@pytest.mark.parametrize(
    ("nodes", "said"),
    [
        ("MarkPlace: {name: home}, FlyTo: {place: hmoe}", "Did you mean 'home'"),
        ("ExtractLandmarks, FlyTo: {place: progress}", "writes it as int"),
        ("Climb", "Add ForEachStep"),
        ("Turn: {degrees: 3, heading_deg: 4}", "Keep one"),
        ("MarkPlace: {name: start}", "already names a place"),
    ],
)
def test_a_move_that_cannot_be_flown_is_refused(tmp_path, nodes, said):
    with pytest.raises(api.InputError, match=f"tree.yaml:2:.*{said}"):
        api.load_tree(write(tmp_path, nodes))
