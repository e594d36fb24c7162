import pytest

from citynav_bt.planning.landmarks import candidate_landmarks, without_waysides


@pytest.mark.parametrize(
    ("instruction", "phrases"),
    [
        ("Before you go to the kiln, pass the tall fir.", ["tall fir", "kiln"]),
        ("avoid the crane and stop by the bins near the gym", ["bins"]),
        ("cross the river, turn at the second junction and land on the shed", ["shed"]),
        ("fly to the park, then cross the red bridge to the shed", ["park", "red bridge", "shed"]),
        ("pass the shed and stop at the next corner junction", ["shed", "next corner junction"]),
        ("gain some clearance, swing the aircraft left and fly to the kiln", ["kiln"]),
        ("make a corkscrew, change the orientation and go to the monument", ["monument"]),
        (
            "fly to the parked aircraft, then to the red decoration",
            ["parked aircraft", "red decoration"],
        ),
        ("go on until a kiln shows up, then land by the oil drums", ["kiln", "oil drums"]),
        ("make the fire station your first stop", ["fire station"]),
        ("consider the tall old red brick grain silo the goal", ["tall old red brick grain silo"]),
        ("at the grain silo tilt your camera down", ["grain silo"]),
        ("As the kiln comes into sight, turn left towards the shed.", ["kiln", "shed"]),
    ],
)
def test_stops_come_in_flying_order_without_what_only_marks_the_way(instruction, phrases):
    landmarks = without_waysides(candidate_landmarks(instruction), instruction)
    assert [landmark.phrase for landmark in landmarks] == phrases
