"""OWL-ViT's image encoding does not depend on the text, so each view and phrase is encoded once."""

from collections.abc import Sequence
from functools import cached_property
from itertools import dropwhile
from typing import TYPE_CHECKING, Any

import numpy as np
from cachetools import LRUCache

from citynav_bt.geometry import Image
from citynav_bt.models.arithmetic import batch_on
from citynav_bt.models.meter import Meter
from citynav_bt.models.vision.boxes import Floats, Proposals
from citynav_bt.models.vision.calls import Calls
from citynav_bt.models.vision.detector import as_query
from citynav_bt.models.vision.rivals import rival_names, shipped_vectors
from citynav_bt.models.vision.settings import OwlSettings

if TYPE_CHECKING:
    from citynav_bt.models.vision.owl_network import OwlNetwork

_RECENT_VIEWS = 32  # more than a panorama, which is captioned whole before it is grounded
_INT8_MAX = 127


def _row_type(width: int) -> np.dtype[Any]:
    """A box's row in an encoding. Its logit for a query is `gain * (vector @ query) + offset`."""
    return np.dtype(
        [("box", "<f4", 4), ("gain", "<f4"), ("offset", "<f4"), ("vector", "i1", width)]
    )


def _pack(boxes: Floats, vectors: Floats, offsets: Floats) -> bytes:
    rows = np.empty(len(boxes), _row_type(vectors.shape[1]))
    rows["box"] = boxes
    rows["offset"] = offsets
    rows["gain"] = np.maximum(np.abs(vectors).max(axis=1), 1e-12) / _INT8_MAX
    rows["vector"] = np.round(vectors / rows["gain"][:, None])
    return rows.tobytes()


class OwlFinder:
    """Scores stored encodings against stored queries. Only a new view or phrase needs torch."""

    def __init__(self, settings: OwlSettings, meter: Meter) -> None:
        self._settings = settings
        self._meter = meter
        self._calls = Calls.of(meter, "detector", settings)
        self._recent: LRUCache[str, bytes] = LRUCache(_RECENT_VIEWS)
        self._expected: Sequence[Image] = ()
        self._ahead: dict[str, bytes] = {}  # encoded in a batch, and not yet asked about

    def expect(self, images: Sequence[Image]) -> None:
        """Note the images that will be asked about next, so that a GPU can take them together."""
        self._expected = images

    def propose(self, image: Image, phrases: Sequence[str]) -> Proposals:
        queries = self._query_vectors([as_query(phrase) for phrase in phrases])
        rows = np.frombuffer(self._encoding(image), _row_type(queries.shape[1]))
        # In float64, a phrase's score is the same whatever else is asked with it.
        products = queries.astype(np.float64) @ rows["vector"].astype(np.float64).T
        logits = products * rows["gain"] + rows["offset"]
        return Proposals(rows["box"], (1 / (1 + np.exp(-logits))).astype(np.float32))

    @cached_property
    def _queries(self) -> dict[str, Floats]:
        vectors = shipped_vectors().get(self._settings.model, ())
        return dict(zip(map(as_query, rival_names()), vectors, strict=False))

    def _query_vectors(self, texts: Sequence[str]) -> Floats:
        new = [text for text in dict.fromkeys(texts) if text not in self._queries]
        packed = self._calls.each(new, self._encode_texts, "query") if new else []
        for text, vector in zip(new, packed, strict=True):
            self._queries[text] = np.frombuffer(vector, "<f4")
        return np.stack([self._queries[text] for text in texts])

    def _encode_texts(self, texts: list[str]) -> list[bytes]:
        return [row.astype("<f4").tobytes() for row in self._network.encode_texts(texts)]

    def _encoding(self, image: Image) -> bytes:
        key = self._calls.key("encoding", image)
        encoding = self._recent.get(key) or self._calls.stored([key], images=1).get(key)
        if encoding is None:
            with self._calls.running(images=1):  # one call a view, so that budgets ignore batches
                if key not in self._ahead:
                    self._ahead = self._encode({key: image} | self._company_for(key))
                encoding = self._ahead.pop(key)
            self._meter.store_encoding(key, encoding, "detector")
        self._recent[key] = encoding
        return encoding

    def _company_for(self, key: str) -> dict[str, Image]:
        """Return the expected images that come after one, have no encoding, and fit its batch."""
        room = batch_on(self._settings.device) - 1
        if not room:
            return {}
        expected = {self._calls.key("encoding", image): image for image in self._expected}
        later = list(dropwhile(lambda each: each != key, expected))[1:]
        known = {*self._meter.lookup(later), *self._recent}
        return {each: expected[each] for each in [it for it in later if it not in known][:room]}

    def _encode(self, images: dict[str, Image]) -> dict[str, bytes]:
        encodings = self._network.encode_images(list(images.values()))
        return {key: _pack(*each) for key, each in zip(images, encodings, strict=True)}

    @cached_property
    def _network(self) -> "OwlNetwork":
        from citynav_bt.models.vision.owl_network import OwlNetwork

        return OwlNetwork(self._settings)
