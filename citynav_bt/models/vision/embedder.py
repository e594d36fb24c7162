"""The embedder role: CLIP or SigLIP, with each image and text cached apart."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image as Pillow

from citynav_bt.geometry import Image
from citynav_bt.models.hub import weights_identity
from citynav_bt.models.meter import Meter
from citynav_bt.models.roles import Embeddings
from citynav_bt.models.vision.calls import Calls
from citynav_bt.models.vision.rivals import rival_names, shipped_vectors
from citynav_bt.models.vision.settings import EmbedderSettings

if TYPE_CHECKING:
    from citynav_bt.models.vision.embedder_network import EmbedderNetwork


class ImageTextEmbedder:
    """Puts images and texts in one space. Given nothing, it returns an array of shape (0, 0)."""

    def __init__(self, settings: EmbedderSettings, meter: Meter) -> None:
        self._settings = settings
        self._calls = Calls.of(meter, "embedder", settings)

    @property
    def name(self) -> str:
        """Names the embedding space, which precision does not change."""
        return weights_identity(self._settings.model)

    def embed_images(self, images: Sequence[Image]) -> Embeddings:
        return _matrix(self._calls.each(images, self._encode_images, "image", len(images)))

    def embed_crops(self, crops: Sequence[Image]) -> Embeddings:
        """Embed pictures of one thing each, which need no more than `crop_px` a side."""
        side_px = self._settings.crop_px
        return self.embed_images([_shrunk(crop, side_px) for crop in crops] if side_px else crops)

    def embed_texts(self, texts: Sequence[str]) -> Embeddings:
        lowered = [" ".join(text.lower().split()) for text in texts]
        new = [text for text in lowered if text not in self._shipped]
        encoded = dict(zip(new, self._calls.each(new, self._encode_texts, "text"), strict=True))
        return _matrix([encoded.get(text) or self._shipped[text] for text in lowered])

    @cached_property
    def _shipped(self) -> dict[str, bytes]:
        rows = (row.astype("<f4").tobytes() for row in shipped_vectors().get(self.name, ()))
        return dict(zip(rival_names(), rows, strict=False))

    def _encode_images(self, images: list[Image]) -> list[bytes]:
        return [row.astype("<f4").tobytes() for row in self._network.encode_images(images)]

    def _encode_texts(self, texts: list[str]) -> list[bytes]:
        return [row.astype("<f4").tobytes() for row in self._network.encode_texts(texts)]

    @cached_property
    def _network(self) -> "EmbedderNetwork":
        from citynav_bt.models.vision.embedder_network import EmbedderNetwork

        return EmbedderNetwork(self._settings)


def _shrunk(crop: Image, side_px: int) -> Image:
    if max(crop.shape[:2]) <= side_px:
        return crop
    return np.asarray(Pillow.fromarray(crop).resize((side_px, side_px), Pillow.Resampling.BICUBIC))


def _matrix(rows: Sequence[bytes]) -> Embeddings:
    if not rows:
        return np.zeros((0, 0), dtype=np.float32)
    return np.stack([np.frombuffer(row, "<f4") for row in rows])
