import json
import math
from itertools import permutations
from pathlib import Path
from random import Random
from unittest.mock import Mock

import numpy as np
import pytest
from safetensors import safe_open

from citynav_bt import api
from citynav_bt.belief.street_search import SearchOptions
from citynav_bt.belief.streets import lay_plan
from citynav_bt.belief.ways import ways_of
from citynav_bt.benchmark import Episode, write_episodes
from citynav_bt.memory.streets import street_map
from citynav_bt.models.arithmetic import Arithmetic
from citynav_bt.models.reader import backend
from citynav_bt.models.reader.decoding import best_order
from citynav_bt.osm import read_extract
from citynav_bt.shipped import SHIPPED_CALIBRATION
from citynav_bt.training import calibration, reader, sentences
from citynav_bt.training.examples import Variations, example_of
from citynav_bt.training.made_up_routes import made_up_route
from citynav_bt.training.markup import parse_markup
from tests.doubles import fake_episode
from tests.osm.town import ORIGIN, write_town

LINE = "Turn [left|left @1] at the [Café Bleu|to name] @1 and [land|land]."


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def note_of(path):
    with safe_open(path, "pt") as file:
        about = json.loads(*file.metadata().values())
    return about["note"] if "note" in about else about["notes"]["streets"]


def test_the_notation_gives_the_text_and_the_flying_order():
    sentence = parse_markup(LINE)
    assert sentence.text == "Turn left at the Café Bleu and land."
    assert [sentence.text[m.start : m.end] for m in sentence.marks] == ["Café Bleu", "left", "land"]


def test_sentences_as_windows_saves_them_read_as_clean_ones():
    Path("a.txt").write_bytes(f"\ufeff# mine\r\n\r\n{LINE} \r\n".encode())
    assert sentences.read_sentences(Path("a.txt")) == [parse_markup(LINE)]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("[left|lft]", "no role"),
        ("[left|left behind]", "cannot take 'behind'"),
        ("[left|left @1] here", "@1 is given no place"),
        ("wind[mill|to]", "splits a word"),
        ("[mill|to", "astray"),
    ],
)
def test_a_wrong_mark_is_named_with_its_line(line, words):
    Path("a.txt").write_text(f"{LINE}\n{line}\n")
    with pytest.raises(api.InputError, match=f"a.txt:2: .*{words}"):
        sentences.read_sentences(Path("a.txt"))


def test_the_order_found_is_the_best_of_all_for_consistent_scores():
    for order in permutations(range(5)):
        ranks = np.argsort(order)
        swaps = np.where(ranks[:, None] > ranks[None, :], 1.0, -1.0)
        assert best_order(swaps) == list(order)


def varied_marks(line, other):
    """Return the marks of many variations on a line, each as its number of words and qualities."""
    examples = [example_of(parse_markup(each)) for each in (line, other)]
    variations = Variations(examples, Random(0))
    varied = (variations.of(examples[0]) for _ in range(50))
    return {tuple((len(it.words), *it.values) for it in each if it.role) for each in varied}


def test_a_variation_never_trades_a_length_for_a_multiple():
    varied = varied_marks("Go [40 m|dist] and [half as far|dist ratio]", "Go [9 yards|dist]")
    assert varied == {((2,), (3, "ratio"))}


def test_a_variation_keeps_a_thing_that_is_named_twice_and_trades_the_others():
    varied = varied_marks("[Barn|to], [pond|to], [barn|to]", "The [radio mast|to]")
    assert varied == {((1,), (1,), (1,)), ((1,), (2,), (1,))}


def test_the_shipped_weights_are_small_and_credit_their_data():
    assert backend.SHIPPED.stat().st_size <= 25e6
    assert "model-labelled" in note_of(backend.SHIPPED)
    assert "Schumann and Riezler" in note_of(backend.SHIPPED)
    assert "Schumann and Riezler" in note_of(SHIPPED_CALIBRATION)
    assert "OpenStreetMap" in note_of(SHIPPED_CALIBRATION)


def test_other_peoples_directions_are_shipped_as_ids_and_labels_alone(shared_data):
    episodes = api.load_episodes(shared_data / "manhattan" / "train.json.gz")
    assert len(sentences.map2seq_sentences(episodes)) >= 1000


def test_labels_are_not_put_on_another_text():
    first = json.loads(sentences.MAP2SEQ_LABELS.read_text().splitlines()[0])
    assert first.keys() == {"id", "marks"}
    with pytest.raises(api.InputError, match="does not have map2seq's text"):
        sentences.map2seq_sentences([fake_episode(first["id"])])


@pytest.mark.parametrize(("machine", "precision"), [("x86_64", "int8"), ("arm64", "float32")])
def test_a_reader_is_fitted_with_its_encoder_in_int8_on_x86(monkeypatch, machine, precision):
    encoder = Mock(side_effect=InterruptedError)
    monkeypatch.setattr(reader, "Encoder", encoder)
    monkeypatch.setattr("platform.machine", lambda: machine)
    with pytest.raises(InterruptedError):
        reader.fit_reader([parse_markup(LINE)], "base", epochs=1)
    encoder.assert_called_once_with("base", Arithmetic("cpu", precision))


@pytest.mark.models
def test_a_reader_learns_a_users_own_words(citynav, monkeypatch):
    monkeypatch.setattr(sentences, "own_files", list)
    lines = [f"Do a [{word}|left] and [plonk|land]." for word in ("widdershins", "larboard")]
    Path("mine.txt").write_text("\n".join([*lines, "Do a [deasil|right] and [plonk|land]."]))
    fitted = citynav("train", "reader", "--sentences", "mine.txt", "--epochs", 30)
    assert fitted.status == 0, fitted.err
    assert "3 sentences from the user's files" in note_of("reader.safetensors")
    Path("p.yaml").write_text("reader: {backend: trained, file: reader.safetensors}")
    shown = citynav("plan", "Do a deasil and plonk.", "--models", "p.yaml")
    assert shown.out == "1. turn right 90\n2. land\n"


@pytest.mark.models
def test_a_calibration_from_nothing_learns_to_follow_plans(citynav, tmp_path, monkeypatch):
    monkeypatch.setattr(calibration, "MEMBERS", 1)
    streets, rng = street_map(read_extract(write_town(tmp_path), ORIGIN)), Random(0)
    made = (made_up_route(ways_of(streets), rng.randrange(len(streets)), rng) for _ in range(130))
    routes = list(filter(None, made))
    episodes = [
        Episode(
            *(str(number), str(number), "town", "", start),
            goal=(*spots[-1], 0),
            reference=np.pad(spots, ((0, 0), (0, 2))),
            origin=ORIGIN,
            plan_json=json.dumps(plan.to_dict()),
        )
        for number, (start, plan, spots) in enumerate(routes[:60])
    ]
    write_episodes(episodes, "train.json")
    fitted = citynav("train", "calibration", "--episodes", "train.json", "--map", "town.osm")
    assert fitted.status == 0, fitted.err
    file = Path("calibration.safetensors")
    arrived = [
        math.dist(lay_plan(plan, streets, start, SearchOptions(), file)[0].end, spots[-1]) <= 20
        for start, plan, spots in routes[60:]
    ]
    assert np.mean(arrived) >= 0.75


@pytest.mark.models
def test_the_shipped_reader_takes_on_new_words_and_keeps_its_own(citynav, monkeypatch):
    monkeypatch.setattr("citynav_bt.api.training.LEAST_REVISED", 20)
    lines = [f"{start} [plonk|land]{end}" for start in ("Now", "Then", "And") for end in ".!"]
    Path("mine.txt").write_text("\n".join(lines))
    fitted = citynav("train", "reader", "--sentences", "mine.txt", "--start-from", "shipped")
    assert fitted.status == 0, fitted.err
    assert "Then fitted for 4 epochs" in note_of("reader.safetensors")
    Path("p.yaml").write_text("reader: {backend: trained, file: reader.safetensors}")
    shown = citynav("plan", "Turn left, fly 80 m, and plonk.", "--models", "p.yaml")
    assert shown.out == "1. turn left 90\n2. go 80 m\n3. land\n"


def test_going_on_from_a_reader_needs_sentences_to_add(citynav):
    refused = citynav("train", "reader", "--start-from", "shipped")
    assert refused.status
    assert "needs --sentences" in refused.err
