"""Judges an object's crop against its phrase and against rival kinds, with the embedder."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from citynav_bt.calibration import Weights
from citynav_bt.geometry import Image
from citynav_bt.models.roles import Box, Embedder, Embeddings, Mask, embed_crops
from citynav_bt.models.vision.rivals import (
    are_grounds,
    kinds_of,
    rival_names,
    rival_vectors,
    shipped_usual_crop,
    sorts_of,
)
from citynav_bt.perception.evidence import (
    CROPS,
    Features,
    log_odds,
    probability,
    shipped_weights,
)
from citynav_bt.perception.paint import COLOURS, colours_named

MARGIN = 0.12  # of the box's longer side, all round
TALL = ("a tall narrow tower", "something very tall")
FLAT = ("a flat area of ground", "something flat")
LOGITS_A_COSINE = 100.0  # about what CLIP and SigLIP were trained with
_USUAL_WORTH = 12  # as many crops of this town count for as much as the shipped usual one
_CLEAR_LEAD = 0.08  # in cosines between words
_CLEARLY = 0.5  # flat or standing
_UNLIKE = 0.5  # the ratio of areas past which the crop must show the mask, and not its box


@dataclass(frozen=True, eq=False)
class Crop:
    """A picture of one object."""

    image: Image
    side_px: float  # how large the object is in it
    heading: float  # from the camera to the object


def crop_of(image: Image, box: Box) -> Image:
    """Return the square around a box, cut short by the image's edges."""
    left, top, right, bottom = box
    half = max(right - left, bottom - top, 8) * (0.5 + MARGIN)
    row, column = (top + bottom) / 2, (left + right) / 2
    rows = slice(max(0, round(row - half)), round(row + half))
    columns = slice(max(0, round(column - half)), round(column + half))
    return np.ascontiguousarray(image[rows, columns])


def fitted(box: Box, mask: Mask) -> Box:
    """Return a mask's own box if it is of another size: what is judged must be what is placed."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    if not width:
        return box
    own = (left, top, left + width, top + height)
    smaller_px, larger_px = sorted(map(area_px, (own, box)))
    return own if smaller_px < _UNLIKE * larger_px else box


def area_px(box: Box) -> float:
    left, top, right, bottom = box
    return max(right - left, 0.0) * max(bottom - top, 0.0)


def features_of(
    phrase: str,
    crops: NDArray[np.floating],
    embedder: Embedder,
    others: Sequence[str] = (),
    seen: Sequence[Embeddings] = (),
) -> list[Features]:
    """Compare each embedded crop with a phrase, with general kinds, and with a plan's `others`.

    Its lead counts only what sets it apart from the usual crop, and from those `seen` of other
    things in this town. Else any blurred picture of a town is most like "street" or "low building".
    A synonym among the rivals does little harm, as it scores about as the phrase does.
    """
    usual = sum(seen, _USUAL_WORTH * shipped_usual_crop(embedder.name)) / (_USUAL_WORTH + len(seen))
    unusual = LOGITS_A_COSINE * (crops - usual).astype(np.float32).T
    crops = LOGITS_A_COSINE * crops.astype(np.float32).T
    own, *of_others = embedder.embed_texts([phrase, *others])
    general, names = rival_vectors(embedder), [*rival_names(), *others]
    rivals = np.vstack([general, *of_others])[~sorts_of(phrase, names) & ~kinds_of(phrase, names)]
    columns = {
        "fit": np.clip((own - general.mean(axis=0)) @ crops, -3, 12) - 4,
        "lead": np.clip(((own - rivals) @ unusual).min(axis=0, initial=np.inf), -6, 4),
        "colour": _colour_shortfall(phrase, crops, embedder),
    }
    rows = range(crops.shape[1])
    return [{name: float(it[row]) for name, it in columns.items()} for row in rows]


def _colour_shortfall(
    phrase: str, crops: NDArray[np.float32], embedder: Embedder
) -> NDArray[np.float32]:
    named = colours_named(phrase)
    if not named:
        return np.zeros(crops.shape[1], dtype=np.float32)
    logits = embedder.embed_texts([f"something {each}" for each in COLOURS]) @ crops
    return np.asarray(np.maximum(logits[named].max(axis=0) - logits.max(axis=0), -4))


def tallness_of(phrase: str, embedder: Embedder) -> float:
    """Ask the embedder how tall such things are for their width, from -1 for flat to 1."""
    own, *poles = embedder.embed_texts([phrase, *TALL, *FLAT])
    axis = np.mean(poles[: len(TALL)], axis=0) - np.mean(poles[len(TALL) :], axis=0)
    usual = rival_vectors(embedder) @ axis
    return float(np.clip((own @ axis - usual.mean()) / (2 * usual.std() + 1e-6), -1, 1))


def flatness_of(phrase: str, embedder: Embedder) -> float:
    """Return 1 for a phrase that names a part of the ground, and -1 for a thing that stands."""
    likenesses = rival_vectors(embedder) @ embedder.embed_texts([phrase])[0]
    lead = likenesses[are_grounds()].max() - likenesses[~are_grounds()].max()
    return float(np.clip(lead / _CLEAR_LEAD, -1, 1))


def is_flat(phrase: str, embedder: Embedder) -> bool | None:
    """Say whether a phrase names a part of the ground, where that is clear."""
    flatness = flatness_of(phrase, embedder)
    return flatness > 0 if abs(flatness) >= _CLEARLY else None


def log_odds_of(
    phrase: str, crops: NDArray[np.floating], embedder: Embedder, weights: Weights | None = None
) -> NDArray[np.float64]:
    """Return the log odds that each embedded crop shows what a phrase names, by it alone."""
    weights = weights or shipped_weights()
    return np.array([log_odds({CROPS: it}, weights) for it in features_of(phrase, crops, embedder)])


def chance_shown(phrase: str, crop: Image, embedder: Embedder) -> float:
    """Return the probability that a crop shows what a phrase names."""
    return probability(log_odds_of(phrase, embed_crops(embedder, [crop]), embedder)[0])
