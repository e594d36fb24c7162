"""Embeds short phrases by their sense, so that "green space" lies near "park"."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from citynav_bt.models.hub import load_pretrained
from citynav_bt.models.roles import Embeddings

USUAL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
LONGEST = 24  # tokens


class PhraseEncoder:
    """A sentence encoder by hub name or folder. It works out each phrase once."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._known: dict[str, Embeddings] = {}

    def __call__(self, phrases: Sequence[str]) -> Embeddings:
        if new := sorted(set(phrases) - self._known.keys()):
            self._known.update(zip(new, self._encode(new), strict=True))
        return np.array([self._known[phrase] for phrase in phrases])

    def _encode(self, phrases: list[str]) -> Embeddings:
        import torch

        network, tokenizer = self._loaded
        batch = tokenizer(
            phrases, padding=True, truncation=True, max_length=LONGEST, return_tensors="pt"
        )
        with torch.inference_mode():
            summed = (network(**batch).last_hidden_state * batch.attention_mask[..., None]).sum(1)
        # Rounded, so that a phrase's vector does not depend on the others in its batch.
        return np.asarray(torch.nn.functional.normalize(summed).numpy().round(3))

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        from transformers import AutoModel, AutoTokenizer

        return load_pretrained(AutoModel, self._name), load_pretrained(AutoTokenizer, self._name)


@cache
def phrase_encoder(name: str) -> PhraseEncoder:
    return PhraseEncoder(name)
