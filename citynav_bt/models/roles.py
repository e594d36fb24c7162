"""The roles that models play. A profile names a back end for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeGuard, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from citynav_bt.errors import InputError
from citynav_bt.geometry import Image, Position, View
from citynav_bt.models.reader.marks import Mark

Box = tuple[float, float, float, float]  # left, top, right, bottom, in the image's pixels
Mask = NDArray[np.bool_]  # (height, width)
Embeddings = NDArray[np.float32]  # a unit vector a row
Reply = TypeVar("Reply", bound=BaseModel)


@dataclass(frozen=True)
class Rivalry:
    """How far a phrase's logit for a box lies above those of other kinds of thing."""

    over_best: float
    over_most: float  # all but a few, which may be other words for the same


@dataclass(frozen=True)
class Detection:
    """A box that may hold a phrase. Scores compare within a phrase, and poorly across phrases."""

    phrase: str
    box: Box
    score: float
    rivalry: Rivalry | None = None  # from a detector to which more phrases cost nothing


class Detector(Protocol):
    def detect(self, image: Image, phrases: Sequence[str]) -> list[Detection]:
        """Return each phrase's few best distinct boxes, best first, however low they score."""


def expect_images(detector: Detector, images: Sequence[Image]) -> None:
    """Tell a detector that can take images in batches which ones it is about to be shown."""
    if expect := getattr(detector, "expect", None):
        expect(images)


class Segmenter(Protocol):
    def segment(self, view: View, boxes: Sequence[Box]) -> list[Mask]:
        """Return the mask of the object in each box."""


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Names the embedding space. Vectors compare only under the same name."""

    def embed_images(self, images: Sequence[Image]) -> Embeddings: ...

    def embed_texts(self, texts: Sequence[str]) -> Embeddings: ...


def embed_crops(embedder: Embedder, crops: Sequence[Image]) -> Embeddings:
    """Embed pictures of one thing each, in an embedder's cheaper way if it has one."""
    embed = getattr(embedder, "embed_crops", embedder.embed_images)
    return embed(crops)


@dataclass(frozen=True)
class Reading:
    """A line of text, and how sure of it the reader is, from 0 to 1."""

    text: str
    score: float


class LineOcr(Protocol):
    def find_lines(self, image: Image) -> list[Box]:
        """Return a box round each level line of text, in a picture of a wall from straight on."""

    def read_lines(self, images: Sequence[Image]) -> list[Reading]:
        """Return the text of each picture of one line."""


@dataclass(frozen=True)
class Signboard:
    """A board's lines from the top down, and where its middle is."""

    lines: tuple[str, ...]
    position: Position


class BoardOcr(Protocol):
    def read_boards(self, view: View) -> list[Signboard]:
        """Return the boards that can be read in a whole view."""


Ocr = LineOcr | BoardOcr


def reads_boards(ocr: Ocr) -> TypeGuard[BoardOcr]:
    return hasattr(ocr, "read_boards")


@dataclass(frozen=True)
class Candidates:
    """The values that one field of a reply may take, for models too small to write a reply.

    Such a model scores them under the rendered prompt. A larger one answers freely.
    """

    field: str
    options: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Question(Generic[Reply]):
    """A prompt to render, and the form that its reply must have."""

    prompt: str  # name@version
    variables: Mapping[str, str]
    reply: type[Reply]
    images: Sequence[Image] = ()
    candidates: Candidates | None = None
    labels: Sequence[str] = ()  # what each image shows, such as "45 degrees left"; or none


class UnusableReplyError(Exception):
    """A model gave no reply of the form asked for. It fails the leaf, and the flight goes on."""


class LanguageModel(Protocol):
    def ask(self, question: Question[Reply]) -> Reply:
        """Return the validated reply, or raise `UnusableReplyError` or `OutageError`."""


def can_see(model: LanguageModel) -> bool:
    """Whether a model takes pictures. One that does not says so, with `sees_images = False`."""
    return bool(getattr(model, "sees_images", True))


class Marker(Protocol):
    def mark(self, text: str) -> list[Mark]:
        """Return the parts that a sentence's words play, in flying order."""


Reader = LanguageModel | Marker


def is_marker(reader: Reader) -> TypeGuard[Marker]:
    """Tell a trained reader, which takes no prompt, from a chat model."""
    return not hasattr(reader, "ask")


class Captioner(Protocol):
    def caption(self, images: Sequence[Image], prompt: str) -> list[tuple[str, ...]]:
        """Return the names of the objects and regions in each image, most prominent first."""


@dataclass(frozen=True)
class Call:
    """The record of one request to a model, for traces and for counting cost."""

    role: str  # language, reader, captioner, detector, segmenter, embedder, ocr or models.NAME
    model: str
    cached: bool
    seconds: float
    prompt: str | None = None  # name@version
    messages: tuple[tuple[str, str], ...] = ()  # (speaker, text), exactly as sent
    images: int = 0
    reply: str | None = None
    input_tokens: int = 0  # spent, so 0 when cached
    output_tokens: int = 0
    fault: str | None = None  # why the reply could not be used
    ignored_prompt: bool = False


class Models(Protocol):
    """A back end in each role. Each loads at its first call that the cache cannot serve."""

    @property
    def language(self) -> LanguageModel: ...

    @property
    def captioner(self) -> Captioner: ...

    @property
    def detector(self) -> Detector: ...

    @property
    def segmenter(self) -> Segmenter: ...

    @property
    def embedder(self) -> Embedder: ...


def role_of(name: str) -> str:
    """Return the role under which the model that a node names is recorded."""
    return name if name == "language" else f"models.{name}"


def further_models(models: Models) -> Mapping[str, LanguageModel]:
    """Return the models that a profile names beside its roles."""
    named: Mapping[str, LanguageModel] = getattr(models, "named", {})
    return named


def language_of(models: Models, name: str | None = None) -> LanguageModel:
    """Return the model that a node's `model` names: left out, the language model."""
    return models.language if name in (None, "language") else further_models(models)[str(name)]


def reader_of(models: Models, name: str | None = None) -> Reader:
    """Return what reads instructions: the model named, the `reader`, or the language model."""
    if name is not None:
        return language_of(models, name)
    reader: Reader = getattr(models, "reader", None) or models.language
    return reader


def device_of(models: Models) -> str:
    """Return the profile's device, for a network that a tree names."""
    return str(getattr(getattr(models, "profile", None), "device", "auto"))


def ocr_of(models: Models) -> Ocr:
    """Return what reads signs. Models of a program's own need it only for a tree that reads."""
    ocr: Ocr | None = getattr(models, "ocr", None)
    if ocr is None:
        raise InputError("The tree reads signs, and these models have no 'ocr'. Give them one.")
    return ocr
