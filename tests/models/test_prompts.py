import pytest

from citynav_bt.experiments.prompt_cases import load_cases, ordered_f1
from citynav_bt.models.prompts import PromptLibrary
from citynav_bt.shipped import SHIPPED_PROMPTS

# A released prompt is never edited: add the next version, and its hash here.
RELEASED = {
    "arrived@1": "a598eaf2",
    "caption@1": "e4ad7d73",
    "confirm@1": "f7a7aed5",
    "facade@1": "29ca8248",
    "landmarks@1": "fe43ad3f",
    "landmarks@2": "252eba12",
    "mapgpt@1": "87d97b65",
    "mapgpt@2": "49b54139",
    "navgpt@1": "c11d976d",
    "navgpt@2": "165cc375",
    "oroi@1": "2c799703",
    "oroi@2": "9ac8db49",
    "oroi@3": "8895f14b",
    "overview@1": "92732772",
    "plan@1": "cc063cea",
    "point@1": "9b74d851",
    "settle@1": "f9fd7cb0",
    "stmr@1": "b132e58b",
    "stmr@2": "c68c6ac8",
    "velma@1": "0890ae01",
    "velma@2": "c756bc34",
}


def test_no_released_prompt_has_changed():
    library = PromptLibrary()
    assert {name: library.get(name).sha256[:8] for name in library.names()} == RELEASED


def test_braces_in_an_instruction_stay_text(citynav):
    printed = citynav("prompts", "render", "landmarks@1", "--set", "instruction={a} [red] {{")
    assert "Instruction: {a} [red] {{" in printed.out


def test_a_diff_shows_what_a_version_adds(citynav):
    assert "+{object_details}" in citynav("prompts", "diff", "oroi@1", "oroi@2").out


def test_a_variable_that_the_leaf_lacks_fails_at_load(citynav, tmp_path):
    (tmp_path / "oroi").mkdir()
    (tmp_path / "oroi" / "v3.yaml").write_text('messages:\n  - human: "Fly to {goal}"')
    refused = citynav("validate", "citynav", "--prompts", tmp_path)
    assert (refused.status, "{goal}" in refused.err) == (2, True)


@pytest.mark.parametrize(
    ("given", "f1"),
    [
        (["The Mill", "red barn"], 1),
        (["red barn", "mill"], 0.5),
        (["mill", "big red barn", "road"], 0.8),
        (["mill", "barn"], 0.5),
        ([], 0),
    ],
)
def test_ordered_f1_counts_matches_in_order(given, f1):
    assert ordered_f1(given, ["mill", "red barn"]) == f1


def test_the_cases_to_tune_on_and_those_held_out_share_nothing():
    tuning, held_out = (
        {case.instruction for case in load_cases(SHIPPED_PROMPTS / "landmarks" / name)}
        for name in ("cases.yaml", "held-out.yaml")
    )
    assert min(len(tuning), len(held_out)) >= 40
    assert not tuning & held_out
