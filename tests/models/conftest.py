import os
from contextlib import closing
from pathlib import Path

import pytest

from citynav_bt.benchmark import write_episodes
from citynav_bt.sim.city import WORLD, default_start
from tests.doubles import fake_episode
from tests.models.chat_server import KEY, ChatServer
from tests.runs.flying import everything_in

TREE = "version: 1\ndo:\n  - Fallback: [ExtractLandmarks: {id: read}, TakeOff]\n  - Stop"


@pytest.fixture
def server(monkeypatch):
    with closing(ChatServer()) as running:
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        monkeypatch.delenv("OPENAI_API_BASE", raising=False)
        yield running


@pytest.fixture
def other_server():
    with closing(ChatServer()) as running:
        yield running


@pytest.fixture
def fly(citynav, server, tmp_path, monkeypatch):
    """Fly two episodes that each ask for their landmarks, and check that no key gets out."""
    monkeypatch.chdir(tmp_path)
    Path("tree.yaml").write_text(TREE)
    Path("hosted.yaml").write_text("language: {backend: openai, model: m, retries: 1}")
    start = default_start("1")
    episodes = [
        fake_episode(name, start=start, world=WORLD, instruction=f"{name}: to the red tower")
        for name in "ab"
    ]
    write_episodes(episodes, "episodes.json")

    def flying(*flags, out="run"):
        inputs = ("tree.yaml", "--episodes", "episodes.json", "--models", "hosted.yaml")
        ran = citynav("run", *inputs, "--out", out, *flags)
        stored = everything_in(tmp_path) | everything_in(Path(os.environ["CITYNAV_CACHE"]))
        assert KEY.encode() not in b"".join([*stored.values(), (ran.out + ran.err).encode()])
        return ran

    return flying
