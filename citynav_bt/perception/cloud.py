"""The semantic point cloud: every sighting's points, labelled by phrase."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from citynav_bt.open3d_loader import open3d

if TYPE_CHECKING:
    from citynav_bt.perception.scene import Sighting


@dataclass(frozen=True, eq=False)
class SemanticCloud:
    """An Open3D tensor point cloud in the world frame, whose `labels` index `phrases`."""

    cloud: Any
    phrases: tuple[str, ...]


def semantic_cloud(sightings: Sequence["Sighting"]) -> SemanticCloud:
    """Gather sightings into one labelled cloud."""
    phrases = tuple(dict.fromkeys(each.phrase for each in sightings))
    points = np.concatenate([np.empty((0, 3)), *(each.points for each in sightings)])
    labels = np.repeat(
        np.array([phrases.index(each.phrase) for each in sightings], dtype=np.int32),
        [len(each.points) for each in sightings],
    )
    o3d = open3d()
    cloud = o3d.t.geometry.PointCloud(o3d.core.Tensor(points))
    cloud.point.labels = o3d.core.Tensor(labels[:, None])
    return SemanticCloud(cloud, phrases)
