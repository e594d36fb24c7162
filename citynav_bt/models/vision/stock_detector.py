"""Any zero-shot detector, as transformers runs it: Grounding DINO, OWL-ViT or OWLv2."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image as Pillow
from transformers import AutoModelForZeroShotObjectDetection, AutoProcessor

from citynav_bt.geometry import Image
from citynav_bt.models.arithmetic import Arithmetic
from citynav_bt.models.hub import load_pretrained
from citynav_bt.models.vision.boxes import Proposals, corners
from citynav_bt.models.vision.dino_text import ground_in_groups
from citynav_bt.models.vision.settings import TransformersSettings


class StockDetector:
    def __init__(self, settings: TransformersSettings) -> None:
        self._arithmetic = Arithmetic.of(settings.device, settings.precision)
        self._device = self._arithmetic.device
        kind = AutoModelForZeroShotObjectDetection
        self._model = load_pretrained(kind, settings.model, dtype=torch.float32).to(self._device)
        self._processor = load_pretrained(AutoProcessor, settings.model)

    @torch.inference_mode()
    def propose(self, image: Image, phrases: Sequence[str]) -> Proposals:
        """Return every box in an image, scored for each phrase."""
        picture = Pillow.fromarray(image)
        if "dino" not in self._model.config.model_type:
            return self._ask_owl(picture, phrases)

        def ask_dino(caption: str) -> tuple[torch.Tensor, torch.Tensor]:
            inputs = self._processor(images=picture, text=caption, return_tensors="pt")
            outputs = self._run(inputs)
            return outputs.pred_boxes[0], outputs.logits[0]

        return ground_in_groups(phrases, self._processor.tokenizer, ask_dino)

    def _ask_owl(self, picture: Pillow.Image, phrases: Sequence[str]) -> Proposals:
        longest = self._model.config.text_config.max_position_embeddings
        inputs = self._processor(
            images=picture,
            text=[list(phrases)],
            truncation=True,
            max_length=longest,
            return_tensors="pt",
        )
        outputs = self._run(inputs)
        centred = outputs.pred_boxes[0].float().cpu().numpy()
        if self._model.config.model_type == "owlv2":  # it pads the image to a square
            centred = centred * np.tile(max(picture.size) / np.array(picture.size, np.float32), 2)
        return Proposals(corners(centred), outputs.logits[0].float().sigmoid().T.cpu().numpy())

    def _run(self, inputs: Any) -> Any:
        with self._arithmetic.autocast():
            return self._model(**inputs.to(self._device))
