import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citynav_bt.errors import InputError
from citynav_bt.tree import LeafError, StalledError, draw_mermaid, draw_text, load_spec
from tests.tree.toys import REGISTRY, load, tick_through

BASE = "params: {word: a}\ndo:\n  - Say: {id: one, word: $word}\n  - Say: {id: two, word: b}"


def fault(folder, text, settings=(), **others):
    with pytest.raises(InputError) as raised:
        load(folder, text, settings, **others)
    return str(raised.value).replace(f"{folder}/", "")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("do:\n  - Sya", r"tree.yaml:3:5: .*Did you mean 'Say'"),
        ("do:\n  - Say: {wrod: a}", r"tree.yaml:3:11: .*Did you mean 'word'"),
        ("do:\n  - Take", r"tree.yaml:3:5: Take reads 'number'"),
        ("do:\n  - Fallback: [Give, Say]\n  - Take", r"tree.yaml:4:5: Take reads 'number'"),
        ("do:\n  - Invert: [Give]\n  - Take", r"tree.yaml:4:5: Take reads 'number'"),
        ("params:\xa0\n  word: a\ndo: [Say]", r"tree.yaml:2:8: .*no-break space"),
        ("do: [Say]\n```", r"tree.yaml:3:1: .*Markdown"),
        ("do:\n\t- Say", r"tree.yaml:3:1: .*tab"),
        ("do:\n  - Say: {word: a, word: b}", r"tree.yaml:3:20: .*word"),
        ("do:\n  - Say: {word:a}", r"tree.yaml:3:11: .*space"),
        ("do:\n  - Say: {word: $wrd}", r"tree.yaml:3:17: .*wrd"),
        ("do: [&a Say, *a]", r"tree.yaml:2:\d+: .*anchor"),
        ("do: [!!python/name:os.getcwd x]", r"tree.yaml:2:\d+: .*tag"),
        ("do: [Loop: {until: HasSaid, do: [Say]}]", r"tree.yaml:2:\d+: .*limit"),
        ("do: [Loop: {until: HasSaid, limit: 0, do: [Say]}]", r"tree.yaml:2:\d+: .*limit"),
        ("do: [Loop: {until: Say, limit: 1, do: [Say]}]", r"tree.yaml:2:\d+: .*condition"),
        ("do: [Label: {ports: {label: number}}, Take]", r"tree.yaml:2:\d+: .*str"),
        ("do: [Say: {id: a}, Say: {id: a}]", r"tree.yaml:2:\d+: .*'a'"),
        ("do: " + "[Sequence: " * 45 + "[Say]" + "]" * 45, r"tree.yaml:2:\d+: .*deep"),
        ("do: [Say]\n#" + "x" * 300_000, r"tree.yaml: .*limit"),
    ],
    ids=lambda value: value[:40],
)
def test_a_fault_is_located_and_named(tmp_path, text, expected):
    assert re.match(expected, fault(tmp_path, text))


def test_all_faults_come_at_once(tmp_path):
    assert len(fault(tmp_path, "do:\n  - Sya\n  - Say: {wrod: a}\n  - Fial").splitlines()) == 3


def test_a_file_as_windows_saves_it_loads_the_same(tmp_path):
    clean = load(tmp_path, "description: café\n" + BASE).to_dict()
    path = tmp_path / "tree.yaml"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert load_spec(path, REGISTRY).to_dict() == clean


@pytest.mark.parametrize(
    ("patch", "said"),
    [
        ("one: remove", "b"),
        ("two: {set: {word: x}}", "ax"),
        ("one: {replace: {Say: {word: x}}}", "xb"),
        ("two: {before: [Say: {word: x}]}", "axb"),
        ("two: {after: [Say: {word: x}]}", "abx"),
    ],
)
def test_an_overlay_changes_the_nodes_that_it_names(tmp_path, patch, said):
    spec = load(tmp_path, f"extends: base.yaml\npatch: {{{patch}}}", base=BASE)
    assert tick_through(spec)[0] == said


def test_overlays_stack_and_settings_come_last(tmp_path):
    middle = "extends: base.yaml\nparams: {word: m}\npatch: {two: {after: [Say: {id: three}]}}"
    top = "extends: middle.yaml\npatch: {three: {set: {word: t}}}"
    assert tick_through(load(tmp_path, top, base=BASE, middle=middle))[0] == "mbt"
    changed = load(tmp_path, top, ["word=p", "three.word=q"], base=BASE, middle=middle)
    assert tick_through(changed)[0] == "pbq"


def test_a_fault_points_into_the_overlay_that_caused_it(tmp_path):
    middle = "extends: base.yaml\npatch:\n  tow: remove"
    message = fault(tmp_path, "extends: middle.yaml", base=BASE, middle=middle)
    assert re.match(r"middle.yaml:4:3: .*Did you mean 'two'", message)


def test_drawings_mark_what_an_overlay_changed(tmp_path):
    spec = load(tmp_path, "extends: base.yaml\npatch: {two: {set: {word: x}}}", base=BASE)
    marked = [line for line in draw_text(spec).splitlines() if "<- word set by tree" in line]
    assert len(marked) == 1
    assert "two" in marked[0]
    assert draw_mermaid(spec).startswith("flowchart")


@pytest.mark.parametrize("link", ["extends: {}.yaml", "do: [Subtree: {{tree: {}.yaml}}]"])
def test_a_cycle_of_files_is_named(tmp_path, link):
    message = fault(tmp_path, link.format("other"), other=link.format("tree"))
    assert re.search("tree.yaml.*other.yaml.*tree.yaml", message)


def test_runaway_expansion_is_refused(tmp_path):
    levels = {f"l{n}": "do: [" + f"Subtree: {{tree: l{n + 1}.yaml}}," * 9 + "]" for n in range(9)}
    assert "2000" in fault(tmp_path, "extends: l0.yaml", l9="do: [Say]", **levels).replace(",", "")


def controls(children):
    some = st.lists(children, min_size=1, max_size=3)
    lists = st.sampled_from(
        ["Sequence", "Fallback", "ReactiveSequence", "ReactiveFallback", "Invert"]
    )
    until = {"HasSaid": {"letters": 3}}
    return st.one_of(
        st.builds(lambda kind, do: {kind: do}, lists, some),
        some.map(lambda do: {"Retry": {"attempts": 2, "do": do}}),
        some.map(lambda do: {"Loop": {"until": until, "limit": 2, "do": do}}),
        st.builds(lambda do, repair: {"Recovery": {"do": do, "repair": repair}}, some, some),
    )


LEAVES = [
    "Say",
    "Fail",
    "Give",
    {"Give": {"before": 0}},
    {"Give": {"before": 1}},
    "Take",
    "HasSaid",
]


@given(
    st.lists(st.recursive(st.sampled_from(LEAVES), controls, max_leaves=8), min_size=1, max_size=3)
)
def test_a_tree_that_validates_never_misses_a_key(nodes):
    try:
        tick_through(load_spec({"version": 1, "do": [*nodes, "Take"]}, REGISTRY))
        ending = ""
    except (InputError, LeafError, StalledError) as error:
        ending = str(error)
    assert "before anything wrote it" not in ending


VALID = """version: 1
params: {word: a}
do:
  - Give: {id: g, ports: {number: n}}
  - Loop:
      until: {HasSaid: {letters: 2}}
      limit: 3
      do: [Fallback: [Take: {ports: {number: n}}, Say: {word: $word}]]
"""
PIECES = [*"{}[]:,-#&*!|>'\"\t\n $%?", "", "null", "1e999", "do", "id", "\0", "é", "---", "<<"]


@given(
    st.lists(
        st.tuples(st.integers(0, len(VALID)), st.integers(0, 6), st.sampled_from(PIECES)),
        max_size=3,
    )
)
def test_a_mutated_tree_loads_or_gives_a_located_error(tmp_path_factory, edits):
    text = VALID
    for at, length, piece in edits:
        text = text[:at] + piece + text[at + length :]
    path = tmp_path_factory.getbasetemp() / "mutated.yaml"
    path.write_text(text, encoding="utf-8")
    try:
        lines = [f"{path}: {len(load_spec(path, REGISTRY).nodes)} nodes"]
    except InputError as error:
        lines = str(error).splitlines()
    assert all(line.startswith(f"{path}:") for line in lines)
