"""Asks a language model for an instruction's landmarks."""

import re
from collections.abc import Sequence

from pydantic import BaseModel

from citynav_bt.models.roles import Candidates, LanguageModel, Question
from citynav_bt.planning.landmark import Landmark, Landmarks
from citynav_bt.planning.landmarks.order import stops_in_flying_order

_MARKS = re.compile(r'[{}\[\]()<>*"\u201c\u201d]')
_ARTICLE = re.compile(r"^(the|an?) ", re.IGNORECASE)


class LandmarkList(BaseModel):
    landmarks: list[str]


def candidate_landmarks(instruction: str) -> Landmarks:
    """Return the noun phrases that English grammar alone suggests are landmarks, in order."""
    spans = [stop.span for stop in stops_in_flying_order(instruction)]
    return tuple(Landmark(_tidy(instruction[start:end]), (start, end)) for start, end in spans)


def extract_landmarks(instruction: str, model: LanguageModel, prompt: str) -> Landmarks:
    """Return the landmarks that a model finds under a prompt, in flying order."""
    options = tuple(candidate.phrase for candidate in candidate_landmarks(instruction))
    candidates = Candidates("landmarks", options, many=True)
    question = Question(prompt, {"instruction": instruction}, LandmarkList, candidates=candidates)
    return locate_landmarks(model.ask(question).landmarks, instruction)


def locate_landmarks(phrases: Sequence[str], instruction: str) -> Landmarks:
    """Return phrases as landmarks, each with the place where the instruction names it."""
    unused = list(candidate_landmarks(instruction))
    landmarks: list[Landmark] = []
    searched_to = 0
    for phrase in filter(None, map(_tidy, phrases)):
        landmark = next((known for known in unused if known.phrase == phrase), None)
        if landmark is None:
            landmark = Landmark(phrase, _find(phrase, instruction, searched_to))
        else:
            unused.remove(landmark)
        landmarks.append(landmark)
        if landmark.span:
            searched_to = landmark.span[1]
    return tuple(landmarks)


def _tidy(phrase: str) -> str:
    phrase = " ".join(_MARKS.sub(" ", phrase).split()).replace(" - ", "-").replace(" ,", ",")
    return _ARTICLE.sub("", phrase)


def _find(phrase: str, instruction: str, start: int) -> tuple[int, int] | None:
    """Return the phrase's next place from `start` on or, failing that, its first."""
    terms = [re.escape(term) for term in re.findall(r"\w+", phrase)]
    if not terms:
        return None
    pattern = re.compile(r"(?<![a-z])" + r"\W+".join(terms) + r"(?![a-z])", re.IGNORECASE)
    match = pattern.search(instruction, start) or pattern.search(instruction)
    return match.span() if match else None
