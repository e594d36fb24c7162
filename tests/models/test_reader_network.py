import json

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from citynav_bt.errors import InputError
from citynav_bt.models.layers import gelu
from citynav_bt.models.reader.encoder import LAYERS, SHAPES, Encoded
from citynav_bt.models.reader.marks import QUALITIES
from citynav_bt.models.reader.network import ReaderNetwork
from citynav_bt.models.reader.weights import load, to_bytes
from citynav_bt.models.tensor_file import map_tensors
from citynav_bt.training.reader_network import LearningReader

SIZE = 16


@pytest.mark.parametrize(
    ("length", "spans"),
    [(1, [(0, 0, 3)]), (41, [(first, first + first % 2, first % 5) for first in range(0, 40, 3)])],
)
def test_the_network_reads_in_numpy_as_it_was_fitted_in_torch(length, spans):
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    fitted = LearningReader(SIZE).eval().requires_grad_(False)
    for weight in fitted.state_dict().values():  # none stays at a telling 0 or 1
        weight += 0.05 * torch.randn_like(weight)
    vectors = rng.normal(size=(length, len(LAYERS), SIZE)).astype(np.float16)
    sentence = Encoded(vectors, rng.integers(SHAPES, size=length))
    network = ReaderNetwork(fitted.weights())

    words, their_words = network.words(sentence), fitted.words([sentence])
    marks = network.marks(words, spans)
    their_marks, their_swaps = fitted.marks(their_words, [spans])
    pairs = [
        (network.tags(words), fitted.tags(their_words).softmax(-1)),
        (network.swaps(words, marks, spans), their_swaps),
    ]
    for name in QUALITIES:
        pairs += [(network.quality(name, marks), fitted.qualities[name](their_marks).softmax(-1))]
    for found, expected in pairs:
        np.testing.assert_allclose(found, expected[0].numpy(), atol=1e-4, strict=True)


def test_gelu_is_torchs():
    numbers = torch.linspace(-40, 40, 100_002).reshape(2, -1)
    expected = torch.nn.functional.gelu(numbers.double()).numpy()
    np.testing.assert_allclose(gelu(numbers.numpy()), expected, atol=1e-6)


@pytest.mark.parametrize(
    "changes",
    [
        {"swap.3.bias": None},
        {"lower.weight_hh_l0": np.zeros((3, 3))},
        {"tags.weight": np.zeros((5, 384)), "tags.bias": np.zeros(5)},
    ],
)
def test_a_reader_with_a_weight_missing_or_out_of_shape_is_refused(tmp_path, changes):
    weights = LearningReader(SIZE).weights() | changes
    kept = {name: array for name, array in weights.items() if array is not None}
    (tmp_path / "reader").write_bytes(to_bytes([kept], "base", "Random."))
    with pytest.raises(InputError, match="not a whole reader's file"):
        load(tmp_path / "reader")


@pytest.mark.parametrize("kept_bytes", [0, 5, 100, -100])
def test_a_reader_that_was_cut_short_is_refused(tmp_path, kept_bytes):
    content = to_bytes([LearningReader(SIZE).weights()], "base", "Random.")
    (tmp_path / "reader").write_bytes(content[:kept_bytes])
    with pytest.raises(InputError, match="not a whole reader's file"):
        load(tmp_path / "reader")


def test_a_mapped_file_holds_what_its_library_saved(tmp_path):
    arrays = {"wide": np.eye(3, dtype=np.float32), "half": np.arange(5, dtype=np.float16)}
    save_file(arrays, tmp_path / "file", {"by": "us"})
    mapped = map_tensors(tmp_path / "file")
    assert mapped.metadata == {"by": "us"}
    np.testing.assert_equal(mapped.arrays, arrays)


def test_the_arrays_after_a_header_of_any_length_are_aligned(tmp_path):
    entry = {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}
    header = json.dumps({"pair": entry}).encode().ljust(101)
    body = np.array([1, 2], "<f4").tobytes()
    (tmp_path / "file").write_bytes(len(header).to_bytes(8, "little") + header + body)
    pair = map_tensors(tmp_path / "file").arrays["pair"]
    assert pair.flags.aligned
    assert pair.tolist() == [1, 2]
