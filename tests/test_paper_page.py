"""Runs "Reproducing the paper", against our AirSim server and stand-ins for the models."""

import json
import math
import re
import shlex
from contextlib import closing
from pathlib import Path

import pytest

from citynav_bt import api
from citynav_bt.sim.airsim.server import hosting
from citynav_bt.sim.city import build_city
from tests import doubles
from tests.models.chat_server import KEY, ChatServer
from tests.policies.tiny import write_untrained

PAGE = Path(__file__).parents[1] / "docs" / "paper.md"
PRICE = "price: {input: 1000, output: 2000}"  # a reply of 30 and 5 tokens costs 4 cents
PRICED = f"""
extends: paper
language: {{backend: openai, model: strong, {PRICE}}}
captioner: {{backend: openai, model: strong, {PRICE}}}
segmenter: {{backend: depth}}
"""
SMALL = {"sweep": ["--budget", "6"], "memory": ["--spacing", "200"]}


class Road:
    """Stands in for Grounding DINO: a road lies in the lower half of every view."""

    def detect(self, image, phrases):
        height, width = image.shape[:2]
        box = (0.0, 0.55 * height, float(width), 0.6 * height)
        return [doubles.Detection("road", box, 0.9)] if "road" in phrases else []


def fitting(schema):
    if "enum" in schema:
        return schema["enum"][0]
    kind = schema.get("type")
    if kind == "object":
        return {name: fitting(field) for name, field in schema["properties"].items()}
    if kind == "array":
        return [fitting(schema["items"])]
    return {"string": "road", "boolean": False, "integer": 1, "number": 1}.get(kind)


def stand_in(request):
    schema = request["response_format"]["json_schema"]["schema"]
    if "steps" in schema["properties"]:
        return json.dumps({"steps": [{"do": "go", "to": {"what": "kiosk"}}]})
    if "landmarks" in schema["properties"]:
        words = re.findall(r"[a-z]{4,}", request["messages"][-1]["content"].partition("\n\n")[0])
        return json.dumps({"landmarks": words[-1:]})
    return json.dumps(fitting(schema))


def commands():
    blocks = re.findall(r"```sh\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    return [shlex.split(line) for line in "".join(blocks).replace("\\\n", "").splitlines()]


def download():
    """Make what the page has a reader fetch."""
    for split, scene in (("train", "1"), ("val_seen", "1"), ("val_unseen", "101")):
        api.city_episodes(split, 1, difficulties=["easy"], scenes=[scene], out=f"{split}.json")
    (seen,), (unseen,) = api.load_episodes("val_seen.json"), api.load_episodes("val_unseen.json")
    facing = [0, 0, math.sin(seen.start.yaw / 2), math.cos(seen.start.yaw / 2)]
    start, end = [*seen.start.position, *facing], [*seen.goal, *facing]
    task = {"task_id": "t", "scene_id": 1, "instruction": seen.instruction, "degree": "easy"}
    task |= {"start_pose": start, "end_pose": end, "reference_landmark_idx_route": [1, 2]}
    scene = {"landmarks": [[1, "start", start], [2, "goal", end]], "navigation_tasks": [task]}
    flight = {"episode_id": unseen.episode_id, "pred_traj": unseen.reference.tolist()}
    for name, content in (
        ("enriched/env_1_data.json", scene),
        ("their-output/output_data_101.json", [flight]),
    ):
        Path(name).parent.mkdir()
        Path(name).write_text(json.dumps(content))
    for name in ("train.json", "val_seen.json", "val_unseen.json"):  # as if they were Unreal's
        Path(name).write_text(
            json.dumps({"episodes": json.loads(Path(name).read_text())["episodes"]})
        )


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("citynav_bt.models.modelset.open_detector", lambda *_: Road())
    monkeypatch.setattr(
        "citynav_bt.models.modelset.ImageTextEmbedder", lambda *_: doubles.FakeEmbedder()
    )
    monkeypatch.setattr("citynav_bt.api.serve.chosen_world", lambda *_: "unreal")
    monkeypatch.setattr(hosting, "build_city", lambda scene_id, _: build_city(scene_id))
    Path("priced.yaml").write_text(PRICED)
    with closing(ChatServer()) as running:
        running.script = [stand_in]
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        yield running


def expected_calls(printed):
    return int(re.search(r"Expect about ([\d,]+) hosted calls", printed)[1].replace(",", ""))


def test_the_pages_commands_run_from_the_downloads_to_the_tables(citynav, server):
    download()
    for name in ("seq2seq", "cma", "lingunet"):
        write_untrained(Path("policies", f"{name}.safetensors").resolve())
    printed = []
    with api.serve_city(None, port=0, size=48) as uri:
        swaps = {"airvln://127.0.0.1:30000": uri, "paper": "priced.yaml"}
        for _, *words in commands():
            before, files = len(server.requests), set(Path().rglob("*"))
            ran = citynav(*(swaps.get(word, word) for word in words), *SMALL.get(words[0], []))
            assert ran.status == 0, (words, ran.out, ran.err)
            printed.append((ran, server.requests[before:]))
            if "--dry-run" in words:
                assert (len(server.requests), set(Path().rglob("*"))) == (before, files)

    _, dry_build, build, dry_table, table, enriched, ablations, scored = printed
    for (dry, _), (real, requests) in ((dry_build, build), (dry_table, table)):
        assert expected_calls(dry.out) == expected_calls(real.err)
        assert "($" in dry.out
        assert f"${0.04 * len(requests):,.2f}" in real.err
    assert expected_calls(dry_build[0].out) == len(build[1])

    rows = [row.split(" | ")[:2] for row in table[0].out.splitlines() if row.startswith("| ")][2:]
    trees = re.findall(r"^\| .* \| `([\w/-]+)` \|$", PAGE.read_text(encoding="utf-8"), re.MULTILINE)
    published = [tree for tree in trees if tree == "citynav" or tree.startswith("baselines/")]
    splits = ("val\\_seen", "val\\_unseen")
    assert sorted(rows) == sorted([f"| {tree}", split] for tree in published for split in splits)
    assert "baselines/lm-nav" in enriched[0].out
    assert "100.0" in scored[0].out

    summaries = [json.loads(path.read_text()) for path in Path("runs").rglob("summary.json")]
    assert {(each["protocol"], each["endings"].get("error")) for each in summaries} == {
        ("citynav", None)
    }
    weaker = [each for each in ablations[1] if each["model"] != "strong"]
    assert {each["response_format"]["json_schema"]["name"] for each in weaker} == {"Ranking"}


def test_a_run_says_what_to_expect_and_what_it_spent(citynav, server):
    Path("reads.yaml").write_text("version: 1\ndo: [ExtractLandmarks, Stop]")
    given = (
        "run",
        "reads.yaml",
        "--models",
        "priced.yaml",
        "--sim",
        "city?size=32",
        "--out",
        "run",
    )
    assert expected_calls(citynav(*given, "--dry-run").out) == 3
    assert (server.requests, Path("run").exists()) == ([], False)
    ran = citynav(*given)
    assert ran.err.startswith("Expect about 3 hosted calls")
    assert "Spent, at the profile's prices: $0.12" in ran.out
    assert citynav(*given, "--resume", "--dry-run").out == "Expect no hosted calls.\n"
