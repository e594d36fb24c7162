"""YAML to a checked spec to py_trees. It is handed its leaves, and knows nothing of drones."""

from citynav_bt.tree.drawing import draw_mermaid, draw_text
from citynav_bt.tree.engine import Tree
from citynav_bt.tree.files import shipped_trees
from citynav_bt.tree.leaf import Outcome, Status
from citynav_bt.tree.loader import TreeSource, load_spec
from citynav_bt.tree.ports import LeafError
from citynav_bt.tree.registry import Registry
from citynav_bt.tree.spec import NodeSpec, TreeSpec
from citynav_bt.tree.supervisor import Observer, StalledError, Usage

__all__ = [
    "LeafError",
    "NodeSpec",
    "Observer",
    "Outcome",
    "Registry",
    "StalledError",
    "Status",
    "Tree",
    "TreeSource",
    "TreeSpec",
    "Usage",
    "draw_mermaid",
    "draw_text",
    "load_spec",
    "shipped_trees",
]
