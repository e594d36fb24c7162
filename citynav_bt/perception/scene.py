"""What the drone made of one look around."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from citynav_bt.geometry import Points, Pose, Position, View
from citynav_bt.models.roles import Box, Mask, Rivalry
from citynav_bt.open3d_loader import open3d


@dataclass(frozen=True, eq=False)
class Sighting:
    """A phrase grounded in one view, and lifted into the world."""

    phrase: str
    score: float  # the detector's own
    view: int  # an index into the scene's views
    box: Box
    mask: Mask
    points: Points  # empty where the object is beyond the depth sensor's range
    position: Position  # the points' centre; without points, a guess along the box's ray
    rivalry: Rivalry | None = None


@dataclass(frozen=True, eq=False)
class SemanticCloud:
    """An Open3D tensor point cloud in the world frame, whose `labels` index `phrases`."""

    cloud: Any
    phrases: tuple[str, ...]


def semantic_cloud(sightings: Sequence[Sighting]) -> SemanticCloud:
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


@dataclass(frozen=True)
class Captioning:
    """How a scene's views are to be captioned and grounded, if that is ever needed."""

    prompt: str
    model: str | None  # in place of the captioner
    grounded: tuple[str, ...]  # the phrases that were sought already
    min_score: float
    boxes_per_phrase: int


@dataclass(frozen=True, eq=False)
class Scene:
    """A panorama, and the objects found in it."""

    pose: Pose
    views: tuple[View, ...]
    sightings: tuple[Sighting, ...]
    put_off: Captioning | None = None

    @cached_property
    def cloud(self) -> SemanticCloud:
        """The sightings as one labelled Open3D point cloud."""
        return semantic_cloud(self.sightings)

    def sightings_of(self, phrase: str) -> list[Sighting]:
        """Return a phrase's sightings, best first, whatever its letter case."""
        wanted = phrase.casefold()
        found = [each for each in self.sightings if each.phrase.casefold() == wanted]
        return sorted(found, key=lambda each: -each.score)
