"""Compares the tuned detector with stock transformers in float32: speed, and landmarks found.

Each view is taken from a street, 10 to 40 m up and 40 to 130 m from a landmark that is mostly in
sight. Every such landmark in the frame is asked for by name. It is found when the middle of the
best box lies on it, or on another of the same name.
"""

import math
import time
from collections import defaultdict
from dataclasses import dataclass
from itertools import cycle, islice
from random import Random

import numpy as np

from citynav_bt.geometry import Image, Pose
from citynav_bt.models import ModelOptions, load_profile, open_models
from citynav_bt.sim.city import UNSEEN_SCENES, build_city, render

VIEWS = 36
SIZE_PX = 512


@dataclass
class Sample:
    image: Image
    boxes: dict  # by the name of each landmark in fair sight: the boxes of all that have the name
    kinds: dict  # by name


def samples(scenes, count):
    """Yield views that take each city's landmarks in turn."""
    for scene_id in scenes:
        city, rng = build_city(scene_id), Random(scene_id)
        shuffled = rng.sample(city.landmarks, len(city.landmarks))
        for landmark in islice(cycle(shuffled), count // len(scenes)):
            yield sample_of(city, camera_on(city, landmark, rng))


def in_fair_sight(city, landmark, eye):
    in_range = 40 <= math.dist(eye[:2], landmark.centre) <= 130
    return in_range and city.share_in_sight(landmark, eye) >= 0.7


def camera_on(city, landmark, rng):
    lines = city.plan.street_lines
    while True:
        start, end = lines[rng.randrange(len(lines))]
        eye = city.above(start + (end - start) * rng.random(), rng.uniform(10, 40))
        if in_fair_sight(city, landmark, eye):
            bearing = Pose(*eye).bearing_to(city.middle_of(landmark))
            return Pose(*eye, yaw=bearing + rng.uniform(-0.5, 0.5))


def sample_of(city, camera):
    frame = render(city, camera, SIZE_PX, SIZE_PX)
    boxes, kinds = defaultdict(list), {}
    for object_id, landmark in enumerate(city.landmarks, start=1):
        rows, columns = np.nonzero(frame.object_ids == object_id)
        if len(rows):
            boxes[landmark.name].append((columns.min(), rows.min(), columns.max(), rows.max()))
            framed = abs(camera.bearing_to(city.middle_of(landmark))) < math.radians(40)
            if framed and in_fair_sight(city, landmark, camera.position):
                kinds[landmark.name] = landmark.kind.name
    return Sample(frame.rgb, {name: boxes[name] for name in kinds}, kinds)


def lies_on(box, true_boxes):
    column, row = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    return any(
        left <= column <= right and top <= row <= bottom for left, top, right, bottom in true_boxes
    )


def measure(profile, views):
    """Return the CPU seconds for a view, and whether each landmark was found, by its kind."""
    detector = open_models(load_profile(profile), options=ModelOptions(cache=False)).detector
    detector.detect(np.zeros_like(views[0].image), ["tree"])  # loads the model
    found = defaultdict(list)
    began = time.process_time()
    for view in views:
        detections = detector.detect(view.image, list(view.boxes))
        for name, true_boxes in view.boxes.items():
            best = next(each for each in detections if each.phrase == name)
            found[view.kinds[name]].append(lies_on(best.box, true_boxes))
    return (time.process_time() - began) / len(views), found


def main():
    views = list(samples(UNSEEN_SCENES, VIEWS))
    seconds = {}
    for profile in ("untuned", "local"):
        seconds[profile], found = measure(profile, views)
        marks = [mark for kind in found.values() for mark in kind]
        recognised = sum(np.mean(kind) >= 0.5 for kind in found.values())
        print(
            f"{profile}: {seconds[profile]:.3f} s a view; found {sum(marks)} of {len(marks)} "
            f"({np.mean(marks):.1%}); {recognised} of {len(found)} kinds at least half the time"
        )
    print(f"local is {seconds['untuned'] / seconds['local']:.1f} times as fast")
