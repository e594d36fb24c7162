from contextlib import closing
from functools import partial
from importlib import import_module

import numpy as np
import pytest
import torch

from benchmarks import random_models
from benchmarks.gpu import CASES, PHRASES, difference, measure, models_on, picture, plainly
from citynav_bt.errors import InputError, OutageError
from citynav_bt.geometry import Pose, View
from citynav_bt.models import load_profile, open_models
from citynav_bt.models.devices import pick_device
from citynav_bt.models.vision import sam_networks
from citynav_bt.perception.grounding import perceive
from tests.doubles import FakeModels
from tests.models.pretend_gpu import pretend_gpu

HALVES = {torch.float16, torch.bfloat16}


def profile_of(folder, text, **options):
    (folder / "mine.yaml").write_text(text)
    return load_profile(folder / "mine.yaml", **options)


def test_the_pretended_gpu_refuses_a_tensor_that_was_left_behind():
    layer, inputs = torch.nn.Linear(2, 2), torch.ones(1, 2)
    with pretend_gpu(), torch.no_grad():
        with pytest.raises(RuntimeError, match="two devices"):
            layer(inputs.to("cuda"))
        with pytest.raises(RuntimeError, match="two devices"):
            layer.to("cuda")(inputs)
        with pytest.raises(TypeError, match="numpy"):
            layer(inputs.to("cuda")).numpy()
        assert layer(inputs.to("cuda")).cpu().numpy().shape == (1, 2)


def shrink(package, monkeypatch):
    """Half precision is slow on a CPU, and the packages come only in their full sizes."""
    if package == "groundingdino":
        monkeypatch.setattr("citynav_bt.models.vision.upstream_dino._SHORT_SIDE_PX", 224)
    if package == "segment_anything":
        building = import_module("segment_anything.build_sam")
        small = partial(building._build_sam, 32, 1, 2, [])
        monkeypatch.setitem(building.sam_model_registry, "vit_b", small)
        monkeypatch.setitem(sam_networks._KIND_BY_WIDTH, 32, "vit_b")


@pytest.mark.parametrize("name", CASES)
def test_each_model_runs_on_the_gpu_in_half_precision_as_on_the_cpu(name, tmp_path, monkeypatch):
    case = CASES[name]
    if not case.can_run:
        pytest.skip("the upstream extra has an environment of its own")
    shrink(case.package, monkeypatch)
    torch.manual_seed(0)
    line = case.write_model(tmp_path, small=True)
    numbers = range(3 if case.count > 4 else 1)
    with plainly(), models_on("cpu", tmp_path, line) as models:
        expected = case.task(models, numbers)
    with pretend_gpu() as gpu, models_on("cuda", tmp_path, line) as models:
        found = case.task(models, numbers)
    assert max(map(difference, found, expected)) < 0.02
    assert any(rows >= len(numbers) and kind in HALVES for rows, kind in gpu.products)


def test_the_benchmark_times_a_gpu_both_ways(tmp_path, monkeypatch):
    monkeypatch.setattr("benchmarks.gpu.device_for", lambda _: "cuda")
    with pretend_gpu() as gpu:
        figures = measure(CASES["SigLIP B/16, a text"], tmp_path, small=True)
    assert "0.00% off" in figures.split("; ")[1]
    assert set(gpu.products) == {(1, torch.float32), (16, torch.float16)}


def test_a_panorama_is_one_batch_that_counts_and_is_cached_view_by_view(tmp_path):
    line = random_models.owlvit(tmp_path, small=True)
    depth = np.full((64, 64), 9, np.float32)
    views = [View(picture(number, 64), depth, Pose(0, 0, 0), 1.0) for number in range(5)]

    def look(device, views):
        calls = []
        with (
            pretend_gpu() as gpu,
            closing(open_models(profile_of(tmp_path, f"device: {device}\n{line}"))) as models,
        ):
            models.detector.detect(picture(9, 64), PHRASES)
            gpu.products.clear()
            models.begin_episode(0, calls.append)
            perceive(Pose(0, 0, 0), views, FakeModels(detector=models.detector), PHRASES)
        fresh = [not call.cached for call in calls if call.images]
        return {rows for rows, _ in gpu.products}, fresh, models.facts["detector"]["computed_in"]

    assert look("cuda", views[1:3]) == ({2}, [True] * 2, "float16")
    assert look("cuda", views) == ({3}, [True, False, False, True, True], "float16")
    assert look("cpu", views)[:2] == (set(), [True] * 5)


def test_one_setting_places_every_local_model_that_names_no_device_of_its_own(tmp_path):
    text = "extends: paper\ndevice: cuda:1"
    text += "\nembedder: {backend: transformers, model: m, device: cpu}"
    text += "\nreader: {backend: trained}\nmodels: {mine: {backend: scoring, model: m}}"
    profile = profile_of(tmp_path, text, llm="huggingface:m")
    devices = {role: settings.device for role, settings in profile.filled().items()}
    assert (devices.pop("embedder"), devices.pop("captioner")) == ("cpu", "auto")
    assert devices == dict.fromkeys(
        ["language", "reader", "detector", "segmenter", "ocr", "models.mine"], "cuda:1"
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("device: gpu", "1:9: .*cuda"),
        ("language: {backend: openai, model: m, device: cpu}", "'device' has no effect"),
    ],
)
def test_a_wrong_device_is_refused(tmp_path, text, expected):
    with pytest.raises(InputError, match=expected):
        profile_of(tmp_path, text)


def test_a_gpu_that_is_not_there_is_named():
    with pretend_gpu(), pytest.raises(OutageError, match="cuda:1, and torch finds 1"):
        pick_device("cuda:1")


@pytest.mark.parametrize(("device", "expected"), [("cuda:1", (True, 1)), ("cpu", (False, 0))])
def test_the_ocr_takes_the_gpu_where_its_runtime_has_one(tmp_path, monkeypatch, device, expected):
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["CUDAExecutionProvider"])
    with closing(open_models(profile_of(tmp_path, f"device: {device}"))) as models:
        monkeypatch.setattr("rapidocr.RapidOCR._initialize", lambda *_: None)
        runtime = models.ocr._engine.cfg.EngineConfig.onnxruntime
    assert (runtime.use_cuda, runtime.cuda_ep_cfg.device_id) == expected
