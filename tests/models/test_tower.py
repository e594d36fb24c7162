import numpy as np
import pytest
import torch
from transformers import CLIPVisionConfig, CLIPVisionModel, SiglipVisionConfig, SiglipVisionModel

from benchmarks import random_models
from benchmarks.gpu import difference, models_on, picture, plainly
from citynav_bt.models import load_profile
from citynav_bt.models.arithmetic import precision_on
from citynav_bt.models.vision.merging import Groups, merged
from citynav_bt.models.vision.tower import Tower
from tests.models.pretend_gpu import pretend_gpu

SIZES = random_models.NARROW | {"num_hidden_layers": 4}


@pytest.fixture(autouse=True)
def seeded_with_no_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


@pytest.fixture(params=["clip", "siglip"])
def encoder(request):
    if request.param == "clip":
        return CLIPVisionModel(CLIPVisionConfig(**SIZES)).encoder
    return SiglipVisionModel(SiglipVisionConfig(**SIZES)).encoder


@pytest.mark.parametrize(("precision", "most_off"), [("float32", 1e-5), ("int8", 0.03)])
def test_the_tower_gives_what_the_stock_layers_give(encoder, precision, most_off):
    tokens = torch.randn(2, 17, 32)
    found = Tower(encoder.layers, precision_on("cpu", precision))(tokens)
    assert difference(found.numpy(), encoder(tokens).last_hidden_state.numpy()) < most_off


def test_a_thin_layer_is_one_whose_perceptron_adds_nothing(encoder):
    tokens = torch.randn(1, 17, 32)
    found = Tower(encoder.layers, "float32")(tokens, thin=2)
    for layer in encoder.layers[2:]:
        layer.mlp.fc2.weight.zero_()
        layer.mlp.fc2.bias.zero_()
    assert torch.allclose(found, encoder(tokens).last_hidden_state, atol=1e-5)


def test_merging_tokens_that_are_the_same_loses_nothing(encoder):
    tokens = torch.randn(2, 4, 32).repeat_interleave(torch.tensor([1, 20, 12, 7]), dim=1)
    tower, counts = Tower(encoder.layers, "float32"), []
    encoder.layers[-1].mlp.fc1.register_forward_hook(lambda *it: counts.append(it[2].shape[1]))
    assert torch.allclose(tower(tokens, keep=0.5), encoder(tokens).last_hidden_state, atol=1e-4)
    assert counts == [20, 40]


def test_the_first_token_is_never_merged_however_few_are_to_be_left():
    tokens = torch.ones(1, 9, 4)
    _, groups = merged(tokens, Groups.of_one(tokens), tokens, left=1)
    assert (groups.sizes[0, 0], groups.sizes.sum(), groups.sizes.shape[1]) == (1, 9, 5)


def test_crops_are_merged_on_a_gpu_as_on_the_cpu_and_whole_views_are_not(tmp_path):
    plain = random_models.siglip(tmp_path, small=True)
    merging = plain.replace("160}", "160, keep_of_crop: 0.6}")

    def embedded(device, line):
        with plainly(), pretend_gpu(), models_on(device, tmp_path, line) as models:
            return models.embedder.embed_images([picture(0, 128), picture(0, 256)])

    (crop, view), (plain_crop, plain_view) = embedded("cuda", merging), embedded("cpu", plain)
    assert difference(crop, embedded("cpu", merging)[0]) < 1e-5 < difference(crop, plain_crop)
    assert difference(view, plain_view) < 1e-5
    with pretend_gpu() as gpu, models_on("cuda", tmp_path, merging) as models:
        found = models.embedder.embed_images([picture(number, 128) for number in range(3)])
    assert (3, torch.float16) in gpu.products
    assert difference(found[0], crop) < 0.05


def test_only_a_picture_of_flat_colour_has_thin_layers(tmp_path):
    plain = random_models.owlvit(tmp_path, small=True)
    grainy = np.random.default_rng(0).integers(0, 256, (64, 64, 3), dtype=np.uint8)

    def scores(line):
        with models_on("cpu", tmp_path, line) as models:
            return [models.detector.finder.propose(it, ["a"]).scores for it in (picture(0), grainy)]

    thinned = scores(plain.replace("}", ", thin_of_flat: 1}"))
    assert list(map(np.array_equal, thinned, scores(plain))) == [False, True]


def test_results_stored_before_a_setting_existed_keep_their_key(tmp_path):
    text = "detector: {backend: owlvit, model: m}\nembedder: {backend: transformers, model: m}"
    (tmp_path / "mine.yaml").write_text(text)
    profile = load_profile(tmp_path / "mine.yaml")
    shared = {"backend", "model", "precision"}
    assert profile.detector.identity().keys() == shared | {"size_px", "keep"}
    assert profile.embedder.identity().keys() == shared | {"crop_px"}
