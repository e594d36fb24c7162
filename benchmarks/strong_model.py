"""Measures what a model that sees adds, with a stand-in server that answers from ground truth."""

import base64
import io
import json
import os
import random
import re
from collections import Counter, deque
from contextlib import closing, contextmanager
from unittest.mock import patch

import numpy as np
import PIL.Image
from scipy import ndimage

from benchmarks import navigation
from citynav_bt.benchmark import load_episodes
from citynav_bt.instruction.agreement import same_phrase
from citynav_bt.planning.exhibits import BOX_RGB, MOST_VIEWS
from citynav_bt.runs.oracle.sight import LEAST_SHARE
from citynav_bt.runs.oracle.words import meaning_of
from citynav_bt.sim.city import CitySimulator, build_city
from tests.models.chat_server import ChatServer

TREE = "citynav-plus"
NODES = ("sees", "point", "settle", "confirm")
ERROR_RATES = (0.2, 0.0)
SEED = 0
_PHRASE = re.compile(r"(?:Find this in them|looks for this|box for this): (.*)")


class StandIn:
    """Answers `point@1`, `settle@1` and `confirm@1`, from what is sent and the views taken."""

    def __init__(self, episodes, error_rate):
        self.tally = Counter()
        self._episodes, self._error_rate = episodes, error_rate
        self._views = deque(maxlen=20 * MOST_VIEWS)  # each with its scene, the newest first

    @contextmanager
    def watching(self):
        """Note each view that the city draws, since only a view tells what its pixels show."""
        reset, look = CitySimulator.reset, CitySimulator.look_tilted

        def noted_reset(simulator, scene_id, start):
            self._flown = [e for e in self._episodes if (e.scene_id, e.start) == (scene_id, start)]
            self._views.clear()
            reset(simulator, scene_id, start)

        def noted_look(simulator, turns, pitch):
            views = look(simulator, turns, pitch)
            self._views.extendleft(views)
            return views

        with patch.multiple(CitySimulator, reset=noted_reset, look_tilted=noted_look):
            yield

    def __call__(self, request):
        (blocks,) = [it["content"] for it in request["messages"] if isinstance(it["content"], list)]
        text = blocks[-1]["text"]
        urls = [block["image_url"]["url"] for block in blocks if block["type"] == "image_url"]
        episode = next(each for each in self._flown if each.instruction in text)
        sought = Sought(episode, _PHRASE.search(text)[1])
        pictures = [self._picture(url, sought.city) for url in urls]
        # Alike for a like question, so that a rerun and the cache agree.
        rng = random.Random(json.dumps([SEED, blocks]))
        errs = rng.random() < self._error_rate
        answer = confirm if "is_it" in text else settle if '"meant"' in text else point
        reply, truth = (answer(sought, pictures, rng if it else None) for it in (errs, False))
        self.tally[f"{answer.__name__} {'right' if reply == truth else 'wrong'}"] += 1
        return json.dumps(reply)

    def _picture(self, url, city):
        rgb = np.asarray(PIL.Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))))
        drawn = (rgb == BOX_RGB).all(axis=2)
        view = next(each for each in self._views if (each.rgb == rgb)[~drawn].all())
        return Picture(city.things_in(view), drawn)


class Sought:
    """The things, by number, that a phrase fits, and those of them that the instruction means."""

    def __init__(self, episode, phrase):
        self.city = build_city(episode.scene_id, episode.world)
        things, meaning = self.city.things, meaning_of(phrase)
        self.meant = set()
        for landmark in episode.true_landmarks:
            number = self._number_of(landmark)
            if same_phrase(phrase, landmark.phrase) or meaning.fits(things[number]):
                self.meant.add(number)
        names = {things[number].name for number in self.meant}
        self.fitting = {n for n, it in enumerate(things) if it.name in names or meaning.fits(it)}

    def _number_of(self, landmark):
        spot = np.array(landmark.position[:2])
        return int(np.argmin([np.linalg.norm(it.centre - spot) for it in self.city.things]))


class Picture:
    """The thing at each pixel, and the pixels of the box that was drawn on it, if one was."""

    def __init__(self, numbers, drawn):
        self.numbers, self._drawn = numbers, drawn
        self.shares = np.bincount(numbers[numbers >= 0], minlength=1) / numbers.size
        self.seen = set(np.flatnonzero(self.shares >= LEAST_SHARE).tolist())

    def boxed(self):
        """Return the things that fill much of the box, or span it and lie mostly inside it."""
        (box,) = ndimage.find_objects(self._drawn.astype(int))
        inside, boxed = self.numbers[box], set()
        for number in np.unique(inside[inside >= 0]).tolist():
            own = inside == number
            spans = max(own.any(axis=0).mean(), own.any(axis=1).mean()) >= 0.4
            is_within = own.sum() >= 0.5 * self.shares[number] * self.numbers.size
            if own.mean() >= 0.4 or (spans and is_within):
                boxed.add(number)
        return boxed

    def middle_of(self, number):
        """Return the percentages of the pixel that is deepest inside a thing."""
        depths = ndimage.distance_transform_edt(np.pad(self.numbers == number, 1))[1:-1, 1:-1]
        pixel = np.array(np.unravel_index(depths.argmax(), depths.shape))
        y, x = 100 * (pixel + 0.5) / depths.shape
        return {"x": x, "y": y}


# Each answers truly, or, given a generator, wrongly.
def point(sought, pictures, erring):
    seen = [(at, number) for at, picture in enumerate(pictures) for number in sorted(picture.seen)]
    options = [(at, n) for at, n in seen if (n in sought.fitting) != bool(erring)]
    if not options:
        return {"found": False, "picture": 0, "x": 0, "y": 0}
    if erring:  # at what catches the eye, as a model would
        things = sought.city.things
        at, number = erring.choice(
            [o for o in options if things[o[1]].sort != "ordinary"] or options
        )
    else:
        at, number = max(options, key=lambda o: (o[1] in sought.meant, pictures[o[0]].shares[o[1]]))
    return {"found": True, "picture": at + 1, **pictures[at].middle_of(number)}


def settle(sought, pictures, erring):
    right = [at for at, picture in enumerate(pictures, 1) if picture.boxed() & sought.meant]
    if erring:
        rivals = [at for at in range(1, len(pictures) + 1) if at not in right]
        return {"meant": erring.choice(rivals or [0])}
    return {"meant": right[0] if right else 0}


def confirm(sought, pictures, erring):
    return {"is_it": bool(pictures[0].boxed() & sought.fitting) != bool(erring)}


def fly_advised(error_rate, split, base, label, **options):
    """Only the three nodes ask the stand-in, and its name has the run labelled `oracle`."""
    stand_in = StandIn(load_episodes(navigation.episodes(split)), error_rate)
    name = f"oracle-{100 * error_rate:.0f}-percent-wrong"
    served = {"backend": "openai", "model": name, "image_px": None, "retries": 0}
    models = navigation.profile(f"{base}-{name}", extends=base, models={"oracle": served})
    with closing(ChatServer()) as server, stand_in.watching():
        server.script, server.requests = [stand_in], deque(maxlen=0)  # each holds pictures
        with patch.dict(os.environ, OPENAI_BASE_URL=server.url, OPENAI_API_KEY="none"):
            options |= {"models": models, "set": [f"{node}.model=oracle" for node in NODES]}
            run = navigation.fly(TREE, split, f"{label}-{name}", **options)
    print(f"  the oracle's answers, less those cached: {dict(sorted(stand_in.tally.items()))}")
    return run


def main():
    limit = navigation.INDICATIVE
    runs = [navigation.fly(TREE, "city2", str(limit), limit=limit)]
    runs += [fly_advised(rate, "city2", "local", limit, limit=limit) for rate in ERROR_RATES]
    navigation.compare(*runs)
