"""Measures the paper's object-level planning: whether its choice steers, and what it costs.

It is also the plug-in with the `random` back end, the yardstick for the oracle's choice.
"""

import json
import os
import random
import time
from unittest.mock import patch

from benchmarks import navigation
from citynav_bt import api
from tests.models.chat_server import ChatServer

# With true boxes there is no crop for the embedder to check, so small views will do.
CHEAPLY = {"sim": "city?size=96", "set": ["choose.min_chance=0"]}
SECONDS_A_REPLY = 1.0


class RandomChoice:
    """Shuffles the candidates, alike for a like question."""

    sees_images = False

    def ask(self, question):
        options = list(question.candidates.options)
        random.Random(json.dumps(dict(question.variables))).shuffle(options)
        return question.reply.model_validate({question.candidates.field: options[:3]})


BACKENDS = {"random": RandomChoice}


def steering():
    """The oracle's choice against a random one, both with the oracle's sight."""
    options = CHEAPLY | {"plugins": [__file__], "limit": navigation.INDICATIVE}
    runs = []
    for picker in ("random", "oracle"):
        name = f"{picker}-choice"
        models = navigation.with_true_sight(name, language={"backend": picker})
        runs.append(navigation.fly("citynav", "unseen", name, models=models, **options))
    navigation.compare(*runs)


def hosted_cost():
    """Calls to a stand-in server, and the time spent waiting for it, with the oracle's boxes."""
    server, spans = ChatServer(), []

    def reply(request):
        began = time.monotonic()
        time.sleep(SECONDS_A_REPLY)
        spans.append((began, time.monotonic()))
        return json.dumps({"objects": ["road", "river"], "choice": "road", "ranking": [1, 2, 3]})

    server.script = [reply]
    hosted = {"backend": "openai", "model": "stand-in"}
    with patch.dict(os.environ, OPENAI_BASE_URL=server.url, OPENAI_API_KEY="none"):
        models = navigation.with_true_sight("hosted", language=hosted, captioner=hosted)
        options = CHEAPLY | {"models": models, "limit": 6, "cache": False}
        print(api.forecast_run("citynav", navigation.episodes("unseen"), **options))
        navigation.fly("citynav", "unseen", "hosted", **options)
    print(f"{len(spans)} calls, {covered_s(spans):.0f} s of waiting")
    server.close()


def covered_s(spans):
    """Return the time during which any of some spans was open."""
    total, until = 0.0, 0.0
    for began, ended in sorted(spans):
        total += max(ended - max(began, until), 0)
        until = max(until, ended)
    return total
