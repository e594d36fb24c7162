"""From views to objects with places."""

from citynav_bt.perception.grounding import perceive
from citynav_bt.perception.object_map import ObjectMap
from citynav_bt.perception.scene import Scene, SemanticCloud, Sighting, semantic_cloud

__all__ = ["ObjectMap", "Scene", "SemanticCloud", "Sighting", "perceive", "semantic_cloud"]
