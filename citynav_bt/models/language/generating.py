"""A Hugging Face chat model, with or without vision, that writes its reply in this process."""

import json
import re
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, convert_to_openai_messages
from langchain_core.outputs import ChatResult
from pydantic import BaseModel

from citynav_bt.errors import OutageError
from citynav_bt.models.cache import call_key
from citynav_bt.models.devices import pick_device
from citynav_bt.models.hub import load_pretrained
from citynav_bt.models.language.backend import chat_result
from citynav_bt.models.language.blanks import Blank, blanks_of
from citynav_bt.models.language.settings import LanguageSettings
from citynav_bt.models.meter import Meter
from citynav_bt.models.roles import Question, UnusableReplyError

_MOST_ITEMS = 12  # a small model that lists more is repeating itself


class GeneratingChatModel(BaseChatModel):
    """Starts the reply's JSON for the model, and ends it where the first field does.

    Models small enough to run here rarely keep to a schema by themselves.
    """

    network: Any
    processor: Any  # a tokenizer, where the model has no vision
    settings: LanguageSettings
    timeout_s: float

    @property
    def _llm_type(self) -> str:
        return "citynav-huggingface"

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: object = None,
        **kwargs: Any,
    ) -> ChatResult:
        deadline = time.monotonic() + self.timeout_s
        if blanks := blanks_of(kwargs["reply"]):
            return self._fill(messages, blanks, deadline)
        opening = _opening(kwargs["reply"])
        text, read, written = self._write(
            messages, opening, lambda text: _closed(opening, text) is not None, deadline
        )
        reply = _closed(opening, text) or _closed(opening, f'{text}"]') or text
        return chat_result(reply, read, written)

    def _fill(
        self, messages: list[BaseMessage], blanks: list[Blank], deadline: float
    ) -> ChatResult:
        """Write a reply's keys and marks for the model, which writes only the values."""
        values: dict[str, object] = {}
        read = written = 0
        for blank in blanks:
            text, more_read, more_written = self._write(
                messages, blank.opening(values), blank.is_filled, deadline, blank
            )
            values[blank.name] = blank.value(text)
            read, written = read + more_read, written + more_written
        return chat_result(json.dumps(values, ensure_ascii=False), read, written)

    def _write(
        self,
        messages: list[BaseMessage],
        opening: str,
        is_enough: Callable[[str], bool],
        deadline: float,
        blank: Blank | None = None,
    ) -> tuple[str, int, int]:
        """Return what the model writes after an opening, and the tokens read and written."""
        inputs = self._encode(messages, opening).to(self.network.device)
        read = inputs["input_ids"].shape[1]
        room = self.network.config.get_text_config().max_position_embeddings - read
        if room <= 0:
            raise UnusableReplyError("the prompt is longer than the model reads")

        tokenizer = getattr(self.processor, "tokenizer", self.processor)

        def has_ended(tokens: Any, *_: object, **__: object) -> bool:
            return is_enough(tokenizer.decode(tokens[0, read:]))

        options: dict[str, Any] = {}
        if temperature := self.settings.temperature:
            options["temperature"] = temperature
        if blank and blank.endings:
            endings = tokenizer(list(blank.endings), add_special_tokens=False).input_ids
            options["prefix_allowed_tokens_fn"] = lambda _, tokens: (
                _next_tokens(endings, tokens[read:].tolist()) or [tokenizer.eos_token_id]
            )
        written = self.network.generate(
            **inputs,
            **options,
            do_sample=temperature != 0,
            max_new_tokens=min(
                self.settings.max_tokens, room, blank.most_tokens if blank else room
            ),
            max_time=deadline - time.monotonic(),
            stopping_criteria=[has_ended],
        )[0, read:]
        text = tokenizer.decode(written, skip_special_tokens=True)
        if not is_enough(text) and time.monotonic() >= deadline:
            raise OutageError(
                f"{self.settings.label} did not answer within {self.timeout_s:g} s. "
                "Raise --timeout."
            )
        return text, read, len(written)

    def _encode(self, messages: list[BaseMessage], opening: str) -> Any:
        chat = convert_to_openai_messages([*messages, AIMessage(opening)])
        options = {}
        if hasattr(self.processor, "image_processor"):
            chat = [message | {"content": _as_blocks(message["content"])} for message in chat]
            if getattr(self.processor.image_processor, "do_image_splitting", False):
                options = {"do_image_splitting": False}  # 17 tiles of one small view add nothing
        return self.processor.apply_chat_template(
            chat,
            continue_final_message=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            **options,
        )


def _next_tokens(endings: list[list[int]], begun: list[int]) -> list[int]:
    """Return the tokens that carry on from a beginning toward any of some endings."""
    count = len(begun)
    return [ending[count] for ending in endings if ending[:count] == begun and ending[count:]]


def _as_blocks(content: str | list[dict[str, Any]]) -> list[dict[str, Any]]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [
        {"type": "image", "url": block["image_url"]["url"]} if "image_url" in block else block
        for block in content
    ]


def _opening(reply: type[BaseModel]) -> str:
    """Return the start of a reply whose one required field is text or a plain list."""
    match reply.model_json_schema():
        case {"required": [name], "properties": fields}:
            field = fields[name]
            if field.get("type") == "string":
                return f'{{"{name}": "'
            if field.get("items") == {"type": "string"}:
                return f'{{"{name}": ["'
            if field.get("items") == {"type": "integer"}:
                return f'{{"{name}": ['
    return '{"'


def _closed(opening: str, text: str) -> str | None:
    """Return the whole reply, once enough of it has been written."""
    if opening.endswith('["'):
        items = text.partition("]")[0].split('"')[:-1:2]
        if "]" not in text and len(items) < _MOST_ITEMS:
            return None
        return opening + '", "'.join(" ".join(item.split()) for item in items) + '"]}'
    if opening.endswith("["):
        numbers = re.findall(r"(\d{1,9})\D", text.partition("]")[0] + "]" * ("]" in text))
        if "]" not in text and len(numbers) < _MOST_ITEMS:
            return None
        return f"{opening}{', '.join(str(int(number)) for number in numbers)}]}}"
    if opening.endswith(': "'):
        value, quote, _ = text.partition('"')
        return f'{opening}{" ".join(value.split())}"}}' if quote else None
    return opening + text if text.count("}") > text.count("{") else None


class GeneratingBackend:
    """The `huggingface` back end."""

    def __init__(self, settings: LanguageSettings, meter: Meter, timeout_s: float) -> None:
        self._settings = settings
        self._meter = meter
        self._timeout_s = timeout_s

    def closing_words(self, question: Question[Any]) -> str:
        notes = [blank.note for blank in blanks_of(question.reply) if blank.note]
        return "\n".join(
            [*notes, f"Reply in JSON, with: {', '.join(question.reply.model_fields)}."]
        )

    @cached_property
    def sees_images(self) -> bool:
        """The cache remembers it, so that a rerun needs none of the model's files."""
        key = call_key("sees", self._settings.identity()["model"])
        if (known := self._meter.recall(key)) is not None:
            return known == "True"
        sees = self._meter.replay_only or _has_vision(self._settings.model)
        if not self._meter.replay_only:
            self._meter.note(key, str(sees))
        return sees

    def send(self, messages: Sequence[BaseMessage], question: Question[Any]) -> AIMessage:
        import torch

        torch.manual_seed(self._meter.seed)
        return self._chat.invoke(messages, reply=question.reply)

    @cached_property
    def _chat(self) -> GeneratingChatModel:
        import torch
        import transformers

        name, device = self._settings.model, pick_device(self._settings.device)
        sees = _has_vision(name)
        kind = (
            transformers.AutoModelForImageTextToText if sees else transformers.AutoModelForCausalLM
        )
        reader = transformers.AutoProcessor if sees else transformers.AutoTokenizer
        dtype = torch.float32 if device == "cpu" else "auto"
        return GeneratingChatModel(
            network=load_pretrained(kind, name, dtype=dtype).to(device),
            processor=load_pretrained(reader, name),
            settings=self._settings,
            timeout_s=self._timeout_s,
        )


def _has_vision(name: str) -> bool:
    from transformers import AutoConfig

    return hasattr(load_pretrained(AutoConfig, name), "vision_config")
