import math
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from citynav_bt import api
from citynav_bt.experiments.prompt_cases import load_cases, score_prompt
from citynav_bt.models import ModelOptions, load_profile, open_models
from citynav_bt.models.prompts import PromptLibrary
from citynav_bt.models.vision.detector import as_query
from citynav_bt.models.vision.owl_network import OwlNetwork
from citynav_bt.models.vision.rivals import rival_names, rival_vectors, shipped_vectors
from citynav_bt.perception.grounding import perceive
from citynav_bt.planning.oroi import ask_for_lead
from citynav_bt.shipped import SHIPPED_PROMPTS
from citynav_bt.sim.city import CitySimulator
from tests.runs.flying import lines, summary
from tests.sim.faulty import on_images, spoiling

pytestmark = pytest.mark.models


def opened(profile):
    return closing(open_models(load_profile(profile), options=ModelOptions(cache=False)))


@pytest.fixture(scope="module")
def local():
    with opened("local") as models:
        yield models


@pytest.fixture(scope="module")
def episode():
    return api.city_episodes("train", 1, scenes=["1"], difficulties=["easy"])[0]


@pytest.fixture(scope="module")
def view(episode):
    """The first landmark of the episode, in the middle of a frame."""
    start = replace(episode.start, z=episode.start.z - 24)
    simulator = CitySimulator()
    simulator.reset(episode.scene_id, start)
    return simulator.look([start.bearing_to(episode.true_landmarks[0].position)])[0]


def test_the_tuned_models_agree_with_stock_transformers(local, view, episode):
    landmark = episode.true_landmarks[0]
    phrases = [landmark.phrase]
    with opened("untuned") as stock:
        found = [
            perceive(episode.start, [view], models, phrases).sightings for models in (local, stock)
        ]
        vectors = [models.embedder.embed_images([view.rgb])[0] for models in (local, stock)]
    (ours,), (theirs,) = found
    for sighting in (ours, theirs):
        assert math.dist(sighting.position, landmark.position) < landmark.radius_m
    assert np.abs(np.subtract(ours.box, theirs.box)).max() < 16  # half a patch
    assert vectors[0] @ vectors[1] > 0.97


def test_a_small_crop_is_read_as_stock_transformers_reads_it(local, view):
    crop = np.ascontiguousarray(view.rgb[176:336, 176:336])
    other = np.ascontiguousarray(view.rgb[352:, :160])
    with opened("untuned") as stock:
        same, unlike = stock.embedder.embed_images([crop, other])
    (ours,) = local.embedder.embed_images([crop])
    assert ours @ same > max(0.85, ours @ unlike)


def test_a_view_is_encoded_once_however_many_phrases_are_asked(local, view):
    calls = []
    image = view.rgb[:, ::-1]
    local.begin_episode(0, calls.append)
    for phrases in (["tree"], ["car", "house"], ["road"]):
        local.detector.detect(image, phrases)
    assert sum(call.images for call in calls) == 1


def test_only_a_picture_of_flat_colour_is_encoded_by_fewer_patches(local, view):
    grain = np.random.default_rng(0).integers(0, 8, view.rgb.shape, dtype=np.uint8)
    found = [local.detector.finder.propose(it, ["tree"]) for it in (view.rgb, view.rgb ^ grain)]
    assert [len(each.boxes) for each in found] == [24 * 24 // 4, 24 * 24 // 2]


def test_the_small_model_chooses_by_its_prompt(local):
    details = {name: name for name in ("office block", "lake", "railway tracks")}
    choices = [
        ask_for_lead(local.language, "oroi@1", f"fly to the {landmark}", landmark, details)
        for landmark in ("fishing boat", "freight train")
    ]
    assert choices == ["lake", "railway tracks"]


def test_landmarks_of_held_out_cases_reach_an_ordered_f1_of_four_fifths(local):
    cases = load_cases(SHIPPED_PROMPTS / "landmarks" / "held-out.yaml")
    prompt = PromptLibrary().get("landmarks@1")
    assert score_prompt(prompt, cases, local.language, local.reader).mean >= 0.8


@pytest.mark.parametrize(
    ("photo", "phrase", "point"),
    [
        ("rgb_4", "tree", (130, 300)),
        ("rgb_6", "car", (400, 300)),
        ("rgb_9", "pavilion", (150, 320)),
    ],
)
def test_real_photos_are_understood(local, shared_data, photo, phrase, point):
    image = np.array(Image.open(shared_data / "photos" / f"{photo}.png").convert("RGB"))
    left, top, right, bottom = local.detector.detect(image, [phrase])[0].box
    assert left < point[0] < right
    assert top < point[1] < bottom


def test_the_recommended_tree_arrives_and_its_rerun_loads_no_model(episode, tmp_path):
    assert api.run(episodes=[episode], out=tmp_path / "first").summary()["sr"] == 1
    script = (
        "import sys; from citynav_bt import api\n"
        "api.run(episodes=sys.argv[1], out=sys.argv[2]); sys.exit('torch' in sys.modules)"
    )
    arguments = [tmp_path / "first" / "tasks.json", tmp_path / "again"]
    subprocess.run([sys.executable, "-c", script, *arguments], check=True, timeout=300)
    assert summary(tmp_path / "again")["model_calls"] == 0
    assert lines(tmp_path / "again")[0]["trajectory"] == lines(tmp_path / "first")[0]["trajectory"]


def test_reused_frames_make_a_rerun_free_on_a_server_with_pixel_noise(episode, tmp_path):
    rng = np.random.default_rng(0)

    def noisy(reply, previous):
        pixels = np.frombuffer(reply[0]["image_data_uint8"], np.uint8)
        noise = rng.integers(0, 2, len(pixels), dtype=np.uint8)
        return [reply[0] | {"image_data_uint8": (pixels ^ noise).tobytes()}, *reply[1:]]

    look = {"Perceive": {"captions": False, "turns_deg": [0]}}
    tree = {"version": 1, "do": ["ExtractLandmarks", look, "Stop"]}
    with api.serve_city("1", port=0, size=64) as real, spoiling(real, on_images(noisy)) as uri:
        calls = [
            api.run(tree, [episode], sim=uri, out=tmp_path / str(n), reuse_frames=reuse).summary()
            for n, reuse in enumerate([True, True, False])
        ]
    assert [each["model_calls"] > 0 for each in calls] == [True, False, True]


def test_the_doctor_saves_frames_and_tries_each_model(citynav, tmp_path):
    checked = citynav("doctor", "--out", tmp_path)
    assert (checked.status, checked.out.count("ok  ")) == (0, 9)
    assert Image.open(tmp_path / "depth.png").size == Image.open(tmp_path / "colour.png").size


def test_an_in_process_chat_model_gives_a_valid_reply():
    profile = load_profile(llm="huggingface:HuggingFaceTB/SmolLM2-135M-Instruct")
    with closing(open_models(profile)) as models:
        case = load_cases(SHIPPED_PROMPTS / "landmarks" / "cases.yaml")[3]
        prompt = PromptLibrary().get("landmarks@2")
        (answer,) = score_prompt(prompt, [case], models.language, models.reader).answers
    assert answer.fault is None
    assert answer.score > 0


def test_the_shipped_vectors_of_rival_kinds_are_the_default_models_own(local):
    profile, names = local.profile, rival_names()[::60]
    queries = OwlNetwork(profile.detector).encode_texts([as_query(name) for name in names])
    assert shipped_vectors()[profile.detector.model][::60] == pytest.approx(queries, abs=1e-3)
    texts = np.array(local.embedder._network.encode_texts(names))
    assert local.embedder.embed_texts(names) == pytest.approx(texts, abs=1e-3)
    assert rival_vectors(local.embedder)[::60] == pytest.approx(texts, abs=1e-3)
