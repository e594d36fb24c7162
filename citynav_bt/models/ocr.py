"""The `ocr` role: PaddleOCR's models as RapidOCR's wheel holds them, cached line by line."""

import json
import os
from collections.abc import Sequence
from functools import cached_property
from importlib import metadata
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from citynav_bt.geometry import Image
from citynav_bt.models.devices import Device
from citynav_bt.models.meter import Meter
from citynav_bt.models.roles import Box, Reading
from citynav_bt.models.vision.calls import Calls

LINE_PX = 48  # the height at which the recogniser reads
_TUNING = {
    "Global.use_preprocess_img": False,  # the caller chose the scale
    "Global.use_vertical_padding": False,
    "Det.limit_side_len": 32,
    "Det.use_dilation": False,  # it joins lines that are set close
    "Rec.rec_img_shape": [3, LINE_PX, LINE_PX],  # by default, every line is padded to 320 px
}


class RapidOcrSettings(BaseModel):
    """A GPU is used only where `onnxruntime-gpu` is installed."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    backend: Literal["rapidocr"] = "rapidocr"
    device: Device = Field(default="auto", exclude=True)

    def check(self) -> None:
        """Its packages come with ours."""


class RapidOcr:
    """Finds and reads lines. A batch is no quicker on a CPU, so each line is read at its width."""

    def __init__(self, settings: RapidOcrSettings, meter: Meter) -> None:
        self._device = settings.device
        self._calls = Calls(
            meter, "ocr", settings.backend, lambda: [metadata.version("rapidocr"), _TUNING]
        )

    def find_lines(self, image: Image) -> list[Box]:
        (found,) = self._calls.each([image], lambda new: [*map(self._find, new)], "find", images=1)
        return [tuple(box) for box in json.loads(found)]

    def read_lines(self, images: Sequence[Image]) -> list[Reading]:
        read = self._calls.each(images, lambda new: [*map(self._read, new)], "read", len(images))
        return [Reading(*json.loads(each)) for each in read]

    def _find(self, image: Image) -> bytes:
        quads = self._run(image, use_det=True, use_rec=False).boxes
        boxes = [] if quads is None else np.hstack([quads.min(axis=1), quads.max(axis=1)]).tolist()
        return json.dumps(boxes).encode()

    def _read(self, image: Image) -> bytes:
        read = self._run(image, use_det=False, use_rec=True)
        text, score = (read.txts[0], read.scores[0]) if read.txts else ("", 0)
        return json.dumps([text.strip(), round(float(score), 3)]).encode()

    def _run(self, image: Image, **stages: bool) -> Any:
        return self._engine(np.ascontiguousarray(image[..., ::-1]), use_cls=False, **stages)

    @cached_property
    def _engine(self) -> Any:
        from onnxruntime import get_available_providers
        from rapidocr import RapidOCR

        kind, _, number = self._device.partition(":")
        on_gpu = kind in ("auto", "cuda") and "CUDAExecutionProvider" in get_available_providers()
        threads = os.environ.get("OMP_NUM_THREADS", "")  # a worker's share of the cores
        running = {
            "Global.log_level": "critical",  # it warns of each picture with no text
            "EngineConfig.onnxruntime.use_cuda": on_gpu,
            "EngineConfig.onnxruntime.cuda_ep_cfg.device_id": int(number or 0),
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
            "EngineConfig.onnxruntime.intra_op_num_threads": (
                int(threads) if threads.isdecimal() else -1
            ),
        }
        return RapidOCR(params=_TUNING | running)
