"""SAM, through transformers and through the `segment-anything` package."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image as Pillow

from citynav_bt.errors import InputError
from citynav_bt.geometry import Image
from citynav_bt.models.hub import load_pretrained, pick_device, read_checkpoint
from citynav_bt.models.roles import Box, Mask
from citynav_bt.models.vision.settings import SegmentAnythingSettings, TransformersSettings

_KIND_BY_WIDTH = {768: "vit_b", 1024: "vit_l", 1280: "vit_h"}


class TransformersSam:
    def __init__(self, settings: TransformersSettings) -> None:
        from transformers import SamModel, SamProcessor

        self._device = pick_device(settings.device)
        model = load_pretrained(SamModel, settings.model, dtype=torch.float32)
        self._model = model.to(self._device)
        self._processor = load_pretrained(SamProcessor, settings.model)

    @torch.inference_mode()
    def masks(self, image: Image, boxes: Sequence[Box]) -> list[Mask]:
        inputs = self._processor(
            Pillow.fromarray(image), input_boxes=[list(map(list, boxes))], return_tensors="pt"
        )
        outputs = self._model(
            pixel_values=inputs["pixel_values"].to(self._device),
            input_boxes=inputs["input_boxes"].float().to(self._device),
            multimask_output=False,
        )
        (masks,) = self._processor.image_processor.post_process_masks(
            outputs.pred_masks.cpu(), inputs["original_sizes"], inputs["reshaped_input_sizes"]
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
        self._predictor = SamPredictor(model.to(pick_device(settings.device)))

    def masks(self, image: Image, boxes: Sequence[Box]) -> list[Mask]:
        self._predictor.set_image(image)
        return [
            self._predictor.predict(box=np.array(box), multimask_output=False)[0][0]
            for box in boxes
        ]
