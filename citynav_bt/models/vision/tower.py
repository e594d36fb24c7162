"""The layers of OWL-ViT's, CLIP's or SigLIP's image encoder, with the short cuts of a profile."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from citynav_bt.models.int8 import Int8Linear
from citynav_bt.models.vision.merging import Groups, merged

_UNMERGED = 0.25  # of the layers. Merging in these first ones loses far more than it does later


class Tower(nn.Module):
    """Does what an encoder's layers do one after another."""

    def __init__(self, layers: Sequence[Any], precision: str) -> None:
        super().__init__()
        self._attentions = nn.ModuleList(_Attention(each, precision) for each in layers)
        self._perceptrons = nn.ModuleList(_Perceptron(each, precision) for each in layers)

    def forward(
        self, tokens: Tensor, *_: object, keep: float = 1, thin: int = 0, **__: object
    ) -> Tensor:
        """Return a token for each one given.

        Like ones merge, down to a share of `keep`. The last `thin` layers only attend.
        """
        groups = None
        for number, left in enumerate(self._tokens_left(tokens.shape[1], keep)):
            heard, keys = self._attentions[number](tokens, groups and groups.attention_bias)
            tokens = tokens + heard
            if left < tokens.shape[1]:
                tokens, groups = merged(tokens, groups or Groups.of_one(tokens), keys, left)
            if number < len(self._perceptrons) - thin:
                tokens = tokens + self._perceptrons[number](tokens)
        return groups.spread(tokens) if groups else tokens

    def _tokens_left(self, count: int, keep: float) -> list[int]:
        """Return how many each layer leaves. Merging in the last would save too little."""
        depth = len(self._attentions)
        first = int(_UNMERGED * depth)
        steps = max(depth - 1 - first, 1)
        done = (min(max(number + 1 - first, 0) / steps, 1) for number in range(depth))
        return [round(count * (1 - (1 - keep) * each)) for each in done]


class _Attention(nn.Module):
    def __init__(self, layer: Any, precision: str) -> None:
        super().__init__()
        own = layer.self_attn
        self._heads, self._norm = own.num_heads, layer.layer_norm1
        self._qkv = _side_by_side([own.q_proj, own.k_proj, own.v_proj], precision)
        self._mix = _side_by_side([own.out_proj], precision)

    def forward(self, tokens: Tensor, bias: Tensor | None) -> tuple[Tensor, Tensor]:
        """Return what each token hears, and its key."""
        qkv = self._qkv(self._norm(tokens)).view(*tokens.shape[:2], 3, self._heads, -1)
        query, key, value = qkv.permute(2, 0, 3, 1, 4)
        heard = functional.scaled_dot_product_attention(query, key, value, bias)
        return self._mix(heard.transpose(1, 2).flatten(2)), qkv[:, :, 1].flatten(2)


class _Perceptron(nn.Sequential):
    def __init__(self, layer: Any, precision: str) -> None:
        mlp = layer.mlp
        quick = _IN_PLACE.get(mlp.config.hidden_act)
        super().__init__(
            layer.layer_norm2,
            _side_by_side([mlp.fc1], precision),
            quick() if quick else mlp.activation_fn,
            _side_by_side([mlp.fc2], precision),
        )


def _side_by_side(layers: Sequence[nn.Linear], precision: str) -> nn.Module:
    """Return one layer that gives the outputs of several."""
    if precision != "int8":
        return _Joined(layers)
    weight = torch.cat([layer.weight.detach() for layer in layers])
    return Int8Linear(weight, torch.cat([layer.bias.detach() for layer in layers]))


class _Joined(nn.ModuleList):
    def forward(self, tokens: Tensor) -> Tensor:
        return torch.cat([layer(tokens) for layer in self], dim=-1)


class _QuickGelu(nn.Module):
    def forward(self, wide: Tensor) -> Tensor:
        return functional.silu(wide.mul_(1.702), inplace=True).mul_(1 / 1.702)


class _TanhGelu(nn.Module):
    """The same curve by a sigmoid, which costs half as much as tanh."""

    def forward(self, wide: Tensor) -> Tensor:
        slope = 2 * math.sqrt(2 / math.pi)
        return wide.mul_(wide.square().mul_(0.044715 * slope).add_(slope).mul_(wide).sigmoid_())


_IN_PLACE: dict[str, type[nn.Module]] = {"quick_gelu": _QuickGelu, "gelu_pytorch_tanh": _TanhGelu}
