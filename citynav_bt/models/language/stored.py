"""Keeps a language model's replies in the call cache, under the model that really gave them."""

from dataclasses import dataclass
from typing import Any

from citynav_bt.models.arithmetic import FULL_PRECISION
from citynav_bt.models.cache import call_key
from citynav_bt.models.language.served import Served
from citynav_bt.models.language.settings import SCORING, LanguageSettings
from citynav_bt.models.meter import Meter
from citynav_bt.models.prompts import Message
from citynav_bt.models.roles import Question

# Raise it when a change here or in a back end would give another reply to the same question.
_REVISION = 2


@dataclass(frozen=True)
class StoredReply:
    """The place in the cache of one model's reply to one question."""

    meter: Meter
    settings: LanguageSettings
    served: Served
    sampled: bool
    precision: str
    question: Question[Any]
    messages: tuple[Message, ...]

    def read(self) -> tuple[str | None, str | None]:
        """Return the usable reply and, from when there was none, why not."""
        key = self._key_as_run()
        keys = [key, *self._key_as_asked(key)]
        failures = [call_key(each, "unusable") for each in keys]
        stored = self.meter.lookup([*keys, *failures])
        found = next((each for each in keys if each in stored), None)
        if found is not None and (found == key or self._may_inherit(found)):
            return stored[found].decode(), None
        return None, next((stored[each].decode() for each in failures if each in stored), None)

    def write(self, reply: str, role: str) -> None:
        self.meter.store({self._key_as_run(): reply.encode()}, role, paid=True)

    def write_failure(self, fault: str, role: str) -> None:
        key = call_key(self._key_as_run(), "unusable")
        self.meter.store({key: fault.encode()}, role, paid=True)

    def _key_as_run(self) -> str:
        key = self._key(self.meter.seed if self.sampled else None)
        names = self.served.other_names(self.settings.model)
        if self.precision != FULL_PRECISION:
            names.append(self.precision)
        return call_key(key, names) if names else key

    def _key_as_asked(self, key_as_run: str) -> list[str]:
        """Return the key under which version 0.1.0 stored the reply, if it is this model's."""
        if self.precision != FULL_PRECISION:
            return []
        asked = self.settings.model
        is_as_named = all(name.startswith(asked) for name in self.served.other_names(asked))
        if self.served.was_another or not (is_as_named or self.meter.replay_only):
            return []
        key = self._key(None if self.settings.temperature == 0 else self.meter.seed)
        return [] if key == key_as_run else [key]

    def _may_inherit(self, key: str) -> bool:
        """A sample that was stored with no seed belongs to the first seed that asks for it."""
        if self.meter.replay_only or not self.sampled or self.settings.temperature != 0:
            return True
        claim, seed = call_key(key, "seed"), str(self.meter.seed)
        if self.meter.recall(claim) is None:
            self.meter.note(claim, seed)
        return self.meter.recall(claim) == seed

    def _key(self, seed: int | None) -> str:
        candidates = self.question.candidates if self.settings.backend == SCORING else None
        return call_key(
            _REVISION,
            self.settings.identity(),
            self.settings.address,
            seed,
            self.question.reply.model_json_schema(),
            candidates and vars(candidates) | {"many": False},  # as in every stored key
            self.messages,
            list(self.question.images),
        )
