"""A user's causes, when the errors that they explain are flown again."""

import pytest
from playwright.sync_api import expect

from citynav_bt import api
from citynav_bt.errors import InputError
from citynav_bt.geometry import Action
from tests.doubles import FakeLanguage, FakeModels, fake_episode, read_towers
from tests.runs.flying import everything_in, fly, lines, summary

ASTRAY = [Action.LEFT] * 12
TASKS = [
    fake_episode("lost", ASTRAY, instruction="Fly to the red tower."),
    fake_episode("breaks", instruction="Fly to the red tower, always."),
    fake_episode("strays", ASTRAY, instruction="Fly to the red tower, once."),
    fake_episode("mended", ASTRAY, instruction="Fly to the red tower, once."),
    fake_episode("wins", instruction="Fly to the red tower, once."),
]
CAUSES = """episode_id,cause,decision,note
lost,reasoning,2,not reflown
breaks,error,1,my leaf
strays,ambiguous instruction,1,two towers
mended,error,,the server fell
wins,reasoning,1,déjà vu
"""
AFTERWARDS = {
    "lost": ("reasoning", 1, "not reflown"),
    "breaks": ("error", 0, "my leaf"),
    "strays": ("ambiguous instruction", 0, "two towers"),
}


def flown(folder, breaking, **options):
    def read(question):
        if any(word in question.variables["instruction"] for word in breaking):
            raise RuntimeError("the reader broke")
        return read_towers(question)

    models = FakeModels(FakeLanguage({"landmarks": read}))
    return fly(folder, "citynav", TASKS, models=models, keep_images="none", **options)


def reflown(folder, **options):
    return flown(folder, ["always"], resume=True, refly_errors=True, **options)


def users_causes(folder):
    causes = {line["episode_id"]: line["cause"] for line in lines(folder) if line["cause"]}
    return {
        name: (cause["kind"], cause["decision"], cause["evidence"])
        for name, cause in causes.items()
        if cause["source"] == "user"
    }


@pytest.fixture
def folder(tmp_path):
    assert flown(tmp_path / "run", ["always", "once"]).summary()["errors"] == 4
    return tmp_path / "run"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "causes.csv").write_text(CAUSES, encoding="utf-8")
    return tmp_path / "causes.csv"


def test_a_cause_stays_where_it_can_hold_and_is_shown_as_earlier_where_not(folder, file, page):
    api.give_causes(folder, file)
    for _ in range(2):
        reflown(folder)
        assert users_causes(folder) == AFTERWARDS
    assert summary(folder)["cause_sources"] == {"guess": 1, "user": 3}
    api.give_causes(folder, api.export_failures(folder, file.with_name("failures.csv")))
    for episode, note in [("wins", "déjà vu"), ("mended", "the server fell")]:
        page.goto(f"{api.write_report(folder).as_uri()}#episode={episode}")
        expect(page.locator("#earlier-cause")).to_contain_text(note)


def test_a_file_that_was_filled_in_before_the_errors_were_flown_again_is_still_taken(folder, file):
    reflown(folder)
    api.give_causes(folder, file)
    assert users_causes(folder) == AFTERWARDS
    assert summary(folder)["sr"] == 0.2


def test_causes_outlast_a_reflight_that_is_interrupted(folder, file):
    def interrupt(progress):
        if progress.running:
            raise KeyboardInterrupt

    api.give_causes(folder, file)
    with pytest.raises(KeyboardInterrupt):
        reflown(folder, watch=interrupt)
    assert len(lines(folder)) == 1
    file.write_text("episode_id,cause,decision,note\nbreaks,error,7,corrected\n")
    api.give_causes(folder, file)
    flown(folder, ["always"], resume=True)
    assert users_causes(folder) == AFTERWARDS | {"breaks": ("error", 0, "corrected")}


def test_a_damaged_store_of_causes_is_never_written_over(folder):
    (folder / "reflown.json").write_text('{"format": 2}')
    before = everything_in(folder)
    with pytest.raises(InputError, match=r"reflown\.json: it is damaged, or from a newer"):
        reflown(folder)
    assert everything_in(folder) == before


def test_an_open_page_follows_new_causes_and_new_flights(folder, file, page):
    with api.serve_report(folder) as viewer:
        page.goto(f"{viewer.url}#sort=id")  # an address of its own, so it follows no flight
        expect(page.locator("#episodes .badge", has_text="error")).to_have_count(4)
        api.give_causes(folder, file)
        expect(page.locator("#episodes td.cause", has_text="(yours)")).to_have_count(5)
        reflown(folder)
        expect(page.locator("#episodes .badge", has_text="error")).to_have_count(1)
        expect(page.locator(".headline .figure").first).to_have_text("20.0%")
