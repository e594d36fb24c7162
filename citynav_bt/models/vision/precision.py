"""Runs a transformer encoder in fewer bits, on CPUs that have instructions for that."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_INT8_MAX = 127


def runs_in_int8(precision: str, device: str) -> bool:
    """Without AVX-512 VNNI, torch multiplies int8 in a plain loop, far slower than float32."""
    return precision == "int8" and device == "cpu" and bool(torch.cpu._is_vnni_supported())


class Int8Linear(nn.Module):
    """Linear layers side by side, with a scale for each output channel and for each token.

    No scale is shared between tokens, so a result never depends on the rest of the input.
    """

    def __init__(self, *layers: nn.Linear) -> None:
        super().__init__()
        weight, scale = _quantise_rows(torch.cat([layer.weight.detach() for layer in layers]))
        self._weight = weight.T
        self._scale = scale.T
        self._bias = torch.cat([layer.bias.detach() for layer in layers])

    def forward(self, tokens: Tensor) -> Tensor:
        rows, row_scale = _quantise_rows(tokens)
        product = torch._int_mm(rows, self._weight).float().mul_(row_scale)
        return torch.addcmul(self._bias, product, self._scale, out=product)


def _quantise_rows(matrix: Tensor) -> tuple[Tensor, Tensor]:
    largest = torch.maximum(matrix.amax(1, keepdim=True), -matrix.amin(1, keepdim=True))
    scale = largest.clamp_min(1e-12) / _INT8_MAX
    return (matrix * scale.reciprocal()).round_().to(torch.int8), scale


class Int8Block(nn.Module):
    """An encoder layer of OWL-ViT, CLIP or SigLIP, for one image's tokens."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        attention, mlp = layer.self_attn, layer.mlp
        self._heads = attention.num_heads
        self._norm_in, self._norm_out = layer.layer_norm1, layer.layer_norm2
        self._qkv = Int8Linear(attention.q_proj, attention.k_proj, attention.v_proj)
        self._mix = Int8Linear(attention.out_proj)
        self._mlp = nn.Sequential(Int8Linear(mlp.fc1), mlp.activation_fn, Int8Linear(mlp.fc2))
        has_bfloat16 = torch.cpu._is_avx512_bf16_supported()
        self._attend_in = torch.bfloat16 if has_bfloat16 else torch.float32

    def forward(self, batch: Tensor, *unused: object, **also_unused: object) -> Tensor:
        (tokens,) = batch
        qkv = self._qkv(self._norm_in(tokens)).to(self._attend_in)
        query, key, value = qkv.view(1, len(tokens), 3, self._heads, -1).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value)
        tokens = tokens + self._mix(attended[0].transpose(0, 1).flatten(1).float())
        return tokens.add_(self._mlp(self._norm_out(tokens)))[None]


def quantised(layers: Sequence[Any]) -> nn.ModuleList:
    """Return an encoder's layers in int8."""
    return nn.ModuleList(map(Int8Block, layers))
