"""The trained reader as a back end: its settings, and its calls through the cache."""

import json
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict, Field

from citynav_bt.models.arithmetic import (
    FULL_PRECISION,
    Arithmetic,
    precision_as_run,
    precision_on,
)
from citynav_bt.models.devices import Device
from citynav_bt.models.hub import weights_identity
from citynav_bt.models.meter import Meter
from citynav_bt.models.reader.marks import Mark
from citynav_bt.models.vision.calls import Calls

if TYPE_CHECKING:
    from citynav_bt.models.reader.weights import Readers

TRAINED = "trained"
SHIPPED = Path(__file__).with_name("reader.safetensors")
_ON_A_GPU = "float16"


class TrainedSettings(BaseModel):
    """A profile's `reader: {backend: trained}`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    backend: Literal["trained"] = "trained"
    file: str | None = Field(
        default=None, description="From `citynav train reader`, in place of ours."
    )
    device: Device = Field(default="auto", exclude=True, description="For its encoder.")

    @property
    def label(self) -> str:
        return f"{TRAINED}:{self.path.name}"

    @property
    def path(self) -> Path:
        return Path(self.file) if self.file else SHIPPED

    def check(self) -> None:
        """It needs no key and no package of its own."""


class TrainedReader:
    """Marks sentences. Its network loads at the first that is not cached."""

    def __init__(self, settings: TrainedSettings, meter: Meter) -> None:
        self._path = settings.path
        self._device = settings.device
        self._meter = meter
        self._calls = Calls(meter, "reader", settings.label, self._identity)

    def mark(self, text: str) -> list[Mark]:
        (stored,) = self._calls.each([text], lambda texts: list(map(self._read, texts)), "marks")
        rows = json.loads(stored)
        return [Mark(role, start, end, frozenset(values)) for role, start, end, values in rows]

    def _identity(self) -> str:
        weights = weights_identity(str(self._path))
        here = partial(precision_on, self._device, _ON_A_GPU)
        precision = precision_as_run(self._meter, "reader", weights, FULL_PRECISION, here)
        return weights if precision == FULL_PRECISION else f"{weights} in {precision}"

    def _read(self, text: str) -> bytes:
        from citynav_bt.models.reader.decoding import mark_text

        marks = mark_text(self._loaded, text)
        return json.dumps([(m.role, m.start, m.end, sorted(m.values)) for m in marks]).encode()

    @cached_property
    def _loaded(self) -> "Readers":
        from citynav_bt.models.reader.weights import load

        return load(self._path, Arithmetic.of(self._device, _ON_A_GPU))
