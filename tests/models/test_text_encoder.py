import subprocess
import sys
from contextlib import closing
from unittest.mock import Mock

import numpy as np
import pytest
import torch

from benchmarks.random_models import SHALLOW, letter_tokenizer, save
from citynav_bt.models import ModelOptions, load_profile, open_models
from citynav_bt.models.arithmetic import Arithmetic, precision_on
from citynav_bt.models.library_encoder import LibraryEncoder
from citynav_bt.models.phrases import USUAL_ENCODER, PhraseEncoder
from citynav_bt.models.reader.encoder import Encoder
from citynav_bt.models.text_encoder import DirectEncoder, open_text_encoder

READERS_ENCODER = "sentence-transformers/all-mpnet-base-v2"
TEXTS = ["Fly to the CAFÉ's 3rd door, then 東京 \N{ROCKET}.", "", "a\u200b\tb", "go north " * 80]


@pytest.mark.models
@pytest.mark.parametrize("name", [READERS_ENCODER, USUAL_ENCODER])
def test_the_direct_encoder_gives_what_transformers_gives(name):
    theirs, ours = LibraryEncoder(name, 2, Arithmetic()), DirectEncoder(name, 2)
    assert (ours.ends, ours.unknown, ours.size) == (theirs.ends, theirs.unknown, theirs.size)
    assert ours.tokens_of(TEXTS) == theirs.tokens_of(TEXTS)
    rows = [[ours.ends[0], *tokens, ours.ends[1]] for tokens in ours.tokens_of(TEXTS)]
    found, expected = (np.stack(each.layers(rows)) for each in (ours, theirs))
    assert found.dtype == np.float32
    for number, row in enumerate(rows):
        assert np.abs(found - expected)[:, number, : len(row)].max() < 1e-4


@pytest.mark.models
@pytest.mark.skipif(precision_on("cpu", "int8") != "int8", reason="the kernels are for x86")
def test_in_int8_the_readers_encoder_gives_nearly_the_same():
    sentences = [["fly", "past", "the", "second", "red", "barn"], ["land", "there"]]

    def vectors(arithmetic):
        encoded = Encoder(READERS_ENCODER, arithmetic).encode(sentences)
        return torch.cat([torch.from_numpy(each.vectors).float() for each in encoded])

    found, expected = vectors(Arithmetic("cpu", "int8")), vectors(Arithmetic())
    assert not torch.equal(found, expected)
    assert torch.cosine_similarity(found, expected, dim=2).min() > 0.95


def test_another_kind_of_encoder_is_left_to_transformers(tmp_path):
    from transformers import RobertaConfig, RobertaModel

    save(tmp_path, RobertaModel(RobertaConfig(**SHALLOW)), letter_tokenizer())
    layers = open_text_encoder(str(tmp_path), depth=1).layers([[101, 200, 102]])
    assert [each.shape for each in layers] == [(1, 3, 32)] * 2


@pytest.mark.models
def test_a_sentence_is_read_without_importing_torch_or_transformers():
    for name in (READERS_ENCODER, USUAL_ENCODER):
        open_text_encoder(name, depth=1)  # fetches it
    script = (
        "import sys; from citynav_bt.models import ModelOptions, load_profile, open_models\n"
        "from citynav_bt.models.phrases import USUAL_ENCODER, PhraseEncoder\n"
        "PhraseEncoder(USUAL_ENCODER)(['barn'])\n"
        "models = open_models(load_profile(), options=ModelOptions(cache=False))\n"
        "assert models.reader.mark('fly to the barn')\n"
        "sys.exit(bool({'torch', 'transformers'} & sys.modules.keys()))"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300)


@pytest.mark.models
def test_a_phrase_has_the_same_sense_among_many_as_alone():
    phrases = [f"{'very ' * (number % 7)}old barn {number}" for number in range(40)]
    together = PhraseEncoder(USUAL_ENCODER)(phrases)
    alone = PhraseEncoder(USUAL_ENCODER)
    for number in (0, 6, 39):
        assert together[number] == pytest.approx(alone([phrases[number]])[0], abs=0.0011)


@pytest.mark.parametrize(("cache", "encodings"), [(True, 1), (False, 2)])
def test_a_flight_keeps_the_sense_of_phrases_in_its_call_cache(monkeypatch, cache, encodings):
    encode = Mock(return_value=torch.eye(2).numpy())
    monkeypatch.setattr(PhraseEncoder, "_encode", encode)
    for _ in range(2):
        with closing(open_models(load_profile(), options=ModelOptions(cache=cache))) as models:
            models.begin_episode(0, print)
            assert PhraseEncoder("m")(["park", "lake"]).tolist() == [[0, 1], [1, 0]]
    assert encode.call_count == encodings
