"""Captions a view with the names from a list that the detector finds in it."""

import json
import time
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path

from citynav_bt.errors import InputError
from citynav_bt.geometry import Image
from citynav_bt.models.cache import call_key
from citynav_bt.models.meter import Meter
from citynav_bt.models.prompts import PromptLibrary
from citynav_bt.models.roles import Call
from citynav_bt.models.vision.boxes import Proposals, distinct
from citynav_bt.models.vision.calls import Calls
from citynav_bt.models.vision.rivals import SHIPPED_VOCABULARY
from citynav_bt.models.vision.settings import VocabularySettings

MOST_BYTES = 100_000
LOWEST_SCORE = 0.01


class VocabularyCaptioner:
    """Names each distinct box by its best word. With OWL-ViT, that costs no further encoding."""

    def __init__(
        self,
        settings: VocabularySettings,
        propose: Callable[[Image, Sequence[str]], Proposals],
        identify_detector: Callable[[], object],
        prompts: PromptLibrary,
        meter: Meter,
    ) -> None:
        self._words = read_vocabulary(Path(settings.file or SHIPPED_VOCABULARY))
        self._most = settings.names
        self._propose = propose
        self._prompts = prompts
        self._meter = meter
        words, most = self._words, self._most
        self._calls = Calls(
            meter, "captioner", "vocabulary", lambda: call_key(words, most, identify_detector())
        )

    def caption(self, images: Sequence[Image], prompt: str) -> list[tuple[str, ...]]:
        """Return the names of what each image holds, surest first. The prompt plays no part."""
        if self._prompts.is_edited(prompt):
            raise InputError(
                f"{self._prompts.get(prompt).path} can have no effect, as the captioner back end "
                "'vocabulary' takes no prompt. Give --models a profile whose captioner does."
            )
        return [self._caption(image, prompt) for image in images]

    def _caption(self, image: Image, prompt: str) -> tuple[str, ...]:
        key = self._calls.key(image)
        started = time.perf_counter()
        stored = self._meter.lookup([key]).get(key)
        seconds = time.perf_counter() - started  # the detector records its own time
        reply = stored or json.dumps(self._names(image), ensure_ascii=False).encode()
        if stored is None:
            self._calls.store({key: reply})
        self._meter.report(
            Call(
                "captioner",
                "vocabulary",
                cached=stored is not None,
                seconds=seconds,
                prompt=prompt,
                images=1,
                reply=reply.decode(),
                ignored_prompt=True,
            )
        )
        return tuple(json.loads(reply))

    def _names(self, image: Image) -> list[str]:
        proposals = self._propose(image, self._words)
        words, scores = proposals.scores.argmax(axis=0), proposals.scores.max(axis=0)
        names: dict[str, None] = {}
        for box in distinct(proposals.boxes, scores):
            if len(names) == self._most or scores[box] < LOWEST_SCORE:
                break
            names[self._words[words[box]]] = None
        return list(names)


def read_vocabulary(file: Path) -> list[str]:
    """Read a name from each line that is neither blank nor a # comment."""
    if file.stat().st_size > MOST_BYTES:
        raise InputError(f"{file} is over the limit of {MOST_BYTES // 1000} kB for a vocabulary.")
    try:
        text = unicodedata.normalize("NFC", file.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    lines = (" ".join(line.partition("#")[0].lower().split()) for line in text.splitlines())
    words = list(dict.fromkeys(filter(None, lines)))
    if not words:
        raise InputError(f"{file} holds no names. Write one on each line, such as: bus shelter")
    return words
