"""The city's triangles in the world frame, and the questions that rays answer about them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from citynav_bt.open3d_loader import open3d
from citynav_bt.sim.city.shapes import Shape, join

Floats = NDArray[np.float32]
SKY = 0  # the object id of a ray that meets nothing; objects count from 1
_THREADS = os.environ.get("OMP_NUM_THREADS", "")  # a worker's share of the cores
_CASTING_THREADS = int(_THREADS) if _THREADS.isdecimal() else 0  # 0 is all of them


@dataclass(frozen=True, eq=False)
class Hits:
    """What each ray met first."""

    distance: Floats  # in lengths of the ray's direction; infinite for the sky
    triangle: NDArray[np.intp]  # the sky is one past the last
    normal: Floats  # to either side


class Solids:
    """Objects that stand on level ground."""

    def __init__(self, objects: Sequence[Shape], ground_z: float) -> None:
        whole = join(*objects)
        corners = (whole.corners * (1, 1, -1) + (0, 0, ground_z)).astype(np.float32).reshape(-1, 3)
        ids = np.repeat(np.arange(1, len(objects) + 1), [len(each.corners) for each in objects])
        self.object_ids = np.append(ids, SKY).astype(np.int32)  # by triangle
        self.paints = np.pad(whole.paints, ((0, 1), (0, 0))).astype(np.float32)
        self.faces = _faces(corners.reshape(-1, 3, 3))
        # One thread builds it, so that it is the same in every run.
        self._scene = open3d().t.geometry.RaycastingScene(nthreads=1)
        self._scene.add_triangles(corners, np.arange(len(corners), dtype=np.uint32).reshape(-1, 3))

    def cast(self, origins: ArrayLike, directions: ArrayLike) -> Hits:
        rays = np.empty((*np.broadcast(origins, directions).shape[:-1], 6), dtype=np.float32)
        for axis in range(3):  # far quicker than copying rows of three
            rays[..., axis] = np.asarray(origins)[..., axis]
            rays[..., 3 + axis] = np.asarray(directions)[..., axis]
        found = self._scene.cast_rays(open3d().core.Tensor.from_numpy(rays), _CASTING_THREADS)
        triangle = np.minimum(found["primitive_ids"].numpy(), len(self.object_ids) - 1)
        return Hits(
            found["t_hit"].numpy(), triangle.astype(np.intp), found["primitive_normals"].numpy()
        )

    def crossed_by(self, path: ArrayLike) -> bool:
        """Return whether the straight moves between some points meet anything."""
        points = np.asarray(path)
        moves = np.diff(points, axis=0)
        moving = moves.any(axis=1)
        if not moving.any():
            return False
        return bool((self.cast(points[:-1][moving], moves[moving]).distance <= 1).any())

    def clearance_m(self, points: ArrayLike) -> float:
        """Return how near the nearest of some points is to any surface."""
        queries = np.asarray(points, dtype=np.float32).reshape(-1, 3)
        return float(self._scene.compute_distance(queries, nthreads=1).numpy().min())


def _faces(triangles: Floats) -> NDArray[np.int32]:
    """Return the first triangle of the flat face that each belongs to, and then the sky.

    A face is a fan: each triangle starts with the first and last corners of the one before.
    """
    joined = (triangles[1:, :2] == triangles[:-1, ::2]).all(axis=(1, 2))
    firsts = np.where(np.r_[False, joined, False], 0, np.arange(len(triangles) + 1))
    return np.maximum.accumulate(firsts).astype(np.int32)
