"""Opens the back ends that a profile names."""

from dataclasses import dataclass

from citynav_bt.errors import InputError
from citynav_bt.models.cache import CallCache
from citynav_bt.models.language import LanguageSettings, open_captioner, open_language
from citynav_bt.models.meter import Listener, Meter
from citynav_bt.models.profile import Profile
from citynav_bt.models.prompts import PromptLibrary
from citynav_bt.models.roles import Captioner
from citynav_bt.models.vision import (
    ImageTextEmbedder,
    VocabularyCaptioner,
    open_detector,
    open_segmenter,
)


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

    def __init__(self, profile: Profile, prompts: PromptLibrary, options: ModelOptions) -> None:
        self.profile = profile
        self._cache = CallCache() if options.cache else None
        self._meter = meter = Meter(
            self._cache,
            replay_only=options.replay_only,
            max_calls=options.max_calls,
            max_tokens=options.max_tokens,
        )
        self.language = open_language(profile.language, prompts, meter, options.timeout_s)
        self.detector = open_detector(profile.detector, meter)
        self.segmenter = open_segmenter(profile.segmenter, meter)
        self.embedder = ImageTextEmbedder(profile.embedder, meter)
        self.captioner: Captioner
        if isinstance(profile.captioner, LanguageSettings):
            self.captioner = open_captioner(profile.captioner, prompts, meter, options.timeout_s)
        else:
            self.captioner = VocabularyCaptioner(profile.captioner, self.detector, meter)

    def begin_episode(self, seed: int, listener: Listener) -> None:
        """Seed sampled calls, and send the record of each call to a listener."""
        self._meter.begin_episode(seed, listener)

    def close(self) -> None:
        if self._cache:
            self._cache.close()


def open_models(
    profile: Profile, prompts: PromptLibrary | None = None, options: ModelOptions | None = None
) -> ModelSet:
    """Check a profile and return its models. Each loads at its first call that is not cached."""
    options = options or ModelOptions()
    if options.replay_only and not options.cache:
        raise InputError("--replay-only reads the cache that --no-cache turns off. Give only one.")
    profile.check(options.replay_only)
    return ModelSet(profile, prompts or PromptLibrary(), options)
