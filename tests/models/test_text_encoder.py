import subprocess
import sys
from contextlib import closing
from unittest.mock import Mock

import pytest
import torch

from benchmarks.random_models import SHALLOW, letter_tokenizer, save
from citynav_bt.models import ModelOptions, load_profile, open_models
from citynav_bt.models.arithmetic import Arithmetic, precision_on
from citynav_bt.models.phrases import USUAL_ENCODER, PhraseEncoder
from citynav_bt.models.reader.encoder import Encoder
from citynav_bt.models.text_encoder import DirectEncoder, LibraryEncoder, open_text_encoder

READERS_ENCODER = "sentence-transformers/all-mpnet-base-v2"
TEXTS = ["Fly to the CAFÉ's 3rd door, then 東京 \N{ROCKET}.", "", "a\u200b\tb", "go north " * 80]


@pytest.mark.models
@pytest.mark.parametrize("name", [READERS_ENCODER, USUAL_ENCODER])
def test_the_direct_encoder_gives_what_transformers_gives(name):
    theirs, ours = LibraryEncoder(name, "cpu", 2), DirectEncoder(name, "cpu", 2)
    assert (ours.ends, ours.unknown, ours.size) == (theirs.ends, theirs.unknown, theirs.size)
    assert ours.tokens_of(TEXTS) == theirs.tokens_of(TEXTS)
    rows = [[ours.ends[0], *tokens, ours.ends[1]] for tokens in ours.tokens_of(TEXTS)]
    with torch.no_grad():
        found, expected = (torch.stack(list(each.layers(rows))) for each in (ours, theirs))
    for number, row in enumerate(rows):
        assert (found - expected)[:, number, : len(row)].abs().max() < 1e-4


@pytest.mark.models
@pytest.mark.skipif(precision_on("cpu", "int8") != "int8", reason="the kernels are for x86")
def test_in_int8_the_readers_encoder_gives_nearly_the_same():
    sentences = [["fly", "past", "the", "second", "red", "barn"], ["land", "there"]]
    found, expected = (
        torch.cat([each.vectors.float() for each in Encoder(READERS_ENCODER, it).encode(sentences)])
        for it in (Arithmetic("cpu", "int8"), Arithmetic())
    )
    assert not torch.equal(found, expected)
    assert torch.cosine_similarity(found, expected, dim=2).min() > 0.95


def test_another_kind_of_encoder_is_left_to_transformers(tmp_path):
    from transformers import RobertaConfig, RobertaModel

    save(tmp_path, RobertaModel(RobertaConfig(**SHALLOW)), letter_tokenizer())
    layers = open_text_encoder(str(tmp_path), depth=1).layers([[101, 200, 102]])
    assert [each.shape for each in layers] == [(1, 3, 32)] * 2


@pytest.mark.models
def test_a_sentence_is_read_without_importing_transformers():
    open_text_encoder(READERS_ENCODER, depth=1)  # fetches it
    script = (
        "import sys; from citynav_bt.models import load_profile, open_models\n"
        "assert open_models(load_profile()).reader.mark('fly to the barn')\n"
        "sys.exit('transformers' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300)


@pytest.mark.parametrize(("cache", "encodings"), [(True, 1), (False, 2)])
def test_a_flight_keeps_the_sense_of_phrases_in_its_call_cache(monkeypatch, cache, encodings):
    encode = Mock(return_value=torch.eye(2).numpy())
    monkeypatch.setattr(PhraseEncoder, "_encode", encode)
    for _ in range(2):
        with closing(open_models(load_profile(), options=ModelOptions(cache=cache))) as models:
            models.begin_episode(0, print)
            assert PhraseEncoder("m")(["park", "lake"]).tolist() == [[0, 1], [1, 0]]
    assert encode.call_count == encodings
