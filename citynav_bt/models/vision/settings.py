"""What a profile says about each vision back end."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from citynav_bt.errors import InputError
from citynav_bt.models.devices import Device
from citynav_bt.models.hub import weights_identity

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Precision = Literal["int8", "float32"]  # int8 stands for float16 on a GPU
# It counts only on a GPU, so a run records the precision that ran, and not this.
GpuPrecision = Annotated[Literal["float16", "float32"], Field(exclude=True)]

_SAM_RELEASE = "https://dl.fbaipublicfiles.com/segment_anything"
_DINO_RELEASE = "https://github.com/IDEA-Research/GroundingDINO/releases/download"
_OFFICIAL_CHECKPOINTS = {
    "sam_vit_b_01ec64.pth": _SAM_RELEASE,
    "sam_vit_l_0b3195.pth": _SAM_RELEASE,
    "sam_vit_h_4b8939.pth": _SAM_RELEASE,
    "groundingdino_swint_ogc.pth": f"{_DINO_RELEASE}/v0.1.0-alpha",
    "groundingdino_swinb_cogcoor.pth": f"{_DINO_RELEASE}/v0.1.0-alpha2",
}


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def check(self) -> None:
        """Raise `InputError` for a missing package."""

    def identity(self) -> dict[str, Any]:
        """Return all that decides a result, with each path replaced by a hash of its content."""
        return {
            key: weights_identity(value) if isinstance(value, str) else value
            for key, value in self.model_dump(exclude={"device"}).items()
        }


class _Pretrained(_Settings):
    model: Name
    device: Device = "auto"

    @property
    def label(self) -> str:
        return self.model


class _Checkpoint(_Settings):
    checkpoint: Name
    device: Device = "auto"
    precision: GpuPrecision = "float16"

    @property
    def label(self) -> str:
        return Path(self.checkpoint).name


class TransformersSettings(_Pretrained):
    """A zero-shot detector or SAM, as transformers runs it."""

    backend: Literal["transformers"] = "transformers"
    precision: GpuPrecision = "float16"


class OwlSettings(_Pretrained):
    """OWL-ViT, tuned for a CPU."""

    backend: Literal["owlvit"] = "owlvit"
    precision: Precision = "int8"
    size_px: int = Field(768, ge=224, le=1536, multiple_of=32)
    keep: float = Field(0.5, ge=0.1, le=1)
    keep_of_flat: float | None = Field(None, ge=0.1, le=1)  # for a picture of mostly flat colour
    thin_of_flat: int | None = Field(None, ge=0, le=6)  # last layers that only attend, for one

    def identity(self) -> dict[str, Any]:
        """Results that were stored before a setting existed are those without it."""
        return {key: value for key, value in super().identity().items() if value is not None}


class EmbedderSettings(_Pretrained):
    """CLIP or SigLIP."""

    backend: Literal["transformers"] = "transformers"
    precision: Precision = "int8"
    crop_px: int | None = Field(None, ge=64, le=512)  # for a picture smaller than the model's own
    keep_of_crop: float | None = Field(None, ge=0.1, le=1)  # of such a picture's tokens

    def identity(self) -> dict[str, Any]:
        """Results that were stored before `keep_of_crop` existed are those without it."""
        identity = super().identity()
        if self.keep_of_crop is None:
            del identity["keep_of_crop"]
        return identity


class GroundingDinoSettings(_Checkpoint):
    """An official GroundingDINO checkpoint."""

    backend: Literal["groundingdino"] = "groundingdino"
    text_encoder: Name = "google-bert/bert-base-uncased"

    def check(self) -> None:
        _require("groundingdino", self.backend)


class SegmentAnythingSettings(_Checkpoint):
    """An official SAM checkpoint."""

    backend: Literal["segment-anything"] = "segment-anything"

    def check(self) -> None:
        _require("segment_anything", self.backend)


class DepthSettings(_Settings):
    """Masks cut from depth, with no model."""

    backend: Literal["depth"] = "depth"


class VocabularySettings(_Settings):
    """Captions from the names in a list that the detector scores highest."""

    backend: Literal["vocabulary"] = "vocabulary"
    file: Name | None = None
    names: int = Field(8, ge=1, le=50)


DetectorSettings = OwlSettings | TransformersSettings | GroundingDinoSettings
VisionSettings = DetectorSettings | EmbedderSettings | SegmentAnythingSettings
SegmenterSettings = DepthSettings | TransformersSettings | SegmentAnythingSettings


def how_to_fetch(checkpoint: Path) -> str:
    """Return the sentence that mends a missing checkpoint."""
    if release := _OFFICIAL_CHECKPOINTS.get(checkpoint.name):
        return f'Fetch it: curl -fL --create-dirs -o "{checkpoint}" {release}/{checkpoint.name}'
    return f"Check the path. The official files are {', '.join(_OFFICIAL_CHECKPOINTS)}."


def _require(module: str, backend: str) -> None:
    if find_spec(module) is None or find_spec("torchvision") is None:
        raise InputError(
            f"The {backend} back end is not installed. Run: pip install 'citynav-bt[upstream]'"
        )
