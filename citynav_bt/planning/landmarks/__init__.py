"""From an instruction to its landmarks: grammar offers candidates, and a language model decides."""

from citynav_bt.planning.landmarks.extraction import (
    candidate_landmarks,
    extract_landmarks,
    locate_landmarks,
)
from citynav_bt.planning.landmarks.waysides import without_waysides

__all__ = ["candidate_landmarks", "extract_landmarks", "locate_landmarks", "without_waysides"]
