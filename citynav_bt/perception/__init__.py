"""From views to objects with places."""

from citynav_bt.perception.cloud import SemanticCloud, semantic_cloud
from citynav_bt.perception.grounding import perceive
from citynav_bt.perception.scene import Scene, Sighting

__all__ = ["Scene", "SemanticCloud", "Sighting", "perceive", "semantic_cloud"]
