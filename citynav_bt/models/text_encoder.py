"""A pretrained text encoder's layers, for the reader and for the sense of phrases.

Importing transformers takes a third of the time before take-off. So a BERT or an MPNet whose files
are on this machine is run from them directly. transformers fetches them, and runs any other kind.
"""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import torch
from huggingface_hub import try_to_load_from_cache
from safetensors import SafetensorError
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from citynav_bt.models.hub import load_pretrained
from citynav_bt.models.int8 import Int8Linear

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

    def layers(self, rows: Sequence[Sequence[int]]) -> Sequence[Tensor]:
        """Return the embeddings and then each layer's output, as (row, token, size)."""


def open_text_encoder(
    name: str, device: str = "cpu", depth: int | None = None, *, int8: bool = False
) -> TextEncoder:
    """Return an encoder by hub name or folder, with at most `depth` of its layers.

    With `int8`, a BERT or an MPNet is twice as quick over many texts. Other kinds stay in full.
    """
    try:
        return DirectEncoder(name, device, depth, int8=int8)
    except (OSError, SafetensorError, KeyError, ValueError):
        return LibraryEncoder(name, device, depth)


class LibraryEncoder:
    """Any encoder that transformers knows."""

    def __init__(self, name: str, device: str, depth: int | None) -> None:
        from transformers import AutoConfig, AutoModel, AutoTokenizer

        whole = load_pretrained(AutoConfig, name).num_hidden_layers
        self.depth: int = min(whole, depth or whole)
        self._network = load_pretrained(AutoModel, name, num_hidden_layers=self.depth).to(device)
        self._tokenizer = load_pretrained(AutoTokenizer, name)
        self._device = device
        self.size: int = self._network.config.hidden_size
        self.unknown: int = self._tokenizer.unk_token_id
        self.ends: tuple[int, int] = self._tokenizer.cls_token_id, self._tokenizer.sep_token_id

    def tokens_of(self, texts: Sequence[str]) -> list[list[int]]:
        return list(self._tokenizer(list(texts), add_special_tokens=False).input_ids)

    def layers(self, rows: Sequence[Sequence[int]]) -> Sequence[Tensor]:
        tokens, present = _padded(rows, self._tokenizer.pad_token_id, self._device)
        found = self._network(tokens, attention_mask=present.long(), output_hidden_states=True)
        return list(found.hidden_states)


class DirectEncoder:
    """A BERT or an MPNet. It raises `OSError`, `KeyError` or `ValueError` for anything else."""

    def __init__(self, name: str, device: str, depth: int | None, *, int8: bool = False) -> None:
        config_file, tokenizer_file, weights_file = (_file_of(name, each) for each in _FILES)
        self._config: dict[str, Any] = json.loads(config_file.read_bytes())
        config, self._device = self._config, device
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

        saved = load_file(weights_file)
        if saved["embeddings.LayerNorm.weight"].dtype != torch.float32:
            raise ValueError("it is not in full precision")
        self._weights = {name: tensor.to(device) for name, tensor in saved.items()}
        self._quantised: dict[str, Int8Linear] | None = {} if int8 else None

    def tokens_of(self, texts: Sequence[str]) -> list[list[int]]:
        return [self._tokenizer.encode(text, add_special_tokens=False).ids for text in texts]

    def layers(self, rows: Sequence[Sequence[int]]) -> Sequence[Tensor]:
        tokens, present = _padded(rows, 0, self._device)
        places = torch.arange(tokens.shape[1], device=self._device)
        bias = torch.where(present, 0.0, -torch.inf)[:, None, None]
        embedded = self._weights["embeddings.word_embeddings.weight"][tokens]
        if self._config["model_type"] == "mpnet":
            bias = bias + self._bias_by_distance(places)
            places = places + 2  # it keeps the first two for padding
        else:
            embedded = embedded + self._weights["embeddings.token_type_embeddings.weight"][0]
        embedded = embedded + self._weights["embeddings.position_embeddings.weight"][places]
        layers = [self._norm("embeddings.LayerNorm", embedded)]
        for number in range(self.depth):
            layers.append(self._layer(f"encoder.layer.{number}", layers[-1], bias))
        return layers

    def _layer(self, name: str, hidden: Tensor, bias: Tensor) -> Tensor:
        *inputs, mixing, norm = (f"{name}.attention.{part}" for part in self._attention)
        by_head = (*hidden.shape[:2], self._config["num_attention_heads"], -1)
        query, key, value = (self._linear(it, hidden).view(by_head).swapaxes(1, 2) for it in inputs)
        attended = functional.scaled_dot_product_attention(query, key, value, bias)
        hidden = self._norm(norm, hidden + self._linear(mixing, attended.swapaxes(1, 2).flatten(2)))
        wide = functional.gelu(self._linear(f"{name}.intermediate.dense", hidden))
        narrow = self._linear(f"{name}.output.dense", wide)
        return self._norm(f"{name}.output.LayerNorm", hidden + narrow)

    def _bias_by_distance(self, places: Tensor) -> Tensor:
        """Half the table is for earlier tokens. Near distances have a row each; far ones share."""
        table = self._weights["encoder.relative_attention_bias.weight"]
        half, near = len(table) // 2, len(table) // 4
        ahead = places - places[:, None]
        apart = ahead.abs()
        far = (apart.clamp(min=near) / near).log() / math.log(_FARTHEST_APART / near) * near
        rows = torch.where(apart < near, apart, (near + far.long()).clamp(max=half - 1))
        return table[rows + half * (ahead > 0)].permute(2, 0, 1)

    def _linear(self, name: str, hidden: Tensor) -> Tensor:
        if self._quantised is None:
            return functional.linear(hidden, *self._pair(name))
        if name not in self._quantised:
            self._quantised[name] = Int8Linear(*self._pair(name))
        return self._quantised[name].forward(hidden)

    def _norm(self, name: str, hidden: Tensor) -> Tensor:
        weight, bias = self._pair(name)
        return functional.layer_norm(
            hidden, (self.size,), weight, bias, self._config["layer_norm_eps"]
        )

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]


def _file_of(name: str, file: str) -> Path:
    found = str(Path(name, file)) if Path(name).is_dir() else try_to_load_from_cache(name, file)
    if not isinstance(found, str):
        raise FileNotFoundError(file)
    return Path(found)


def _padded(rows: Sequence[Sequence[int]], padding: int, device: str) -> tuple[Tensor, Tensor]:
    """Return rows of one length, and which of their tokens are real."""
    tokens = pad_sequence([torch.tensor(row) for row in rows], True, -1).to(device)
    return torch.where(tokens < 0, padding, tokens), tokens >= 0
