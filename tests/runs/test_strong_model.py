"""The stand-in server of the benchmark `strong-model`, and what a run with it says."""

from contextlib import closing

import pytest

from benchmarks import navigation, strong_model
from citynav_bt import api
from tests.models.chat_server import KEY, ChatServer
from tests.runs.flying import lines


@pytest.mark.parametrize(("error_rate", "verdict"), [(0, "yes"), (1, "no")])
def test_the_stand_in_judges_what_is_in_the_box(tmp_path, monkeypatch, error_rate, verdict):
    """The oracle's boxes are all true, so the right answer is always yes."""
    episodes = tmp_path / "two.json"
    api.city_episodes("train", 2, world="city@2", kinds=["relative"], scenes=["2"], out=episodes)
    monkeypatch.setattr(navigation, "OUT", tmp_path)
    monkeypatch.setattr(navigation, "episodes", lambda name: episodes)
    options = {"sim": "city?size=96", "budget": 30}
    run = strong_model.fly_advised(error_rate, "two", "oracle", "test", **options)
    traces = "".join(each.read_text() for each in tmp_path.glob("*/traces/*/trace.json"))
    said = {word for word in ("yes", "no") if f'"{word}: ' in traces}
    assert said == {verdict}
    assert "models.oracle" in run.summary()["oracle"]


@pytest.mark.parametrize(("sees", "most"), [("true", 8 + 6 + 14), ("false", 0)])
def test_the_forecast_keeps_within_the_budgets_of_calls(tmp_path, monkeypatch, sees, most):
    profile = tmp_path / "advised.yaml"
    profile.write_text(f"models:\n  costly: {{backend: openai, model: large, sees: {sees}}}\n")
    options = {"models": profile, "set": [f"{node}.model=costly" for node in strong_model.NODES]}
    episodes = api.city_episodes("train", 1)
    with closing(ChatServer()) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        forecast = api.running.forecast_run("citynav-plus", episodes, **options)
    assert forecast.calls_at_worst == most


def test_the_forecast_counts_a_question_for_each_landmark(monkeypatch):
    def calls(node):
        tree = {"version": 1, "do": [{"ExtractLandmarks": {"given": True}}, node]}
        return api.forecast_run(tree, api.city_episodes("train", 1), llm="openai:large").calls

    ask = {"AskWhether": {"prompt": "arrived@1"}}
    with closing(ChatServer()) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        assert (calls(ask), calls({"ForEachLandmark": [ask]})) == (1, 3)


def test_a_served_model_that_turns_pictures_down_is_asked_once_and_the_flight_goes_on(
    tmp_path, monkeypatch
):
    profile = tmp_path / "advised.yaml"
    profile.write_text("extends: oracle\nmodels:\n  text: {backend: openai, model: small}\n")
    options = {"models": profile, "set": [f"{node}.model=text" for node in strong_model.NODES]}
    episodes = api.city_episodes("train", 1, world="city@2", kinds=["relative"], scenes=["2"])
    with closing(ChatServer()) as server:
        server.script = [(400, {"message": "this model does not support image input"})]
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        run = api.run(episodes=episodes, sim="city?size=96", out=tmp_path / "run", **options)
    asked = [request for request in server.requests if "image_url" in str(request)]
    assert (len(asked), run.summary()["events"]["unusable_replies"]) == (1, 1)
    assert [line["ending"] for line in lines(tmp_path / "run")] == ["stop"]
