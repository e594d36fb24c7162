"""Some of torch's layers in numpy, for inference on a CPU.

Importing torch takes ten times as long as reading a sentence does.
"""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

Floats = NDArray[np.float32]

# The tail of the normal distribution, to within 1e-7 (Abramowitz and Stegun, 26.2.17).
_TAIL_SCALE = 0.2316419
_TAIL_POWERS = (1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.319381530)
_AT_ONCE = 16384  # numbers, which keeps the arrays in the processor's cache


class Layers:
    """Runs the layers of a network, by the names that torch saved their weights under."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._weights = weights

    def __getitem__(self, name: str) -> Floats:
        return self._weights[name]

    def linear(self, name: str, inputs: Floats) -> Floats:
        return linear(inputs, self[f"{name}.weight"], self[f"{name}.bias"])

    def norm(self, name: str, inputs: Floats, epsilon: float = 1e-5) -> Floats:
        """`nn.LayerNorm` over the last axis."""
        centred = inputs - inputs.mean(axis=-1, keepdims=True)
        spread = np.sqrt(np.square(centred).mean(axis=-1, keepdims=True) + epsilon)
        return np.asarray(centred / spread * self[f"{name}.weight"] + self[f"{name}.bias"])

    def attention(
        self, name: str, asking: Floats, asked: Floats, heads: int, bias: Floats | float = 0
    ) -> Floats:
        """`nn.MultiheadAttention` from one sequence to another."""
        if f"{name}.in_proj_weight" in self._weights:
            weights = np.split(self[f"{name}.in_proj_weight"], 3)
        else:
            weights = [self[f"{name}.{part}_proj_weight"] for part in "qkv"]
        biases = np.split(self[f"{name}.in_proj_bias"], 3)
        query, key, value = map(linear, (asking, asked, asked), weights, biases)
        return self.linear(f"{name}.out_proj", attend(query, key, value, heads, bias))

    def lstm(self, name: str, inputs: Floats) -> Floats:
        """A bidirectional `nn.LSTM` of one layer, over one sequence."""
        forwards = self._lstm_pass(name, "l0", inputs)
        backwards = self._lstm_pass(name, "l0_reverse", inputs[::-1])[::-1]
        return np.concatenate([forwards, backwards], axis=1)

    def _lstm_pass(self, name: str, way: str, inputs: Floats) -> Floats:
        recurrent = self[f"{name}.weight_hh_{way}"]
        bias = self[f"{name}.bias_ih_{way}"] + self[f"{name}.bias_hh_{way}"]
        hidden = cell = np.zeros(recurrent.shape[1], np.float32)
        outputs = []
        for given in linear(inputs, self[f"{name}.weight_ih_{way}"], bias):
            taken, kept, new, shown = (given + recurrent @ hidden).reshape(4, -1)
            cell = expit(kept) * cell + expit(taken) * np.tanh(new)
            hidden = expit(shown) * np.tanh(cell)
            outputs.append(hidden)
        return np.array(outputs)


def linear(inputs: Floats, weight: Floats, bias: Floats) -> Floats:
    rows = inputs.reshape(-1, inputs.shape[-1])  # one product, not one for each sequence
    return np.asarray(rows @ weight.T + bias).reshape(*inputs.shape[:-1], -1)


def gelu(inputs: Floats) -> Floats:
    """Return each number times its normal probability, which scipy is slow to give."""
    blocks = np.array_split(inputs.ravel(), math.ceil(inputs.size / _AT_ONCE))
    return np.concatenate([_gelu_of(block) for block in blocks]).reshape(inputs.shape)


def _gelu_of(numbers: Floats) -> Floats:
    sizes = np.abs(numbers)
    base = 1 / (1 + _TAIL_SCALE * sizes)
    series = np.zeros_like(base)
    for coefficient in _TAIL_POWERS:
        series += coefficient
        series *= base
    tails = series * np.exp(-np.square(sizes) / 2) / math.sqrt(math.tau)
    return np.asarray(np.maximum(numbers, 0) - sizes * tails)


def attend(query: Floats, key: Floats, value: Floats, heads: int, bias: Floats | float) -> Floats:
    """Return what each query hears. Tokens are (..., token, size); `bias` is by head and pair."""
    asking, keys, values = (_by_head(each, heads) for each in (query, key, value))
    scores = asking @ keys.swapaxes(-1, -2) / math.sqrt(asking.shape[-1]) + bias
    heard = softmax(scores, axis=-1) @ values
    return np.asarray(heard.swapaxes(-2, -3).reshape(query.shape))


def _by_head(tokens: Floats, heads: int) -> Floats:
    return tokens.reshape(*tokens.shape[:-1], heads, -1).swapaxes(-2, -3)
