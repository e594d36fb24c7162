import math
from contextlib import closing

import numpy as np
import PIL.Image
import pytest

from citynav_bt import api
from citynav_bt.leaves.asking import AskWhether
from citynav_bt.models.roles import UnusableReplyError
from citynav_bt.planning.landmark import Landmark
from citynav_bt.testing import try_leaf
from tests.doubles import START, FakeLanguage, FakeModels, FakeSimulator, fake_episode, pixels_of
from tests.leaves.writing import Flown, write
from tests.models.chat_server import ChatServer
from tests.runs.flying import fly
from tests.sim.stage import Stage

THERE = 'messages:\n  - human: "Are we there? {instruction}"\n'
WAY = """
messages: [human: "{landmark}; {notes}; {history}; {drone}"]
reply:
  way: [left, right]
  metres: {type: number, min: 0, max: 50}
  notes: text
"""
CONTRACT = """
version: 1
description: Fly on until the model, looking down, says that we are there; then go home.
do:
  - Climb: {by_m: 80}
  - Loop:
      until: {AskWhether: {prompt: there@1, turns_deg: [0], pitch_deg: -90}}
      limit: 9
      do: [Forward: {distance_m: 20}]
  - ReturnToStart
  - Stop
"""


@pytest.fixture
def server(monkeypatch):
    with closing(ChatServer()) as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        yield running


@pytest.fixture
def contract(tmp_path):
    tree = write(tmp_path, "Stop", there=THERE)
    tree.write_text(CONTRACT)
    return tree


def test_a_tree_that_asks_flies_the_city_with_a_served_model(tmp_path, contract, server):
    server.script = ['{"answer": false}', '{"answer": "false"}', '{"answer": true}']
    episode = api.city_episodes("train", 1)[0]
    flown = Flown(
        tmp_path, contract, None, episode, sim="city?size=64", models="local", llm="openai:m"
    )
    offsets = flown.path[:, :3] - episode.start.position
    assert np.hypot(*offsets[:, :2].T).max() == pytest.approx(40)
    assert (offsets[:, 2].min(), flown.line["ending"], flown.line["contacts"]) == (-80, "stop", 0)
    assert np.linalg.norm(offsets[-1]) < 5
    label, picture, words = server.requests[0]["messages"][0]["content"]
    assert ("straight down" in label["text"], picture["type"]) == (True, "image_url")
    assert episode.instruction in words["text"]
    assert flown.runs_of("AskWhether")[-1]["calls"][-1]["reply"] == '{"answer": true}'
    assert len(list(tmp_path.glob("run/traces/*/*.jpg"))) == 3


def test_a_replys_fields_steer_other_nodes_and_the_next_prompt(tmp_path):
    steer = "Switch: {port: way, cases: {left: [Turn: {degrees: -90}]}}, Forward: {port: metres}"
    until = "{Compare: {port: metres, below: 1}}"
    loop = f"{{until: {until}, limit: 5, do: [Ask: {{prompt: way@1}}, {steer}]}}"
    replies = iter([{"way": "Left", "metres": 20, "notes": "n"}, {"way": "right", "metres": 0}])
    tree = write(tmp_path, f"ExtractLandmarks, Loop: {loop}", way=WAY)
    flown = Flown(tmp_path, tree, {"way": lambda _: next(replies)})
    assert flown.path[-1, :2] == pytest.approx([0, -20])
    first, second = (each.variables for each in flown.asked("way"))
    assert (first["landmark"], first["notes"], first["history"]) == ("red tower", "none", "none")
    assert (second["notes"], second["history"]) == ("n", "left 20")
    assert second["drone"].endswith("heading 270 degrees, with the start 20 m behind")


def test_every_kind_of_picture_is_labelled_and_traced(tmp_path):
    ask = (
        "prompt: there@1, turns_deg: [-90], earlier: 1, views_from: [scene], crop: true, map_m: 200"
    )
    body = f"AskWhether: {{{ask}}}, Forward: {{distance_m: 10}}"
    loop = f"Loop: {{limit: 2, on_limit: succeed, do: [{body}]}}"
    tree = write(tmp_path, f"ExtractLandmarks, Perceive: {{turns_deg: [0]}}, {loop}", there=THERE)
    flown = Flown(tmp_path, tree)
    question = flown.asked("there")[1]
    assert question.labels[:3] == [
        "90 degrees left",
        "ahead, taken earlier from 10 m away (behind)",
        "90 degrees left, taken earlier from 10 m away (behind)",
    ]
    crop, chart = question.images[3:]
    assert pixels_of(crop, "red").mean() > 0.1
    # The tower's wall is 46 m ahead, on a map of 200 m across.
    rows, columns = np.nonzero(pixels_of(chart, "red"))
    assert (rows.mean(), columns.mean()) == pytest.approx((192 - 46 * 1.92, 192), abs=8)
    assert len(flown.trace["decisions"][1]["views"]) == 5


@pytest.mark.parametrize(
    ("pointed", "end", "status"),
    [
        ({"picture": 2, "x": 50, "y": 50}, 48, "success"),
        ({"picture": 2, "x": 5, "y": 5}, 0, "failure"),
        ({"picture": 3, "x": 50, "y": 50}, 0, "failure"),
    ],
    ids=["a tower", "the sky", "no such picture"],
)
def test_a_point_in_a_picture_becomes_a_place(tmp_path, pointed, end, status):
    nodes = "ExtractLandmarks, ForceSuccess: [Point: {turns_deg: [90, 0]}, FlyTo: {place: pointed}]"
    flown = Flown(tmp_path, write(tmp_path, nodes), {"point": {"found": True} | pointed})
    assert math.dist(flown.path[-1, :2], (end, 0)) <= 3
    assert flown.runs_of("Point")[0]["status"] == status


def test_an_unusable_reply_is_no_yes(tmp_path):
    tree = write(tmp_path, "AskWhether: {prompt: there@1}", there=THERE)
    line = Flown(tmp_path, tree, {"there": UnusableReplyError("turtles")}).line
    assert (line["ending"], line["events"]) == ("gave_up", {"unusable_replies": 1})


def test_a_budget_counts_the_calls_of_a_named_model(tmp_path):
    ask = "AskWhether: {prompt: there@1, model: costly}"
    tree = write(tmp_path, f"Budget: {{model_calls: 1, do: [{ask}]}}", there=THERE)
    costly = FakeLanguage()
    Flown(tmp_path, tree, models=FakeModels(named={"costly": costly}))
    assert len(costly.questions) == 1


@pytest.mark.parametrize(
    ("nodes", "said"),
    [
        ("Ask: {prompt: there@1}", "declares no reply"),
        ("Ask: {prompt: way@1}", "reads 'landmarks', which nothing before it writes"),
        ("Ask: {prompt: typo@1}", "Ask reads 'nots'"),
        ("AskWhether: {prompt: typo@1}", "changes 'answer'"),
        ("ExtractLandmarks: {prompt: typo@1}", "declares a reply"),
        ("AskWhether: {prompt: there@1, turns_deg: [], pitch_deg: 5}", "no effect"),
        ("ExtractLandmarks, Ask: {prompt: way@1}, Forward: {port: way}", "writes it as Literal"),
        ("ExtractLandmarks, Ask: {prompt: way@1}, Compare: {port: way, equals: up}", "never 'up'"),
        ("ExtractLandmarks, Ask: {prompt: way@1}, Compare: {port: notes, above: 2}", "never 2"),
    ],
)
def test_wrong_wiring_is_refused_with_its_line(tmp_path, nodes, said):
    typo = 'messages: [human: "{nots}"]\nreply: {answer: text}'
    tree = write(tmp_path, nodes, there=THERE, way=WAY, typo=typo)
    with pytest.raises(api.InputError, match=f"tree.yaml:2:.*{said}"):
        api.load_tree(tree, prompts=tmp_path / "prompts")


@pytest.mark.parametrize(
    "reply",
    [
        "{a: colour}",
        "{A b: text}",
        "{json: text}",
        "{a: [x]}",
        "{a: {min: 1}}",
        "{a: {one_of: [x, y], default: z}}",
    ],
)
def test_a_faulty_field_is_refused_in_its_own_file(tmp_path, reply):
    tree = write(tmp_path, "Ask: {prompt: bad@1}", bad=f"messages: [human: hi]\nreply: {reply}")
    with pytest.raises(api.InputError, match=r"v1\.yaml:2:"):
        api.load_tree(tree, prompts=tmp_path / "prompts")


def test_a_replys_fields_count_in_the_prompts_hash(tmp_path):
    write(tmp_path, "Stop", a=WAY, b=WAY.replace("50", "60"), c=f"# the same\n{WAY}")
    a, b, c = (api.PromptLibrary(tmp_path / "prompts").get(f"{it}@1").sha256 for it in "abc")
    assert b != a == c


@pytest.mark.parametrize(
    ("nodes", "said"),
    [
        ("AskWhether: {prompt: there@1}", "cannot see.*ModelCanSee"),
        ("Fallback: [ModelCanSee, AskWhether: {prompt: there@1}]", "cannot see"),
        ("Perceive: {captions: false, model: language}", "can have no effect"),
        ("ExtractLandmarks: {model: costly}", "names no model 'costly'"),
        ("ExtractLandmarks, Ask: {prompt: way@1}", "only chooses"),
    ],
)
def test_what_the_model_cannot_answer_is_refused_before_take_off(tmp_path, nodes, said):
    with pytest.raises(api.InputError, match=f"tree.yaml:2:.*{said}"):
        Flown(tmp_path, write(tmp_path, nodes, there=THERE, way=WAY), models="local")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("sees", [True, False])
@pytest.mark.parametrize(
    "guarded",
    [
        "ForceSuccess: [ModelCanSee, ASK]",
        "Fallback: [Invert: [ModelCanSee], ASK]",
        "IfThenElse: {if: ModelCanSee, then: [ASK]}",
    ],
)
def test_a_guarded_branch_is_flown_only_by_a_model_that_sees(tmp_path, guarded, sees):
    tree = write(tmp_path, guarded.replace("ASK", "AskWhether: {prompt: there@1}"), there=THERE)
    language = FakeLanguage(sees_images=sees)
    assert Flown(tmp_path, tree, models=FakeModels(language)).line["ending"] == "stop"
    assert len(language.questions) == sees


def test_a_tilt_is_refused_before_take_off_where_the_camera_is_fixed(tmp_path, contract):
    sim = FakeSimulator()
    with pytest.raises(api.InputError, match=r"tree.yaml:7:.*pitch_deg: -90.*look_tilted"):
        Flown(tmp_path, contract, sim=sim)
    assert sim.pose == START


def test_any_prompt_is_scored_on_cases_with_pictures(citynav, tmp_path, server):
    write(tmp_path, "Stop", there=THERE)
    PIL.Image.new("L", (8, 8)).save(tmp_path / "roof.png")
    case = "- {given: {instruction: %s}, pictures: [roof.png], expect: {answer: %s}}\n"
    cases = tmp_path / "cases.yaml"
    cases.write_text(
        "cases:\n" + case % ("a", "true") + case % ("b", "false") + case % ("c", "false")
    )
    server.script = ['{"answer": true}']
    command = "prompts", "test", "there", "--cases", cases, "--prompts", tmp_path / "prompts"
    rows = [row.split() for row in citynav(*command, "--llm", "openai:m").out.splitlines()]
    assert (rows[-2][:3], rows[-1][:4]) == (
        ["there@1", "3", "0.333"],
        ["no", "model", "3", "0.667"],
    )
    assert server.requests[0]["messages"][0]["content"][1]["type"] == "image_url"
    assert "cannot see" in citynav(*command).err

    cases.write_text(cases.read_text() + "- {pictures: [lost.png], expect: {answer: maybe}}")
    refused = citynav(*command, "--llm", "openai:other").err
    assert (refused.count("cases.yaml:5:"), len(server.requests)) == (3, 3)


def test_a_prompt_is_scored_on_a_shipped_profiles_further_model(citynav, tmp_path, server):
    cases = tmp_path / "cases.yaml"
    cases.write_text("cases: [{instruction: go, landmark: boat, objects: [a, b], leads: [b]}]")
    server.script = ['{"choice": "b"}']
    citynav("prompts", "test", "oroi@1", "--cases", cases, "--models", "paper", "--model", "weaker")
    assert [request["model"] for request in server.requests] == ["gpt-5.4-nano"]


def test_a_server_with_no_camera_call_is_refused_before_take_off(tmp_path):
    stage = Stage()
    tree = {"version": 1, "do": [{"Climb": {"by_m": 20}}, {"Perceive": {"pitch_deg": -45}}]}
    with stage.served() as uri, pytest.raises(api.InputError, match="refused simSetCameraPose"):
        fly(tmp_path, tree, [fake_episode()], sim=uri)
    assert stage.pose.z == -10


def test_a_leaf_that_asks_can_be_tried_alone():
    models = FakeModels(FakeLanguage({"arrived": {"answer": False}}))
    given = {"landmarks": (Landmark("mill"),)}
    trial = try_leaf(AskWhether, {"prompt": "arrived@1"}, given, sim=FakeSimulator(), models=models)
    assert (trial.reason, models.language.questions[0].variables["landmark"]) == (
        "answer: False",
        "mill",
    )
