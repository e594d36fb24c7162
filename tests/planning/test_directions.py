import pytest

from citynav_bt.planning.directions import read_directions
from citynav_bt.planning.landmark import Landmark


def read(marked):
    """Read an instruction whose landmarks stand in [brackets]."""
    text, landmarks = "", []
    for index, part in enumerate(marked.replace("]", "[").split("[")):
        if index % 2:
            landmarks.append(Landmark(part, (len(text), len(text) + len(part))))
        text += part
    return read_directions(text, tuple(landmarks))


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("go to the [mill].", "any way"),
        ("Turn LEFT and go to the [mill].", "left 90"),
        ("spin right by 45 degrees then head for the [mill]", "right 45"),
        ("turn right by 180 degrees and proceed to the [mill]", "right 180"),
        ("slightly turn left and head straight to the [mill]", "left 40, on"),
        (
            "head for the [mill] behind you. pass it on the right, cross to the [barn]",
            "right 180; on",
        ),
        ("find the [mill] on your left", "left 90"),
        ("turn left and find the [mill] on your right", "left 90"),
        ("follow the road, turn right, and stop at the [mill]", "on, right 90"),
        ("turn left at the [mill] and stop at the [barn]", "any way; left 90"),
        ("at the [mill], turn left and stop at the [barn]", "any way; left 90"),
        ("fly north-east for 80 metres to the [mill]", "heading 45, on 80 m"),
        ("climb to 30 m and go to the [mill] at your 2 o'clock", "right 60"),
        ("follow the road until the [mill] is on your left", "on"),
        ("turn left at the second junction and stop at the [mill]", "on 2 blocks, left 90"),
        ("take the third right, go a block to the [mill]", "on 3 blocks, right 90, on 1 block"),
        ("go straight up, then look for the [mill] at the next corner", "on 1 block"),
        ("stop right above the [mill]", "any way"),
        ("turn around and land by the [mill]", "right 180; land"),
        ("swing round the [mill] and set down at the [barn]", "any way; any way; land"),
    ],
)
def test_each_landmark_gets_the_motion_that_leads_to_it(instruction, expected):
    assert str(read(instruction)) == expected


def test_a_landmark_that_is_not_in_the_text_gets_no_hint():
    assert str(read_directions("turn left to the mill", (Landmark("windmill"),))) == "any way"
