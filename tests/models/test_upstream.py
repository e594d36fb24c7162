"""These run in the environment that `.ci/upstream-env` makes."""

import math
import re

import numpy as np
import pytest

from citynav_bt.geometry import Pose, View
from citynav_bt.models import load_profile, open_models

pytest.importorskip("segment_anything", reason="the upstream extra has an environment of its own")
pytestmark = pytest.mark.models

SAM = "facebook/sam-vit-base"
# From transformers' names for SAM's weights to those of the official checkpoint.
SAM_NAMES = [
    (r"^vision_encoder", "image_encoder"),
    (r"image_encoder\.layers", "image_encoder.blocks"),
    (r"patch_embed\.projection", "patch_embed.proj"),
    (r"neck\.conv1", "neck.0"),
    (r"neck\.layer_norm1", "neck.1"),
    (r"neck\.conv2", "neck.2"),
    (r"neck\.layer_norm2", "neck.3"),
    (r"mask_embed\.conv1", "mask_downscaling.0"),
    (r"mask_embed\.layer_norm1", "mask_downscaling.1"),
    (r"mask_embed\.conv2", "mask_downscaling.3"),
    (r"mask_embed\.layer_norm2", "mask_downscaling.4"),
    (r"mask_embed\.conv3", "mask_downscaling.6"),
    (r"upscale_conv1", "output_upscaling.0"),
    (r"upscale_layer_norm", "output_upscaling.1"),
    (r"upscale_conv2", "output_upscaling.3"),
    (r"layer_norm", "norm"),
    (r"\.point_embed\.", ".point_embeddings."),
    (r"(hypernetworks_mlps\.\d|iou_prediction_head)\.layers\.0", r"\1.layers.1"),
    (r"proj_in", "layers.0"),
    (r"proj_out", "layers.2"),
    (r".*positional_embedding", "prompt_encoder.pe_layer.positional_encoding_gaussian_matrix"),
]


def models_of(folder, text):
    (folder / "mine.yaml").write_text(text)
    return open_models(load_profile(folder / "mine.yaml"))


def disc():
    inside = np.hypot(*(np.indices((120, 160)) - [[[60]], [[90]]])) < 30
    return np.where(inside[..., None], [200, 30, 30], [90, 140, 220]).astype(np.uint8), inside


def test_the_sam_package_gives_the_masks_of_transformers(tmp_path):
    import torch
    from transformers import SamModel

    weights = {}
    for name, tensor in SamModel.from_pretrained(SAM).state_dict().items():
        for pattern, replacement in SAM_NAMES:
            name = re.sub(pattern, replacement, name)
        weights[name] = tensor
    torch.save(weights, tmp_path / "sam.pth")

    image, truth = disc()
    view = View(image, np.ones(truth.shape, np.float32), Pose(0, 0, 0), math.pi / 2)
    theirs, ours = (
        models_of(tmp_path, f"segmenter: {{{settings}}}").segmenter.segment(
            view, [(55, 25, 125, 95)]
        )[0]
        for settings in (
            "backend: segment-anything, checkpoint: sam.pth",
            f"backend: transformers, model: {SAM}",
        )
    )
    assert (theirs & ours).sum() / (theirs | ours).sum() > 0.98
    assert (theirs & truth).sum() / (theirs | truth).sum() > 0.9


def test_the_groundingdino_package_makes_a_forward_pass(tmp_path):
    """No official checkpoint is at hand, so the weights are random and the BERT is tiny."""
    import torch
    from transformers import BertConfig, BertTokenizer

    from citynav_bt.models.vision.upstream_dino import build_network

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", "?", "red", "ball", "sky"]
    BertTokenizer(vocab={word: n for n, word in enumerate(words)}).save_pretrained(
        tmp_path / "bert"
    )
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertConfig(vocab_size=len(words), **sizes).save_pretrained(tmp_path / "bert")
    torch.manual_seed(0)
    weights = build_network("GroundingDINO_SwinT_OGC", str(tmp_path / "bert")).state_dict()
    torch.save({"model": {f"module.{k}": v for k, v in weights.items()}}, tmp_path / "dino.pth")

    settings = "detector: {backend: groundingdino, checkpoint: dino.pth, text_encoder: ./bert}"
    found = models_of(tmp_path, settings).detector.detect(disc()[0][:40], ["red ball", "sky"])
    assert sorted(each.phrase for each in found) == ["red ball"] * 5 + ["sky"] * 5
    assert all(0 <= each.box[0] < each.box[2] <= 160 and 0 <= each.score <= 1 for each in found)
