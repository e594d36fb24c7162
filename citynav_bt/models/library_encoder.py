"""Any text encoder that transformers knows, on any device and in any precision."""

from collections.abc import Sequence

import torch
from torch import nn
from transformers import AutoConfig, AutoModel, AutoTokenizer

from citynav_bt.models.arithmetic import Arithmetic
from citynav_bt.models.hub import load_pretrained
from citynav_bt.models.int8 import Int8Linear
from citynav_bt.models.layers import Floats

_KNOWN_IN_INT8 = ("bert", "mpnet")  # twice as quick over many texts; other kinds stay in full


class LibraryEncoder:
    """A `TextEncoder` that fetches its files where they are missing."""

    def __init__(self, name: str, depth: int | None, arithmetic: Arithmetic) -> None:
        config = load_pretrained(AutoConfig, name)
        whole = config.num_hidden_layers
        self.depth: int = min(whole, depth or whole)
        network = load_pretrained(AutoModel, name, num_hidden_layers=self.depth)
        self._network = network.requires_grad_(False).to(arithmetic.device)
        if arithmetic.precision == "int8" and config.model_type in _KNOWN_IN_INT8:
            _quantise(self._network.encoder)
        self._tokenizer = load_pretrained(AutoTokenizer, name)
        self._arithmetic = arithmetic
        self.size: int = config.hidden_size
        self.unknown: int = self._tokenizer.unk_token_id
        self.ends: tuple[int, int] = self._tokenizer.cls_token_id, self._tokenizer.sep_token_id

    def tokens_of(self, texts: Sequence[str]) -> list[list[int]]:
        return list(self._tokenizer(list(texts), add_special_tokens=False).input_ids)

    def layers(self, rows: Sequence[Sequence[int]]) -> Sequence[Floats]:
        padded = nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], True, -1)
        padded = padded.to(self._arithmetic.device)
        present = padded >= 0
        tokens = torch.where(present, padded, self._tokenizer.pad_token_id)
        with torch.no_grad(), self._arithmetic.autocast():
            found = self._network(tokens, attention_mask=present.long(), output_hidden_states=True)
        return [each.float().cpu().numpy() for each in found.hidden_states]


def _quantise(module: nn.Module) -> None:
    for name, child in module.named_children():
        if isinstance(child, nn.Linear):
            setattr(module, name, Int8Linear(child.weight, child.bias))
        else:
            _quantise(child)
