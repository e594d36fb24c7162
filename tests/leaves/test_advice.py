"""The default tree with a model that sees: its answers are evidence, and never orders."""

import itertools
import math
import re

import numpy as np
import pytest
from scipy import ndimage

from citynav_bt.geometry import Pose
from citynav_bt.models.roles import Detection, UnusableReplyError
from citynav_bt.perception import ObjectMap
from citynav_bt.perception.testimony import weight_of
from citynav_bt.planning.exhibits import BOX_RGB, Album
from tests.doubles import (
    COLOURS,
    FakeEmbedder,
    FakeLanguage,
    FakeModels,
    FakeSimulator,
    Tower,
    pixels_of,
    render,
)
from tests.leaves.writing import Flown

QUESTIONS = ("point", "settle", "confirm")
RED, BLUE = Tower("red", 90, -30), Tower("blue", 70, 20)
LEFT, RIGHT = Tower("red", 90, -28), Tower("red", 92, 36)


class PatchDetector:
    """Boxes each patch of some colours, whatever it is asked for."""

    def __init__(self, *colours):
        self.colours = colours

    def detect(self, image, phrases):
        patches = [ndimage.label(pixels_of(image, colour))[0] for colour in self.colours]
        found = [each for labels in patches for each in ndimage.find_objects(labels)]
        boxes = [(across.start, down.start, across.stop, down.stop) for down, across in found]
        return [Detection(phrase, box, 0.9) for phrase in phrases for box in boxes]


class SwappingEmbedder(FakeEmbedder):
    """Is sure that blue is red, and red blue."""

    def embed_images(self, images):
        return super().embed_images([image[..., ::-1] for image in images])


def in_the_box(image):
    (box,) = ndimage.find_objects((image == BOX_RGB).all(axis=2).astype(int))
    return max(COLOURS, key=lambda colour: pixels_of(image[box], colour).sum() - (colour == "red"))


def point_at(colour):
    def reply(question):
        for number, image in enumerate(question.images, start=1):
            if (own := pixels_of(image, colour)).any():
                y, x = 100 * (np.argwhere(own).mean(axis=0) + 0.5) / own.shape
                return {"found": True, "picture": number, "x": x, "y": y}
        return {"found": False, "picture": 0, "x": 0, "y": 0}

    return reply


def choose(side):
    """Choose by the labels, which give each rival's bearing from the start."""

    def reply(question):
        named = [f"degrees {side}" in label for label in question.labels]
        return {"meant": named.index(True) + 1 if any(named) else 0}

    return reply


def confirm(question):
    return {"is_it": in_the_box(question.images[0]) == "red"}


def deny(question):
    return {"is_it": not confirm(question)["is_it"]}


def wrong_once(right, wrong, turn=0):
    turns = itertools.count()
    return lambda question: (wrong if next(turns) == turn else right)(question)


TRULY = {"point": point_at("red"), "confirm": confirm, "settle": {"meant": 0}}


@pytest.fixture
def fly(tmp_path):
    folders = (tmp_path / str(number) for number in itertools.count())

    def flown(towers, replies=None, detects=("red",), embedder=FakeEmbedder, **given):
        """With no replies, the model cannot see."""
        language = FakeLanguage(replies, sees_images=replies is not None)
        models = FakeModels(language, detector=PatchDetector(*detects), embedder=embedder())
        given = {"models": models, "sim": FakeSimulator(towers, 96), "budget": 120} | given
        flight = Flown(next(folders), "citynav-plus", **given)
        flight.language = language
        flight.end = next((t for t in towers if math.dist(flight.path[-1, :2], (t.x, t.y)) < 20), 0)
        return flight

    return flown


def test_a_model_that_cannot_see_is_asked_nothing(fly):
    assert not fly((LEFT, RIGHT)).asked(QUESTIONS)


def test_pointing_finds_what_the_detector_misses(fly):
    assert fly((RED, BLUE), detects=()).end != RED
    assert fly((RED, BLUE), TRULY, detects=()).end == RED


def test_right_answers_overrule_a_wrong_crop_check(fly, monkeypatch):
    monkeypatch.setattr("citynav_bt.perception.evidence.colours_named", lambda phrase: [])
    fooled = {"detects": ("red", "blue"), "embedder": SwappingEmbedder}
    assert fly((RED, BLUE), **fooled).end == BLUE
    assert fly((RED, BLUE), TRULY, **fooled).end == RED


@pytest.mark.parametrize(("side", "tower"), [("left", LEFT), ("right", RIGHT)])
def test_the_model_settles_a_close_call(fly, side, tower):
    assert fly((LEFT, RIGHT), TRULY | {"settle": choose(side)}).end == tower


def test_the_stop_is_checked_from_near_with_the_thing_in_a_box(fly):
    flight = fly((RED, BLUE), TRULY)
    question = flight.asked("confirm")[-1]
    assert (flight.end, in_the_box(question.images[0])) == (RED, "red")
    assert question.variables["landmark"] == "red tower"
    assert re.search(r"9\d m north of the start \(1[89] degrees left", question.labels[0])
    assert not flight.asked(("point", "settle"))


def test_one_wrong_no_does_not_lose_the_goal(fly):
    flight = fly((RED, BLUE), TRULY | {"confirm": wrong_once(confirm, deny)})
    assert flight.end == RED
    assert flight.runs_of("ConfirmLandmark")[0]["reason"].startswith("no:")


def test_a_disputed_object_is_looked_at_again_before_it_is_given_up(fly):
    answers = iter([False, False])
    flight = fly((RED, BLUE), TRULY | {"confirm": lambda _: {"is_it": next(answers, True)}})
    assert any("another place" in run.get("reason", "") for run in flight.runs_of("LookAgain"))
    assert flight.end == RED


def test_one_wrong_choice_does_not_lose_the_goal(fly):
    goal = fly((LEFT, RIGHT)).end
    right, wrong = ("left", "right") if goal == LEFT else ("right", "left")
    replies = TRULY | {"settle": wrong_once(choose(right), choose(wrong))}
    assert fly((LEFT, RIGHT), replies).end == goal


def test_one_wrong_pointing_does_not_lose_the_goal(fly):
    far = Tower("red", 170, 0)
    detector = PatchDetector("red")
    looks = itertools.count()

    class LateDetector:
        def detect(self, image, phrases):
            return detector.detect(image, phrases) if next(looks) > 4 else []

    language = FakeLanguage(TRULY | {"point": wrong_once(point_at("green"), point_at("blue"))})
    flight = fly((far, BLUE), models=FakeModels(language, detector=LateDetector()))
    assert flight.runs_of("Point")[0]["reason"].startswith("at ")
    assert flight.end == far


@pytest.mark.parametrize("detects", [(), ("red",)])
def test_unusable_replies_and_spent_budgets_leave_the_flight_as_it_was(fly, detects):
    alone = fly((LEFT, RIGHT), detects=detects, budget=60)
    given = {"detects": detects, "budget": 60}
    unusable = fly((LEFT, RIGHT), dict.fromkeys(QUESTIONS, UnusableReplyError("?")), **given)
    spent = fly((LEFT, RIGHT), TRULY, set=[f"{name}.calls=0" for name in QUESTIONS], **given)
    assert unusable.asked(QUESTIONS)
    assert not spent.asked(QUESTIONS)
    assert alone.path.tolist() == unusable.path.tolist() == spent.path.tolist()


def test_a_budget_of_calls_holds_for_the_whole_episode(fly):
    flight = fly((BLUE,), TRULY, set=["point.calls=2"])
    assert len(flight.asked("point")) == 2 < len(flight.runs_of("Point"))


@pytest.mark.parametrize(
    ("by_sight", "answers", "chance"),
    [
        (0.5, [1], 0.8),
        (0.5, [-1], 0.2),
        (0.999, [-1, -1], 9 / (9 + 16)),
        (0.001, [1, 1], 16 / (9 + 16)),
        (0.999, [-1, 1], 0.999),
    ],
)
def test_answers_move_an_objects_chance_by_bayes_rule(by_sight, answers, chance):
    objects = ObjectMap((0, 0, 0))
    objects.remember("barn", (50, 0, -5), weight_of(by_sight))
    track = objects.track_at("barn", (51, 0, -5))
    track.testimony.fits += [sign * weight_of(0.8) for sign in answers]
    assert track.chance == pytest.approx(chance, abs=0.01)


def test_an_object_is_shown_only_in_a_new_view_that_has_it_in_plain_sight():
    track = ObjectMap((0, 0, 0)).track_at("red tower", (96, 0, -15))
    towers = (Tower("red", 100, 0), Tower("blue", 70, 0, radius_m=8))
    hidden, away, far = Pose(40, 0, -15), Pose(80, 20, -15, math.pi), Pose(20, 70, -15, -0.7)
    album = Album()
    album.add([render(camera, towers, 96) for camera in (hidden, away, far)])
    assert album.exhibit(track).view.camera == far
    assert album.exhibit(track, not_from=[(22, 70, -15)]) is None
