"""Reads a model's text as the reply that a leaf asked for."""

import json
import re
from itertools import islice

from pydantic import ValidationError

from citynav_bt.models.roles import Reply, UnusableReplyError

_THOUGHTS = re.compile(r"\A.*</think>", re.DOTALL)
_MOST_OBJECTS_TRIED = 200


def read_reply(text: str, schema: type[Reply]) -> Reply:
    """Return the last JSON object in the text that fits the schema.

    Fences and prose may surround it. The last is taken because a model that reasons aloud
    gives its drafts first.
    """
    fault = "the reply holds no JSON object" if text.strip() else "the reply is empty"
    for found in reversed(_json_objects(_THOUGHTS.sub("", text))):
        try:
            return schema.model_validate_json(found)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "JSON"
            fault = f"the reply's {where} is wrong: {first['msg'].lower()}"
    raise UnusableReplyError(fault)


def _json_objects(text: str) -> list[str]:
    decoder = json.JSONDecoder()
    objects = []
    end = 0
    for opening in islice(re.finditer(r'\{\s*["}]', text), _MOST_OBJECTS_TRIED):
        if opening.start() < end:
            continue
        try:
            _, end = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            continue
        objects.append(text[opening.start() : end])
    return objects
