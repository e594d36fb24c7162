"""One scene's memory: where the drone can fly, and what was seen from there."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NewType

import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Points, Position, as_position
from citynav_bt.memory.street_notes import StreetNotes

WaypointId = NewType("WaypointId", int)
Nodes = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Seen:
    """Embedded pictures, a row each: of whole views, or of grounded objects."""

    places: Points  # the camera's for a view, the object's own for an object
    embeddings: NDArray[np.floating]  # in half precision when read from a file

    @classmethod
    def nothing(cls) -> "Seen":
        return cls(np.zeros((0, 3)), np.zeros((0, 0), dtype=np.float32))

    def within(self, centre: Position, radius_m: float) -> "Seen":
        """Return the rows whose place lies in a sphere."""
        rows = _in_sphere(self._index, centre, radius_m)
        return Seen(self.places[rows], self.embeddings[rows])

    @cached_property
    def _index(self) -> Any:
        return spatial_index(self.places)


@dataclass(frozen=True, eq=False)
class SceneMemory:
    """A graph of flyable links between places, with the views and objects seen from them.

    Its indexes are made at first use. After that a query costs what its neighbourhood holds,
    however large the scene.
    """

    positions: Points
    edges: Nodes  # (m, 2); a link is flyable both ways
    views: Seen
    objects: Seen
    streets: tuple[StreetNotes, ...] = field(default=(), kw_only=True)  # of flights along them

    @classmethod
    def empty(cls) -> "SceneMemory":
        """Return the memory of a scene that was never flown."""
        no_edges = np.zeros((0, 2), dtype=np.int64)
        return cls(np.zeros((0, 3)), no_edges, Seen.nothing(), Seen.nothing())

    def __len__(self) -> int:
        return len(self.positions)

    def position(self, node: int) -> Position:
        return as_position(self.positions[node])

    def nearest(self, position: Position, within_m: float = math.inf) -> WaypointId | None:
        """Return the node nearest to a position, if one is within reach."""
        if not len(self):
            return None
        distance_m, node = self._index.query(position)
        return WaypointId(int(node)) if distance_m <= within_m else None

    def around(self, node: int, radius_m: float) -> tuple["SceneMemory", WaypointId]:
        """Return the subgraph in a sphere about a node, and that node's number in it."""
        centre = self.position(node)
        kept = _in_sphere(self._index, centre, radius_m)
        links = self._adjacency[kept].tocoo()
        ends = np.minimum(np.searchsorted(kept, links.col), len(kept) - 1)
        inside = kept[ends] == links.col
        subgraph = SceneMemory(
            positions=self.positions[kept],
            edges=np.column_stack([links.row[inside], ends[inside]]).astype(np.int64),
            views=self.views.within(centre, radius_m),
            objects=self.objects.within(centre, radius_m),
        )
        return subgraph, WaypointId(int(np.searchsorted(kept, node)))

    @cached_property
    def lengths_m(self) -> NDArray[np.float64]:
        """The length of each edge."""
        spans = self.positions[self.edges[:, 0]] - self.positions[self.edges[:, 1]]
        return np.asarray(np.linalg.norm(spans, axis=1))

    @cached_property
    def hub_graph(self) -> Any:
        """The `igraph.Graph` of the edges, followed by one to each node from an added last node.

        One Dijkstra from that hub is a Dijkstra from many sources at once.
        """
        import igraph

        hub = len(self)
        spokes = np.column_stack([np.full(hub, hub), np.arange(hub)])
        return igraph.Graph(n=hub + 1, edges=np.concatenate([self.edges, spokes]).tolist())

    @cached_property
    def _index(self) -> Any:
        return spatial_index(self.positions)

    @cached_property
    def _adjacency(self) -> Any:
        # igraph's induced_subgraph allocates for the whole graph; slicing sparse rows does not.
        from scipy.sparse import csr_array

        present = np.ones(len(self.edges), dtype=bool)
        return csr_array((present, tuple(self.edges.T)), shape=(len(self), len(self)))


def spatial_index(points: Points) -> Any:
    """Return a `scipy.spatial.KDTree` of some points."""
    from scipy.spatial import KDTree

    return KDTree(points)


def _in_sphere(index: Any, centre: Position, radius_m: float) -> Nodes:
    return np.array(index.query_ball_point(centre, radius_m, return_sorted=True), dtype=np.int64)
