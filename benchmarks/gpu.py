"""Runs every local model on a GPU, with random weights: its time, and its agreement with the CPU.

Nothing is downloaded. The `groundingdino` and `segment-anything` packages take part where they are
installed, as in the environment that `.ci/upstream-env` makes.
"""

import math
import time
from collections.abc import Callable
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import torch

from benchmarks import random_models
from citynav_bt.geometry import Pose, View
from citynav_bt.models import ModelOptions, arithmetic, load_profile, open_models
from citynav_bt.models.checkup import Landmarks
from citynav_bt.models.devices import device_for
from citynav_bt.models.roles import Question, UnusableReplyError

PHRASES = ("red barn", "water tower", "pond")
BOXES = ((40, 60, 200, 300), (220, 100, 480, 260), (10, 300, 500, 500))


def picture(number, side_px=512):
    blocks = np.random.default_rng(number).integers(0, 256, (8, 8, 3), dtype=np.uint8)
    return blocks.repeat(side_px // 8, axis=0).repeat(side_px // 8, axis=1)


def sentence(number):
    return f"pass {number} red barns, turn left and land by the pond"


# Each task works on some numbered inputs, and returns an array for each.


def detect(models, numbers):
    images, finder = list(map(picture, numbers)), models.detector.finder
    finder.expect(images)
    return [np.sort(finder.propose(image, PHRASES).scores) for image in images]


def embed_crops(models, numbers):
    return models.embedder.embed_crops([picture(number, 128) for number in numbers])


def embed_texts(models, numbers):
    return models.embedder.embed_texts(list(map(sentence, numbers)))


def segment(models, numbers):
    depth = np.ones((512, 512), np.float32)
    views = [View(picture(number), depth, Pose(0, 0, 0), math.pi / 2) for number in numbers]
    return [np.array(models.segmenter.segment(view, BOXES), np.float32) + 1 for view in views]


def read(models, numbers):
    for number in numbers:
        models.reader.mark(sentence(number))
    encoded = models.reader._loaded.encoder.encode([sentence(it).split() for it in numbers])
    return [each.vectors.astype(np.float32) for each in encoded]


def score(models, numbers):
    chat = models.language._backend._chat
    prompts = [chat._encode(sentence(number)) for number in numbers]
    return [np.concatenate(chat._log_probabilities(prompt, PHRASES)) for prompt in prompts]


def write(models, numbers):
    for number in numbers:
        with suppress(UnusableReplyError):
            question = Question("landmarks@1", {"instruction": sentence(number)}, Landmarks)
            models.language.ask(question)
    network = models.language._backend._chat.network
    with torch.inference_mode():
        logits = network(torch.tensor([[200 + it] for it in numbers], device=network.device)).logits
    return logits.float().cpu().numpy()


@dataclass(frozen=True)
class Case:
    write_model: Callable
    task: Callable
    count: int = 4  # of the inputs that are timed
    package: str = "transformers"

    @property
    def can_run(self):
        return find_spec(self.package) is not None


CASES = {
    "OWL-ViT B/32, a view": Case(random_models.owlvit, detect, 16),
    "SigLIP B/16, a crop": Case(random_models.siglip, embed_crops, 16),
    "SigLIP B/16, a text": Case(random_models.siglip, embed_texts, 16),
    "the reader's MPNet, a sentence": Case(random_models.reader, read),
    "Flan-T5 base, a choice": Case(random_models.flan_t5, score),
    "SmolLM2 135M, a reply": Case(random_models.smollm, write),
    "OWL-ViT B/32 by transformers, a view": Case(random_models.stock_owlvit, detect),
    "Grounding DINO by transformers, a view": Case(random_models.grounding_dino, detect),
    "SAM ViT-B by transformers, a view": Case(random_models.sam, segment),
    "the groundingdino package, a view": Case(
        random_models.groundingdino_package, detect, package="groundingdino"
    ),
    "the segment-anything package, a view": Case(
        random_models.segment_anything_package, segment, package="segment_anything"
    ),
}


def models_on(device, folder, line):
    (folder / "profile.yaml").write_text(f"device: {device}\n{line}")
    profile = load_profile(folder / "profile.yaml")
    return closing(open_models(profile, options=ModelOptions(cache=False)))


@contextmanager
def plainly():
    """Run in float32, on one input at a time. A generating model keeps its checkpoint's type."""
    with (
        patch.object(arithmetic, "precision_on", lambda *_: arithmetic.FULL_PRECISION),
        patch.object(arithmetic, "GPU_BATCH", 1),
    ):
        yield


def difference(found, expected):
    """Return the mean difference, as a share of the mean size."""
    return float(np.abs(found - expected).mean() / np.abs(expected).mean())


def timed(case, models, count):
    """Return the result for input 0, and the seconds for each of some more once it is warm."""
    first, *_ = case.task(models, range(count))
    began = time.perf_counter()
    case.task(models, range(count, 2 * count))  # its results reach the CPU, so the GPU has ended
    return first, (time.perf_counter() - began) / count


def measure(case, folder, small=False):
    torch.manual_seed(0)
    line = case.write_model(folder, small)
    with plainly(), models_on("cpu", folder, line) as models:
        expected, cpu_s = timed(case, models, 1)
    figures = [f"CPU in float32 {cpu_s:.3f} s"]
    if device_for("auto") == "cpu":
        return figures[0]
    seconds = []
    for name, way in (("one at a time in float32", plainly), ("as shipped", nullcontext)):
        with way(), models_on("cuda", folder, line) as models:
            found, taken_s = timed(case, models, case.count)
        seconds.append(taken_s)
        figures.append(f"GPU {name} {taken_s:.4f} s, {difference(found, expected):.2%} off")
    return "; ".join([*figures, f"{seconds[0] / seconds[1]:.1f} times as fast"])


def main():
    has_gpu = device_for("auto") != "cpu"
    print(torch.cuda.get_device_name() if has_gpu else "torch finds no GPU, so only the CPU runs.")
    for name, case in CASES.items():
        with TemporaryDirectory() as folder:
            found = measure(case, Path(folder)) if case.can_run else "it is not installed"
        print(f"{name}: {found}", flush=True)
