from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from citynav_bt.models.roles import Detection, Rivalry
from citynav_bt.models.vision.rivals import kinds_of, rival_names, shipped_vectors, sorts_of
from citynav_bt.perception import ObjectMap
from citynav_bt.perception.appearance import features_of, fitted, log_odds_of
from citynav_bt.perception.evidence import BIAS, probability, shipped_weights
from citynav_bt.perception.objects import judge_crops
from tests.doubles import COLOURS, FakeEmbedder, pixels_of
from tests.perception.blocks import Block, Boxes, TrueMasks, camera, seen

POSES = [camera(0, 0, 20), camera(15, 0, 20)]
LOOKS = {"red": "water tower", "blue": "lighthouse", "green": "park"}


class Gullible:
    """Boxes every coloured thing for any phrase, with a weak score that says nothing."""

    def __init__(self, leads=None):
        self.leads = leads or {}

    def detect(self, image, phrases):
        return [
            Detection(phrase, each.box, 0.05, self.leads.get(each.phrase))
            for phrase in phrases
            for each in Boxes().detect(image, list(COLOURS))
        ]


class Kinds:
    """An embedder to which a colour is a kind, with a cosine for each pair that is alike."""

    name = "kinds"

    def __init__(self, cosines):
        self.cosines = cosines

    def embed_images(self, images):
        counts = np.array([[pixels_of(it, colour).sum() for colour in LOOKS] for it in images])
        return np.eye(len(LOOKS), dtype=np.float32)[counts.argmax(axis=1)]

    def embed_texts(self, texts):
        rows = [[self.cosines.get((text, kind), 0) for kind in LOOKS.values()] for text in texts]
        return np.array(rows, dtype=np.float32)


def tower(colour, y):
    return Block(colour, 80, y, 8, 8, 28, round=True)


def chances(phrase, world, embedder=None, detector=None, objects=None):
    tracks = seen(phrase, world, POSES, detector=detector or Gullible(), objects=objects)
    judge_crops(tracks if embedder else (), embedder)
    return [track.chance for track in sorted(tracks, key=lambda track: track.position[1])]


TRUE = {("water tower", "water tower"): 0.09}


def test_each_of_several_true_things_is_as_likely_as_one_alone():
    def after_empty_views(world):
        objects = ObjectMap((0, 0, 0))
        seen("water tower", [], POSES * 2, objects=objects)
        return chances("water tower", world, Kinds(TRUE), objects=objects)

    (alone,) = after_empty_views([tower("red", 0)])
    several = after_empty_views([tower("red", y) for y in (-35, 0, 35)])
    assert alone > 0.8
    assert min(several) > alone - 0.1


def test_a_doubtful_thing_gains_from_a_plain_one_of_its_colour_and_shape():
    def beside_a_plain_one(block):
        tracks = seen("water tower", [tower("red", -30), block], POSES, detector=Gullible())
        plain, doubtful = sorted(tracks, key=lambda track: track.position[1])
        judge_crops([plain], Kinds(TRUE))
        judge_crops([doubtful], Kinds({("water tower", "water tower"): 0.02}))
        return doubtful.chance

    twin = beside_a_plain_one(Block("red", 80, 30, 6, 6, 21, round=True))
    squat = beside_a_plain_one(Block("red", 80, 30, 30, 30, 12, round=True))
    assert twin > 0.5 > squat


def test_one_box_round_two_plain_things_does_not_make_them_one():
    objects, pair = ObjectMap((0, 0, 0)), [tower("red", -9), tower("red", 9)]
    chances("water tower", pair, Kinds(TRUE), objects=objects)
    together = Boxes(together=True)
    loose = SimpleNamespace(
        detect=lambda image, _: [
            replace(it, phrase="water tower") for it in together.detect(image, ["red"])
        ]
    )
    tracks = seen("water tower", pair, POSES * 2, TrueMasks(), loose, objects)
    assert [round(track.position[1]) for track in tracks] == [-9, 9]


def test_a_plain_thing_inside_a_loose_box_is_still_seen_again():
    objects = ObjectMap((0, 0, 0))
    for world in ([tower("red", 0)], [Block("red", 80, 0, 44, 44, 28, round=True)]):
        chances("water tower", world, Kinds(TRUE), objects=objects)
    own, loose = objects.tracks("water tower")
    assert min(own.chance, loose.chance) > 0.8
    seen("water tower", [tower("red", 0)], [camera(40, 0, 20)], None, Gullible(), objects)
    assert own.nearest_m < 45


def test_a_lookalike_that_fits_a_rival_kind_better_is_doubted():
    alike = {("water tower", "lighthouse"): 0.05}
    (unopposed,) = chances("water tower", [tower("blue", 0)], Kinds(alike))
    rivalled = Kinds(alike | {("lighthouse", "lighthouse"): 0.11})
    (opposed,) = chances("water tower", [tower("blue", 0)], rivalled)
    assert opposed < 0.5 * unopposed


def test_a_lookalike_falls_once_the_true_thing_is_seen():
    detector = Gullible({"red": Rivalry(0, 3), "blue": Rivalry(0, 1)})
    (alone,) = chances("silo", [tower("blue", 20), tower("blue", -20)], detector=detector)[1:]
    true, beside = chances("silo", [tower("red", -20), tower("blue", 20)], detector=detector)
    assert beside < alone / 2
    assert true == pytest.approx(alone)


def test_another_phrase_of_the_plan_is_a_rival():
    embedder = Kinds({("cistern", "lighthouse"): 0.05, ("beacon", "lighthouse"): 0.11})
    objects = ObjectMap((0, 0, 0))
    seen("beacon", [], POSES, objects=objects)
    (opposed,) = chances("cistern", [tower("blue", 0)], embedder, objects=objects)
    assert opposed < chances("cistern", [tower("blue", 0)], embedder)[0]


def test_a_synonym_among_the_rivals_leaves_a_true_thing_likely():
    embedder = Kinds(TRUE | {("cistern", "water tower"): 0.085})
    assert chances("cistern", [tower("red", 0)], embedder)[0] > 0.7


def test_a_box_that_beats_the_detectors_rivals_is_likelier_at_the_same_score():
    detector = Gullible({"red": Rivalry(1, 3), "blue": Rivalry(-2, 0)})
    true, lookalike = chances("silo", [tower("red", -20), tower("blue", 20)], detector=detector)
    assert true > 4 * lookalike


def test_the_weights_given_decide_the_chance():
    even = dict.fromkeys(shipped_weights(), 0.0)
    assert chances("silo", [tower("red", 0)], objects=ObjectMap((0, 0, 0), even)) == [0.5]


def test_a_remembered_object_keeps_the_odds_that_memory_gave_it():
    objects = ObjectMap((0, 0, 0))
    objects.remember("silo", (50, 0, 0), np.log(3))
    assert objects.tracks("silo")[0].chance == pytest.approx(0.75)


def test_a_crop_of_another_colour_is_unlikely():
    red, blue = log_odds_of("red tower", np.eye(5)[[0, 2]], FakeEmbedder())
    assert probability(red) > 0.8
    assert probability(blue) < 0.1


def test_a_loose_box_is_cut_down_to_its_mask():
    mask = np.zeros((100, 100), bool)
    mask[10:30, 60:70] = True
    assert fitted((0, 0, 100, 100), mask) == (60, 10, 70, 30)
    assert fitted((58, 9, 71, 31), mask) == (58, 9, 71, 31)
    assert fitted((62, 15, 66, 20), mask) == (60, 10, 70, 30)


def test_a_rival_that_fits_all_the_towns_crops_counts_for_less():
    embedder = Kinds({("silo", "water tower"): 0.05, ("street", "park"): 0.08})
    crop, usual = np.array([[0.8, 0, 0.6]]), np.array([0.0, 0, 1])
    alone, among = (
        features_of("silo", crop, embedder, seen=seen)[0]["lead"] for seen in ([], [usual] * 12)
    )
    assert (alone, among) == pytest.approx((4 - 4.8, 4 - 0.8))


def test_a_narrower_or_wider_name_is_told_from_a_rival_even_in_the_plural():
    names = ["water tower", "tower", "lighthouse"]
    assert sorts_of("Towers", names).tolist() == [True, True, False]
    assert kinds_of("taller tower", names).tolist() == [False, True, False]


def test_the_shipped_weights_never_count_evidence_against_an_object():
    assert all(it >= 0 for name, it in shipped_weights().items() if not name.endswith(BIAS))


def test_there_is_a_shipped_vector_for_each_rival():
    assert [len(each) for each in shipped_vectors().values()] == [len(rival_names())] * 2


def test_a_thing_of_the_named_colour_is_far_likelier_before_any_crop_is_judged():
    red, blue = chances("blue tower", [tower("red", -30), tower("blue", 30)])
    assert blue > 5 * red
