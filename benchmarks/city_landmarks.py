"""Does stock OWL-ViT recognise each kind of landmark in the built-in city?

Each view is taken from a street, 10 to 40 m up and 40 to 130 m from a landmark that is mostly in
sight. The landmark is found when the centre of the best box for its name lies on it, or on another
of the same name.
"""

import argparse
import math
from collections.abc import Iterator
from itertools import cycle
from random import Random

import numpy as np
import torch
from transformers import OwlViTForObjectDetection, OwlViTProcessor

from citynav_bt.geometry import Pose
from citynav_bt.sim.city import UNSEEN_SCENES, City, Frame, build_city, render
from citynav_bt.sim.city.kinds import KINDS, Kind
from citynav_bt.sim.city.sites import Landmark

MODEL = "google/owlvit-base-patch32"
SIZE_PX = 512


def viewpoints(kind: Kind, rng: Random) -> Iterator[tuple[City, Landmark, Pose]]:
    """Yield a camera on a landmark of this kind in one city after another."""
    for scene_id in cycle(UNSEEN_SCENES):
        city = build_city(scene_id)
        landmark = rng.choice([each for each in city.landmarks if each.kind == kind])
        lines = city.plan.street_lines
        while True:
            start, end = lines[rng.randrange(len(lines))]
            point = start + (end - start) * rng.random()
            eye = city.above(point, rng.uniform(10, 40))
            in_range = 40 <= math.dist(point, landmark.centre) <= 130
            if in_range and city.share_in_sight(landmark, eye) >= 0.7:
                break
        bearing = Pose(*eye).bearing_to(city.middle_of(landmark))
        yield city, landmark, Pose(*eye, yaw=bearing + rng.uniform(-0.5, 0.5))


class Detector:
    def __init__(self) -> None:
        self.processor = OwlViTProcessor.from_pretrained(MODEL)
        self.model = OwlViTForObjectDetection.from_pretrained(MODEL, dtype=torch.bfloat16)

    @torch.inference_mode()
    def best_centre(self, frame: Frame, name: str) -> tuple[float, float]:
        """Return the column and row of the middle of the best box."""
        inputs = self.processor(text=[[f"a {name}"]], images=frame.rgb, return_tensors="pt")
        outputs = self.model(**inputs.to(torch.bfloat16))
        box = outputs.pred_boxes[0, outputs.logits[0, :, 0].argmax()].float() * SIZE_PX
        return float(box[0]), float(box[1])


def lies_on(centre: tuple[float, float], name: str, city: City, frame: Frame) -> bool:
    for object_id, landmark in enumerate(city.landmarks, start=1):
        if landmark.name != name:
            continue
        rows, columns = np.nonzero(frame.object_ids == object_id)
        if len(rows) == 0:
            continue
        if columns.min() <= centre[0] <= columns.max() and rows.min() <= centre[1] <= rows.max():
            return True
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", help="names of kinds (default: all)")
    parser.add_argument("--views", type=int, default=6, help="views of each kind")
    options = parser.parse_args()
    detector = Detector()
    kinds = [kind for kind in KINDS if kind.name in options.kinds or not options.kinds]
    total = 0
    for kind in kinds:
        views = viewpoints(kind, Random(kind.name))
        marks = []
        for _ in range(options.views):
            city, landmark, camera = next(views)
            frame = render(city, camera, SIZE_PX, SIZE_PX)
            found = lies_on(detector.best_centre(frame, landmark.name), landmark.name, city, frame)
            range_m = math.dist((camera.x, camera.y), landmark.centre)
            marks.append(f"{range_m:3.0f} m {'found ' if found else 'missed'}")
            total += found
        print(f"{kind.name:16} {'  '.join(marks)}", flush=True)
    print(f"found in {total} of {len(kinds) * options.views} views")


if __name__ == "__main__":
    main()
