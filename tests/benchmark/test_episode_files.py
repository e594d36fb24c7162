import gzip
import json
import math
import tracemalloc
from pathlib import Path

import pytest

from citynav_bt.benchmark import load_episodes, select_episodes, write_episodes
from citynav_bt.errors import InputError
from citynav_bt.origin import Origin
from tests.doubles import fake_episode

HALF = math.sqrt(0.5)


def entry(**changes):
    return {
        "episode_id": "e1",
        "trajectory_id": "t1",
        "scene_id": 5,
        "instruction": {"instruction_text": "go to the café", "instruction_tokens": [1]},
        "start_position": [1, 2, -3],
        "start_rotation": [HALF, 0, 0, HALF],
        "goals": [{"position": [1, 7, -3]}],
        "reference_path": [[1, 2, -3, 0, 0, 1.57], [1, 7, -3, 0, 0, 1.57]],
        "actions": [1, 0],
    } | changes


def load(folder, *entries):
    path = folder / "episodes.json"
    path.write_text(json.dumps({"episodes": entries}))
    return load_episodes(path)


def test_the_start_quaternion_is_read_with_w_first(tmp_path):
    (episode,) = load(tmp_path, entry())
    assert episode.start.yaw == pytest.approx(math.pi / 2)
    assert (episode.scene_id, episode.goal) == ("5", (1, 7, -3))


def test_a_gzipped_file_with_a_bom_loads(tmp_path):
    text = json.dumps({"episodes": [entry()]}, ensure_ascii=False)
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(text.encode("utf-8-sig")))
    assert load_episodes(tmp_path / "a.json.gz")[0].instruction == "go to the café"


def test_the_test_split_has_no_goal_and_ready_landmarks_are_kept(tmp_path):
    hidden = {k: v for k, v in entry().items() if k not in ("goals", "reference_path", "actions")}
    hidden["instruction"] = {"instruction_text": "go", "landmarks": ["café"]}
    (episode,) = load(tmp_path, hidden)
    assert (episode.goal, episode.landmarks) == (None, ("café",))


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("start_position", [1, 2]),
        ("start_position", [1, math.nan, 3]),
        ("reference_path", [[0, 0, math.inf, 0, 0, 0]]),
        ("actions", [1, 99]),
        ("instruction", None),
    ],
)
def test_a_fault_names_its_episode_and_field(tmp_path, field, value):
    with pytest.raises(InputError, match=f"e2.*{field}"):
        load(tmp_path, entry(), entry(episode_id="e2", **{field: value}))


def test_ids_that_repeat_or_are_numbers_do_not_clash(tmp_path):
    loaded = load(tmp_path, entry(episode_id=7), entry(episode_id="7"), entry(episode_id=7))
    assert len({episode.episode_id for episode in loaded}) == 3


def test_an_enriched_file_with_no_task_is_refused(tmp_path):
    (tmp_path / "a.json").write_text('{"landmarks": [], "navigation_tasks": []}')
    with pytest.raises(InputError, match="holds no episodes"):
        load_episodes(tmp_path / "a.json")


def test_openfly_is_turned_from_z_up_to_ned(tmp_path):
    flight = {"image_path": "env_16/a/1", "gpt_instruction": "Go.", "action": [9, 0]}
    flight |= {"pos": [[1, 2, 30], [4, 6, 30, 0.5]], "yaw": [0.5, 0.5]}
    (tmp_path / "a.json").write_text(json.dumps([flight]))
    (episode,) = load_episodes(tmp_path / "a.json")
    assert (episode.scene_id, episode.start.position) == ("env_16", (1, -2, -30))
    assert (episode.start.yaw, episode.goal) == (-0.5, (4, -6, -30))


def test_all_of_the_real_openfly_file_loads(shared_data):
    loaded = load_episodes(shared_data / "openfly" / "episodes.json")
    assert (len(loaded), len({episode.scene_id for episode in loaded})) == (105, 7)


def test_ten_thousand_episodes_would_load_in_under_a_gigabyte(tmp_path):
    rows = [[n + 0.123456789, n + 0.5, -n - 0.25, 0.0, 0.0, 1.234567] for n in range(200)]
    entries = [entry(episode_id=n, reference_path=rows, actions=[1] * 200) for n in range(200)]
    (tmp_path / "a.json").write_text(json.dumps({"episodes": entries}))
    tracemalloc.start()
    load_episodes(tmp_path / "a.json")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak * 10_000 / 200 < 1e9


def test_a_selection_is_seeded_and_keeps_each_scene_together():
    episodes = [fake_episode(str(n), scene_id=str(n % 2)) for n in range(20)]
    first, again, other = (select_episodes(episodes, sample=8, seed=seed) for seed in (1, 1, 2))
    assert first == again != other
    scenes = [episode.scene_id for episode in first]
    assert scenes == sorted(scenes, key=scenes.index)
    assert [each.episode_id for each in select_episodes(episodes, ids=["3"])] == ["3"]


def test_origin_protocol_and_plan_are_read_and_written_back(tmp_path):
    plan = {"steps": [{"do": "go", "to": {"what": "café"}}]}
    head = {"origin": {"lat": 60.17, "lon": -24.9}, "protocol": "citynav"}
    entries = [entry(plan=plan), entry(episode_id="e2")]
    (tmp_path / "a.json").write_text(json.dumps(head | {"episodes": entries}))
    write_episodes(load_episodes(tmp_path / "a.json"), tmp_path / "b.json")
    planned, plain = load_episodes(tmp_path / "b.json")
    assert (plain.origin, plain.protocol, plain.plan_json) == (
        Origin(60.17, -24.9),
        "citynav",
        None,
    )
    assert json.loads(planned.plan_json) == plan
    assert json.loads((tmp_path / "b.json").read_text()).items() >= head.items()


def test_a_released_file_is_written_back_byte_for_byte(tmp_path):
    released = Path(__file__).parents[1] / "released" / "run-1" / "tasks.json"
    write_episodes(load_episodes(released), tmp_path / "a.json")
    assert (tmp_path / "a.json").read_bytes() == released.read_bytes()


@pytest.mark.parametrize("origin", [{"lat": 91, "lon": 0}, {"lat": math.nan, "lon": 0}, [1, 2], {}])
def test_a_faulty_origin_is_named(tmp_path, origin):
    (tmp_path / "a.json").write_text(json.dumps({"origin": origin, "episodes": [entry()]}))
    with pytest.raises(InputError, match=r"a\.json: 'origin"):
        load_episodes(tmp_path / "a.json")


def test_a_files_protocol_is_read_as_typed_and_a_wrong_one_is_located(tmp_path):
    path = tmp_path / "typed.json"
    path.write_text(json.dumps({"protocol": " Strict ", "episodes": [entry()]}))
    assert load_episodes(path)[0].protocol == "strict"
    path.write_text(json.dumps({"protocol": "strikt", "episodes": [entry()]}))
    with pytest.raises(InputError, match=r"typed\.json: .*Did you mean 'strict'"):
        load_episodes(path)
