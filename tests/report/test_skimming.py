import json
from dataclasses import asdict, is_dataclass

import msgspec
import pytest

from citynav_bt.errors import InputError
from citynav_bt.trace.format import TRACE_FILE, read_trace
from citynav_bt.trace.skimming import skim_trace
from tests.doubles import fake_episode
from tests.runs.flying import fly


@pytest.fixture
def folder(tmp_path):
    return fly(tmp_path, "citynav", [fake_episode()], budget=12).trace_folder("1")


def fields_of(part):
    return asdict(part) if is_dataclass(part) else msgspec.structs.asdict(part)


def test_a_skimmed_trace_has_every_field_of_one_that_is_read(folder):
    for _ in ("with its tree", "with the tree that is then known"):
        skimmed, content = skim_trace(folder)
        assert content == (folder / TRACE_FILE).read_bytes()
        assert json.dumps(skimmed, default=fields_of) == json.dumps(asdict(read_trace(folder)))


@pytest.mark.parametrize(
    ("right", "wrong", "place"),
    [
        ('"depth":0', '"depth":[]', "nodes.0.depth"),
        ('"status":"', '"status":"?', "status"),
        ('"images":', '"nodes":7,"images":', "nodes"),
    ],
)
def test_skimming_checks_even_the_parts_that_only_the_page_reads(folder, right, wrong, place):
    skim_trace(folder)
    path = folder / TRACE_FILE
    path.write_text(path.read_text().replace(right, wrong))
    with pytest.raises(InputError, match=f"damaged at .*{place}"):
        skim_trace(folder)
