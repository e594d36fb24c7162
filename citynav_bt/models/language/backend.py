"""What differs between one kind of chat model and another."""

import json
from collections.abc import Sequence
from typing import Any, Protocol

from langchain_core.messages import AIMessage, BaseMessage, UsageMetadata
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic import BaseModel

from citynav_bt.models.roles import Question

_ANNOTATIONS = {"title", "description", "default"}


class Backend(Protocol):
    """Sends messages to a LangChain chat model, which it builds at the first of them."""

    @property
    def sees_images(self) -> bool: ...

    def closing_words(self, question: Question[Any]) -> str:
        """Return what follows the prompt, to tell the model how to answer."""

    def send(self, messages: Sequence[BaseMessage], question: Question[Any]) -> AIMessage:
        """Return the model's message, or raise `UnusableReplyError` or `OutageError`."""


def ask_for_json(reply: type[BaseModel]) -> str:
    """Return the words that give a model the form of its reply.

    A small model answers a schema by repeating it, so fields of plain text get an outline.
    """
    schema = reply.model_json_schema()
    notes, outline = [], []
    for name, field in schema["properties"].items():
        form = {key: value for key, value in field.items() if key not in _ANNOTATIONS}
        if form == {"type": "string"}:
            outline.append(f'"{name}": string')
        elif form == {"type": "array", "items": {"type": "string"}}:
            outline.append(f'"{name}": [string, ...]')
        else:
            whole = json.dumps(schema, ensure_ascii=False)
            return f"Reply with one JSON object that fits this schema: {whole}"
        if "description" in field:
            notes.append(f"{name}: {field['description']}")
    return "\n".join([*notes, f"Reply with one JSON object of the form {{{', '.join(outline)}}}"])


def chat_result(text: str, read: int, written: int) -> ChatResult:
    """Return an in-process model's reply, with the tokens that it read and wrote."""
    usage = UsageMetadata(input_tokens=read, output_tokens=written, total_tokens=read + written)
    message = AIMessage(text, usage_metadata=usage)
    return ChatResult(generations=[ChatGeneration(message=message)])
