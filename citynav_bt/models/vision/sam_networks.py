"""SAM, through transformers and through the `segment-anything` package."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image as Pillow

from citynav_bt.errors import InputError
from citynav_bt.geometry import Image
from citynav_bt.models.arithmetic import Arithmetic
from citynav_bt.models.hub import load_pretrained, read_checkpoint
from citynav_bt.models.roles import Box, Mask
from citynav_bt.models.vision.settings import SegmentAnythingSettings, TransformersSettings

_KIND_BY_WIDTH = {768: "vit_b", 1024: "vit_l", 1280: "vit_h"}


class TransformersSam:
    def __init__(self, settings: TransformersSettings) -> None:
        from transformers import SamModel, SamProcessor

        self._arithmetic = Arithmetic.of(settings.device, settings.precision)
        self._device = self._arithmetic.device
        model = load_pretrained(SamModel, settings.model, dtype=torch.float32)
        self._model = model.to(self._device)
        self._processor = load_pretrained(SamProcessor, settings.model)

    @torch.inference_mode()
    def masks(self, image: Image, boxes: Sequence[Box]) -> list[Mask]:
        inputs = self._processor(
            Pillow.fromarray(image), input_boxes=[list(map(list, boxes))], return_tensors="pt"
        )
        with self._arithmetic.autocast():
            outputs = self._model(
                pixel_values=inputs["pixel_values"].to(self._device),
                input_boxes=inputs["input_boxes"].float().to(self._device),
                multimask_output=False,
            )
        (masks,) = self._processor.image_processor.post_process_masks(
            outputs.pred_masks.float().cpu(),
            inputs["original_sizes"],
            inputs["reshaped_input_sizes"],
        )
        return list(masks[:, 0].numpy())


class UpstreamSam:
    def __init__(self, settings: SegmentAnythingSettings) -> None:
        from segment_anything import SamPredictor, sam_model_registry

        weights = read_checkpoint(settings.checkpoint)
        try:
            width = weights["image_encoder.pos_embed"].shape[-1]
            model = sam_model_registry[_KIND_BY_WIDTH[width]]()
            model.load_state_dict(weights)
        except (KeyError, RuntimeError):
            raise InputError(
                f"{settings.checkpoint} is not a checkpoint of SAM. Check the profile's segmenter."
            ) from None
        self._arithmetic = Arithmetic.of(settings.device, settings.precision)
        self._predictor = SamPredictor(model.to(self._arithmetic.device))

    def masks(self, image: Image, boxes: Sequence[Box]) -> list[Mask]:
        scaled = self._predictor.transform.apply_boxes(np.array(boxes), image.shape[:2])
        masks: list[Mask] = []
        with self._arithmetic.autocast():
            self._predictor.set_image(image)
            for batch in self._arithmetic.batches(scaled.tolist()):
                prompts = torch.tensor(batch, device=self._arithmetic.device)
                found = self._predictor.predict_torch(None, None, prompts, multimask_output=False)
                masks += list(found[0][:, 0].cpu().numpy())
        return masks
