"""Has a model read an instruction: the trained reader, or a chat model under a prompt."""

import unicodedata
from collections.abc import Sequence
from typing import cast

from pydantic import BaseModel

from citynav_bt.instruction.assembly import assemble
from citynav_bt.instruction.landmarks import landmark_phrases
from citynav_bt.instruction.plan import NO_PLAN, Plan
from citynav_bt.instruction.plurals import in_the_singular
from citynav_bt.models.roles import LanguageModel, Question, Reader, UnusableReplyError, is_marker

LONGEST = 20_000  # characters


class LandmarkList(BaseModel):
    landmarks: list[str]


def read_plan(instruction: str, reader: Reader, prompt: str, landmarks: Sequence[str] = ()) -> Plan:
    """Return the whole plan. A chat model is told of the landmarks, if its prompt asks."""
    _check_length(instruction)
    if not instruction.strip():
        return NO_PLAN
    if is_marker(reader):
        text = unicodedata.normalize("NFC", instruction)
        plan = in_the_singular(assemble(text, reader.mark(text)))
        if text != instruction:
            plan = plan.read_from(plan.sources.before_normalising(instruction))
        return plan if plan.steps else Plan(steps=(), not_understood=(" ".join(text.split()),))
    variables = {"instruction": instruction, "landmarks": ", ".join(landmarks) or "none"}
    return cast(LanguageModel, reader).ask(Question(prompt, variables, Plan))


def read_landmarks(
    instruction: str, reader: Reader, prompt: str, *, waysides: bool = False
) -> list[str]:
    """Return the things to fly to, in order. A chat model's list is kept whole."""
    _check_length(instruction)
    if is_marker(reader) or not instruction.strip():
        return landmark_phrases(read_plan(instruction, reader, prompt), waysides=waysides)
    listed = (
        cast(LanguageModel, reader)
        .ask(Question(prompt, {"instruction": instruction}, LandmarkList))
        .landmarks
    )
    return [" ".join(phrase.split()) for phrase in listed if phrase.strip()]


def _check_length(instruction: str) -> None:
    if len(instruction) > LONGEST:
        raise UnusableReplyError(
            f"the instruction has {len(instruction):,} characters, and {LONGEST:,} are read"
        )
