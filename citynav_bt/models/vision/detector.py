"""The detector role: a network's proposals, cut to each phrase's best boxes, and cached."""

import json
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Protocol

import numpy as np

from citynav_bt.geometry import Image
from citynav_bt.models.meter import Meter
from citynav_bt.models.roles import Detection, Rivalry
from citynav_bt.models.vision.boxes import Floats, Proposals, distinct
from citynav_bt.models.vision.calls import Calls
from citynav_bt.models.vision.rivals import sorts_of
from citynav_bt.models.vision.settings import (
    DetectorSettings,
    GroundingDinoSettings,
    TransformersSettings,
)

BOXES_PER_PHRASE = 5
SYNONYMS = 10  # so many of the rivals may fit a true box too


class Proposer(Protocol):
    def propose(self, image: Image, phrases: Sequence[str]) -> Proposals:
        """Return every box in an image, scored for each of at least one phrase."""


class Finder(Proposer, Protocol):
    def expect(self, images: Sequence[Image]) -> None:
        """Note the images that will be asked about next."""


class CachedDetector:
    """The `Detector` of every back end."""

    def __init__(
        self, settings: DetectorSettings, finder: Finder, meter: Meter, rivals: Sequence[str] = ()
    ) -> None:
        """Given `rivals`, each box is also scored for those names."""
        self.finder = finder
        self._rivals = list(rivals)
        self._calls = Calls.of(meter, "detector", settings)

    def expect(self, images: Sequence[Image]) -> None:
        self.finder.expect(images)

    def detect(self, image: Image, phrases: Sequence[str]) -> list[Detection]:
        """Return each phrase's few best distinct boxes, best first, however low they score."""
        if not phrases:
            return []
        key = self._calls.key("boxes", image, list(phrases), *self._rivals)
        rows = self._calls.stored([key], images=1).get(key)
        if rows is None:
            rows = json.dumps(self._best_boxes(image, phrases)).encode()
            self._calls.store({key: rows})
        found = [
            Detection(phrases[n], tuple(box), score, Rivalry(*leads) if leads else None)
            for n, box, score, *leads in json.loads(rows)
        ]
        return sorted(found, key=lambda each: -each.score)

    def _best_boxes(self, image: Image, phrases: Sequence[str]) -> list[object]:
        names = [*phrases, *self._rivals]
        proposals = self.finder.propose(image, names)
        height, width = image.shape[:2]
        pixels = np.round(proposals.boxes * np.array([width, height, width, height]), 2)
        rows: list[object] = []
        for number, phrase in enumerate(phrases):
            scores, others = proposals.scores[number], proposals.scores[~sorts_of(phrase, names)]
            for box in islice(distinct(proposals.boxes, scores), BOXES_PER_PHRASE):
                leads = _leads(scores[box], others[:, box]) if self._rivals else []
                rows.append((number, pixels[box].tolist(), float(f"{scores[box]:.4g}"), *leads))
        return rows


def _leads(score: float, others: Floats) -> list[float]:
    """Return the fields of a `Rivalry`, or none for a phrase with no words."""
    if len(others) <= SYNONYMS:
        return []
    ranked = np.sort(others)[::-1]
    shares = np.clip([score, ranked[0], ranked[SYNONYMS]], 1e-6, 1 - 1e-6)
    own, *theirs = np.log(shares / (1 - shares))
    return [round(float(own - each), 3) for each in theirs]


class NetworkFinder:
    """Runs a whole network, text and image together, at every call."""

    def __init__(
        self, settings: TransformersSettings | GroundingDinoSettings, meter: Meter
    ) -> None:
        self._settings = settings
        self._calls = Calls.of(meter, "detector", settings)

    def expect(self, images: Sequence[Image]) -> None:
        """Each image has its own text, and so its own pass."""

    def propose(self, image: Image, phrases: Sequence[str]) -> Proposals:
        with self._calls.running(images=1):
            return self._network.propose(image, [as_query(phrase) for phrase in phrases])

    @cached_property
    def _network(self) -> Proposer:
        if isinstance(self._settings, GroundingDinoSettings):
            from citynav_bt.models.vision.upstream_dino import UpstreamDino

            return UpstreamDino(self._settings)
        from citynav_bt.models.vision.stock_detector import StockDetector

        return StockDetector(self._settings)


def as_query(phrase: str) -> str:
    """Return a phrase as detectors are trained to read it: in lower case, after an article."""
    words = phrase.lower().split()
    if words[:1] in (["a"], ["an"], ["the"]):
        words = words[1:]
    return " ".join(["a", *words])
