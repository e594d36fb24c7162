"""Whole runs of the default tree, with no map, in the town of town.py."""

import json
import math
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from citynav_bt import api
from citynav_bt.benchmark import Episode
from citynav_bt.errors import InputError
from citynav_bt.geometry import Pose
from citynav_bt.osm import read_extract
from citynav_bt.runs.oracle.boards import true_boards
from tests.doubles import FakeModels
from tests.osm.town import ORIGIN, write_town
from tests.runs.flying import lines, summary

pytestmark = pytest.mark.models

UP_BIRCH = Pose(40, 100, -8, 0)
BANK, PARK, CAFE = (200, 250, -8), (200, 150, -8), (200, 88, -8)
SMALL = "osm:town.osm?size=160"


def directions(junctions, name, goal, start=UP_BIRCH, degrees=90):
    """Every goal is on the second street."""
    steps = [
        {"do": "go", "to": {"what": "junction", "count": junctions}},
        {"do": "turn", "degrees": degrees},
        {"do": "go", "to": {"what": name, "named": True}},
    ]
    route = np.array([(*start.position, 0), (200, 100, -8, 0), (*goal, 0)])
    given = {"origin": ORIGIN, "plan_json": json.dumps({"steps": steps}), "goal": goal}
    return Episode(f"{start.x}", f"{start.x}", "town", name, start, reference=route, **given)


TO_THE_BANK = directions(2, "Harbour Savings", BANK)
MISCOUNTED = directions(1, "Linden Park", PARK)


@pytest.fixture(autouse=True)
def town(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("both.yaml").write_text("ocr: {backend: oracle}\nstreets: {backend: oracle}")
    Path("streets.yaml").write_text("streets: {backend: oracle}")
    return write_town(tmp_path)


def flown(*episodes, sim=SMALL, **options):
    api.run(None, episodes, sim=sim, out="run", keep_images="none", **options)
    return lines(Path("run"))


def test_directions_are_flown_along_the_streets_by_camera_with_no_detector():
    (line,) = flown(TO_THE_BANK, sim="osm:town.osm?size=384")
    path = np.array(line["trajectory"])
    assert math.dist(path[-1, :2], BANK[:2]) <= 20
    assert (line["ending"], line["contacts"], line["events"].get("best_guesses")) == (
        "stop",
        0,
        None,
    )
    assert np.minimum(abs(path[:, 1] - 100), abs(path[:, 0] - 200)).max() < 6
    assert np.allclose(path[:, 2], -8)
    assert "ocr" in line["cost"]
    assert "detector" not in line["cost"]


def test_a_wrong_turn_is_given_up_when_the_name_is_not_there_and_the_run_says_oracle():
    (line,) = flown(MISCOUNTED, models="both.yaml")
    path = np.array(line["trajectory"])
    assert np.linalg.norm(path[:, :2] - (100, 150), axis=1).min() < 10
    assert math.dist(path[-1, :2], PARK[:2]) <= 20
    assert summary(Path("run"))["oracle"] == ["ocr", "streets"]


def test_a_second_flight_through_learned_streets_goes_straight_there_with_fewer_looks(town):
    models = FakeModels()
    models.ocr = SimpleNamespace(read_boards=partial(true_boards, read_extract(town, ORIGIN)))
    again = directions(2, "Harbour Savings", BANK, start=Pose(15, 100, -8, 0))
    first, second = flown(TO_THE_BANK, again, models=models, learn=True)
    assert (first["metrics"]["sr"], second["metrics"]["sr"]) == (1, 1)
    flown_m = np.linalg.norm(np.diff(second["trajectory"], axis=0)[:, :2], axis=1).sum()
    assert flown_m <= 1.1 * (185 + 150)
    assert second["views"] < 0.7 * first["views"]


def test_a_merged_memory_saves_a_second_flight_the_wrong_turn(town):
    def actions_and_metres(out, episode, **options):
        api.run(None, [episode], sim=SMALL, models=models, out=out, keep_images="none", **options)
        (line,) = lines(Path(out))
        assert line["metrics"]["sr"] == 1
        steps = np.diff(line["trajectory"], axis=0)[:, :2]
        return np.array([len(steps), np.linalg.norm(steps, axis=1).sum()])

    models = FakeModels()
    models.ocr = SimpleNamespace(read_boards=partial(true_boards, read_extract(town, ORIGIN)))
    first = actions_and_metres("first", directions(1, "Café Väinö", CAFE, degrees=-90), learn=True)
    api.merge_memories([Path("first/memory.sqlite")], "merged.sqlite")
    again = directions(1, "Café Väinö", CAFE, start=Pose(35, 100, -8, 0), degrees=-90)
    assert (actions_and_metres("second", again, memory="merged.sqlite") < 0.75 * first).all()


@pytest.mark.parametrize(
    ("options", "words"), [({"map": "town.osm"}, "--map already"), ({"learn": True}, "--learn")]
)
def test_the_oracles_streets_are_refused_where_they_would_mislead(options, words):
    with pytest.raises(InputError, match=words):
        flown(TO_THE_BANK, models="streets.yaml", **options)
