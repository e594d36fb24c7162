"""A world of coloured blocks, drums and painted ground, and a detector that knows their colours."""

import math
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
from scipy import ndimage

from citynav_bt.geometry import Pose, View
from citynav_bt.models.roles import Detection
from citynav_bt.models.vision.depth_mask import DepthSegmenter
from citynav_bt.perception import ObjectMap, perceive
from tests.doubles import COLOURS, GROUND_RGB, SKY_RGB, FakeModels, colour_in, pixels_of

GROUND_Z = 37.0


@dataclass(frozen=True)
class Block:
    """With no height, it is paint on the ground."""

    colour: str
    x: float
    y: float
    size_x: float
    size_y: float
    height_m: float = 0.0
    round: bool = False

    def reach(self, eye, rays):
        low = np.array([self.x - self.size_x / 2, self.y - self.size_y / 2, GROUND_Z])
        size = (self.size_x, self.size_y, -self.height_m - 0.01)
        ends = np.stack([(low - eye) / rays, (low + size - eye) / rays])
        enter, leave = ends.min(axis=0).max(axis=-1), ends.max(axis=0).min(axis=-1)
        if self.round:
            offset = (self.x, self.y) - eye[:2]
            level, along = (rays[..., :2] ** 2).sum(axis=-1), rays[..., :2] @ offset
            half = np.sqrt(along**2 - level * (offset @ offset - self.size_x**2 / 4))
            enter = np.maximum(enter, (along - half) / level)
            leave = np.minimum(leave, (along + half) / level)
        return np.where(enter <= leave, enter, np.nan)


def camera(x, y, height_m, yaw_deg=0, pitch_deg=0):
    return Pose(x, y, GROUND_Z - height_m, math.radians(yaw_deg), math.radians(pitch_deg))


def render(pose, blocks, size=224):
    rgb = np.full((size, size, 3), SKY_RGB, dtype=np.uint8)
    view = View(rgb, np.full((size, size), np.inf, dtype=np.float32), pose, math.pi / 2)
    rays = view.rays(*np.indices((size, size)))
    with np.errstate(divide="ignore", invalid="ignore"):
        layers = [((GROUND_Z - pose.z) / rays[..., 2], GROUND_RGB)]
        layers += [(it.reach(np.array(pose.position), rays), COLOURS[it.colour]) for it in blocks]
    for reach, colour in layers:
        nearer = (reach > 0) & (reach < view.depth)
        view.depth[nearer], rgb[nearer] = reach[nearer], colour
    return view


class Boxes:
    """Boxes each blob of a phrase's colour or, `together`, all of them at once."""

    def __init__(self, together=False):
        self.together = together

    def detect(self, image, phrases):
        found = []
        for phrase in filter(colour_in, phrases):
            pixels = pixels_of(image, colour_in(phrase))
            blobs = pixels.astype(int) if self.together else ndimage.label(pixels)[0]
            for rows, columns in ndimage.find_objects(blobs):
                box = (columns.start, rows.start, columns.stop, rows.stop)
                found.append(Detection(phrase, box, 0.5))
        return found


class TrueMasks:
    def segment(self, view, boxes):
        masks = []
        for left, top, right, bottom in boxes:
            inside = np.zeros(view.depth.shape, dtype=bool)
            inside[top:bottom, left:right] = True
            masks.append(max((inside & pixels_of(view.rgb, it) for it in COLOURS), key=np.sum))
        return masks


def seen(phrase, blocks, poses, segmenter=None, detector=None, objects=None):
    """Return the tracks of a phrase after a view from each pose."""
    segmenter = SimpleNamespace(segment=(segmenter or DepthSegmenter()).segment)  # told no kinds
    models = FakeModels(detector=detector or Boxes(), segmenter=segmenter)
    objects = objects or ObjectMap(poses[0].position)
    for pose in poses:
        scene = perceive(pose, [render(pose, blocks)], models, [phrase], boxes_per_phrase=9)
        objects.add(scene, [phrase])
    return objects.tracks(phrase)
