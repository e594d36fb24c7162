"""The held-out episodes of city@2. Failures name ids, so that nobody tunes on a sentence."""

import hashlib
import re
from collections import Counter
from pathlib import Path

import pytest

import citynav_bt.training
from citynav_bt import api
from citynav_bt.errors import InputError
from citynav_bt.sim.city import UNSEEN_SCENES, VARIED_TRAINING_SCENES
from citynav_bt.sim.city.errands.episodes import VARIANTS
from tests.sim.errands import check_episode

READERS_DATA = Path(citynav_bt.training.__file__).parent / "data"
LONG_RUN = 7  # words


def held_out(**given):
    return api.city_episodes("val_unseen", world="city@2", **given)


def runs_of(text):
    """Return a text's runs of words, or the whole of a shorter one."""
    words = re.findall(r"\w+", text.casefold())
    return {tuple(words[i : i + LONG_RUN]) for i in range(max(len(words) - LONG_RUN, 0) + 1)}


def test_there_are_twelve_of_each_kind_in_scenes_that_training_lacks():
    episodes = held_out()
    kinds, scenes = Counter(each.tags[0] for each in episodes), {each.scene_id for each in episodes}
    assert kinds == dict.fromkeys(VARIANTS, 12)
    assert scenes == set(UNSEEN_SCENES)
    assert scenes.isdisjoint(VARIED_TRAINING_SCENES)
    first_kinds = [each.tags[0] for each in held_out(count=7)]
    assert first_kinds == list(VARIANTS)
    chosen = [each.episode_id for each in held_out(kinds=["return"], scenes=["103"])]
    assert chosen == ["val_unseen-103-return-0", "val_unseen-103-return-1"]
    with pytest.raises(InputError, match="has 84"):
        held_out(count=85)


def test_each_sentence_keeps_the_start_plan_and_course_that_it_was_written_for():
    pairs = [
        (each.instruction, each.scene_id, each.start.position, each.true_plan_json, each.course)
        for each in held_out()
    ]
    digest = hashlib.sha256(repr(pairs).encode()).hexdigest()[:16]
    assert digest == "b0b219624df63af2"


@pytest.mark.parametrize("scene_id", UNSEEN_SCENES)
def test_each_reference_passes_and_each_thing_that_is_named_still_stands_there(scene_id):
    for episode in held_out(scenes=[scene_id]):
        check_episode(episode)


def test_no_sentence_shares_a_long_run_of_words_with_the_readers_data():
    known = set()
    for file in set(READERS_DATA.glob("*.txt")) - {READERS_DATA / "held-out.txt"}:
        for line in file.read_text(encoding="utf-8").splitlines():
            known |= runs_of(re.sub(r"\|[^\]]*\]|@\d+", " ", line))
    size = len(known)
    shared = [each.episode_id for each in held_out() if runs_of(each.instruction) & known]
    assert size > 1000
    assert shared == []
