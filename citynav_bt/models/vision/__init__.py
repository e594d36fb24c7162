"""Detectors, segmenters, the embedder and the vocabulary captioner. Each imports torch late."""

from citynav_bt.models.meter import Meter
from citynav_bt.models.roles import Segmenter
from citynav_bt.models.vision.depth_mask import DepthSegmenter
from citynav_bt.models.vision.detector import CachedDetector, NetworkFinder
from citynav_bt.models.vision.embedder import ImageTextEmbedder
from citynav_bt.models.vision.owl import OwlFinder
from citynav_bt.models.vision.rivals import rival_names
from citynav_bt.models.vision.segmenter import SamSegmenter
from citynav_bt.models.vision.settings import (
    DepthSettings,
    DetectorSettings,
    OwlSettings,
    SegmenterSettings,
)
from citynav_bt.models.vision.vocabulary import VocabularyCaptioner

__all__ = ["ImageTextEmbedder", "VocabularyCaptioner", "open_detector", "open_segmenter"]


def open_detector(settings: DetectorSettings, meter: Meter) -> CachedDetector:
    """Return a detector. It loads at its first call that is not cached."""
    if isinstance(settings, OwlSettings):
        return CachedDetector(settings, OwlFinder(settings, meter), meter, rival_names())
    return CachedDetector(settings, NetworkFinder(settings, meter), meter)


def open_segmenter(settings: SegmenterSettings, meter: Meter) -> Segmenter:
    """Return a segmenter. It loads at its first call that is not cached."""
    if isinstance(settings, DepthSettings):
        return DepthSegmenter()
    return SamSegmenter(settings, meter)
