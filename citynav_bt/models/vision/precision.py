"""Runs a network's matrix products in fewer bits, on CPUs that have instructions for that."""

from typing import Literal

import torch
from torch import Tensor, nn

Precision = Literal["float32", "int8"]

_INT8_MAX = 127


def pick_device(device: str) -> torch.device:
    """Return the device named, or for `auto`, CUDA where it is present."""
    if device == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    return torch.device(device)


def int8_is_fast(device: torch.device) -> bool:
    """Without AVX-512 VNNI, torch multiplies int8 in a plain loop, far slower than float32."""
    return device.type == "cpu" and bool(torch.cpu._is_vnni_supported())


class Int8Linear(nn.Module):
    """A linear layer with a scale for each output channel and for each token.

    No scale is shared between tokens, so a result never depends on the rest of the batch.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight, scale = _quantise_rows(linear.weight.detach())
        self._weight = weight.T
        self._scale = scale.T
        self._bias = linear.bias.detach().clone()

    def forward(self, tokens: Tensor) -> Tensor:
        rows, row_scale = _quantise_rows(tokens.flatten(end_dim=-2))
        product = torch._int_mm(rows, self._weight).float().mul_(row_scale)
        torch.addcmul(self._bias, product, self._scale, out=product)
        return product.unflatten(0, tokens.shape[:-1])


def _quantise_rows(matrix: Tensor) -> tuple[Tensor, Tensor]:
    largest = torch.maximum(matrix.amax(1, keepdim=True), -matrix.amin(1, keepdim=True))
    scale = largest.clamp_min(1e-12) / _INT8_MAX
    return (matrix * scale.reciprocal()).round_().to(torch.int8), scale


def quantise(network: nn.Module) -> None:
    """Replace every linear layer of a network with an int8 one."""
    for name, child in network.named_children():
        if isinstance(child, nn.Linear):
            setattr(network, name, Int8Linear(child))
        else:
            quantise(child)
