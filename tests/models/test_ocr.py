"""The `ocr` role, from a profile to a run in the town of tests/osm/town.py."""

import json
import math
from contextlib import closing

import numpy as np
import pytest

from citynav_bt import api
from citynav_bt.benchmark import Episode
from citynav_bt.errors import InputError, OutageError
from citynav_bt.geometry import Pose
from citynav_bt.models import ModelOptions, load_profile, open_models
from citynav_bt.models.checkup import check_ocr
from citynav_bt.models.roles import ocr_of
from citynav_bt.osm import read_extract
from citynav_bt.runs.oracle.boards import true_boards
from citynav_bt.sim.osm import OsmSimulator
from tests.doubles import FakeModels, fake_episode
from tests.osm.town import ORIGIN, write_town
from tests.runs.flying import lines, summary

BY_THE_BANK = Pose(200, 250, -8, math.pi / 2)
TO_THE_BANK = {"steps": [{"do": "go", "to": {"what": "bank"}}]}
TO_A_JUNCTION = {"steps": [{"do": "go", "to": {"what": "junction"}}]}
PLUGIN = """
from citynav_bt.models.roles import Reading

class Fixed:
    def __init__(self, says):
        self.says = says

    def find_lines(self, image):
        height, width = image.shape[:2]
        return [(width * 0.3, height * 0.3, width * 0.7, height * 0.7)]

    def read_lines(self, images):
        return [Reading(self.says, 0.9) for _ in images]

BACKENDS = {"fixed": Fixed}
"""


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return write_town(tmp_path_factory.mktemp("town"))


@pytest.fixture
def flown(tmp_path, town):
    def flying(profile="version: 1", plan=TO_THE_BANK, episode=None, **given):
        (tmp_path / "mine.yaml").write_text(profile)
        fields = {"origin": ORIGIN, "plan_json": json.dumps(plan)}
        episode = episode or Episode("a", "a", "town", "Go on.", BY_THE_BANK, **fields)
        tree = {"version": 1, "do": ["ReadDirections", {"ReadSigns": {"turns_deg": [90]}}, "Stop"]}
        given = {"sim": f"osm:{town}?size=256", "models": tmp_path / "mine.yaml"} | given
        api.run(tree, [episode], out=tmp_path / "run", **given)
        trace = next(tmp_path.glob("run/traces/*/trace.json")).read_text()
        return lines(tmp_path / "run")[0], trace

    return flying


def test_a_second_run_reads_from_the_cache_and_a_replay_loads_nothing_new():
    for replay_only in (False, True):
        options = ModelOptions(replay_only=replay_only)
        with closing(open_models(load_profile(), options=options)) as models:
            calls = []
            models.begin_episode(0, calls.append)
            assert check_ocr(models).endswith("as: Corner Bakery")
            assert [(call.role, call.cached) for call in calls] == [("ocr", replay_only)] * 2
            if replay_only:
                with pytest.raises(OutageError, match="ocr"):
                    models.ocr.find_lines(np.zeros((32, 32, 3), np.uint8))


def test_a_profile_with_no_ocr_reads_signs_and_the_run_counts_the_calls(flown):
    line, trace = flown("extends: untuned\nsegmenter: {backend: depth}")
    assert "1 boards and 0 lights" in trace
    assert line["cost"]["ocr"]["calls"] == 2


def test_nothing_is_read_for_a_plan_that_mentions_no_place(flown):
    line, trace = flown(plan=TO_A_JUNCTION)
    assert "0 boards and 0 lights" in trace
    assert "ocr" not in line["cost"]


def test_a_plug_in_fills_the_role(flown, tmp_path):
    (tmp_path / "fixed.py").write_text(PLUGIN)
    profile = "ocr: {backend: fixed, says: Anything}"
    line, trace = flown(profile, plugins=[str(tmp_path / "fixed.py")])
    assert "1 boards" in trace
    assert line["cost"]["ocr"]["calls"] == 2


def test_the_oracle_reads_and_the_run_says_so(flown, tmp_path):
    _, trace = flown("ocr: {backend: oracle}")
    assert "1 boards" in trace
    assert summary(tmp_path / "run")["oracle"] == ["ocr"]


def test_the_oracle_gives_only_the_boards_in_view(town):
    simulator, extract = OsmSimulator(town, ORIGIN, size=64), read_extract(town, ORIGIN)
    simulator.reset("", BY_THE_BANK)
    toward, away = simulator.look([math.pi / 2, -math.pi / 2])
    (board,) = true_boards(extract, toward)
    assert board.lines[0].title() == "Harbour Savings"
    assert board.position[:2] == pytest.approx((190, 250), abs=0.5)
    assert not any("Harbour" in each.lines[0].title() for each in true_boards(extract, away))
    toward.depth[:] = 3  # something stands in the way
    assert not true_boards(extract, toward)


def test_an_oracle_that_would_not_know_the_boards_is_refused(flown, town):
    with pytest.raises(InputError, match="--sim osm:FILE"):
        flown("ocr: {backend: oracle}", episode=fake_episode(world="city@1"), sim="city")
    with pytest.raises(InputError, match="--map already"):
        flown("ocr: {backend: oracle}", map=town)


def test_models_with_no_ocr_are_told_so():
    with pytest.raises(InputError, match="no 'ocr'"):
        ocr_of(FakeModels())
