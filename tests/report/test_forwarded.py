"""The commands on one machine and the page on another, with a forwarded port between them."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect

from citynav_bt.benchmark import write_episodes
from tests.report.forwarding import forwarded
from tests.runs.flying import episodes, fly, summary

PLUGIN = """
import pathlib, time
from tests import doubles

class Waiting(doubles.FakeSimulator):
    "The tower world, in which no flight takes off until a file says that its page is open."

    def reset(self, scene_id, start):
        deadline = time.monotonic() + 120
        while not pathlib.Path(__file__).with_name("open").exists():
            assert time.monotonic() < deadline
            time.sleep(0.05)
        super().reset(scene_id, start)

SIMULATORS = {"towers": lambda uri, options: Waiting()}
BACKENDS = {
    "reading": doubles.FakeLanguage,
    "captions": doubles.FakeCaptioner,
    "boxes": doubles.FakeDetector,
    "masks": doubles.FakeSegmenter,
    "vectors": doubles.FakeEmbedder,
}
"""
PROFILE = """
language: {backend: reading}
captioner: {backend: captions}
detector: {backend: boxes}
segmenter: {backend: masks}
embedder: {backend: vectors}
"""
WIDTH_OF_PICTURE = """async (image) => {
  const picture = Object.assign(new Image(), { src: image.href.baseVal });
  await picture.decode();
  return picture.naturalWidth;
}"""


@contextmanager
def over_ssh(*arguments):
    """Give a command's process, with the port and the path of the address that it prints."""
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    environment["SSH_CONNECTION"] = "127.0.0.1 50000 127.0.0.1 22"
    command = [sys.executable, "-m", "citynav_bt", *map(str, arguments)]
    # A shell's background job ignores interrupts, and its children would too.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)
    signal.signal(signal.SIGINT, before)
    with process:
        try:
            first = process.stderr.readline()
            address = re.fullmatch(r"Watch it at http://127.0.0.1:(\d+)(/.+/)\n", first)
            assert address, first
            port, path = address.groups()
            assert f"ssh -N -L {port}:127.0.0.1:{port} " in process.stderr.readline()
            yield process, int(port), path
        finally:
            process.send_signal(signal.SIGINT)  # which also ends its workers


@pytest.mark.parametrize(("host", "workers"), [("localhost", 1), ("127.0.0.1", 2)])
def test_a_run_is_watched_paused_stepped_and_left_through_a_tunnel(tmp_path, page, host, workers):
    (tmp_path / "towers.py").write_text(PLUGIN)
    (tmp_path / "models.yaml").write_text(PROFILE)
    write_episodes(episodes(2), tmp_path / "episodes.json")
    command = ["run", "citynav", "--live", "--workers", workers, "--sim", "towers://"]
    command += ["--plugin", tmp_path / "towers.py", "--models", tmp_path / "models.yaml"]
    command += ["--episodes", tmp_path / "episodes.json", "--out", tmp_path / "run"]
    with over_ssh(*command) as (process, port, path), forwarded(port) as tunnel:
        page.goto(f"http://{host}:{tunnel.port}{path}")
        page.click("#pause")
        expect(page.locator("#live-state")).to_have_text("Paused")
        (tmp_path / "open").touch()
        expect(page.locator("#live-flights a")).to_have_count(workers, timeout=120_000)
        expect(page.locator("#position")).to_have_text("Decision 1 of 1")
        running = page.locator("#tree .node.running").last
        expect(running).to_contain_text("TakeOff")
        page.click("#step")
        expect(page.locator("#position")).to_have_text("Decision 2 of 2", timeout=120_000)
        expect(running).to_contain_text("FlyToWaypoint")
        assert page.locator("#views image").first.evaluate(WIDTH_OF_PICTURE) == 48
        assert process.poll() is None
        if workers == 1:
            page.close()
        else:
            page.click("#go")
            expect(page.locator("#live-state")).to_contain_text("has ended", timeout=120_000)
        assert process.wait(120) == 0
    assert summary(tmp_path / "run")["sr"] == 1


def test_a_folder_is_viewed_on_a_chosen_port_and_outlasts_a_lost_tunnel(tmp_path, page):
    run = fly(tmp_path / "run", "citynav", episodes(1), keep_images="all")
    with socket.create_server(("127.0.0.1", 0)) as free:
        chosen = free.getsockname()[1]
    with ExitStack() as opened:
        process, port, path = opened.enter_context(over_ssh("view", run.path, "--port", chosen))
        assert port == chosen
        tunnel = opened.enter_context(forwarded(port))
        for host in ("localhost", "127.0.0.1"):
            page.goto(f"http://{host}:{tunnel.port}{path}#episode=1")
            assert page.locator("#views image").first.evaluate(WIDTH_OF_PICTURE) == 48
            page.wait_for_load_state("networkidle")
            tunnel.drop()
            expect(page.locator("#live-state")).to_contain_text("reload this page")
            page.reload()
            expect(page.locator("#episode-id")).to_have_text("1")
            page.wait_for_load_state("networkidle")
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 0


def test_a_port_that_is_taken_is_refused_before_the_run_has_a_folder(tmp_path, citynav):
    command = ["run", "baselines/stop", "--instruction", "Stop.", "--out", tmp_path / "run"]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = citynav(*command, "--live", "--port", taken.getsockname()[1])
    assert (refused.status, "cannot be used" in refused.err) == (2, True)
    assert not (tmp_path / "run").exists()
