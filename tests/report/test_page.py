from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from citynav_bt import api
from citynav_bt.geometry import Action
from citynav_bt.models.roles import Call
from citynav_bt.sim.city import WORLDS
from citynav_bt.trace.format import read_trace, write_trace
from tests.doubles import fake_episode
from tests.runs.flying import fly

HOSTILE = "</script><img src=x onerror=\"document.title='run'\"> [red] =1+1 50%_&"


@pytest.fixture
def run(tmp_path):
    tasks = [
        fake_episode("found", instruction=f"Fly to the red tower. {HOSTILE}"),
        fake_episode(HOSTILE, [Action.LEFT] * 12),
    ]
    return fly(tmp_path / "run", "citynav", tasks)


def give_a_hostile_reply(run):
    folder = run.trace_folder("found")
    files = {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != ".json"}
    trace = read_trace(folder)
    first, *later = trace.decisions
    call = Call("language", "m", False, 0.0, "landmarks@1", (("human", HOSTILE),), reply=HOSTILE)
    first = replace(first, leaves=(replace(first.leaves[0], calls=(call,)), *first.leaves[1:]))
    write_trace(folder, replace(trace, decisions=(first, *later)), files)


def test_an_episode_is_stepped_through_offline_with_no_error_and_text_stays_text(run, page):
    give_a_hostile_reply(run)
    page.context.set_offline(True)
    page.goto(api.write_report(run).as_uri())
    expect(page.locator("#episodes tbody tr")).to_have_count(2)
    page.fill("#search", "found")
    page.locator("#episodes tbody tr a").click()

    expect(page.locator("#instruction")).to_contain_text(HOSTILE)
    page.locator("#slider").fill("1")
    expect(page.locator(".message pre").last).to_have_text(HOSTILE)
    page.click("#later")
    expect(page.locator("#views figure")).to_have_count(5)
    expect(page.locator("#views .box").first).to_be_visible()
    while page.locator("#later").is_enabled():
        page.click("#later")
    assert page.locator("img[src=x]").count() == 0


def test_text_stays_text_in_the_terminal(citynav, tmp_path):
    fly(tmp_path / "[red]a\x1b[2J", "baselines/stop"), fly(tmp_path / "b", "baselines/stop")
    assert r"[red]a\x1b[2J" in citynav("compare", tmp_path / "[red]a\x1b[2J", tmp_path / "b").out


@pytest.mark.parametrize(("keep", "folders"), [("all", 2), ("failures", 1), ("none", 0)])
def test_images_are_kept_as_asked(tmp_path, keep, folders):
    tasks = [fake_episode("won"), fake_episode("lost", [Action.LEFT] * 12)]
    fly(tmp_path, "citynav", tasks, keep_images=keep)
    assert len({path.parent for path in tmp_path.glob("traces/*/*.jpg")}) == folders


@pytest.mark.parametrize(
    ("edit", "shown"),
    [
        (lambda text: text.replace("red tower", "tour \u00e0 \u2028eau"), "tour \u00e0"),
        (lambda text: text.replace("red tower", r"half \ud83d pair"), "half"),
        (lambda text: f"\ufeff{text}", "red tower"),
        (lambda text: f"{text});document.title=('run'", "the trace is damaged"),
        (lambda text: text.replace('"format":1', '"format":2'), "Upgrade citynav-bt"),
    ],
)
def test_a_trace_reaches_the_page_only_once_it_is_checked(tmp_path, page, edit, shown):
    run = fly(tmp_path, "citynav", [fake_episode()], budget=3)
    path = run.trace_folder("1") / "trace.json"
    path.write_text(edit(path.read_text()), encoding="utf-8")
    page.goto(f"{api.write_report(run).as_uri()}#episode=1")
    expect(page.locator("#decision")).to_contain_text(shown)
    assert page.title() != "run"


def test_a_report_that_is_written_again_renews_only_what_changed(tmp_path):
    lost = [fake_episode(name, [Action.LEFT] * 12) for name in "abcd"]
    run = fly(tmp_path / "run", "baselines/stop", lost)
    scripts = {name: next(run.path.glob(f"report/{name}-*.js")) for name in "abcd"}
    first = {name: (path.stat().st_ino, path.read_bytes()) for name, path in scripts.items()}

    (tmp_path / "causes.csv").write_text("episode_id,cause,note\nb,perception,my own note\n")
    api.give_causes(run, tmp_path / "causes.csv")
    (run.trace_folder("c") / "trace.json").unlink()
    scripts["d"].write_bytes(b"")  # as a power cut may leave it
    api.write_report(run)

    assert (scripts["a"].stat().st_ino, scripts["a"].read_bytes()) == first["a"]
    assert "my own note" in scripts["b"].read_text()
    assert "This episode has no trace" in scripts["c"].read_text()
    assert scripts["d"].read_bytes() == first["d"][1]


def test_each_version_of_the_city_has_its_own_picture_under_the_map(tmp_path):
    pictures = []
    for world in WORLDS:
        fly(tmp_path / world, "baselines/stop", [fake_episode(world=world)])
        pictures += [path.read_bytes() for path in (tmp_path / world).glob("report/city-*.jpg")]
    assert len(set(pictures)) == len(WORLDS)


def test_a_flight_exports_as_an_animation_and_a_cloud(run, tmp_path):
    from citynav_bt.open3d_loader import open3d

    assert Image.open(api.export_animation(run, tmp_path / "a.gif", "found")).n_frames > 3
    cloud = open3d().io.read_point_cloud(str(api.export_cloud(run, tmp_path / "a.ply", "found")))
    assert cloud.has_colors()
    kept = np.load(run.trace_folder("found") / "points.npy")[:, :3]
    assert np.array_equal(cloud.points, kept)
    assert np.linalg.norm(kept[:, :2] - (60, 0), axis=1).min() < 5  # the red tower
