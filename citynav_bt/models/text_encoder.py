"""A pretrained text encoder's layers, for the reader and for the sense of phrases.

Importing torch and transformers would double the time before take-off. So on a CPU, a BERT or an
MPNet whose files are on this machine is run from them in numpy. transformers fetches them, and runs
any other kind, device or precision.
"""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from huggingface_hub import try_to_load_from_cache
from tokenizers import Tokenizer

from citynav_bt.models.arithmetic import ON_THE_CPU, Arithmetic
from citynav_bt.models.layers import Floats, Layers, attend, gelu
from citynav_bt.models.tensor_file import map_tensors

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
# The names of a layer's query, key, value, mixing and first norm.
_ATTENTION = {
    "bert": ("self.query", "self.key", "self.value", "output.dense", "output.LayerNorm"),
    "mpnet": ("attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"),
}
_FARTHEST_APART = 128  # tokens, for MPNet's bias


class TextEncoder(Protocol):
    size: int
    depth: int
    unknown: int  # the token for what it cannot spell
    ends: tuple[int, int]  # the tokens round every text

    def tokens_of(self, texts: Sequence[str]) -> list[list[int]]:
        """Return each text's tokens, without the ends."""

    def layers(self, rows: Sequence[Sequence[int]]) -> Sequence[Floats]:
        """Return the embeddings and then each layer's output, as (row, token, size)."""


def open_text_encoder(
    name: str, depth: int | None = None, arithmetic: Arithmetic = ON_THE_CPU
) -> TextEncoder:
    """Return an encoder by hub name or folder, with at most `depth` of its layers."""
    if arithmetic == ON_THE_CPU:
        with suppress(OSError, KeyError, ValueError):
            return DirectEncoder(name, depth)
    from citynav_bt.models.library_encoder import LibraryEncoder

    return LibraryEncoder(name, depth, arithmetic)


class DirectEncoder:
    """A BERT or an MPNet. It raises `OSError`, `KeyError` or `ValueError` for anything else."""

    def __init__(self, name: str, depth: int | None) -> None:
        config_file, tokenizer_file, weights_file = (_file_of(name, each) for each in _FILES)
        self._config: dict[str, Any] = json.loads(config_file.read_bytes())
        config = self._config
        self._attention = _ATTENTION[config["model_type"]]
        positions = config.get("position_embedding_type", "absolute")
        if (config["hidden_act"], positions) != ("gelu", "absolute"):
            raise ValueError("it is not a plain encoder")
        self.size: int = config["hidden_size"]
        whole: int = config["num_hidden_layers"]
        self.depth = min(whole, depth or whole)

        described = tokenizer_file.read_text(encoding="utf-8")
        spelling = json.loads(described)["model"]
        self.unknown: int = spelling["vocab"][spelling["unk_token"]]
        self._tokenizer = Tokenizer.from_str(described)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        first, last = self._tokenizer.encode("").ids
        self.ends: tuple[int, int] = first, last

        self._saved = Layers(map_tensors(weights_file).arrays)
        if self._saved["embeddings.LayerNorm.weight"].dtype != np.float32:
            raise ValueError("it is not in full precision")

    def tokens_of(self, texts: Sequence[str]) -> list[list[int]]:
        return [self._tokenizer.encode(text, add_special_tokens=False).ids for text in texts]

    def layers(self, rows: Sequence[Sequence[int]]) -> Sequence[Floats]:
        lengths = np.array([len(row) for row in rows])
        places = np.arange(lengths.max())
        present = places < lengths[:, None]
        tokens = np.zeros(present.shape, np.intp)
        tokens[present] = np.concatenate(rows)
        bias = np.where(present, 0, -np.inf).astype(np.float32)[:, None, None]
        embedded = self._saved["embeddings.word_embeddings.weight"][tokens]
        if self._config["model_type"] == "mpnet":
            bias = bias + self._bias_by_distance(len(places))
            places = places + 2  # it keeps the first two for padding
        else:
            embedded = embedded + self._saved["embeddings.token_type_embeddings.weight"][0]
        embedded = embedded + self._saved["embeddings.position_embeddings.weight"][places]
        layers = [self._norm("embeddings.LayerNorm", embedded)]
        for number in range(self.depth):
            layers.append(self._layer(f"encoder.layer.{number}", layers[-1], bias))
        return layers

    def _layer(self, name: str, hidden: Floats, bias: Floats) -> Floats:
        *inputs, mixing, norm = (f"{name}.attention.{part}" for part in self._attention)
        query, key, value = (self._saved.linear(each, hidden) for each in inputs)
        heard = attend(query, key, value, self._config["num_attention_heads"], bias)
        hidden = self._norm(norm, hidden + self._saved.linear(mixing, heard))
        wide = gelu(self._saved.linear(f"{name}.intermediate.dense", hidden))
        narrow = self._saved.linear(f"{name}.output.dense", wide)
        return self._norm(f"{name}.output.LayerNorm", hidden + narrow)

    def _bias_by_distance(self, length: int) -> Floats:
        """Half the table is for earlier tokens. Near distances have a row each; far ones share."""
        table = self._saved["encoder.relative_attention_bias.weight"]
        half, near = len(table) // 2, len(table) // 4
        ahead = np.arange(length) - np.arange(length)[:, None]
        apart = np.abs(ahead)
        far = np.log2(apart.clip(min=near) / near) / math.log2(_FARTHEST_APART / near) * near
        rows = np.where(apart < near, apart, (near + far.astype(int)).clip(max=half - 1))
        return np.asarray(table[rows + half * (ahead > 0)]).transpose(2, 0, 1)

    def _norm(self, name: str, hidden: Floats) -> Floats:
        return self._saved.norm(name, hidden, self._config["layer_norm_eps"])


def _file_of(name: str, file: str) -> Path:
    found = str(Path(name, file)) if Path(name).is_dir() else try_to_load_from_cache(name, file)
    if not isinstance(found, str):
        raise FileNotFoundError(file)
    return Path(found)
