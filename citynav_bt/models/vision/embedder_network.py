"""Runs CLIP or SigLIP."""

from collections.abc import Sequence

import torch
from cachetools import LRUCache
from PIL import Image as Pillow
from torch import Tensor
from transformers import AutoModelForZeroShotImageClassification, AutoProcessor

from citynav_bt.geometry import Image
from citynav_bt.models.arithmetic import Arithmetic
from citynav_bt.models.hub import load_pretrained
from citynav_bt.models.vision.boxes import Floats
from citynav_bt.models.vision.settings import EmbedderSettings
from citynav_bt.models.vision.tower import Tower

_TEXTS_KEPT = 4096  # every crop is compared with the same few texts, call cache or none


class EmbedderNetwork:
    def __init__(self, settings: EmbedderSettings) -> None:
        self._recent: LRUCache[str, Floats] = LRUCache(_TEXTS_KEPT)
        self._crop_px = settings.crop_px
        self._keep_of_crop = settings.keep_of_crop
        self._arithmetic = Arithmetic.of(settings.device, settings.precision)
        self._device = self._arithmetic.device
        kind = AutoModelForZeroShotImageClassification
        self._model = load_pretrained(kind, settings.model, dtype=torch.float32).to(self._device)
        self._processor = load_pretrained(AutoProcessor, settings.model)
        if self._arithmetic.precision == "int8" or self._keep_of_crop:
            encoder = self._model.vision_model.encoder
            tower = Tower(encoder.layers, self._arithmetic.precision)
            encoder.layers = torch.nn.ModuleList([tower])

    def encode_images(self, images: Sequence[Image]) -> list[Floats]:
        """Return a unit vector for each."""
        return self._arithmetic.in_batches(images, self._is_crop, self._encode_images)

    def encode_texts(self, texts: Sequence[str]) -> list[Floats]:
        """Return a unit vector for each."""
        vectors = {text: self._recent[text] for text in texts if text in self._recent}
        for batch in self._arithmetic.batches([text for text in texts if text not in vectors]):
            vectors.update(zip(batch, self._encode_texts(batch), strict=True))
        self._recent.update(vectors)
        return [vectors[text] for text in texts]

    def _is_crop(self, image: Image) -> bool:
        return bool(max(image.shape[:2]) < self._model.config.vision_config.image_size)

    @torch.inference_mode()
    def _encode_images(self, images: Sequence[Image], are_crops: bool) -> Floats:
        side_px = self._crop_px if are_crops else None
        merging = {"keep": self._keep_of_crop} if are_crops and self._keep_of_crop else {}
        resizing = {"size": {"height": side_px, "width": side_px}, "do_center_crop": False}
        inputs = self._processor.image_processor(
            list(map(Pillow.fromarray, images)),
            return_tensors="pt",
            **(resizing if side_px else {}),
        )
        with self._arithmetic.autocast():
            features = self._model.get_image_features(
                **inputs.to(self._device), interpolate_pos_encoding=bool(side_px), **merging
            )
        return _units(features.pooler_output)

    @torch.inference_mode()
    def _encode_texts(self, texts: Sequence[str]) -> Floats:
        # SigLIP reads its result at the last position, so the padding matters.
        inputs = self._processor.tokenizer(
            list(texts),
            padding="max_length",
            max_length=self._model.config.text_config.max_position_embeddings,
            truncation=True,
            return_tensors="pt",
        )
        with self._arithmetic.autocast():
            features = self._model.get_text_features(**inputs.to(self._device))
        return _units(features.pooler_output)


def _units(batch: Tensor) -> Floats:
    return torch.nn.functional.normalize(batch.float(), dim=1).cpu().numpy()
