"""Embeds short phrases by their sense, so that "green space" lies near "park"."""

from collections.abc import Sequence
from contextvars import ContextVar
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from citynav_bt.models.cache import CallCache, call_key
from citynav_bt.models.hub import weights_identity
from citynav_bt.models.roles import Embeddings

if TYPE_CHECKING:
    from citynav_bt.models.text_encoder import TextEncoder

USUAL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
LONGEST = 24  # tokens
_BATCH = 32

# The call cache of the flight in progress. No profile names this encoder, so none hands it one.
FLIGHT_CACHE: ContextVar[CallCache | None] = ContextVar("flight_cache", default=None)


class PhraseEncoder:
    """A small sentence encoder by hub name or folder, on the CPU. It works out each phrase once."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._known: dict[str, Embeddings] = {}

    def __call__(self, phrases: Sequence[str]) -> Embeddings:
        if new := sorted(set(phrases) - self._known.keys()):
            self._known.update(zip(new, self._stored_or_encoded(new), strict=True))
        return np.array([self._known[phrase] for phrase in phrases])

    def _stored_or_encoded(self, phrases: list[str]) -> Sequence[Embeddings]:
        if (calls := FLIGHT_CACHE.get()) is None:
            return self._encode(phrases)
        model = weights_identity(self._name)
        keys = {phrase: call_key("phrase", model, LONGEST, phrase) for phrase in phrases}
        stored = calls.get(list(keys.values()))
        if missing := [phrase for phrase in phrases if keys[phrase] not in stored]:
            encoded = zip(missing, self._encode(missing), strict=True)
            fresh = {keys[phrase]: row.astype("<f4").tobytes() for phrase, row in encoded}
            calls.put(fresh, "phrases")
            stored |= fresh
        return [np.frombuffer(stored[key], "<f4") for key in keys.values()]

    def _encode(self, phrases: list[str]) -> list[Embeddings]:
        first, last = self._network.ends
        rows = [[first, *each[: LONGEST - 2], last] for each in self._network.tokens_of(phrases)]
        order = sorted(range(len(rows)), key=lambda index: len(rows[index]))  # for little padding
        sums = np.empty((len(rows), self._network.size), np.float32)
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            hidden = self._network.layers([rows[index] for index in batch])[-1]
            for index, tokens in zip(batch, hidden, strict=True):
                sums[index] = tokens[: len(rows[index])].sum(axis=0)
        # Rounded, so that a phrase's vector does not depend on the others in its batch.
        return list((sums / np.linalg.norm(sums, axis=1, keepdims=True)).round(3))

    @cached_property
    def _network(self) -> "TextEncoder":
        from citynav_bt.models.text_encoder import open_text_encoder

        return open_text_encoder(self._name)


@cache
def phrase_encoder(name: str) -> PhraseEncoder:
    return PhraseEncoder(name)
