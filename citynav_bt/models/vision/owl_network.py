"""OWL-ViT's two halves, run apart: an image's boxes do not depend on the text."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoTokenizer, OwlViTForObjectDetection
from transformers.image_utils import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

from citynav_bt.geometry import Image
from citynav_bt.models.arithmetic import Arithmetic
from citynav_bt.models.hub import load_pretrained
from citynav_bt.models.vision.boxes import Floats, corners
from citynav_bt.models.vision.settings import OwlSettings
from citynav_bt.models.vision.tower import Tower

Encoding = tuple[Floats, Floats, Floats]  # boxes, vectors and offsets

_LEVELS = 12  # of each colour channel
_RAREST_PIXELS = 12  # of the 61 sampled in a patch
_FLAT_SHARE = 0.65  # of the pixels; in the photographs that were tried, it is under a half
_LATTICE = 5  # patches between those that are always kept


class OwlNetwork:
    def __init__(self, settings: OwlSettings) -> None:
        self._settings = settings
        self._arithmetic = Arithmetic.of(settings.device, settings.precision)
        self._device = self._arithmetic.device
        model = load_pretrained(OwlViTForObjectDetection, settings.model, dtype=torch.float32)
        self._model = model.to(self._device)
        self._tokenizer = load_pretrained(AutoTokenizer, settings.model)
        self._vision = vision = model.owlvit.vision_model
        vision.encoder = Tower(vision.encoder.layers, self._arithmetic.precision)

        self._patch_px: int = vision.config.patch_size
        side = settings.size_px // self._patch_px
        self._box_bias = model.compute_box_bias(side, side).to(self._device)
        learned = vision.embeddings.position_embedding.weight.detach()
        self._summary_token = vision.embeddings.class_embedding.detach() + learned[:1]
        self._positions = _resampled(learned[1:], side)

    @torch.inference_mode()
    def encode_texts(self, texts: Sequence[str]) -> Floats:
        """Return a unit vector for each text."""
        owl, vectors = self._model.owlvit, []
        longest = self._model.config.text_config.max_position_embeddings
        for batch in self._arithmetic.batches(texts):
            tokens = self._tokenizer(
                list(batch), padding=True, truncation=True, max_length=longest, return_tensors="pt"
            )
            with self._arithmetic.autocast():
                pooled = owl.text_model(**tokens.to(self._device)).pooler_output
            vectors.append(owl.text_projection(pooled.float()))
        return functional.normalize(torch.cat(vectors), dim=1).cpu().numpy()

    @torch.inference_mode()
    def encode_images(self, images: Sequence[Image]) -> list[Encoding]:
        """Return each image's boxes. A box's logit is `vector @ query + offset`."""
        return self._arithmetic.in_batches(images, _is_flat, self._encode)

    def _encode(self, images: Sequence[Image], are_flat: bool) -> list[Encoding]:
        share, thin = self._settings.keep, 0
        if are_flat:
            share, thin = self._settings.keep_of_flat or share, self._settings.thin_of_flat or 0
        patches = [self._patches(image) for image in images]
        kept = torch.stack([_worth_encoding(each, share) for each in patches])
        pixels = torch.stack([_normalised(it[own]) for it, own in zip(patches, kept, strict=True)])
        with self._arithmetic.autocast():
            features = self._features(pixels.flatten(2), kept, thin)

        # Half precision would move a box by half a pixel, and the heads are small.
        head, features = self._model.class_head, features.float()
        scale = head.elu(head.logit_scale(features)) + 1
        vectors = functional.normalize(head.dense0(features), dim=-1) * scale
        offsets = (head.logit_shift(features) * scale)[..., 0]
        centred = torch.sigmoid(self._model.box_head(features) + self._box_bias[kept])
        boxes = map(corners, centred.cpu().numpy())
        return list(zip(boxes, vectors.cpu().numpy(), offsets.cpu().numpy(), strict=True))

    def _features(self, pixels: Tensor, kept: Tensor, thin: int) -> Tensor:
        projection = self._vision.embeddings.patch_embedding.weight.flatten(1)
        tokens = pixels @ projection.T + self._positions[kept]
        summaries = self._summary_token.expand(len(tokens), -1, -1)
        tokens = self._vision.pre_layernorm(torch.cat([summaries, tokens], dim=1))
        tokens = self._vision.post_layernorm(self._vision.encoder(tokens, thin=thin))
        features: Tensor = self._model.layer_norm(tokens[:, 1:] * tokens[:, :1])
        return features

    def _patches(self, image: Image) -> Tensor:
        """Return the resized image's bytes as (patch, pixel, colour)."""
        size_px, side = self._settings.size_px, self._settings.size_px // self._patch_px
        planes = torch.from_numpy(image.copy())[None].permute(0, 3, 1, 2)
        # With `antialias` it is Pillow's filter, and four times as quick.
        resized = functional.interpolate(planes, (size_px, size_px), mode="bicubic", antialias=True)
        rows = resized[0].permute(1, 2, 0).reshape(side, self._patch_px, side, -1)
        return rows.swapaxes(1, 2).reshape(side**2, -1, 3).to(self._device)


def _is_flat(image: Image) -> bool:
    """Tell whether most of a picture has no texture, so that few of its patches say anything."""
    steps = np.abs(np.diff(image[::4].astype(np.int16), axis=1))
    red, green, blue = np.moveaxis(steps <= 1, 2, 0)
    return bool(steps.size and (red & green & blue).mean() >= _FLAT_SHARE)


def _normalised(patches: Tensor) -> Tensor:
    """Return patches as the network reads them, in (patch, colour, pixel)."""
    pixels = patches.transpose(1, 2).contiguous() / 255
    mean, deviation = pixels.new_tensor([OPENAI_CLIP_MEAN, OPENAI_CLIP_STD])[..., None]
    return pixels.sub(mean).div(deviation)


def _worth_encoding(patches: Tensor, share: float) -> Tensor:
    """Return a sparse lattice of patches, and those whose colours are rarest in the image.

    What is left out repeats what is kept: most of the sky, the roads and the rows of windows.
    """
    levels = ((_normalised(patches[:, ::17]).clamp(-2, 1.999) + 2) * (_LEVELS / 4)).long()
    colours = (levels[:, 0] * _LEVELS + levels[:, 1]) * _LEVELS + levels[:, 2]
    counts = torch.bincount(colours.flatten())[colours].float()
    commonness = counts.log().topk(_RAREST_PIXELS, largest=False).values.mean(dim=1)
    side = round(len(patches) ** 0.5)
    commonness.view(side, side)[_LATTICE // 2 :: _LATTICE, _LATTICE // 2 :: _LATTICE] = -1
    return commonness.argsort(stable=True)[: round(share * len(patches))].sort().values


def _resampled(positions: Tensor, side: int) -> Tensor:
    """Return a square grid's position embeddings for a grid of another size."""
    grid = torch.unflatten(positions.T, 1, (round(len(positions) ** 0.5), -1))[None]
    return functional.interpolate(grid, (side, side), mode="bicubic")[0].flatten(1).T
