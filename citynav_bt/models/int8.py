"""Runs linear layers in 8-bit integers, on a CPU."""

import torch
from torch import Tensor, nn

# AVX2 adds pairs of byte products in 16 bits, which full-range weights would overflow.
_WEIGHT_MAX = 63
_TOKEN_MAX = 127
_TOKEN_ZERO = 128


class Int8Linear(nn.Module):
    """A linear layer with a scale for each output channel and for each token.

    No scale is shared between tokens, so one with large values does not blur the rest.
    """

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        scale = _largest_in_rows(weight) / _WEIGHT_MAX
        rounded = weight.div(scale).round_()
        packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)
        # This stands for the tokens' zero. Told of that, oneDNN takes longer over every call.
        offset = -_TOKEN_ZERO * rounded.sum(dim=1) * scale[:, 0]
        self._weight = (packed, scale[:, 0], torch.zeros(len(weight), dtype=torch.long), offset)
        self._bias = bias

    def forward(self, tokens: Tensor) -> Tensor:
        rows = tokens.flatten(0, -2)
        scale = _largest_in_rows(rows) / _TOKEN_MAX
        # By way of signed bytes, as torch converts floats to unsigned ones five times as slowly.
        signed = rows.mul(1 / scale).round_().to(torch.int8)
        rounded = signed.view(torch.uint8).add_(_TOKEN_ZERO)
        as_plain_floats: tuple[object, ...] = (1.0, 0, torch.float32, "none", [], "")
        product = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, 0, *self._weight, *as_plain_floats
        )
        return torch.addcmul(self._bias, product, scale, out=product).view(*tokens.shape[:-1], -1)


def _largest_in_rows(matrix: Tensor) -> Tensor:
    largest = torch.maximum(matrix.amax(1, keepdim=True), -matrix.amin(1, keepdim=True))
    return largest.clamp_min(1e-12)
