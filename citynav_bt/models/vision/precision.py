"""Runs a transformer encoder in 8-bit integers, on a CPU."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

# AVX2 adds pairs of byte products in 16 bits, which full-range weights would overflow.
_WEIGHT_MAX = 63
_TOKEN_MAX = 127
_TOKEN_ZERO = 128


class Int8Linear(nn.Module):
    """Linear layers side by side, with a scale for each output channel and for each token.

    No scale is shared between tokens, so one with large values does not blur the rest.
    """

    def __init__(self, *layers: nn.Linear) -> None:
        super().__init__()
        weight = torch.cat([layer.weight.detach() for layer in layers])
        scale = _largest_in_rows(weight) / _WEIGHT_MAX
        packed = torch.ops.onednn.qlinear_prepack(weight.div_(scale).round_().to(torch.int8), None)
        self._weight = (packed, scale[:, 0], torch.zeros(len(weight), dtype=torch.long))
        self._bias = torch.cat([layer.bias.detach() for layer in layers])

    def forward(self, tokens: Tensor) -> Tensor:
        scale = _largest_in_rows(tokens) / _TOKEN_MAX
        # By way of signed bytes, as torch converts floats to unsigned ones five times as slowly.
        signed = tokens.mul(1 / scale).round_().to(torch.int8)
        rounded = signed.view(torch.uint8).add_(_TOKEN_ZERO)
        as_plain_floats: tuple[object, ...] = (None, 1.0, 0, torch.float32, "none", [], "")
        product = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, _TOKEN_ZERO, *self._weight, *as_plain_floats
        )
        return torch.addcmul(self._bias, product, scale, out=product)


def _largest_in_rows(matrix: Tensor) -> Tensor:
    largest = torch.maximum(matrix.amax(1, keepdim=True), -matrix.amin(1, keepdim=True))
    return largest.clamp_min(1e-12)


def _quick_gelu(wide: Tensor) -> Tensor:
    return functional.silu(wide.mul_(1.702), inplace=True).mul_(1 / 1.702)


def _tanh_gelu(wide: Tensor) -> Tensor:
    """The same curve by a sigmoid, which costs half as much as tanh."""
    slope = 2 * math.sqrt(2 / math.pi)
    return wide.mul_(wide.square().mul_(0.044715 * slope).add_(slope).mul_(wide).sigmoid_())


_IN_PLACE = {"quick_gelu": _quick_gelu, "gelu_pytorch_tanh": _tanh_gelu}


class Int8Block(nn.Module):
    """An encoder layer of OWL-ViT, CLIP or SigLIP, for one image's tokens."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        attention, mlp = layer.self_attn, layer.mlp
        self._heads = attention.num_heads
        self._norm_in, self._norm_out = layer.layer_norm1, layer.layer_norm2
        self._qkv = Int8Linear(attention.q_proj, attention.k_proj, attention.v_proj)
        self._mix = Int8Linear(attention.out_proj)
        self._widen, self._narrow = Int8Linear(mlp.fc1), Int8Linear(mlp.fc2)
        self._activation = _IN_PLACE.get(mlp.config.hidden_act, mlp.activation_fn)

    def forward(self, batch: Tensor, *_: object, **__: object) -> Tensor:
        (tokens,) = batch
        qkv = self._qkv(self._norm_in(tokens))
        query, key, value = qkv.view(1, len(tokens), 3, self._heads, -1).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value)
        tokens = self._mix(attended[0].transpose(0, 1).flatten(1)).add_(tokens)
        wide = self._activation(self._widen(self._norm_out(tokens)))
        result: Tensor = self._narrow(wide).add_(tokens)
        return result[None]


def quantised(layers: Sequence[Any]) -> nn.ModuleList:
    """Return an encoder's layers in int8."""
    return nn.ModuleList(map(Int8Block, layers))
