"""An official GroundingDINO checkpoint, through the `groundingdino-py` package."""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout
from importlib import import_module
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor, nn
from torch.nn import functional

from citynav_bt.errors import InputError
from citynav_bt.geometry import Image
from citynav_bt.models.arithmetic import Arithmetic
from citynav_bt.models.hub import load_pretrained, read_checkpoint
from citynav_bt.models.vision.boxes import Proposals
from citynav_bt.models.vision.dino_text import ground_in_groups
from citynav_bt.models.vision.settings import GroundingDinoSettings

_CONFIG_BY_WIDTH = {96: "GroundingDINO_SwinT_OGC", 128: "GroundingDINO_SwinB_cfg"}
_SHORT_SIDE_PX, _LONGEST_SIDE_PX = 800, 1333
_IMAGENET = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))  # mean and deviation


class _Bert(nn.Module):
    """Replaces the package's wrapper, which calls what transformers 5 has removed."""

    def __init__(self, bert_model: Any) -> None:
        super().__init__()
        self.config = bert_model.config
        self.embeddings = bert_model.embeddings
        self.encoder = bert_model.encoder
        self.pooler = bert_model.pooler

    def forward(self, attention_mask: Tensor, **tokens: Tensor) -> dict[str, Tensor]:
        embedded = self.embeddings(**tokens)
        hidden = torch.where(attention_mask[:, None].bool(), 0.0, torch.finfo(embedded.dtype).min)
        return {"last_hidden_state": self.encoder(embedded, attention_mask=hidden)[0]}


def build_network(config_name: str, text_encoder: str) -> Any:
    """Return the package's model, with no weights: a checkpoint holds its BERT's too."""
    from transformers import AutoConfig, AutoTokenizer, BertModel

    module = import_module("groundingdino.models.GroundingDINO.groundingdino")
    config = vars(import_module(f"groundingdino.config.{config_name}"))
    text_parts = SimpleNamespace(
        get_tokenlizer=lambda _: load_pretrained(AutoTokenizer, text_encoder),
        get_pretrained_language_model=lambda _: BertModel(
            load_pretrained(AutoConfig, text_encoder)
        ),
    )
    arguments = config | {"use_checkpoint": False, "use_transformer_ckpt": False}
    with (
        patch.multiple(module, BertModelWarper=_Bert, get_tokenlizer=text_parts),
        redirect_stdout(io.StringIO()),
    ):
        return module.build_groundingdino(SimpleNamespace(**arguments))


class UpstreamDino:
    def __init__(self, settings: GroundingDinoSettings) -> None:
        saved = read_checkpoint(settings.checkpoint)
        weights = {name.removeprefix("module."): tensor for name, tensor in saved.items()}
        fault = InputError(
            f"{settings.checkpoint} is not a checkpoint of GroundingDINO with the text encoder "
            f"{settings.text_encoder}. Check the profile's detector."
        )
        try:
            config_name = _CONFIG_BY_WIDTH[len(weights["backbone.0.patch_embed.proj.bias"])]
            model = build_network(config_name, settings.text_encoder)
            # The official files hold a few tensors that only training uses.
            if model.load_state_dict(weights, strict=False).missing_keys:
                raise fault
        except (KeyError, RuntimeError):
            raise fault from None
        self._arithmetic = Arithmetic.of(settings.device, settings.precision)
        self._device = self._arithmetic.device
        self._model = model.eval().to(self._device)

    @torch.inference_mode()
    def propose(self, image: Image, phrases: Sequence[str]) -> Proposals:
        """Return every box in an image, scored for each phrase."""
        pixels = torch.tensor(image.copy(), device=self._device).permute(2, 0, 1)[None] / 255
        sides = image.shape[:2]
        scale = min(_SHORT_SIDE_PX / min(sides), _LONGEST_SIDE_PX / max(sides))
        size = [round(side * scale) for side in sides]
        pixels = functional.interpolate(pixels, size, mode="bilinear", antialias=True)
        mean, deviation = pixels.new_tensor(_IMAGENET)[..., None, None]

        def ask(caption: str) -> tuple[Tensor, Tensor]:
            with self._arithmetic.autocast():
                outputs = self._model((pixels - mean) / deviation, captions=[caption])
            return outputs["pred_boxes"][0], outputs["pred_logits"][0]

        return ground_in_groups(phrases, self._model.tokenizer, ask)
