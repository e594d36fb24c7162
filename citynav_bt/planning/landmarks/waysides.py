"""Tells landmarks, which have a place, from the junctions and scenery that only mark the way."""

import re

from citynav_bt.planning.landmark import Landmark, Landmarks
from citynav_bt.planning.landmarks import words

JUNCTION = r"(?:junction|intersection|cross\s?roads?|crossing|corner|turning|fork|side\s+street)s?"
_JUNCTION = re.compile(rf"\b{JUNCTION}$", re.IGNORECASE)
_SPREAD_OUT = re.compile(
    r"\b(?:(?:river|canal|water)\s?(?:bank|side|front)?|stream|lake|sea|bank|shore(?:line)?|coast"
    r"|bridge|park|green|grass|lawn|field|forest|woods|trees|tree\s?tops|roofs|roof\s?tops"
    r"|buildings|houses|road|street|avenue|highway|sidewalk|pavement|tracks)$",
    re.IGNORECASE,
)
_SENT_TO = re.compile(r"\b(?:to|towards?|for|reach|see|find|at|on|onto)\s+(?:the|an?)\s+$")
_NEXT_TO = re.compile(r"\b(?:next|parallel|close)\s+to\s+\w+\s+$")


def without_waysides(landmarks: Landmarks, instruction: str) -> Landmarks:
    """Leave out junctions, and wide things that are only followed or crossed. The last stays."""
    kept = [each for each in landmarks[:-1] if not _is_wayside(each, instruction)]
    return (*kept, *landmarks[-1:])


def _is_wayside(landmark: Landmark, instruction: str) -> bool:
    if _JUNCTION.search(landmark.phrase):
        return True
    *modifiers, _ = landmark.phrase.lower().split()
    if not _SPREAD_OUT.search(landmark.phrase) or not words.COLOURS.isdisjoint(modifiers):
        return False
    before = instruction[: landmark.span[0]][-40:].lower() if landmark.span else ""
    return not _SENT_TO.search(before) or bool(_NEXT_TO.search(before))
