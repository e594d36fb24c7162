"""The pretrained encoders that trained policies look and read through. They are never trained."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import torch
from PIL import Image as Picture
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, layer_norm, pixel_unshuffle

from citynav_bt.errors import InputError
from citynav_bt.geometry import Depth, Image
from citynav_bt.models.hub import load_pretrained

GRID = 4  # a frame's features are GRID x GRID cells, row by row
DEPTH_SIZE = 16  # nearnesses in each cell
MOST_TOKENS = 256  # the rest of an instruction is not read

_STAGES = 2  # of the ResNet: edges, colours and textures, at half the cost of all four
_TEXT_LAYERS = 2  # the later ones blur "left" into "right"
_HALF_NEAR_M = 20.0
_IMAGENET_MEAN = torch.tensor([0.485, 0.456, 0.406])[:, None, None]
_IMAGENET_SPREAD = torch.tensor([0.229, 0.224, 0.225])[:, None, None]
_BATCH = 32


class EncoderNames(BaseModel):
    """Which encoders, each a hub name or a folder, and the size that frames are shrunk to."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    image: str = "microsoft/resnet-18"
    text: str = "sentence-transformers/all-MiniLM-L6-v2"
    frame_px: int = Field(default=64, ge=32, le=512)


class Encoders:
    """Each loads at its first use. Features are on the CPU, in half precision, as stored."""

    def __init__(self, names: EncoderNames, device: str) -> None:
        self.names = names
        self.device = device

    def colours(self, images: Sequence[Image]) -> Tensor:
        """Return (frames, cells, channels)."""
        size = (self.names.frame_px, self.names.frame_px)
        small = [Picture.fromarray(each).resize(size, Picture.Resampling.BOX) for each in images]
        pixels = torch.from_numpy(np.array(small)).permute(0, 3, 1, 2) / 255
        network = self._resnet
        with torch.no_grad():
            maps = [
                network(batch.to(self.device)).last_hidden_state
                for batch in torch.split((pixels - _IMAGENET_MEAN) / _IMAGENET_SPREAD, _BATCH)
            ]
        cells = _cells(adaptive_avg_pool2d(torch.cat(maps), GRID))
        return layer_norm(cells, cells.shape[-1:]).half().cpu()

    def words(self, instruction: str) -> Tensor:
        """Return (tokens, channels)."""
        network, tokenizer = self._reader
        tokens = tokenizer(
            instruction, truncation=True, max_length=MOST_TOKENS, return_tensors="pt"
        )
        with torch.no_grad():
            vectors = network(**tokens.to(self.device)).last_hidden_state[0]
        return layer_norm(vectors, vectors.shape[-1:]).half().cpu()

    @cached_property
    def _resnet(self) -> Any:
        from transformers import AutoConfig, AutoModel

        if load_pretrained(AutoConfig, self.names.image).model_type != "resnet":
            raise InputError(
                f"The image encoder {self.names.image} is not a ResNet. "
                f"Give one in transformers' layout, such as {EncoderNames().image}."
            )
        network = load_pretrained(AutoModel, self.names.image)
        network.encoder.stages = network.encoder.stages[:_STAGES]
        return network.to(self.device, memory_format=torch.channels_last)

    @cached_property
    def _reader(self) -> tuple[Any, Any]:
        from transformers import AutoModel, AutoTokenizer

        network = load_pretrained(AutoModel, self.names.text, num_hidden_layers=_TEXT_LAYERS)
        return network.to(self.device), load_pretrained(AutoTokenizer, self.names.text)


@lru_cache(maxsize=4)
def open_encoders(names: EncoderNames, device: str) -> Encoders:
    return Encoders(names, device)


def nearnesses(depths: Sequence[Depth]) -> Tensor:
    """Return observed depths as (frames, cells, DEPTH_SIZE): 2 at the lens, and -1 far off."""
    metres = torch.from_numpy(np.stack(depths))[:, None]
    near = torch.where(metres > 0, _HALF_NEAR_M / (_HALF_NEAR_M + metres), 0)
    side = round(DEPTH_SIZE**0.5)
    return (3 * _cells(pixel_unshuffle(adaptive_avg_pool2d(near, GRID * side), side)) - 1).half()


def _cells(maps: Tensor) -> Tensor:
    return maps.flatten(2).transpose(1, 2).contiguous()
