"""Gives the language model and the OCR one real task each, for `citynav doctor`."""

from typing import cast

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw
from pydantic import BaseModel

from citynav_bt.errors import InputError
from citynav_bt.geometry import Pose, View
from citynav_bt.models.language.settings import SCORING
from citynav_bt.models.modelset import ModelSet
from citynav_bt.models.roles import Call, Candidates, LineOcr, Question, reads_boards

SENTENCE = "Fly past the kiosk and land by the red gate."
SIGN = "Corner Bakery"
_IN_VIEW = ("kiosk", "car park")


class Landmarks(BaseModel):
    landmarks: list[str]


class Choice(BaseModel):
    choice: str


def check_language_model(models: ModelSet) -> str:
    """Return what the language model answered, and what that showed of it.

    It raises `InputError`, `OutageError` or `UnusableReplyError`. Open the models with no cache.
    """
    calls: list[Call] = []
    models.begin_episode(0, calls.append)
    if models.profile.language.backend == SCORING:  # it cannot write, and only chooses
        variables = {"instruction": SENTENCE, "landmark": "kiosk", "objects": ", ".join(_IN_VIEW)}
        choice = Question("oroi@1", variables, Choice, candidates=Candidates("choice", _IN_VIEW))
        named = f"first to the {models.language.ask(choice).choice}"
    else:
        question = Question("landmarks@1", {"instruction": SENTENCE}, Landmarks)
        named = ", ".join(models.language.ask(question).landmarks) or "no landmarks"
    seconds = sum(call.seconds for call in calls)
    found = [f"{models.profile.language.label} read '{SENTENCE}' in {seconds:.1f} s as: {named}"]
    if len(calls) > 1:
        found.append(f"Only its reply number {len(calls)} could be used")
    facts = models.facts.get("language", {})
    if served := facts.get("listed_as") or facts.get("answers_as"):
        found.append(f"Its server calls it {served}")
    if facts.get("sampled"):
        found.append("It samples its replies, so each seed gets its own")
    return ". ".join(found)


def check_ocr(models: ModelSet) -> str:
    """Return what the OCR read on a plain board, or raise `InputError` if it read nothing."""
    board = Pillow.new("RGB", (256, 64), "white")
    ImageDraw.Draw(board).text((128, 32), SIGN, "black", anchor="mm", font_size=28)
    image = np.array(board)
    if reads_boards(models.ocr):
        view = View(image, np.full(image.shape[:2], 10, np.float32), Pose(0, 0, 0), 1.0)
        lines = [line for each in models.ocr.read_boards(view) for line in each.lines]
    else:
        ocr = cast(LineOcr, models.ocr)
        crops = [np.array(board.crop(box)) for box in ocr.find_lines(image)]
        lines = [each.text for each in ocr.read_lines(crops)]
    if not any(lines):
        raise InputError(f"It read nothing on a board with '{SIGN}'. Check the profile's 'ocr'.")
    return f"read '{SIGN}' as: {' '.join(lines)}"
