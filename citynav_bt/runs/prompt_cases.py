"""Scores prompt versions on a file of cases, without flying."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from citynav_bt.models.roles import LanguageModel, UnusableReplyError
from citynav_bt.planning.landmarks import candidate_landmarks, extract_landmarks
from citynav_bt.planning.oroi import ask_for_lead
from citynav_bt.yamlfile import read_yaml

NO_MODEL = "no model"
_ARTICLES = {"a", "an", "the"}


class Case(BaseModel):
    """An instruction with its `landmarks`, or with the `leads` among some visible `objects`."""

    model_config = ConfigDict(extra="forbid")

    instruction: str
    landmarks: list[str] | None = None
    landmark: str = ""
    objects: list[str] = []  # each a name, or "name: its bearing, height and range"
    leads: list[str] = []

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if (self.landmarks is None) != bool(self.landmark and self.objects and self.leads):
            raise ValueError("a case has either 'landmarks', or 'landmark', 'objects' and 'leads'")
        return self


class _CaseFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Literal[1] = 1
    description: str = ""
    cases: list[Case] = Field(min_length=1)


@dataclass(frozen=True)
class Answer:
    """What came of one case."""

    case: Case
    given: tuple[str, ...]
    score: float  # the ordered F1 of landmarks; 1 or 0 for a choice
    fault: str | None = None


@dataclass(frozen=True)
class PromptScore:
    """One prompt's answers to every case."""

    prompt: str
    answers: tuple[Answer, ...]

    @property
    def mean(self) -> float:
        return fmean(answer.score for answer in self.answers)


def load_cases(path: Path) -> list[Case]:
    return read_yaml(path, _CaseFile).cases


def score_prompt(prompt: str, cases: Sequence[Case], model: LanguageModel) -> PromptScore:
    """Put each case to a model under a prompt."""

    def answer(case: Case) -> list[str]:
        if case.landmarks is not None:
            return [each.phrase for each in extract_landmarks(case.instruction, model, prompt)]
        details = {each.partition(":")[0].strip(): each for each in case.objects}
        return [ask_for_lead(model, prompt, case.instruction, case.landmark, details)]

    return PromptScore(prompt, tuple(_answer(case, answer) for case in cases))


def score_without_a_model(cases: Sequence[Case]) -> PromptScore:
    """Answer with every candidate that grammar offers, or with the first object."""

    def answer(case: Case) -> list[str]:
        if case.landmarks is not None:
            return [each.phrase for each in candidate_landmarks(case.instruction)]
        return [case.objects[0].partition(":")[0].strip()]

    return PromptScore(NO_MODEL, tuple(_answer(case, answer) for case in cases))


def _answer(case: Case, answer: Callable[[Case], list[str]]) -> Answer:
    try:
        given = answer(case)
    except UnusableReplyError as error:
        return Answer(case, (), 0.0, str(error))
    if case.landmarks is None:
        return Answer(case, tuple(given), float(_words(given[0]) in map(_words, case.leads)))
    return Answer(case, tuple(given), ordered_f1(given, case.landmarks))


def ordered_f1(given: Sequence[str], expected: Sequence[str]) -> float:
    """Return the F1 of the longest list of phrases that both hold in the same order.

    Two phrases match when more than half of the words in either are in both.
    """
    if not given and not expected:
        return 1.0
    longest = [0] * (len(expected) + 1)
    for ours in map(_words, given):
        before = longest.copy()
        for column, theirs in enumerate(map(_words, expected), start=1):
            matches = 2 * len(ours & theirs) > len(ours | theirs)
            longest[column] = max(before[column - 1] + matches, before[column], longest[column - 1])
    return 2 * longest[-1] / (len(given) + len(expected))


def _words(phrase: str) -> set[str]:
    return set(re.findall(r"\w+", phrase.casefold())) - _ARTICLES
