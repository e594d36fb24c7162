"""Opens the back ends that a profile names."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

from citynav_bt.errors import InputError
from citynav_bt.models.cache import CallCache
from citynav_bt.models.language.captioner import ChatCaptioner
from citynav_bt.models.language.chat import ChatLanguageModel
from citynav_bt.models.language.settings import SCORING, LanguageSettings
from citynav_bt.models.meter import Facts, Listener, Meter, Witness
from citynav_bt.models.ocr import RapidOcr
from citynav_bt.models.oracle import ORACLE, Oracle
from citynav_bt.models.phrases import FLIGHT_CACHE
from citynav_bt.models.plugged import Backends, PluggedBackend, PluginSettings, proposals_of
from citynav_bt.models.profile import Profile
from citynav_bt.models.prompts import PromptLibrary
from citynav_bt.models.reader.backend import TrainedReader, TrainedSettings
from citynav_bt.models.roles import (
    Captioner,
    Detector,
    Embedder,
    LanguageModel,
    Ocr,
    Reader,
    Segmenter,
    role_of,
)
from citynav_bt.models.vision import (
    ImageTextEmbedder,
    VocabularyCaptioner,
    open_detector,
    open_segmenter,
)
from citynav_bt.models.vision.calls import identity_as_run
from citynav_bt.models.vision.detector import CachedDetector
from citynav_bt.models.vision.settings import VocabularySettings


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """How a run may use its models. The caps count language and vision-language calls."""

    cache: bool = True
    replay_only: bool = False
    timeout_s: float = 60.0
    max_calls: int | None = None
    max_tokens: int | None = None


class ModelSet:
    """A back end in each role, sharing one cache, one set of caps and one record of calls."""

    def __init__(
        self, profile: Profile, prompts: PromptLibrary, options: ModelOptions, backends: Backends
    ) -> None:
        self.profile = profile
        self.prompts = prompts
        self._timeout_s = options.timeout_s
        self.oracle = Oracle()
        self._backends = {ORACLE: lambda: self.oracle, **backends}
        self._chats: list[ChatLanguageModel] = []
        self._cache = CallCache() if options.cache else None
        self._meter = Meter(
            self._cache,
            replay_only=options.replay_only,
            max_calls=options.max_calls,
            max_tokens=options.max_tokens,
        )
        self.language: LanguageModel = self._open("language", self._open_language)
        self.reader: Reader = (
            self.language if profile.reader is None else self._open("reader", self._open_reader)
        )
        self.named: dict[str, LanguageModel] = {
            name: self._open(role_of(name), partial(self._open_language, role=role_of(name)))
            for name in profile.named
        }
        self.detector: Detector = self._open("detector", open_detector)
        self.segmenter: Segmenter = self._open("segmenter", open_segmenter)
        self.embedder: Embedder = self._open("embedder", ImageTextEmbedder)
        self.ocr: Ocr = self._open("ocr", RapidOcr)
        if profile.streets:
            self.streets = PluggedBackend("streets", profile.streets, self._backends, self._meter)
        self.captioner: Captioner = self._open("captioner", self._open_captioner)

    def begin_episode(self, seed: int, listener: Listener) -> None:
        """Seed sampled calls, and send the record of each call to a listener."""
        self._meter.begin_episode(seed, listener)
        FLIGHT_CACHE.set(self._cache)

    @property
    def facts(self) -> dict[str, Facts]:
        """What has been found so far, by role, of the models that really run."""
        return self._meter.facts

    def report_facts_to(self, witness: Witness) -> None:
        """Tell a witness each new fact, before the result that showed it is used."""
        self._meter.witness = witness

    def survey(self, *, ask_servers: bool) -> dict[str, Facts]:
        """Return the facts that can be had with no question."""
        for chat in self._chats:
            chat.survey(ask_server=ask_servers)
        return self.facts

    def close(self) -> None:
        if FLIGHT_CACHE.get() is self._cache:
            FLIGHT_CACHE.set(None)
        if self._cache:
            self._cache.close()

    def _open(self, role: str, open_ours: Callable[[Any, Meter], object]) -> Any:
        settings = self.profile.filled()[role]
        if isinstance(settings, PluginSettings):
            return PluggedBackend(role, settings, self._backends, self._meter)
        return open_ours(settings, self._meter)

    def _open_language(
        self, settings: LanguageSettings, meter: Meter, role: str = "language"
    ) -> LanguageModel:
        chat = ChatLanguageModel(settings, self.prompts, meter, self._timeout_s, role)
        self._chats.append(chat)
        return chat

    def _open_reader(self, settings: TrainedSettings | LanguageSettings, meter: Meter) -> Reader:
        if isinstance(settings, TrainedSettings):
            return TrainedReader(settings, meter)
        return self._open_language(settings, meter, "reader")

    def _open_captioner(
        self, settings: LanguageSettings | VocabularySettings, meter: Meter
    ) -> Captioner:
        if isinstance(settings, LanguageSettings):
            if settings.backend == SCORING or settings.sees is False:
                raise InputError(
                    f"The captioner {settings.label} cannot see images. Give it another backend."
                )
            return ChatCaptioner(self._open_language(settings, meter, "captioner"))
        detector = self.profile.detector
        if isinstance(self.detector, CachedDetector) and not isinstance(detector, PluginSettings):
            identity = partial(identity_as_run, "detector", detector, meter)
            return VocabularyCaptioner(
                settings, self.detector.finder.propose, identity, self.prompts, meter
            )
        # A plug-in's code can change under the same settings, so no other run may use these.
        once = uuid4().hex
        return VocabularyCaptioner(
            settings, partial(proposals_of, self.detector), lambda: once, self.prompts, meter
        )


def open_models(
    profile: Profile,
    prompts: PromptLibrary | None = None,
    options: ModelOptions | None = None,
    backends: Backends | None = None,
) -> ModelSet:
    """Check a profile and return its models. Each loads at its first call that is not cached."""
    options = options or ModelOptions()
    if options.replay_only and not options.cache:
        raise InputError("--replay-only reads the cache that --no-cache turns off. Give only one.")
    profile.check(options.replay_only)
    return ModelSet(profile, prompts or PromptLibrary(), options, backends or {})
