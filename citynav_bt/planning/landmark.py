"""A landmark of an instruction."""

import re
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Landmark:
    """A thing to fly to, in the instruction's own words."""

    phrase: str  # as a detector would be asked for it: "white warehouse"
    span: tuple[int, int] | None = None  # where the instruction names it, if it does word for word
    sought: bool = True  # by the detector, which finds no junction and no end of a stretch
    clues: tuple[str, ...] = ()  # other things that help to place it
    given: bool = False  # by the episode file


Landmarks = tuple[Landmark, ...]


def phrases_to_find(landmarks: Sequence[Landmark]) -> tuple[str, ...]:
    """Return what a detector is asked for."""
    own = [landmark.phrase for landmark in landmarks if landmark.sought]
    return tuple(dict.fromkeys([*own, *(clue for each in landmarks for clue in each.clues)]))


def locate_landmarks(phrases: Sequence[str], instruction: str) -> Landmarks:
    """Return phrases as landmarks, each at its first mention that no earlier one has taken."""
    landmarks: list[Landmark] = []
    for phrase in phrases:
        words = r"\W+".join(map(re.escape, re.findall(r"\w+", phrase))) or "(?!)"
        spans = [each.span() for each in re.finditer(rf"\b{words}\b", instruction, re.IGNORECASE)]
        taken = [each.span for each in landmarks if each.span]
        free = [(a, b) for a, b in spans if all(b <= start or end <= a for start, end in taken)]
        landmarks.append(Landmark(phrase, next(iter(free or spans), None)))
    return tuple(landmarks)
